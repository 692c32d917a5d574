//! Reads a ranking: from Redis while its marker vouches for a current board, else from the store.

use std::{sync::Arc, time::Duration};

use redis::{Pipeline, Value};
use scoring::{Audience, BoardSpec, Filter, Formula, Moment, Segment, WallTime};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    error::Result,
    experiments::ServedArm,
    log::{Engine, Snapshot},
    ranking::Queues,
    redis::{Redis, mirror, schedule, segment_mirror},
};

/// A board in Redis that has missed events for longer than this is passed over.
const MAX_LAG: Duration = Duration::from_millis(700);
/// The same for a segment's board, which is written less often.
const MAX_SEGMENT_LAG: Duration = Duration::from_secs(5);

pub struct Rankings {
    pub(super) engine: Engine,
    pub(super) redis: Redis,
    pub(super) queues: Queues,
    /// The snapshot that audiences' boards are being read from.
    for_audiences: parking_lot::Mutex<Option<Arc<Snapshot>>>,
}

/// Which board to read.
#[derive(Debug, Clone)]
pub struct BoardQuery {
    pub ranking: String,
    /// A formula to use in place of the ranking's live one.
    pub draft: Option<Formula>,
    /// An experiment's arm to use in its place, unless there is a draft.
    pub arm: Option<ServedArm>,
    pub moment: Moment,
    pub segment: Segment,
    pub filter: Filter,
    /// Whether other products follow the board's own, to keep a shelf full.
    pub fill: bool,
    /// When a draft's rules are judged, if not now or at the board's end.
    pub at: Option<WallTime>,
}

impl BoardQuery {
    /// A ranking as everyone gets it.
    pub fn live(ranking: &str, moment: Moment) -> Self {
        let (ranking, segment) = (ranking.to_owned(), Segment::default());
        Self {
            ranking,
            draft: None,
            arm: None,
            moment,
            segment,
            filter: Filter::default(),
            fill: false,
            at: None,
        }
    }
}

/// Both are left out unless the answer is from an experiment's arm.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, ToSchema)]
pub struct Served {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub experiment: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arm: Option<String>,
}

impl Served {
    pub fn new(arm: Option<&ServedArm>) -> Self {
        let (experiment, arm) = arm.map(|it| (it.experiment.clone(), it.arm.clone())).unzip();
        Self { experiment, arm }
    }
}

/// A board that is about to be read.
pub(super) struct Reading {
    pub snapshot: Arc<Snapshot>,
    pub spec: BoardSpec,
    /// `None` for a draft or an arm.
    pub version: Option<u32>,
    /// The key of its whole board, if it is due to be in Redis.
    pub key: Option<String>,
    /// When a rule next starts or ends, if the board follows the clock that far.
    pub until: Option<WallTime>,
}

/// A board as Redis has it.
pub(super) struct Mirrored {
    pub board: mirror::Marker,
    /// How many of its products the sorted set holds.
    pub depth: usize,
    pub answers: Vec<Value>,
}

impl Rankings {
    pub fn new(engine: Engine, redis: &Redis) -> Self {
        Self {
            engine,
            redis: redis.lane(Duration::from_millis(250)),
            queues: Queues::default(),
            for_audiences: None.into(),
        }
    }

    /// Reads from the store alone.
    pub fn from_store(engine: Engine) -> Self {
        Self::new(engine, &Redis::absent())
    }

    /// Each new snapshot has every board that is being read catch up, and audiences have hundreds. So
    /// theirs is kept longer: until it has missed events for two seconds, at a million products.
    async fn snapshot_for(&self, audience: Audience) -> Result<Arc<Snapshot>> {
        let (engine, latest) = (&self.engine, self.engine.snapshot().await?);
        if audience == Audience::ALL {
            return Ok(latest);
        }
        let (mut kept, shelf_life) = (self.for_audiences.lock(), 8 * latest.shelf_life());
        kept.take_if(|it| {
            it.position < engine.decided() || engine.age_of(it.position) >= shelf_life
        });
        Ok(kept.get_or_insert(latest).clone())
    }

    /// With `is_exact`, from the store and with every commit that this process has seen.
    pub(super) async fn prepare(&self, query: &BoardQuery, is_exact: bool) -> Result<Reading> {
        let (engine, arm) = (&self.engine, query.arm.as_ref());
        let snapshot = match is_exact {
            true => engine.exact_snapshot().await?,
            false => self.snapshot_for(query.segment.audience).await?,
        };
        let live = snapshot.settings.live(&query.ranking)?;
        let formula =
            query.draft.as_ref().or(arm.map(|arm| &arm.formula)).unwrap_or(&live.formula).clone();
        let version = (query.draft.is_none() && arm.is_none()).then_some(live.version);
        let now = engine.wall_time();
        let mut spec = BoardSpec::new(formula, query.moment, query.segment.clone(), now);
        spec.filter = query.filter.clone();
        spec.at = query.at.unwrap_or(spec.at);
        let until = spec.formula.next_edge(spec.at).filter(|_| spec.at == now);
        // Under pins and caps, Redis has the order and not the scores.
        let is_mirrored = !is_exact
            && !spec.rules_in_force().any(|(_, rule)| rule.arranges())
            && query.draft.is_none()
            && query.filter.is_empty()
            && (arm.is_none() || query.segment == Segment::default())
            && snapshot.settings.mirrors(&query.ranking, &query.segment, query.moment.period())
            && schedule::expiry(query.moment, &engine.zone(), engine.clock.now()).is_some();
        let key = is_mirrored
            .then(|| schedule::board_key(self.redis.prefix(), &query.ranking, arm, query.moment));
        Ok(Reading { snapshot, spec, version, key, until })
    }

    /// Redis's answers to `reads`, if its board is whole and has every decision and nearly every event.
    pub(super) async fn read_redis(
        &self,
        key: Option<&str>,
        spec: &BoardSpec,
        reads: impl FnOnce(&mut Pipeline, &str),
    ) -> Option<Mirrored> {
        let (engine, redis, key) = (&self.engine, &self.redis, key?);
        let (found, most_lag) = if spec.segment == Segment::default() {
            let read = mirror::read(engine, redis, key, spec, |pipe| reads(pipe, key));
            (read.await.ok()?.map(|(board, answers)| (board, board.count, answers)), MAX_LAG)
        } else {
            (segment_mirror::read(engine, redis, key, spec, reads).await, MAX_SEGMENT_LAG)
        };
        let (board, depth, answers) = found?;
        (board.position >= engine.decided() && engine.age_of(board.position) < most_lag)
            .then_some(Mirrored { board, depth, answers })
    }
}
