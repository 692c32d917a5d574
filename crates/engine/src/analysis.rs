//! Feeds stored totals to `scoring::analysis`. Work goes in short steps off the async threads, so
//! dropping a future stops it.

mod backtest;
mod tune;

use std::sync::Arc;

use futures::future::try_join_all;
use scoring::{
    Block, BySignal, Day, Formula, Grain, Moment, ProductKey, Products, Segment,
    analysis::{Coverage, History, Replay, leaders, replay},
};

pub use self::{
    backtest::{MAX_TOP, Trial},
    tune::{NOT_A_RISE, Tuning},
};
use crate::{
    error::Result,
    log::{Bucket, Engine, Snapshot},
    work::compute,
};

/// How many days or hours one step of a walk covers.
const STEP: usize = 16;

/// One segment of one snapshot, ready for questions.
#[derive(Debug, Clone)]
pub struct Study {
    engine: Engine,
    pub snapshot: Arc<Snapshot>,
    pub segment: Segment,
    /// With everything outside the segment's category excluded.
    products: Products,
}

impl Engine {
    pub async fn study(&self, snapshot: Arc<Snapshot>, segment: Segment) -> Result<Study> {
        let mut products = snapshot.catalog.products().clone();
        if let Some(name) = &segment.category {
            products = products.within(&self.category(&snapshot, name).await?);
        }
        Ok(Study { engine: self.clone(), snapshot, segment, products })
    }
}

impl Study {
    /// One with no totals yet.
    fn new_history(&self) -> History {
        History {
            blocks: Default::default(),
            products: self.products.clone(),
            facts: Arc::new(self.snapshot.catalog.clone()),
            segment: self.segment.clone(),
            now: self.engine.wall_time(),
        }
    }

    /// All that the board of `moment` can read, whatever its formula.
    pub async fn history(&self, moment: Moment) -> Result<History> {
        let mut history = self.new_history();
        self.slide(&mut history, moment.grain(), moment.index(), moment.index()).await?;
        Ok(history)
    }

    /// The days on which each signal was collected, over those that a trial judges and their past.
    fn coverage(&self, trial: Trial) -> Option<Coverage> {
        let days = self.outcome_days(trial);
        let (first, last) = (self.past_of(*days.first()?)?, *days.last()?);
        let events: Vec<_> =
            first.through(last).map(|day| self.events(Bucket::of_day(day))).collect();
        Some(Coverage::new(first, &events))
    }

    /// How many of a day's events have an hour, and how many are ready-made totals without one.
    pub fn timed_and_untimed(&self, day: Day) -> (i64, i64) {
        let total = |bucket| self.events(bucket).sum();
        let timed =
            (0..24).map(|hour| total(Bucket::of_hour(day.at(hour)))).fold(0, i64::saturating_add);
        (timed, total(Bucket::of_day(day)) - timed)
    }

    /// A product's rank on the last `count` boards up to `moment`, oldest first.
    pub async fn ranks_over_time(
        &self,
        formula: Formula,
        moment: Moment,
        count: i32,
        product: ProductKey,
    ) -> Result<Vec<Option<u32>>> {
        self.recent_boards(formula, moment, count, move |board| board.ranks(&[product])[0]).await
    }

    /// The `top` products of the last `count` boards up to `moment`, oldest first.
    pub async fn leaders_over_time(
        &self,
        formula: Formula,
        moment: Moment,
        count: i32,
        top: usize,
    ) -> Result<Vec<Vec<ProductKey>>> {
        self.recent_boards(formula, moment, count, move |board| leaders(board, top)).await
    }

    /// Replays `day` under each carry-over, as far as it has come.
    pub async fn replay(
        &self,
        formula: Formula,
        day: Day,
        carries: Vec<f64>,
        top: usize,
    ) -> Result<Vec<Replay>> {
        self.snapshot.settings.check_formula(&formula)?;
        let history = self.history(Moment::of_day(day)).await?;
        let mut hours = self.hours(day).await?;
        hours.truncate((self.engine.this_hour().0 - day.at(0).0 + 1).max(1) as usize);
        Ok(compute(move || replay(&history, &formula, day, &hours, &carries, top)).await)
    }

    async fn recent_boards<T: Send + 'static>(
        &self,
        formula: Formula,
        moment: Moment,
        count: i32,
        read: impl Fn(&scoring::Board) -> T + Clone + Send + 'static,
    ) -> Result<Vec<T>> {
        self.snapshot.settings.check_formula(&formula)?;
        let indexes: Vec<i32> = (moment.index() - count + 1..=moment.index()).collect();
        self.walk(moment.grain(), &indexes, move |history, index| {
            read(&history.board(&formula, moment.shifted(index - moment.index())))
        })
        .await
    }

    /// Visits some days or hours in rising order, each with a history that reaches far enough back
    /// for its own board and the one before. Memory holds one step's blocks, however long the walk.
    async fn walk<T: Send + 'static>(
        &self,
        grain: Grain,
        indexes: &[i32],
        visit: impl Fn(&History, i32) -> T + Clone + Send + 'static,
    ) -> Result<Vec<T>> {
        let mut history = self.new_history();
        let mut results = Vec::with_capacity(indexes.len());
        let mut rest = indexes;
        while let Some(&first) = rest.first() {
            let (step, later) =
                rest.split_at(rest.partition_point(|&index| index < first + STEP as i32));
            rest = later;
            self.slide(&mut history, grain, first - 1, step[step.len() - 1]).await?;
            let (history, step, visit) = (history.clone(), step.to_vec(), visit.clone());
            let visits =
                move || step.iter().map(|&index| visit(&history, index)).collect::<Vec<_>>();
            results.extend(compute(visits).await);
        }
        Ok(results)
    }

    /// Moves `history` forward until it serves the boards from `first` to `last`.
    async fn slide(
        &self,
        history: &mut History,
        grain: Grain,
        first: i32,
        last: i32,
    ) -> Result<()> {
        history.blocks = history.blocks.split_off(&(first - History::REACH));
        let next =
            history.blocks.last_key_value().map_or(first - History::REACH, |(held, _)| held + 1);
        let blocks =
            try_join_all((next..=last).map(|index| self.block(Bucket::at(grain, index)))).await?;
        history
            .blocks
            .extend((next..).zip(blocks).filter_map(|(index, block)| Some((index, block?))));
        Ok(())
    }

    async fn hours(&self, day: Day) -> Result<Vec<Option<Arc<Block>>>> {
        try_join_all((0..24).map(|hour| self.block(Bucket::of_hour(day.at(hour))))).await
    }

    async fn block(&self, bucket: Bucket) -> Result<Option<Arc<Block>>> {
        self.engine.block(&self.snapshot, bucket.of(self.segment.audience)).await
    }

    fn events(&self, bucket: Bucket) -> BySignal<i64> {
        self.snapshot.summary(bucket.of(self.segment.audience)).events
    }
}
