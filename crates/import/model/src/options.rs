//! Corrections to the importer's guesses. The default corrects nothing.

use std::{collections::BTreeMap, str::FromStr};

use scoring::{EventType, Rates};
use serde::{Deserialize, Serialize};

use crate::{Field, Kind};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub kind: Option<Kind>,
    /// A column's name, or its number from 1. An empty text leaves the field without a column.
    pub columns: BTreeMap<Field, String>,
    /// The column of each attribute, beside those that are called `attributes.NAME`.
    pub attributes: BTreeMap<String, String>,
    /// Those that the shop lacks become its own.
    pub rates: Rates,
    /// What every row is.
    pub event_type: Option<EventType>,
    /// What the file's event names mean; `None` ignores one.
    pub events: BTreeMap<String, Option<EventType>>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    pub encoding: Option<String>,
    pub sheet: Option<String>,
}

/// How to read `03/04/05`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

impl DateOrder {
    pub const ALL: [Self; 3] = [Self::DayFirst, Self::MonthFirst, Self::YearFirst];

    pub const fn name(self) -> &'static str {
        ["dmy", "mdy", "ymd"][self as usize]
    }

    pub const fn label(self) -> &'static str {
        ["day first", "month first", "year first"][self as usize]
    }
}

impl FromStr for DateOrder {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let order = Self::ALL.into_iter().find(|order| order.name() == text);
        order.ok_or_else(|| "use dmy, mdy or ymd".to_owned())
    }
}

/// How to read `1,234`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    pub const ALL: [Self; 2] = [Self::Point, Self::Comma];

    pub const fn name(self) -> &'static str {
        ["point", "comma"][self as usize]
    }

    pub const fn label(self) -> &'static str {
        ["decimal point, as in 1,234.5", "decimal comma, as in 1.234,5"][self as usize]
    }
}

impl FromStr for DecimalMark {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mark = Self::ALL.into_iter().find(|mark| mark.name() == text);
        mark.ok_or_else(|| "use point or comma".to_owned())
    }
}
