//! Keeps the segment boards current: one task, one shelf at a time, resting between rounds.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use scoring::{Audience, Tops};
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

use super::{
    faults::Losses,
    index::Index,
    mirror::{self, Fault, Mirror, formula_mark},
    projector::{AUDIT_MEMBERS, Projector},
    schedule::Target,
    segment_mirror::{self, SegmentMirror},
};
use crate::{
    error::Result,
    log::{Bucket, Snapshot},
    redis::Layout,
    work::stamp_of,
};

/// After a round the task rests three times as long, which is a quarter of one core. Slow rounds get
/// less rest, so that boards stay fresh; even then the task is only one thread among ingest's.
fn rest_after(round: Duration) -> Duration {
    const SHORTEST: Duration = Duration::from_millis(500);
    const CYCLE: Duration = Duration::from_secs(4);
    (3 * round).min(CYCLE.saturating_sub(round)).max(SHORTEST)
}

const SUBJECT: &str = "segments";
/// A shelf is read back this often. It is a whole board at least, and there are many shelves.
const AUDIT_EVERY: Duration = Duration::from_secs(5);

struct Kept {
    shelf: SegmentMirror,
    /// A stamp of everything that its boards were computed from; `None` until it is claimed.
    stamp: Option<u64>,
    last: Option<Computed>,
    audited: Instant,
}

/// A shelf's boards as of a log position.
struct Computed {
    tops: Tops,
    position: i64,
    /// A stamp of all that they cannot follow a change of.
    basis: u64,
}

impl Projector {
    pub(super) async fn keep_segments(self: Arc<Self>, snapshots: watch::Receiver<Arc<Snapshot>>) {
        let (mut shelves, mut index) = (BTreeMap::new(), Index::new(&self, SUBJECT));
        let mut losses = Losses::default();
        loop {
            let started = Instant::now();
            let outcome = self.segment_round(&mut shelves, &mut index, &snapshots).await;
            let mut rest = rest_after(started.elapsed());
            match outcome {
                Ok(()) => self.note(SUBJECT, None),
                Err(fault) => {
                    rest = rest
                        .max(self.back_off(SUBJECT, &fault, started.elapsed(), &mut losses).await)
                }
            }
            sleep(rest).await;
        }
    }

    async fn segment_round(
        &self,
        shelves: &mut BTreeMap<String, Kept>,
        index: &mut Index,
        snapshots: &watch::Receiver<Arc<Snapshot>>,
    ) -> Result<(), Fault> {
        let (engine, redis, latest) = (&self.engine, &self.redis, || snapshots.borrow().clone());
        let snapshot = latest();
        let layout =
            Layout::new(engine, &snapshot, snapshot.settings.segment_plan.clone(), redis.prefix());
        drop(snapshot);

        let wanted = layout.shelves();
        shelves.retain(|key, _| wanted.contains(key));
        index.keep_only(self, &wanted).await?;
        let mut outcome = Ok(());
        for target in layout.targets.iter().filter(|_| !wanted.is_empty()) {
            // The whole board goes first. Keys that another store has taken get no segments either.
            let Ok(spec) = target.spec(engine, &latest().settings) else { continue };
            if mirror::read(engine, redis, &target.key, &spec, |_| {}).await?.is_none() {
                continue;
            }
            for &audience in &layout.audiences {
                let kept = shelves
                    .entry(segment_mirror::key(&target.key, audience))
                    .or_insert_with_key(|key| Kept {
                        shelf: SegmentMirror::new(Mirror::new(redis, key)),
                        stamp: None,
                        last: None,
                        audited: Instant::now(),
                    });
                match self.sync_shelf(&layout, target, audience, kept, &latest()).await {
                    Ok(()) => {}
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
        Kept { shelf, stamp: kept, last, audited }: &mut Kept,
        snapshot: &Snapshot,
    ) -> Result<(), Fault> {
        let engine = &self.engine;
        let lifetime = || target.expires.duration_since(engine.clock.now());
        let written = kept.take();
        if written.is_none() {
            shelf.claim(self, lifetime()).await?;
        }
        let mut spec = target.spec(engine, &snapshot.settings)?;
        spec.segment.audience = audience;
        let (window, catalog) = (spec.window(), &snapshot.catalog);
        let grouping = (catalog.stamps.families, catalog.stamps.categories);
        let basis = stamp_of((formula_mark(&spec), layout.depth, &layout.categories, grouping));
        let stamp = stamp_of((
            snapshot.stamp(window.indexes().map(|at| Bucket::at(window.grain, at).of(audience))),
            catalog.stamps,
            (!spec.formula.rules.is_empty()).then_some((catalog.last_edit, catalog.len())),
            basis,
        ));
        let position = snapshot.position;
        if written != Some(stamp) {
            let earlier = (last.take().filter(|last| last.basis == basis))
                .and_then(|last| Some((last.tops, snapshot.changed_since(last.position, &spec)?)));
            let tops = layout.tops(engine, snapshot, &spec, earlier).await?;
            shelf.replace(snapshot, &spec, layout.cuts(&tops, audience), lifetime()).await?;
            *last = Some(Computed { tops, position, basis });
        } else if let Some(last) = last {
            last.position = position;
        }
        shelf.vouch(snapshot, &spec, lifetime()).await?;
        if audited.elapsed() >= AUDIT_EVERY {
            let shelves = layout.targets.len() * layout.audiences.len();
            *audited = Instant::now();
            shelf.audit(snapshot, AUDIT_MEMBERS / shelves).await?;
        }
        *kept = Some(stamp);
        Ok(())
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
