//! `GET /api/v1/results`.

use axum::{Json, extract::State};
use engine::DayOutcome;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    Problem,
    extract::{Params, WhichRanking},
};
use crate::context::Context;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Span {
    /// How many, up to today: 14 by default, 90 at most.
    days: Option<u16>,
}

#[derive(Serialize, ToSchema)]
pub struct RankingResults {
    /// Oldest first.
    days: Vec<DayOutcome>,
}

/// A ranking's impressions and clicks, and the orders that its top held, by day
#[utoipa::path(get, path = "/api/v1/results", operation_id = "results", params(WhichRanking, Span),
    responses((status = 200, body = RankingResults)))]
pub async fn list(
    State(context): State<Context>,
    Params(ranking): Params<WhichRanking>,
    Params(Span { days }): Params<Span>,
) -> Result<Json<RankingResults>, Problem> {
    let ranking = ranking.name();
    let days = context.engine.outcomes(&ranking, days.unwrap_or(14));
    Ok(Json(RankingResults { days: context.lab.in_long_turn(days).await? }))
}
