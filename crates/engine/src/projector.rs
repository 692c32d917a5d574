//! Keeps the production boards in Redis equal to the store, by writing absolute scores.

pub(crate) mod mirror;
pub(crate) mod schedule;
mod segments;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use scoring::{Board, Entry, Frame, Measure, ProductKey, Signal, Window, round_score};
use tokio::{
    sync::{Semaphore, watch},
    time::{Instant, sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use self::{
    mirror::{Fault, Mirror, formula_mark},
    schedule::Target,
};
use crate::{BoardSpec, Engine, Redis, RedisProblem, Result, Snapshot, compute, lease::Lease};

/// Changes go out together at most this often.
const ROUND: Duration = Duration::from_millis(250);
/// More changed products a second than this is a flood. It is a rate, not a count: a rest makes
/// the next round larger, which must not earn another.
const FLOOD: f64 = 35_000.0;
/// A quiet board is checked this often, which is how a flush is noticed.
const CHECK_EVERY: Duration = Duration::from_millis(500);

/// What the boards' tasks share.
struct Projector {
    engine: Engine,
    redis: Redis,
    lease: Lease,
    /// Whole boards are built one at a time, since each is in Redis twice meanwhile.
    building: Semaphore,
    /// The last fault that was logged, so that an outage is reported once.
    reported: parking_lot::Mutex<Option<(String, Instant)>>,
}

pub(crate) async fn run(engine: &Engine, redis: &Redis, lease: &Lease) -> ! {
    let projector = Arc::new(Projector {
        engine: engine.clone(),
        redis: redis.lane(Duration::from_secs(3)),
        lease: lease.clone(),
        building: Semaphore::new(1),
        reported: parking_lot::Mutex::default(),
    });
    let (snapshots, mut positions) =
        (watch::Sender::new(engine.latest.read().0.clone()), engine.positions());
    let mut tasks = BTreeMap::<String, AbortOnDropHandle<()>>::new();
    let keep_segments = || {
        AbortOnDropHandle::new(tokio::spawn(projector.clone().keep_segments(snapshots.subscribe())))
    };
    let mut segments = keep_segments();
    loop {
        if segments.is_finished() {
            segments = keep_segments();
        }
        let Ok(snapshot) = engine.exact_snapshot().await else {
            sleep(ROUND).await;
            continue;
        };
        let is_new = snapshot.position != snapshots.borrow().position;
        if is_new {
            snapshots.send_replace(snapshot.clone());
        }

        let wanted = schedule::targets(
            &snapshot.settings,
            &engine.zone(),
            engine.clock.now(),
            redis.prefix(),
        );
        let ended: Vec<_> =
            tasks.extract_if(.., |key, _| wanted.iter().all(|target| target.key != *key)).collect();
        for (key, task) in ended {
            task.abort();
            _ = task.await;
            // Redis would block on a large set's own expiry.
            _ = mirror::remove(&projector.redis, &key).await;
        }
        for target in wanted {
            if tasks.get(&target.key).is_none_or(AbortOnDropHandle::is_finished) {
                let (key, task) =
                    (target.key.clone(), projector.clone().keep(target, snapshots.subscribe()));
                tasks.insert(key, AbortOnDropHandle::new(tokio::spawn(task)));
            }
        }
        if is_new {
            sleep(ROUND).await;
        } else {
            _ = timeout(ROUND, positions.changed()).await;
        }
    }
}

impl Projector {
    async fn keep(self: Arc<Self>, target: Target, mut snapshots: watch::Receiver<Arc<Snapshot>>) {
        let (mut mirror, mut last_round) = (None, Instant::now());
        loop {
            let (started, snapshot) = (Instant::now(), snapshots.borrow_and_update().clone());
            let gathered = (started - std::mem::replace(&mut last_round, started)).max(ROUND);
            let rest = match self.sync(&target, &mut mirror, snapshot).await {
                // Under more load than it is meant for, it leaves most of the machine to ingest.
                Ok(changed) if changed as f64 > FLOOD * gathered.as_secs_f64() => {
                    (2 * started.elapsed()).min(Duration::from_secs(2))
                }
                Ok(_) => Duration::ZERO,
                Err(fault) => {
                    mirror = None;
                    self.report(&fault);
                    if matches!(fault, Fault::Changed) {
                        ROUND / 10
                    } else {
                        started.elapsed().clamp(ROUND, 20 * ROUND)
                    }
                }
            };
            sleep(rest).await;
            if mirror.is_some() {
                _ = timeout(CHECK_EVERY, snapshots.changed()).await;
            }
        }
    }

    /// Brings a board up to date. Returns how many scores it changed in place.
    async fn sync(
        &self,
        target: &Target,
        mirror: &mut Option<Mirror>,
        mut snapshot: Arc<Snapshot>,
    ) -> Result<usize, Fault> {
        let (engine, lifetime) =
            (&self.engine, || target.expires.duration_since(self.engine.clock.now()));
        let mirror = match mirror {
            Some(mirror) => mirror,
            None => mirror.insert(
                Mirror::claim(engine, &self.redis, &self.lease, &target.key, lifetime()).await?,
            ),
        };
        if mirror.holds().is_some_and(|(_, position)| position > snapshot.position) {
            snapshot = engine.exact_snapshot().await?;
        }
        let spec = target.spec(&snapshot.settings)?;
        let changed = (mirror.holds())
            .filter(|&(formula, position)| {
                formula == formula_mark(&spec.formula) && position <= snapshot.position
            })
            .and_then(|(_, position)| {
                snapshot.changed_since(position, &Window::new(&spec.formula, spec.moment))
            });
        if let Some(products) = changed {
            let scores = engine.rescore(&snapshot, &spec, products).await?;
            mirror.update(&snapshot, &scores, lifetime()).await?;
            return Ok(scores.len());
        }

        drop(snapshot);
        if !target.is_today(engine.today()) {
            // After a publish every board wakes at once, and the storefront's should be first in line.
            sleep(ROUND / 5).await;
        }
        let _building = self.building.acquire().await;
        let snapshot = engine.exact_snapshot().await?;
        let spec = target.spec(&snapshot.settings)?;
        let entries = engine.score_all(&snapshot, &spec).await?;
        mirror.replace(&snapshot, &spec.formula, &entries, lifetime()).await?;
        Ok(0)
    }

    fn report(&self, fault: &Fault) {
        if matches!(fault, Fault::Changed | Fault::Redis(RedisProblem::NotInstalled)) {
            return;
        }
        let (message, mut reported) = (fault.to_string(), self.reported.lock());
        if reported
            .as_ref()
            .is_none_or(|(last, at)| at.elapsed().as_secs() > if *last == message { 60 } else { 5 })
        {
            tracing::warn!("Boards are not being written. {message}");
            *reported = Some((message, Instant::now()));
        }
    }
}

impl Engine {
    /// A whole board, in order. It is folded past the cache, since nobody will ask for it again.
    async fn score_all(&self, snapshot: &Snapshot, spec: &BoardSpec) -> Result<Vec<Entry>> {
        let (formula, products) = (spec.formula, snapshot.catalog.products().clone());
        let window = Window::new(&formula, spec.moment);
        let terms = self.terms(snapshot, &window, spec.segment.audience).await?;
        let board = move || Board::new(Frame::fold(&formula, &terms, &products), formula.weights);
        Ok(compute(move || board().top(usize::MAX)).await)
    }

    /// The scores of some products, in key order, from their integers. Not above zero is off the board.
    async fn rescore(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        products: Vec<ProductKey>,
    ) -> Result<Vec<Entry>> {
        if products.is_empty() {
            return Ok(Vec::new());
        }
        let (formula, catalog) = (spec.formula, snapshot.catalog.clone());
        let terms = self
            .terms(snapshot, &Window::new(&formula, spec.moment), spec.segment.audience)
            .await?;
        Ok(compute(move || {
            let prices = &catalog.products().prices;
            let signals = Signal::ALL.map(|signal| {
                Measure::new(&formula, signal).fold_products(&products, &terms, prices)
            });
            let entry = |(row, &product): (usize, &ProductKey)| {
                let score = round_score(
                    formula.weights.apply(signals.each_ref().map(|values| values[row])),
                );
                Entry { product, score: if catalog.is_excluded(product) { 0.0 } else { score } }
            };
            products.iter().enumerate().map(entry).collect()
        })
        .await)
    }
}
