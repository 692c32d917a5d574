//! Keeps the production boards in Redis equal to the store, by writing absolute scores.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use scoring::{BoardSpec, Entry, Pipeline, Term};
use tokio::{
    sync::{Semaphore, SemaphorePermit, watch},
    time::{Instant, sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    audit::Audit,
    faults::Losses,
    flood::Flood,
    index::Index,
    mirror::{Fault, Mirror, formula_mark},
    schedule::Target,
    written::Written,
};
use crate::{
    error::Result,
    log::{Engine, Lease, Snapshot},
    redis::{Redis, mirror, schedule},
};

/// Changes go out together at most this often.
pub(super) const ROUND: Duration = Duration::from_millis(250);
/// A quiet board is checked this often, which is how a flush is noticed.
const CHECK_EVERY: Duration = Duration::from_millis(500);
/// Boards are read back this often, and all together this many members below their tops. Redis prints
/// each score as text, and this goes on while nothing happens, so it is held to a few percent of a core.
const AUDIT_EVERY: Duration = Duration::from_secs(1);
pub(super) const AUDIT_MEMBERS: usize = 8_000;

/// What the boards' tasks share.
pub(super) struct Projector {
    pub engine: Engine,
    pub redis: Redis,
    pub lease: Lease,
    /// Whole boards are built one at a time, since each is in Redis twice meanwhile.
    building: Semaphore,
    /// Taken before that by all boards but today's, which so waits for one of them at most.
    building_others: Semaphore,
    /// All boards but today's are brought up to date one at a time, so that where there is more to
    /// write than Redis can take, it is they that fall behind.
    updating_others: Semaphore,
    /// How many whole boards are being kept.
    boards: AtomicUsize,
    /// Why something is not being written, by what that is.
    pub reasons: parking_lot::Mutex<BTreeMap<String, String>>,
}

/// One whole board, as its task knows it.
struct Kept {
    target: Target,
    mirror: Mirror,
    is_claimed: bool,
    /// `None` once it may differ from what Redis has.
    written: Option<Written>,
    /// To which it was last built.
    depth: Option<usize>,
    /// The catalog's last edit and size, as they were written.
    catalog: (u64, usize),
    audit: Audit,
    audited: Instant,
}

pub(crate) async fn run(engine: &Engine, redis: &Redis, lease: &Lease) -> ! {
    let projector = Arc::new(Projector {
        engine: engine.clone(),
        redis: redis.lane(Duration::from_secs(3)),
        lease: lease.clone(),
        building: Semaphore::new(1),
        building_others: Semaphore::new(1),
        updating_others: Semaphore::new(1),
        boards: AtomicUsize::new(0),
        reasons: parking_lot::Mutex::default(),
    });
    tokio::select! {
        never = projector.keep_tasks() => never,
        never = projector.keep_reporting() => never,
    }
}

impl Projector {
    /// Keeps one task for each whole board and one for all segments, and hands them each snapshot.
    async fn keep_tasks(self: &Arc<Self>) -> ! {
        let engine = &self.engine;
        let snapshots = watch::Sender::new(engine.latest.read().0.clone());
        let (mut positions, mut index) = (engine.positions(), Index::new(self, "boards"));
        let mut tasks = BTreeMap::<String, AbortOnDropHandle<()>>::new();
        let keep_segments = || {
            AbortOnDropHandle::new(tokio::spawn(self.clone().keep_segments(snapshots.subscribe())))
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

            let (zone, now) = (engine.zone(), engine.clock.now());
            let wanted = schedule::targets(&snapshot.settings, &zone, now, self.redis.prefix());
            let keys: BTreeSet<String> = wanted.iter().map(|target| target.key.clone()).collect();
            let has_ended = |key: &String, task: &mut AbortOnDropHandle<()>| {
                !keys.contains(key) || task.is_finished()
            };
            for (key, task) in tasks.extract_if(.., has_ended).collect::<Vec<_>>() {
                task.abort();
                _ = task.await;
                self.note(&key, None);
            }
            let mut outcome = index.keep_only(self, &keys).await;
            for targets in wanted.chunk_by(|a, b| a.ranking == b.ranking) {
                let missing: Vec<_> =
                    targets.iter().filter(|it| !tasks.contains_key(&it.key)).collect();
                if !missing.is_empty()
                    && let Err(fault) = self.check_keys(targets).await
                {
                    outcome = Err(fault);
                    continue;
                }
                for target in missing {
                    let task = self.clone().keep(target.clone(), snapshots.subscribe());
                    tasks.insert(target.key.clone(), AbortOnDropHandle::new(tokio::spawn(task)));
                }
            }
            self.note("", outcome.as_ref().err());
            self.boards.store(tasks.len(), Ordering::Relaxed);
            if is_new {
                sleep(ROUND).await;
            } else {
                _ = timeout(ROUND, positions.changed()).await;
            }
        }
    }

    /// A program that has written one of a ranking's keys will want the next day's too, so no new
    /// one is taken while any is foreign.
    async fn check_keys(&self, targets: &[Target]) -> Result<(), Fault> {
        for Target { key, .. } in targets {
            if !self.redis.takes_over && mirror::is_foreign(&self.redis, key).await? {
                return Err(Fault::Foreign(key.clone()));
            }
        }
        Ok(())
    }

    async fn keep(self: Arc<Self>, target: Target, mut snapshots: watch::Receiver<Arc<Snapshot>>) {
        let (mirror, mut last_round) = (Mirror::new(&self.redis, &target.key), Instant::now());
        let mut board = Kept {
            target,
            mirror,
            is_claimed: false,
            written: None,
            depth: None,
            catalog: (0, 0),
            audit: Audit::default(),
            audited: last_round,
        };
        let (mut losses, mut flood) = (Losses::default(), Flood::default());
        let mut events = self.engine.feeds().events;
        loop {
            let turn = match board.target.is_today(self.engine.today()) {
                true => None,
                false => self.updating_others.acquire().await.ok(),
            };
            let (started, snapshot) = (Instant::now(), snapshots.borrow_and_update().clone());
            let gathered = (started - std::mem::replace(&mut last_round, started)).max(ROUND);
            let earlier = std::mem::replace(&mut events, self.engine.feeds().events);
            match self.sync(&mut board, snapshot, turn).await {
                Ok(()) => {
                    self.note(&board.target.key, None);
                    // Under more load than it is meant for, it leaves most of the machine to ingest,
                    // and most of the rest to the storefront's board.
                    if flood.goes_on(events - earlier, gathered) {
                        let rests = if board.target.is_today(self.engine.today()) { 4 } else { 12 };
                        sleep(rests * started.elapsed().min(Duration::from_secs(1))).await;
                    } else if board.written.as_ref().is_some_and(|it| it.formula.is_rising()) {
                        sleep((3 * started.elapsed()).min(CHECK_EVERY)).await;
                    }
                    _ = timeout(CHECK_EVERY, snapshots.changed()).await;
                }
                Err(fault) => {
                    board.is_claimed = false;
                    sleep(
                        self.back_off(&board.target.key, &fault, started.elapsed(), &mut losses)
                            .await,
                    )
                    .await;
                }
            }
        }
    }

    async fn sync(
        &self,
        board: &mut Kept,
        mut snapshot: Arc<Snapshot>,
        turn: Option<SemaphorePermit<'_>>,
    ) -> Result<(), Fault> {
        let Kept { target, mirror, is_claimed, written, depth, catalog, audit, audited } = board;
        let (engine, redis, key) = (&self.engine, &self.redis, &target.key);
        let lifetime = || target.expires.duration_since(engine.clock.now());
        if !*is_claimed {
            match mirror.claim(self, lifetime(), false).await {
                Err(Fault::Foreign(_))
                    if audit.recognises(redis, key, &snapshot).await.unwrap_or(false) =>
                {
                    mirror.claim(self, lifetime(), true).await?
                }
                outcome => outcome?,
            }
            *is_claimed = true;
        }
        if mirror.holds().is_some_and(|(_, position)| position > snapshot.position) {
            snapshot = engine.exact_snapshot().await?;
        }
        let spec = target.spec(engine, &snapshot.settings)?;
        let is_edited = *catalog != (snapshot.catalog.last_edit, snapshot.catalog.len());
        let known = written.take().filter(|written| written.formula == spec.formula);
        if *depth == target.depth(&snapshot.settings)
            && (depth.is_none() || known.is_some())
            && let Some((known, scores)) =
                self.changes(&snapshot, &spec, mirror, known, is_edited).await?
        {
            mirror.update(&snapshot, &spec, &scores, lifetime()).await?;
            (*written, *catalog) =
                (Some(known), (snapshot.catalog.last_edit, snapshot.catalog.len()));
            audit.note(&scores);
            if audited.elapsed() >= AUDIT_EVERY {
                let share = AUDIT_MEMBERS / self.boards.load(Ordering::Relaxed).max(1);
                *audited = Instant::now();
                if !audit.passes(redis, key, &snapshot, share).await? {
                    tracing::warn!("Another program has changed {key}; rebuilding it.");
                    return Err(mirror.distrust().await);
                }
            }
            return Ok(());
        }

        drop((snapshot, turn));
        let mut _behind_today = None;
        if !target.is_today(engine.today()) {
            // After a publish every board wakes at once, and the storefront's should be first in line.
            sleep(ROUND / 5).await;
            _behind_today = Some(self.building_others.acquire().await);
        }
        let _building = self.building.acquire().await;
        let snapshot = engine.exact_snapshot().await?;
        let spec = target.spec(engine, &snapshot.settings)?;
        let wanted = target.depth(&snapshot.settings);
        let build =
            move |pipeline: Pipeline, terms: &[Term]| Written::build(pipeline, terms, wanted);
        let (known, entries) = engine.rank_once(&snapshot, &spec, build).await?;
        mirror.replace(&snapshot, &spec, &entries, lifetime()).await?;
        *depth = wanted;
        (*written, *catalog) = (Some(known), (snapshot.catalog.last_edit, snapshot.catalog.len()));
        *audit = Audit::of(&entries);
        Ok(())
    }

    /// The members to write in place, or `None` if the board must be built anew.
    async fn changes(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        mirror: &Mirror,
        known: Option<Written>,
        is_edited: bool,
    ) -> Result<Option<(Written, Vec<Entry>)>> {
        let Some((mark, position)) = mirror.holds() else { return Ok(None) };
        let is_same = mark == formula_mark(spec);
        let has_rules = !spec.formula.rules.is_empty();
        let known =
            known.or_else(|| (is_same && !has_rules).then(|| Written::plain(&spec.formula)));
        let Some((mut known, changed)) = known.zip(snapshot.changed_since(position, spec)) else {
            return Ok(None);
        };
        if is_same && changed.is_empty() && !(has_rules && is_edited) {
            return Ok(Some((known, Vec::new())));
        } else if spec.formula.is_rising() {
            // Every event moves the shop's pace, and so every rise. Such a board is short.
            return Ok(None);
        }
        let advance = move |pipeline: Pipeline, terms: &[Term]| {
            let scores = known.advance(pipeline, terms, changed);
            Some((known, scores))
        };
        self.engine.rank_once(snapshot, spec, advance).await
    }
}
