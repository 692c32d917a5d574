//! Hiding products, voiding events and erasing a shopper.

use axum::{Extension, Json, extract::State, http::StatusCode};
use engine::{Error, Record, Settings, Void, VoidScope, identifier};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{
    Problem,
    extract::{Body, PathId},
};
use crate::{auth::Caller, context::Context};

/// Who did it, and when.
#[derive(Serialize, ToSchema)]
struct Signature {
    author: String,
    #[schema(format = DateTime)]
    at: String,
}

impl From<&Record> for Signature {
    fn from(record: &Record) -> Self {
        Self { author: record.author.clone(), at: record.at.to_string() }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Hidden {
    product_id: String,
    #[serde(flatten)]
    signature: Signature,
}

/// The hidden products
#[utoipa::path(get, path = "/api/v1/hidden", responses((status = 200, body = Vec<Hidden>)))]
pub async fn hidden(State(context): State<Context>) -> Json<Vec<Hidden>> {
    let settings = context.engine.settings();
    Json(
        settings
            .hidden
            .iter()
            .map(|(id, record)| Hidden { product_id: id.clone(), signature: record.into() })
            .collect(),
    )
}

/// Take a product off every board
#[utoipa::path(put, path = "/api/v1/hidden/{product_id}", params(("product_id" = String, Path)),
    responses((status = 204, description = "Hidden")))]
pub async fn hide(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    PathId(id): PathId<String>,
) -> Result<StatusCode, Problem> {
    context.engine.hide(&caller.name, &id, true).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Let a hidden product back on the boards
#[utoipa::path(delete, path = "/api/v1/hidden/{product_id}", params(("product_id" = String, Path)),
    responses((status = 204, description = "Shown")))]
pub async fn show(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    PathId(id): PathId<String>,
) -> Result<StatusCode, Problem> {
    context.engine.hide(&caller.name, &id, false).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
pub struct AppliedVoid {
    #[serde(flatten)]
    void: Void,
    /// From 0 to 1: how far the events from before it have been taken back.
    progress: f64,
}

impl AppliedVoid {
    /// As `settings` have it, if they do.
    fn new(void: &Void, settings: &Settings) -> Self {
        let void = settings.voids.get(&void.id).unwrap_or(void).clone();
        Self { progress: settings.void_progress(void.id), void }
    }
}

#[derive(Serialize, ToSchema)]
pub struct SignedVoid {
    #[serde(flatten)]
    void: AppliedVoid,
    #[serde(flatten)]
    signature: Signature,
}

/// The voids in force, oldest first
#[utoipa::path(get, path = "/api/v1/voids", responses((status = 200, body = Vec<SignedVoid>)))]
pub async fn voids(State(context): State<Context>) -> Json<Vec<SignedVoid>> {
    let settings = context.engine.settings();
    let signed = |(void, record): (&Void, &Record)| SignedVoid {
        void: AppliedVoid::new(void, &settings),
        signature: record.into(),
    };
    Json(settings.void_records().map(signed).collect())
}

/// A user, a product, or both for that user's events on that product.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewVoid {
    #[schema(value_type = Option<String>)]
    user_id: Option<Box<RawValue>>,
    /// Narrows a product's void to up to 10,000 users. An empty id stands for events that name none.
    #[serde(default)]
    user_ids: Vec<String>,
    #[schema(value_type = Option<String>)]
    product_id: Option<Box<RawValue>>,
    /// A time as on an event.
    from: String,
    /// Not included; now by default. If it lies ahead, events are voided as they arrive.
    to: Option<String>,
    #[serde(default)]
    note: String,
}

/// Stop counting the live events of a user or product in a time range
#[utoipa::path(post, path = "/api/v1/voids", request_body = NewVoid, responses((status = 200, body = AppliedVoid)))]
pub async fn void(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    Body(new): Body<NewVoid, { 4 << 20 }>,
) -> Result<Json<AppliedVoid>, Problem> {
    let (engine, zone) = (&context.engine, context.engine.zone());
    let id = |field, value: &Option<Box<RawValue>>| {
        identifier("it", value.as_deref())
            .map(|id| id.map(String::from))
            .map_err(|problem| Error::invalid(field, problem))
    };
    let time = |field, text: &str| {
        let time = zone.read_time(text).map(|time| time.0);
        time.ok_or_else(|| {
            Error::invalid(field, "must be a time such as 2026-04-10T09:30:00+09:00")
        })
    };
    let scope = VoidScope {
        user_id: id("user_id", &new.user_id)?,
        user_ids: new.user_ids,
        product_id: id("product_id", &new.product_id)?,
        from: time("from", &new.from)?,
        to: new.to.map_or(Ok(engine.clock.now()), |to| time("to", &to))?,
        note: new.note,
    };
    let void = engine.void(&caller.name, scope).await?;
    Ok(Json(AppliedVoid::new(&void, &engine.settings())))
}

/// Reverse a void
#[utoipa::path(delete, path = "/api/v1/voids/{id}", params(("id" = i64, Path)),
    responses((status = 204, description = "Its events count again")))]
pub async fn reverse(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    PathId(id): PathId<i64>,
) -> Result<StatusCode, Problem> {
    context.engine.reverse_void(&caller.name, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// End a void now; earlier events stay void
#[utoipa::path(post, path = "/api/v1/voids/{id}/end", params(("id" = i64, Path)),
    responses((status = 204, description = "Events from now on count")))]
pub async fn end(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    PathId(id): PathId<i64>,
) -> Result<StatusCode, Problem> {
    context.engine.end_void(&caller.name, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Erase a shopper's id; their events count as before
#[utoipa::path(delete, path = "/api/v1/shoppers/{user_id}", params(("user_id" = String, Path)),
    responses((status = 204, description = "Erased"), (status = 202, description = "Recorded, and going on in the background")))]
pub async fn erase(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    PathId(id): PathId<String>,
) -> Result<StatusCode, Problem> {
    let is_done = context.engine.erase_shopper(&caller.name, &id).await?;
    Ok(if is_done { StatusCode::NO_CONTENT } else { StatusCode::ACCEPTED })
}
