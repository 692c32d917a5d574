//! What a file leaves open. Each question is answered by one of the [`Options`].

use std::fmt;

use scoring::{Currency, EventType};
use serde::{Deserialize, Serialize};

use crate::{DateOrder, DecimalMark, Field, Kind, Options, counted, grouped, listed, quoted};

/// Columns are named as [`Options::columns`] takes them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Question {
    Encoding {
        line: u64,
        encoding: String,
    },
    Sheet {
        sheets: Vec<String>,
    },
    /// The file cannot be read without this field.
    Column {
        field: Field,
        likely: Vec<String>,
        columns: Vec<String>,
    },
    /// The file can be read without this field, but one of these columns may be it.
    Unused {
        field: Field,
        columns: Vec<String>,
    },
    /// The only date is one by which an order is to be sent.
    Deadline {
        column: String,
    },
    /// What reads as order lines has each product once.
    StockList,
    /// So many `rows` of those that would count have no product id.
    MissingIds {
        rows: u64,
        of: u64,
        names: Option<String>,
    },
    /// There is no type column, and nothing says that the rows are orders.
    EventType,
    /// None of the file's event names means anything here, unless it is a cancel.
    EventNames {
        names: Vec<String>,
        has_cancels: bool,
    },
    Status {
        name: String,
        rows: u64,
        kind: Kind,
    },
    /// An amount is in a currency for which the shop has no rate.
    Rate {
        line: u64,
        shop: Currency,
        other: Currency,
    },
    Year {
        value: String,
        this_year: u16,
    },
    DateOrder {
        column: String,
        line: u64,
        value: String,
        orders: Vec<DateOrder>,
    },
    DecimalMark {
        column: String,
        line: u64,
        value: String,
    },
}

/// One way to settle a question: a button on the page, and an option on the command line.
#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Sheet(String),
    /// An empty name leaves the field without a column.
    Column(Field, String),
    Kind(Kind),
    EventType(EventType),
    Status(String, bool),
    Year(u16),
    DateOrder(DateOrder),
    DecimalMark(DecimalMark),
}

impl Question {
    /// The likely answers, each in words. Some questions take a text or a number instead.
    pub fn answers(&self) -> Vec<(Answer, String)> {
        let column = |field: Field, name: &String| {
            (Answer::Column(field, name.clone()), format!("use {}", quoted(name)))
        };
        let none =
            |field: Field, label: &str| (Answer::Column(field, String::new()), label.to_owned());
        match self {
            Self::Encoding { .. } | Self::EventNames { .. } | Self::Rate { .. } => Vec::new(),
            Self::Sheet { sheets } => {
                sheets.iter().map(|it| (Answer::Sheet(it.clone()), quoted(it))).collect()
            }
            Self::Column { field, likely, .. } => {
                likely.iter().map(|name| column(*field, name)).collect()
            }
            Self::Unused { field: Field::Price, columns } => {
                let both = |name: &String| {
                    [(Field::Price, "the price of one unit"), (Field::Amount, "the line's total")]
                        .map(|(field, what)| {
                            (
                                Answer::Column(field, name.clone()),
                                format!("{} is {what}", quoted(name)),
                            )
                        })
                };
                columns
                    .iter()
                    .flat_map(both)
                    .chain([none(Field::Price, "the file has none")])
                    .collect()
            }
            Self::Unused { field, columns } => {
                let columns = columns.iter().map(|name| column(*field, name));
                columns.chain([none(*field, "the file has none")]).collect()
            }
            Self::Deadline { column: name } => vec![column(Field::Timestamp, name)],
            Self::StockList => vec![
                (Answer::Kind(Kind::Catalog), "it is a catalog".to_owned()),
                (Answer::Kind(Kind::Events), "these are orders".to_owned()),
            ],
            Self::MissingIds { names, .. } => {
                let use_names = |name: &String| {
                    (
                        Answer::Column(Field::FallbackId, name.clone()),
                        "use their names as ids".to_owned(),
                    )
                };
                names
                    .iter()
                    .map(use_names)
                    .chain([none(Field::FallbackId, "leave those rows out")])
                    .collect()
            }
            Self::EventType => {
                [EventType::View, EventType::Like, EventType::Cart, EventType::Order]
                    .map(|it| (Answer::EventType(it), format!("all are {it}s")))
                    .into()
            }
            Self::Status { name, kind, .. } => [true, false]
                .map(|counts| {
                    (Answer::Status(name.clone(), counts), kind.status_label(counts).to_owned())
                })
                .into(),
            Self::Year { this_year, .. } => [*this_year, this_year - 1]
                .map(|year| (Answer::Year(year), year.to_string()))
                .into(),
            Self::DateOrder { orders, .. } => orders
                .iter()
                .map(|&order| (Answer::DateOrder(order), order.label().to_owned()))
                .collect(),
            Self::DecimalMark { .. } => DecimalMark::ALL
                .map(|mark| (Answer::DecimalMark(mark), mark.label().to_owned()))
                .into(),
        }
    }
}

