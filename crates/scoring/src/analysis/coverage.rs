//! The days on which each signal was being collected.

use std::collections::BTreeSet;

use crate::{
    rank::Window,
    signals::{BySignal, Signal},
    time::Day,
};

/// A silence in which this many events were due is an outage. By chance it has odds of e⁻¹⁰.
const EVENTS_DUE: f64 = 10.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Coverage {
    first: Day,
    /// For each day from `first`, by signal.
    collected: Vec<BySignal<bool>>,
}

impl Coverage {
    /// From the number of events of each signal on consecutive days.
    ///
    /// A signal is collected from its first event on, except in a silence too long to be chance.
    /// A day without any event is a closed shop, and says nothing, unless the silence outlasts
    /// every board: one stray order long ago must not make all the time since count as data.
    pub fn new(first: Day, events: &[BySignal<i64>]) -> Self {
        let is_open = |day: &&BySignal<i64>| !day.is_zero();
        let mut collected = vec![BySignal::default(); events.len()];
        for signal in BTreeSet::from_iter(events.iter().flat_map(BySignal::signals)) {
            let heard = |day: &BySignal<i64>| day[signal] > 0;
            let (Some(start), Some(last)) =
                (events.iter().position(heard), events.iter().rposition(heard))
            else {
                continue;
            };
            let open = events[start..=last].iter().filter(is_open);
            let usual = super::mean(open.map(|day| day[signal] as f64));
            let mut at = start;
            for run in events[start..].chunk_by(|a, b| heard(a) == heard(b)) {
                let due = usual * run.iter().filter(is_open).count() as f64;
                let is_chance = due < EVENTS_DUE && run.len() <= Window::DEPTH as usize;
                for day in &mut collected[at..at + run.len()] {
                    day[signal] = heard(&run[0]) || is_chance;
                }
                at += run.len();
            }
        }
        Self { first, collected }
    }

    /// The first and last day of data.
    pub fn days(&self) -> (Day, Day) {
        (self.first, self.first + (self.collected.len() as i32 - 1))
    }

    /// The built-in signals, and those of the shop's own that have had events.
    pub fn signals(&self) -> Vec<Signal> {
        Vec::from_iter(BTreeSet::from_iter(self.collected.iter().flat_map(BySignal::signals)))
    }

    pub fn has(&self, signal: Signal, day: Day) -> bool {
        let row = usize::try_from(day.0 - self.first.0).ok().and_then(|at| self.collected.get(at));
        row.is_some_and(|row| row[signal])
    }

    /// The first and last day of each unbroken stretch of a signal.
    pub fn stretches(&self, signal: Signal) -> Vec<(Day, Day)> {
        let (first, last) = self.days();
        let days: Vec<Day> = first.through(last).filter(|&day| self.has(signal, day)).collect();
        days.chunk_by(|a, b| *a + 1 == *b).map(|run| (run[0], run[run.len() - 1])).collect()
    }
}
