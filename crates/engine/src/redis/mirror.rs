//! One board in Redis: its sorted set, and a marker in the same Cluster slot that vouches for it.
//!
//! Every write is a script that first checks the marker, so a write lands only on the very board
//! that its author last saw. A flush, a failover, an eviction, a newer writer and this writer's own
//! timed-out commands all show as a mismatch. A key that no marker accounts for is another
//! program's, and is neither replaced nor removed.

use std::sync::LazyLock;

use jiff::SignedDuration;
use redis::{Pipeline, Script, Value};
use scoring::{BoardSpec, Entry};
use store::random_token;

use super::projector::Projector;
use crate::{
    error::{Error, Result},
    log::{Engine, Snapshot},
    redis::{Redis, RedisProblem, segment_mirror},
};

/// Members to a command: a millisecond or two of Redis's time.
pub(super) const CHUNK: usize = 400;
const CHUNKS_PER_TRIP: usize = 25;
/// What a crashed writer's half-built set lives.
const STAGING_SECONDS: i64 = 300;

/// Goes before every script. KEYS: board, marker.
const PRELUDE: &str = "
    local function is_foreign()
        local count = redis.call('HGET', KEYS[2], 'count')
        local kind = redis.call('TYPE', KEYS[1]).ok
        return kind ~= 'none' and (kind ~= 'zset' or not count or count == '0')
    end";

static IS_FOREIGN: LazyLock<Script> =
    LazyLock::new(|| Script::new(&format!("{PRELUDE} return is_foreign()")));

/// ARGV: token, store, "generated" or "", lifetime, whether to take a foreign key over, and this
/// writer's last token. Returns the state, the token that it replaced, and what the board holds.
static CLAIM: LazyLock<Script> = LazyLock::new(|| {
    Script::new(&format!(
        "{PRELUDE}
         local token, store, generated, seen, formula, position, count = unpack(redis.call('HMGET', KEYS[2],
             'token', 'store', 'generated', 'seen', 'formula', 'position', 'count'))
         local now = redis.call('TIME')[1]
         if store and store ~= ARGV[2] then
             if now - seen < 4 or (ARGV[3] ~= '' and generated == '') then return {{'taken', '', '', ''}} end
             formula = false
         end
         if is_foreign() then
             if ARGV[5] ~= '1' then return {{'foreign', '', '', ''}} end
             if redis.call('TYPE', KEYS[1]).ok ~= 'zset' then redis.call('UNLINK', KEYS[1]) end
             redis.call('HSET', KEYS[2], 'count', redis.call('ZCARD', KEYS[1]))
             formula = false
         end
         redis.call('HSET', KEYS[2], 'token', ARGV[1], 'step', 0, 'store', ARGV[2], 'generated', ARGV[3], 'seen', now)
         redis.call('PEXPIRE', KEYS[2], ARGV[4])
         if not formula or tonumber(count) ~= redis.call('ZCARD', KEYS[1]) then
             redis.call('HDEL', KEYS[2], 'formula')
         elseif token == ARGV[6] then
             return {{'ours', token, formula, position}}
         end
         return {{'unknown', token or '', '', ''}}"
    ))
});

/// KEYS from 3 on are the boards that the marker lists. ARGV: store.
static REMOVE: LazyLock<Script> = LazyLock::new(|| {
    Script::new(&format!(
        "{PRELUDE}
         if redis.call('HGET', KEYS[2], 'store') ~= ARGV[1] then return end
         if not is_foreign() then redis.call('UNLINK', KEYS[1]) end
         redis.call('UNLINK', unpack(KEYS, 2))"
    ))
});

