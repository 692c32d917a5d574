//! `POST /api/v1/events`.

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, header},
};
use engine::{Batch, Receipt, compute};

use super::{Problem, extract::LargeBody};
use crate::context::Context;

/// Describes an event. [`Batch`] reads it, so that one bad event spoils no other.
#[derive(utoipa::ToSchema)]
#[expect(dead_code)]
pub(super) struct Event {
    /// With the type and product, makes a repeat harmless. A string or an integer, as are all ids.
    event_id: Option<String>,
    /// view, like, unlike, cart, uncart, order, cancel, impression, click, or one of the shop's own signals.
    r#type: String,
    /// A cancel with an `order_id` may leave it out, and then cancels what is left of that order.
    product_id: String,
    /// ISO 8601, in shop time if it has no offset; or seconds, milliseconds or microseconds since 1970.
    timestamp: String,
    /// Of one unit, on orders and cancels.
    price: Option<f64>,
    /// 1 by default. Negative on an order makes it a cancel.
    quantity: Option<f64>,
    /// The line's total, which wins over price × quantity.
    amount: Option<f64>,
    /// Of the price or amount; the shop's by default.
    currency: Option<String>,
    /// On an order line, and on its cancel.
    order_id: Option<String>,
    /// On a cancel: when its order was placed.
    ordered_at: Option<String>,
    user_id: Option<String>,
    gender: Option<String>,
    /// Years, or a band such as `20s`.
    age: Option<String>,
    /// On an impression or click: the ranking that showed the product; `all` by default.
    ranking: Option<String>,
    /// With `arm`, on an impression or click: what the shopper was shown.
    experiment: Option<String>,
    arm: Option<String>,
}

/// Store events; the answer comes after the commit
#[utoipa::path(post, path = "/api/v1/events", operation_id = "ingest",
    request_body(content((Vec<Event> = "application/json"), (Event = "application/x-ndjson"))),
    responses((status = 200, body = Receipt)))]
pub async fn post(
    State(context): State<Context>,
    headers: HeaderMap,
    LargeBody(body, _share): LargeBody,
) -> Result<Json<Receipt>, Problem> {
    let kind =
        headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let is_lines = kind.to_ascii_lowercase().starts_with("application/x-ndjson");
    let (engine, is_small) = (context.engine.clone(), body.len() < 8192);
    let read = move || {
        if is_lines {
            Batch::from_json_lines(&engine, &body)
        } else {
            Batch::from_json(&engine, &body)
        }
    };
    let batch = if is_small { read() } else { compute(read).await }?;
    let receipt = context.ingest.submit(batch).await?;
    context.metrics.count_receipt(&receipt);
    Ok(Json(receipt))
}
