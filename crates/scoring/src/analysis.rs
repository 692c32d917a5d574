//! Why a product ranks where it does, and which formula is better. `docs/answers.md` has the methods.

mod backtest;
mod coverage;
mod flips;
mod history;
mod interval;
mod needs;
mod replay;
mod scale;
mod tune;

pub use self::{
    backtest::{Backtest, JudgedDay, Outcome, Outcomes},
    coverage::Coverage,
    flips::{Flip, flip, holding_range},
    history::History,
    interval::{Difference, Verdict},
    needs::{Ledger, MOST_EVENTS, UsualOrder},
    replay::{Replay, ReplayedHour, half_life, replay},
    scale::{Aim, Balance, Scale, Spread, balance, mismatch, order_weight_in, spread},
    tune::{CARRIES, Candidate, FEWEST_DAYS, Plan, Rehearsal, TooFewDays, search},
};
use crate::{products::ProductKey, rank::Board, signals::Signal};

/// The best `count` products of a board, in order.
pub fn leaders(board: &Board, count: usize) -> Vec<ProductKey> {
    board.top(count).into_iter().map(|entry| entry.product).collect()
}

/// How many products two lists share.
pub fn overlap(first: &[ProductKey], second: &[ProductKey]) -> usize {
    first.iter().filter(|product| second.contains(product)).count()
}

/// The mean part of a top that is still in the next one. `None` without two tops in a row.
pub fn stability(tops: &[Vec<ProductKey>]) -> Option<f64> {
    let steps = || tops.windows(2).filter(|two| !two[0].is_empty());
    let kept = |two: &[Vec<ProductKey>]| overlap(&two[0], &two[1]) as f64 / two[0].len() as f64;
    steps().next().map(|_| mean(steps().map(kept)))
}

/// The same data with one weight changed.
fn reweighted(board: &Board, signal: Signal, weight: f64) -> Board {
    let mut weights = board.weights().clone();
    weights[signal] = weight;
    board.reweighted(weights)
}

/// The nearest number that a person can type with so many significant digits.
fn typed(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f64::max(count, 1.0)
}
