//! Records of earlier events, in sorted runs in the store, each behind a filter in memory.

use std::collections::BTreeMap;

use foldhash::HashSet;
use store::{
    Connection, codec, random_id,
    runs::{self, Run},
};
use xorf::{BinaryFuse16, Filter};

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

/// Each run's filter, once it has been needed.
#[derive(Default)]
pub(super) struct Runs(BTreeMap<Run, Option<BinaryFuse16>>);

impl Runs {
    /// Learns which runs the store has, and keeps the filters of those that `stay`.
    pub async fn list(
        &mut self,
        connection: &mut Connection,
        stay: impl Fn(Run) -> bool,
    ) -> Result<()> {
        let known = |run| (run, self.0.remove(&run).flatten().filter(|_| stay(run)));
        self.0 = runs::all(connection).await?.into_iter().map(known).collect();
        Ok(())
    }

    /// The records of each of `keys`, from the newest run of `day` that has it and was sealed `since`.
    pub async fn find(
        &mut self,
        connection: &mut Connection,
        day: i64,
        since: i64,
        mut keys: Vec<u64>,
    ) -> Result<Vec<Record>> {
        let mut found = Vec::new();
        let wanted =
            self.0.iter_mut().rev().filter(|(run, _)| run.day == day && run.sealed_at >= since);
        for (&run, filter) in wanted.collect::<Vec<_>>() {
            if filter.is_none()
                && !keys.is_empty()
                && let Some(data) = runs::filter(connection, run).await?
            {
                let (descriptor, fingerprints) = codec::FILTER.decode(&data)?;
                *filter = Some(BinaryFuse16 { descriptor, fingerprints });
            }
            let Some(filter) = filter else { continue };
            let likely: HashSet<u64> =
                keys.iter().copied().filter(|key| filter.contains(key)).collect();
            if likely.is_empty() {
                continue;
            }
            let pages: HashSet<i64> = likely.iter().map(|&key| page_of(key, run.pages)).collect();
            let pages = runs::pages(connection, run, &Vec::from_iter(pages)).await?;
            let held = pages.iter().flat_map(|page| page.as_chunks().0);
            let before = found.len();
            found.extend(held.filter(|record| likely.contains(&key_of(record))));
            let answered: HashSet<u64> = found[before..].iter().map(key_of).collect();
            keys.retain(|key| !answered.contains(key));
        }
        Ok(found)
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
        self.0.insert(run, Some(filter));
        Ok(())
    }
}
