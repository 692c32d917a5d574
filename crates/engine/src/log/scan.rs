//! Reads raw live events back from the log, for as long as they are kept.

use std::ops::Range;

use jiff::Timestamp;
use store::{Connection, codec, events::Batches};

use crate::{
    error::Result,
    log::{Engine, Event},
    voids::VoidTest,
    work::compute,
};

/// The events of one commit.
pub(crate) type Commit = store::events::Batch<Vec<Event>>;

/// The next few commits of `batches`, in order, or `None` at the end.
pub(crate) async fn next_commits(
    connection: &mut Connection,
    batches: &mut Batches,
) -> Result<Option<Vec<Commit>>> {
    let some = batches.next(connection).await?;
    if some.is_empty() {
        return Ok(None);
    }
    let decode = |store::events::Batch { position, received_at, events }: store::events::Batch| {
        Ok(Commit { position, received_at, events: codec::decode(&events)? })
    };
    compute(move || some.into_iter().map(decode).collect::<Result<_>>()).await.map(Some)
}

pub(crate) async fn each_commit(
    connection: &mut Connection,
    mut batches: Batches,
    mut visit: impl FnMut(Commit),
) -> Result<()> {
    while let Some(commits) = next_commits(connection, &mut batches).await? {
        commits.into_iter().for_each(&mut visit);
    }
    Ok(())
}

/// Visits the original events that happened in `times` (milliseconds) and were committed after
/// `after` and up to `through`, in the order of their commits.
pub(crate) async fn scan_originals(
    connection: &mut Connection,
    (after, through): (i64, i64),
    times: &Range<i64>,
    mut visit: impl FnMut(i64, Event),
) -> Result<()> {
    let mut batches = Batches { after, through, times: times.clone() };
    batches.skip_early(connection).await?;
    let visit_batch = |Commit { position, events, .. }| {
        let wanted = events.into_iter().filter(|it| it.is_original() && times.contains(&it.at));
        wanted.for_each(|event| visit(position, event));
    };
    each_commit(connection, batches, visit_batch).await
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
        scan_originals(
            &mut self.store.connect().await?,
            (position, through),
            &times,
            |_, event| {
                if !voids.iter().any(|void| void.matches(&event)) {
                    visit(event);
                }
            },
        )
        .await?;
        Ok(through)
    }
}
