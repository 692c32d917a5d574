//! How a file will be read, and how it was.

use std::collections::BTreeMap;

use scoring::{BySignal, Currency, Day, EventType, SignalName};
use serde::{Deserialize, Serialize};

use crate::{
    Field, Kind, Question, counted, grouped, quoted,
    words::{joined, span},
};

/// The guesses for a file, tried on its first rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// `None` where the file could not be opened as a table; `questions` then say why.
    pub kind: Option<Kind>,
    /// The usual export that its header is known as.
    pub export: Option<String>,
    /// Whether it is read with the corrections made to an earlier file.
    pub is_remembered: bool,
    pub columns: Vec<PreviewColumn>,
    /// The shop's own.
    pub signals: Vec<SignalName>,
    /// The current year, if the file's dates have none.
    pub this_year: Option<u16>,
    pub statuses: Vec<StatusName>,
    /// What every row is, in a file without a type column.
    pub event_type: Option<EventType>,
    pub events: Vec<EventName>,
    /// The headings of the cells in `rows`.
    pub headings: Vec<String>,
    pub rows: Vec<SampleRow>,
    pub sheets: Vec<String>,
    /// What must be answered before the file can be imported.
    pub questions: Vec<Question>,
    /// Why it cannot be, whatever the answers.
    pub refusal: Option<String>,
    /// Once the whole file has been read.
    pub report: Option<Report>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PreviewColumn {
    pub name: String,
    /// What names this column, and no other, in [`Options::columns`](crate::Options::columns).
    pub reference: String,
    pub field: Option<Field>,
    pub attribute: Option<String>,
    pub examples: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EventName {
    pub name: String,
    pub meaning: Option<EventType>,
    pub rows: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StatusName {
    pub name: String,
    /// `None` has to be asked.
    pub counts: Option<bool>,
    pub rows: u64,
}

/// What the numbers in a column of discounts are.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Discount {
    /// Off the whole line.
    Money,
    Percent,
    Fraction,
}

/// What a file adds to the store.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub events: BySignal<i64>,
    /// Of orders, less cancels.
    pub revenue: f64,
    pub currency: Option<Currency>,
    pub variants: u64,
    pub unavailable: u64,
    /// The events that stay out because the store keeps its own for their days.
    pub held_back: BySignal<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SampleRow {
    pub line: u64,
    /// The values as they will be stored, or why the row is left out.
    pub reading: Result<Vec<String>, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub kind: Kind,
    /// The name of each field's column.
    pub columns: BTreeMap<Field, String>,
    pub unused: Vec<String>,
    pub export: Option<String>,
    pub is_remembered: bool,
    pub discount: Option<Discount>,
    /// The most frequent first.
    pub statuses: Vec<StatusName>,
    pub outcome: Outcome,
    /// What every row is, in a file without a type column.
    pub event_type: Option<EventType>,
    /// Rows that count.
    pub imported: u64,
    pub products: u64,
    pub days: Option<(Day, Day)>,
    pub cancels: u64,
    /// Those whose order is not in the file, and which count at their own time.
    pub untraced_cancels: u64,
    pub bad: u64,
    /// The first of the bad rows.
    pub bad_rows: Vec<BadRow>,
    pub ignored: BTreeMap<Ignored, u64>,
    /// The file's event names, the most frequent first.
    pub events: Vec<EventName>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BadRow {
    pub line: u64,
    pub reason: String,
}

/// Why a row that is not wrong does not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Ignored {
    ZeroPrice,
    NoProduct,
    OtherEvent,
    Status,
    RepeatedId,
    NotData,
}

impl Ignored {
    pub const ALL: [Self; 6] = [
        Self::ZeroPrice,
        Self::NoProduct,
        Self::OtherEvent,
        Self::Status,
        Self::RepeatedId,
        Self::NotData,
    ];

    pub const fn reason(self) -> &'static str {
        match self {
            Self::ZeroPrice => "a price of 0 (a gift or a stock correction, not a sale)",
            Self::NoProduct => "no product id",
            Self::OtherEvent => "an event that does not score",
            Self::Status => "a status that is not a sale",
            Self::RepeatedId => "an event id that came before",
            Self::NotData => "a total, a note or a repeated header",
        }
    }
}

