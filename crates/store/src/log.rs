//! The log: commits, numbered in their order.

use crate::{
    Connection, Error, Result, Store, random_id, random_token,
    sql::{Sql, values},
    table::Table,
};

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
    pub marks: Marks,
}

/// The last commit of each kind that followers must not miss.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Marks {
    pub decided: i64,
    pub documents_deleted: i64,
    pub catalog_reordered: i64,
}

const HEAD: &str = "checkpoint, ids_sealed, events_pruned, blocks_pruned, decided, documents_deleted, catalog_reordered";

pub(crate) const CHECKPOINTS: Table = Table {
    name: "checkpoints",
    what: "the checkpoint",
    key: &["position"],
    columns: &["feeds"],
    changing: &[],
};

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

async fn fetch_head(connection: &mut Connection, sql: String) -> Result<Head> {
    let row = connection.rows(Sql::reused(sql), values![]).await?.pop();
    let (
        position,
        checkpoint,
        ids_sealed,
        events_pruned,
        blocks_pruned,
        decided,
        documents_deleted,
        catalog_reordered,
    ) = row.ok_or_else(|| Error::Damaged("the head row is missing".to_owned()))?;
    let marks = Marks { decided, documents_deleted, catalog_reordered };
    Ok(Head { position, checkpoint, ids_sealed, events_pruned, blocks_pruned, marks })
}

pub async fn head(connection: &mut Connection) -> Result<Head> {
    fetch_head(connection, format!("SELECT position, {HEAD} FROM log_head")).await
}

/// Fails unless the head is at the last commit.
pub async fn check_head(connection: &mut Connection) -> Result<()> {
    let sql = "SELECT position FROM log_head WHERE position = (SELECT MAX(position) FROM commits)";
    let position: Option<i64> = connection.value(sql, values![]).await?;
    position
        .map(drop)
        .ok_or_else(|| Error::Damaged("the head is not at the last commit".to_owned()))
}

/// Takes the next position and, with it, the right to write. Returns the head as it was before.
pub async fn advance(connection: &mut Connection) -> Result<Head> {
    let sql = format!("UPDATE log_head SET position = position + 1 RETURNING position - 1, {HEAD}");
    fetch_head(connection, sql).await
}

pub async fn set_marks(connection: &mut Connection, marks: Marks) -> Result<()> {
    let sql = "UPDATE log_head SET decided = $1, documents_deleted = $2, catalog_reordered = $3";
    let values = values![marks.decided, marks.documents_deleted, marks.catalog_reordered];
    connection.execute(sql, values).await.map(drop)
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

/// Notes that the events up to `position` are in the live blocks.
pub async fn set_checkpoint(
    connection: &mut Connection,
    position: i64,
    feeds: Vec<u8>,
) -> Result<()> {
    connection.execute("UPDATE log_head SET checkpoint = $1", values![position]).await?;
    connection.execute("DELETE FROM checkpoints", values![]).await?;
    CHECKPOINTS.insert(connection, vec![values![position, feeds]]).await
}

/// As of the head's checkpoint, if there has been one. Needs a transaction.
pub async fn feeds(connection: &mut Connection) -> Result<Option<Vec<u8>>> {
    let (position, feeds): (Option<i64>, _) =
        CHECKPOINTS.select::<(i64, Vec<u8>)>(connection, "", values![]).await?.pop().unzip();
    if position.unwrap_or(0) != head(connection).await?.checkpoint {
        return Err(Error::Damaged("the head names another checkpoint than the last".to_owned()));
    }
    Ok(feeds)
}
