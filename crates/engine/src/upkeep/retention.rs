//! Deletes what is past its time. Imports are never touched; undoing one removes it.

use jiff::SignedDuration;

use crate::{Engine, Error, LIVE, Result, store::blocks};

/// How many days each kind of live data is kept.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Retention {
    /// From their arrival. Voids and shopper counts need them.
    pub raw_events: u16,
    /// From their arrival.
    pub event_ids: u16,
    /// From their day.
    pub hourly_totals: u16,
    /// From their day; `None` is for ever.
    pub daily_totals: Option<u16>,
    /// What each user did in an experiment, from its stop. Its results are kept for ever.
    pub experiment_data: u16,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            raw_events: 30,
            event_ids: 2,
            hourly_totals: 400,
            daily_totals: None,
            experiment_data: 14,
        }
    }
}

fn days(count: u16) -> SignedDuration {
    SignedDuration::from_hours(24 * i64::from(count))
}

impl Retention {
    pub fn validate(&self) -> Result<()> {
        let at_least = |field, value: u16, least: u16, reason| {
            (value >= least)
                .then_some(())
                .ok_or_else(|| Error::invalid(field, format!("must be at least {least}, {reason}")))
        };
        at_least("keep-event-ids", self.event_ids, 1, "so that a retry is recognised")?;
        at_least(
            "keep-raw-events",
            self.raw_events,
            self.event_ids,
            "as event ids are recovered from them",
        )?;
        at_least("keep-hourly-totals", self.hourly_totals, 3, "for the hour boards' carry-over")?;
        at_least(
            "keep-daily-totals",
            self.daily_totals.unwrap_or(u16::MAX),
            32,
            "for the day boards' carry-over",
        )
    }

    pub fn id_memory(&self) -> SignedDuration {
        days(self.event_ids)
    }
}

impl Engine {
    pub(super) async fn apply_retention(&self, retention: &Retention) -> Result<()> {
        self.retire_old_totals(retention).await?;
        let now = self.clock.now();
        let expired = [
            ("DELETE FROM event_id_runs WHERE sealed_at < $1", now - retention.id_memory()),
            ("DELETE FROM dead_letters WHERE received_at < $1", now - days(retention.raw_events)),
            ("DELETE FROM sessions WHERE expires_at < $1", now),
        ];
        for (sql, before) in expired {
            sqlx::query(sql).bind(before.as_millisecond()).execute(&self.store.writer).await?;
        }
        // A little at a time, so that ingest never waits long. The head says first how far each
        // step goes, which tells a process that is further behind to start over.
        while self.prune(EVENTS, (now - days(retention.raw_events)).as_millisecond()).await? {}
        while self.prune(BLOCKS, now.as_millisecond()).await? {}
        Ok(())
    }

    /// Deletes some rows from `before` (milliseconds). Returns whether there were any.
    async fn prune(&self, [find, mark, delete]: [&'static str; 3], before: i64) -> Result<bool> {
        let found: Option<i64> =
            sqlx::query_scalar(find).bind(before).fetch_one(&self.store.pool).await?;
        let Some(through) = found else { return Ok(false) };
        let mut transaction = self.store.write().await?;
        sqlx::query(mark).bind(through).execute(&mut *transaction).await?;
        sqlx::query(delete).bind(through).bind(before).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(true)
    }

    async fn retire_old_totals(&self, retention: &Retention) -> Result<()> {
        let (snapshot, today) = (self.exact_snapshot().await?, self.today());
        let is_old = |day, kept: u16| day < today - i32::from(kept);
        let shortest = retention.hourly_totals.min(retention.daily_totals.unwrap_or(u16::MAX));
        let old: Vec<i64> = (snapshot.slots(..today - i32::from(shortest)))
            .filter(|(bucket, _)| {
                retention.daily_totals.is_some_and(|kept| is_old(bucket.day, kept))
                    || bucket.hour.is_some() && is_old(bucket.day, retention.hourly_totals)
            })
            .flat_map(|(_, slot)| {
                slot.parts.iter().filter(|part| part.source == LIVE).map(|part| part.id)
            })
            .collect();
        if old.is_empty() {
            return Ok(());
        }
        let mut write = self.write().await?;
        let (position, now) = (write.position, write.now);
        blocks::retire(write.sql(), &old, position, now).await?;
        write.commit().await
    }
}

/// Events stay until a checkpoint has them, and every open experiment has counted them.
const EVENTS: [&str; 3] = [
    "SELECT MAX(position) FROM (SELECT position, received_at FROM events ORDER BY position LIMIT 256) AS oldest
     WHERE received_at < $1 AND position <= (SELECT checkpoint FROM head)
     AND NOT EXISTS (SELECT 1 FROM experiments WHERE closed = 0 AND experiments.position < oldest.position)",
    "UPDATE head SET events_pruned = $1 WHERE events_pruned < $1",
    "DELETE FROM events WHERE position <= $1 AND received_at < $2",
];

const BLOCKS: [&str; 3] = [
    "SELECT MAX(COALESCE(retired_at, 0)) FROM blocks WHERE purge_after < $1",
    "UPDATE head SET blocks_pruned = $1 WHERE blocks_pruned < $1",
    "DELETE FROM blocks WHERE id IN
     (SELECT id FROM blocks WHERE COALESCE(retired_at, 0) <= $1 AND purge_after < $2 LIMIT 256)",
];
