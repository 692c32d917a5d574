//! The formula that a product manager tunes.

mod condition;
mod fields;
mod packed;
mod presets;
mod rule;
mod weights;

use serde::{Deserialize, Serialize};

pub use self::{condition::*, fields::*, packed::*, presets::*, rule::*, weights::*};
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
    pub rank_by: RankBy,
    /// Pins, boosts, exclusions and caps; at most 200.
    pub rules: Vec<Rule>,
}

named_enum! {
    /// `rise` is how far a product's recent shoppers exceed what its own past predicts.
    RankBy, "a way to rank" { Score = "score", Rise = "rise" }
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

impl FormulaError {
    fn new(field: &str, problem: impl Into<String>) -> Self {
        Self { field: field.to_owned(), problem: problem.into() }
    }

    /// The same of a part of the field `parent`.
    fn inside(self, parent: &str) -> Self {
        Self { field: format!("{parent}.{}", self.field), ..self }
    }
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
        rank_by: RankBy::Score,
        rules: Vec::new(),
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
        check_rules(&self.rules)?;
        FIELDS.iter().try_for_each(|field| match field {
            Field::Share(share) => within(share.name.to_owned(), (share.get)(self), 0.0, 1.0),
            _ => Ok(()),
        })
    }

    /// Checks all that does not depend on the shop.
    pub fn check(&self) -> Result<(), FormulaError> {
        self.validate(&Vec::from_iter(self.weights.signals().filter_map(Signal::own)))
    }

    pub fn is_rising(&self) -> bool {
        self.rank_by == RankBy::Rise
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
