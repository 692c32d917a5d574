//! What a file holds, and what its columns can mean.

use std::{fmt, str::FromStr};

use scoring::{Metric, SignalName};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Events,
    Totals,
    Catalog,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Events, Self::Totals, Self::Catalog];

    pub const fn name(self) -> &'static str {
        ["events", "totals", "catalog"][self as usize]
    }

    pub const fn label(self) -> &'static str {
        ["events or orders", "daily totals", "a catalog"][self as usize]
    }

    /// What a status that counts, or one that does not, says of a row.
    pub const fn status_label(self, counts: bool) -> &'static str {
        match (self, counts) {
            (Self::Catalog, true) => "on sale",
            (Self::Catalog, false) => "unavailable",
            (_, true) => "a sale",
            (_, false) => "not a sale",
        }
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let kind = Self::ALL.into_iter().find(|kind| kind.name() == text);
        kind.ok_or_else(|| "use events, totals or catalog".to_owned())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Field {
    Timestamp,
    /// The time or hour of the day, where it has a column of its own.
    Time,
    Type,
    ProductId,
    Price,
    /// The line's total, which wins over price × quantity.
    Amount,
    Discount,
    Quantity,
    /// How many events a row stands for, in a report that has summed them.
    Count,
    EventId,
    UserId,
    OrderId,
    /// When a cancel's order was placed.
    OrderedAt,
    Status,
    /// A second status, such as the line's own or its delivery's.
    LineStatus,
    /// A time or a yes on an order that was cancelled.
    CancelledAt,
    Test,
    Currency,
    Name,
    Brand,
    Category,
    ImageUrl,
    ParentId,
    Url,
    ReleasedAt,
    /// A JSON object, as `export` writes it.
    Attributes,
    Available,
    Published,
    Stock,
    Hidden,
    Gender,
    Age,
    /// Units sold in a day; each counts as one order of one unit.
    Sales,
    /// One stored total, as `export` writes them.
    Total(Metric),
    /// The id of a row whose product id is empty.
    FallbackId,
}

const NAMED: [(Field, &str, &str); 34] = [
    (Field::Timestamp, "timestamp", "Date and time"),
    (Field::Time, "time", "Time of day"),
    (Field::Type, "type", "Event"),
    (Field::ProductId, "product_id", "Product id"),
    (Field::FallbackId, "fallback_id", "Id where that is empty"),
    (Field::Price, "price", "Unit price"),
    (Field::Amount, "amount", "Line total"),
    (Field::Discount, "discount", "Line discount"),
    (Field::Quantity, "quantity", "Quantity"),
    (Field::Count, "count", "Number of events"),
    (Field::EventId, "event_id", "Event id"),
    (Field::UserId, "user_id", "Shopper id"),
    (Field::OrderId, "order_id", "Order id"),
    (Field::OrderedAt, "ordered_at", "Date of the cancelled order"),
    (Field::Status, "status", "Status"),
    (Field::LineStatus, "line_status", "Second status"),
    (Field::CancelledAt, "cancelled_at", "Cancelled"),
    (Field::Test, "test", "Test order"),
    (Field::Currency, "currency", "Currency"),
    (Field::Name, "name", "Product name"),
    (Field::Brand, "brand", "Brand"),
    (Field::Category, "category", "Category"),
    (Field::ImageUrl, "image_url", "Image address"),
    (Field::ParentId, "parent_id", "Parent product id"),
    (Field::Url, "url", "Link"),
    (Field::ReleasedAt, "released_at", "Release date"),
    (Field::Attributes, "attributes", "Attributes as JSON"),
    (Field::Available, "available", "Available"),
    (Field::Published, "published", "Published"),
    (Field::Stock, "stock", "Stock"),
    (Field::Hidden, "hidden", "Hidden"),
    (Field::Gender, "gender", "Gender"),
    (Field::Age, "age", "Age"),
    (Field::Sales, "sales", "Units sold"),
];

impl Field {
    /// In a shop with these signals of its own.
    pub fn all(own: &[SignalName]) -> impl Iterator<Item = Self> {
        NAMED.iter().map(|named| named.0).chain(Metric::all(own).map(Self::Total))
    }

    fn words(self) -> (String, String) {
        if let Self::Total(metric) = self {
            return (metric.to_string(), metric.to_string());
        }
        let named = NAMED.iter().find(|named| named.0 == self);
        named.map(|named| (named.1.to_owned(), named.2.to_owned())).unwrap_or_default()
    }

    /// The name in `--map`.
    pub fn name(self) -> String {
        self.words().0
    }

    /// The name on a page.
    pub fn label(self) -> String {
        let label = self.words().1.replace('_', " ");
        label[..1].to_uppercase() + &label[1..]
    }

    /// Whether files of that kind have any use for this field.
    pub fn belongs_in(self, kind: Kind) -> bool {
        use Field::*;
        match self {
            ProductId | Price | Currency | Name | Brand | Category | ImageUrl | ParentId
            | FallbackId => true,
            Status => kind != Kind::Totals,
            Discount | LineStatus | CancelledAt | Test => kind == Kind::Events,
            Timestamp | Time | Amount | Gender | Age => kind != Kind::Catalog,
            Type | Quantity | Count | EventId | UserId | OrderId | OrderedAt => {
                kind == Kind::Events
            }
            Sales | Total(_) => kind == Kind::Totals,
            Available | Published | Stock | Hidden | Url | ReleasedAt | Attributes => {
                kind == Kind::Catalog
            }
        }
    }
}

impl FromStr for Field {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = if text == "date" { "timestamp" } else { text };
        let named = NAMED.iter().find(|named| named.1 == name).map(|named| named.0);
        named.or_else(|| name.parse().ok().map(Self::Total)).ok_or_else(|| {
            let names = NAMED.map(|named| named.1).join(", ");
            format!("{text:?} is not a field; use {names}, date, views, likes or carts")
        })
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name())
    }
}

impl TryFrom<String> for Field {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Field> for String {
    fn from(field: Field) -> Self {
        field.name()
    }
}
