//! Live events in the log, one batch to a commit. Times are milliseconds since 1970.

use std::ops::Range;

use crate::{Connection, Result, Store, event_index, sql::values, table::Table};

pub(crate) const TABLE: Table = Table {
    name: "events",
    what: "a batch of events",
    key: &["position"],
    columns: &["received_at", "earliest", "latest", "data"],
    changing: &[],
};

/// The events of one commit.
pub struct Batch<Events = Vec<u8>> {
    pub position: i64,
    pub received_at: i64,
    /// When the first and the last of them happened.
    pub earliest: i64,
    pub latest: i64,
    pub events: Events,
}

pub async fn append(connection: &mut Connection, batch: Batch) -> Result<()> {
    let Batch { position, received_at, earliest, latest, events } = batch;
    TABLE.upsert(connection, vec![values![position, received_at, earliest, latest, events]]).await
}

/// Replaces a batch, which the index then no longer covers.
pub async fn replace(connection: &mut Connection, batch: Batch) -> Result<()> {
    event_index::forget(connection, batch.position).await?;
    append(connection, batch).await
}

/// Some of the log's batches: those committed after `after` and up to `through` that may hold an
/// event that happened in `times`.
#[derive(Debug, Clone)]
pub struct Batches {
    pub after: i64,
    pub through: i64,
    pub times: Range<i64>,
}

impl Batches {
    pub fn all_after(after: i64) -> Self {
        Self { after, through: i64::MAX, times: i64::MIN..i64::MAX }
    }

    /// Moves on to just before the first batch that is late enough, or else to the end.
    pub async fn skip_early(&mut self, connection: &mut Connection) -> Result<()> {
        // Adding zero keeps a column's index out of the plan, here and below.
        let sql = "SELECT MIN(position + 0) FROM events WHERE latest >= $1 AND position > $2";
        let first: Option<i64> =
            connection.value(sql, values![self.times.start, self.after]).await?;
        self.after = first.map_or(self.through, |first| self.through.min(first - 1));
        Ok(())
    }

    /// The next few batches, in order; none at the end.
    pub async fn next(&mut self, connection: &mut Connection) -> Result<Vec<Batch>> {
        const PAGE: usize = 32;
        if self.after >= self.through {
            return Ok(Vec::new());
        }
        let sql = "WHERE position > $1 AND position <= $2
                   AND latest + 0 >= $3 AND earliest < $4 ORDER BY position LIMIT $5";
        let values =
            values![self.after, self.through, self.times.start, self.times.end, PAGE as i64];
        let batch = |(position, received_at, earliest, latest, events)| Batch {
            position,
            received_at,
            earliest,
            latest,
            events,
        };
        let batches: Vec<Batch> =
            TABLE.select(connection, sql, values).await?.into_iter().map(batch).collect();
        self.after = batches.get(PAGE - 1).map_or(self.through, |last| last.position);
        Ok(batches)
    }
}

pub async fn any_after(connection: &mut Connection, position: i64) -> Result<bool> {
    let sql = "SELECT position FROM events WHERE position > $1 LIMIT 1";
    Ok(connection.value::<i64>(sql, values![position]).await?.is_some())
}

/// Deletes some batches that arrived `before`, and returns whether there were any. They stay until
/// a checkpoint has them, every open experiment has counted them and no void is being applied. The head says how far that
/// went, which tells a process that is further behind to start over.
pub async fn prune(store: &Store, before: i64) -> Result<bool> {
    let find = "
        SELECT MAX(position) FROM (SELECT position, received_at FROM events ORDER BY position LIMIT 256) AS oldest
        WHERE received_at < $1 AND position <= (SELECT checkpoint FROM log_head)
        AND NOT EXISTS (SELECT 1 FROM documents WHERE collection = 'jobs')
        AND NOT EXISTS (SELECT 1 FROM experiments WHERE closed = 0 AND experiments.position < oldest.position)";
    let found: Option<i64> = store.connect().await?.value(find, values![before]).await?;
    let Some(through) = found else { return Ok(false) };
    let mut transaction = store.write().await?;
    let mark = "UPDATE log_head SET events_pruned = $1 WHERE events_pruned < $1";
    transaction.execute(mark, values![through]).await?;
    let delete = "DELETE FROM events WHERE position <= $1 AND received_at < $2";
    transaction.execute(delete, values![through, before]).await?;
    transaction
        .execute("DELETE FROM event_index WHERE through_position <= $1", values![through])
        .await?;
    transaction.commit().await?;
    Ok(true)
}
