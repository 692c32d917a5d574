//! What a caller may see of a board. Scores would tell the public what the shop earns.

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
};
use engine::Role;
use serde::Serialize;

use super::Caller;
use crate::problem::Problem;

/// The fields of an item that the public never gets.
const PRIVATE_FIELDS: [&str; 2] = ["score", "attributes"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reader {
    /// Anybody, with a storefront key.
    Public,
    Trusted,
}

impl<S: Sync> FromRequestParts<S> for Reader {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        if parts.extensions.get::<Caller>().is_some_and(|it| it.role != Role::Storefront) {
            return Ok(Self::Trusted);
        }
        // A filter on an attribute would give its values away.
        let mut pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        Self::Public
            .refuse(pairs.any(|(name, _)| name.starts_with("attributes.")), "attributes")?;
        Ok(Self::Public)
    }
}

impl Reader {
    /// Fails if the public `asks` for `what`.
    pub fn refuse(self, asks: bool, what: &str) -> Result<(), Problem> {
        if asks && self == Self::Public {
            let detail = format!("A storefront key is public, and cannot read {what}.");
            return Err(Problem::new(StatusCode::FORBIDDEN, detail));
        }
        Ok(())
    }

    /// The JSON of an answer with `items`, as this reader may see it.
    pub fn json(self, answer: &impl Serialize) -> Vec<u8> {
        let json = match self {
            Self::Trusted => serde_json::to_vec(answer),
            Self::Public => serde_json::to_value(answer).and_then(|mut answer| {
                let items = answer["items"].as_array_mut().into_iter().flatten();
                for item in items.filter_map(|item| item.as_object_mut()) {
                    item.retain(|name, _| !PRIVATE_FIELDS.contains(&name.as_str()));
                }
                serde_json::to_vec(&answer)
            }),
        };
        json.expect("an answer is plain data")
    }
}
