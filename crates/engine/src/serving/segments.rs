//! What the Lab asks about all segments at once.

use std::time::{Duration, Instant};

use scoring::SegmentPlan;

use crate::{
    log::Engine,
    redis::Redis,
    serving::{Cell, Footprint, Forecast, Grid},
    work::{Memo, stamp_of},
};

/// Its answers are shared for some seconds.
pub struct Segments {
    pub(super) engine: Engine,
    pub(super) redis: Redis,
    since: Instant,
    pub(super) grids: Memo<Vec<u8>, Grid>,
    pub(super) forecasts: Memo<SegmentPlan, Forecast>,
    pub(super) footprints: Memo<(), Option<Footprint>>,
}

impl Segments {
    pub fn new(engine: Engine, redis: &Redis) -> Self {
        Self {
            engine,
            redis: redis.lane(Duration::from_secs(1)),
            since: Instant::now(),
            grids: Memo::new(|grid| grid.rows.len() * grid.audiences.len() * size_of::<Cell>()),
            forecasts: Memo::new(|_| 0),
            footprints: Memo::new(|_| 0),
        }
    }

    /// Changes every so many `seconds`, and with every decision.
    pub(super) fn stamp(&self, seconds: u64) -> u64 {
        stamp_of((self.engine.decided(), self.since.elapsed().as_secs() / seconds))
    }
}
