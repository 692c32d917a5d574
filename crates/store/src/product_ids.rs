//! The id of each product key, in lists.

use std::ops::Range;

use crate::{Connection, Error, Result, codec, sql::values, table::Table};

pub(crate) const TABLE: Table = Table {
    name: "product_ids",
    what: "a list of product ids",
    key: &["end_key"],
    columns: &["first_key", "data"],
    changing: &[],
};

/// The most ids to a row. Both databases limit a row to 1 GB.
const ROW_IDS: usize = 1_000_000;
/// A row with this many ids is not joined with others.
const FULL_ROW_IDS: i64 = 100_000;

pub async fn append(connection: &mut Connection, first_key: usize, ids: &[&str]) -> Result<()> {
    for (first_key, ids) in (first_key as i64..).step_by(ROW_IDS).zip(ids.chunks(ROW_IDS)) {
        let row = values![first_key + ids.len() as i64, first_key, codec::IDS.encode(ids)];
        TABLE.insert(connection, vec![row]).await?;
    }
    Ok(())
}

/// The encoded lists that hold every id from the key `first` on, and perhaps some before it.
pub async fn from_key(connection: &mut Connection, first: usize) -> Result<Vec<Vec<u8>>> {
    let mut known = first as i64;
    let rows =
        TABLE.select(connection, "WHERE end_key > $1 ORDER BY end_key", values![known]).await?;
    let list = |(end, first, data): (i64, i64, Vec<u8>)| match first
        <= std::mem::replace(&mut known, end)
    {
        true => Ok(data),
        false => Err(Error::Damaged(format!("the product ids before key {first} are missing"))),
    };
    rows.into_iter().map(list).collect()
}

/// The keys of each row after the last full one.
pub async fn small_rows(connection: &mut Connection) -> Result<Vec<Range<usize>>> {
    let sql = "SELECT first_key, end_key FROM product_ids WHERE end_key >
               (SELECT COALESCE(MAX(end_key), 0) FROM product_ids WHERE end_key - first_key >= $1)
               ORDER BY end_key";
    let rows: Vec<(i64, i64)> = connection.rows(sql, values![FULL_ROW_IDS]).await?;
    Ok(rows.into_iter().map(|(first, end)| first as usize..end as usize).collect())
}

/// Deletes the rows from the one that starts at `first_key` on.
pub async fn delete_from(connection: &mut Connection, first_key: usize) -> Result<()> {
    let sql = "DELETE FROM product_ids WHERE end_key > $1";
    connection.execute(sql, values![first_key as i64]).await.map(drop)
}
