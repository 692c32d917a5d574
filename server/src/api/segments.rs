//! Which segment boards are kept in Redis.

use axum::{Extension, Json, extract::State, http::StatusCode};
use engine::{Footprint, Forecast};
use scoring::SegmentPlan;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Problem, extract::Body};
use crate::{auth::Caller, context::Context};

#[derive(Serialize, ToSchema)]
pub struct SegmentStorage {
    plan: SegmentPlan,
    forecast: Forecast,
    /// What Redis reports now; null if it does not answer.
    redis: Option<Footprint>,
}

/// The segment boards kept in Redis, with their forecast and measured size
#[utoipa::path(get, path = "/api/v1/segments", operation_id = "segments",
    responses((status = 200, body = SegmentStorage)))]
pub async fn show(State(context): State<Context>) -> Result<Json<SegmentStorage>, Problem> {
    let plan = context.engine.settings().segment_plan.clone();
    let forecast = context.lab.in_turn(Box::pin(context.segments.forecast(plan.clone()))).await?;
    let redis = context.segments.footprint().await?;
    Ok(Json(SegmentStorage { plan, forecast: Forecast::clone(&forecast), redis }))
}

/// Choose the segment boards kept in Redis
#[utoipa::path(put, path = "/api/v1/segments", operation_id = "plan_segments",
    request_body = SegmentPlan, responses((status = 204, description = "Recorded")))]
pub async fn choose(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    Body(plan): Body<SegmentPlan>,
) -> Result<StatusCode, Problem> {
    context.engine.plan_segments(&caller.name, plan).await?;
    Ok(StatusCode::NO_CONTENT)
}
