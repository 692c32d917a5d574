//! Extractors whose refusals are problem JSON that names the field.

use std::{io::Read, sync::Arc, time::Duration};

use axum::{
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::{StatusCode, header, request::Parts},
};
use engine::{DEFAULT_RANKING, Error, compute};
use flate2::read::MultiGzDecoder;
use futures::StreamExt;
use serde::{Deserialize, de::DeserializeOwned};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout_at},
};

use super::Problem;
use crate::{
    context::Context,
    selection::{at_field, from_json},
};

/// The limit on a body of events or products, and on any other.
const LARGE_BODY: usize = 16 << 20;
const SMALL_BODY: usize = 64 << 10;
/// For formulas, with all the rules that they may have.
pub const FORMULA_BODY: usize = 1 << 20;
/// How long a body may take in all, and between two of its pieces.
const BODY_PATIENCE: Duration = Duration::from_secs(60);
pub const BODY_STALL: Duration = Duration::from_secs(10);

/// How far a body unzips is not known beforehand, so only a few are unzipped at once.
static UNZIPPING: Semaphore = Semaphore::const_new(4);

fn too_large(limit: usize) -> Problem {
    Problem::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        format!("The body is over the limit of {limit} bytes."),
    )
}

/// Reads a body, unzipped, and tells `hold` its size as that grows.
async fn read_body(
    request: Request,
    limit: usize,
    mut hold: impl FnMut(usize) -> Result<(), Problem>,
) -> Result<Vec<u8>, Problem> {
    let (head, body) = request.into_parts();
    let text = |name| head.headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    if text(header::CONTENT_LENGTH).and_then(|length| length.parse().ok()) > Some(limit) {
        return Err(too_large(limit));
    }
    let is_zipped = match text(header::CONTENT_ENCODING).map(str::to_ascii_lowercase).as_deref() {
        None | Some("identity") => false,
        Some("gzip" | "x-gzip") => true,
        Some(_) => {
            let detail = "Send the body as it is, or with `Content-Encoding: gzip`.";
            return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, detail));
        }
    };
    let late = |_| {
        Problem::new(
            StatusCode::REQUEST_TIMEOUT,
            "The body stalled for 10 seconds, or took over a minute.",
        )
    };
    let (mut pieces, mut body) = (body.into_data_stream(), Vec::new());
    let deadline = Instant::now() + BODY_PATIENCE;
    while let Some(piece) =
        timeout_at(deadline.min(Instant::now() + BODY_STALL), pieces.next()).await.map_err(late)?
    {
        let piece = piece.map_err(|_| Error::invalid("body", "was cut short"))?;
        if body.len() + piece.len() > limit {
            return Err(too_large(limit));
        }
        hold(body.len() + piece.len())?;
        body.extend_from_slice(&piece);
    }

    if is_zipped {
        let unzip = move || {
            let mut plain = Vec::new();
            MultiGzDecoder::new(&body[..])
                .take(limit as u64 + 1)
                .read_to_end(&mut plain)
                .map(|_| plain)
        };
        let _turn = UNZIPPING.acquire().await;
        body = compute(unzip)
            .await
            .map_err(|error| Error::invalid("body", format!("is not gzip: {error}")))?;
        hold(body.len().min(limit))?;
    }
    match &body[..] {
        plain if plain.len() > limit => Err(too_large(limit)),
        [0x1f, 0x8b, ..] => {
            Err(Error::invalid("body", "is gzipped; say so with `Content-Encoding: gzip`").into())
        }
        _ => Ok(body),
    }
}

/// A JSON body of at most `LIMIT` bytes.
pub struct Body<T, const LIMIT: usize = SMALL_BODY>(pub T);

impl<S: Sync, T: DeserializeOwned, const LIMIT: usize> FromRequest<S> for Body<T, LIMIT> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        Ok(Self(from_json(&read_body(request, LIMIT, |_| Ok(())).await?)?))
    }
}

/// A body of any media type, within the same limit as JSON.
pub struct SmallBody(pub Vec<u8>);

impl<S: Sync> FromRequest<S> for SmallBody {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        read_body(request, SMALL_BODY, |_| Ok(())).await.map(Self)
    }
}

/// A body of events or products, with its share of the memory that all of those may take. Only what
/// has arrived counts, and a small body always fits, so stalled uploads hold nobody else up.
pub struct LargeBody(pub Vec<u8>, pub OwnedSemaphorePermit);

impl FromRequest<Context> for LargeBody {
    type Rejection = Problem;

    async fn from_request(request: Request, context: &Context) -> Result<Self, Problem> {
        Self::read(request, LARGE_BODY, &context.body_bytes).await
    }
}

impl LargeBody {
    /// `memory` has a permit for each byte.
    pub async fn read(
        request: Request,
        limit: usize,
        memory: &Arc<Semaphore>,
    ) -> Result<Self, Problem> {
        let reserve = |bytes: usize| {
            let share = memory.clone().try_acquire_many_owned(bytes as u32);
            share.map_err(|_| Error::Busy("Too much is being sent at once; send this again."))
        };
        let mut share = reserve(0)?;
        let hold = |size: usize| {
            share.merge(reserve(size.saturating_sub(SMALL_BODY + share.num_permits()))?);
            Ok(())
        };
        let body = read_body(request, limit, hold).await?;
        Ok(Self(body, share))
    }
}

/// The query string. Parameters that `T` does not know are ignored.
pub struct Params<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Ok(Self(from_query(parts.uri.query().unwrap_or_default())?))
    }
}

pub fn from_query<T: DeserializeOwned>(query: &str) -> engine::Result<T> {
    let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
    serde_path_to_error::deserialize(pairs).map_err(|error| at_field("query", &error))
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
