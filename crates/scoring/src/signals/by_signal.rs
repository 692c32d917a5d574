//! A value for each signal.

use std::ops;

use serde::{Deserialize, Serialize};

use crate::signals::{Signal, SignalName};

/// It lists the built-in signals, and those of a shop's own that have been set. Any other reads as
/// the default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "T: Deserialize<'de> + Default"))]
pub struct BySignal<T> {
    built_in: [T; 4],
    /// By name.
    own: Vec<(SignalName, T)>,
    #[serde(skip)]
    absent: T,
}

impl BySignal<f64> {
    /// Views, likes, carts and orders.
    pub const fn built_in(values: [f64; 4]) -> Self {
        Self { built_in: values, own: Vec::new(), absent: 0.0 }
    }
}

impl<T> BySignal<T> {
    /// In the order of signals.
    pub fn iter(&self) -> impl Iterator<Item = (Signal, &T)> + Clone {
        let own = self.own.iter().map(|(name, value)| (Signal::Own(*name), value));
        Signal::BUILT_IN.into_iter().zip(&self.built_in).chain(own)
    }

    pub fn signals(&self) -> impl Iterator<Item = Signal> + Clone {
        self.iter().map(|(signal, _)| signal)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> + Clone {
        self.built_in.iter().chain(self.own.iter().map(|(_, value)| value))
    }

    pub fn map<U: Default>(&self, mut change: impl FnMut(Signal, &T) -> U) -> BySignal<U> {
        let built_in = std::array::from_fn(|at| change(Signal::BUILT_IN[at], &self.built_in[at]));
        let own = self.own.iter().map(|(name, value)| (*name, change(Signal::Own(*name), value)));
        BySignal { built_in, own: own.collect(), absent: U::default() }
    }

    #[inline(always)]
    fn place(signal: &Signal) -> Result<usize, &SignalName> {
        match signal {
            Signal::View => Ok(0),
            Signal::Like => Ok(1),
            Signal::Cart => Ok(2),
            Signal::Order => Ok(3),
            Signal::Own(name) => Err(name),
        }
    }

    fn find(&self, name: &SignalName) -> Result<usize, usize> {
        self.own.binary_search_by(|(other, _)| other.cmp(name))
    }
}

impl BySignal<i64> {
    pub fn add(&mut self, other: &Self) {
        other.iter().for_each(|(signal, more)| self[signal] = self[signal].saturating_add(*more));
    }

    pub fn sum(&self) -> i64 {
        self.values().copied().fold(0, i64::saturating_add)
    }

    pub fn is_zero(&self) -> bool {
        self.values().all(|value| *value == 0)
    }
}

impl<T> ops::Index<Signal> for BySignal<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, signal: Signal) -> &T {
        match Self::place(&signal) {
            Ok(place) => &self.built_in[place],
            Err(name) => self.find(name).map_or(&self.absent, |place| &self.own[place].1),
        }
    }
}

impl<T: Default> ops::IndexMut<Signal> for BySignal<T> {
    #[inline(always)]
    fn index_mut(&mut self, signal: Signal) -> &mut T {
        match Self::place(&signal) {
            Ok(place) => &mut self.built_in[place],
            Err(name) => {
                let place = self.find(name).unwrap_or_else(|place| {
                    self.own.insert(place, (*name, T::default()));
                    place
                });
                &mut self.own[place].1
            }
        }
    }
}

impl<T: Default> FromIterator<(Signal, T)> for BySignal<T> {
    fn from_iter<Values: IntoIterator<Item = (Signal, T)>>(values: Values) -> Self {
        let mut all = Self::default();
        values.into_iter().for_each(|(signal, value)| all[signal] = value);
        all
    }
}

impl<T: PartialEq> PartialEq for BySignal<T> {
    fn eq(&self, other: &Self) -> bool {
        self.signals().chain(other.signals()).all(|signal| self[signal] == other[signal])
    }
}
