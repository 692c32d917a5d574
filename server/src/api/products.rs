//! `PUT /api/v1/products`.

use std::collections::BTreeMap;

use axum::{Json, extract::State};
use engine::{Attribute, Error, ProductPatch, ProductUpdate, category_lines, compute, identifier};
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
    /// A list of one.
    category: Option<String>,
    /// Paths, with ` > ` between their levels.
    categories: Option<Vec<String>>,
    price: Option<f64>,
    /// Of the price, if that is not the shop's.
    #[schema(value_type = Option<String>)]
    currency: Option<scoring::Currency>,
    image_url: Option<String>,
    url: Option<String>,
    /// Makes it a variant of this product.
    #[schema(value_type = Option<String>)]
    parent_id: Option<Box<RawValue>>,
    /// A date or a time.
    released_at: Option<String>,
    /// Numbers, texts or lists of texts. Null removes one, and those that are not named stay.
    attributes: Option<BTreeMap<String, serde_json::Value>>,
    /// `false` takes the product off every board.
    available: Option<bool>,
}

impl Product {
    /// Fails with a field and its problem.
    fn update(self) -> Result<ProductUpdate, (String, String)> {
        let id = |field: &str, value: Option<&RawValue>| {
            let id = identifier("it", value).map_err(|problem| (field.to_owned(), problem))?;
            Ok::<_, (String, String)>(id.map(|id| id.trim().to_owned()))
        };
        let attribute = |(name, json): (String, _)| match Attribute::from_json(json) {
            Some(value) => Ok((name, value)),
            None => Err((
                format!("attributes.{name}"),
                "must be a number, a text or a list of texts".to_owned(),
            )),
        };
        let has_paths = self.category.is_some() || self.categories.is_some();
        let paths = self.category.iter().chain(self.categories.iter().flatten());
        let patch = ProductPatch {
            name: self.name,
            brand: self.brand,
            categories: has_paths.then(|| category_lines(paths.map(String::as_str))),
            price: self.price,
            image_url: self.image_url,
            available: self.available,
            parent_id: id("parent_id", self.parent_id.as_deref())?,
            url: self.url,
            released_at: self.released_at,
            attributes: self
                .attributes
                .into_iter()
                .flatten()
                .map(attribute)
                .collect::<Result<_, _>>()?,
        };
        let id = id("product_id", Some(&self.product_id))?.unwrap_or_default();
        Ok(ProductUpdate { id, patch, currency: self.currency })
    }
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
        product
            .update()
            .map_err(|(field, problem)| Error::invalid(format!("[{index}].{field}"), problem))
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
