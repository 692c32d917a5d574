//! Live events in the log, one batch to a commit.

use std::ops::Range;

use sqlx::AnyConnection;

use super::codec;
use crate::{Event, Result, compute};

pub(crate) async fn append(
    connection: &mut AnyConnection,
    position: i64,
    received_at: i64,
    events: &[Event],
) -> Result<()> {
    let times = || events.iter().map(|event| event.at);
    sqlx::query("INSERT INTO events (position, received_at, earliest, latest, data) VALUES ($1, $2, $3, $4, $5)")
        .bind(position)
        .bind(received_at)
        .bind(times().min().unwrap_or(0))
        .bind(times().max().unwrap_or(0))
        .bind(codec::encode(events))
        .execute(connection)
        .await?;
    Ok(())
}

/// Some of the log's batches of events: those committed after `after` and up to `through` that may
/// hold an event that happened in `times` (milliseconds).
#[derive(Debug, Clone)]
pub(crate) struct Batches {
    pub after: i64,
    pub through: i64,
    pub times: Range<i64>,
}

/// The events of one commit.
pub(crate) struct Batch {
    pub position: i64,
    pub received_at: i64,
    pub events: Vec<Event>,
}

impl Batches {
    pub fn all_after(after: i64) -> Self {
        Self { after, through: i64::MAX, times: i64::MIN..i64::MAX }
    }

    /// Moves on to just before the first batch that is late enough, or else to the end.
    pub async fn skip_early(&mut self, connection: &mut AnyConnection) -> Result<()> {
        // Adding zero keeps a column's index out of the plan, here and below.
        let sql = "SELECT MIN(position + 0) FROM events WHERE latest >= $1 AND position > $2";
        let first = sqlx::query_scalar(sql).bind(self.times.start).bind(self.after);
        let first: Option<i64> = first.fetch_one(connection).await?;
        self.after = first.map_or(self.through, |first| self.through.min(first - 1));
        Ok(())
    }

    /// The next few batches, in order, or `None` at the end.
    pub async fn next(&mut self, connection: &mut AnyConnection) -> Result<Option<Vec<Batch>>> {
        const PAGE: usize = 32;
        if self.after >= self.through {
            return Ok(None);
        }
        let rows: Vec<(i64, i64, Vec<u8>)> = sqlx::query_as(
            "SELECT position, received_at, data FROM events WHERE position > $1 AND position <= $2
             AND latest + 0 >= $3 AND earliest < $4 ORDER BY position LIMIT $5",
        )
        .bind(self.after)
        .bind(self.through)
        .bind(self.times.start)
        .bind(self.times.end)
        .bind(PAGE as i64)
        .fetch_all(connection)
        .await?;
        self.after = rows.get(PAGE - 1).map_or(self.through, |last| last.0);
        if rows.is_empty() {
            return Ok(None);
        }
        let decode = |(position, received_at, data): (i64, i64, Vec<u8>)| {
            Ok(Batch { position, received_at, events: codec::decode(&data)? })
        };
        compute(move || rows.into_iter().map(decode).collect::<Result<_>>()).await.map(Some)
    }

    pub async fn each(
        mut self,
        connection: &mut AnyConnection,
        mut visit: impl FnMut(Batch),
    ) -> Result<()> {
        while let Some(batches) = self.next(connection).await? {
            batches.into_iter().for_each(&mut visit);
        }
        Ok(())
    }
}
