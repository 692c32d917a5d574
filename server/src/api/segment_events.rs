//! `POST /api/v1/events/segment`.

use std::sync::{Arc, LazyLock};

use axum::{
    Json,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, header},
    middleware::Next,
    response::Response,
};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use engine::{Batch, DropReason, Receipt, Sender, compute};
use serde::Deserialize;
use tokio::sync::Semaphore;

use super::{Problem, extract::LargeBody};
use crate::context::Context;

/// A body that is read to find its key may be a stranger's. It gets twice what Segment's libraries
/// send, out of memory that no other route needs.
const KEYLESS_BODY: usize = 1 << 20;
static KEYLESS_BYTES: LazyLock<Arc<Semaphore>> =
    LazyLock::new(|| Arc::new(Semaphore::new(32 << 20)));

/// Store the e-commerce events among Segment's messages: one, a list, or `{batch}`
#[utoipa::path(post, path = "/api/v1/events/segment", operation_id = "ingest_segment",
    request_body = Object, responses((status = 200, body = Receipt)))]
pub async fn post(
    State(context): State<Context>,
    LargeBody(body, _share): LargeBody,
) -> Result<Json<Receipt>, Problem> {
    let engine = context.engine.clone();
    let (batch, others) = compute(move || Batch::from_segment(&engine, &body)).await?;
    let receipt = context.ingest.submit_if_any(batch).await?;
    context.metrics.count_receipt(&receipt);
    context.arrivals.note(Sender::Segment, Ok("taken"), receipt.accepted, "");
    for (reason, events, example) in [
        (DropReason::Duplicate, receipt.duplicates, None),
        (DropReason::OtherEvent, receipt.ignored, others.last()),
        (DropReason::Invalid, receipt.rejected.len(), receipt.rejected.last().map(|it| &it.reason)),
    ] {
        context.count_drops(Sender::Segment, reason, events, example.map_or("", String::as_str));
    }
    Ok(Json(receipt))
}

/// Middleware that moves a key from where Segment's libraries put it to where the guard looks.
pub async fn find_key(mut request: Request, next: Next) -> Result<Response, Problem> {
    #[derive(Deserialize)]
    struct Keyed {
        #[serde(rename = "writeKey")]
        write_key: String,
    }
    let (key, _share) = if request.headers().contains_key(header::AUTHORIZATION) {
        (basic_user(request.headers()), None)
    } else {
        let (mut head, body) = request.into_parts();
        let reading = Request::from_parts(head.clone(), body);
        let LargeBody(body, share) = LargeBody::read(reading, KEYLESS_BODY, &KEYLESS_BYTES).await?;
        let key = serde_json::from_slice(&body).ok().map(|it: Keyed| it.write_key);
        head.headers.remove(header::CONTENT_ENCODING);
        request = Request::from_parts(head, body.into());
        (key, Some(share))
    };
    if let Some(bearer) = key.and_then(|key| HeaderValue::try_from(format!("Bearer {key}")).ok()) {
        request.headers_mut().insert(header::AUTHORIZATION, bearer);
    }
    Ok(next.run(request).await)
}

fn basic_user(headers: &HeaderMap) -> Option<String> {
    let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let pair = BASE64_STANDARD
        .decode(encoded.trim())
        .ok()
        .filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    String::from_utf8(pair).ok()?.split(':').next().map(str::to_owned)
}
