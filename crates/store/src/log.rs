//! The log: commits, numbered in their order, and the actions that they record.

use crate::{Connection, Error, Result, Store, random_id, random_token, sql::values};

/// A process that is further behind than this cannot tell whether the log has forked.
const COMMITS_KEPT: i64 = 1_000_000;

/// The one row that says how far everything has come; the schema explains each field.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Head {
    pub position: i64,
    pub checkpoint: i64,
    pub ids_sealed: i64,
    pub events_pruned: i64,
    pub blocks_pruned: i64,
}

/// Begins the log of a new store.
pub(crate) async fn start(connection: &mut Connection) -> Result<()> {
    let sql = "INSERT INTO log_head (one, store_id, secret) VALUES (1, $1, $2)";
    connection.execute(sql, values![random_token(), random_token()]).await?;
    name_commit(connection, 0).await.map(drop)
}

/// The store's id and secret.
pub(crate) async fn identity(connection: &mut Connection) -> Result<Option<(String, String)>> {
    Ok(connection.rows("SELECT store_id, secret FROM log_head", values![]).await?.pop())
}

async fn fetch_head(connection: &mut Connection, sql: &'static str) -> Result<Head> {
    let row = connection.rows(sql, values![]).await?.pop();
    let (position, checkpoint, ids_sealed, events_pruned, blocks_pruned) =
        row.ok_or_else(|| Error::Damaged("the head row is missing".to_owned()))?;
    Ok(Head { position, checkpoint, ids_sealed, events_pruned, blocks_pruned })
}

pub async fn head(connection: &mut Connection) -> Result<Head> {
    let sql = "SELECT position, checkpoint, ids_sealed, events_pruned, blocks_pruned FROM log_head";
    fetch_head(connection, sql).await
}

/// Takes the next position and, with it, the right to write. Returns the head as it was before.
pub async fn advance(connection: &mut Connection) -> Result<Head> {
    let sql = "UPDATE log_head SET position = position + 1
               RETURNING position - 1, checkpoint, ids_sealed, events_pruned, blocks_pruned";
    fetch_head(connection, sql).await
}

/// Takes the right to write, and no position.
pub async fn lock(connection: &mut Connection) -> Result<()> {
    connection.execute("UPDATE log_head SET one = 1", values![]).await.map(drop)
}

/// Gives the commit at `position` its id.
pub async fn name_commit(connection: &mut Connection, position: i64) -> Result<i64> {
    let id = random_id();
    let sql = "INSERT INTO commits (position, id) VALUES ($1, $2)";
    connection.execute(sql, values![position, id]).await?;
    Ok(id)
}

pub async fn commit_id(connection: &mut Connection, position: i64) -> Result<Option<i64>> {
    connection.value("SELECT id FROM commits WHERE position = $1", values![position]).await
}

/// The id of the newest commit.
pub async fn last_commit_id(connection: &mut Connection) -> Result<Option<i64>> {
    connection.value("SELECT id FROM commits ORDER BY position DESC LIMIT 1", values![]).await
}

pub async fn forget_old_commits(store: &Store) -> Result<()> {
    let sql = "DELETE FROM commits WHERE position < (SELECT position FROM log_head) - $1";
    store.change(sql, values![COMMITS_KEPT]).await.map(drop)
}

pub async fn append_actions(
    connection: &mut Connection,
    position: i64,
    json: String,
) -> Result<()> {
    let sql = "INSERT INTO actions (position, data) VALUES ($1, $2)";
    connection.execute(sql, values![position, json]).await.map(drop)
}

pub async fn actions_after(connection: &mut Connection, position: i64) -> Result<Vec<String>> {
    let sql = "SELECT data FROM actions WHERE position > $1 ORDER BY position";
    connection.column(sql, values![position]).await
}

/// Notes that the events up to `position` are in the live blocks.
pub async fn set_checkpoint(
    connection: &mut Connection,
    position: i64,
    feeds: Vec<u8>,
) -> Result<()> {
    let sql = "UPDATE log_head SET checkpoint = $1, feeds = $2";
    connection.execute(sql, values![position, feeds]).await.map(drop)
}

pub async fn feeds(connection: &mut Connection) -> Result<Option<Vec<u8>>> {
    connection.value("SELECT feeds FROM log_head", values![]).await
}
