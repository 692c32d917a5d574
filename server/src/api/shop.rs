//! `/api/v1/shop`.

use axum::{Extension, Json, extract::State};
use engine::{Shop, ShopChange};

use super::{Problem, extract::Body};
use crate::{auth::Caller, context::Context};

/// The shop's currency, rates and own signals
#[utoipa::path(get, path = "/api/v1/shop", operation_id = "shop", responses((status = 200, body = Shop)))]
pub async fn show(State(context): State<Context>) -> Json<Shop> {
    Json(context.engine.settings().shop.clone())
}

/// Change the fields that are named
#[utoipa::path(put, path = "/api/v1/shop", operation_id = "change_shop", request_body = ShopChange,
    responses((status = 200, body = Shop)))]
pub async fn change(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    Body(change): Body<ShopChange>,
) -> Result<Json<Shop>, Problem> {
    Ok(Json(context.engine.change_shop(&caller.name, change).await?))
}
