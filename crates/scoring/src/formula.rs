//! The formula that a product manager tunes, and its presets.

mod fields;
mod weights;

use serde::{Deserialize, Serialize};

pub use self::{fields::*, weights::*};
use crate::{
    names::named_enum,
    signals::{Signal, SignalName},
};

/// A missing field takes its default; an unknown one is an error.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Formula {
    pub mode: Mode,
    /// By signal, from -1,000 to 1,000. At least one is above zero.
    #[cfg_attr(feature = "openapi", schema(value_type = std::collections::BTreeMap<String, f64>))]
    pub weights: Weights,
    /// The part of yesterday's score that today's board starts with, from 0 to 1.
    pub carry: f64,
    /// The undo events that take off what their counterpart added.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Undo>))]
    pub subtract: Subtract,
    /// In `count` mode, count units instead of order lines.
    pub count_units: bool,
    pub freshness: Freshness,
    pub repeats: Repeats,
}

named_enum! {
    /// What one order is worth: its amount, the logarithm of its amount, or 1.
    Mode, "a mode" { Linear = "linear", Log = "log", Count = "count" }
}

named_enum! {
    /// `daily` is the nightly batch: boards use finished days only.
    Freshness, "a freshness" { Live = "live", Daily = "daily" }
}

named_enum! {
    /// With `once`, a shopper's events of one type on one product count once a day, or hour.
    Repeats, "a way to count repeats" { Once = "once", All = "all" }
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
        weights: Weights::built_in([0.1, 0.2, 0.3, 0.7]),
        carry: 0.1,
        subtract: Subtract { unlike: true, uncart: true, cancel: true },
        count_units: false,
        freshness: Freshness::Live,
        repeats: Repeats::Once,
    };

    /// Checks it for a shop with these signals of its own.
    pub fn validate(&self, own: &[SignalName]) -> Result<(), FormulaError> {
        let wrong = |field: String, problem: String| Err(FormulaError { field, problem });
        let within = |field: String, value: f64, least: f64, most: f64| {
            if (least..=most).contains(&value) {
                return Ok(());
            }
            wrong(field, format!("must be from {least} to {most}, not {value}"))
        };
        for (signal, &weight) in self.weights.iter() {
            let field = || format!("weights.{signal}");
            if weight != 0.0 && !Signal::all(own).any(|known| known == signal) {
                let names: Vec<String> = Signal::all(own).map(|it| it.to_string()).collect();
                return wrong(
                    field(),
                    format!("is no signal of this shop; use {}", names.join(", ")),
                );
            } else if weight.is_nan() || weight.abs() > Weights::MAX {
                return within(field(), weight, -Weights::MAX, Weights::MAX);
            }
        }
        if !self.weights.values().any(|weight| *weight > 0.0) {
            return wrong("weights".to_owned(), "must have at least one above zero".to_owned());
        }
        FIELDS.iter().try_for_each(|field| match field {
            Field::Share(share) => within(share.name.to_owned(), (share.get)(self), 0.0, 1.0),
            _ => Ok(()),
        })
    }

    /// Checks all that does not depend on the shop.
    pub fn check(&self) -> Result<(), FormulaError> {
        self.validate(&Vec::from_iter(self.weights.signals().filter_map(Signal::own)))
    }

    /// The same formula with a weight, if only of zero, for each of a shop's own signals. A board
    /// knows the values of the signals that its formula lists.
    pub fn listing(mut self, own: &[SignalName]) -> Self {
        own.iter().for_each(|&name| self.weights[Signal::Own(name)] += 0.0);
        self
    }
}

impl Default for Formula {
    fn default() -> Self {
        Self::DEFAULT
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

#[derive(Debug, Clone, PartialEq)]
pub struct Preset {
    pub name: &'static str,
    pub formula: Formula,
}

pub fn presets() -> [Preset; 4] {
    let real_time = Formula {
        weights: Weights::built_in([0.2, 0.3, 0.0, 0.5]),
        subtract: Subtract { unlike: false, ..Formula::DEFAULT.subtract },
        ..Formula::DEFAULT
    };
    let nightly = Formula {
        mode: Mode::Count,
        weights: Weights::built_in([0.1, 0.2, 0.0, 0.6]),
        carry: 0.3,
        count_units: true,
        freshness: Freshness::Daily,
        ..Formula::DEFAULT
    };
    [
        Preset { name: "Default", formula: Formula::DEFAULT },
        Preset { name: "Steady", formula: Formula { carry: 0.8, ..Formula::DEFAULT } },
        Preset { name: "Real-time", formula: real_time },
        Preset { name: "Nightly batch", formula: nightly },
    ]
}
