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
    /// Whether rows of a status count: as sales, or in a catalog as on sale.
    pub statuses: BTreeMap<String, bool>,
    /// The zone of times that name none.
    pub file_timezone: Option<String>,
    /// The year of dates that have none.
    pub year: Option<u16>,
    /// Whether to pass over the corrections that were made to the last file with this header.
    pub is_fresh: bool,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    pub encoding: Option<String>,
    pub sheet: Option<String>,
}

impl Options {
    /// What also holds for the next file with the same header. One type for all rows does not:
    /// views and carts are often exported alike.
    pub fn lasting(&self) -> Self {
        let Self { rates, event_type, year, is_fresh, encoding, sheet, .. } = Self::default();
        Self { rates, event_type, year, is_fresh, encoding, sheet, ..self.clone() }
    }

    /// These options, with `earlier` ones showing through where they say nothing.
    pub fn over(mut self, mut earlier: Self) -> Self {
        self.kind = self.kind.or(earlier.kind);
        earlier.columns.retain(|field, column| {
            self.kind.is_none_or(|kind| field.belongs_in(kind))
                && (*field != Field::Type || self.event_type.is_none())
                && (column.is_empty() || !self.columns.values().any(|taken| taken == column))
        });
        Self {
            columns: earlier.columns.into_iter().chain(self.columns).collect(),
            attributes: earlier.attributes.into_iter().chain(self.attributes).collect(),
            events: earlier.events.into_iter().chain(self.events).collect(),
            statuses: earlier.statuses.into_iter().chain(self.statuses).collect(),
            file_timezone: self.file_timezone.or(earlier.file_timezone),
            date_order: self.date_order.or(earlier.date_order),
            decimal_mark: self.decimal_mark.or(earlier.decimal_mark),
            ..self
        }
    }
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
