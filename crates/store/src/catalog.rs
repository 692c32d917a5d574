//! The catalog: layers of patches that are applied in order, and a checkpoint that joins them.

use crate::{
    Connection, Result,
    blocks::LIVE,
    sql::{Sql, Value, values},
    table::Table,
};

pub(crate) const PATCHES: Table = Table {
    name: "catalog",
    what: "a part of the catalog",
    key: &["position", "part"],
    columns: &["source", "fills", "data"],
    changing: &[],
};
pub(crate) const ECHOES: Table = Table { name: "catalog_echoes", ..PATCHES };
pub(crate) const CHECKPOINT: Table = Table { name: "catalog_checkpoint", ..PATCHES };

/// The patches of one commit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layer {
    pub position: i64,
    pub source: i64,
    pub level: Level,
}

/// Patches apply level by level, so those of an earlier level only fill gaps. Its number is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// From events that are older than those of an import before them.
    Backfills = 2,
    /// From events.
    Fills = 1,
    /// From a catalog file or the API.
    Sets = 0,
}

/// Some of a layer's patches or echoes, encoded.
pub type Row = (Layer, Vec<u8>);

/// `rows` must be all of one commit.
pub async fn add(connection: &mut Connection, rows: Vec<Row>) -> Result<()> {
    PATCHES.insert(connection, numbered(rows)).await
}

pub async fn set_echoes(connection: &mut Connection, row: Row) -> Result<()> {
    ECHOES.upsert(connection, numbered(vec![row])).await
}

/// `rows` must all be of the position up to which they join the catalog.
pub async fn set_checkpoint(connection: &mut Connection, rows: Vec<Row>) -> Result<()> {
    connection.execute("DELETE FROM catalog_checkpoint", values![]).await?;
    CHECKPOINT.insert(connection, numbered(rows)).await
}

fn numbered(rows: Vec<Row>) -> Vec<Vec<Value>> {
    let row = |(part, (Layer { position, source, level }, data)): (i64, Row)| {
        values![position, part, source, level as i64, data]
    };
    (0..).zip(rows).map(row).collect()
}

async fn select(
    table: &Table,
    connection: &mut Connection,
    after: i64,
    through: i64,
) -> Result<Vec<Row>> {
    let clause = Sql::from("WHERE position > $1 AND position <= $2 ORDER BY position, part");
    let row = |(position, _, source, fills, data): (i64, i64, i64, i64, Vec<u8>)| {
        let level = match fills {
            0 => Level::Sets,
            1 => Level::Fills,
            _ => Level::Backfills,
        };
        (Layer { position, source, level }, data)
    };
    Ok(table
        .select(connection, clause, values![after, through])
        .await?
        .into_iter()
        .map(row)
        .collect())
}

/// The patches after one position and through another, in the order of their commits.
pub async fn patches(connection: &mut Connection, after: i64, through: i64) -> Result<Vec<Row>> {
    select(&PATCHES, connection, after, through).await
}

pub async fn echoes_after(connection: &mut Connection, position: i64) -> Result<Vec<Row>> {
    select(&ECHOES, connection, position, i64::MAX).await
}

/// The fewest rows that make the catalog as of `position`, in the order in which they apply.
pub async fn whole(connection: &mut Connection, position: i64) -> Result<Vec<Row>> {
    let mut rows = select(&CHECKPOINT, connection, 0, position).await?;
    let joined = rows.first().map_or(0, |(layer, _)| layer.position);
    rows.extend(patches(connection, joined, position).await?);
    sort(&mut rows);
    Ok(rows)
}

/// Puts rows that are in the order of their commits into that in which they apply.
pub fn sort(rows: &mut [Row]) {
    rows.sort_by_key(|(layer, _)| std::cmp::Reverse(layer.level as i64));
}

/// The position of a commit, and the bytes of its rows.
pub type Size = (i64, i64);

/// Both are 0 if there is none.
pub async fn checkpoint_size(connection: &mut Connection) -> Result<Size> {
    let sql = "SELECT position, CAST(SUM(LENGTH(data)) AS BIGINT) FROM catalog_checkpoint GROUP BY position";
    Ok(connection.rows(sql, values![]).await?.pop().unwrap_or_default())
}

pub async fn sizes_after(connection: &mut Connection, position: i64) -> Result<Vec<Size>> {
    let sql = "SELECT position, CAST(SUM(LENGTH(data)) AS BIGINT) FROM catalog WHERE position > $1
               GROUP BY position ORDER BY position";
    connection.rows(sql, values![position]).await
}

/// The position of the last layer that came from an import, or 0.
pub async fn last_import(connection: &mut Connection) -> Result<i64> {
    let sql = "SELECT MAX(position) FROM (SELECT position FROM catalog WHERE source <> $1
               UNION SELECT position FROM catalog_echoes) AS imported";
    Ok(connection.value(sql, values![LIVE]).await?.unwrap_or(0))
}

pub async fn delete_between(connection: &mut Connection, first: i64, last: i64) -> Result<()> {
    let sql = "DELETE FROM catalog WHERE position >= $1 AND position <= $2";
    connection.execute(sql, values![first, last]).await.map(drop)
}

/// Deletes the layer at `position`, and the checkpoint if that has it.
pub async fn delete_layer(connection: &mut Connection, position: i64) -> Result<()> {
    delete_between(connection, position, position).await?;
    connection.execute("DELETE FROM catalog_echoes WHERE position = $1", values![position]).await?;
    let sql = "DELETE FROM catalog_checkpoint WHERE position >= $1";
    connection.execute(sql, values![position]).await.map(drop)
}