/// Every write. ARGV: token, step, lifetime, position, formula, then their own. Returns 1, or 0 for
/// a mismatch, or a key that is another program's.
pub(super) fn checked_write(body: &str) -> Script {
    Script::new(&format!(
        "{PRELUDE}
         local token, step, count = unpack(redis.call('HMGET', KEYS[2], 'token', 'step', 'count'))
         if token ~= ARGV[1] or step ~= ARGV[2] or is_foreign() then return 0 end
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
    #[error(
        "The key {0} belongs to another program, and was left as it is. To run beside it, start \
         with --redis-prefix; to replace its keys, with --redis-take-over."
    )]
    Foreign(String),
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
    pub(super) redis: Redis,
    pub(super) key: String,
    token: String,
    step: u64,
    pub(super) holds: Option<(String, i64)>,
}

/// A shelf's key ends in a hash tag of its own; any other key is its own tag. Both start with the
/// prefix, which an ACL may ask of every key.
pub(super) fn marker_key(redis: &Redis, key: &str) -> String {
    if key.ends_with('}') {
        format!("{key}#marker")
    } else {
        format!("{}{{{key}}}:marker", redis.prefix())
    }
}

/// Names a formula as it is in force, the same in every process. A rule that starts or ends changes it.
pub(crate) fn formula_mark(BoardSpec { formula, at, .. }: &BoardSpec) -> String {
    let json =
        serde_json::to_vec(&(formula, formula.next_edge(*at))).expect("a formula is plain data");
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&json))
}

/// Whether the key holds something that no Ranking Lab wrote.
pub(crate) async fn is_foreign(redis: &Redis, key: &str) -> Result<bool, RedisProblem> {
    redis.invoke(IS_FOREIGN.key(key).key(marker_key(redis, key))).await
}

/// Removes a board or a shelf, if it is this store's.
pub(crate) async fn remove(engine: &Engine, redis: &Redis, key: &str) -> Result<(), RedisProblem> {
    let mut remove = REMOVE.key(key);
    redis.invoke(remove.key(segment_mirror::keys(redis, key).await?).arg(&engine.store.id)).await
}

impl Mirror {
    pub fn new(redis: &Redis, key: &str) -> Self {
        Self {
            redis: redis.clone(),
            key: key.to_owned(),
            token: String::new(),
            step: 0,
            holds: None,
        }
    }

    /// Shuts every earlier writer out, and only then confirms the lease: an instance that lost the
    /// lease while stalled either fails here, or has its token replaced by its successor's.
    ///
    /// Only what this very writer left counts as whole, since another may have followed a log that
    /// has since forked. With `is_ours`, the key is taken even if Redis has lost its marker.
    pub(super) async fn claim(
        &mut self,
        Projector { engine, lease, .. }: &Projector,
        lifetime: SignedDuration,
        is_ours: bool,
    ) -> Result<(), Fault> {
        let (token, redis) = (random_token(), &self.redis);
        let mut claim = CLAIM.key(&self.key);
        claim.key(marker_key(redis, &self.key)).arg(&token).arg(&engine.store.id);
        claim.arg(if engine.settings().is_generated() { "generated" } else { "" });
        claim.arg(milliseconds(lifetime)).arg(is_ours || redis.takes_over);
        claim.arg(if self.holds.is_some() { &self.token } else { "" });
        let (state, replaced, formula, position): (String, String, String, String) =
            redis.invoke(&claim).await?;
        match state.as_str() {
            "taken" => return Err(Fault::Taken),
            "foreign" => return Err(Fault::Foreign(self.key.clone())),
            _ => (self.token, self.step) = (token, 0),
        }
        // A write that timed out may have landed, and this writer would not know what it left.
        let found = position.parse().ok().map(|position| (formula, position));
        self.holds.take_if(|held| Some(&*held) != found.as_ref());
        redis.query::<()>(redis::pipe().unlink(self.staging_key(&replaced)).ignore()).await?;
        if lease.is_held().await? { Ok(()) } else { Err(Fault::NotLeading) }
    }

    /// Has readers pass the board over until it is written anew.
    pub async fn distrust(&mut self) -> Fault {
        self.holds = None;
        let mut pipeline = redis::pipe();
        let forget = pipeline.hdel(marker_key(&self.redis, &self.key), "formula").ignore();
        self.redis.query::<()>(forget).await.map_or_else(Fault::Redis, |()| Fault::Changed)
    }

