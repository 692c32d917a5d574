//! What a new event is compared with: earlier event ids, and how often each shopper did what on each
//! day. The recent part is in memory and rebuilt from the log, and the rest is in runs, so both
//! survive any crash.

use std::collections::BTreeMap;

use foldhash::HashSet;
use hashbrown::HashTable;
use jiff::SignedDuration;
use scoring::{Audience, Day};
use store::{
    Connection,
    events::Batches,
    runs::{self, EVENT_IDS, Run},
};

use super::runs::{Record, Runs, key_of};
use crate::{
    error::Result,
    log::{Bucket, Event, Repeat, Write, next_commits},
};

/// The recent part becomes runs after this many events, whose ids its table holds without growing,
/// or at this age. A restart reads no more of the log than that.
const RUN_EVENTS: usize = 1_700_000;
const RUN_AGE: SignedDuration = SignedDuration::from_hours(6);

#[derive(Default)]
pub(crate) struct Recall {
    /// Each event's [identity](Event::identity).
    ids: HashSet<Record>,
    /// By day. A likeness that is here at all is here in full, whatever the runs say.
    counts: BTreeMap<Day, HashTable<Count>>,
    /// How many events the recent part covers, and when the first arrived, in milliseconds.
    events: usize,
    oldest: Option<i64>,
    /// It covers the log positions after the first, up to the second.
    covers: Option<(i64, i64)>,
    /// Whether it holds anything that is true only if the present write commits.
    is_ahead: bool,
    runs: Runs,
}

/// How many events of one [likeness](Event::likeness) count in one hour and audience.
#[derive(Clone, Copy)]
struct Count {
    likeness: u64,
    hour: u8,
    audience: u8,
    /// Below zero only while an erasure moves a void before its event.
    events: i32,
}

impl Count {
    fn record(self) -> Record {
        let rest = u64::from(self.hour) << 40
            | u64::from(self.audience) << 32
            | u64::from(self.events as u32);
        (u128::from(self.likeness) << 64 | u128::from(rest)).to_be_bytes()
    }

    fn of(record: &Record) -> Self {
        let rest = u128::from_be_bytes(*record) as u64;
        let (hour, audience) = ((rest >> 40) as u8, (rest >> 32) as u8);
        Self { likeness: key_of(record), hour, audience, events: rest as i32 }
    }
}

impl Recall {
    /// Notes an event id that is about to be stored. Returns whether it is new among recent ones.
    pub fn remember(&mut self, identity: Record) -> bool {
        let is_new = self.ids.insert(identity);
        self.is_ahead |= is_new;
        is_new
    }

    pub fn forget(&mut self, identity: Record) {
        self.ids.remove(&identity);
    }

    /// Whether the present write must commit for its sake.
    pub fn is_ahead(&self) -> bool {
        self.is_ahead
    }

    pub(super) fn committed(&mut self, position: i64) {
        if std::mem::take(&mut self.is_ahead) {
            self.covers = self.covers.map(|(sealed, _)| (sealed, position));
        }
    }

    /// Makes sure that nothing is taken for true which an earlier write did not commit.
    pub(super) fn begin(&mut self) {
        if std::mem::take(&mut self.is_ahead) {
            self.covers = None;
        }
    }

    /// Counts `events` in or out, and says of each whether it is a repeat.
    async fn compare(&mut self, connection: &mut Connection, events: &mut [Event]) -> Result<()> {
        let is_compared = |event: &&mut Event| event.repeat.is_some() && event.sign() != 0;
        let mut events: Vec<_> =
            events.iter_mut().filter(is_compared).map(|it| (it.likeness(), it)).collect();
        events.sort_by_key(|(_, event)| event.hour.day());
        for events in events.chunk_by_mut(|a, b| a.1.hour.day() == b.1.hour.day()) {
            let day = events[0].1.hour.day();
            let counts = self.counts.entry(day).or_default();
            let is_unknown = |&key: &u64| counts.find(key, |it| it.likeness == key).is_none();
            let unknown = events.iter().map(|(likeness, _)| *likeness).filter(is_unknown).collect();
            for record in self.runs.find(connection, day.0.into(), i64::MIN, unknown).await? {
                counts.insert_unique(key_of(&record), Count::of(&record), |it| it.likeness);
            }
            for (likeness, event) in events {
                event.repeat = Some(count(counts, *likeness, event.bucket(), event.sign()));
            }
        }
        Ok(())
    }

