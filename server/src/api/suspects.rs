//! `GET /api/v1/suspects`.

use axum::{Json, extract::State};
use engine::Suspects;
use scoring::{Day, Period};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    Problem,
    extract::{Params, WhichRanking},
};
use crate::{context::Context, selection::Selection};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Which {
    /// A named ranking; `all` by default.
    ranking: Option<String>,
    /// The latest day with data by default.
    #[param(value_type = Option<String>)]
    date: Option<Day>,
    #[param(inline)]
    period: Option<Period>,
    hour: Option<u8>,
}

/// The products among the top 100 whose rank looks gamed
#[utoipa::path(get, path = "/api/v1/suspects", operation_id = "suspects", params(Which),
    responses((status = 200, body = Suspects)))]
pub async fn list(
    State(context): State<Context>,
    Params(Which { ranking, date, period, hour }): Params<Which>,
) -> Result<Json<Suspects>, Problem> {
    let (engine, snapshot) = (&context.engine, context.engine.exact_snapshot().await?);
    let formula = snapshot.settings.live(&WhichRanking { ranking }.name())?.formula.clone();
    let selection = Selection { date, period, hour, ..Selection::default() };
    let moment = selection.moment(engine.latest_hour(&snapshot))?;
    Ok(Json(context.lab.in_long_turn(engine.suspects(snapshot, formula, moment)).await?))
}
