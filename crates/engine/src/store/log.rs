//! The log: what each commit added, numbered in commit order.

use scoring::ProductKey;
use serde::Serialize;
use sqlx::AnyConnection;

use super::codec;
use crate::{Error, Record, Result};

/// The most ids, and catalog patches, to a row. Both databases limit a row to 1 GB.
const ROW_IDS: usize = 1_000_000;
const ROW_PATCHES: usize = 10_000;

/// The one row that says how far everything has come; the schema explains each field.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Head {
    pub position: i64,
    pub checkpoint: i64,
    pub ids_sealed: i64,
    pub events_pruned: i64,
    pub blocks_pruned: i64,
}

async fn fetch_head(connection: &mut AnyConnection, sql: &'static str) -> Result<Head> {
    let rows: Vec<(i64, i64, i64, i64, i64)> = sqlx::query_as(sql).fetch_all(connection).await?;
    let &[(position, checkpoint, ids_sealed, events_pruned, blocks_pruned)] = &rows[..] else {
        return Err(Error::Damaged("the head row is missing".to_owned()));
    };
    Ok(Head { position, checkpoint, ids_sealed, events_pruned, blocks_pruned })
}

pub(crate) async fn head(connection: &mut AnyConnection) -> Result<Head> {
    fetch_head(
        connection,
        "SELECT position, checkpoint, ids_sealed, events_pruned, blocks_pruned FROM head",
    )
    .await
}

/// Takes the next position and, with it, the right to write. Returns the head as it was before.
pub(crate) async fn advance(connection: &mut AnyConnection) -> Result<Head> {
    let sql = "UPDATE head SET position = position + 1
               RETURNING position - 1, checkpoint, ids_sealed, events_pruned, blocks_pruned";
    fetch_head(connection, sql).await
}

pub(crate) async fn append_records(
    connection: &mut AnyConnection,
    position: i64,
    records: &[Record],
) -> Result<()> {
    let data = serde_json::to_string(records).expect("records are plain data");
    let insert = sqlx::query("INSERT INTO actions (position, data) VALUES ($1, $2)");
    insert.bind(position).bind(data).execute(connection).await?;
    Ok(())
}

pub(crate) async fn records_after(
    connection: &mut AnyConnection,
    position: i64,
) -> Result<Vec<Record>> {
    let rows: Vec<String> =
        sqlx::query_scalar("SELECT data FROM actions WHERE position > $1 ORDER BY position")
            .bind(position)
            .fetch_all(connection)
            .await?;
    let mut records = Vec::new();
    for data in rows {
        let some: Vec<Record> =
            serde_json::from_str(&data).map_err(|error| Error::Damaged(error.to_string()))?;
        records.extend(some);
    }
    Ok(records)
}

pub(crate) async fn append_ids(
    connection: &mut AnyConnection,
    first_key: usize,
    ids: &[&str],
) -> Result<()> {
    for (first_key, ids) in (first_key..).step_by(ROW_IDS).zip(ids.chunks(ROW_IDS)) {
        sqlx::query("INSERT INTO product_ids (end_key, first_key, data) VALUES ($1, $2, $3)")
            .bind((first_key + ids.len()) as i64)
            .bind(first_key as i64)
            .bind(codec::encode(ids))
            .execute(&mut *connection)
            .await?;
    }
    Ok(())
}

/// The encoded lists that hold every id from the key `first` on, and perhaps some before it.
pub(crate) async fn ids_from(connection: &mut AnyConnection, first: usize) -> Result<Vec<Vec<u8>>> {
    let query =
        sqlx::query_scalar("SELECT data FROM product_ids WHERE end_key > $1 ORDER BY end_key");
    Ok(query.bind(first as i64).fetch_all(connection).await?)
}

/// Catalog patches as the rows that hold them.
pub(crate) fn patch_rows(patches: &[(ProductKey, impl Serialize)]) -> Vec<Vec<u8>> {
    patches.chunks(ROW_PATCHES).map(codec::encode).collect()
}

pub(crate) async fn append_patches(
    connection: &mut AnyConnection,
    position: i64,
    source: i64,
    fills: bool,
    rows: Vec<Vec<u8>>,
) -> Result<()> {
    for (part, data) in (0_i64..).zip(rows) {
        sqlx::query(
            "INSERT INTO catalog (position, part, source, fills, data) VALUES ($1, $2, $3, $4, $5)",
        )
        .bind(position)
        .bind(part)
        .bind(source)
        .bind(i64::from(fills))
        .bind(data)
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}

pub(crate) async fn patches_after(
    connection: &mut AnyConnection,
    position: i64,
) -> Result<Vec<Vec<u8>>> {
    let query = sqlx::query_scalar(
        "SELECT data FROM catalog WHERE position > $1 ORDER BY fills DESC, position, part",
    );
    Ok(query.bind(position).fetch_all(connection).await?)
}
