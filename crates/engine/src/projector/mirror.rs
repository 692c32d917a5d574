//! One board in Redis: its sorted set, and a marker in the same Cluster slot that vouches for it.
//!
//! Every write is a script that first checks the marker, so a write lands only on the very board
//! that its author last saw. A flush, a failover, an eviction, a newer writer and this writer's own
//! timed-out commands all show as a mismatch.

pub(crate) mod shelf;

use std::sync::LazyLock;

use jiff::SignedDuration;
use redis::{Pipeline, Script};
use scoring::{Entry, Formula};

use crate::{
    Engine, Error, Redis, RedisProblem, Snapshot, lease::Lease, random_token, store::codec,
};

/// Members to a command: a millisecond or two of Redis's time.
const CHUNK: usize = 400;
const CHUNKS_PER_TRIP: usize = 25;
/// What a crashed writer's half-built set lives.
const STAGING_SECONDS: i64 = 300;

/// KEYS: board, marker. ARGV: token, store, "generated" or "", lifetime.
static CLAIM: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local token, store, generated, seen, formula, position, count = unpack(redis.call('HMGET', KEYS[2],
             'token', 'store', 'generated', 'seen', 'formula', 'position', 'count'))
         local now = redis.call('TIME')[1]
         if store and store ~= ARGV[2] then
             if now - seen < 4 or (ARGV[3] ~= '' and generated == '') then return {'taken', '', ''} end
             formula = false
         end
         redis.call('HSET', KEYS[2], 'token', ARGV[1], 'step', 0, 'store', ARGV[2], 'generated', ARGV[3], 'seen', now)
         redis.call('PEXPIRE', KEYS[2], ARGV[4])
         if token then redis.call('UNLINK', KEYS[2] .. ':' .. token) end
         if formula and tonumber(count) == redis.call('ZCARD', KEYS[1]) then return {'whole', formula, position} end
         redis.call('HDEL', KEYS[2], 'formula')
         return {'unknown', '', ''}",
    )
});

/// Both writes. KEYS: board, marker. ARGV: token, step, lifetime, position, formula, then their own.
fn checked_write(body: &str) -> Script {
    Script::new(&format!(
        "local token, step, count = unpack(redis.call('HMGET', KEYS[2], 'token', 'step', 'count'))
         if token ~= ARGV[1] or step ~= ARGV[2] then return 0 end
         {body}
         redis.call('HSET', KEYS[2], 'step', step + 1, 'position', ARGV[4], 'formula', ARGV[5],
             'count', redis.call('ZCARD', KEYS[1]), 'seen', redis.call('TIME')[1])
         redis.call('PEXPIRE', KEYS[1], ARGV[3])
         redis.call('PEXPIRE', KEYS[2], ARGV[3])
         return 1"
    ))
}

/// Its own ARGV: how many arguments are for ZADD, those, and the members to remove.
static UPDATE: LazyLock<Script> = LazyLock::new(|| {
    checked_write(
        "if tonumber(count) ~= redis.call('ZCARD', KEYS[1]) then return 0 end
         local last = 6 + ARGV[6]
         if last > 6 then redis.call('ZADD', KEYS[1], unpack(ARGV, 7, last)) end
         if #ARGV > last then redis.call('ZREM', KEYS[1], unpack(ARGV, last + 1)) end",
    )
});

/// KEYS[3] is the staged set, and its own ARGV that set's size. `RENAME` alone would free the old
/// set while Redis waits.
static SWAP: LazyLock<Script> = LazyLock::new(|| {
    checked_write(
        "if tonumber(ARGV[6]) ~= redis.call('ZCARD', KEYS[3]) then return 0 end
         redis.call('UNLINK', KEYS[1])
         if ARGV[6] ~= '0' then redis.call('RENAME', KEYS[3], KEYS[1]) end",
    )
});

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("The board in Redis is no longer the one that was written.")]
    Changed,
    #[error("Another store is using the same Redis keys; give one of them a --redis-prefix.")]
    Taken,
    #[error("Another instance has taken over.")]
    NotLeading,
    #[error(transparent)]
    Redis(#[from] RedisProblem),
    #[error(transparent)]
    Engine(#[from] Error),
}

/// The right to write one board. After any fault it must be claimed again.
pub(crate) struct Mirror {
    redis: Redis,
    key: String,
    token: String,
    step: u64,
    holds: Option<(String, i64)>,
}

/// A shelf's key ends in a hash tag of its own; any other key is its own tag.
fn marker_key(key: &str) -> String {
    if key.ends_with('}') { format!("{key}#marker") } else { format!("{{{key}}}:marker") }
}

/// Names a formula in a marker, the same in every process.
pub(crate) fn formula_mark(formula: &Formula) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&codec::encode(formula)))
}

pub(crate) async fn remove(redis: &Redis, key: &str) -> Result<(), RedisProblem> {
    redis.query(redis::pipe().unlink(&[key, &marker_key(key)]).ignore()).await
}

impl Mirror {
    /// Shuts every earlier writer out, and only then confirms the lease: an instance that lost the
    /// lease while stalled either fails here, or has its token replaced by its successor's.
    pub async fn claim(
        engine: &Engine,
        redis: &Redis,
        lease: &Lease,
        key: &str,
        lifetime: SignedDuration,
    ) -> Result<Self, Fault> {
        let token = random_token();
        let mut claim = CLAIM.key(key);
        claim.key(marker_key(key)).arg(&token).arg(&engine.store.id);
        claim
            .arg(if engine.settings().is_generated() { "generated" } else { "" })
            .arg(milliseconds(lifetime));
        let (state, formula, position): (String, String, String) = redis.invoke(&claim).await?;
        if state == "taken" {
            return Err(Fault::Taken);
        }
        if !lease.is_held().await? {
            return Err(Fault::NotLeading);
        }
        // The board's last writer may have seen more of the log.
        engine.refresh().await?;
        let holds = position.parse().ok().map(|position| (formula, position));
        Ok(Self { redis: redis.clone(), key: key.to_owned(), token, step: 0, holds })
    }

