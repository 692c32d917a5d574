//! `PUT /api/v1/products`.

use axum::{Json, extract::State};
use engine::{Error, ProductPatch, compute, identifier};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{Problem, extract::LargeBody};
use crate::{context::Context, selection::from_json};

/// A field that is left out or null stays as it is; empty text clears it.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Product {
    /// A string or an integer.
    #[schema(value_type = String)]
    product_id: Box<RawValue>,
    name: Option<String>,
    brand: Option<String>,
    category: Option<String>,
    price: Option<f64>,
    image_url: Option<String>,
    /// `false` takes the product off every board.
    available: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct Updated {
    updated: usize,
}

/// Add or change products, all or none
#[utoipa::path(put, path = "/api/v1/products", operation_id = "update_products",
    request_body = Vec<Product>, responses((status = 200, body = Updated)))]
pub async fn put(
    State(context): State<Context>,
    LargeBody(body, _share): LargeBody,
) -> Result<Json<Updated>, Problem> {
    let patch = |(index, product): (usize, Product)| {
        let Product { product_id, name, brand, category, price, image_url, available } = product;
        let id = identifier("it", Some(&product_id))
            .map_err(|problem| Error::invalid(format!("[{index}].product_id"), problem))?;
        Ok((
            id.unwrap_or_default().into_owned(),
            ProductPatch { name, brand, category, price, image_url, available },
        ))
    };
    let read = move || {
        from_json::<Vec<Product>>(&body)?
            .into_iter()
            .enumerate()
            .map(patch)
            .collect::<engine::Result<Vec<_>>>()
    };
    let patches = compute(read).await?;
    let updated = patches.len();
    context.engine.update_products(patches).await?;
    Ok(Json(Updated { updated }))
}
