//! The segment boards of one audience, one for all products and one for each category.
//!
//! They share a Cluster slot and one marker, which fences them as it does a whole board and lists
//! each with its size and its true total. Each is small enough to be replaced by one script.

use std::{collections::BTreeMap, sync::LazyLock};

use jiff::SignedDuration;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use redis::{Pipeline, Script, Value, from_redis_value};
use scoring::{AgeBand, Audience, BoardSpec, Cut, Gender};

use super::{
    audit::{Members, read_members},
    mirror::{self, CHUNK, Fault, Marker, Mirror, checked_write, formula_mark, marker_key},
    projector::Projector,
};
use crate::{
    error::Result,
    log::{Engine, Snapshot},
    redis::{Redis, RedisProblem},
    work::stamp_of,
};

/// Goes before a board's suffix, as a field of the marker.
const FIELD: &str = "board";
/// All but the unreserved characters of a URL.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// KEYS from 3 on are boards. Its own ARGV, for each: field, whether the key is known to be ours,
/// total, size, then scores and members.
static REPLACE: LazyLock<Script> = LazyLock::new(|| {
    checked_write(
        "local at = 6
         for board = 3, #KEYS do
             local field, is_ours, total, size = unpack(ARGV, at, at + 3)
             local last = at + 3 + 2 * size
             if redis.call('HDEL', KEYS[2], field) == 0 and is_ours ~= '1'
                 and redis.call('EXISTS', KEYS[board]) == 1 then return KEYS[board] end
             redis.call('UNLINK', KEYS[board])
             if size ~= '0' then
                 redis.call('ZADD', KEYS[board], unpack(ARGV, at + 4, last))
                 redis.call('PEXPIRE', KEYS[board], ARGV[3])
                 redis.call('HSET', KEYS[2], field, size .. ' ' .. total)
             end
             if board == 3 then redis.call('HSET', KEYS[2], 'count', redis.call('ZCARD', KEYS[1])) end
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

/// The right to write one shelf. After any fault it must be claimed again.
pub(crate) struct SegmentMirror {
    mirror: Mirror,
    /// By suffix, what each board holds; `None` for one that is ours, but must be written again.
    boards: BTreeMap<String, Option<Content>>,
    /// How many boards have been audited, which tells the next.
    audited: usize,
}

#[derive(Clone, Copy, PartialEq)]
struct Content {
    size: usize,
    total: usize,
    stamp: u64,
}

impl Content {
    fn of(Cut { entries, total }: &Cut) -> Self {
        let members: Vec<_> = entries.iter().map(|it| (it.product, it.score.to_bits())).collect();
        Self { size: entries.len(), total: *total, stamp: stamp_of(members) }
    }
}

impl SegmentMirror {
    pub fn new(mirror: Mirror) -> Self {
        Self { mirror, boards: BTreeMap::new(), audited: 0 }
    }

    pub(super) async fn claim(
        &mut self,
        projector: &Projector,
        lifetime: SignedDuration,
    ) -> Result<(), Fault> {
        self.boards.retain(|_, content| content.take().is_none_or(|it| it.size > 0));
        self.mirror.claim(projector, lifetime, self.boards.contains_key("")).await?;
        let found = suffixes(&self.mirror.redis, &self.mirror.key).await?;
        self.boards.extend(found.into_iter().map(|suffix| (suffix, None)));
        Ok(())
    }

    /// Writes those of `cuts` that differ from what Redis has, and removes every other board.
    pub async fn replace(
        &mut self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        mut cuts: BTreeMap<String, Cut>,
        lifetime: SignedDuration,
    ) -> Result<(), Fault> {
        let gone: Vec<String> =
            self.boards.keys().filter(|suffix| !cuts.contains_key(*suffix)).cloned().collect();
        cuts.extend(gone.iter().map(|suffix| (suffix.clone(), Cut::default())));
        cuts.retain(|suffix, cut| self.boards.get(suffix) != Some(&Some(Content::of(cut))));

        // While boards of two formulas stand side by side, the marker vouches for neither.
        let held = self.mirror.holds.clone().filter(|held| held.0 == formula_mark(spec));
        let ((mark, position), key) = (held.unwrap_or_default(), self.mirror.key.clone());
        let takes_over = self.mirror.redis.takes_over;
        let mut cuts = cuts.into_iter().peekable();
        while cuts.peek().is_some() {
            let (mut written, mut members) = (Vec::new(), 0);
            let add_some = |call: &mut redis::ScriptInvocation| {
                while members < CHUNK
                    && let Some((suffix, cut)) = cuts.next()
                {
                    let was_written =
                        self.boards.get(&suffix).is_some_and(|it| it.is_none_or(|it| it.size > 0));
                    call.key(format!("{key}{suffix}")).arg(format!("{FIELD}{suffix}"));
                    call.arg(was_written || takes_over).arg(cut.total).arg(cut.entries.len());
                    snapshot.catalog.with_ids(|ids| {
                        cut.entries
                            .iter()
                            .for_each(|it| _ = call.arg(it.score).arg(ids.id(it.product)))
                    });
                    members += cut.entries.len() + 4;
                    written.push((suffix, Some(Content::of(&cut))));
                }
            };
            self.mirror.write(&REPLACE, &mark, position, lifetime, add_some).await?;
            self.boards.extend(written);
        }
        gone.iter().for_each(|suffix| _ = self.boards.remove(suffix));
        Ok(())
    }

    /// Reads the next boards back, up to about so many members, and compares them with what was written.
    pub async fn audit(&mut self, snapshot: &Snapshot, mut members: usize) -> Result<(), Fault> {
        let (mut pipeline, mut expected) = (redis::pipe(), Vec::new());
        let in_turn = self.boards.iter().cycle().skip(self.audited % self.boards.len().max(1));
        for (suffix, content) in in_turn.take(self.boards.len()) {
            self.audited += 1;
            let Some(content) = content.filter(|content| content.size > 0) else { continue };
            let key = format!("{}{suffix}", self.mirror.key);
            pipeline.zrevrange_withscores(key, 0, content.size as isize);
            expected.push(content);
            members = members.saturating_sub(content.size);
            if members == 0 {
                break;
            }
        }
        if expected.is_empty() {
            return Ok(());
        }
        let found: Vec<Members> = self.mirror.redis.query(&pipeline).await?;
        let is_intact = |(members, content): (Members, Content)| {
            let entries = read_members(snapshot, &members).into_iter().collect::<Option<_>>();
            entries.is_some_and(|entries| {
                Content::of(&Cut { entries, total: content.total }) == content
            })
        };
        match found.into_iter().zip(expected).all(is_intact) {
            true => Ok(()),
            false => Err(self.mirror.distrust().await),
        }
    }

    /// Checks that every board is still there, and marks the shelf as current.
    pub async fn vouch(
        &mut self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        lifetime: SignedDuration,
    ) -> Result<(), Fault> {
        let (key, boards) = (self.mirror.key.clone(), &self.boards);
        let add_sizes = |call: &mut redis::ScriptInvocation| {
            for (suffix, content) in boards {
                call.key(format!("{key}{suffix}")).arg(content.map_or(0, |content| content.size));
            }
        };
        self.mirror.write(&VOUCH, &formula_mark(spec), snapshot.position, lifetime, add_sizes).await
    }
}

async fn suffixes(redis: &Redis, key: &str) -> Result<Vec<String>, RedisProblem> {
    let (fields,): (Vec<String>,) =
        redis.query(redis::pipe().hkeys(marker_key(redis, key))).await?;
    Ok(fields.iter().filter_map(|field| Some(field.strip_prefix(FIELD)?.to_owned())).collect())
}

/// The keys of a shelf's marker and boards.
pub(crate) async fn keys(redis: &Redis, key: &str) -> Result<Vec<String>, RedisProblem> {
    let boards = suffixes(redis, key).await?.into_iter().map(|suffix| format!("{key}{suffix}"));
    Ok([marker_key(redis, key)].into_iter().chain(boards).collect())
}

/// As [`mirror::read`] for a segment of the board at `whole`, with the size of its sorted set.
/// `reads` is given the segment's key.
pub(crate) async fn read(
    engine: &Engine,
    redis: &Redis,
    whole: &str,
    spec: &BoardSpec,
    reads: impl FnOnce(&mut Pipeline, &str),
) -> Option<(Marker, usize, Vec<Value>)> {
    let (key, suffix) =
        (key(whole, spec.segment.audience), suffix(spec.segment.category.as_deref()));
    let board = format!("{key}{suffix}");
    let read_all = |pipeline: &mut Pipeline| {
        reads(pipeline, &board);
        pipeline.zcard(&board).hget(marker_key(redis, &key), format!("{FIELD}{suffix}"));
    };
    let (shelf, mut answers) = mirror::read(engine, redis, &key, spec, read_all).await.ok()??;
    let listed: String = from_redis_value(answers.pop()?).ok()?;
    let size: usize = from_redis_value(answers.pop()?).ok()?;
    let count = listed.strip_prefix(&format!("{size} "))?.parse().ok()?;
    Some((Marker { count, ..shelf }, size, answers))
}
