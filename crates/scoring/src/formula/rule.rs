//! A merchandiser's rule: as it is written, as it is checked, and in words.

use serde::{Deserialize, Deserializer, Serialize};

use super::{Condition, Formula, FormulaError, condition::text_of};
use crate::{
    names::named_enum,
    signals::{AgeBand, Audience, Gender},
    time::WallTime,
};

named_enum! {
    #[derive(Default)]
    RuleType, "a type of rule" { #[default] Pin = "pin", Boost = "boost", Exclude = "exclude", Cap = "cap" }
}

/// Which fields a rule needs depends on its `type`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(rename = "type")]
    pub kind: RuleType,
    /// Of a pin, from 1 to 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<u16>,
    /// The product that a pin names, unless it has a `where`.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "read_id")]
    pub product_id: Option<String>,
    /// Of a boost, from 0.01 to 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub factor: Option<f64>,
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub condition: Option<Condition>,
    /// What a cap counts by: `brand`, `category` or `attributes.NAME`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most: Option<u16>,
    /// The positions that a cap covers, from 1 to 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<u16>,
    #[serde(default, skip_serializing_if = "Scope::is_everywhere")]
    pub on: Scope,
    /// In shop time, such as `2026-04-10T18:00`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub from: Option<WallTime>,
    /// The rule holds until just before this.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub until: Option<WallTime>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
}

/// A rule applies to the boards that are asked for with all of the given parts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Scope {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gender: Option<Gender>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age: Option<AgeBand>,
}

