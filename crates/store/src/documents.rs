//! What is in force, as JSON under a collection and a name. Deleting deletes.

use jiff::Timestamp;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value as Json;

use crate::{Connection, Error, Result, sql::values, table::Table};

pub(crate) const TABLE: Table = Table {
    name: "documents",
    what: "a document",
    key: &["collection", "name"],
    columns: &["position", "made", "at", "author", "body"],
    changing: &[],
};

/// Who did something, and when.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Record {
    /// Its place in the log.
    pub position: i64,
    pub at: Timestamp,
    pub author: String,
}

#[derive(Debug, Clone)]
pub struct Document {
    pub collection: String,
    pub name: String,
    /// Where in the log it was last written.
    pub position: i64,
    pub record: Record,
    pub body: Json,
}

impl Record {
    pub(crate) fn read(position: i64, at: &str, author: String) -> Result<Self> {
        let at = at.parse().map_err(|_| Error::Damaged(format!("{at:?} is not a time")))?;
        Ok(Self { position, at, author })
    }
}

impl Document {
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.body).map_err(|error| {
            Error::Damaged(format!(
                "{:?} in {} cannot be decoded: {error}",
                self.name, self.collection
            ))
        })
    }
}

pub(crate) fn parse(json: &str) -> Result<Json> {
    serde_json::from_str(json).map_err(|error| Error::Damaged(format!("stored JSON: {error}")))
}

/// No two may have the same collection and name.
pub async fn put(connection: &mut Connection, documents: Vec<Document>) -> Result<()> {
    let row = |Document { collection, name, position, record, body }| {
        let Record { position: made, at, author } = record;
        values![collection, name, position, made, at.to_string(), author, body.to_string()]
    };
    TABLE.upsert(connection, documents.into_iter().map(row).collect()).await
}

pub async fn delete(connection: &mut Connection, collection: &str, name: &str) -> Result<()> {
    let sql = "DELETE FROM documents WHERE collection = $1 AND name = $2";
    connection.execute(sql, values![collection, name]).await.map(drop)
}

pub async fn written_after(connection: &mut Connection, position: i64) -> Result<Vec<Document>> {
    type Row = (String, String, i64, i64, String, String, String);
    let document = |(collection, name, position, made, at, author, body): Row| {
        let record = Record::read(made, &at, author)?;
        Ok(Document { collection, name, position, record, body: parse(&body)? })
    };
    // From the start, every row is read and so verified, whatever its position seems to be.
    let rows = match position {
        0 => TABLE.select(connection, "", values![]).await?,
        _ => TABLE.select(connection, "WHERE position > $1", values![position]).await?,
    };
    rows.into_iter().map(document).collect()
}

/// The collection and name of every document.
pub async fn names(connection: &mut Connection) -> Result<Vec<(String, String)>> {
    connection.rows("SELECT collection, name FROM documents", values![]).await
}
