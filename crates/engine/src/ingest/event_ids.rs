//! Remembers event ids: recent ones in a set, older ones in sorted runs in the store, each behind
//! a filter in memory. The set is rebuilt from the log, so both survive any crash.

use std::collections::{BTreeMap, btree_map::Entry};

use foldhash::HashSet;
use jiff::{SignedDuration, Timestamp};
use sqlx::{AnyConnection, AssertSqlSafe};
use xorf::{BinaryFuse16, Filter};

use crate::{
    Error, Result, compute,
    store::{blocks::placeholders, codec, events::Batches},
    write::Write,
};

/// A 128-bit hash of an id.
type Hash = [u8; 16];

/// The set becomes a run at this size, which its table holds without growing, or at this age.
const RUN_IDS: usize = 1_700_000;
const RUN_AGE: SignedDuration = SignedDuration::from_hours(6);
const PAGE_IDS: usize = 900;

pub(super) struct EventIds {
    memory: SignedDuration,
    recent: HashSet<Hash>,
    /// When the first of `recent` arrived, in milliseconds.
    oldest: Option<i64>,
    /// `recent` holds the ids of the log positions after the first, up to the second.
    covers: Option<(i64, i64)>,
    runs: BTreeMap<i64, Run>,
}

struct Run {
    sealed_at: i64,
    pages: i64,
    filter: BinaryFuse16,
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
            oldest: None,
            covers: None,
            runs: BTreeMap::new(),
        }
    }

    pub fn is_recent(&self, hash: Hash) -> bool {
        self.recent.contains(&hash)
    }

    pub fn remember(&mut self, hash: Hash, now: Timestamp) {
        self.recent.insert(hash);
        self.oldest.get_or_insert(now.as_millisecond());
    }

    /// Has the next [`Self::catch_up`] read everything unsealed afresh.
    pub fn forget_recent(&mut self) {
        self.covers = None;
    }

    /// Learns the ids of commits that this task did not make.
    pub async fn catch_up(&mut self, write: &mut Write<'_>) -> Result<()> {
        let (head, expired) = (write.head, (write.now - self.memory).as_millisecond());
        let known = match self.covers {
            Some((sealed, known)) if sealed == head.ids_sealed => known,
            _ => {
                self.load_runs(write.side_sql(), expired).await?;
                self.recent.clear();
                self.oldest = None;
                head.ids_sealed
            }
        };
        if known < head.position {
            Batches::all_after(known)
                .each(write.side_sql(), |batch| {
                    self.recent.extend(batch.events.iter().filter_map(|event| event.id));
                    self.oldest.get_or_insert(batch.received_at);
                })
                .await?;
        }
        self.covers = Some((head.ids_sealed, head.position));
        self.runs.retain(|_, run| run.sealed_at >= expired);
        Ok(())
    }

    async fn load_runs(&mut self, connection: &mut AnyConnection, expired: i64) -> Result<()> {
        let stored: Vec<(i64, i64, i64)> =
            sqlx::query_as("SELECT run, sealed_at, pages FROM event_id_runs WHERE sealed_at >= $1")
                .bind(expired)
                .fetch_all(&mut *connection)
                .await?;
        // A run whose commit failed is not among them.
        self.runs.retain(|run, known| stored.contains(&(*run, known.sealed_at, known.pages)));
        for (run, sealed_at, pages) in stored {
            if let Entry::Vacant(unknown) = self.runs.entry(run) {
                let query =
                    sqlx::query_scalar("SELECT data FROM event_id_runs WHERE run = $1").bind(run);
                let data: Vec<u8> = query.fetch_one(&mut *connection).await?;
                let (descriptor, fingerprints) = codec::decode(&data)?;
                unknown.insert(Run {
                    sealed_at,
                    pages,
                    filter: BinaryFuse16 { descriptor, fingerprints },
                });
            }
        }
        Ok(())
    }

    /// Those of `hashes` that are in a run.
    pub async fn among_sealed(
        &self,
        connection: &mut AnyConnection,
        hashes: Vec<Hash>,
    ) -> Result<HashSet<Hash>> {
        let mut found = HashSet::default();
        for (number, run) in &self.runs {
            let suspects: HashSet<&Hash> =
                hashes.iter().filter(|hash| run.filter.contains(&prefix(hash))).collect();
            if suspects.is_empty() {
                continue;
            }
            let pages: HashSet<i64> =
                suspects.iter().map(|hash| page_of(hash, run.pages)).collect();
            let pages = pages.iter().map(i64::to_string).collect::<Vec<_>>().join(",");
            let sql = format!(
                "SELECT data FROM event_id_pages WHERE run = {number} AND page IN ({pages})"
            );
            let pages: Vec<Vec<u8>> = sqlx::query_scalar(AssertSqlSafe(sql))
                .persistent(false)
                .fetch_all(&mut *connection)
                .await?;
            found.extend(
                pages
                    .iter()
                    .flat_map(|page| page.as_chunks().0)
                    .filter(|hash| suspects.contains(hash)),
            );
        }
        Ok(found)
    }

    /// Notes that the set covers `write`'s commit, and turns it into a run there if it is due.
    pub async fn include(&mut self, write: &mut Write<'_>) -> Result<()> {
        let (position, now) = (write.position, write.now.as_millisecond());
        self.covers = Some((write.head.ids_sealed, position));
        let is_old = self.oldest.is_some_and(|oldest| now - oldest > RUN_AGE.as_millis() as i64);
        if self.recent.len() < RUN_IDS && !is_old {
            return Ok(());
        }
        if !self.recent.is_empty() {
            let run = seal(write.side_sql(), position, now, self.recent.drain().collect()).await?;
            self.runs.insert(position, run);
        }
        sqlx::query("UPDATE head SET ids_sealed = $1")
            .bind(position)
            .execute(write.side_sql())
            .await?;
        (self.covers, self.oldest) = (Some((position, position)), None);
        Ok(())
    }
}

async fn seal(
    connection: &mut AnyConnection,
    run: i64,
    sealed_at: i64,
    mut hashes: Vec<Hash>,
) -> Result<Run> {
    let pages = hashes.len().div_ceil(PAGE_IDS) as i64;
    let (hashes, filter) = compute(move || {
        hashes.sort_unstable_by_key(prefix);
        let mut prefixes: Vec<u64> = hashes.iter().map(prefix).collect();
        prefixes.dedup();
        (hashes, BinaryFuse16::try_from(&prefixes))
    })
    .await;
    let filter = filter.map_err(|problem| Error::Store(problem.to_owned()))?;
    let insert = sqlx::query(
        "INSERT INTO event_id_runs (run, sealed_at, pages, data) VALUES ($1, $2, $3, $4)",
    );
    insert
        .bind(run)
        .bind(sealed_at)
        .bind(pages)
        .bind(codec::encode(&(&filter.descriptor, &filter.fingerprints)))
        .execute(&mut *connection)
        .await?;

    let filled: Vec<&[Hash]> =
        hashes.chunk_by(|a, b| page_of(a, pages) == page_of(b, pages)).collect();
    for some in filled.chunks(32) {
        let sql = format!(
            "INSERT INTO event_id_pages (run, page, data) VALUES {}",
            placeholders(some.len(), 3)
        );
        let insert = some.iter().fold(sqlx::query(AssertSqlSafe(sql)), |insert, page| {
            insert.bind(run).bind(page_of(&page[0], pages)).bind(page.as_flattened().to_vec())
        });
        insert.execute(&mut *connection).await?;
    }
    Ok(Run { sealed_at, pages, filter })
}
