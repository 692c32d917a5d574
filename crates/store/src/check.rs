//! Verifies a whole store.

use futures::TryStreamExt;

use crate::{
    Connection, Error, Location, Result, blocks, catalog,
    connection::Pool,
    documents, event_index, events, experiments, history, log,
    migrations::{self, FORMATS},
    product_ids, runs, sales,
    sql::values,
    table::Table,
};

const TABLES: [&Table; 17] = [
    &log::CHECKPOINTS,
    &documents::TABLE,
    &history::TABLE,
    &product_ids::TABLE,
    &catalog::PATCHES,
    &catalog::ECHOES,
    &catalog::CHECKPOINT,
    &blocks::LABELS,
    &blocks::DATA,
    &events::TABLE,
    &event_index::TABLE,
    &runs::RUNS,
    &runs::PAGES,
    &sales::ORDER_LINES,
    &sales::CANCEL_LINES,
    &experiments::LEDGERS,
    &experiments::SHARDS,
];

/// Reads all of a store as of one moment, and changes nothing. Returns what is damaged, by name.
pub async fn check(location: &Location) -> Result<Vec<String>> {
    let pool = Pool::new(&location.prepare_existing().await?);
    let mut reading = pool.read().await?;
    reading.take_time().await?;
    match migrations::format(&mut reading).await? {
        0 => Err(location.unfinished()),
        format if format < FORMATS.len() => Err(Error::Refused(format!(
            "The store is in format {format}. Any other command brings it up to date; check it then."
        ))),
        _ if log::identity(&mut reading).await?.is_none() => Err(location.unfinished()),
        _ => damage(&mut reading).await,
    }
}

pub(crate) async fn damage(connection: &mut Connection) -> Result<Vec<String>> {
    let mut found = Vec::new();
    let mut note = |outcome: Result<()>| match outcome {
        Err(Error::Damaged(what)) => {
            found.push(what);
            Ok(())
        }
        other => other,
    };
    if connection.is_sqlite() {
        let lines: Vec<String> = connection.column("PRAGMA integrity_check", values![]).await?;
        for line in lines.into_iter().filter(|line| line != "ok") {
            note(Err(Error::Damaged(format!("SQLite finds its file damaged: {line}"))))?;
        }
    }
    for table in TABLES {
        let mut rows = table.stream(connection, "", values![]);
        while let Some(row) = rows.try_next().await? {
            note(table.verified(row).map(drop))?;
        }
    }
    note(blocks::check_none_is_missing(connection).await)?;
    note(product_ids::from_key(connection, 0).await.map(drop))?;
    note(log::feeds(connection).await.map(drop))?;
    note(log::check_head(connection).await)?;
    found.sort();
    found.dedup();
    Ok(found)
}