impl Answer {
    pub fn apply(self, options: &mut Options) {
        match self {
            Self::Sheet(sheet) => options.sheet = Some(sheet),
            Self::Column(field, name) => _ = options.columns.insert(field, name),
            Self::Kind(kind) => options.kind = Some(kind),
            Self::EventType(event_type) => options.event_type = Some(event_type),
            Self::Status(name, counts) => _ = options.statuses.insert(name, counts),
            Self::Year(year) => options.year = Some(year),
            Self::DateOrder(order) => options.date_order = Some(order),
            Self::DecimalMark(mark) => options.decimal_mark = Some(mark),
        }
    }
}

impl fmt::Display for Question {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = |field: &Field| field.label().to_lowercase();
        match self {
            Self::Encoding { line, encoding } => write!(
                out,
                "line {line} is not {encoding} text: the file has another encoding \
                 (Korean Excel saves CP949, Western Excel Windows-1252)"
            ),
            Self::Sheet { sheets } => {
                write!(out, "the workbook has several sheets with products: {}", listed(sheets))
            }
            Self::Column { field, columns, .. } => {
                write!(
                    out,
                    "no column looks like the {}; the columns are {}",
                    label(field),
                    listed(columns)
                )
            }
            Self::Unused { field, columns } => write!(
                out,
                "no column is read as the {}, but {}{} could be it",
                label(field),
                if columns.len() > 1 { "one of " } else { "" },
                listed(columns)
            ),
            Self::Deadline { column } => write!(
                out,
                "the only date, {}, looks like one for shipping, which is not the day of the order. \
                 An export with the order's own date is better",
                quoted(column)
            ),
            Self::StockList => write!(
                out,
                "no product is on two rows, so the quantities could be stock rather than sales"
            ),
            Self::MissingIds { rows, of, .. } => {
                let verb = if *rows == 1 { "has" } else { "have" };
                write!(out, "{} of {} {verb} no product id", grouped(*rows), counted(*of, "row"))
            }
            Self::EventType => {
                write!(out, "no column says whether a row is a view, a like, a cart or an order")
            }
            Self::EventNames { names, has_cancels: true } => {
                write!(
                    out,
                    "the file has cancels, but its other event names are not known: {}",
                    listed(names)
                )
            }
            Self::EventNames { names, .. } => {
                write!(out, "none of the event names is known: {}", listed(names))
            }
            Self::Status { name, rows, .. } => {
                write!(
                    out,
                    "the status {}, on {}, is not a known one",
                    quoted(name),
                    counted(*rows, "row")
                )
            }
            Self::Rate { line, shop, other } => {
                write!(
                    out,
                    "line {line} is in {other}, and there is no rate from {other} to the shop's {shop}"
                )
            }
            Self::Year { value, .. } => write!(out, "dates such as {} have no year", quoted(value)),
            Self::DateOrder { column, line, value, orders } => {
                let orders: Vec<_> = orders.iter().map(|order| order.label()).collect();
                write!(
                    out,
                    "line {line}: the date {} could be {}, and the rest of column {} does not settle it",
                    quoted(value),
                    orders.join(" or "),
                    quoted(column)
                )
            }
            Self::DecimalMark { column, line, value } => write!(
                out,
                "line {line}: the mark in {} could stand before decimals or between \
                 thousands, and the rest of column {} does not settle it",
                quoted(value),
                quoted(column)
            ),
        }
    }
}
