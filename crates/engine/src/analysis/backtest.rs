//! Runs formulas against the days that followed their boards.

use std::sync::Arc;

use scoring::{
    Block, Day, Formula, Grain, Moment, Period,
    analysis::{Backtest, History, JudgedDay, Outcome, Outcomes},
};

use super::Study;
use crate::{
    error::{Error, Result},
    log::Bucket,
    work::compute,
};

/// The deepest top that is judged.
pub const MAX_TOP: usize = 1000;

/// What a backtest measures, and on which days.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trial {
    pub outcome: Outcome,
    pub top: usize,
    /// Whose board is judged. Not the hour's.
    pub period: Period,
    /// The first and last outcome day.
    pub from: Option<Day>,
    pub to: Option<Day>,
    /// Judges each day's own board at this hour against the rest of that day.
    pub at: Option<u8>,
}

impl Default for Trial {
    fn default() -> Self {
        Self {
            outcome: Outcome::Orders,
            top: 20,
            period: Period::Day,
            from: None,
            to: None,
            at: None,
        }
    }
}

impl Trial {
    pub(super) fn validate(&self) -> Result<()> {
        if !(1..=MAX_TOP).contains(&self.top) {
            Err(Error::invalid("top", format!("must be from 1 to {MAX_TOP}")))
        } else if self.period == Period::Hour {
            Err(Error::invalid("period", "must be day, week or month"))
        } else if self.at.is_some_and(|hour| hour > 23) {
            Err(Error::invalid("at", "must be an hour from 0 to 23"))
        } else if self.from.zip(self.to).is_some_and(|(from, to)| from > to) {
            Err(Error::invalid("from", "is after the last day to judge"))
        } else {
            Ok(())
        }
    }

    /// The board that ends on `day`.
    pub(super) fn board_of(&self, day: Day) -> Moment {
        Moment::new(self.period, day.at(0))
    }

    pub(super) fn outcomes(&self, history: &History, day: Day) -> Option<Outcomes> {
        let block = history.blocks.get(&day.0)?.clone();
        Outcomes::new(day, block, self.outcome, self.top, &history.products)
    }
}

impl Study {
    /// Backtests each formula on the same days. There may be none to judge.
    pub async fn backtest<const N: usize>(
        &self,
        formulas: [Formula; N],
        trial: Trial,
    ) -> Result<[Backtest; N]> {
        trial.validate()?;
        formulas.iter().try_for_each(|formula| self.snapshot.settings.check_formula(formula))?;
        self.backtest_on(&self.outcome_days(trial), formulas, trial).await
    }

    /// Why a backtest found no day to judge, in a user's words.
    pub fn why_no_days(&self, trial: Trial) -> String {
        let Some((first, last)) = self.snapshot.days() else {
            return "There is no data to backtest yet. Import some orders first.".to_owned();
        };
        let days = self.outcome_days(trial);
        if trial.at.is_some()
            && !days.is_empty()
            && days.iter().all(|&day| self.timed_and_untimed(day).0 == 0)
        {
            "These data are ready-made daily totals, which have no hours. Judge whole days instead."
                .to_owned()
        } else {
            format!(
                "No day can be judged: a backtest needs a finished day with orders, and events in the 30 days before it. The data run from {first} to {last}."
            )
        }
    }

    /// The finished days within the trial's bounds that have any order or cancel, and something
    /// before them that a board could have been made of.
    pub fn outcome_days(&self, trial: Trial) -> Vec<Day> {
        let Some((first, last)) = self.snapshot.days() else { return Vec::new() };
        let from = trial.from.unwrap_or(first).max(first);
        let to = trial.to.unwrap_or(last).min(last).min(self.engine.today() - 1);
        let has_sales = |day: &Day| self.events(Bucket::of_day(*day))[scoring::Signal::Order] != 0;
        from.through(to).filter(has_sales).filter(|&day| self.past_of(day).is_some()).collect()
    }

    /// The earliest day with events that a board before `day` can reach.
    pub(super) fn past_of(&self, day: Day) -> Option<Day> {
        let has_events = |day: &Day| !self.events(Bucket::of_day(*day)).is_zero();
        (day - History::REACH).through(day - 1).find(has_events)
    }

    pub(super) async fn backtest_on<const N: usize>(
        &self,
        days: &[Day],
        formulas: [Formula; N],
        trial: Trial,
    ) -> Result<[Backtest; N]> {
        let judged = match trial.at {
            Some(hour) => self.judge_at(days, hour, formulas, trial).await?,
            None => {
                let indexes: Vec<i32> = days.iter().map(|day| day.0).collect();
                let judge = move |history: &History, index| {
                    let (outcomes, eve) =
                        (trial.outcomes(history, Day(index))?, trial.board_of(Day(index - 1)));
                    Some(
                        formulas
                            .each_ref()
                            .map(|formula| outcomes.judge(&history.board(formula, eve))),
                    )
                };
                self.walk(Grain::Day, &indexes, judge).await?
            }
        };
        Ok(std::array::from_fn(|at| Backtest {
            days: judged.iter().flatten().map(|day| day[at]).collect(),
        }))
    }

    async fn judge_at<const N: usize>(
        &self,
        days: &[Day],
        hour: u8,
        formulas: [Formula; N],
        trial: Trial,
    ) -> Result<Vec<Option<[JudgedDay; N]>>> {
        let mut past = self.new_history();
        let mut judged = Vec::new();
        for &day in days {
            // The day's own block stays out: it holds what has not happened yet.
            self.slide(&mut past, Grain::Day, day.0, day.0 - 1).await?;
            let (mut history, hours) = (past.clone(), self.hours(day).await?);
            let formulas = formulas.clone();
            let judge = move || {
                let sum = |hours: &[Option<Arc<Block>>]| {
                    Arc::new(Block::sum(hours.iter().flatten().map(Arc::as_ref)))
                };
                let (before, after) = hours.split_at(hour.into());
                let outcomes =
                    Outcomes::new(day, sum(after), trial.outcome, trial.top, &history.products)?;
                history.blocks.insert(day.0, sum(before));
                Some(
                    formulas.map(|formula| {
                        outcomes.judge(&history.board(&formula, trial.board_of(day)))
                    }),
                )
            };
            judged.push(compute(judge).await);
        }
        Ok(judged)
    }
}
