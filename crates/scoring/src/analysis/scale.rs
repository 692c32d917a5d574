//! Whether the signals count as much as their weights suggest, and weights under which they would.

use super::typed;
use crate::{
    formula::{Formula, Weights},
    names::named_enum,
    rank::{Board, shares},
    signals::{BySignal, Signal},
};

/// A signal with this share of the scores leaves the others next to no say.
const SWAMPING: f64 = 0.95;
/// A signal with less than this share has next to no say itself.
const FAINT: f64 = 0.02;

named_enum! {
    /// The shares that Balance aims for: those of the default weights, or equal ones. They do not
    /// follow the sliders, or balancing twice would do it twice over.
    Aim, "an aim" { Usual = "usual", Even = "even" }
}

/// Each signal's share of a board's top scores, beside the share that its weight suggests.
#[derive(Debug, Clone, PartialEq)]
pub struct Scale {
    pub actual: BySignal<f64>,
    /// Each weight over the sum of weights, among the signals that have data and add points.
    pub suggested: BySignal<f64>,
}

impl Scale {
    pub fn of(board: &Board, top: usize) -> Self {
        let board = &board.by_score();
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

    /// The shares of `aim`, among the signals that have data and add points.
    pub fn aimed(&self, aim: Aim) -> BySignal<f64> {
        let sizes = self.suggested.map(|signal, &suggested| match (aim, signal) {
            _ if suggested == 0.0 => 0.0,
            (Aim::Even, _) => 1.0,
            (Aim::Usual, Signal::Own(_)) => Formula::DEFAULT.weights[Signal::Like],
            (Aim::Usual, _) => Formula::DEFAULT.weights[signal],
        });
        let total = sizes.values().sum::<f64>().max(f64::MIN_POSITIVE);
        sizes.map(|_, size| size / total)
    }
}

/// The largest gap between a share and the `wanted` one, among the signals that should have any.
pub fn mismatch(shares: &BySignal<f64>, wanted: &BySignal<f64>) -> f64 {
    let counted = || wanted.iter().filter(|(_, wanted)| **wanted > 0.0);
    let total = counted().map(|(signal, _)| shares[signal]).sum::<f64>().max(f64::MIN_POSITIVE);
    counted().map(|(signal, wanted)| (shares[signal] / total - wanted).abs()).fold(0.0, f64::max)
}

/// The order weight for `other`, which is `own` in another mode. A weight that was sized for
/// amounts of money would leave orders no say there, so they then keep the points that they had.
pub fn order_weight_in(other: &Board, own: &Board, top: usize) -> f64 {
    let (leaders, weight) = (own.top(top), own.weights()[Signal::Order]);
    let share = |board: &Board| shares(board, &leaders)[Signal::Order];
    let points = |board: &Board| -> f64 {
        leaders.iter().map(|entry| board.parts(entry.product)[Signal::Order]).sum()
    };
    if share(other) >= FAINT || share(own) < 5.0 * FAINT || points(other) <= 0.0 {
        return weight;
    }
    typed(weight * points(own) / points(other), 3).min(Weights::MAX)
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

/// The weights under which the shares of the `top` scores come closest to `aim`.
/// `None` unless two signals have both a weight and data.
pub fn balance(board: &Board, top: usize, aim: Aim) -> Option<Balance> {
    let board = &board.by_score();
    let wanted = Scale::of(board, top).aimed(aim);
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
        let mismatch = mismatch(&actual, &wanted);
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
