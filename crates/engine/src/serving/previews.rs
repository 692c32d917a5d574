//! Previews: a draft formula against the live one, mirrored into a scratch sorted set.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use redis::Script;
use scoring::{Board, BoardSpec, BySignal, Entry, Formula, Moment, Movement, WallTime, Weights};
use serde::{Deserialize, Serialize};
use store::codec;
use tokio::{
    sync::{Semaphore, oneshot},
    time::timeout,
};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    error::{Error, Result},
    log::{Engine, Snapshot},
    publishing::check_name,
    redis::{Redis, RedisProblem, mirror},
    settings::Version,
    work::{Turns, compute, stamp_of},
};

/// The most products that a preview lists.
pub const MAX_PREVIEW_TOP: usize = 1000;
/// A scratch set holds as many products as its preview lists, and at least this many.
pub const SCRATCH_DEPTH: usize = 100;
/// Beyond this many scratch sets, the one unused for longest goes.
pub const MAX_SCRATCH_SETS: usize = 200;
const SCRATCH_SECONDS: u64 = 15 * 60;
/// Beyond this many previews in progress, the next is refused.
const MAX_WAITING: usize = 128;
const SIGNATURE_CHARS: usize = 16;

/// Replaces one scratch set, and returns the key of any that is now one too many. All share a
/// Cluster slot.
static WRITE_SCRATCH: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local seconds, most, now = ARGV[1], tonumber(ARGV[2]), redis.call('TIME')
         redis.call('ZADD', KEYS[2], now[1] + now[2] / 1e6, KEYS[1])
         redis.call('EXPIRE', KEYS[2], seconds)
         redis.call('UNLINK', KEYS[1])
         if #ARGV > 2 then
             redis.call('ZADD', KEYS[1], unpack(ARGV, 3))
             redis.call('EXPIRE', KEYS[1], seconds)
         end
         return redis.call('ZCARD', KEYS[2]) > most and redis.call('ZPOPMIN', KEYS[2])[1]",
    )
});

pub struct Lab {
    engine: Engine,
    redis: Redis,
    turns: Turns,
    long_turns: Semaphore,
}

#[derive(Debug, Clone)]
pub struct PreviewRequest {
    /// Names the scratch set, as [`check_name`] allows; a browser tab keeps one. Without it,
    /// equal requests share a set.
    pub scratch: Option<String>,
    pub ranking: String,
    pub spec: BoardSpec,
    /// How deep to compare, from 1 to [`MAX_PREVIEW_TOP`].
    pub top: usize,
}

#[derive(Debug)]
pub struct Preview {
    pub snapshot: Arc<Snapshot>,
    pub draft: Board,
    pub live: Board,
    pub live_version: Version,
    pub movements: Vec<Movement>,
    /// Each signal's share of the draft's `top` scores.
    pub shares: BySignal<f64>,
    /// The scratch set's key in Redis.
    pub key: String,
    /// Why the scratch set was not written. The rest is right all the same.
    pub redis_problem: Option<RedisProblem>,
}

impl Lab {
    pub fn new(engine: Engine, redis: &Redis) -> Self {
        let turns = Turns::new(MAX_WAITING, "The Lab is busy; try again in a moment.");
        Self {
            engine,
            redis: redis.lane(Duration::from_millis(500)),
            turns,
            long_turns: Semaphore::new(2),
        }
    }

