//! What load balancers, monitors and people on call ask.

use axum::{
    Json,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
};
use scoring::Signal;
use serde::Serialize;
use utoipa::ToSchema;

use super::Problem;
use crate::context::{Context, Duty};

/// Whether the process is running
#[utoipa::path(get, path = "/healthz", tag = "no key", responses((status = 200, body = String)))]
pub async fn live() -> &'static str {
    "ok\n"
}

/// Whether this instance can do its job; Redis is never needed for that
#[utoipa::path(get, path = "/readyz", tag = "no key",
    responses((status = 200, body = String), (status = 503, body = Problem, content_type = "application/problem+json")))]
pub async fn ready(State(context): State<Context>) -> Result<&'static str, Problem> {
    // An instance that only serves rankings is more useful with old ones than out of service.
    if context.engine.store_problem().is_none() || context.duty == Duty::Api {
        Ok("ok\n")
    } else {
        // The cause is for those with a key.
        let detail = "The store is not answering, or takes no writes.";
        Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail))
    }
}

#[derive(Serialize, ToSchema)]
pub struct Status {
    timezone: String,
    /// Whether the store answers and takes writes.
    store_is_up: bool,
    /// Why not.
    store_problem: Option<String>,
    /// Null unless a SQLite store's disk is nearly full.
    disk_warning: Option<String>,
    /// Null unless events have brought very many new product ids today.
    new_products_warning: Option<String>,
    /// Null while Redis works and its boards are being written.
    redis_problem: Option<String>,
    /// The boards that should be in Redis now, and how many of them are there, whole.
    boards: usize,
    boards_ready: usize,
    /// The longest that a change has been waiting to reach a ready board.
    lag_seconds: f64,
    feeds: Vec<Feed>,
}

#[derive(Serialize, ToSchema)]
struct Feed {
    #[schema(value_type = String)]
    signal: Signal,
    /// Null if it never had a live event.
    last_event_age_seconds: Option<f64>,
    /// Silent for much longer than is usual at this time of day.
    quiet: bool,
}

/// The state of the store, the boards and each signal's feed
#[utoipa::path(get, path = "/api/v1/status", responses((status = 200, body = Status)))]
pub async fn status(State(context): State<Context>) -> Result<Json<Status>, Problem> {
    let health = context.rankings.health().await?;
    let feed = |feed: engine::Feed| Feed {
        signal: feed.signal,
        last_event_age_seconds: feed.age.map(|age| age.as_secs_f64()),
        quiet: feed.is_quiet,
    };
    Ok(Json(Status {
        timezone: context.engine.zone().name().to_owned(),
        store_is_up: health.store_problem.is_none(),
        store_problem: health.store_problem,
        disk_warning: health.disk_warning,
        new_products_warning: health.new_products_warning,
        redis_problem: health.redis_problem.map(|problem| problem.to_string()),
        boards: health.boards,
        boards_ready: health.boards_ready,
        lag_seconds: health.lag.as_secs_f64(),
        feeds: health.feeds.into_iter().map(feed).collect(),
    }))
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", responses((status = 200, body = String)))]
pub async fn metrics(State(context): State<Context>) -> Result<impl IntoResponse, Problem> {
    let (engine, now) = (&context.engine, context.engine.clock.now());
    // Metrics matter most when the store is down, so they do not wait for it.
    let stream = tokio::time::timeout(std::time::Duration::from_secs(1), engine.stream()).await;
    let stream = stream.ok().and_then(|stream| stream.ok().flatten());
    let stream = stream.map(|stream| {
        let silence = now.duration_since(stream.heard_at).as_secs_f64();
        (stream, silence)
    });
    let text = context.metrics.render(&context.rankings.health().await?, stream);
    Ok((
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        text,
    ))
}
