//! Coarse filters that each stand for many runs, so that a new key is tried against a few filters
//! however many runs have gathered. They are in memory only, and a run in none is asked itself.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use fastbloom::BloomFilter;
use store::runs::Run;

use super::PAGE_RECORDS;

/// With fewer runs of one kind than this, a group saves nothing.
const LEAST_RUNS: usize = 4;
/// Adding a record to a group costs about as much as trying so many keys against its run.
const TRIES_A_RECORD: usize = 8;
/// A group leaves memory only with its last run, so it is no larger than this.
const MOST_RECORDS: usize = 64_000_000;
/// One new key in a hundred passes a full group.
const BITS_A_RECORD: usize = 10;
const HASHES: u32 = 5;

/// Those of the runs of one day.
#[derive(Default)]
pub(super) struct Groups {
    groups: Vec<Group>,
    /// How often a key has been tried against a run that is in no group.
    tries: usize,
}

pub(super) struct Group {
    runs: BTreeSet<Run>,
    /// How many more records it has room for.
    room: usize,
    filter: BloomFilter,
}

fn most_records(run: &Run) -> usize {
    run.pages as usize * PAGE_RECORDS
}

impl Groups {
    /// Returns whether any is left.
    pub fn keep_only(&mut self, stays: impl Fn(&Run) -> bool) -> bool {
        self.groups.retain_mut(|group| {
            group.runs.retain(&stays);
            !group.runs.is_empty()
        });
        !self.groups.is_empty()
    }

    /// For each run that is in a group, those of `keys` that the group may have.
    pub fn sift(&self, keys: &[u64]) -> BTreeMap<Run, Arc<[u64]>> {
        let mut sifted = BTreeMap::new();
        for Group { runs, filter, .. } in &self.groups {
            let passing: Arc<[u64]> =
                keys.iter().copied().filter(|&key| filter.contains_hash(key)).collect();
            sifted.extend(runs.iter().map(|&run| (run, passing.clone())));
        }
        sifted
    }

    /// Notes that so many `keys` are tried against `runs`. Returns the oldest that is in no group,
    /// once trying has cost as much as adding it would.
    pub fn due(&mut self, runs: &[Run], keys: usize) -> Option<Run> {
        let is_alone = |run: &&Run| !self.groups.iter().any(|group| group.runs.contains(run));
        let alone: Vec<&Run> = runs.iter().filter(is_alone).collect();
        let &oldest = alone.first().filter(|_| runs.len() >= LEAST_RUNS)?;
        self.tries += keys * alone.len();
        (self.tries >= TRIES_A_RECORD * most_records(oldest)).then(|| {
            self.tries = 0;
            *oldest
        })
    }

    /// Takes out the group that `run` is to join. A new one has room for as much as all `runs` hold.
    pub fn take_for(&mut self, run: Run, runs: &[Run]) -> Group {
        self.groups.pop_if(|last| last.room >= most_records(&run)).unwrap_or_else(|| {
            let all: usize = runs.iter().map(most_records).sum();
            let room = all.min(MOST_RECORDS).max(most_records(&run));
            let filter = BloomFilter::with_num_bits(BITS_A_RECORD * room).hashes(HASHES);
            Group { runs: BTreeSet::new(), room, filter }
        })
    }

    pub fn put(&mut self, group: Group) {
        self.groups.push(group);
    }
}

impl Group {
    /// `keys` are all that `run` has.
    pub fn with(mut self, run: Run, keys: impl Iterator<Item = u64>) -> Self {
        keys.for_each(|key| _ = self.filter.insert_hash(key));
        self.runs.insert(run);
        self.room -= most_records(&run);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::work::stamp_of;

    #[test]
    fn a_thousand_runs_come_to_a_few_groups_that_lose_no_key() {
        let keys_of = |run: i64| (0..PAGE_RECORDS).map(move |number| stamp_of((run, number)));
        let (mut groups, mut runs) = (Groups::default(), Vec::new());
        for position in 0..1000 {
            runs.push(Run { day: 0, position, id: position, sealed_at: 0, pages: 1 });
            while let Some(run) = groups.due(&runs, 10_000) {
                let group = groups.take_for(run, &runs).with(run, keys_of(run.id));
                groups.put(group);
            }
        }
        assert!(groups.groups.len() <= 10);
        for run in runs.iter().step_by(37) {
            assert_eq!(groups.sift(&Vec::from_iter(keys_of(run.id)))[run].len(), PAGE_RECORDS);
        }
        let strangers = groups.sift(&Vec::from_iter((1000..1020).flat_map(keys_of)));
        assert_eq!(strangers.len(), 1000);
        assert!(strangers.values().all(|passing| passing.len() < 20 * PAGE_RECORDS / 50));
        assert!(!groups.keep_only(|_| false));
    }
}
