//! Guesses which column is which, by name and then by content, and from that the kind of file.

use std::collections::BTreeSet;

use import_model::{DecimalMark, Field, Kind};
use scoring::{EventType, Metric, Signal, Total};

use super::{Plan, Sample};
use crate::names;
use crate::{
    ImportError,
    values::{self, folded},
};

impl Plan {
    pub(super) fn assign_columns(&mut self, sample: &Sample) -> Result<(), ImportError> {
        for (field, name) in self.options.columns.clone() {
            if !name.is_empty() {
                self.columns.insert(field, self.find_column(&name)?);
            }
        }
        let chosen: Vec<Field> = self.columns.keys().copied().collect();
        self.check_signals()?;
        for (column, name) in self.names.iter().enumerate() {
            self.attributes
                .extend(name.strip_prefix("attributes.").map(|it| (it.to_owned(), column)));
        }
        for (name, column) in self.options.attributes.clone() {
            self.attributes.insert(name, self.find_column(&column)?);
        }
        self.guess_by_name(sample);
        self.guess_by_content(sample);
        self.kind = self.options.kind.unwrap_or_else(|| self.guess_kind(sample, &chosen));

        // On an order line, or on one event with its id, a count is of units.
        let has = |field| self.columns.contains_key(&field);
        let is_order_lines = !has(Field::Type) && self.event_type.is_none_or(EventType::is_sale);
        if self.kind == Kind::Events && (has(Field::EventId) || is_order_lines && has(Field::Price))
        {
            self.pick_as(Field::Quantity, Field::Count);
        }
        let has_price = self.columns.contains_key(&Field::Price);
        match self.kind {
            Kind::Totals => self.pick_as(Field::Sales, Field::Quantity),
            // Beside a quantity, sales are money.
            Kind::Events if self.columns.contains_key(&Field::Quantity) => {
                self.pick_as(Field::Amount, Field::Sales);
            }
            Kind::Events => self.pick_as(Field::Quantity, Field::Sales),
            Kind::Catalog => self.pick(Field::ProductId, |plan, column| {
                ["id", "code", "handle"].iter().position(|id| *id == folded(&plan.names[column]))
            }),
        }
        if has_price && !chosen.contains(&Field::Amount) {
            self.columns.remove(&Field::Amount);
        } else if chosen.contains(&Field::Amount) && !chosen.contains(&Field::Price) {
            self.columns.remove(&Field::Price);
        }
        if self.event_type.is_some() {
            self.columns.remove(&Field::Type);
        }
        let kind = self.kind;
        self.columns.retain(|field, _| field.belongs_in(kind));
        if let Some(field) = chosen.iter().find(|field| !self.columns.contains_key(field)) {
            let what =
                if field.belongs_in(kind) { "one event type for all rows" } else { kind.label() };
            return Err(ImportError::Unreadable(format!(
                "the field {field} does not go with {what}"
            )));
        }

        let has = |field| self.columns.contains_key(&field);
        if kind != Kind::Events {
            self.event_type = None;
        } else if !has(Field::Type)
            && [Field::Price, Field::Quantity, Field::Amount].into_iter().any(has)
        {
            self.event_type.get_or_insert(EventType::Order);
        }
        Ok(())
    }

    /// Refuses a total or an event type of a signal that the shop has not declared.
    fn check_signals(&self) -> Result<(), ImportError> {
        let totals = self.columns.keys().filter_map(|field| match field {
            Field::Total(metric) => Some(metric.signal),
            _ => None,
        });
        let kinds = self.options.events.values().chain([&self.options.event_type]).flatten();
        let mut named = totals.chain(kinds.filter_map(|kind| kind.signal()));
        match named.find(|&signal| !Signal::all(&self.signals).any(|known| known == signal)) {
            Some(unknown) => Err(ImportError::Unreadable(format!(
                "\"{unknown}\" is not a field, an event type or one of the shop's own signals"
            ))),
            None => Ok(()),
        }
    }

