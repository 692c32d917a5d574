//! Notices what another program writes into a board, by reading it back: its top every time, and
//! the rest a part at a time.
//!
//! Redis has no cheaper way to tell. Keyspace notifications need a setting that is not ours to
//! change, and they and client tracking are for one node and cannot tell our own scripts' writes apart.

use scoring::{Entry, ProductKey};

use crate::{
    error::Result,
    log::Snapshot,
    redis::{Redis, RedisProblem},
};

const TOP: usize = 200;
/// Members to a command.
const CHUNK: usize = 1000;

/// Ids and scores, as Redis gives them.
pub(super) type Members = Vec<(Vec<u8>, f64)>;

/// `None` for a member that is no product.
pub(super) fn read_members(snapshot: &Snapshot, members: &Members) -> Vec<Option<Entry>> {
    snapshot.catalog.with_ids(|ids| {
        let entry = |(id, score): &(Vec<u8>, f64)| {
            Some(Entry { product: ids.key(str::from_utf8(id).ok()?)?, score: *score })
        };
        members.iter().map(entry).collect()
    })
}

/// What was written to one whole board.
#[derive(Default)]
pub(super) struct Audit {
    /// By product, two bytes of a hash of its score; 0 off the board.
    prints: Vec<u16>,
    /// The top, when it was last read.
    leaders: Vec<ProductKey>,
    /// How far below the top the next part starts.
    depth: usize,
}

fn print(score: f64) -> u16 {
    let hash = (score.to_bits().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48) as u16;
    if score > 0.0 { hash.max(1) } else { 0 }
}

impl Audit {
    /// For a board that holds exactly `entries`, in order.
    pub fn of(entries: &[Entry]) -> Self {
        let leaders = entries.iter().take(TOP).map(|entry| entry.product).collect();
        let mut audit = Self { leaders, ..Self::default() };
        audit.note(entries);
        audit
    }

    pub fn note(&mut self, written: &[Entry]) {
        let products = written.iter().map(|entry| entry.product as usize + 1).max().unwrap_or(0);
        self.prints.resize(products.max(self.prints.len()), 0);
        written.iter().for_each(|entry| self.prints[entry.product as usize] = print(entry.score));
    }

    fn was_written(&self, Entry { product, score }: Entry) -> bool {
        self.prints.get(product as usize).copied().unwrap_or(0) == print(score)
    }

    fn is_member(&self, entry: &Option<Entry>) -> bool {
        entry.is_some_and(|entry| entry.score > 0.0 && self.was_written(entry))
    }

    /// Whether the board's top, and the next `members` below it, are as they were written.
    pub async fn passes(
        &mut self,
        redis: &Redis,
        key: &str,
        snapshot: &Snapshot,
        members: usize,
    ) -> Result<bool, RedisProblem> {
        let top = read(redis, key, snapshot, 0, TOP).await?;
        let leaders: Vec<ProductKey> = top.iter().flatten().map(|entry| entry.product).collect();
        // A leader that was pushed far down is found here, long before its part comes up.
        let mut fallen = std::mem::replace(&mut self.leaders, leaders);
        fallen.retain(|product| !self.leaders.contains(product));
        if !fallen.is_empty() {
            let mut pipeline = redis::pipe();
            fallen
                .iter()
                .for_each(|&product| _ = pipeline.zscore(key, snapshot.catalog.id(product)));
            let scores: Vec<Option<f64>> = redis.query(&pipeline).await?;
            let entry =
                |(product, score): (_, Option<f64>)| Entry { product, score: score.unwrap_or(0.0) };
            if !fallen.into_iter().zip(scores).map(entry).all(|entry| self.was_written(entry)) {
                return Ok(false);
            }
        }

        let (mut part, mut left, mut has_more) = (top, members, self.leaders.len() == TOP);
        while part.iter().all(|entry| self.is_member(entry)) {
            if left == 0 || !has_more {
                return Ok(true);
            }
            let count = left.min(CHUNK);
            part = read(redis, key, snapshot, TOP + self.depth, count).await?;
            (left, has_more) = (left - count, part.len() == count);
            self.depth = if has_more { self.depth + count } else { 0 };
        }
        Ok(false)
    }

    /// Whether most of the top of a key that has lost its marker is what was written to it.
    pub async fn recognises(
        &self,
        redis: &Redis,
        key: &str,
        snapshot: &Snapshot,
    ) -> Result<bool, RedisProblem> {
        let top = read(redis, key, snapshot, 0, TOP).await?;
        Ok(2 * top.iter().filter(|entry| self.is_member(entry)).count() > top.len())
    }
}

async fn read(
    redis: &Redis,
    key: &str,
    snapshot: &Snapshot,
    first: usize,
    count: usize,
) -> Result<Vec<Option<Entry>>, RedisProblem> {
    let mut pipeline = redis::pipe();
    pipeline.zrevrange_withscores(key, first as isize, (first + count) as isize - 1);
    let (members,): (Members,) = redis.query(&pipeline).await?;
    Ok(read_members(snapshot, &members))
}
