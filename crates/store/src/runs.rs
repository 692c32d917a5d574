//! What ingest recalls of older events, in runs: a filter that says "maybe", and pages of records.

use crate::{
    Connection, Result, Store,
    sql::{list, values},
    table::Table,
};

pub(crate) const RUNS: Table = Table {
    name: "runs",
    what: "a filter of earlier events",
    key: &["id"],
    columns: &["day", "position", "sealed_at", "pages", "data"],
    changing: &[],
};
pub(crate) const PAGES: Table = Table {
    name: "run_pages",
    what: "a page of earlier events",
    key: &["run", "page"],
    columns: &["data"],
    changing: &[],
};

/// The `day` of the runs that hold event ids.
pub const EVENT_IDS: i64 = -1;
/// The `day` of those that lead from a key to its order lines.
pub const ORDER_KEYS: i64 = -2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub day: i64,
    /// Of its last events.
    pub position: i64,
    pub id: i64,
    pub sealed_at: i64,
    pub pages: i64,
}

pub async fn add(
    connection: &mut Connection,
    run: Run,
    filter: Vec<u8>,
    pages: Vec<(i64, Vec<u8>)>,
) -> Result<()> {
    let row = values![run.id, run.day, run.position, run.sealed_at, run.pages, filter];
    RUNS.insert(connection, vec![row]).await?;
    let pages = pages.into_iter().map(|(page, data)| values![run.id, page, data]).collect();
    PAGES.insert(connection, pages).await
}

/// Notes that the events up to `position` are in runs.
pub async fn set_sealed(connection: &mut Connection, position: i64) -> Result<()> {
    connection.execute("UPDATE log_head SET ids_sealed = $1", values![position]).await.map(drop)
}

pub async fn all(connection: &mut Connection) -> Result<Vec<Run>> {
    let sql = "SELECT day, position, id, sealed_at, pages FROM runs";
    let run = |(day, position, id, sealed_at, pages)| Run { day, position, id, sealed_at, pages };
    Ok(connection.rows(sql, values![]).await?.into_iter().map(run).collect())
}

pub async fn filter(connection: &mut Connection, run: Run) -> Result<Option<Vec<u8>>> {
    let row = RUNS.select(connection, "WHERE id = $1", values![run.id]).await?.pop();
    Ok(row.map(|(.., filter): (i64, i64, i64, i64, i64, _)| filter))
}

pub async fn pages(connection: &mut Connection, run: Run, pages: &[i64]) -> Result<Vec<Vec<u8>>> {
    let clause = format!("WHERE run = $1 AND page IN ({})", list(pages));
    let rows = PAGES.select(connection, clause, values![run.id]).await?;
    Ok(rows.into_iter().map(|(.., records): (i64, i64, _)| records).collect())
}

/// For each kind of run, the time before which one was sealed that is no longer needed.
#[derive(Clone, Copy)]
pub struct Expiry {
    pub event_ids: i64,
    pub order_keys: i64,
    pub shoppers: i64,
}

/// Deletes a run that is past its time, and returns whether there was one. Shoppers' runs also stay
/// for as long as their raw events, which a void may take back.
pub async fn prune(store: &Store, expiry: Expiry) -> Result<bool> {
    let sql = "DELETE FROM runs WHERE id = (SELECT id FROM runs WHERE day = -1 AND sealed_at < $1
               OR day = -2 AND sealed_at < $2 OR day >= 0 AND sealed_at < $3
               AND NOT EXISTS (SELECT 1 FROM events WHERE events.position <= runs.position)
               ORDER BY position LIMIT 1)";
    Ok(store.change(sql, values![expiry.event_ids, expiry.order_keys, expiry.shoppers]).await? > 0)
}