    /// Turns the recent part, which covers the log up to `position`, into runs.
    async fn seal(&mut self, connection: &mut Connection, position: i64, now: i64) -> Result<()> {
        self.runs.add(connection, EVENT_IDS, (position, now), self.ids.drain().collect()).await?;
        for (day, counts) in std::mem::take(&mut self.counts) {
            let records = counts.into_iter().map(Count::record).collect();
            self.runs.add(connection, day.0.into(), (position, now), records).await?;
        }
        runs::set_sealed(connection, position).await?;
        self.runs.list(connection, |run| is_in_use(run, now)).await?;
        self.covers = self.covers.map(|(_, known)| (position, known));
        (self.events, self.oldest) = (0, None);
        Ok(())
    }

    fn note(&mut self, events: usize, received_at: i64) {
        self.events += events;
        self.oldest.get_or_insert(received_at);
    }
}

/// Whether events that need this run are still to be expected.
fn is_in_use(run: Run, now: i64) -> bool {
    run.day == EVENT_IDS || run.day >= now / 86_400_000 - 2
}

/// An event is a repeat if others like it count without it.
fn count(counts: &mut HashTable<Count>, likeness: u64, bucket: Bucket, sign: i64) -> Repeat {
    let (hour, audience) = (bucket.hour.unwrap_or(0), bucket.audience.code());
    let is_own = |it: &Count| (it.likeness, it.hour, it.audience) == (likeness, hour, audience);
    let own = counts.entry(likeness, is_own, |it| it.likeness);
    let own = own.or_insert(Count { likeness, hour, audience, events: 0 }).into_mut();
    own.events = own.events.saturating_add(sign as i32);
    let others = counts
        .iter_hash(likeness)
        .filter(|it| it.likeness == likeness && it.events > i32::from(sign > 0 && is_own(it)));
    let bucket_of =
        |it: &Count| Bucket { hour: Some(it.hour), ..bucket.of(Audience::from_code(it.audience)) };
    Repeat::among(bucket, others.map(bucket_of))
}

impl Write<'_> {
    /// Learns the events of commits that were made elsewhere. Do it before [`Self::recall`] is used.
    pub async fn catch_up_recall(&mut self) -> Result<()> {
        let (head, now) = (self.head, self.now.as_millisecond());
        let (recall, connection) = (&mut *self.recall, &mut *self.transaction);
        if recall.is_ahead {
            return Ok(());
        }
        let mut batches = Batches { through: head.position, ..Batches::all_after(head.ids_sealed) };
        match recall.covers.take() {
            Some((sealed, known)) if sealed == head.ids_sealed => batches.after = known,
            _ => {
                *recall = Recall { runs: std::mem::take(&mut recall.runs), ..Recall::default() };
                recall.runs.list(connection, |run| is_in_use(run, now)).await?;
            }
        }
        let mut sealed = head.ids_sealed;
        while let Some(commits) = next_commits(connection, &mut batches).await? {
            for mut commit in commits {
                recall.ids.extend(commit.events.iter().filter_map(Event::identity));
                recall.compare(connection, &mut commit.events).await?;
                recall.note(commit.events.len(), commit.received_at);
                if recall.events >= RUN_EVENTS {
                    recall.seal(connection, commit.position, commit.received_at).await?;
                    (sealed, recall.is_ahead) = (commit.position, true);
                }
            }
        }
        recall.covers = Some((sealed, head.position));
        Ok(())
    }

    /// Those of `identities` that are in a run which was sealed within `memory`.
    pub async fn among_older_ids(
        &mut self,
        identities: impl Iterator<Item = Record>,
        memory: SignedDuration,
    ) -> Result<HashSet<Record>> {
        let (keys, since) =
            (identities.map(|it| key_of(&it)), (self.now - memory).as_millisecond());
        let found = self.recall.runs.find(&mut self.transaction, EVENT_IDS, since, keys.collect());
        Ok(found.await?.into_iter().collect())
    }

    /// Says of each event of this commit whether it is a repeat.
    pub(super) async fn find_repeats(&mut self, events: &mut [Event]) -> Result<()> {
        self.catch_up_recall().await?;
        let (recall, now) = (&mut *self.recall, self.now.as_millisecond());
        recall.is_ahead = true;
        recall.compare(&mut self.transaction, events).await?;
        recall.note(events.len(), now);
        let is_old = recall.oldest.is_some_and(|oldest| now - oldest > RUN_AGE.as_millis() as i64);
        if recall.events >= RUN_EVENTS || is_old {
            recall.seal(&mut self.transaction, self.position, now).await?;
        }
        Ok(())
    }

    /// Counts events that the log gets only by being rewritten, which no other process would learn of.
    pub async fn recount(&mut self, events: &mut [Event]) -> Result<()> {
        self.catch_up_recall().await?;
        let recall = &mut *self.recall;
        recall.is_ahead = true;
        recall.compare(&mut self.transaction, events).await?;
        recall.seal(&mut self.transaction, self.position, self.now.as_millisecond()).await
    }
}
