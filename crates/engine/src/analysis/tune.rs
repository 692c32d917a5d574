//! Runs the search on the earlier days, then one backtest on the later ones.

use scoring::{
    Day, Formula, Grain, Period,
    analysis::{
        Backtest, CARRIES, Candidate, Coverage, Difference, History, Plan, Rehearsal, TooFewDays,
        Verdict, search,
    },
};

use super::{Study, Trial};
use crate::{
    error::{Error, Result},
    work::compute,
};

pub const NOT_A_RISE: &str = "This ranking goes by rise, which looks for what is taking off. Tuning looks for what will sell most, so it needs a ranking by score.";

#[derive(Debug, Clone, PartialEq)]
pub struct Tuning {
    /// The best on the days of the search. It is a recommendation only if [`Self::is_better`].
    pub formula: Formula,
    pub plan: Plan,
    /// Both on the held-out days.
    pub tuned: Backtest,
    pub live: Backtest,
}

impl Tuning {
    pub fn gain(&self) -> Difference {
        self.tuned.gain_over(&self.live)
    }

    pub fn is_better(&self) -> bool {
        self.gain().verdict() == Verdict::Better
    }
}

impl Study {
    /// The days that each signal covers, and so which days and weights a search would use.
    pub fn tuning_plan(
        &self,
        live: &Formula,
        trial: Trial,
    ) -> Result<(Coverage, Plan), TooFewDays> {
        let coverage = self.coverage(trial).ok_or(TooFewDays(0))?;
        let live = live.clone().listing(&self.snapshot.settings.shop.signals);
        Plan::new(&coverage, &live).map(|plan| (coverage, plan))
    }

    /// Looks for a formula that beats `live`. `progress` hears the part done, from 0 to 1.
    pub async fn tune(
        &self,
        live: Formula,
        trial: Trial,
        mut progress: impl FnMut(f64),
    ) -> Result<Tuning> {
        trial.validate()?;
        if live.is_rising() {
            return Err(Error::NotFound(NOT_A_RISE.to_owned()));
        }
        let live = live.listing(&self.snapshot.settings.shop.signals);
        let (_, plan) =
            self.tuning_plan(&live, trial).map_err(|error| Error::NotFound(error.to_string()))?;
        let [incumbent] = self.backtest_on(&plan.search_days, [live.clone()], trial).await?;
        if incumbent.days.is_empty() {
            return Err(Error::NotFound("Nothing was sold on the days to search on.".to_owned()));
        }
        let indexes: Vec<i32> = incumbent.days.iter().map(|judged| judged.day.0).collect();
        let mut best = Candidate { formula: live.clone(), capture: incumbent.capture() };

        // Carry-over changes no other board than the day's.
        let carries = if trial.period == Period::Day { CARRIES.to_vec() } else { vec![live.carry] };
        let steps = (2 * carries.len() + 1) as f64;
        for (done, carry) in carries.into_iter().enumerate() {
            let base = Formula { carry, ..live.clone() };
            let rehearsed = base.clone();
            let rehearse = move |history: &History, index| {
                let eve = trial.board_of(Day(index - 1));
                Some(Rehearsal::new(history, &rehearsed, eve, trial.outcomes(history, Day(index))?))
            };
            let days: Vec<_> =
                self.walk(Grain::Day, &indexes, rehearse).await?.into_iter().flatten().collect();
            progress((2 * done + 1) as f64 / steps);
            let tuned = plan.tuned.clone();
            best = best.or_better(compute(move || search(&days, &base, &tuned)).await);
            progress((2 * done + 2) as f64 / steps);
        }

        let holdout = Trial { from: Some(plan.holdout.0), to: Some(plan.holdout.1), ..trial };
        let [tuned, live] = self.backtest([best.formula.clone(), live], holdout).await?;
        if live.days.is_empty() {
            return Err(Error::NotFound("Nothing was sold on the held-out days.".to_owned()));
        }
        Ok(Tuning { formula: best.formula, plan, tuned, live })
    }
}
