//! Searches for the formula that best predicts the earlier days. The later days then judge it.

use std::sync::Arc;

use super::{Coverage, History, Outcomes, leaders, mean, typed};
use crate::{
    formula::{Formula, Mode, Weights},
    rank::{Board, Column, Frame, Measure, Window},
    signals::Signal,
    time::{Day, Moment},
};

/// The carry-over ratios that are tried.
pub const CARRIES: [f64; 9] = [0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 1.0];
/// Orders must span this many days.
pub const FEWEST_DAYS: i32 = 14;
/// What an order can be worth: a mode, and whether it counts units.
const WORTHS: [(Mode, bool); 4] =
    [(Mode::Count, false), (Mode::Log, false), (Mode::Count, true), (Mode::Linear, false)];
/// How loud a signal is tried, where 1 makes its best products score like those of orders.
const VOLUMES: [f64; 8] = [0.0, 0.0625, 0.25, 0.5, 1.0, 2.0, 4.0, 16.0];
/// A shop's own signal may be bad news, such as a complaint.
const PENALTIES: [f64; 4] = [-0.0625, -0.25, -1.0, -4.0];
/// A weight is tuned on no fewer days than this.
const FEWEST_TO_TUNE: usize = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("Tuning needs orders on at least {FEWEST_DAYS} days; these data have {0}.")]
pub struct TooFewDays(pub i32);

/// Which days and weights a search may use.
#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    /// The outcome days of the search, on which every tuned signal was collected.
    pub search_days: Vec<Day>,
    /// The first and last day held out.
    pub holdout: (Day, Day),
    /// The signals whose weight is searched. The others keep the live one.
    pub tuned: Vec<Signal>,
}

impl Plan {
    /// It may tune any signal that `live` lists.
    pub fn new(coverage: &Coverage, live: &Formula) -> Result<Self, TooFewDays> {
        let orders = coverage.stretches(Signal::Order);
        let with_orders = orders.iter().map(|(first, last)| last.0 - first.0 + 1).sum();
        if with_orders < FEWEST_DAYS {
            return Err(TooFewDays(with_orders));
        }
        let days: Vec<Day> = orders.iter().flat_map(|&(first, last)| first.through(last)).collect();
        let (earlier, later) = days.split_at((days.len() * 7 + 5) / 10);
        let covered = |signal, days: &[Day]| -> Vec<Day> {
            let newest = |day: Day| Day(Window::new(live, Moment::of_day(day - 1)).end);
            days.iter().copied().filter(|&day| coverage.has(signal, newest(day))).collect()
        };

        let mut plan = Self {
            search_days: covered(Signal::Order, earlier),
            holdout: (later[0], later[later.len() - 1]),
            tuned: vec![Signal::Order],
        };
        let enough = FEWEST_TO_TUNE.max(earlier.len() / 3);
        let mut others: Vec<Signal> = attention(live).collect();
        others.sort_by_cached_key(|&signal| std::cmp::Reverse(covered(signal, earlier).len()));
        for signal in others {
            let shared = covered(signal, &plan.search_days);
            if shared.len() >= enough && 2 * covered(signal, later).len() >= later.len() {
                plan.search_days = shared;
                plan.tuned.push(signal);
            }
        }
        plan.tuned.sort();
        Ok(plan)
    }
}

/// Every signal but orders.
fn attention(formula: &Formula) -> impl Iterator<Item = Signal> {
    formula.weights.signals().filter(|&signal| signal != Signal::Order)
}

/// One day of the search under one carry-over, cut down to the products that could lead.
#[derive(Debug)]
pub struct Rehearsal {
    /// One for each of [`WORTHS`].
    boards: [Board; 4],
    outcomes: Outcomes,
}

