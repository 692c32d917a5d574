//! A/B experiments and their results.

use axum::{Extension, Json, extract::State, http::StatusCode};
use engine::Experiment;
use scoring::experiment::{Analysis, Plan};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Problem,
    extract::{Body, FORMULA_BODY, PathId},
};
use crate::{auth::Caller, context::Context};

#[derive(Serialize, ToSchema)]
pub struct Experiments {
    /// Those that run, then the newest.
    experiments: Vec<Experiment>,
}

/// Every experiment
#[utoipa::path(get, path = "/api/v1/experiments", operation_id = "experiments",
    responses((status = 200, body = Experiments)))]
pub async fn list(State(context): State<Context>) -> Json<Experiments> {
    Json(Experiments { experiments: context.engine.settings().experiments.clone() })
}

/// Start an experiment; 409 if its ranking has one running, or its name has been used
#[utoipa::path(post, path = "/api/v1/experiments", operation_id = "start_experiment",
    request_body = Plan, responses((status = 200, body = Experiment)))]
pub async fn start(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    Body(plan): Body<Plan, FORMULA_BODY>,
) -> Result<Json<Experiment>, Problem> {
    Ok(Json(context.engine.start_experiment(&caller.name, plan).await?))
}

#[derive(Serialize, ToSchema)]
pub struct ExperimentResults {
    #[serde(flatten)]
    experiment: Experiment,
    results: Analysis,
    /// Users whom the shop showed more than one arm. They count in none.
    mixed_users: i64,
    /// Whether late events and voids no longer change the results.
    is_final: bool,
}

/// An experiment with its results so far
#[utoipa::path(get, path = "/api/v1/experiments/{name}", operation_id = "experiment",
    params(("name" = String, Path)), responses((status = 200, body = ExperimentResults)))]
pub async fn show(
    State(context): State<Context>,
    PathId(name): PathId<String>,
) -> Result<Json<ExperimentResults>, Problem> {
    let found = context.lab.in_turn(context.engine.results(&name)).await?;
    Ok(Json(ExperimentResults {
        experiment: found.experiment,
        results: found.analysis,
        mixed_users: found.ledger.mixed_users,
        is_final: found.is_final,
    }))
}

/// Stop an experiment, so that every user gets the live formula
#[utoipa::path(post, path = "/api/v1/experiments/{name}/stop", operation_id = "stop_experiment",
    params(("name" = String, Path)), responses((status = 204, description = "Stopped")))]
pub async fn stop(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    PathId(name): PathId<String>,
) -> Result<StatusCode, Problem> {
    context.engine.stop_experiment(&caller.name, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChosenArm {
    arm: String,
    /// The ranking's version that is live now.
    base_version: u32,
}

/// Stop an experiment and publish one arm's formula; 409 if `base_version` is no longer live
#[utoipa::path(post, path = "/api/v1/experiments/{name}/publish", operation_id = "publish_arm",
    params(("name" = String, Path)), request_body = ChosenArm,
    responses((status = 200, body = engine::PublishedArm)))]
pub async fn publish(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    PathId(name): PathId<String>,
    Body(ChosenArm { arm, base_version }): Body<ChosenArm>,
) -> Result<Json<engine::PublishedArm>, Problem> {
    let version = context.engine.publish_arm(&caller.name, &name, &arm, base_version).await?;
    Ok(Json(engine::PublishedArm { arm, version }))
}
