//! Which of a ranking's boards are kept in Redis.

use axum::{Extension, Json, extract::State, http::StatusCode};
use scoring::BoardPlan;

use super::{
    Problem,
    extract::{Body, Params, WhichRanking},
};
use crate::{auth::Caller, context::Context};

/// The periods and depth that a ranking keeps in Redis
#[utoipa::path(get, path = "/api/v1/boards", operation_id = "boards", params(WhichRanking),
    responses((status = 200, body = BoardPlan)))]
pub async fn show(
    State(context): State<Context>,
    Params(which): Params<WhichRanking>,
) -> Result<Json<BoardPlan>, Problem> {
    let (settings, ranking) = (context.engine.settings(), which.name());
    settings.live(&ranking)?;
    Ok(Json(settings.board_plan(&ranking)))
}

/// Choose the periods and depth that a ranking keeps in Redis
#[utoipa::path(put, path = "/api/v1/boards", operation_id = "plan_boards", params(WhichRanking),
    request_body = BoardPlan, responses((status = 204, description = "Recorded")))]
pub async fn choose(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    Params(which): Params<WhichRanking>,
    Body(plan): Body<BoardPlan>,
) -> Result<StatusCode, Problem> {
    context.engine.plan_boards(&caller.name, &which.name(), plan).await?;
    Ok(StatusCode::NO_CONTENT)
}
