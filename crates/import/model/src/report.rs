//! How a file will be read, and how it was.

use std::collections::BTreeMap;

use scoring::{Day, EventType};
use serde::{Deserialize, Serialize};

use crate::{Field, Kind, Question, counted};

/// The guesses for a file, tried on its first rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// `None` where the file could not be opened as a table; `question` then says why.
    pub kind: Option<Kind>,
    pub columns: Vec<PreviewColumn>,
    /// What every row is, in a file without a type column.
    pub event_type: Option<EventType>,
    pub events: Vec<EventName>,
    /// The headings of the cells in `rows`.
    pub headings: Vec<String>,
    pub rows: Vec<SampleRow>,
    pub sheets: Vec<String>,
    /// What must be answered before the file can be imported.
    pub question: Option<Question>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PreviewColumn {
    pub name: String,
    /// What names this column, and no other, in [`Options::columns`](crate::Options::columns).
    pub reference: String,
    pub field: Option<Field>,
    pub examples: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EventName {
    pub name: String,
    pub meaning: Option<EventType>,
    pub rows: u64,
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
    RepeatedId,
    NotData,
}

impl Ignored {
    pub const ALL: [Self; 5] =
        [Self::ZeroPrice, Self::NoProduct, Self::OtherEvent, Self::RepeatedId, Self::NotData];

    pub const fn reason(self) -> &'static str {
        match self {
            Self::ZeroPrice => "a price of 0 (a gift or a stock correction, not a sale)",
            Self::NoProduct => "no product id",
            Self::OtherEvent => "an event that does not score",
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
        format!("{}, {}{days}", counted(self.imported, "row"), counted(self.products, "product"))
    }

    /// One sentence for each reason for which rows were ignored.
    pub fn ignored_lines(&self) -> Vec<String> {
        let line = |(&why, &rows): (&Ignored, &u64)| {
            let mut line = format!("{} ignored: {}", counted(rows, "row"), why.reason());
            if why == Ignored::OtherEvent {
                let others = self.events.iter().filter(|event| event.meaning.is_none());
                let names: Vec<_> = others
                    .map(|event| format!("{:?} × {}", event.name, crate::grouped(event.rows)))
                    .collect();
                line += &format!(" ({})", names.join(", "));
            }
            line
        };
        self.ignored.iter().map(line).collect()
    }
}
