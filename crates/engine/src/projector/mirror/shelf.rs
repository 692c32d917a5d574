//! A shelf: the segment boards of one audience, one for all products and one for each category.
//!
//! They share a Cluster slot and one marker, which fences them as it does a whole board and lists
//! each with its size and its true total. Each is small enough to be replaced by one script.

use std::{collections::BTreeMap, sync::LazyLock};

use jiff::SignedDuration;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use redis::{Pipeline, Script, Value, from_redis_value};
use scoring::{AgeBand, Audience, Entry, Formula, Gender};

use super::{CHUNK, Fault, Mirror, Vouched, checked_write, formula_mark, marker_key};
use crate::{BoardSpec, Engine, Redis, RedisProblem, Snapshot, memo::stamp_of};

/// Goes before a board's suffix, as a field of the marker.
const FIELD: &str = "board";
/// All but the unreserved characters of a URL.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// KEYS from 3 on are boards. Its own ARGV, for each: field, total, size, then scores and members.
static REPLACE: LazyLock<Script> = LazyLock::new(|| {
    checked_write(
        "local at = 6
         for board = 3, #KEYS do
             local field, total, size = ARGV[at], ARGV[at + 1], ARGV[at + 2]
             local last = at + 2 + 2 * size
             redis.call('HDEL', KEYS[2], field)
             redis.call('UNLINK', KEYS[board])
             if size ~= '0' then
                 redis.call('ZADD', KEYS[board], unpack(ARGV, at + 3, last))
                 redis.call('PEXPIRE', KEYS[board], ARGV[3])
                 redis.call('HSET', KEYS[2], field, size .. ' ' .. total)
             end
             at = last + 1
         end",
    )
});

/// KEYS from 3 on are all of the shelf's boards, and its own ARGV their sizes.
static VOUCH: LazyLock<Script> = LazyLock::new(|| {
    checked_write(
        "for board = 3, #KEYS do
             if redis.call('ZCARD', KEYS[board]) ~= tonumber(ARGV[board + 3]) then return 0 end
         end",
    )
});

/// The key of an audience's board of all products, given the key of the whole board.
pub(crate) fn key(whole: &str, audience: Audience) -> String {
    let gender = audience.gender.map_or("all", Gender::name);
    format!("{whole}:{{{gender}:{}}}", audience.age.map_or("all", AgeBand::name))
}

/// What follows the shelf's key in that of a category's board.
pub(crate) fn suffix(category: Option<&str>) -> String {
    category.map_or_else(String::new, |name| format!(":{}", utf8_percent_encode(name, ESCAPED)))
}

/// The top of one segment's board.
#[derive(Debug, Default)]
pub(crate) struct Cut {
    pub entries: Vec<Entry>,
    /// Products on the board, at any depth.
    pub total: usize,
}

/// The right to write one shelf. After any fault it must be claimed again.
pub(crate) struct Shelf {
    mirror: Mirror,
    /// By suffix, each board's size and a stamp of its content; `None` for an earlier writer's.
    boards: BTreeMap<String, Option<(usize, u64)>>,
}

impl Shelf {
    pub async fn new(mirror: Mirror) -> Result<Self, Fault> {
        let found = suffixes(&mirror.redis, &mirror.key).await?;
        Ok(Self { mirror, boards: found.into_iter().map(|suffix| (suffix, None)).collect() })
    }

    /// The log position that the shelf was last brought up to.
    pub fn position(&self) -> i64 {
        self.mirror.holds().map_or(0, |(_, position)| position)
    }

