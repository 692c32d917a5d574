//! How a file meets the data that is there, and what is worth saying afterwards.

use std::{fmt, str::FromStr};

use scoring::{BySignal, Day};
use serde::{Deserialize, Serialize};

use crate::{counted, grouped};

/// Days on which both the store and a file have events of the same signal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overlap {
    pub days: u64,
    pub first: Day,
    pub last: Day,
    /// Events of each signal on those days.
    pub stored: BySignal<i64>,
    pub in_file: BySignal<i64>,
    /// The earlier imports that have them.
    pub imports: Vec<String>,
    /// Whether some came live. Those cannot be replaced.
    pub has_live: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum OnOverlap {
    Replace,
    Add,
    Keep,
}

impl OnOverlap {
    pub const ALL: [Self; 3] = [Self::Replace, Self::Add, Self::Keep];

    pub const fn name(self) -> &'static str {
        ["replace", "add", "keep"][self as usize]
    }

    pub const fn label(self) -> &'static str {
        [
            "Replace: on those days, the file counts in place of what is there",
            "Add: the file holds other events, so both count",
            "Keep: those days stay as they are, and only the rest of the file counts",
        ][self as usize]
    }
}

impl FromStr for OnOverlap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let choice = Self::ALL.into_iter().find(|choice| choice.name() == text);
        choice.ok_or_else(|| "use replace, add or keep".to_owned())
    }
}

impl Overlap {
    pub fn choices(&self) -> &'static [OnOverlap] {
        &OnOverlap::ALL[usize::from(self.has_live)..]
    }
}

impl fmt::Display for Overlap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let events = |events: &BySignal<i64>| {
            let signals = events.iter().filter(|row| *row.1 != 0);
            signals
                .map(|(signal, count)| counted(*count as u64, &signal.noun()))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let mut sources: Vec<_> = self.imports.iter().map(|name| format!("{name:?}")).collect();
        sources.extend(self.has_live.then(|| "live events, which cannot be replaced".to_owned()));
        let days = match self.days {
            1 => self.first.to_string(),
            days => format!("{} from {} to {}", counted(days, "day"), self.first, self.last),
        };
        let (stored, in_file, sources) =
            (events(&self.stored), events(&self.in_file), sources.join(" and "));
        write!(
            out,
            "the file overlaps earlier data on {days}: it has {in_file} there, and the store has {stored}, from {sources}"
        )
    }
}

/// What an import would do to the top of the live ranking.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The latest day with data, now and afterwards.
    pub day_before: Day,
    pub day_after: Day,
    /// The new top, then those that drop out of it.
    pub rows: Vec<TrialRow>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrialRow {
    pub product: Product,
    pub before: Option<u32>,
    pub after: Option<u32>,
}

impl Trial {
    pub const TOP: u32 = 20;

    pub fn summary(&self) -> String {
        let is_top = |rank: Option<u32>| rank.is_some_and(|rank| rank <= Self::TOP);
        let [entering, leaving, moving] =
            [(false, true), (true, false), (true, true)].map(|tops| {
                let changed = self.rows.iter().filter(|row| row.before != row.after);
                changed.filter(|row| (is_top(row.before), is_top(row.after)) == tops).count() as u64
            });
        let change = match entering + leaving + moving {
            0 => "nothing would change".to_owned(),
            _ => format!(
                "{} would enter, {leaving} would leave and {moving} would move",
                counted(entering, "product")
            ),
        };
        let days = match self.day_after == self.day_before {
            true => String::new(),
            false => format!(" Its latest day would be {}.", self.day_after),
        };
        format!("In the live top {} of {}, {change}.{days}", Self::TOP, self.day_before)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Product {
    pub id: String,
    pub name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Advice {
    /// Orders and views seem to use different ids, such as variants and their products.
    UnviewedOrders {
        ordered: u64,
        unviewed: u64,
        examples: Vec<String>,
        /// The file's column of names, if most of those ids share their name with a viewed one.
        name_column: Option<String>,
    },
    /// Top products that look like postage or fees.
    Fees { products: Vec<Product> },
    /// A carry-over that would have foreseen more of the next day's orders.
    Carry { carry: f64, capture: f64, live_carry: f64, live_capture: f64, days: u64 },
}

impl fmt::Display for Advice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnviewedOrders { ordered, unviewed, examples, name_column } => {
                let (unviewed, ordered) =
                    (grouped(*unviewed), counted(*ordered, "ordered product"));
                write!(
                    out,
                    "{unviewed} of {ordered} never appear among the viewed ones, such as {examples:?}. \
                     Orders and views may use different ids, which splits a product's score in two."
                )?;
                name_column.iter().try_for_each(|_| write!(out, " Their names do match."))
            }
            Self::Fees { products } => {
                let shown = |product: &Product| match &product.name {
                    Some(name) => format!("{:?} ({})", product.id, name.escape_debug()),
                    None => format!("{:?}", product.id),
                };
                let products: Vec<_> = products.iter().map(shown).collect();
                write!(
                    out,
                    "These rank near the top, but look like postage or fees: {}.",
                    products.join(", ")
                )
            }
            Self::Carry { carry, capture, live_carry, live_capture, days } => write!(
                out,
                "With a carry-over of {carry}, the top 20 would have captured {:.0}% of the best \
                 possible next-day orders, against {:.0}% with the live {live_carry} (over {}).",
                capture * 100.0,
                live_capture * 100.0,
                counted(*days, "day")
            ),
        }
    }
}

/// A row in the list of imports.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub number: u32,
    pub name: String,
    pub summary: String,
    pub author: String,
    /// When it was made, in the shop's time.
    pub at: String,
}
