//! Blocks of totals. A block's data never changes; it is staged, counts for a while, and is retired.

use crate::{
    Connection, Error, Result, Store,
    sql::{Value, list, values},
    table::Table,
};

/// The source of what came through the API or Kafka. Any other source is an import's id.
pub const LIVE: i64 = 0;

/// How long a staged block waits for its commit before it is taken for abandoned, in milliseconds.
const STAGED_FOR: i64 = 24 * 3_600_000;
/// How long a retired block stays readable for snapshots that still name it.
const RETIRED_FOR: i64 = 5 * 60_000;
/// Staging holds the write lock for about this many bytes at a time, so as not to hold up ingest.
const STAGING_BYTES: usize = 8 << 20;

pub(crate) const LABELS: Table = Table {
    name: "blocks",
    what: "the label of a block of totals",
    key: &["id"],
    columns: &["source", "day", "hour", "audience", "summary"],
    changing: &["retired_at", "purge_after"],
};
pub(crate) const DATA: Table = Table {
    name: "block_data",
    what: "a block of totals",
    key: &["id"],
    columns: &["data"],
    changing: &[],
};

/// What the head keeps as `blocks_sum`. Adding zero keeps a column's index out of the plan.
pub(crate) const SUM: &str = "SELECT CAST(COALESCE(SUM(id % 1000003), 0) AS BIGINT) FROM blocks
                              WHERE added_at + 0 > 0 AND retired_at + 0 IS NULL";

/// All of a block but its data.
pub struct Label {
    pub id: i64,
    pub source: i64,
    pub day: i64,
    /// -1 is the whole day.
    pub hour: i64,
    pub audience: i64,
    pub summary: Vec<u8>,
}

/// Writes blocks that do not count yet.
pub async fn stage(store: &Store, blocks: Vec<(Label, Vec<u8>)>, now: i64) -> Result<()> {
    let mut blocks = blocks.into_iter().peekable();
    while blocks.peek().is_some() {
        let (mut labels, mut contents, mut bytes) = (Vec::new(), Vec::new(), 0);
        while bytes < STAGING_BYTES
            && let Some((Label { id, source, day, hour, audience, summary }, data)) = blocks.next()
        {
            bytes += data.len() + 2048;
            labels.push(values![
                id,
                source,
                day,
                hour,
                audience,
                summary,
                Value::Null,
                now + STAGED_FOR
            ]);
            contents.push(values![id, data]);
        }
        let mut transaction = store.write().await?;
        LABELS.insert(&mut transaction, labels).await?;
        DATA.insert(&mut transaction, contents).await?;
        transaction.commit().await?;
    }
    Ok(())
}

/// Runs `UPDATE blocks SET {change}` on each of `ids`, all of which must exist.
async fn update(connection: &mut Connection, change: &str, ids: &[i64]) -> Result<()> {
    for some in ids.chunks(2000) {
        let among = format!("id IN ({})", list(some));
        let sum = format!("{SUM} AND {among}");
        connection.script(format!("UPDATE log_head SET blocks_sum = blocks_sum - ({sum})")).await?;
        let sql = format!("UPDATE blocks SET {change} WHERE {among}");
        if connection.execute(sql, values![]).await? != some.len() as u64 {
            return Err(Error::Refused(
                "Staged data expired before it was used; try again.".to_owned(),
            ));
        }
        connection.script(format!("UPDATE log_head SET blocks_sum = blocks_sum + ({sum})")).await?;
    }
    Ok(())
}

pub(crate) async fn check_none_is_missing(connection: &mut Connection) -> Result<()> {
    let counting = changes(connection, 0).await?;
    let sql = "SELECT id FROM blocks WHERE NOT EXISTS (SELECT 1 FROM block_data WHERE block_data.id = blocks.id)";
    let empty: Vec<i64> = connection.column(sql, values![]).await?;
    match counting.iter().find(|(label, counts)| *counts && empty.contains(&label.id)) {
        Some((label, _)) => {
            Err(Error::Damaged(format!("the data of block {} is missing", label.id)))
        }
        None => Ok(()),
    }
}

/// Makes blocks count from `position` on.
pub async fn activate(connection: &mut Connection, ids: &[i64], position: i64) -> Result<()> {
    let change = format!("added_at = {position}, retired_at = NULL, purge_after = NULL");
    update(connection, &change, ids).await
}

/// Makes blocks cease to count at `position`, and has them deleted a little later.
pub async fn retire(
    connection: &mut Connection,
    ids: &[i64],
    position: i64,
    now: i64,
) -> Result<()> {
    let change = format!("retired_at = {position}, purge_after = {}", now + RETIRED_FOR);
    update(connection, &change, ids).await
}

/// Makes blocks cease to count at `position`, and keeps them for an undo.
pub async fn set_aside(connection: &mut Connection, ids: &[i64], position: i64) -> Result<()> {
    update(connection, &format!("retired_at = {position}, purge_after = NULL"), ids).await
}

/// The blocks of a source that count or are set aside.
pub async fn of_source(connection: &mut Connection, source: i64) -> Result<Vec<i64>> {
    let sql =
        "SELECT id FROM blocks WHERE source = $1 AND (retired_at IS NULL OR purge_after IS NULL)";
    connection.column(sql, values![source]).await
}

/// The blocks that began or ceased to count after `position`, each with whether it counts now.
/// Needs a transaction.
pub async fn changes(connection: &mut Connection, position: i64) -> Result<Vec<(Label, bool)>> {
    type Row = (i64, i64, i64, i64, i64, Vec<u8>, Option<i64>);
    let change = |(id, source, day, hour, audience, summary, retired_at): Row| {
        (Label { id, source, day, hour, audience, summary }, retired_at.is_none())
    };
    let rows =
        LABELS.select(connection, "WHERE added_at > $1 OR retired_at > $1", values![position]);
    let changes: Vec<_> = rows.await?.into_iter().map(change).collect();
    let sum = changes
        .iter()
        .filter(|(_, counts)| *counts)
        .map(|(label, _)| label.id % 1_000_003)
        .sum::<i64>();
    if position == 0
        && connection.value("SELECT blocks_sum FROM log_head", values![]).await? != Some(sum)
    {
        return Err(Error::Damaged(
            "a block of totals is missing, or counts when it should not".to_owned(),
        ));
    }
    Ok(changes)
}

pub async fn data(connection: &mut Connection, id: i64) -> Result<Option<Vec<u8>>> {
    Ok(DATA
        .select(connection, "WHERE id = $1", values![id])
        .await?
        .pop()
        .map(|(_, data): (i64, _)| data))
}

/// Deletes some blocks that are past their time, and returns whether there were any. The head says
/// how far that went, which tells a process that is further behind to start over.
pub async fn prune(store: &Store, now: i64) -> Result<bool> {
    let find = "SELECT MAX(COALESCE(retired_at, 0)) FROM blocks WHERE purge_after < $1";
    let found: Option<i64> = store.connect().await?.value(find, values![now]).await?;
    let Some(through) = found else { return Ok(false) };
    let mut transaction = store.write().await?;
    let mark = "UPDATE log_head SET blocks_pruned = $1 WHERE blocks_pruned < $1";
    transaction.execute(mark, values![through]).await?;
    let delete = "DELETE FROM blocks WHERE id IN (SELECT id FROM blocks
                  WHERE COALESCE(retired_at, 0) <= $1 AND purge_after < $2 LIMIT 256)";
    transaction.execute(delete, values![through, now]).await?;
    transaction.commit().await?;
    Ok(true)
}
