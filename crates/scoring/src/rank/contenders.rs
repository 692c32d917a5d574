//! The few rows that decide the top of a board, whatever its weights.

use std::sync::{Arc, Weak};

use crate::{
    formula::Weights,
    products::ones,
    rank::{Column, Frame, RUN, bits_where},
    signals::BySignal,
};

/// The strong rows of a frame, packed so that they fit the processor's cache.
///
/// Each signal has a size that counts as high. A row is strong if its signals, each as a part of
/// its high size, add up to more than one. No other row can then score more than the best of the
/// high sizes would alone, so a search that stays above that needs only the strong rows.
#[derive(Debug)]
pub struct Contenders {
    pub(crate) frame: Frame,
    highs: BySignal<f64>,
    /// The columns of the whole frame.
    source: BySignal<Weak<Column>>,
}

impl Contenders {
    /// `None` if over a quarter of all rows are strong.
    pub fn of(frame: &Frame) -> Option<Self> {
        // More signals add up to one sooner, so each must be higher.
        let raised = frame.columns.values().count() as f64 / 4.0;
        let highs = frame.columns.map(|_, column| raised * high_value(column));
        let scaled: Vec<_> =
            frame.columns.iter().map(|(signal, column)| (highs[signal].recip(), column)).collect();
        let mut rows = Vec::new();
        for run in 0..frame.runs() {
            let mut strengths = [0.0; RUN];
            for (scale, column) in &scaled {
                let values = strengths.iter_mut().zip(column.run(run));
                values.for_each(|(strength, value)| *strength += scale * value.abs());
            }
            let strong = ones(bits_where(&strengths, |it| it > 1.0).into());
            rows.extend(strong.map(|at| (run * RUN + at) as u32));
        }
        (4 * rows.len() <= frame.runs() * RUN).then(|| Self {
            frame: frame.select(&rows),
            highs,
            source: frame.columns.map(|_, column| Arc::downgrade(column)),
        })
    }

    pub(crate) fn are_of(&self, frame: &Frame) -> bool {
        self.source.values().map(Weak::as_ptr).eq(frame.columns.values().map(Arc::as_ptr))
    }

    /// A score that no other row reaches, with room for rounding errors.
    pub(crate) fn ceiling(&self, weights: &Weights) -> f64 {
        let can_score = |signal| {
            let column = self.source[signal].upgrade();
            column.is_none_or(|column| !column.best(weights[signal]).is_empty())
        };
        let parts = self.highs.iter().filter(|(signal, _)| can_score(*signal));
        parts.map(|(signal, high)| weights[signal].abs() * high).fold(TINY, f64::max) * (1.0 + 1e-9)
    }

    pub fn bytes_in_memory(&self) -> usize {
        let columns = self.frame.columns.values().map(|column| column.bytes_in_memory());
        columns.sum::<usize>() + 4 * RUN * self.frame.runs()
    }
}

/// Stands in for zero, far enough from it for arithmetic to keep its precision.
const TINY: f64 = 1e-100;

/// What one run in four exceeds. Any value gives right answers, so a sample will do.
fn high_value(column: &Column) -> f64 {
    let stride = column.peaks().len() / 1024 + 1;
    let mut peaks: Vec<f64> = column.peaks().iter().step_by(stride).copied().collect();
    peaks.sort_unstable_by(|a, b| b.total_cmp(a));
    peaks.get(peaks.len() / 4).map_or(TINY, |peak| peak.max(TINY))
}
