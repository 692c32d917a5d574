//! The catalog, as patches that are applied in order.

use crate::{Connection, Result, blocks::LIVE, sql::values};

pub async fn append(
    connection: &mut Connection,
    position: i64,
    source: i64,
    fills: bool,
    rows: Vec<Vec<u8>>,
) -> Result<()> {
    let row = |(part, data)| values![position, part, source, i64::from(fills), data];
    let rows = (0_i64..).zip(rows).map(row).collect();
    connection.insert("catalog (position, part, source, fills, data)", rows, "").await
}

/// The patches of some positions in their order, each with whether it only fills gaps.
pub async fn patches(
    connection: &mut Connection,
    positions: std::ops::RangeInclusive<i64>,
) -> Result<Vec<(bool, Vec<u8>)>> {
    let sql = "SELECT fills, data FROM catalog WHERE position >= $1 AND position <= $2
               ORDER BY fills DESC, position, part";
    let rows: Vec<(i64, Vec<u8>)> =
        connection.rows(sql, values![*positions.start(), *positions.end()]).await?;
    Ok(rows.into_iter().map(|(fills, data)| (fills == 1, data)).collect())
}

/// The position and size of each of the API's rows since the last import.
pub async fn live_sizes(connection: &mut Connection) -> Result<Vec<(i64, i64)>> {
    let sql = "SELECT position, CAST(LENGTH(data) AS BIGINT) FROM catalog WHERE position >
               (SELECT COALESCE(MAX(position), 0) FROM catalog WHERE source <> $1) ORDER BY position";
    connection.rows(sql, values![LIVE]).await
}

pub async fn delete_between(connection: &mut Connection, first: i64, last: i64) -> Result<u64> {
    let sql = "DELETE FROM catalog WHERE position >= $1 AND position <= $2";
    connection.execute(sql, values![first, last]).await
}

pub async fn delete_source(connection: &mut Connection, source: i64) -> Result<()> {
    connection.execute("DELETE FROM catalog WHERE source = $1", values![source]).await.map(drop)
}
