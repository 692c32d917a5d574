//! Reads raw live events back from the log, for as long as they are kept.

use std::ops::Range;

use jiff::Timestamp;
use sqlx::AnyConnection;

use crate::{Engine, Event, Result, VoidTest, compute, store::codec};

/// Visits the original events that happened in `times` (milliseconds) and were committed after
/// `after` and up to `through`, in the order of their commits.
pub(crate) async fn scan(
    connection: &mut AnyConnection,
    (after, through): (i64, i64),
    times: &Range<i64>,
    mut visit: impl FnMut(i64, Event),
) -> Result<()> {
    let first = sqlx::query_scalar(
        "SELECT MIN(position + 0) FROM events WHERE latest >= $1 AND position > $2",
    );
    let first: Option<i64> =
        first.bind(times.start).bind(after).fetch_one(&mut *connection).await?;
    let Some(mut next) = first else { return Ok(()) };
    loop {
        let rows: Vec<(i64, Vec<u8>)> = sqlx::query_as(
            "SELECT position, data FROM events
             WHERE position >= $1 AND position <= $2 AND latest + 0 >= $3 AND earliest < $4 ORDER BY position LIMIT 64",
        )
        .bind(next)
        .bind(through)
        .bind(times.start)
        .bind(times.end)
        .fetch_all(&mut *connection)
        .await?;
        let Some(last) = rows.last() else { return Ok(()) };
        next = last.0 + 1;
        let decode =
            |(position, data): (i64, Vec<u8>)| Ok((position, codec::decode::<Vec<Event>>(&data)?));
        for (position, events) in
            compute(move || rows.into_iter().map(decode).collect::<Result<Vec<_>>>()).await?
        {
            let wanted =
                events.into_iter().filter(|event| event.is_original() && times.contains(&event.at));
            wanted.for_each(|event| visit(position, event));
        }
    }
}

impl Engine {
    /// Visits the live events that happened from `from` until just before `to` and are not void.
    pub async fn scan_events(
        &self,
        from: Timestamp,
        to: Timestamp,
        visit: impl FnMut(Event),
    ) -> Result<()> {
        self.scan_events_after(0, from, to, visit).await.map(drop)
    }

    /// The same for the commits after `position` only. Returns the position to go on from.
    pub async fn scan_events_after(
        &self,
        position: i64,
        from: Timestamp,
        to: Timestamp,
        mut visit: impl FnMut(Event),
    ) -> Result<i64> {
        let (through, settings) = (self.position(), self.settings());
        let voids: Vec<VoidTest> =
            settings.voids.values().map(|void| void.test(&self.ids.read())).collect();
        let _reading = self.block_reads.acquire().await;
        let times = from.as_millisecond()..to.as_millisecond();
        scan(&mut *self.store.pool.acquire().await?, (position, through), &times, |_, event| {
            if !voids.iter().any(|void| void.matches(&event)) {
                visit(event);
            }
        })
        .await?;
        Ok(through)
    }
}
