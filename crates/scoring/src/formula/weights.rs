//! What each signal is worth.

use std::{collections::BTreeMap, ops};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    formula::Formula,
    signals::{BySignal, Signal},
};

/// In JSON, a number under each signal's name. A missing one takes its default.
#[derive(Debug, Clone, PartialEq)]
pub struct Weights(pub BySignal<f64>);

impl Weights {
    pub const MAX: f64 = 1000.0;

    /// Views, likes, carts and orders.
    pub const fn built_in(weights: [f64; 4]) -> Self {
        Self(BySignal::built_in(weights))
    }

    /// Weights under which only `signal` counts.
    pub fn only(signal: Signal) -> Self {
        Self([(signal, 1.0)].into_iter().collect())
    }

    /// What each signal adds to the score.
    pub fn parts(&self, values: &BySignal<f64>) -> BySignal<f64> {
        self.map(|signal, weight| weight * values[signal])
    }

    /// The unrounded score of one product's signals. Every path adds them in this order.
    pub fn apply(&self, values: &BySignal<f64>) -> f64 {
        self.iter().fold(0.0, |sum, (signal, weight)| sum + weight * values[signal])
    }
}

impl ops::Deref for Weights {
    type Target = BySignal<f64>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl ops::DerefMut for Weights {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Serialize for Weights {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Weights {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut weights = Formula::DEFAULT.weights;
        for (signal, weight) in BTreeMap::<Signal, f64>::deserialize(deserializer)? {
            weights[signal] = weight;
        }
        Ok(weights)
    }
}
