//! Whether the signals count as much as their weights suggest, and weights under which they would.

use super::typed;
use crate::{
    formula::Weights,
    rank::{Board, shares},
    signals::{BySignal, Signal},
};

/// A signal with this share of the scores leaves the others next to no say.
const SWAMPING: f64 = 0.95;

/// Each signal's share of a board's top scores, beside the share that its weight suggests.
#[derive(Debug, Clone, PartialEq)]
pub struct Scale {
    pub actual: BySignal<f64>,
    /// Each weight over the sum of weights, among the signals that have data and add points.
    pub suggested: BySignal<f64>,
}

impl Scale {
    pub fn of(board: &Board, top: usize) -> Self {
        let has_data = |signal| !board.reweighted(Weights::only(signal)).top(1).is_empty();
        let weights = (board.weights())
            .map(|signal, &weight| if weight > 0.0 && has_data(signal) { weight } else { 0.0 });
        let total: f64 = weights.values().sum();
        Self {
            actual: shares(board, &board.top(top)),
            suggested: weights.map(|_, weight| if total > 0.0 { weight / total } else { 0.0 }),
        }
    }

    /// The signal that decides the top nearly alone, although the weights do not ask for that.
    pub fn swamping(&self) -> Option<Signal> {
        self.actual.signals().find(|&signal| {
            let (actual, suggested) = (self.actual[signal], self.suggested[signal]);
            actual >= SWAMPING && 1.0 - actual < (1.0 - suggested) / 3.0
        })
    }

    /// The largest gap between a share and what its weight suggests.
    pub fn mismatch(&self) -> f64 {
        let gaps = self.actual.iter().map(|(signal, share)| (share - self.suggested[signal]).abs());
        gaps.fold(0.0, f64::max)
    }
}

/// The points that one signal gives the products that have any.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spread {
    pub products: usize,
    pub least: f64,
    pub median: f64,
    pub most: f64,
}

/// Over the best `depth` products of the board. `None` if the signal gives none of them a point.
pub fn spread(board: &Board, signal: Signal, depth: usize) -> Option<Spread> {
    let parts = board.top(depth).into_iter().map(|entry| board.parts(entry.product)[signal]);
    let mut points: Vec<f64> = parts.filter(|&points| points > 0.0).collect();
    points.sort_unstable_by(f64::total_cmp);
    let (&least, &most) = (points.first()?, points.last()?);
    Some(Spread { products: points.len(), least, median: points[points.len() / 2], most })
}

#[derive(Debug, Clone, PartialEq)]
pub struct Balance {
    pub weights: Weights,
    /// The shares that these weights really give.
    pub shares: BySignal<f64>,
}

/// The weights under which the shares of the `top` scores come closest to what the board's own
/// weights suggest. `None` unless two signals have both a weight and data.
pub fn balance(board: &Board, top: usize) -> Option<Balance> {
    let wanted = Scale::of(board, top).suggested;
    let active: Vec<Signal> = wanted.signals().filter(|&signal| wanted[signal] > 0.0).collect();
    if active.len() < 2 {
        return None;
    }
    let largest = active.iter().map(|&signal| board.weights()[signal]).fold(0.0, f64::max);
    // Start as if each signal's own best products were the top.
    let mut trial = board.weights().clone();
    for &signal in &active {
        let alone = board.reweighted(Weights::only(signal)).top(top);
        trial[signal] /= alone.iter().map(|entry| entry.score).sum::<f64>();
    }
    // New weights bring a new top, and that new shares, so close in by ever smaller steps.
    let mut best: Option<(f64, Balance)> = None;
    for round in 0..40 {
        let peak = active.iter().map(|&signal| trial[signal]).fold(0.0, f64::max);
        for &signal in &active {
            trial[signal] = typed(trial[signal] / peak * largest, 3).min(Weights::MAX);
        }
        let tried = board.reweighted(trial.clone());
        let actual = shares(&tried, &tried.top(top));
        let mismatch = Scale { actual: actual.clone(), suggested: wanted.clone() }.mismatch();
        if best.as_ref().is_none_or(|(least, _)| mismatch < *least) {
            best = Some((mismatch, Balance { weights: trial.clone(), shares: actual.clone() }));
        }
        if mismatch < 0.002 {
            break;
        }
        for &signal in &active {
            let short = (wanted[signal] / actual[signal]).clamp(0.25, 4.0);
            trial[signal] *= libm::pow(short, 4.0 / f64::from(5 + round));
        }
    }
    best.map(|(_, balance)| balance)
}