impl Report {
    /// `318,906 rows, 3,812 products, 2010-12-01 to 2011-08-31`.
    pub fn summary(&self) -> String {
        let days = match self.days {
            Some((first, last)) if first == last => format!(", {first}"),
            Some((first, last)) => format!(", {first} to {last}"),
            None => String::new(),
        };
        let held = match self.outcome.held_back.is_zero() {
            true => counted(self.imported, "row"),
            false => joined(signals(&self.outcome.events)),
        };
        format!("{held}, {}{days}", counted(self.products, "product"))
    }

    /// `2,140 orders of 96 products, 88,200 USD, 3 to 30 April 2026; 31 cancelled lines left out`.
    pub fn headline(&self, money: impl Fn(f64, Option<Currency>) -> String) -> String {
        let Outcome { events, revenue, currency, variants, unavailable, .. } = &self.outcome;
        let products = counted(self.products, "product");
        let some = |count: u64, text: String| Some(text).filter(|_| count > 0);
        let Some((first, last)) = self.days else {
            let parts = [
                Some(format!("A catalog of {products}")),
                some(*variants, format!("{} of them variants", grouped(*variants))),
                some(*unavailable, format!("{} unavailable", grouped(*unavailable))),
            ];
            return parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        };
        let mut counts = signals(events);
        counts.extend(some(self.cancels, counted(self.cancels, "cancel")));
        let mut parts = vec![if counts.is_empty() {
            products
        } else {
            format!("{} of {products}", joined(counts))
        }];
        let what = if currency.is_some() { "" } else { " in sales" };
        parts.extend((*revenue != 0.0).then(|| money(*revenue, *currency) + what));
        parts.push(span(first, last));
        let out: Vec<_> =
            self.statuses.iter().filter(|status| status.counts == Some(false)).collect();
        let lines = out.iter().map(|status| status.rows).sum();
        let left_out = match out[..] {
            [] => String::new(),
            [only] if only.name.ends_with("ed") && only.name.chars().all(char::is_alphabetic) => {
                format!(
                    "; {} left out",
                    counted(lines, &format!("{} line", only.name.to_lowercase()))
                )
            }
            _ => format!(
                "; {} left out for {} status",
                counted(lines, "line"),
                if lines == 1 { "its" } else { "their" }
            ),
        };
        parts.join(", ") + &left_out
    }

    /// What else is worth knowing of how the rows were read, a sentence each.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.ignored_lines();
        if !self.outcome.held_back.is_zero() {
            let held = joined(signals(&self.outcome.held_back));
            notes.push(format!("{held} left out: the store keeps its own on those days"));
        }
        if self.untraced_cancels > 0 {
            notes.push(format!(
                "{} could not be traced to an order in the file. Without an order id, a shopper id or \
                 the order's date, a cancel counts on its own day",
                counted(self.untraced_cancels, "cancel")
            ));
        }
        if let Some((discount, column)) = self.discount.zip(self.columns.get(&Field::Discount)) {
            let form = match discount {
                Discount::Money => "an amount off its line",
                Discount::Percent => "a percentage",
                Discount::Fraction => "a share of the price, so 0.1 is 10%",
            };
            notes.push(format!("The discount in {} is read as {form}", quoted(column)));
        }
        notes
    }

    /// One sentence for each reason for which rows were ignored.
    pub fn ignored_lines(&self) -> Vec<String> {
        let line = |(&why, &rows): (&Ignored, &u64)| {
            let mut line = format!("{} ignored: {}", counted(rows, "row"), why.reason());
            let name = |name: &str, rows| format!("{} × {}", quoted(name), grouped(rows));
            let events = self.events.iter().filter(|event| event.meaning.is_none());
            let statuses = self.statuses.iter().filter(|status| status.counts == Some(false));
            let names: Vec<String> = match why {
                Ignored::OtherEvent => events.map(|it| name(&it.name, it.rows)).collect(),
                Ignored::Status => statuses.map(|it| name(&it.name, it.rows)).collect(),
                _ => return line,
            };
            line += &format!(" ({})", names.join(", "));
            line
        };
        self.ignored.iter().map(line).collect()
    }
}

/// `3 views`, `1 order`.
pub(crate) fn signals(events: &BySignal<i64>) -> Vec<String> {
    let some = events.iter().filter(|(_, count)| **count != 0);
    some.map(|(signal, count)| counted(count.unsigned_abs(), &signal.noun())).collect()
}
