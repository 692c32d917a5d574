//! Storefront keys: where a request has one, and which sites may use it.

use std::borrow::Cow;

use axum::http::{HeaderMap, Method, StatusCode, Uri, header, request::Parts};
use engine::{Error, PUBLIC_PREFIX, Role};

use super::{Access, Caller, bearer_key, origin};
use crate::problem::Problem;

/// A key in the address, or a storefront key in `Authorization`.
fn public_key<'a>(uri: &'a Uri, headers: &'a HeaderMap) -> Option<Cow<'a, str>> {
    let mut pairs = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let in_header =
        || bearer_key(headers).map(str::trim).filter(|key| key.starts_with(PUBLIC_PREFIX));
    pairs.find(|(name, _)| name == "key").map(|(_, key)| key).or_else(|| in_header().map(Cow::from))
}

impl Access {
    /// The caller, if the request claims to have a storefront key.
    pub async fn public_caller(
        &self,
        uri: &Uri,
        headers: &HeaderMap,
    ) -> Result<Option<Caller>, Problem> {
        let Some(key) = public_key(uri, headers) else { return Ok(None) };
        let refused = |detail| Problem::new(StatusCode::UNAUTHORIZED, detail);
        if !key.starts_with(PUBLIC_PREFIX) {
            return Err(refused("Only a storefront key may be sent in an address."));
        }
        let caller = self.caller_with_key(&key).await.filter(|it| it.role == Role::Storefront);
        caller.map(Some).ok_or_else(|| refused("This key is unknown, or was revoked."))
    }

    /// Whether the request's storefront key may be used from where it came: no page at all, one of
    /// ours, or one that the key lists. A preflight shows no key from a header, so any key will do.
    pub fn allows_origin(&self, request: &Parts) -> bool {
        let key = public_key(&request.uri, &request.headers);
        if key.is_none() && request.method != Method::OPTIONS {
            return false;
        }
        let (settings, origin) = (self.0.engine.settings(), request.headers.get(header::ORIGIN));
        let mut keys =
            settings.public_keys().filter(|(_, it)| key.as_ref().is_none_or(|key| *key == it.text));
        origin::is_ours(&request.headers, self.public_origin())
            || keys.any(|(_, key)| {
                key.origins.iter().any(|it| origin.is_some_and(|origin| origin == it))
            })
    }
}

/// The sites that people have typed, as browsers write them.
pub fn origins<'a>(typed: impl IntoIterator<Item = &'a str>) -> engine::Result<Vec<String>> {
    let read = |text: &str| {
        let url = text.parse().ok().filter(|_| !text.contains('*'));
        url.as_ref().and_then(origin::of).ok_or_else(|| {
            Error::invalid(
                "origin",
                format!(
                    "must look like https://shop.example, with no path or wildcard, not {text:?}"
                ),
            )
        })
    };
    typed.into_iter().map(read).collect()
}
