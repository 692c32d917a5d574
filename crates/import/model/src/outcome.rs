//! How a file meets the data that is there, and what is worth saying afterwards.

use std::{fmt, str::FromStr};

use scoring::{BySignal, Day, Signal};
use serde::{Deserialize, Serialize};

use crate::{counted, grouped, listed, quoted, report::signals, words::joined};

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
        let events = |events| signals(events).join(", ");
        let mut sources: Vec<_> = self.imports.iter().map(|name| quoted(name)).collect();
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
    pub latest_before: Day,
    pub latest_after: Day,
    /// The earlier days of the file that were tried, and those whose top would change.
    pub earlier_days: u64,
    pub changed_earlier_days: u64,
    /// Each signal whose count on the file's days would change, now and afterwards.
    pub totals: Vec<(Signal, u64, u64)>,
    /// The day of `rows`: the latest, unless only earlier ones would change.
    pub day: Day,
    /// The new top, then those that drop out of it.
    pub rows: Vec<TrialRow>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrialRow {
    pub product: Product,
    /// Its name now, if it would get another.
    pub old_name: Option<String>,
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
            0 => "no rank would change".to_owned(),
            _ => format!(
                "{} would enter, {leaving} would leave and {moving} would move",
                counted(entering, "product")
            ),
        };
        let live = if self.day == self.latest_before { "live " } else { "" };
        let mut sentences =
            vec![format!("In the {live}top {} of {}, {change}.", Self::TOP, self.day)];
        if self.changed_earlier_days > 0 {
            sentences.push(format!(
                "The top would change on {} of {} tried before the latest.",
                self.changed_earlier_days,
                counted(self.earlier_days, "day")
            ));
        }
        if let renamed @ 1.. = self.rows.iter().filter(|row| row.old_name.is_some()).count() {
            sentences
                .push(format!("{} there would be renamed.", counted(renamed as u64, "product")));
        }
        if !self.totals.is_empty() {
            let total = |&(signal, old, new): &(Signal, u64, u64)| {
                format!("{} would become {}", counted(old, &signal.noun()), grouped(new))
            };
            sentences.push(format!(
                "On the file's days, {}.",
                joined(self.totals.iter().map(total).collect())
            ));
        }
        if self.latest_after != self.latest_before {
            sentences.push(format!("The latest day would be {}.", self.latest_after));
        }
        sentences.join(" ")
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
        /// How many of them match a viewed product by id or name, and the first example's match.
        links: u64,
        parent: Option<String>,
    },
    /// So many ids have a twin in other letter case.
    IdCase { ids: u64, example: Vec<String> },
    /// The store has only a catalog so far.
    NoEvents,
    /// Top products that look like postage or fees.
    Fees { products: Vec<Product> },
    /// A carry-over that would have foreseen more of the next day's orders.
    Carry { carry: f64, capture: f64, live_carry: f64, live_capture: f64, days: u64 },
}

impl fmt::Display for Advice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnviewedOrders { ordered, unviewed, examples, links, parent } => {
                write!(
                    out,
                    "{} of {} never appear among the viewed ones, such as {}. \
                     Orders and views may use different ids, which splits a product's score in two.",
                    grouped(*unviewed),
                    counted(*ordered, "ordered product"),
                    listed(examples)
                )?;
                let Some((parent, variant)) = parent.as_ref().zip(examples.first()) else {
                    return Ok(());
                };
                let (links, variant, parent) = (grouped(*links), quoted(variant), quoted(parent));
                write!(
                    out,
                    " By id or name, {links} could be variants of viewed products, as {variant} of {parent}."
                )
            }
            Self::IdCase { ids, example } => write!(
                out,
                "{} differ only in letter case, such as {}. Each ranks on its own; if they are one \
                 product, give them one id in the export, or one parent in the catalog.",
                counted(*ids, "product id"),
                listed(example)
            ),
            Self::NoEvents => write!(out, "Nothing is ranked yet: import orders or events next."),
            Self::Fees { products } => {
                let shown = |product: &Product| match &product.name {
                    Some(name) => format!("{} (id {})", quoted(name), quoted(&product.id)),
                    None => quoted(&product.id),
                };
                let products: Vec<_> = products.iter().map(shown).collect();
                write!(
                    out,
                    "These rank near the top, but look like postage or fees: {}.",
                    joined(products)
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
