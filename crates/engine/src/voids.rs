//! Voiding. A live event counts exactly while no void matches it, whenever it arrived. A change to
//! the voids holds at once for the events that arrive, and leaves a job that corrects the earlier ones.

mod erasing;
mod index;
mod jobs;

use std::ops::Range;

use compact_str::CompactString;
use foldhash::HashSet;
use jiff::Timestamp;
use scoring::ProductKey;
use store::{events::Batches, random_id};

use crate::{
    catalog::{IdTable, MAX_ID_BYTES},
    error::{Error, Result},
    log::{Engine, Event, WHOLE_ORDER, Write, each_commit},
    publishing::{check_note, product_id},
    settings::{Action, Job, Settings, Task, Void, VoidScope, collections},
};

/// A void, ready to test many events.
pub(crate) struct VoidTest {
    user: Option<CompactString>,
    /// Empty for anyone.
    among: HashSet<CompactString>,
    product: Option<ProductKey>,
    times: Range<i64>,
}

impl VoidScope {
    pub const MOST_USERS: usize = 10_000;

    pub(crate) fn test(&self, ids: &IdTable) -> VoidTest {
        VoidTest {
            user: self.user_id.as_deref().map(Into::into),
            among: self.user_ids.iter().map(Into::into).collect(),
            product: self.product_id.as_deref().map(|id| ids.key(id).unwrap_or(ProductKey::MAX)),
            times: self.from.as_millisecond()..self.to.as_millisecond(),
        }
    }

    /// Whether an event could be in both.
    pub fn meets(&self, other: &Self) -> bool {
        let agree = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
        agree(&self.user_id, &other.user_id)
            && agree(&self.product_id, &other.product_id)
            && self.from.max(other.from) < self.to.min(other.to)
    }
}

impl VoidTest {
    pub fn matches(&self, event: &Event) -> bool {
        self.times.contains(&event.at)
            && self.product.is_none_or(|product| product == event.product)
            && self.user.as_ref().is_none_or(|user| *user == event.user)
            && (self.among.is_empty() || self.among.contains(&event.user))
    }
}

impl Settings {
    pub(crate) fn void_tests(&self, ids: &IdTable) -> Vec<VoidTest> {
        self.voids.values().map(|void| void.scope.test(ids)).collect()
    }

    /// How far a void has been applied to the events from before it, from 0 to 1.
    pub fn void_progress(&self, id: i64) -> f64 {
        let is_its = |job: &&Job| matches!(job.task, Task::Correct { void, .. } if void == id);
        self.jobs.iter().find(is_its).map_or(1.0, Job::progress)
    }
}

/// Each of these returns once its job is done, or has gone on for a moment. The instance that leads
/// does the rest.
impl Engine {
    pub async fn void(&self, author: &str, mut scope: VoidScope) -> Result<Void> {
        check_note(&scope.note)?;
        scope.user_id.as_deref().map(check_user).transpose()?;
        let is_long = |id: &String| id.len() > MAX_ID_BYTES;
        if !scope.user_ids.is_empty() && (scope.product_id.is_none() || scope.user_id.is_some()) {
            return Err(Error::invalid("user_ids", "goes with a product_id, and no user_id"));
        } else if scope.user_ids.len() > VoidScope::MOST_USERS || scope.user_ids.iter().any(is_long)
        {
            let problem =
                format!("must be at most {} ids of {MAX_ID_BYTES} bytes", VoidScope::MOST_USERS);
            return Err(Error::invalid("user_ids", problem));
        } else if scope.to <= scope.from {
            return Err(Error::invalid("to", "must be later than from"));
        }
        let mut write = self.write().await?;
        if let Some(id) = &mut scope.product_id {
            *id = product_id(id)?.to_owned();
            let known = self.ids.read().key(id);
            known.ok_or_else(|| Error::invalid("product_id", "is not a product of this shop"))?;
        } else if scope.user_id.is_none() {
            return Err(Error::invalid("user_id", "or product_id is needed"));
        }
        let void = Void { id: random_id(), scope, events: 0, first_position: write.position };
        write.put(author, collections::VOIDS, void.id, &void);
        write.record(author, Action::Void(void.scope.clone()));
        let task = correction(&write, void.id, void.scope.clone(), false);
        self.start_job(write, author, task).await?;
        Ok(self.settings().voids.get(&void.id).cloned().unwrap_or(void))
    }

    /// Makes a void's events count again, except those that another void covers.
    pub async fn reverse_void(&self, author: &str, id: i64) -> Result<()> {
        let mut write = self.write().await?;
        let void = in_force(&write, id)?;
        if void.first_position <= write.head.events_pruned {
            return Err(Error::Conflict(
                "This void's raw events are no longer kept, so it cannot be reversed. It can be \
                 ended, so that events from now on count."
                    .to_owned(),
            ));
        }
        write.delete(collections::VOIDS, id);
        write.record(author, Action::ReverseVoid(void.scope.clone()));
        let task = correction(&write, id, void.scope, true);
        self.start_job(write, author, task).await.map(drop)
    }

    /// Lets events count from now on, and leaves earlier ones void. A void that has ended stays as
    /// it is, and one that has not begun goes.
    pub async fn end_void(&self, author: &str, id: i64) -> Result<()> {
        let mut write = self.write().await?;
        let (mut void, now) = (in_force(&write, id)?, write.now);
        if void.scope.to <= now {
            return Ok(());
        }
        // Events may be dated a little ahead, so some of the rest may have arrived already.
        let rest = VoidScope { from: now.max(void.scope.from), ..void.scope.clone() };
        write.record(author, Action::EndVoid(void.scope.clone()));
        void.scope.to = now;
        match void.scope.from < now {
            true => write.amend(collections::VOIDS, id, &void),
            false => write.delete(collections::VOIDS, id),
        }
        let task = correction(&write, id, rest, true);
        self.start_job(write, author, task).await.map(drop)
    }

    /// Visits the live events that happened from `from` until just before `to` and are not void.
    pub async fn scan_events(
        &self,
        from: Timestamp,
        to: Timestamp,
        mut visit: impl FnMut(Event),
    ) -> Result<()> {
        let (through, settings) = (self.position(), self.settings());
        let voids = settings.void_tests(&self.ids.read());
        let times = from.as_millisecond()..to.as_millisecond();
        let counts = |event: &Event| {
            event.is_original()
                && event.product != WHOLE_ORDER
                && times.contains(&event.at)
                && !voids.iter().any(|it| it.matches(event))
        };
        let _reading = self.block_reads.acquire().await;
        let (mut batches, mut connection) =
            (Batches { after: 0, through, times: times.clone() }, self.store.connect().await?);
        batches.skip_early(&mut connection).await?;
        each_commit(&mut connection, batches, |it| {
            it.events.into_iter().filter(counts).for_each(&mut visit)
        })
        .await
    }
}

fn check_user(id: &str) -> Result<()> {
    match id.len() {
        1..=MAX_ID_BYTES => Ok(()),
        _ => Err(Error::invalid("user_id", format!("must be 1 to {MAX_ID_BYTES} bytes"))),
    }
}

fn in_force(write: &Write, id: i64) -> Result<Void> {
    let void = write.settings.voids.get(&id).cloned();
    void.ok_or_else(|| Error::NotFound(format!("There is no void {id} in force.")))
}

fn correction(write: &Write, void: i64, scope: VoidScope, restores: bool) -> Task {
    let others = write.settings.voids.values().filter(|it| it.id != void && it.scope.meets(&scope));
    Task::Correct { void, others: others.map(|it| it.scope.clone()).collect(), scope, restores }
}