    /// Writes those of `cuts` that differ from what Redis has, and removes every other board.
    pub async fn replace(
        &mut self,
        snapshot: &Snapshot,
        formula: &Formula,
        mut cuts: BTreeMap<String, Cut>,
        lifetime: SignedDuration,
    ) -> Result<(), Fault> {
        let gone: Vec<String> =
            self.boards.keys().filter(|suffix| !cuts.contains_key(*suffix)).cloned().collect();
        cuts.extend(gone.iter().map(|suffix| (suffix.clone(), Cut::default())));
        cuts.retain(|suffix, cut| {
            let members: Vec<_> =
                cut.entries.iter().map(|entry| (entry.product, entry.score.to_bits())).collect();
            let state = Some((members.len(), stamp_of((members, cut.total))));
            self.boards.insert(suffix.clone(), state) != Some(state)
        });
        gone.iter().for_each(|suffix| _ = self.boards.remove(suffix));

        // While boards of two formulas stand side by side, the marker vouches for neither.
        let held = self.mirror.holds.clone().filter(|held| held.0 == formula_mark(formula));
        let ((mark, position), key) = (held.unwrap_or_default(), self.mirror.key.clone());
        let mut cuts = cuts.into_iter().peekable();
        while cuts.peek().is_some() {
            let add_some = |call: &mut redis::ScriptInvocation| {
                let mut members = 0;
                while members < CHUNK
                    && let Some((suffix, Cut { entries, total })) = cuts.next()
                {
                    call.key(format!("{key}{suffix}")).arg(format!("{FIELD}{suffix}"));
                    call.arg(total).arg(entries.len());
                    snapshot.catalog.with_ids(|ids| {
                        entries.iter().for_each(|it| _ = call.arg(it.score).arg(ids.id(it.product)))
                    });
                    members += entries.len() + 4;
                }
            };
            self.mirror.write(&REPLACE, &mark, position, lifetime, add_some).await?;
        }
        Ok(())
    }

    /// Checks that every board is still there, and marks the shelf as current.
    pub async fn vouch(
        &mut self,
        snapshot: &Snapshot,
        formula: &Formula,
        lifetime: SignedDuration,
    ) -> Result<(), Fault> {
        let (key, boards) = (self.mirror.key.clone(), &self.boards);
        let add_sizes = |call: &mut redis::ScriptInvocation| {
            for (suffix, state) in boards {
                call.key(format!("{key}{suffix}")).arg(state.map_or(0, |(size, _)| size));
            }
        };
        self.mirror
            .write(&VOUCH, &formula_mark(formula), snapshot.position, lifetime, add_sizes)
            .await
    }
}

async fn suffixes(redis: &Redis, key: &str) -> Result<Vec<String>, RedisProblem> {
    let (fields,): (Vec<String>,) = redis.query(redis::pipe().hkeys(marker_key(key))).await?;
    Ok(fields.iter().filter_map(|field| Some(field.strip_prefix(FIELD)?.to_owned())).collect())
}

/// The keys of a shelf's marker and boards.
pub(crate) async fn keys(redis: &Redis, key: &str) -> Result<Vec<String>, RedisProblem> {
    let boards = suffixes(redis, key).await?.into_iter().map(|suffix| format!("{key}{suffix}"));
    Ok(boards.chain([marker_key(key)]).collect())
}

pub(crate) async fn remove(redis: &Redis, key: &str) -> Result<(), RedisProblem> {
    redis.query(redis::pipe().unlink(keys(redis, key).await?).ignore()).await
}

/// As [`super::read`] for a segment of the board at `whole`, with the size of its sorted set.
/// `reads` is given the segment's key.
pub(crate) async fn read(
    engine: &Engine,
    redis: &Redis,
    whole: &str,
    spec: &BoardSpec,
    reads: impl FnOnce(&mut Pipeline, &str),
) -> Option<(Vouched, usize, Vec<Value>)> {
    let (key, suffix) =
        (key(whole, spec.segment.audience), suffix(spec.segment.category.as_deref()));
    let board = format!("{key}{suffix}");
    let read_all = |pipeline: &mut Pipeline| {
        reads(pipeline, &board);
        pipeline.zcard(&board).hget(marker_key(&key), format!("{FIELD}{suffix}"));
    };
    let (shelf, mut answers) =
        super::read(engine, redis, &key, &spec.formula, read_all).await.ok()??;
    let listed: String = from_redis_value(answers.pop()?).ok()?;
    let size: usize = from_redis_value(answers.pop()?).ok()?;
    let count = listed.strip_prefix(&format!("{size} "))?.parse().ok()?;
    Some((Vouched { count, ..shelf }, size, answers))
}
