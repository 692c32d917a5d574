//! `POST /api/v1/rerank`: sorts a category or search page's own products by a ranking.

use std::collections::BTreeMap;

use axum::{
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use engine::{Error, Served, Standing};
use serde::Serialize;
use serde_json::{Value, value::RawValue};
use utoipa::ToSchema;

use super::{
    Problem,
    board::Asked,
    extract::Body,
    rankings::{check_count, read_ids},
};
use crate::{auth::Reader, context::Context};

const IDS: &str = "product_ids";

#[derive(Serialize, ToSchema)]
pub struct Reranked {
    /// Every id once, in the board's order. Those off the board come last, as they were given.
    items: Vec<Standing>,
    #[serde(flatten)]
    served: Served,
}

/// Sort up to 1,000 products by a ranking
#[utoipa::path(post, path = "/api/v1/rerank", operation_id = "rerank",
    request_body(content = Object, description = "`product_ids`, and any of the parameters of `GET /rankings/{product_id}` as fields"),
    responses((status = 200, body = Reranked)))]
pub async fn rerank(
    State(context): State<Context>,
    reader: Reader,
    Body(mut fields): Body<BTreeMap<String, Box<RawValue>>, { 1 << 20 }>,
) -> Result<Response, Problem> {
    let listed = fields.remove(IDS).ok_or_else(|| Error::invalid(IDS, "is missing"))?;
    let ids: Vec<&RawValue> =
        serde_json::from_str(listed.get()).map_err(|_| Error::invalid(IDS, "must be a list"))?;
    let ids = read_ids(ids.into_iter())?;
    let ids: Vec<&str> = ids.iter().map(AsRef::as_ref).collect();
    check_count(IDS, &ids)?;

    reader.refuse(fields.keys().any(|name| name.starts_with("attributes")), "attributes")?;
    let query = Asked::read(&as_query(fields)?)?.query(&context.engine, reader, &[IDS])?;
    let items = context.rankings.rerank(&query, &ids).await?;
    let json = reader.json(&Reranked { items, served: Served::new(query.arm.as_ref()) });
    Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
}

/// A list repeats its name, and an object's fields go behind a dot.
fn as_query(fields: BTreeMap<String, Box<RawValue>>) -> engine::Result<String> {
    fn add(query: &mut form_urlencoded::Serializer<String>, name: &str, value: Value) {
        match value {
            Value::Null => {}
            Value::Array(values) => values.into_iter().for_each(|value| add(query, name, value)),
            Value::Object(fields) => fields
                .into_iter()
                .for_each(|(field, value)| add(query, &format!("{name}.{field}"), value)),
            Value::String(text) => _ = query.append_pair(name, &text),
            other => _ = query.append_pair(name, &other.to_string()),
        }
    }
    // A name is written once for each value of its list.
    if fields.iter().map(|(name, json)| name.len() + json.get().len()).sum::<usize>() > 8 << 10 {
        return Err(Error::invalid("body", "has over 8 KiB of fields other than product_ids"));
    }
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (name, json) in fields {
        let value =
            serde_json::from_str(json.get()).map_err(|error| Error::invalid(&name, error))?;
        add(&mut query, &name, value);
    }
    Ok(query.finish())
}