impl Rehearsal {
    /// `base` gives the carry-over, and all that the search leaves alone. `eve` is the board that
    /// the outcomes judge.
    pub fn new(history: &History, base: &Formula, eve: Moment, mut outcomes: Outcomes) -> Self {
        let terms = history.terms(&Window::new(base, eve));
        let fold = |formula: &Formula, signal| {
            let measure = Measure::new(formula, signal);
            Arc::new(Column::fold(measure, &terms, &history.products))
        };
        let others: Vec<_> = attention(base).map(|signal| (signal, fold(base, signal))).collect();
        let orders = WORTHS.map(|worth| fold(&with_worth(base, worth), Signal::Order));

        let spec = history.spec(base, eve);
        let pipeline = history.pipeline(&spec);
        let best_of = |column: &Arc<Column>| {
            let board = pipeline.board_of(Frame::of_scores(column.clone(), None));
            leaders(&board.reweighted(Weights::only(Signal::View)), 2 * outcomes.top() + 40)
        };
        let columns = others.iter().map(|(_, column)| column).chain(&orders);
        let mut shortlist: Vec<_> = columns.flat_map(best_of).collect();
        shortlist.sort_unstable();
        shortlist.dedup();
        outcomes.narrow_to(&shortlist);

        let shortlist = Arc::new(shortlist);
        let select = |column: Arc<Column>| Arc::new(column.select(&shortlist));
        let others: Vec<_> = others.into_iter().map(|(signal, it)| (signal, select(it))).collect();
        let boards = orders.map(|orders| {
            let columns = others.iter().cloned().chain([(Signal::Order, select(orders))]).collect();
            pipeline.board_of(Frame::new(columns, Some(shortlist.clone())))
        });
        Self { boards, outcomes }
    }
}

fn with_worth(base: &Formula, (mode, count_units): (Mode, bool)) -> Formula {
    Formula { mode, count_units, ..base.clone() }
}

/// A formula with its mean capture on the days of the search.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    pub formula: Formula,
    pub capture: f64,
}

impl Candidate {
    /// The better of two; on a tie, this one.
    pub fn or_better(self, other: Self) -> Self {
        if other.capture > self.capture + 1e-12 { other } else { self }
    }
}

/// The best mode and weights for the carry-over of `base`, under which `days` were rehearsed.
pub fn search(days: &[Rehearsal], base: &Formula, tuned: &[Signal]) -> Candidate {
    let size = |worth: usize, signal| {
        mean(days.iter().map(|day| {
            let alone = day.boards[worth].by_score().reweighted(Weights::only(signal));
            alone.top(day.outcomes.top()).iter().map(|entry| entry.score).sum()
        }))
    };
    let attention: Vec<_> = attention(base).map(|signal| (signal, size(0, signal))).collect();
    let usable = |weight: f64| typed(weight, 2).clamp(-Weights::MAX, Weights::MAX);

    // Only ratios of weights matter. Orders keep the points that they have under the live formula,
    // so a weight that is not tuned keeps its meaning, and the others move around them.
    let live_worth = (base.mode, base.count_units && base.mode == Mode::Count);
    let live_size =
        size(WORTHS.iter().position(|&worth| worth == live_worth).unwrap_or(0), Signal::Order);
    let anchor = if base.weights[Signal::Order] > 0.0 {
        base.weights[Signal::Order]
    } else {
        Formula::DEFAULT.weights[Signal::Order]
    };

    let best_for = |worth: usize| {
        let judge = |formula: Formula| {
            let capture = |day: &Rehearsal| {
                day.outcomes.capture(&day.boards[worth].reweighted(formula.weights.clone()))
            };
            Candidate { capture: mean(days.iter().map(capture)), formula }
        };
        let (mut start, order_size) = (with_worth(base, WORTHS[worth]), size(worth, Signal::Order));
        let has_rivals = attention.iter().any(|&(_, size)| size > 0.0);
        let can_rescale = has_rivals && live_size > 0.0 && order_size > 0.0;
        start.weights[Signal::Order] =
            if can_rescale { usable(anchor * live_size / order_size) } else { anchor };
        let order_points = start.weights[Signal::Order] * order_size;
        let free =
            || attention.iter().filter(|(signal, size)| tuned.contains(signal) && *size > 0.0);
        let is_own = |signal| matches!(signal, Signal::Own(_));
        for &(signal, size) in free().filter(|(signal, _)| !is_own(*signal)) {
            start.weights[signal] = usable(order_points / size);
        }
        let mut best = judge(start);
        for &(signal, size) in free().chain(free()) {
            for volume in
                VOLUMES.into_iter().chain(PENALTIES.into_iter().filter(|_| is_own(signal)))
            {
                let mut formula = best.formula.clone();
                formula.weights[signal] = usable(volume * order_points / size);
                if formula != best.formula {
                    best = best.or_better(judge(formula));
                }
            }
        }
        best
    };
    (1..WORTHS.len()).map(best_for).fold(best_for(0), Candidate::or_better)
}