    /// The [`formula_mark`] and log position of the board in Redis, if it is whole.
    pub fn holds(&self) -> Option<(&str, i64)> {
        self.holds.as_ref().map(|(formula, position)| (formula.as_str(), *position))
    }

    /// Brings a whole board up to `snapshot`, given the score of every product that may have changed.
    pub async fn update(
        &mut self,
        snapshot: &Snapshot,
        scores: &[Entry],
        lifetime: SignedDuration,
    ) -> Result<(), Fault> {
        let (formula, before) = self.holds.clone().ok_or(Fault::Changed)?;
        let mut rest = scores;
        loop {
            let some = rest.split_off(..CHUNK.min(rest.len())).unwrap_or_default();
            let position = if rest.is_empty() { snapshot.position } else { before };
            let (on, off): (Vec<&Entry>, Vec<&Entry>) =
                some.iter().partition(|entry| entry.score > 0.0);
            self.write(&UPDATE, &formula, position, lifetime, |call| {
                snapshot.catalog.with_ids(|ids| {
                    call.arg(2 * on.len());
                    on.iter()
                        .for_each(|entry| _ = call.arg(entry.score).arg(ids.id(entry.product)));
                    off.iter().for_each(|entry| _ = call.arg(ids.id(entry.product)));
                });
            })
            .await?;
            if rest.is_empty() {
                return Ok(());
            }
        }
    }

    /// Builds a whole board beside the old one, and swaps it in at once. Redis loads `entries`
    /// fastest in order.
    pub async fn replace(
        &mut self,
        snapshot: &Snapshot,
        formula: &Formula,
        entries: &[Entry],
        lifetime: SignedDuration,
    ) -> Result<(), Fault> {
        let staging = format!("{}:{}", marker_key(&self.key), self.token);
        let build = async {
            for trip in entries.chunks(CHUNK * CHUNKS_PER_TRIP) {
                let mut pipeline = redis::pipe();
                for (number, some) in trip.chunks(CHUNK).enumerate() {
                    let add = pipeline.cmd("ZADD").arg(&staging);
                    snapshot.catalog.with_ids(|ids| {
                        some.iter().for_each(|it| _ = add.arg(it.score).arg(ids.id(it.product)))
                    });
                    add.ignore();
                    if number == 0 {
                        pipeline.expire(&staging, STAGING_SECONDS).ignore();
                    }
                }
                self.redis.query::<()>(&pipeline).await?;
            }
            let add_own =
                |call: &mut redis::ScriptInvocation| _ = call.key(&staging).arg(entries.len());
            self.write(&SWAP, &formula_mark(formula), snapshot.position, lifetime, add_own).await
        };
        let outcome = build.await;
        if outcome.is_err() {
            _ = self.redis.query::<()>(redis::pipe().unlink(&staging).ignore()).await;
        }
        outcome
    }

    async fn write(
        &mut self,
        script: &Script,
        formula: &str,
        position: i64,
        lifetime: SignedDuration,
        add_own: impl FnOnce(&mut redis::ScriptInvocation),
    ) -> Result<(), Fault> {
        let mut call = script.key(&self.key);
        call.key(marker_key(&self.key)).arg(&self.token).arg(self.step);
        add_own(call.arg(milliseconds(lifetime)).arg(position).arg(formula));
        if !self.redis.invoke::<bool>(&call).await? {
            return Err(Fault::Changed);
        }
        (self.step, self.holds) = (self.step + 1, Some((formula.to_owned(), position)));
        Ok(())
    }
}

fn milliseconds(lifetime: SignedDuration) -> i64 {
    (lifetime.as_millis() as i64).max(1)
}

/// What a marker says of a board that it vouches for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vouched {
    pub position: i64,
    pub count: usize,
}

/// Reads a board together with its marker: `reads` adds commands whose answers come back in order.
/// `None` if the board is missing, partial, or of another store or formula.
pub(crate) async fn read(
    engine: &Engine,
    redis: &Redis,
    key: &str,
    formula: &Formula,
    reads: impl FnOnce(&mut Pipeline),
) -> Result<Option<(Vouched, Vec<redis::Value>)>, RedisProblem> {
    let mut pipeline = redis::pipe();
    pipeline
        .atomic()
        .cmd("HMGET")
        .arg(marker_key(key))
        .arg(&["store", "formula", "position", "count"])
        .zcard(key);
    reads(&mut pipeline);
    let mut answers = redis.query::<Vec<redis::Value>>(&pipeline).await?.into_iter();
    let marker = answers
        .next()
        .and_then(|it| redis::from_redis_value::<(String, String, i64, usize)>(it).ok());
    let size = answers.next().and_then(|it| redis::from_redis_value::<usize>(it).ok());
    Ok(marker
        .filter(|(store, mark, _, count)| {
            *store == engine.store.id && *mark == formula_mark(formula) && size == Some(*count)
        })
        .map(|(_, _, position, count)| (Vouched { position, count }, answers.collect())))
}
