//! Older event ids, in runs: a filter that says "maybe", and pages that say yes or no.

use crate::{
    Connection, Result,
    sql::{list, values},
    table::Table,
};

pub(crate) const RUNS: Table = Table {
    name: "event_id_runs",
    what: "a filter of event ids",
    key: &["run"],
    columns: &["sealed_at", "pages", "data"],
    changing: &[],
};
pub(crate) const PAGES: Table = Table {
    name: "event_id_pages",
    what: "a page of event ids",
    key: &["run", "page"],
    columns: &["data"],
    changing: &[],
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    /// The log position of its last ids.
    pub number: i64,
    pub sealed_at: i64,
    pub pages: i64,
}

pub async fn add_run(
    connection: &mut Connection,
    run: Run,
    filter: Vec<u8>,
    pages: Vec<(i64, Vec<u8>)>,
) -> Result<()> {
    RUNS.insert(connection, vec![values![run.number, run.sealed_at, run.pages, filter]]).await?;
    let pages = pages.into_iter().map(|(page, data)| values![run.number, page, data]).collect();
    PAGES.insert(connection, pages).await
}

/// Notes that the ids up to `position` are in runs.
pub async fn set_sealed(connection: &mut Connection, position: i64) -> Result<()> {
    connection.execute("UPDATE log_head SET ids_sealed = $1", values![position]).await.map(drop)
}

pub async fn runs_since(connection: &mut Connection, time: i64) -> Result<Vec<Run>> {
    let sql = "SELECT run, sealed_at, pages FROM event_id_runs WHERE sealed_at >= $1";
    let run = |(number, sealed_at, pages)| Run { number, sealed_at, pages };
    Ok(connection.rows(sql, values![time]).await?.into_iter().map(run).collect())
}

pub async fn filter(connection: &mut Connection, run: Run) -> Result<Option<Vec<u8>>> {
    let row = RUNS.select(connection, "WHERE run = $1", values![run.number]).await?.pop();
    Ok(row.map(|(.., filter): (i64, i64, i64, _)| filter))
}

pub async fn pages(connection: &mut Connection, run: Run, pages: &[i64]) -> Result<Vec<Vec<u8>>> {
    let clause = format!("WHERE run = $1 AND page IN ({})", list(pages));
    let rows = PAGES.select(connection, clause, values![run.number]).await?;
    Ok(rows.into_iter().map(|(.., ids): (i64, i64, _)| ids).collect())
}

/// Deletes the oldest run if it was sealed `before`, and returns whether it was.
pub async fn prune(store: &crate::Store, before: i64) -> Result<bool> {
    let sql = "DELETE FROM event_id_runs
               WHERE run = (SELECT MIN(run) FROM event_id_runs WHERE sealed_at < $1)";
    Ok(store.change(sql, values![before]).await? > 0)
}
