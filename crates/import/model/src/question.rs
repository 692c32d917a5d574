//! What a file leaves open. Each question is answered by one of the [`Options`](crate::Options).

use std::fmt;

use scoring::Currency;
use serde::{Deserialize, Serialize};

use crate::{DateOrder, Field};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Question {
    Encoding {
        line: u64,
        encoding: String,
    },
    Sheet {
        sheets: Vec<String>,
    },
    Column {
        field: Field,
        columns: Vec<String>,
    },
    /// There is no type column, and nothing says that the rows are orders.
    EventType,
    /// None of the file's event names means anything here.
    EventNames {
        names: Vec<String>,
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
    /// An amount is in a currency for which the shop has no rate.
    Rate {
        line: u64,
        shop: Currency,
        other: Currency,
    },
}

impl fmt::Display for Question {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |names: &[String]| {
            let shown: Vec<_> = names.iter().take(30).map(|name| format!("{name:?}")).collect();
            shown.join(", ") + if names.len() > 30 { ", …" } else { "" }
        };
        match self {
            Self::Encoding { line, encoding } => write!(
                out,
                "line {line} is not {encoding} text: the file has another encoding \
                 (Korean Excel saves CP949, Western Excel Windows-1252)"
            ),
            Self::Sheet { sheets } => {
                write!(out, "the workbook has several sheets with products: {}", quoted(sheets))
            }
            Self::Column { field, columns } => write!(
                out,
                "no column looks like the {}; the columns are {}",
                field.label().to_lowercase(),
                quoted(columns)
            ),
            Self::Rate { line, shop, other } => {
                write!(
                    out,
                    "line {line} is in {other}, and there is no rate from {other} to the shop's {shop}"
                )
            }
            Self::EventType => {
                write!(out, "no column says whether a row is a view, a like, a cart or an order")
            }
            Self::EventNames { names } => {
                write!(out, "none of the event names is known: {}", quoted(names))
            }
            Self::DateOrder { column, line, value, orders } => {
                let orders: Vec<_> = orders.iter().map(|order| order.label()).collect();
                write!(
                    out,
                    "line {line}: the date {value:?} could be {}, and the rest of column \
                     {column:?} does not settle it",
                    orders.join(" or ")
                )
            }
            Self::DecimalMark { column, line, value } => write!(
                out,
                "line {line}: the mark in {value:?} could stand before decimals or between \
                 thousands, and the rest of column {column:?} does not settle it"
            ),
        }
    }
}