/// What a sound rule does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Effect<'a> {
    Pin { position: usize, id: &'a str },
    Slot { position: usize, condition: &'a Condition },
    Boost { factor: f64, condition: &'a Condition },
    Exclude { condition: &'a Condition },
    Cap { by: Grouping<&'a str>, most: usize, within: usize },
}

/// What products have in common under a cap.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Grouping<Name> {
    Brand,
    Category,
    Attribute(Name),
}

impl Rule {
    pub const MAX_COUNT: usize = 200;
    /// Of all of a formula's rules as JSON, so that they fit a link.
    pub const MAX_BYTES: usize = 48_000;
    pub const LAST_POSITION: u16 = 100;
    const MAX_NOTE_CHARS: usize = 200;

    pub fn pin(position: u16, id: &str) -> Self {
        Self { position: Some(position), product_id: Some(id.to_owned()), ..Self::default() }
    }

    pub fn boost(factor: f64, condition: Condition) -> Self {
        Self { kind: RuleType::Boost, factor: Some(factor), ..Self::exclude(condition) }
    }

    pub fn exclude(condition: Condition) -> Self {
        Self { kind: RuleType::Exclude, condition: Some(condition), ..Self::default() }
    }

    pub fn cap(by: &str, most: u16, within: u16) -> Self {
        let by = Some(by.to_owned());
        Self { kind: RuleType::Cap, by, most: Some(most), within: Some(within), ..Self::default() }
    }

    /// Whether it works on positions, where the others work on scores.
    pub fn arranges(&self) -> bool {
        matches!(self.kind, RuleType::Pin | RuleType::Cap)
    }

    pub fn holds_at(&self, time: WallTime) -> bool {
        self.from.is_none_or(|from| from <= time) && self.until.is_none_or(|until| time < until)
    }

    /// Checks the rule. An error names a field of the rule itself.
    pub fn effect(&self) -> Result<Effect<'_>, FormulaError> {
        self.check_common_fields()?;
        let needed =
            |field| FormulaError::new(field, format!("is needed for a rule of type {}", self.kind));
        let place = |field, number: Option<u16>| match number.ok_or_else(|| needed(field))? {
            number @ 1..=Self::LAST_POSITION => Ok(usize::from(number)),
            number => Err(FormulaError::new(field, format!("must be from 1 to 100, not {number}"))),
        };
        let condition = || match self.condition.as_ref().ok_or_else(|| needed("where"))? {
            empty if empty.is_empty() => {
                Err(FormulaError::new("where", "must have at least one part"))
            }
            condition => condition.check().map(|()| condition).map_err(|it| it.inside("where")),
        };
        match self.kind {
            RuleType::Pin => {
                let position = place("position", self.position)?;
                match (self.product_id.as_deref(), &self.condition) {
                    (Some(""), _) => Err(FormulaError::new("product_id", "is empty")),
                    (Some(id), None) => Ok(Effect::Pin { position, id }),
                    (None, Some(_)) => Ok(Effect::Slot { position, condition: condition()? }),
                    _ => Err(FormulaError::new("product_id", "or where is needed, and not both")),
                }
            }
            RuleType::Boost => match self.factor.ok_or_else(|| needed("factor"))? {
                factor @ 0.01..=100.0 => Ok(Effect::Boost { factor, condition: condition()? }),
                factor => Err(FormulaError::new(
                    "factor",
                    format!("must be from 0.01 to 100, not {factor}"),
                )),
            },
            RuleType::Exclude => Ok(Effect::Exclude { condition: condition()? }),
            RuleType::Cap => Ok(Effect::Cap {
                by: Grouping::named(self.by.as_deref().ok_or_else(|| needed("by"))?)?,
                most: place("most", self.most)?,
                within: place("within", self.within)?,
            }),
        }
    }

    fn check_common_fields(&self) -> Result<(), FormulaError> {
        let is = |kind| self.kind == kind;
        let given_and_allowed = [
            ("position", self.position.is_some(), is(RuleType::Pin)),
            ("product_id", self.product_id.is_some(), is(RuleType::Pin)),
            ("factor", self.factor.is_some(), is(RuleType::Boost)),
            ("where", self.condition.is_some(), !is(RuleType::Cap)),
            ("by", self.by.is_some(), is(RuleType::Cap)),
            ("most", self.most.is_some(), is(RuleType::Cap)),
            ("within", self.within.is_some(), is(RuleType::Cap)),
        ];
        let most = Self::MAX_NOTE_CHARS;
        if let Some((field, ..)) =
            given_and_allowed.iter().find(|(_, given, allowed)| given > allowed)
        {
            Err(FormulaError::new(field, format!("does not go with a rule of type {}", self.kind)))
        } else if self.from.zip(self.until).is_some_and(|(from, until)| until <= from) {
            Err(FormulaError::new("until", "must be later than from"))
        } else if self.on.category.as_deref().is_some_and(|path| ["", "all"].contains(&path)) {
            Err(FormulaError::new(
                "on.category",
                "must name a category; leave it out for every board",
            ))
        } else if self.note.chars().count() > most {
            Err(FormulaError::new("note", format!("is longer than {most} characters")))
        } else {
            Ok(())
        }
    }

    /// `At most 2 of a brand in the top 10`, with its boards and times.
    pub fn words(&self) -> String {
        let mut words = self.effect().map_or_else(|error| error.to_string(), Effect::words);
        let Scope { category, gender, age } = &self.on;
        let names = [category.as_deref(), gender.map(Gender::name), age.map(AgeBand::name)];
        if !self.on.is_everywhere() {
            let names: Vec<_> = names.into_iter().flatten().collect();
            words += &format!(", on boards for {}", names.join(" · "));
        }
        for (lead, time) in [("from", self.from), ("until", self.until)] {
            words.extend(time.map(|time| format!(", {lead} {}", time.words())));
        }
        words
    }
}

impl Effect<'_> {
    pub fn words(self) -> String {
        match self {
            Self::Pin { position, id } => format!("Pin product {id} at position {position}"),
            Self::Slot { position, condition } => {
                format!("Keep position {position} for the best product {}", condition.words())
            }
            Self::Boost { factor, condition } => {
                let verb = if factor < 1.0 { "Lower" } else { "Boost" };
                format!("{verb} ×{factor} products {}", condition.words())
            }
            Self::Exclude { condition } => format!("Exclude products {}", condition.words()),
            Self::Cap { by: Grouping::Attribute(name), most, within } => {
                format!("At most {most} with the same {name} in the top {within}")
            }
            Self::Cap { by, most, within } => {
                format!("At most {most} of a {} in the top {within}", by.noun())
            }
        }
    }
}

impl<'a> Grouping<&'a str> {
    fn named(name: &'a str) -> Result<Self, FormulaError> {
        match (name, name.strip_prefix("attributes.")) {
            ("brand", _) => Ok(Self::Brand),
            ("category", _) => Ok(Self::Category),
            (_, Some(name)) if !name.is_empty() => Ok(Self::Attribute(name)),
            _ => Err(FormulaError::new("by", "must be brand, category or attributes.NAME")),
        }
    }

    pub fn noun(self) -> &'a str {
        match self {
            Self::Brand => "brand",
            Self::Category => "category",
            Self::Attribute(name) => name,
        }
    }
}