    /// The column that a user means by a name or a number.
    fn find_column(&self, name: &str) -> Result<usize, ImportError> {
        let key = folded(name);
        let number =
            || name.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < self.names.len());
        (self.names.iter().position(|known| known == name.trim()))
            .or_else(|| self.names.iter().position(|known| !key.is_empty() && folded(known) == key))
            .or_else(number)
            .ok_or_else(|| {
                ImportError::Unreadable(format!(
                    "there is no column {name:?}; the file has {:?}",
                    self.names
                ))
            })
    }

    /// Gives `field` the free column that fits best, unless it has one or the user said it has none.
    fn pick(&mut self, field: Field, fit: impl Fn(&Self, usize) -> Option<usize>) {
        if self.columns.contains_key(&field) || self.options.columns.contains_key(&field) {
            return;
        }
        // A name can serve as the id, too.
        let is_taken = |column: &usize| {
            self.columns.iter().any(|(&other, at)| {
                at == column && (field, other) != (Field::Name, Field::ProductId)
            })
        };
        let free = (0..self.names.len()).filter(|column| !is_taken(column));
        if let Some((_, column)) =
            free.filter_map(|column| Some((fit(self, column)?, column))).min()
        {
            self.columns.insert(field, column);
        }
    }

    /// Reads the column that was guessed for `other` as `field`.
    fn pick_as(&mut self, field: Field, other: Field) {
        if !self.options.columns.contains_key(&other) {
            let column = self.columns.remove(&other);
            self.pick(field, |_, candidate| (Some(candidate) == column).then_some(0));
        }
    }

    fn guess_by_name(&mut self, sample: &Sample) {
        // Only `export` writes sums of logarithms. In any other file, `orders` are units sold.
        let is_export =
            self.names.iter().any(|name| folded(name) == folded(&Metric::ORDER_LOG.to_string()));
        for name in self.names.iter().filter(|_| is_export) {
            if let Ok(Metric { signal: Signal::Own(own), total: Total::Repeats }) = name.parse()
                && !self.signals.contains(&own)
            {
                self.signals.push(own);
            }
        }
        for metric in Metric::all(&self.signals.clone()) {
            if is_export
                || matches!(metric, Metric { signal: Signal::Own(_), total: Total::Events })
            {
                self.pick(Field::Total(metric), |plan, column| {
                    (folded(&plan.names[column]) == folded(&metric.to_string())).then_some(0)
                });
            }
        }
        for field in names::named_fields() {
            self.pick(field, |plan, column| {
                let name = &plan.names[column];
                let fit = names::fit(field, name)?;
                let mostly = |test: fn(&str) -> bool| mostly(sample.cells(plan, column), test);
                let is_empty = sample.cells(plan, column).next().is_none();
                let is_believable = match field {
                    Field::Timestamp => !mostly(is_clock),
                    Field::ReleasedAt => mostly(is_date),
                    Field::Time => mostly(is_clock) || is_empty,
                    Field::Available | Field::Hidden => {
                        mostly(|cell| values::flag(cell).is_some()) || is_empty
                    }
                    Field::Currency => mostly(|cell| cell.parse::<scoring::Currency>().is_ok()),
                    Field::Attributes => mostly(|cell| cell.starts_with('{')),
                    // These also name kinds of product.
                    Field::Type
                        if ["type", "유형", "구분"].contains(&names::column_key(name).as_str()) =>
                    {
                        mostly(is_number)
                            || sample.cells(plan, column).any(|cell| plan.meaning(cell).is_some())
                    }
                    _ => true,
                };
                is_believable.then_some(fit + if is_empty { 1000 } else { 0 })
            });
        }
        // The time of day of a full timestamp needs no second column.
        if !self.options.columns.contains_key(&Field::Time)
            && sample.times(self).any(|time| time.seconds % 86_400 != 0)
        {
            self.columns.remove(&Field::Time);
        }
    }

    fn guess_by_content(&mut self, sample: &Sample) {
        let is_dates = |&column: &usize| {
            mostly(sample.cells(self, column), |cell| is_date(cell) && !is_number(cell))
        };
        if let [only] = (0..self.names.len()).filter(is_dates).collect::<Vec<_>>()[..] {
            self.pick(Field::Timestamp, |_, column| (column == only).then_some(0));
        }
        // A status column of orders that were all "returned" or "shipped" is no type column.
        self.pick(Field::Type, |plan, column| {
            let meanings: Vec<_> =
                sample.cells(plan, column).take(200).map(|cell| plan.meaning(cell)).collect();
            let is_type = plan.columns.contains_key(&Field::Timestamp)
                && meanings.iter().flatten().count() * 2 > meanings.len()
                && meanings.iter().flatten().any(|meaning| *meaning != EventType::Cancel)
                && !folded(&plan.names[column]).contains("status")
                && !plan.names[column].contains("상태");
            is_type.then_some(0)
        });
    }

    fn guess_kind(&self, sample: &Sample, chosen: &[Field]) -> Kind {
        let has = |field| self.columns.contains_key(&field);
        let only_in = |kind| {
            let mut fitting = Kind::ALL
                .into_iter()
                .filter(|&kind| chosen.iter().all(|field| field.belongs_in(kind)));
            fitting.next() == Some(kind) && fitting.next().is_none()
        };
        let has_counts = self.columns.keys().any(|field| matches!(field, Field::Total(_)));
        let has_details = [
            Field::Name,
            Field::Brand,
            Field::Category,
            Field::Price,
            Field::Available,
            Field::Hidden,
            Field::ParentId,
        ];
        let has_details = has_details.into_iter().any(has) || !self.attributes.is_empty();
        // A table of products may say when each was made or changed.
        let is_product_table = || {
            let date = self
                .names
                .get(self.column(Field::Timestamp))
                .map_or(String::new(), |name| folded(name));
            let (mut ids, mut seen) =
                (sample.cells(self, self.column(Field::ProductId)), BTreeSet::new());
            ["created", "updated", "modified", "published", "release", "등록", "수정"]
                .iter()
                .any(|word| date.contains(word))
                && has(Field::Name)
                && !has(Field::UserId)
                && ids.all(|id| seen.insert(id))
        };
        if let Some(kind) = Kind::ALL.into_iter().find(|&kind| only_in(kind)) {
            kind
        } else if has(Field::Type) || self.event_type.is_some() {
            Kind::Events
        } else if has(Field::Timestamp)
            && (has_counts || has(Field::Sales) && !has(Field::Quantity))
        {
            Kind::Totals
        } else if has_details
            && !has(Field::Quantity)
            && chosen.iter().all(|field| field.belongs_in(Kind::Catalog))
            && (is_product_table() || !has(Field::Timestamp) && !has_counts && !has(Field::UserId))
        {
            Kind::Catalog
        } else if has_counts {
            Kind::Totals
        } else {
            Kind::Events
        }
    }
}

/// Whether most of the first cells pass.
fn mostly<'a>(cells: impl Iterator<Item = &'a str>, test: impl Fn(&str) -> bool) -> bool {
    let results: Vec<bool> = cells.take(200).map(test).collect();
    results.iter().filter(|passed| **passed).count() * 2 > results.len()
}

pub(super) fn is_number(cell: &str) -> bool {
    DecimalMark::ALL.into_iter().any(|mark| values::number(cell, Some(mark)).is_ok())
}

pub(super) fn is_date(cell: &str) -> bool {
    values::time(cell, None) != Err(values::Unread::Invalid)
}

fn is_clock(cell: &str) -> bool {
    values::clock(cell).is_some() && !is_date(cell)
}
