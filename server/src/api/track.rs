//! `POST /api/v1/track`.

use axum::{Extension, Json, extract::State, http::HeaderMap};
use engine::{Batch, DropReason, Receipt, Screened, Sender};

use super::{Problem, events::Event, extract::SmallBody};
use crate::{
    auth::Caller,
    context::Context,
    storefront::{Address, is_crawler},
};

/// Store events from a shopper's browser: no orders or cancels, and on the server's clock
#[utoipa::path(post, path = "/api/v1/track", operation_id = "track",
    request_body(content((Vec<Event> = "application/json"), (Vec<Event> = "text/plain"))),
    responses((status = 200, body = Receipt)))]
pub async fn post(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    address: Address,
    headers: HeaderMap,
    SmallBody(body): SmallBody,
) -> Result<Json<Receipt>, Problem> {
    let (engine, is_crawler) = (&context.engine, is_crawler(&headers));
    let snapshot = engine.snapshot().await?;
    let (batch, screened) = Batch::from_browser(engine, &snapshot, &body, |event| {
        if is_crawler {
            return Err(DropReason::Crawler);
        }
        context.storefront.limits.admit_event(address, &caller.name, event)
    })?;
    let receipt = context.ingest.submit_if_any(batch).await?;
    context.metrics.count_receipt(&receipt);
    for Screened { outcome, example } in screened {
        match outcome {
            Ok(kind) => context.arrivals.note(Sender::Storefront, Ok(kind.name()), 1, &example),
            Err(reason) => context.count_drops(Sender::Storefront, reason, 1, &example),
        }
    }
    Ok(Json(receipt))
}