impl Scope {
    pub fn is_everywhere(&self) -> bool {
        *self == Self::default()
    }

    pub fn audience(&self) -> Audience {
        Audience { gender: self.gender, age: self.age }
    }

    pub fn covers(&self, category: Option<&str>, audience: Audience) -> bool {
        self.category.as_deref().is_none_or(|own| Some(own) == category)
            && self.audience().includes(audience)
    }
}

impl Formula {
    /// The first time after `time` at which its rules may do something else: a start, an end, or
    /// midnight if any looks at release dates.
    pub fn next_edge(&self, time: WallTime) -> Option<WallTime> {
        let mut conditions = self.rules.iter().filter_map(|rule| rule.condition.as_ref());
        let counts_days = conditions.any(|it| it.released_within_days.is_some());
        let midnight = counts_days.then(|| WallTime::from(time.day() + 1));
        let edges = self.rules.iter().flat_map(|rule| [rule.from, rule.until]).chain([midnight]);
        edges.flatten().filter(|&edge| edge > time).min()
    }
}

pub(super) fn check_rules(rules: &[Rule]) -> Result<(), FormulaError> {
    let (count, bytes) = (Rule::MAX_COUNT, Rule::MAX_BYTES);
    if rules.len() > count {
        return Err(FormulaError::new(
            "rules",
            format!("must be at most {count}, not {}", rules.len()),
        ));
    }
    for (place, rule) in rules.iter().enumerate() {
        rule.effect().map_err(|error| error.inside(&format!("rules[{place}]")))?;
    }
    if serde_json::to_vec(rules).expect("rules are plain data").len() > bytes {
        let advice = "give a long list of products an attribute, and name that";
        return Err(FormulaError::new(
            "rules",
            format!("are over {bytes} bytes as JSON; {advice}"),
        ));
    }
    Ok(())
}

/// The rules that `next` drops and adds, a sentence each.
pub(super) fn rule_changes(rules: &[Rule], next: &[Rule]) -> Vec<String> {
    let mut added: Vec<&Rule> = next.iter().collect();
    let mut is_dropped = |rule: &&Rule| {
        added.iter().position(|other| other == rule).map(|place| added.remove(place)).is_none()
    };
    let told = |lead: &str, rule: &Rule| match &rule.note[..] {
        "" => format!("{lead}: {}", rule.words()),
        note => format!("{lead}: {} (“{note}”)", rule.words()),
    };
    let mut changes: Vec<_> = rules
        .iter()
        .filter(|rule| is_dropped(rule))
        .map(|rule| told("Rule removed", rule))
        .collect();
    changes.extend(added.into_iter().map(|rule| told("Rule added", rule)));
    if changes.is_empty() && rules != next {
        changes.push("The rules are in another order".to_owned());
    }
    changes
}

fn read_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let id = Option::deserialize(deserializer)?.map(text_of);
    id.transpose().map_err(serde::de::Error::custom)
}
