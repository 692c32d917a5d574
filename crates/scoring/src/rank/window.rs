//! The days or hours that a board adds up.

use std::sync::Arc;

use crate::{
    formula::{Formula, Freshness},
    time::{Grain, Moment, Period},
    totals::Block,
};

/// The days or hours behind a board, and how much each counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    pub grain: Grain,
    /// The newest day or hour.
    pub end: i32,
    pub length: i32,
    pub carry: f64,
    /// Only so many of the newest count. Those before them are the past that a rise is held against.
    pub recent: i32,
}

/// One day or hour of a window.
#[derive(Debug, Clone)]
pub struct Term {
    pub factor: f64,
    pub block: Arc<Block>,
}

impl Window {
    /// Carry-over reaches this many days or hours.
    pub const DEPTH: i32 = 30;

    pub fn new(formula: &Formula, moment: Moment) -> Self {
        let own = Self::own_period(formula, moment);
        let long = Self { length: Self::DEPTH, recent: Self::DEPTH, ..own };
        match moment.period() {
            _ if formula.is_rising() => {
                Self { recent: own.length.clamp(2, Self::DEPTH / 2), ..long }
            }
            Period::Day | Period::Hour if formula.carry > 0.0 => {
                Self { carry: formula.carry, ..long }
            }
            _ => own,
        }
    }

    /// The board's own hour, day, week or month, with nothing carried in.
    pub fn own_period(formula: &Formula, moment: Moment) -> Self {
        let length = match moment.period() {
            Period::Day | Period::Hour => 1,
            Period::Week => 7,
            Period::Month => 30,
        };
        let nightly = formula.freshness == Freshness::Daily && moment.grain() == Grain::Day;
        let end = moment.index() - i32::from(nightly);
        Self { grain: moment.grain(), end, length, carry: 1.0, recent: length }
    }

    pub fn indexes(&self) -> std::ops::RangeInclusive<i32> {
        self.end - self.length + 1..=self.end
    }

    /// `carry` to the power of a day's age, by multiplication so that all platforms agree.
    pub fn factor(&self, index: i32) -> f64 {
        let counts = f64::from(u8::from(index > self.end - self.recent));
        (index..self.end).fold(counts, |factor, _| factor * self.carry)
    }

    /// The window's terms, oldest first, from the days or hours that have a block.
    pub fn terms(&self, mut block_at: impl FnMut(i32) -> Option<Arc<Block>>) -> Vec<Term> {
        let term = |index| Some(Term { block: block_at(index)?, factor: self.factor(index) });
        self.indexes().filter_map(term).collect()
    }
}
