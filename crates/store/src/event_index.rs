//! Filters over stretches of the log, which say in which of them a shopper or product may be.

use std::ops::Range;

use crate::{Connection, Result, sql::values, table::Table};

pub(crate) const TABLE: Table = Table {
    name: "event_index",
    what: "a part of the index of events",
    key: &["through_position"],
    columns: &["after_position", "data"],
    changing: &[],
};

/// `stretch` is the commits after its start, through its end.
pub async fn add(connection: &mut Connection, stretch: Range<i64>, filter: Vec<u8>) -> Result<()> {
    TABLE.upsert(connection, vec![values![stretch.end, stretch.start, filter]]).await
}

/// The first stretch that ends after `position`, with its filter.
pub async fn next(
    connection: &mut Connection,
    position: i64,
) -> Result<Option<(Range<i64>, Vec<u8>)>> {
    let clause = "WHERE through_position > $1 ORDER BY through_position LIMIT 1";
    let found = TABLE.select(connection, clause, values![position]).await?.pop();
    Ok(found.map(|(through, after, filter)| (after..through, filter)))
}

/// Where the last stretch ends.
pub async fn end(connection: &mut Connection) -> Result<i64> {
    Ok(connection
        .value("SELECT MAX(through_position) FROM event_index", values![])
        .await?
        .unwrap_or(0))
}

/// Deletes the stretch that holds a commit, whose events are then read in full.
pub(crate) async fn forget(connection: &mut Connection, position: i64) -> Result<()> {
    let sql = "DELETE FROM event_index WHERE after_position < $1 AND through_position =
               (SELECT MIN(through_position) FROM event_index WHERE through_position >= $1)";
    connection.execute(sql, values![position]).await.map(drop)
}
