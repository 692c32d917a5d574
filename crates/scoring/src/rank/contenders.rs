//! The few rows that decide the top of a board, whatever its weights.

use std::sync::{Arc, Weak};

use super::ties::Ties;
use crate::{
    formula::Weights,
    products::{Products, ones},
    rank::{Boosts, Column, Frame, RUN, bits_where},
    signals::{BySignal, Signal},
};

/// What makes a frame's boards quick to rank under any weights.
#[derive(Debug)]
pub struct Contenders {
    pub(super) shortcut: Shortcut,
    /// The columns and boosts of the whole frame.
    source: BySignal<Weak<Column>>,
    boosts: Boosts,
}

#[derive(Debug)]
pub(super) enum Shortcut {
    Strong(Box<Strong>),
    Ties(Ties),
}

/// The strong rows of a frame, packed so that they fit the processor's cache.
///
/// Each signal has a size that counts as high. A row is strong if its boosted signals, each as a part
/// of its high size, add up to more than one. No other row can then score more than the best of the
/// high sizes would alone, so a search that stays above that needs only the strong rows.
#[derive(Debug)]
pub(super) struct Strong {
    pub frame: Frame,
    highs: BySignal<f64>,
}

impl Contenders {
    /// `None` if the frame has no shortcut.
    pub fn of(frame: &Frame, products: &Products) -> Option<Self> {
        let strong = || Strong::of(frame).map(Box::new).map(Shortcut::Strong);
        Some(Self {
            shortcut: Ties::of(frame, products).map(Shortcut::Ties).or_else(strong)?,
            source: frame.columns.map(|_, column| Arc::downgrade(column)),
            boosts: frame.boosts.clone(),
        })
    }

    pub(crate) fn are_of(&self, frame: &Frame) -> bool {
        self.source.values().map(Weak::as_ptr).eq(frame.columns.values().map(Arc::as_ptr))
            && self.boosts.identity() == frame.boosts.identity()
    }

    pub fn bytes_in_memory(&self) -> usize {
        match &self.shortcut {
            Shortcut::Ties(ties) => ties.bytes_in_memory(),
            Shortcut::Strong(strong) => {
                let columns = strong.frame.columns.values().chain(&strong.frame.factors);
                columns.map(|it| it.bytes_in_memory()).sum::<usize>()
                    + 4 * RUN * strong.frame.runs()
            }
        }
    }
}

impl Strong {
    /// `None` if over a quarter of all rows are strong.
    fn of(frame: &Frame) -> Option<Self> {
        // More signals add up to one sooner, so each must be higher.
        let raised = frame.columns.values().count() as f64 / 4.0;
        let sample = sample_of_runs(frame);
        let highs = frame.columns.map(|_, column| raised * high_value(frame, column, &sample));
        let scaled: Vec<_> =
            frame.columns.iter().map(|(signal, column)| (highs[signal].recip(), column)).collect();
        let mut strong = Vec::new();
        for run in 0..frame.runs() {
            let mut strengths = [0.0; RUN];
            for (scale, column) in &scaled {
                let values = strengths.iter_mut().zip(column.run(run));
                values.for_each(|(strength, value)| *strength += scale * value.abs());
            }
            let factors = frame.factors.as_ref().map_or(&[1.0; RUN], |factors| factors.run(run));
            strengths.iter_mut().zip(factors).for_each(|(strength, factor)| *strength *= factor);
            let places = ones(bits_where(&strengths, |it| it > 1.0).into());
            strong.extend(
                places.map(|at| likeness(factors[at], strengths[at]) | (run * RUN + at) as u64),
            );
        }
        (4 * strong.len() <= frame.runs() * RUN).then(|| {
            strong.sort_unstable_by(|a, b| b.cmp(a));
            Self {
                frame: frame.select(&Vec::from_iter(strong.into_iter().map(|it| it as u32))),
                highs,
            }
        })
    }

    /// A score that no other row of the `whole` frame reaches, with room for rounding errors.
    pub fn ceiling(&self, whole: &Frame, weights: &Weights) -> f64 {
        let can_score = |signal: Signal| !whole.columns[signal].best(weights[signal]).is_empty();
        let parts = self.highs.iter().filter(|(signal, _)| can_score(*signal));
        parts.map(|(signal, high)| weights[signal].abs() * high).fold(TINY, f64::max) * (1.0 + 1e-9)
    }
}

/// Stands in for zero, far enough from it for arithmetic to keep its precision.
const TINY: f64 = 1e-100;

/// The high half of a number to sort rows by. A run of rows that are alike has a tight bound, so a
/// search reads few runs.
fn likeness(factor: f64, strength: f64) -> u64 {
    let rough = |number: f64| u64::from((number as f32).to_bits() >> 15);
    rough(factor) << 48 | rough(strength) << 32
}

/// Any high values give right answers, so a sample will do. Variants and products without events
/// leave whole runs empty, and those say nothing.
fn sample_of_runs(frame: &Frame) -> Vec<usize> {
    let has_values = |&run: &usize| frame.columns.values().any(|column| column.peaks()[run] > 0.0);
    (0..frame.runs()).step_by(frame.runs() / 1024 + 1).filter(has_values).collect()
}

/// What one run in four exceeds.
fn high_value(frame: &Frame, column: &Column, sample: &[usize]) -> f64 {
    let peak = |&run: &usize| match &frame.factors {
        Some(factors) => {
            let boosted = column.run(run).iter().zip(factors.run(run));
            boosted.map(|(value, factor)| value * factor).fold(0.0, f64::max)
        }
        None => column.peaks()[run],
    };
    let mut peaks: Vec<f64> = sample.iter().map(peak).collect();
    peaks.sort_unstable_by(|a, b| b.total_cmp(a));
    peaks.get(peaks.len() / 4).map_or(TINY, |peak| peak.max(TINY))
}