    /// Runs Lab work in its turn, so that however many people are in the Lab, it takes a bounded
    /// share of the machine. Refuses at once when too much is waiting.
    pub async fn in_turn<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.turns.take(work).await
    }

    /// Backtests and scans of the log take turns of their own, so that no slider waits behind one.
    pub async fn in_long_turn<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let turn = timeout(Duration::from_secs(20), self.long_turns.acquire()).await;
        let _turn = turn.map_err(|_| {
            Error::Busy("The Lab is busy with other long jobs; try again in a moment.")
        })?;
        work.await
    }

    pub async fn preview(&self, request: PreviewRequest) -> Result<Preview> {
        let PreviewRequest { scratch, ranking, spec, top } = request;
        if !(1..=MAX_PREVIEW_TOP).contains(&top) {
            return Err(Error::invalid("top", format!("must be from 1 to {MAX_PREVIEW_TOP}")));
        }
        let depth = top.max(SCRATCH_DEPTH);
        let scratch = scratch.unwrap_or_else(|| {
            let request = (mirror::formula_mark(&spec), spec.moment, &spec.segment, depth);
            format!("{:016x}", stamp_of(request))
        });
        check_name("scratch", &scratch)?;
        let key = format!("{}lab:{{draft}}:{scratch}", self.redis.prefix());

        let rank = async {
            let snapshot = self.engine.snapshot().await?;
            let live_version = snapshot.settings.live(&ranking)?.clone();
            let live_spec = BoardSpec { formula: live_version.formula.clone(), ..spec.clone() };
            let (draft, live) = tokio::try_join!(
                self.engine.board_to_reweigh(&snapshot, &spec),
                self.engine.board_to_reweigh(&snapshot, &live_spec)
            )?;
            let (found, leaders) = oneshot::channel();
            let compare = compute(move || {
                let leaders = draft.top(depth);
                _ = found.send(draft.as_sorted_set(leaders.clone()));
                let movements = scoring::movements(&draft, &leaders, &live, top);
                let shares = scoring::shares(&draft, &leaders[..top.min(leaders.len())]);
                (draft, live, movements, shares)
            });
            // Redis takes the scratch set while the movements are counted, and needs no turn.
            let write = AbortOnDropHandle::new(tokio::spawn(write_scratch(
                self.redis.clone(),
                key.clone(),
                snapshot.clone(),
                leaders,
            )));
            Ok((snapshot, live_version, compare.await, write))
        };
        let (snapshot, live_version, (draft, live, movements, shares), write) =
            self.in_turn(Box::pin(rank)).await?;
        let redis_problem = write.await.ok().flatten();
        Ok(Preview { snapshot, draft, live, live_version, movements, shares, key, redis_problem })
    }
}

async fn write_scratch(
    redis: Redis,
    key: String,
    snapshot: Arc<Snapshot>,
    leaders: oneshot::Receiver<Vec<Entry>>,
) -> Option<RedisProblem> {
    let (leaders, mut write) = (leaders.await.ok()?, WRITE_SCRATCH.key(key));
    write
        .key(format!("{}lab:{{draft}}", redis.prefix()))
        .arg(SCRATCH_SECONDS)
        .arg(MAX_SCRATCH_SETS);
    snapshot.catalog.with_ids(|ids| {
        leaders.iter().for_each(|entry| _ = write.arg(entry.score).arg(ids.id(entry.product)));
    });
    match redis.invoke::<Option<String>>(&write).await {
        Ok(None) => None,
        Ok(Some(oldest)) => {
            // Nobody waits for this, and a set that it misses expires.
            tokio::spawn(
                async move { redis.query::<()>(redis::pipe().unlink(oldest).ignore()).await },
            );
            None
        }
        Err(problem) => Some(problem),
    }
}

/// What a preview's id holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Previewed {
    pub formula: Formula,
    /// The board that is served unless another is asked for.
    pub moment: Option<Moment>,
    /// When its rules are judged, if not now or at the board's end.
    pub at: Option<WallTime>,
}

impl Engine {
    /// An id under which the ranking API serves a draft. It holds the draft itself, signed, so it
    /// works on every instance and without Redis.
    pub fn preview_id(&self, previewed: &Previewed) -> String {
        let draft = URL_SAFE_NO_PAD.encode(codec::PREVIEW.encode(&scoring::pack(previewed)));
        format!("{}{draft}", self.signature(&draft))
    }

    pub fn read_preview_id(&self, id: &str) -> Result<Previewed> {
        let signed = id
            .split_at_checked(SIGNATURE_CHARS)
            .filter(|(signature, draft)| *signature == self.signature(draft));
        let draft = signed.and_then(|(_, draft)| read_draft(&URL_SAFE_NO_PAD.decode(draft).ok()?));
        draft.ok_or_else(|| Error::NotFound("There is no preview with this id.".to_owned()))
    }

    fn signature(&self, draft: &str) -> String {
        self.hash_secret(&format!("preview {draft}"))[..SIGNATURE_CHARS].to_owned()
    }
}

fn read_draft(bytes: &[u8]) -> Option<Previewed> {
    if let Ok(packed) = codec::PREVIEW.decode(bytes) {
        return scoring::unpack(packed);
    }
    let (mode, weights, carry, subtract, count_units, freshness, moment) =
        codec::FIRST_PREVIEW.decode(bytes).ok()?;
    let mut formula =
        Formula { mode, weights: Weights::built_in(weights), carry, subtract, ..Formula::DEFAULT };
    (formula.count_units, formula.freshness) = (count_units, freshness);
    Some(Previewed { formula, moment, at: None })
}
