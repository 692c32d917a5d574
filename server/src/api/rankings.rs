//! The ranking API.

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use engine::{
    BoardQuery, Engine, Error, MAX_PAGE_SIZE, Place, RankingPage, Served, Visitor, identifier,
};
use scoring::{AgeBand, Audience, Day, Gender, Moment, Period};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use super::{
    Problem,
    extract::{Body, Params, PathId, WhichRanking},
};
use crate::{
    auth::Reader,
    context::Context,
    metrics::Source,
    page_cache::{PageKey, Rendered},
    selection::Selection,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filters {
    /// A named ranking; `all` by default.
    ranking: Option<String>,
    /// `2026-04-10` or `20260410`; today by default.
    #[param(value_type = Option<String>)]
    date: Option<Day>,
    #[param(inline)]
    period: Option<Period>,
    /// From 0 to 23, for the hour period; the current one by default.
    hour: Option<u8>,
    category: Option<String>,
    gender: Option<String>,
    age: Option<String>,
    /// The id of a preview, whose draft formula is then used.
    preview: Option<String>,
    /// The shopper's id. While an experiment runs, they get their arm.
    user: Option<String>,
    /// The shopper's own gender, for an experiment with an audience; `gender` by default.
    user_gender: Option<String>,
    /// The shopper's own age, likewise.
    user_age: Option<String>,
    /// An arm of the running experiment, for a shop that assigns users itself.
    arm: Option<String>,
    /// Any experiment but this one is passed over.
    experiment: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// From 1.
    page: Option<usize>,
    /// 20 by default, 1,000 at most.
    size: Option<usize>,
}

impl Filters {
    /// The board that is asked for, in the experiment's arm that this visitor gets.
    fn query(self, engine: &Engine, reader: Reader) -> Result<BoardQuery, Problem> {
        let Self { ranking, date, period, hour, category, gender, age, preview, .. } = self;
        let selection = Selection { date, period, hour, category, gender, age };
        reader.refuse(preview.is_some(), "previews")?;
        let now = engine.this_hour();
        let (draft, previewed) = preview.map(|id| engine.read_preview_id(&id)).transpose()?.unzip();
        let moment = match previewed.flatten() {
            Some(moment) if (date, period, hour) == (None, None, None) => moment,
            _ => selection.moment(now)?,
        };
        reader.refuse(moment != Moment::new(moment.period(), now), "other dates or hours")?;
        let (ranking, segment) = (WhichRanking { ranking }.name(), selection.segment()?);
        // As on an event, a gender or an age that is not recognised is unknown.
        let shopper = Audience {
            gender: self.user_gender.map_or(segment.audience.gender, |it| Gender::recognise(&it)),
            age: self.user_age.map_or(segment.audience.age, |it| AgeBand::recognise(&it)),
        };
        let [user, arm, experiment] = [&self.user, &self.arm, &self.experiment]
            .map(|text| text.as_deref().filter(|text| !text.is_empty() && draft.is_none()));
        let arm =
            engine.settings().arm_for(&ranking, Visitor { user, shopper, arm, experiment })?;
        Ok(BoardQuery { ranking, draft, arm, moment, segment })
    }
}

/// A page of a ranking, with product details
#[utoipa::path(get, path = "/api/v1/rankings", operation_id = "ranking", params(Filters, Paging),
    responses((status = 200, body = RankingPage), (status = 304, description = "`If-None-Match` names this page")))]
pub async fn page(
    State(context): State<Context>,
    Params(filters): Params<Filters>,
    Params(paging): Params<Paging>,
    reader: Reader,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let (page, size) = (paging.page.unwrap_or(1), paging.size.unwrap_or(20));
    if !(1..=MAX_PAGE_SIZE).contains(&size) {
        return Err(Error::invalid("size", format!("must be from 1 to {MAX_PAGE_SIZE}")).into());
    }
    let preview = filters.preview.clone();
    let query = filters.query(&context.engine, reader)?;
    let served = Served::new(query.arm.as_ref());
    let board = (query.ranking.clone(), preview, query.moment, query.segment.clone());
    let mut source = Source::Cache;
    let (rankings, found_in) = (&context.rankings, &mut source);
    let render = move || async move {
        let page = rankings.page(&query, page, size).await?;
        *found_in = if page.from_redis { Source::Redis } else { Source::Store };
        Ok(Rendered::new(page, reader))
    };
    let key = PageKey { decided: context.engine.decided(), board, served, reader, page, size };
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
    params(("product_id" = String, Path), Filters), responses((status = 200, body = OnePlace)))]
pub async fn place(
    State(context): State<Context>,
    PathId(id): PathId<String>,
    Params(filters): Params<Filters>,
) -> Result<Json<OnePlace>, Problem> {
    let query = filters.query(&context.engine, Reader::Trusted)?;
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
    params(("product_id" = Vec<String>, Query, description = "Repeated, up to 1,000 times"), Filters),
    responses((status = 200, body = Places)))]
pub async fn places(
    State(context): State<Context>,
    Params(pairs): Params<Vec<(String, String)>>,
    Params(filters): Params<Filters>,
) -> Result<Json<Places>, Problem> {
    let ids: Vec<&str> =
        pairs.iter().filter(|pair| pair.0 == "product_id").map(|pair| pair.1.as_str()).collect();
    places_of(&context, filters, "product_id", &ids).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProductIds {
    /// Up to 1,000 strings or integers.
    #[schema(value_type = Vec<String>)]
    product_ids: Vec<Box<RawValue>>,
}

/// The ranks of more or longer ids than an address can hold
#[utoipa::path(post, path = "/api/v1/ranks", operation_id = "many_ranks", params(Filters),
    request_body = ProductIds, responses((status = 200, body = Places)))]
pub async fn many_places(
    State(context): State<Context>,
    Params(filters): Params<Filters>,
    Body(ProductIds { product_ids }): Body<ProductIds, { 1 << 20 }>,
) -> Result<Json<Places>, Problem> {
    let ids = product_ids.iter().map(|id| identifier("an id", Some(id)));
    let ids: Vec<_> =
        ids.collect::<Result<_, _>>().map_err(|it| Error::invalid("product_ids", it))?;
    let ids: Vec<&str> = ids.iter().flatten().map(AsRef::as_ref).collect();
    places_of(&context, filters, "product_ids", &ids).await
}

async fn places_of(
    context: &Context,
    filters: Filters,
    field: &str,
    ids: &[&str],
) -> Result<Json<Places>, Problem> {
    if !(1..=MAX_PAGE_SIZE).contains(&ids.len()) {
        return Err(
            Error::invalid(field, format!("must name 1 to {MAX_PAGE_SIZE} products")).into()
        );
    }
    let query = filters.query(&context.engine, Reader::Trusted)?;
    Ok(Json(Places {
        items: context.rankings.places(&query, ids).await?,
        served: Served::new(query.arm.as_ref()),
    }))
}
