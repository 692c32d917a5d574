//! Which products a rule, or a filter, is about.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::FormulaError;

/// All given parts must hold. Of a list, any value may match.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub product_id: Option<Texts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brand: Option<Texts>,
    /// Each with all that is below it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<Texts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<Range>,
    /// Released on the day in question, or at most so many days before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub released_within_days: Option<u16>,
    /// Whether a catalog file or `PUT /products` has named it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_catalog: Option<bool>,
    /// By name, a list of values or a `min` and `max`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub attributes: BTreeMap<String, Wanted>,
}

/// What a reader narrows a board to. A product must meet every condition, and not be excluded.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Filter {
    pub conditions: Vec<Condition>,
    pub price: Option<Range>,
    /// Ids. A variant's stands for its parent.
    pub exclude: Vec<String>,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// A list of texts. In JSON a lone one will do, and a number stands for its digits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(try_from = "Value")]
pub struct Texts(pub Vec<String>);

/// Both ends are included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Range {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
}

/// What an attribute must be.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, try_from = "Value")]
pub enum Wanted {
    OneOf(Texts),
    Between(Range),
}

impl Condition {
    /// In one list.
    pub const MAX_VALUES: usize = 1000;

    pub fn of_product(id: &str) -> Self {
        Self { product_id: Some(Texts(vec![id.to_owned()])), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn check(&self) -> Result<(), FormulaError> {
        let lists = [
            ("product_id", &self.product_id),
            ("brand", &self.brand),
            ("category", &self.category),
        ];
        for (field, texts) in lists {
            texts.iter().try_for_each(|texts| texts.check(field))?;
        }
        self.price.iter().try_for_each(|range| range.check("price"))?;
        self.attributes.iter().try_for_each(|(name, wanted)| {
            let checked = match wanted {
                Wanted::OneOf(texts) => texts.check(name),
                Wanted::Between(range) => range.check(name),
            };
            checked.map_err(|error| error.inside("attributes"))
        })
    }

    /// What follows "products": `of the brand Acme, priced at most 20`.
    pub fn words(&self) -> String {
        let listed =
            |lead, texts: &Option<Texts>| Some(format!("{lead} {}", texts.as_ref()?.words()));
        let released = |days| match days {
            0 => "released that day".to_owned(),
            1 => "released in the last day".to_owned(),
            days => format!("released in the last {days} days"),
        };
        let parts = [
            listed("with the id", &self.product_id),
            listed("of the brand", &self.brand),
            listed("in", &self.category),
            self.price.map(|range| format!("priced {}", range.words())),
            self.released_within_days.map(released),
            self.in_catalog.map(|is| format!("{}in the catalog", if is { "" } else { "not " })),
        ];
        let attributes = self.attributes.iter().map(|(name, wanted)| match wanted {
            Wanted::OneOf(texts) => format!("with {name} {}", texts.words()),
            Wanted::Between(range) => format!("with {name} {}", range.words()),
        });
        parts.into_iter().flatten().chain(attributes).collect::<Vec<_>>().join(", ")
    }
}

impl Texts {
    pub fn contains(&self, text: &str) -> bool {
        self.0.iter().any(|known| known == text)
    }

    fn check(&self, field: &str) -> Result<(), FormulaError> {
        let most = Condition::MAX_VALUES;
        if !(1..=most).contains(&self.0.len()) {
            Err(FormulaError::new(field, format!("must list 1 to {most} values")))
        } else if self.contains("") {
            Err(FormulaError::new(field, "has an empty value"))
        } else {
            Ok(())
        }
    }

    fn words(&self) -> String {
        match &self.0[..] {
            [shown @ .., last] if (1..=4).contains(&shown.len()) => {
                format!("{} or {last}", shown.join(", "))
            }
            all if all.len() > 5 => format!("{} or {} others", all[..4].join(", "), all.len() - 4),
            all => all.concat(),
        }
    }
}

impl Range {
    /// Without a branch, since it is tried on every price.
    #[inline(always)]
    pub fn contains(self, number: f64) -> bool {
        (number >= self.min.unwrap_or(f64::NEG_INFINITY))
            & (number <= self.max.unwrap_or(f64::INFINITY))
    }

    fn check(self, field: &str) -> Result<(), FormulaError> {
        let problem = match (self.min, self.max) {
            (None, None) => "must have a min or a max",
            (min, max) if min.into_iter().chain(max).any(|end| !end.is_finite()) => {
                "must be a number"
            }
            (Some(min), Some(max)) if min > max => "has a min above its max",
            _ => return Ok(()),
        };
        Err(FormulaError::new(field, problem))
    }

    fn words(self) -> String {
        match (self.min, self.max) {
            (Some(min), Some(max)) => format!("from {min} to {max}"),
            (Some(min), None) => format!("at least {min}"),
            (None, Some(max)) => format!("at most {max}"),
            (None, None) => "at any value".to_owned(),
        }
    }
}

impl Wanted {
    pub fn takes_number(&self, number: f64) -> bool {
        match self {
            Self::OneOf(texts) => texts.0.iter().any(|text| text.parse() == Ok(number)),
            Self::Between(range) => range.contains(number),
        }
    }

    pub fn takes_text(&self, text: &str) -> bool {
        match self {
            Self::OneOf(texts) => texts.contains(text),
            Self::Between(range) => text.parse().is_ok_and(|number| range.contains(number)),
        }
    }
}

pub(super) fn text_of(value: Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err("expected a text or a number".to_owned()),
    }
}

impl TryFrom<Value> for Texts {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let values = if let Value::Array(values) = value { values } else { vec![value] };
        values.into_iter().map(text_of).collect::<Result<_, _>>().map(Self)
    }
}

impl TryFrom<Value> for Wanted {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value.is_object() {
            true => serde_json::from_value(value).map(Self::Between).map_err(|it| it.to_string()),
            false => value.try_into().map(Self::OneOf),
        }
    }
}
