//! The few rows that decide the top of a board, whatever its weights.

use std::sync::{Arc, Weak};

use crate::{
    formula::Weights,
    products::ones,
    rank::{Column, Frame, RUN, bits_where},
};

/// The strong rows of a frame, packed so that they fit the processor's cache.
///
/// Each signal has a value that counts as high. A row is strong if its signals, each as a part of
/// its high value, add up to more than one. No other row can then score more than the best of the
/// four high values would alone, so a search that stays above that needs only the strong rows.
#[derive(Debug)]
pub struct Contenders {
    pub(crate) frame: Frame,
    highs: [f64; 4],
    /// The columns of the whole frame.
    source: [Weak<Column>; 4],
}

impl Contenders {
    /// `None` if over a quarter of all rows are strong.
    pub fn of(frame: &Frame) -> Option<Self> {
        let highs = frame.columns.each_ref().map(|column| high_value(column));
        let (scales, mut rows) = (Weights::from_array(highs.map(f64::recip)), Vec::new());
        for run in 0..frame.runs() {
            let values = frame.columns.each_ref().map(|column| column.run(run));
            // A value below zero makes up for nothing, since its weight may be zero.
            let gain = |value: f64| if value > 0.0 { value } else { 0.0 };
            let strengths = std::array::from_fn(|at| scales.apply(values.map(|it| gain(it[at]))));
            rows.extend(
                ones(bits_where(&strengths, |it| it > 1.0).into())
                    .map(|at| (run * RUN + at) as u32),
            );
        }
        (4 * rows.len() <= frame.runs() * RUN).then(|| Self {
            frame: frame.select(&rows),
            highs,
            source: frame.columns.each_ref().map(Arc::downgrade),
        })
    }

    pub(crate) fn are_of(&self, frame: &Frame) -> bool {
        self.source.iter().map(Weak::as_ptr).eq(frame.columns.iter().map(Arc::as_ptr))
    }

    /// A score that no other row reaches, with room for rounding errors.
    pub(crate) fn ceiling(&self, weights: Weights) -> f64 {
        weights.parts(self.highs).into_iter().fold(TINY, f64::max) * (1.0 + 1e-9)
    }

    pub fn bytes_in_memory(&self) -> usize {
        let columns = self.frame.columns.iter().map(|column| column.bytes_in_memory());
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
