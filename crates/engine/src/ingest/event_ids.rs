//! Remembers event ids: recent ones in a set, older ones in sorted runs in the store, each behind
//! a filter in memory. The set is rebuilt from the log, so both survive any crash.

use std::collections::{BTreeMap, btree_map::Entry};

use foldhash::HashSet;
use jiff::SignedDuration;
use store::{
    Connection, codec,
    event_ids::{self, Run},
    events::Batches,
};
use xorf::{BinaryFuse16, Filter};

use crate::{
    error::{Error, Result},
    log::{Write, next_commits},
    work::compute,
};

/// An event's [identity](crate::Event::identity).
type Hash = [u8; 16];

/// The set becomes a run after this many events, whose ids its table holds without growing, or at
/// this age. A restart reads no more of the log than that.
const RUN_EVENTS: usize = 1_700_000;
const RUN_AGE: SignedDuration = SignedDuration::from_hours(6);
const PAGE_IDS: usize = 900;

pub(super) struct EventIds {
    memory: SignedDuration,
    recent: HashSet<Hash>,
    /// How many events `recent` covers, with an id or not.
    events: usize,
    /// When the first of them arrived, in milliseconds.
    oldest: Option<i64>,
    /// `recent` holds the ids of the log positions after the first, up to the second.
    covers: Option<(i64, i64)>,
    runs: BTreeMap<Run, BinaryFuse16>,
}

fn prefix(hash: &Hash) -> u64 {
    (u128::from_be_bytes(*hash) >> 64) as u64
}

/// Hashes are even, so their order alone tells the page.
fn page_of(hash: &Hash, pages: i64) -> i64 {
    ((u128::from(prefix(hash)) * pages as u128) >> 64) as i64
}

impl EventIds {
    pub fn new(memory: SignedDuration) -> Self {
        Self {
            memory,
            recent: HashSet::default(),
            events: 0,
            oldest: None,
            covers: None,
            runs: BTreeMap::new(),
        }
    }

    pub fn is_recent(&self, hash: Hash) -> bool {
        self.recent.contains(&hash)
    }

    /// Notes an event that is being stored.
    pub fn remember(&mut self, hash: Option<Hash>, received_at: i64) {
        self.recent.extend(hash);
        self.events += 1;
        self.oldest.get_or_insert(received_at);
    }

    /// Has the next [`Self::catch_up`] read everything unsealed afresh.
    pub fn forget_recent(&mut self) {
        self.covers = None;
    }

    /// Learns the ids of commits that this task did not make. Returns whether that took runs, which
    /// `write` must then commit.
    pub async fn catch_up(&mut self, write: &mut Write<'_>) -> Result<bool> {
        let (head, expired) = (write.head, (write.now - self.memory).as_millisecond());
        let mut batches = Batches { through: head.position, ..Batches::all_after(head.ids_sealed) };
        match self.covers {
            Some((sealed, known)) if sealed == head.ids_sealed => batches.after = known,
            _ => {
                self.load_runs(write.side_sql(), expired).await?;
                self.recent.clear();
                (self.events, self.oldest) = (0, None);
                batches.skip_received_before(write.side_sql(), expired).await?;
            }
        }
        self.covers = Some((head.ids_sealed, head.position));
        self.runs.retain(|run, _| run.sealed_at >= expired);
        let mut has_sealed = false;
        while let Some(commits) = next_commits(write.side_sql(), &mut batches).await? {
            for commit in commits {
                commit
                    .events
                    .iter()
                    .for_each(|it| self.remember(it.identity(), commit.received_at));
                if self.events >= RUN_EVENTS {
                    self.seal(write.side_sql(), commit.position, commit.received_at).await?;
                    has_sealed = true;
                }
            }
        }
        Ok(has_sealed)
    }

    async fn load_runs(&mut self, connection: &mut Connection, expired: i64) -> Result<()> {
        let stored = event_ids::runs_since(connection, expired).await?;
        // A run whose commit failed is not among them.
        self.runs.retain(|run, _| stored.contains(run));
        for run in stored {
            if let Entry::Vacant(unknown) = self.runs.entry(run)
                && let Some(data) = event_ids::filter(connection, run).await?
            {
                let (descriptor, fingerprints) = codec::FILTER.decode(&data)?;
                unknown.insert(BinaryFuse16 { descriptor, fingerprints });
            }
        }
        Ok(())
    }

    /// Those of `hashes` that are in a run.
    pub async fn among_sealed(
        &self,
        connection: &mut Connection,
        hashes: Vec<Hash>,
    ) -> Result<HashSet<Hash>> {
        let mut found = HashSet::default();
        for (&run, filter) in &self.runs {
            let suspects: HashSet<&Hash> =
                hashes.iter().filter(|hash| filter.contains(&prefix(hash))).collect();
            if suspects.is_empty() {
                continue;
            }
            let pages: HashSet<i64> =
                suspects.iter().map(|hash| page_of(hash, run.pages)).collect();
            let pages = event_ids::pages(connection, run, &Vec::from_iter(pages)).await?;
            let held = pages.iter().flat_map(|page| page.as_chunks().0);
            found.extend(held.filter(|hash| suspects.contains(hash)));
        }
        Ok(found)
    }

    /// Notes that the set covers `write`'s commit, and turns it into a run there if it is due.
    pub async fn include(&mut self, write: &mut Write<'_>) -> Result<()> {
        let (position, now) = (write.position, write.now.as_millisecond());
        self.covers = self.covers.map(|(sealed, _)| (sealed, position));
        let is_old = self.oldest.is_some_and(|oldest| now - oldest > RUN_AGE.as_millis() as i64);
        if self.events >= RUN_EVENTS || is_old {
            self.seal(write.side_sql(), position, now).await?;
        }
        Ok(())
    }

    /// Turns the set, which holds the ids up to `position`, into a run.
    async fn seal(&mut self, connection: &mut Connection, position: i64, now: i64) -> Result<()> {
        let mut hashes: Vec<Hash> = self.recent.drain().collect();
        if !hashes.is_empty() {
            let pages = hashes.len().div_ceil(PAGE_IDS) as i64;
            let (filled, filter) = compute(move || {
                hashes.sort_unstable_by_key(prefix);
                let mut prefixes: Vec<u64> = hashes.iter().map(prefix).collect();
                prefixes.dedup();
                let filled = (hashes.chunk_by(|a, b| page_of(a, pages) == page_of(b, pages)))
                    .map(|page| (page_of(&page[0], pages), page.as_flattened().to_vec()));
                (filled.collect(), BinaryFuse16::try_from(&prefixes))
            })
            .await;
            let filter = filter.map_err(|problem| Error::Store(problem.to_owned()))?;
            let run = Run { number: position, sealed_at: now, pages };
            let encoded = codec::FILTER.encode(&(&filter.descriptor, &filter.fingerprints));
            event_ids::add_run(connection, run, encoded, filled).await?;
            self.runs.insert(run, filter);
        }
        event_ids::set_sealed(connection, position).await?;
        self.covers = self.covers.map(|(_, known)| (position, known));
        (self.events, self.oldest) = (0, None);
        Ok(())
    }
}
