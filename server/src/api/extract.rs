//! Extractors whose refusals are problem JSON that names the field.

use std::time::Duration;

use axum::{
    body::{Bytes, to_bytes},
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::{StatusCode, header, request::Parts},
};
use engine::{DEFAULT_RANKING, Error};
use serde::{Deserialize, de::DeserializeOwned};
use tokio::sync::OwnedSemaphorePermit;

use super::Problem;
use crate::{
    context::Context,
    selection::{at_field, from_json},
};

/// The limit on a body of events or products, and on any other.
const LARGE_BODY: usize = 16 << 20;
const SMALL_BODY: usize = 64 << 10;
const BODY_PATIENCE: Duration = Duration::from_secs(60);

/// The length that a request announces, or a refusal if that is over `limit`.
fn announced_length(request: &Request, limit: usize) -> Result<Option<usize>, Problem> {
    match request
        .headers()
        .get(header::CONTENT_LENGTH)
        .and_then(|value| value.to_str().ok()?.parse().ok())
    {
        Some(length) if length > limit => Err(too_large(limit)),
        length => Ok(length),
    }
}

fn too_large(limit: usize) -> Problem {
    Problem::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        format!("The body is over the limit of {limit} bytes."),
    )
}

async fn read_body(request: Request, limit: usize) -> Result<Bytes, Problem> {
    match tokio::time::timeout(BODY_PATIENCE, to_bytes(request.into_body(), limit)).await {
        Ok(body) => body.map_err(|_| too_large(limit)),
        Err(_) => Err(Problem::new(
            StatusCode::REQUEST_TIMEOUT,
            "The body did not arrive within a minute.",
        )),
    }
}

/// A small JSON body.
pub struct Body<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        announced_length(&request, SMALL_BODY)?;
        Ok(Self(from_json(&read_body(request, SMALL_BODY).await?)?))
    }
}

/// A body of events or products, with its share of the memory that all of those may take.
pub struct LargeBody(pub Bytes, pub OwnedSemaphorePermit);

impl FromRequest<Context> for LargeBody {
    type Rejection = Problem;

    async fn from_request(request: Request, context: &Context) -> Result<Self, Problem> {
        let length = announced_length(&request, LARGE_BODY)?;
        let reserve = |bytes: usize| {
            let share = context.body_bytes.clone().try_acquire_many_owned(bytes as u32);
            share.map_err(|_| Error::Busy("Too much is being sent at once; send this again."))
        };
        let mut share = reserve(length.unwrap_or(SMALL_BODY))?;
        let body = read_body(request, LARGE_BODY).await?;
        share.merge(reserve(body.len().saturating_sub(share.num_permits()))?);
        Ok(Self(body, share))
    }
}

/// The query string. Parameters that `T` does not know are ignored.
pub struct Params<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let params = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
        Ok(Self(params.map_err(|error| at_field("query", &error))?))
    }
}

/// The last part of the path.
pub struct PathId<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for PathId<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let Path(id) = Path::from_request_parts(parts, state)
            .await
            .map_err(|error| Error::invalid("path", error.body_text()))?;
        Ok(Self(id))
    }
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WhichRanking {
    /// A named ranking; `all` by default.
    pub ranking: Option<String>,
}

impl WhichRanking {
    pub fn name(self) -> String {
        self.ranking.unwrap_or_else(|| DEFAULT_RANKING.to_owned())
    }
}
