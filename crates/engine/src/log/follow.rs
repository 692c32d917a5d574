//! Follows the log. Whatever any process commits, this one learns here.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use jiff::Timestamp;
use scoring::{BySignal, ProductKey};
use store::{
    Connection, catalog, codec, documents,
    events::Batches,
    log::{self, Head},
};
use tokio::time::Instant;

use crate::{
    error::{Error, Result},
    log::{Changes, Commit, Edits, Engine, Event, Snapshot, Tally, each_commit, part_changes},
    settings::Settings,
    work::compute,
};

/// What this process has read from the log.
#[derive(Debug, Default)]
pub(crate) struct Seen {
    pub head: Head,
    /// The id of the commit at the head.
    commit_id: Option<i64>,
    /// Everything that was committed before this time has been read.
    confirmed: Option<Instant>,
    pub settings: Arc<Settings>,
    pub edits: Edits,
    /// What no snapshot has taken in yet.
    pending: Changes,
    /// Recent positions, each with the time at which it was passed.
    passed: VecDeque<(i64, Instant)>,
    pub feeds: Feeds,
}

/// The live events that have arrived, from any instance.
#[derive(Debug, Clone, Default)]
pub struct Feeds {
    /// How many since this process started.
    pub events: u64,
    /// When the newest event of each signal happened, or arrived if it is dated ahead of that.
    pub latest: BySignal<Option<Timestamp>>,
}

impl Feeds {
    fn note(&mut self, events: &[Event], received_at: i64) {
        let mut latest = BySignal::<Option<i64>>::default();
        for event in events.iter().filter(|event| event.is_original()) {
            self.events += 1;
            if let Some(signal) = event.activity.kind().signal() {
                latest[signal] = latest[signal].max(Some(event.at.min(received_at)));
            }
        }
        self.note_latest(latest.map(|_, at| Timestamp::from_millisecond((*at)?).ok()));
    }

    pub(crate) fn note_latest(&mut self, latest: BySignal<Option<Timestamp>>) {
        latest.iter().for_each(|(signal, &at)| self.latest[signal] = self.latest[signal].max(at));
    }
}

impl Seen {
    fn reach(&mut self, head: Head, commit_id: Option<i64>, products: usize) {
        let now = Instant::now();
        if self.passed.back().is_none_or(|last| now - last.1 > Duration::from_millis(20)) {
            self.passed.push_back((self.head.position, now));
        }
        if self.passed.len() > 4096 {
            self.passed.pop_front();
        }
        (self.head, self.commit_id) = (head, commit_id);
        let pending = &mut self.pending;
        (pending.position, pending.checkpoint) = (head.position, head.checkpoint);
        (pending.products, pending.settings) = (products, self.settings.clone());
    }

    /// Takes in events that this process has just committed.
    pub fn committed(&mut self, head: Head, commit_id: i64, products: usize, commit: &Commit) {
        commit.events.iter().for_each(|event| event.add_to(&mut self.pending.events));
        self.feeds.note(&commit.events, commit.received_at);
        self.reach(head, Some(commit_id), products);
    }
}