    fn staging_key(&self, token: &str) -> String {
        format!("{}:{token}", marker_key(&self.redis, &self.key))
    }

    /// The [`formula_mark`] and log position of the board in Redis, if it is whole.
    pub fn holds(&self) -> Option<(&str, i64)> {
        self.holds.as_ref().map(|(formula, position)| (formula.as_str(), *position))
    }

    /// Brings a whole board up to `snapshot`, given the score of every product that may have changed.
    pub async fn update(
        &mut self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        scores: &[Entry],
        lifetime: SignedDuration,
    ) -> Result<(), Fault> {
        let before = self.holds.clone().ok_or(Fault::Changed)?;
        let after = (formula_mark(spec), snapshot.position);
        let mut rest = scores;
        loop {
            let some = rest.split_off(..CHUNK.min(rest.len())).unwrap_or_default();
            let (formula, position) = if rest.is_empty() { &after } else { &before };
            let (on, off): (Vec<&Entry>, Vec<&Entry>) =
                some.iter().partition(|entry| entry.score > 0.0);
            self.write(&UPDATE, formula, *position, lifetime, |call| {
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
        spec: &BoardSpec,
        entries: &[Entry],
        lifetime: SignedDuration,
    ) -> Result<(), Fault> {
        let staging = self.staging_key(&self.token);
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
            self.write(&SWAP, &formula_mark(spec), snapshot.position, lifetime, add_own).await
        };
        let outcome = build.await;
        if outcome.is_err() {
            _ = self.redis.query::<()>(redis::pipe().unlink(&staging).ignore()).await;
        }
        outcome
    }

    pub(super) async fn write(
        &mut self,
        script: &Script,
        formula: &str,
        position: i64,
        lifetime: SignedDuration,
        add_own: impl FnOnce(&mut redis::ScriptInvocation),
    ) -> Result<(), Fault> {
        let mut call = script.key(&self.key);
        call.key(marker_key(&self.redis, &self.key)).arg(&self.token).arg(self.step);
        add_own(call.arg(milliseconds(lifetime)).arg(position).arg(formula));
        match self.redis.invoke(&call).await? {
            Value::Int(1) => {}
            Value::BulkString(key) => {
                return Err(Fault::Foreign(String::from_utf8_lossy(&key).into()));
            }
            _ => return Err(Fault::Changed),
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
pub(crate) struct Marker {
    pub position: i64,
    pub count: usize,
}

/// Reads a board together with its marker: `reads` adds commands whose answers come back in order.
/// `None` if the board is missing, partial, or of another store or formula.
pub(crate) async fn read(
    engine: &Engine,
    redis: &Redis,
    key: &str,
    spec: &BoardSpec,
    reads: impl FnOnce(&mut Pipeline),
) -> Result<Option<(Marker, Vec<Value>)>, RedisProblem> {
    let mut pipeline = redis::pipe();
    pipeline
        .atomic()
        // A key of another type is no board, and no fault of Redis.
        .ignore_errors()
        .cmd("HMGET")
        .arg(marker_key(redis, key))
        .arg(&["store", "formula", "position", "count"])
        .zcard(key);
    reads(&mut pipeline);
    let mut answers = redis.query::<Vec<Value>>(&pipeline).await?.into_iter();
    let marker = answers
        .next()
        .and_then(|it| redis::from_redis_value::<(String, String, i64, usize)>(it).ok());
    let size = answers.next().and_then(|it| redis::from_redis_value::<usize>(it).ok());
    Ok(marker
        .filter(|(store, mark, _, count)| {
            *store == engine.store.id && *mark == formula_mark(spec) && size == Some(*count)
        })
        .map(|(_, _, position, count)| (Marker { position, count }, answers.collect())))
}
