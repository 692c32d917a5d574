//! The formula that a product manager tunes, and its presets.

mod fields;

use std::ops;

use serde::{Deserialize, Serialize};

pub use self::fields::*;
use crate::{names::named_enum, signals::Signal};

/// A missing field takes its default; an unknown one is an error.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Formula {
    pub mode: Mode,
    pub weights: Weights,
    /// The part of yesterday's score that today's board starts with, from 0 to 1.
    pub carry: f64,
    /// The undo events that take off what their counterpart added.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Undo>))]
    pub subtract: Subtract,
    /// In `count` mode, count units instead of order lines.
    pub count_units: bool,
    pub freshness: Freshness,
}

named_enum! {
    /// What one order is worth: its amount, the logarithm of its amount, or 1.
    Mode, "a mode" { Linear = "linear", Log = "log", Count = "count" }
}

named_enum! {
    /// `daily` is the nightly batch: boards use finished days only.
    Freshness, "a freshness" { Live = "live", Daily = "daily" }
}

/// Each from 0 to 1,000, and not all zero.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Weights {
    pub view: f64,
    pub like: f64,
    pub cart: f64,
    pub order: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Undo>", into = "Vec<Undo>")]
pub struct Subtract {
    pub unlike: bool,
    pub uncart: bool,
    pub cancel: bool,
}

named_enum! {
    Undo, "an undo event" { Unlike = "unlike", Uncart = "uncart", Cancel = "cancel" }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{field} {problem}")]
pub struct FormulaError {
    /// The path in the formula's JSON, such as `weights.view`.
    pub field: String,
    pub problem: String,
}

impl Formula {
    pub const DEFAULT: Self = Self {
        mode: Mode::Log,
        weights: Weights { view: 0.1, like: 0.2, cart: 0.3, order: 0.7 },
        carry: 0.1,
        subtract: Subtract { unlike: true, uncart: true, cancel: true },
        count_units: false,
        freshness: Freshness::Live,
    };

    pub fn validate(&self) -> Result<(), FormulaError> {
        let within = |field: String, value: f64, most: f64| {
            if (0.0..=most).contains(&value) {
                Ok(())
            } else {
                Err(FormulaError {
                    field,
                    problem: format!("must be from 0 to {most}, not {value}"),
                })
            }
        };
        for signal in Signal::ALL {
            within(format!("weights.{signal}"), self.weights[signal], Weights::MAX)?;
        }
        if self.weights.to_array() == [0.0; 4] {
            let problem = "must not all be zero".to_owned();
            return Err(FormulaError { field: "weights".to_owned(), problem });
        }
        FIELDS.iter().try_for_each(|field| match field {
            Field::Share(share) => within(share.name.to_owned(), share.of(*self), 1.0),
            _ => Ok(()),
        })
    }
}

impl Default for Formula {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Weights {
    pub const MAX: f64 = 1000.0;

    pub const fn to_array(self) -> [f64; 4] {
        [self.view, self.like, self.cart, self.order]
    }

    pub const fn from_array([view, like, cart, order]: [f64; 4]) -> Self {
        Self { view, like, cart, order }
    }

    /// The unrounded score of one product's signals. Every path adds them in this order.
    #[inline(always)]
    pub fn apply(&self, [view, like, cart, order]: [f64; 4]) -> f64 {
        self.view * view + self.like * like + self.cart * cart + self.order * order
    }

    /// What each signal adds to the score.
    pub fn parts(&self, values: [f64; 4]) -> [f64; 4] {
        Signal::ALL.map(|signal| self[signal] * values[signal as usize])
    }
}

impl Default for Weights {
    fn default() -> Self {
        Formula::DEFAULT.weights
    }
}

impl ops::Index<Signal> for Weights {
    type Output = f64;

    fn index(&self, signal: Signal) -> &f64 {
        [&self.view, &self.like, &self.cart, &self.order][signal as usize]
    }
}

impl ops::IndexMut<Signal> for Weights {
    fn index_mut(&mut self, signal: Signal) -> &mut f64 {
        match signal {
            Signal::View => &mut self.view,
            Signal::Like => &mut self.like,
            Signal::Cart => &mut self.cart,
            Signal::Order => &mut self.order,
        }
    }
}

impl From<Vec<Undo>> for Subtract {
    fn from(undos: Vec<Undo>) -> Self {
        let [unlike, uncart, cancel] = Undo::ALL.map(|undo| undos.contains(&undo));
        Self { unlike, uncart, cancel }
    }
}

impl From<Subtract> for Vec<Undo> {
    fn from(subtract: Subtract) -> Self {
        let chosen = [subtract.unlike, subtract.uncart, subtract.cancel];
        Undo::ALL.into_iter().filter(|undo| chosen[*undo as usize]).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Preset {
    pub name: &'static str,
    pub formula: Formula,
}

pub const PRESETS: [Preset; 4] = [
    Preset { name: "Default", formula: Formula::DEFAULT },
    Preset { name: "Steady", formula: Formula { carry: 0.8, ..Formula::DEFAULT } },
    Preset {
        name: "Real-time",
        formula: Formula {
            weights: Weights::from_array([0.2, 0.3, 0.0, 0.5]),
            subtract: Subtract { unlike: false, ..Formula::DEFAULT.subtract },
            ..Formula::DEFAULT
        },
    },
    Preset {
        name: "Nightly batch",
        formula: Formula {
            mode: Mode::Count,
            weights: Weights::from_array([0.1, 0.2, 0.0, 0.6]),
            carry: 0.3,
            count_units: true,
            freshness: Freshness::Daily,
            ..Formula::DEFAULT
        },
    },
];
