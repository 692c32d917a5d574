//! The ranking API.

use std::borrow::Cow;

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use engine::{BoardQuery, Cursor, Error, MAX_PAGE_SIZE, Place, RankingPage, Served, identifier};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use super::{
    Problem,
    board::{Asked, Narrowing, Which},
    extract::{Body, Params, PathId},
};
use crate::{
    auth::Reader,
    context::Context,
    metrics::Source,
    page_cache::{PageKey, Rendered},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// From 1.
    page: Option<usize>,
    /// 20 by default, 1,000 at most.
    size: Option<usize>,
    /// The `next` of the page before, in place of `page`.
    cursor: Option<String>,
    /// Keeps a shelf full: the month's best among all shoppers follow, then the catalog's newest.
    fill: Option<bool>,
}

/// A page of a ranking, with product details
#[utoipa::path(get, path = "/api/v1/rankings", operation_id = "ranking", params(Which, Narrowing, Paging),
    responses((status = 200, body = RankingPage), (status = 304, description = "`If-None-Match` names this page")))]
pub async fn page(
    State(context): State<Context>,
    asked: Asked,
    Params(paging): Params<Paging>,
    reader: Reader,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let size = paging.size.unwrap_or(20);
    if !(1..=MAX_PAGE_SIZE).contains(&size) {
        return Err(Error::invalid("size", format!("must be from 1 to {MAX_PAGE_SIZE}")).into());
    }
    let cursor = match (paging.cursor.filter(|text| !text.is_empty()), paging.page) {
        (Some(_), Some(_)) => {
            return Err(Error::invalid("cursor", "takes the place of page").into());
        }
        (Some(text), None) => text.parse()?,
        (None, page) => Cursor::of_page(page.unwrap_or(1), size)?,
    };
    let preview = asked.board.preview.clone();
    let mut query =
        asked.query(&context.engine, reader, &["page", "size", "cursor", "fill", "key"])?;
    query.fill = paging.fill.unwrap_or(false);
    let key = PageKey::new(&context.engine, &query, preview, reader, cursor.clone(), size);
    let mut source = Source::Cache;
    let (rankings, found_in) = (&context.rankings, &mut source);
    let render = move || async move {
        let page = rankings.page_from(&query, &cursor, size).await?;
        *found_in = if page.from_redis { Source::Redis } else { Source::Store };
        Ok(Rendered::new(page, reader))
    };
    let Rendered { body, etag, .. } = context.cache.get(&context.engine, key, render).await?;
    context.metrics.count_page(source);

    let tags = headers
        .get_all(header::IF_NONE_MATCH)
        .iter()
        .flat_map(|tags| tags.as_bytes().split(|&byte| byte == b','));
    let is_known =
        tags.map(<[u8]>::trim_ascii).any(|tag| tag == b"*" || tag.ends_with(&etag.as_bytes()[2..]));
    let headers = [
        (header::ETAG, etag),
        (header::CACHE_CONTROL, HeaderValue::from_static("private, no-cache")),
        (header::CONTENT_TYPE, HeaderValue::from_static("application/json")),
    ];
    Ok(if is_known {
        (StatusCode::NOT_MODIFIED, headers).into_response()
    } else {
        (headers, body).into_response()
    })
}

#[derive(Serialize, ToSchema)]
pub struct OnePlace {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    served: Served,
}

/// The rank of one product
#[utoipa::path(get, path = "/api/v1/rankings/{product_id}", operation_id = "rank",
    params(("product_id" = String, Path), Which, Narrowing), responses((status = 200, body = OnePlace)))]
pub async fn place(
    State(context): State<Context>,
    PathId(id): PathId<String>,
    asked: Asked,
) -> Result<Json<OnePlace>, Problem> {
    let query = asked.query(&context.engine, Reader::Trusted, &[])?;
    let place = context.rankings.places(&query, &[&id]).await?.remove(0);
    Ok(Json(OnePlace { place, served: Served::new(query.arm.as_ref()) }))
}

#[derive(Serialize, ToSchema)]
pub struct Places {
    /// In the order asked.
    items: Vec<Place>,
    #[serde(flatten)]
    served: Served,
}

/// The ranks of several products
#[utoipa::path(get, path = "/api/v1/ranks", operation_id = "ranks",
    params(("product_id" = Vec<String>, Query, description = "Repeated, up to 1,000 times"), Which, Narrowing),
    responses((status = 200, body = Places)))]
pub async fn places(
    State(context): State<Context>,
    Params(pairs): Params<Vec<(String, String)>>,
    asked: Asked,
) -> Result<Json<Places>, Problem> {
    let ids: Vec<&str> =
        pairs.iter().filter(|pair| pair.0 == "product_id").map(|pair| pair.1.as_str()).collect();
    let query = asked.query(&context.engine, Reader::Trusted, &["product_id"])?;
    places_of(&context, query, "product_id", &ids).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProductIds {
    /// Up to 1,000 strings or integers.
    #[schema(value_type = Vec<String>)]
    product_ids: Vec<Box<RawValue>>,
}

/// The ranks of more or longer ids than an address can hold
#[utoipa::path(post, path = "/api/v1/ranks", operation_id = "many_ranks", params(Which, Narrowing),
    request_body = ProductIds, responses((status = 200, body = Places)))]
pub async fn many_places(
    State(context): State<Context>,
    asked: Asked,
    Body(ProductIds { product_ids }): Body<ProductIds, { 1 << 20 }>,
) -> Result<Json<Places>, Problem> {
    let ids = read_ids(product_ids.iter().map(Box::as_ref))?;
    let ids: Vec<&str> = ids.iter().map(AsRef::as_ref).collect();
    let query = asked.query(&context.engine, Reader::Trusted, &[])?;
    places_of(&context, query, "product_ids", &ids).await
}

async fn places_of(
    context: &Context,
    query: BoardQuery,
    field: &str,
    ids: &[&str],
) -> Result<Json<Places>, Problem> {
    check_count(field, ids)?;
    Ok(Json(Places {
        items: context.rankings.places(&query, ids).await?,
        served: Served::new(query.arm.as_ref()),
    }))
}

pub fn read_ids<'a>(ids: impl Iterator<Item = &'a RawValue>) -> engine::Result<Vec<Cow<'a, str>>> {
    let ids = ids.filter_map(|id| identifier("an id", Some(id)).transpose());
    ids.collect::<Result<_, _>>().map_err(|problem| Error::invalid("product_ids", problem))
}

pub fn check_count(field: &str, ids: &[&str]) -> engine::Result<()> {
    match ids.len() {
        1..=MAX_PAGE_SIZE => Ok(()),
        _ => Err(Error::invalid(field, format!("must name 1 to {MAX_PAGE_SIZE} products"))),
    }
}
