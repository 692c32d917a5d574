//! The published formulas of a ranking.

use axum::{Extension, Json, extract::State, http::StatusCode};
use engine::{Error, Publication, Version};
use scoring::Formula;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Problem,
    extract::{Body, FORMULA_BODY, Params, WhichRanking},
};
use crate::{auth::Caller, context::Context};

#[derive(Serialize, ToSchema)]
pub struct Formulas {
    /// The version being served.
    live: u32,
    /// Oldest first.
    versions: Vec<Version>,
    /// The names of all rankings.
    rankings: Vec<String>,
}

/// A ranking's formula and its history
#[utoipa::path(get, path = "/api/v1/formulas", operation_id = "formulas", params(WhichRanking),
    responses((status = 200, body = Formulas)))]
pub async fn list(
    State(context): State<Context>,
    Params(which): Params<WhichRanking>,
) -> Result<Json<Formulas>, Problem> {
    let (settings, ranking) = (context.engine.settings(), which.name());
    Ok(Json(Formulas {
        live: settings.live(&ranking)?.version,
        versions: settings.versions(&ranking)?.to_vec(),
        rankings: settings.rankings.keys().cloned().collect(),
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewFormula {
    formula: Formula,
    /// The version that is live now. Leave it out, or give 0, to start a new ranking.
    base_version: Option<u32>,
    #[serde(default)]
    note: String,
    /// The same as the query parameter.
    ranking: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Published {
    version: u32,
}

/// Publish a formula; 409 if `base_version` is no longer live
#[utoipa::path(post, path = "/api/v1/formulas", operation_id = "publish", params(WhichRanking),
    request_body = NewFormula, responses((status = 200, body = Published)))]
pub async fn publish(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    Params(which): Params<WhichRanking>,
    Body(NewFormula { formula, base_version, note, ranking }): Body<NewFormula, FORMULA_BODY>,
) -> Result<Json<Published>, Problem> {
    if ranking
        .as_ref()
        .zip(which.ranking.as_ref())
        .is_some_and(|(in_body, in_query)| in_body != in_query)
    {
        return Err(Error::invalid("ranking", "differs between the query and the body").into());
    }
    let ranking = ranking.unwrap_or_else(|| which.name());
    if base_version.is_none() && context.engine.settings().live(&ranking).is_ok() {
        return Err(
            Error::invalid("base_version", "is needed: give the version that is live now").into()
        );
    }
    let publication =
        Publication { ranking, formula, base_version: base_version.unwrap_or(0), note };
    Ok(Json(Published { version: context.engine.publish(&caller.name, publication).await? }))
}

/// Stop serving a named ranking
#[utoipa::path(delete, path = "/api/v1/formulas", operation_id = "remove_ranking", params(WhichRanking),
    responses((status = 204, description = "Removed")))]
pub async fn remove(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    Params(which): Params<WhichRanking>,
) -> Result<StatusCode, Problem> {
    context.engine.remove_ranking(&caller.name, &which.name()).await?;
    Ok(StatusCode::NO_CONTENT)
}
