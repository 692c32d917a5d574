//! What a new event is compared with: earlier event ids, how often each shopper did what on each
//! day, and where each order line is. The recent part is in memory and rebuilt from the store, and
//! the rest is in runs, so both survive any crash.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use foldhash::HashSet;
use hashbrown::HashTable;
use jiff::SignedDuration;
use scoring::{Audience, Day};
use store::{
    Connection,
    events::Batches,
    runs::{self, EVENT_IDS, ORDER_KEYS, Run},
    sales,
};

use super::runs::{Record, Runs, key_of};
use crate::{
    error::Result,
    log::{Bucket, Event, Repeat, Write, cancels::first_line_id, next_commits},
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
    /// A key of an order line in the high half, and the line's id in the low one.
    order_keys: BTreeSet<u128>,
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

    /// Notes an order line that is about to be stored.
    pub(super) fn note_order(&mut self, id: i64, keys: [i64; 2]) {
        let keys = keys.into_iter().filter(|&key| key != 0);
        self.order_keys.extend(keys.map(|key| u128::from(key as u64) << 64 | id as u128));
    }

    /// The ids of the order lines that have had any of `keys`.
    pub(super) async fn orders_with(
        &mut self,
        connection: &mut Connection,
        keys: &[u64],
    ) -> Result<Vec<i64>> {
        let older = self.runs.find(connection, ORDER_KEYS, i64::MIN, keys).await?;
        Ok(self.order_ids(keys.iter().map(|&key| key..=key), older))
    }

    pub(super) async fn orders_between(
        &self,
        connection: &mut Connection,
        keys: RangeInclusive<u64>,
    ) -> Result<Vec<i64>> {
        let older = self.runs.find_between(connection, ORDER_KEYS, keys.clone()).await?;
        Ok(self.order_ids([keys].into_iter(), older))
    }

    fn order_ids(
        &self,
        keys: impl Iterator<Item = RangeInclusive<u64>>,
        older: Vec<Record>,
    ) -> Vec<i64> {
        let recent = keys.flat_map(|keys| {
            let first = u128::from(*keys.start()) << 64;
            self.order_keys.range(first..=u128::from(*keys.end()) << 64 | u128::from(u64::MAX))
        });
        let all = recent.copied().chain(older.into_iter().map(u128::from_be_bytes));
        Vec::from_iter(all.map(|record| record as i64).collect::<BTreeSet<_>>())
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
            let unknown: Vec<u64> =
                events.iter().map(|(likeness, _)| *likeness).filter(is_unknown).collect();
            for record in self.runs.find(connection, day.0.into(), i64::MIN, &unknown).await? {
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
        let orders = std::mem::take(&mut self.order_keys).into_iter().map(u128::to_be_bytes);
        self.runs.add(connection, ORDER_KEYS, (position, now), orders.collect()).await?;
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
    [EVENT_IDS, ORDER_KEYS].contains(&run.day) || run.day >= now / 86_400_000 - 2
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
        if batches.after < head.position {
            let lines = sales::order_keys(connection, first_line_id(batches.after + 1)).await?;
            lines
                .into_iter()
                .for_each(|(id, shopper, order)| recall.note_order(id, [shopper, order]));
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
        let keys: Vec<u64> = identities.map(|it| key_of(&it)).collect();
        let since = (self.now - memory).as_millisecond();
        let found = self.recall.runs.find(&mut self.transaction, EVENT_IDS, since, &keys).await?;
        Ok(found.into_iter().collect())
    }

    /// Says of each event of this commit whether it is a repeat.
    pub(super) async fn find_repeats(&mut self, events: &mut [Event]) -> Result<()> {
        self.catch_up_recall().await?;
        let (recall, now) = (&mut *self.recall, self.now.as_millisecond());
        recall.is_ahead = true;
        recall.compare(&mut self.transaction, events).await?;
        recall.note(events.len(), now);
        Ok(())
    }

    /// Follows all that this commit adds to the recent part.
    pub(super) async fn seal_if_due(&mut self) -> Result<()> {
        let (recall, now) = (&mut *self.recall, self.now.as_millisecond());
        let is_old = recall.oldest.is_some_and(|oldest| now - oldest > RUN_AGE.as_millis() as i64);
        if recall.events >= RUN_EVENTS || is_old {
            recall.seal(&mut self.transaction, self.position, now).await?;
        }
        Ok(())
    }

    /// Gives a shopper's order lines and counts another id. `events` take the old counts back and add
    /// the new. No other process would learn of that from the log, so all of it is sealed.
    pub async fn rename_recalled(
        &mut self,
        (user_id, stand_in): (&str, &str),
        position: i64,
        events: &mut [Event],
    ) -> Result<()> {
        self.catch_up_recall().await?;
        let has_lines = self.rename_lines(user_id, stand_in, position).await?;
        if has_lines || events.iter().any(|event| event.repeat.is_some()) {
            let recall = &mut *self.recall;
            recall.is_ahead = true;
            recall.compare(&mut self.transaction, events).await?;
            recall.seal(&mut self.transaction, self.position, self.now.as_millisecond()).await?;
        }
        Ok(())
    }
}
