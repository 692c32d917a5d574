//! Deletes what is past its time. Imports are never touched; undoing one removes it.

use jiff::SignedDuration;
use store::{
    blocks::{self, LIVE},
    events, log, runs, sales, sessions, streams,
};

use crate::{
    error::{Error, Result},
    log::Engine,
};

/// A shopper's events are compared for this many days, or for as long as raw events are kept.
const SHOPPER_DAYS: u16 = 2;
/// A live cancel is traced among the live orders of this many days.
const ORDER_DAYS: u16 = 90;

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
        let store = &self.store;
        let ago = |count| (self.clock.now() - days(count)).as_millisecond();
        streams::prune_dead_letters(store, ago(retention.raw_events)).await?;
        sessions::prune(store, ago(0)).await?;
        log::forget_old_commits(store).await?;
        // A little at a time, so that ingest never waits long.
        while events::prune(store, ago(retention.raw_events)).await? {}
        let expiry = runs::Expiry {
            event_ids: ago(retention.event_ids),
            order_keys: ago(ORDER_DAYS),
            shoppers: ago(SHOPPER_DAYS),
        };
        while runs::prune(store, expiry).await? {}
        while sales::prune(store, ago(ORDER_DAYS)).await? {}
        while blocks::prune(store, ago(0)).await? {}
        Ok(())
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
        let (position, now) = (write.position, write.now.as_millisecond());
        blocks::retire(write.sql(), &old, position, now).await?;
        write.commit().await
    }
}
