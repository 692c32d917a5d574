//! What people did.

use serde_json::Value as Json;

use crate::{
    Connection, Result,
    documents::{Record, parse},
    sql::{Value, values},
    table::Table,
};

pub(crate) const TABLE: Table = Table {
    name: "history",
    what: "an entry of the history",
    key: &["position", "part"],
    columns: &["at", "author", "kind", "action"],
    changing: &[],
};

pub struct Entry {
    pub record: Record,
    /// Its place among the entries of its commit.
    pub part: i64,
    /// An object with one field, whose name is the kind of action.
    pub action: Json,
}

pub async fn put(connection: &mut Connection, entries: Vec<Entry>) -> Result<()> {
    let row = |Entry { record: Record { position, at, author }, part, action }| {
        let kind =
            action.as_object().and_then(|fields| fields.keys().next()).map_or("", String::as_str);
        values![position, part, at.to_string(), author, kind, action.to_string()]
    };
    TABLE.upsert(connection, entries.into_iter().map(row).collect()).await
}

/// Newest first, without the publications that are still some ranking's versions.
pub async fn page(connection: &mut Connection, skip: i64, count: i64) -> Result<Vec<Entry>> {
    let clause = "WHERE kind <> 'publish' OR position NOT IN (SELECT made FROM documents WHERE collection = 'formulas')
                  ORDER BY position DESC, part DESC LIMIT $1 OFFSET $2";
    select(connection, clause, values![count, skip]).await
}

pub async fn about_voids(connection: &mut Connection) -> Result<Vec<Entry>> {
    select(connection, "WHERE kind LIKE '%void'", values![]).await
}

async fn select(
    connection: &mut Connection,
    clause: &'static str,
    values: Vec<Value>,
) -> Result<Vec<Entry>> {
    let entry =
        |(position, part, at, author, _, action): (i64, i64, String, String, String, String)| {
            Ok(Entry {
                record: Record::read(position, &at, author)?,
                part,
                action: parse(&action)?,
            })
        };
    TABLE.select(connection, clause, values).await?.into_iter().map(entry).collect()
}
