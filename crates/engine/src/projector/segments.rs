//! Keeps the segment boards current: one task, one shelf at a time, resting between rounds.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use scoring::{Audience, Window};
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

use super::{
    Projector,
    mirror::{
        self, Fault, Mirror, formula_mark,
        shelf::{self, Shelf},
    },
    schedule::Target,
};
use crate::{Bucket, Snapshot, memo::stamp_of, segments::Layout};

/// After a round the task rests three times as long, which is a quarter of one core. Slow rounds get
/// less rest, so that boards stay fresh; even then the task is only one thread among ingest's.
fn rest_after(round: Duration) -> Duration {
    const SHORTEST: Duration = Duration::from_millis(500);
    const CYCLE: Duration = Duration::from_secs(4);
    (3 * round).min(CYCLE.saturating_sub(round)).max(SHORTEST)
}

/// A shelf, with a stamp of everything that its boards were computed from.
type Kept = Option<(Shelf, u64)>;

impl Projector {
    pub(super) async fn keep_segments(self: Arc<Self>, snapshots: watch::Receiver<Arc<Snapshot>>) {
        let mut shelves = BTreeMap::new();
        loop {
            let started = Instant::now();
            if let Err(fault) = self.segment_round(&mut shelves, &snapshots).await {
                self.report(&fault);
            }
            sleep(rest_after(started.elapsed())).await;
        }
    }

    async fn segment_round(
        &self,
        shelves: &mut BTreeMap<String, Kept>,
        snapshots: &watch::Receiver<Arc<Snapshot>>,
    ) -> Result<(), Fault> {
        let (engine, redis, latest) = (&self.engine, &self.redis, || snapshots.borrow().clone());
        let snapshot = latest();
        let layout =
            Layout::new(engine, &snapshot, snapshot.settings.segment_plan(), redis.prefix());
        drop(snapshot);

        let wanted = layout.shelves();
        for key in shelves.keys().filter(|key| !wanted.contains(*key)).cloned().collect::<Vec<_>>()
        {
            shelf::remove(redis, &key).await?;
            shelves.remove(&key);
        }
        let mut outcome = Ok(());
        for target in layout.targets.iter().filter(|_| !wanted.is_empty()) {
            // The whole board goes first. Keys that another store has taken get no segments either.
            let Ok(spec) = target.spec(&latest().settings) else { continue };
            if mirror::read(engine, redis, &target.key, &spec.formula, |_| {}).await?.is_none() {
                continue;
            }
            for &audience in &layout.audiences {
                let kept = shelves.entry(shelf::key(&target.key, audience)).or_default();
                let before = kept.take();
                match self.sync_shelf(&layout, target, audience, before, latest()).await {
                    Ok(now) => *kept = Some(now),
                    Err(fault @ (Fault::Redis(_) | Fault::NotLeading)) => return Err(fault),
                    Err(fault) => outcome = Err(fault),
                }
            }
        }
        outcome
    }

    async fn sync_shelf(
        &self,
        layout: &Layout,
        target: &Target,
        audience: Audience,
        before: Kept,
        mut snapshot: Arc<Snapshot>,
    ) -> Result<(Shelf, u64), Fault> {
        let engine = &self.engine;
        let lifetime = || target.expires.duration_since(engine.clock.now());
        let (mut shelf, written) = match before {
            Some((shelf, stamp)) => (shelf, Some(stamp)),
            None => {
                let key = shelf::key(&target.key, audience);
                let mirror = Mirror::claim(engine, &self.redis, &self.lease, &key, lifetime());
                (Shelf::new(mirror.await?).await?, None)
            }
        };
        if shelf.position() > snapshot.position {
            snapshot = engine.exact_snapshot().await?;
        }
        let formula = target.spec(&snapshot.settings)?.formula;
        let (window, catalog) = (Window::new(&formula, target.moment), snapshot.catalog.stamps);
        let stamp = stamp_of((
            snapshot.stamp(window.indexes().map(|at| Bucket::at(window.grain, at).of(audience))),
            (catalog.prices, catalog.categories, catalog.excluded),
            (formula_mark(&formula), layout.depth, &layout.categories),
        ));
        if written != Some(stamp) {
            let cuts = layout.cut(engine, &snapshot, formula, target.moment, audience).await?;
            shelf.replace(&snapshot, &formula, cuts, lifetime()).await?;
        }
        shelf.vouch(&snapshot, &formula, lifetime()).await?;
        Ok((shelf, stamp))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_round_is_not_followed_by_a_long_rest() {
        let rest = |round| rest_after(Duration::from_millis(round)).as_millis();
        assert_eq!([10, 400, 1000, 2500, 20_000].map(rest), [500, 1200, 3000, 1500, 500]);
    }
}