impl Engine {
    /// The store as it is now. On a large store that is taking events, calls in quick succession
    /// share a snapshot: up to a quarter of a second old at a million products.
    pub async fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let (snapshot, made) = self.latest.read().clone();
        let (position, decided) = {
            let seen = self.seen.lock();
            (seen.head.position, seen.head.marks.decided)
        };
        let is_recent = snapshot.position >= decided && made.elapsed() < snapshot.shelf_life();
        if is_recent { Ok(snapshot) } else { self.snapshot_from(position).await }
    }

    /// A snapshot with every commit that this process has seen.
    pub async fn exact_snapshot(&self) -> Result<Arc<Snapshot>> {
        self.snapshot_from(self.position()).await
    }

    async fn snapshot_from(&self, position: i64) -> Result<Arc<Snapshot>> {
        let current = move |latest: &(Arc<Snapshot>, Instant)| {
            Some(latest.0.clone()).filter(|it| it.position >= position)
        };
        if let Some(snapshot) = current(&self.latest.read()) {
            return Ok(snapshot);
        }
        // On a thread of its own, so that changes once taken are applied even if the caller leaves.
        let building = self.building.clone().lock_owned().await;
        let engine = self.clone();
        compute(move || {
            let mut failure = building;
            failure.clone().map_or(Ok(()), Err)?;
            if let Some(snapshot) = current(&engine.latest.read()) {
                return Ok(snapshot);
            }
            let changes = std::mem::take(&mut engine.seen.lock().pending);
            let before = engine.latest.read().0.clone();
            let next = before.after(changes).inspect_err(|error| *failure = Some(error.clone()));
            let next = Arc::new(next?);
            *engine.latest.write() = (next.clone(), Instant::now());
            Ok(next)
        })
        .await
    }

    /// The newest log position that this process has seen.
    pub fn position(&self) -> i64 {
        self.seen.lock().head.position
    }

    /// The position of the newest publish, import or other decision.
    pub fn decided(&self) -> i64 {
        self.seen.lock().head.marks.decided
    }

    /// Whether the details or stock of any of `products` may have changed after `position`. If not,
    /// returns the later position up to which that is known.
    pub(crate) fn unedited_until(&self, products: &[ProductKey], position: i64) -> Option<i64> {
        let seen = self.seen.lock();
        (!seen.edits.touch(products, position)).then_some(seen.head.position)
    }

    /// Wakes whenever [`Self::position`] rises.
    pub fn positions(&self) -> tokio::sync::watch::Receiver<i64> {
        self.advanced.subscribe()
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.seen.lock().settings.clone()
    }

    pub fn feeds(&self) -> Feeds {
        self.seen.lock().feeds.clone()
    }

    /// How long this process has known of commits after `position`.
    pub fn age_of(&self, position: i64) -> Duration {
        let seen = self.seen.lock();
        if position >= seen.head.position {
            return Duration::ZERO;
        }
        // Passing times are kept to 20 ms, and for the last minute or more.
        let after = seen.passed.partition_point(|passed| passed.0 <= position);
        seen.passed.get(after.saturating_sub(1)).map_or(Duration::ZERO, |passed| passed.1.elapsed())
    }

    /// The time before which every commit is among those up to `position`.
    pub fn as_of(&self, position: i64) -> Timestamp {
        let unconfirmed = self.seen.lock().confirmed.map_or(Duration::ZERO, |at| at.elapsed());
        self.clock.now() - self.age_of(position).max(unconfirmed)
    }

    /// Returns once the log has gone back or forked, as after a failover to a replica that was
    /// behind. What this engine holds is then wrong for the store, so it neither follows nor writes
    /// again: open another.
    pub async fn forked(&self) {
        self.forked.cancelled().await
    }

    /// Recalls when each signal was last heard from, as of the last checkpoint.
    pub(super) async fn recall_feeds(&self) -> Result<()> {
        if let Some(stored) = log::feeds(&mut *self.store.read().await?).await? {
            self.seen.lock().feeds.note_latest(codec::FEEDS.decode(&stored)?);
        }
        Ok(())
    }

    /// Reads what other processes have committed.
    pub async fn refresh(&self) -> Result<()> {
        let (asked, known) = (Instant::now(), self.seen.lock().commit_id);
        let last = log::last_commit_id(&mut self.store.connect().await?).await?;
        if last.is_none() || (last != known && last != self.seen.lock().commit_id) {
            let _turn = self.turn.lock().await;
            self.read_log().await?;
        }
        let mut seen = self.seen.lock();
        seen.confirmed = seen.confirmed.max(Some(asked));
        Ok(())
    }

    /// The caller holds `turn`.
    pub(crate) async fn read_log(&self) -> Result<()> {
        let mut transaction = self.store.read().await?;
        let head = log::head(&mut transaction).await?;
        self.catch_up(&mut transaction, head).await?;
        Ok(transaction.commit().await?)
    }

    /// Fails unless the log still holds the last commit that this process read. Do it before any
    /// write that rests on what was read.
    pub(crate) async fn check_log(&self, connection: &mut Connection) -> Result<()> {
        let (position, id) = {
            let seen = self.seen.lock();
            (seen.head.position, seen.commit_id)
        };
        if id.is_some() && log::commit_id(connection, position).await? != id {
            self.forked.cancel();
        }
        if self.forked.is_cancelled() {
            let cause =
                "its log went back, as after a failover or a restore, and must be read anew";
            return Err(Error::Store(cause.to_owned()));
        }
        Ok(())
    }

    /// Reads up to `head`. The caller holds `turn`, and no commit is visible beyond `head`.
    pub(crate) async fn catch_up(&self, connection: &mut Connection, head: Head) -> Result<()> {
        self.check_log(connection).await?;
        let (known, has_read, mut settings) = {
            let seen = self.seen.lock();
            (seen.head, seen.commit_id.is_some(), seen.settings.clone())
        };
        if has_read && head.position == known.position {
            return Ok(());
        }
        let commit_id = log::commit_id(connection, head.position).await?;
        // What was deleted meanwhile cannot be followed, so a process that far behind starts over.
        let afresh =
            known.position == 0 || known.position < head.blocks_pruned.max(head.events_pruned);

        let written = documents::written_after(connection, known.position).await?;
        let remaining = match has_read && head.marks.documents_deleted > known.position {
            true => Some(documents::names(connection).await?.into_iter().collect()),
            false => None,
        };
        if !written.is_empty() || remaining.is_some() {
            Arc::make_mut(&mut settings).update(written, remaining)?;
        }
        let all_patches = afresh || head.marks.catalog_reordered > known.position;
        let patches = match all_patches {
            true => catalog::whole(connection, head.position).await?,
            false => catalog::patches(connection, known.position, head.position).await?,
        };
        let parts = part_changes(connection, if afresh { 0 } else { known.position }).await?;

        let all_events = afresh || head.checkpoint != known.checkpoint;
        let from = match (afresh, all_events) {
            (true, _) => head.checkpoint,
            (false, true) => head.checkpoint.min(known.position),
            (false, false) => known.position,
        };
        let (mut unsaved, mut saved, mut feeds) =
            (Tally::default(), Tally::default(), Feeds::default());
        each_commit(connection, Batches::all_after(from), |commit| {
            let tally = if commit.position > head.checkpoint { &mut unsaved } else { &mut saved };
            commit.events.iter().for_each(|event| event.add_to(tally));
            if commit.position > known.position {
                feeds.note(&commit.events, commit.received_at);
            }
        })
        .await?;

        let known_products = self.ids.read().len();
        let lists = store::product_ids::from_key(connection, known_products).await?;
        let ids = self.ids.clone();
        if !lists.is_empty() {
            compute(move || -> Result<()> {
                for list in &lists {
                    let (list, mut ids) = (codec::IDS.decode::<Vec<&str>>(list)?, ids.write());
                    ids.reserve(list.len());
                    list.into_iter().for_each(|id| _ = ids.intern(id));
                }
                Ok(())
            })
            .await?;
        }

        let products = self.ids.read().len();
        let mut seen = self.seen.lock();
        if all_patches {
            seen.edits = Edits::since(head.position);
        } else {
            let latest = self.latest.read().0.clone();
            seen.edits.note(&latest, &patches, head.position)?;
        }
        let pending = &mut seen.pending;
        if afresh {
            (pending.all_parts, pending.parts) = (true, Vec::new());
        }
        if all_patches {
            (pending.all_patches, pending.patches) = (true, Vec::new());
        }
        if all_events {
            let superseded = std::mem::replace(&mut pending.events, unsaved);
            pending.checkpointed.extend([superseded, saved]);
            pending.all_events = true;
        } else {
            pending.events.append(unsaved);
        }
        pending.parts.extend(parts);
        pending.patches.extend(patches);
        seen.settings = settings;
        seen.feeds.events += if afresh { 0 } else { feeds.events };
        seen.feeds.note_latest(feeds.latest);
        seen.reach(head, commit_id, products);
        self.advanced.send_replace(head.position);
        Ok(())
    }
}
