//! Records of earlier events, in sorted runs in the store, each behind a filter in memory.

mod groups;

use std::{collections::BTreeMap, ops::RangeInclusive, sync::Arc};

use foldhash::HashSet;
use store::{
    Connection, codec, random_id,
    runs::{self, ORDER_KEYS, Run},
};
use xorf::{BinaryFuse16, Filter};

use self::groups::Groups;
use crate::{
    error::{Error, Result},
    work::compute,
};

/// It starts with the eight bytes of a hash, which is its key.
pub(super) type Record = [u8; 16];

/// So many fit one page of SQLite's.
const PAGE_RECORDS: usize = 220;

pub(super) fn key_of(record: &Record) -> u64 {
    (u128::from_be_bytes(*record) >> 64) as u64
}

/// Hashes are even, so their order alone tells the page.
fn page_of(key: u64, pages: i64) -> i64 {
    ((u128::from(key) * pages as u128) >> 64) as i64
}

#[derive(Default)]
pub(super) struct Runs {
    /// Each run's filter, once it has been needed.
    filters: BTreeMap<Run, Option<BinaryFuse16>>,
    /// By day.
    groups: BTreeMap<i64, Groups>,
}

impl Runs {
    /// Learns which runs the store has, and keeps the filters of those that `stay`.
    pub async fn list(
        &mut self,
        connection: &mut Connection,
        stay: impl Fn(Run) -> bool,
    ) -> Result<()> {
        let known = |run| (run, self.filters.remove(&run).flatten().filter(|_| stay(run)));
        self.filters = runs::all(connection).await?.into_iter().map(known).collect();
        let stays = |run: &Run| self.filters.contains_key(run) && stay(*run);
        self.groups.retain(|_, groups| groups.keep_only(stays));
        Ok(())
    }

    /// The records of `keys` in the runs of `day` that were sealed `since`. A key's order lines add
    /// up over the runs; of its other records, only the newest run's hold.
    pub async fn find(
        &mut self,
        connection: &mut Connection,
        day: i64,
        since: i64,
        keys: &[u64],
    ) -> Result<Vec<Record>> {
        let mut runs = self.of_day(day);
        runs.retain(|run| run.sealed_at >= since);
        let sifted = self.sift(connection, &runs, keys).await?;
        let (mut found, mut answered) = (Vec::new(), HashSet::default());
        for run in runs.into_iter().rev() {
            let keys = sifted.get(&run).map_or(keys, |passing| &passing[..]).iter().copied();
            let open: Vec<u64> = keys.filter(|key| !answered.contains(key)).collect();
            let records = self.find_in(connection, run, &open).await?;
            if day != ORDER_KEYS {
                answered.extend(records.iter().map(key_of));
            }
            found.extend(records);
        }
        Ok(found)
    }

    /// The records of a narrow range of keys. No filter can tell, so it reads a page of each run.
    pub async fn find_between(
        &self,
        connection: &mut Connection,
        day: i64,
        keys: RangeInclusive<u64>,
    ) -> Result<Vec<Record>> {
        let mut found = Vec::new();
        for run in self.of_day(day) {
            let pages = page_of(*keys.start(), run.pages)..=page_of(*keys.end(), run.pages);
            found.extend(read(connection, run, pages, |key| keys.contains(&key)).await?);
        }
        Ok(found)
    }

    fn of_day(&self, day: i64) -> Vec<Run> {
        self.filters.keys().copied().filter(|run| run.day == day).collect()
    }

    /// [`Groups::sift`] for `runs` of one day, after adding one of them to a group if that is due.
    async fn sift(
        &mut self,
        connection: &mut Connection,
        runs: &[Run],
        keys: &[u64],
    ) -> Result<BTreeMap<Run, Arc<[u64]>>> {
        let Some(first) = runs.first() else { return Ok(BTreeMap::new()) };
        let groups = self.groups.entry(first.day).or_default();
        if let Some(run) = groups.due(runs, keys.len()) {
            let records = read(connection, run, 0..run.pages, |_| true).await?;
            let group = groups.take_for(run, runs);
            groups.put(compute(move || group.with(run, records.iter().map(key_of))).await);
        }
        Ok(groups.sift(keys))
    }

    async fn find_in(
        &mut self,
        connection: &mut Connection,
        run: Run,
        keys: &[u64],
    ) -> Result<Vec<Record>> {
        let filter = self.filters.entry(run).or_default();
        if filter.is_none()
            && !keys.is_empty()
            && let Some(data) = runs::filter(connection, run).await?
        {
            let (descriptor, fingerprints) = codec::FILTER.decode(&data)?;
            *filter = Some(BinaryFuse16 { descriptor, fingerprints });
        }
        let is_likely = |key: &u64| filter.as_ref().is_some_and(|filter| filter.contains(key));
        let likely: HashSet<u64> = keys.iter().copied().filter(is_likely).collect();
        if likely.is_empty() {
            return Ok(Vec::new());
        }
        let pages: HashSet<i64> = likely.iter().map(|&key| page_of(key, run.pages)).collect();
        read(connection, run, pages, |key| likely.contains(&key)).await
    }

    pub async fn add(
        &mut self,
        connection: &mut Connection,
        day: i64,
        (position, sealed_at): (i64, i64),
        mut records: Vec<Record>,
    ) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let pages = records.len().div_ceil(PAGE_RECORDS) as i64;
        let (filled, filter) = compute(move || {
            records.sort_unstable_by_key(key_of);
            let mut keys: Vec<u64> = records.iter().map(key_of).collect();
            keys.dedup();
            let page = |record: &Record| page_of(key_of(record), pages);
            let filled = records.chunk_by(|a, b| page(a) == page(b));
            let filled = filled.map(|records| (page(&records[0]), records.as_flattened().to_vec()));
            (filled.collect(), BinaryFuse16::try_from(&keys))
        })
        .await;
        let filter = filter.map_err(|problem| Error::Store(problem.to_owned()))?;
        let run = Run { day, position, id: random_id(), sealed_at, pages };
        let encoded = codec::FILTER.encode(&(&filter.descriptor, &filter.fingerprints));
        runs::add(connection, run, encoded, filled).await?;
        self.filters.insert(run, Some(filter));
        Ok(())
    }
}

async fn read(
    connection: &mut Connection,
    run: Run,
    pages: impl IntoIterator<Item = i64>,
    is_wanted: impl Fn(u64) -> bool,
) -> Result<Vec<Record>> {
    let pages = runs::pages(connection, run, &Vec::from_iter(pages)).await?;
    let held = pages.iter().flat_map(|page| page.as_chunks().0);
    Ok(held.copied().filter(|record| is_wanted(key_of(record))).collect())
}
