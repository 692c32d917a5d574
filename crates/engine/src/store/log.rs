//! The log: what each commit added, numbered in commit order.

use sqlx::AnyConnection;

use super::codec;
use crate::{Error, Event, Record, Result};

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

pub(crate) async fn append_events(
    connection: &mut AnyConnection,
    position: i64,
    received_at: i64,
    events: &[Event],
) -> Result<()> {
    let times = || events.iter().map(|event| event.at);
    sqlx::query("INSERT INTO events (position, received_at, earliest, latest, data) VALUES ($1, $2, $3, $4, $5)")
        .bind(position)
        .bind(received_at)
        .bind(times().min().unwrap_or(0))
        .bind(times().max().unwrap_or(0))
        .bind(codec::encode(events))
        .execute(connection)
        .await?;
    Ok(())
}

/// Visits each batch of events after `position` in order, with its position and time of arrival.
pub(crate) async fn events_after(
    connection: &mut AnyConnection,
    mut position: i64,
    mut visit: impl FnMut(i64, i64, Vec<Event>),
) -> Result<()> {
    const PAGE: usize = 64;
    loop {
        let rows: Vec<(i64, i64, Vec<u8>)> =
            sqlx::query_as("SELECT position, received_at, data FROM events WHERE position > $1 ORDER BY position LIMIT $2")
                .bind(position)
                .bind(PAGE as i64)
                .fetch_all(&mut *connection)
                .await?;
        for (at, received_at, data) in &rows {
            visit(*at, *received_at, codec::decode(data)?);
            position = *at;
        }
        if rows.len() < PAGE {
            return Ok(());
        }
    }
}

pub(crate) async fn append_ids(
    connection: &mut AnyConnection,
    first_key: usize,
    ids: &[&str],
) -> Result<()> {
    sqlx::query("INSERT INTO product_ids (end_key, first_key, data) VALUES ($1, $2, $3)")
        .bind((first_key + ids.len()) as i64)
        .bind(first_key as i64)
        .bind(codec::encode(ids))
        .execute(connection)
        .await?;
    Ok(())
}

/// The encoded lists that hold every id from the key `first` on, and perhaps some before it.
pub(crate) async fn ids_from(connection: &mut AnyConnection, first: usize) -> Result<Vec<Vec<u8>>> {
    let query =
        sqlx::query_scalar("SELECT data FROM product_ids WHERE end_key > $1 ORDER BY end_key");
    Ok(query.bind(first as i64).fetch_all(connection).await?)
}

pub(crate) async fn append_patches(
    connection: &mut AnyConnection,
    position: i64,
    source: i64,
    fills: bool,
    data: Vec<u8>,
) -> Result<()> {
    let insert =
        sqlx::query("INSERT INTO catalog (position, source, fills, data) VALUES ($1, $2, $3, $4)");
    insert
        .bind(position)
        .bind(source)
        .bind(i64::from(fills))
        .bind(data)
        .execute(connection)
        .await?;
    Ok(())
}

pub(crate) async fn patches_after(
    connection: &mut AnyConnection,
    position: i64,
) -> Result<Vec<Vec<u8>>> {
    let query = sqlx::query_scalar(
        "SELECT data FROM catalog WHERE position > $1 ORDER BY fills DESC, position",
    );
    Ok(query.bind(position).fetch_all(connection).await?)
}
