//! Gives columns to fields: as the user says, as a known export has them, by name, then by content.

use import_model::{DecimalMark, Field, Kind, listed, quoted};
use scoring::{EventType, Metric, Signal, Total};

use super::{KnownExport, Plan, Sample};
use crate::{
    ImportError, names,
    values::{self, folded},
};

impl Plan {
    pub(super) fn assign_columns(&mut self, sample: &Sample) -> Result<(), ImportError> {
        for (field, name) in self.options.columns.clone() {
            if !name.is_empty() {
                self.columns.insert(field, self.find_column(&name)?);
            }
            self.settled.insert(field);
        }
        let chosen: Vec<Field> = self.columns.keys().copied().collect();
        self.check_signals()?;
        self.assign_attributes()?;
        self.known = KnownExport::of(&self.names).filter(|known| {
            self.options.kind.is_none_or(|kind| kind == known.kind)
                && chosen.iter().all(|field| field.belongs_in(known.kind))
        });
        self.take_known_columns(sample);
        self.guess_by_name(sample);
        self.guess_by_content(sample);
        self.refuse_people()?;
        let kind = self.options.kind.or(self.known.map(|known| known.kind));
        let kind = kind.unwrap_or_else(|| self.guess_kind(sample, &chosen));
        self.kind = kind;
        self.fit_to_kind(sample);

        if self.event_type.is_some() {
            self.columns.remove(&Field::Type);
        }
        self.columns.retain(|field, _| field.belongs_in(kind));
        if let Some(field) = chosen.iter().find(|field| !self.has(field)) {
            let what =
                if field.belongs_in(kind) { "one event type for all rows" } else { kind.label() };
            return Err(ImportError::Unreadable(format!(
                "the field {field} does not go with {what}"
            )));
        }
        if kind != Kind::Catalog {
            self.relate_money(sample);
        }
        if kind != Kind::Totals {
            self.guess_statuses(sample);
        }
        if kind != Kind::Events {
            self.event_type = None;
        } else if !self.has(&Field::Type)
            && [Field::Price, Field::Quantity, Field::Amount].iter().any(|field| self.has(field))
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

    fn assign_attributes(&mut self) -> Result<(), ImportError> {
        for (column, name) in self.names.iter().enumerate() {
            self.attributes
                .extend(name.strip_prefix("attributes.").map(|it| (it.to_owned(), column)));
        }
        for (name, column) in self.options.attributes.clone() {
            match column.is_empty() {
                true => self.attributes.remove(&name),
                false => self.attributes.insert(name, self.find_column(&column)?),
            };
        }
        Ok(())
    }

    /// The column that a user means by a name or a number.
    fn find_column(&self, name: &str) -> Result<usize, ImportError> {
        let number =
            || name.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < self.names.len());
        self.named(name).or_else(number).ok_or_else(|| {
            let (name, names) = (quoted(name), listed(&self.names));
            ImportError::Unreadable(format!("there is no column {name}; the file has {names}"))
        })
    }

    pub(crate) fn named(&self, name: &str) -> Option<usize> {
        let key = folded(name);
        (self.names.iter().position(|known| known == name.trim()))
            .or_else(|| self.names.iter().position(|known| !key.is_empty() && folded(known) == key))
    }

    /// What names this column, and no other, in the options.
    pub(crate) fn reference(&self, column: usize) -> String {
        let name = &self.names[column];
        let is_first = !name.is_empty() && !self.names[..column].contains(name);
        if is_first { name.clone() } else { (column + 1).to_string() }
    }

    pub(crate) fn unused(&self) -> impl Iterator<Item = usize> {
        let used = || self.columns.values().chain(self.attributes.values());
        (0..self.names.len()).filter(move |column| !used().any(|used| used == column))
    }

    fn take_known_columns(&mut self, sample: &Sample) {
        let taken: Vec<usize> = self.columns.values().copied().collect();
        for (&field, names) in self.known.iter().flat_map(|known| &known.columns) {
            let found =
                names.iter().filter(|name| !name.is_empty()).filter_map(|it| self.named(it));
            let found = found.filter(|column| !taken.contains(column) || field == Field::Name);
            let column = found.min_by_key(|&column| sample.cells(self, column).next().is_none());
            if (column.is_some() || names.contains(&String::new())) && self.settled.insert(field) {
                self.columns.extend(column.map(|column| (field, column)));
            }
        }
    }

    /// Gives `field` the free column that fits best, unless it has one or is settled to have none.
    fn pick(&mut self, field: Field, fit: impl Fn(&Self, usize) -> Option<usize>) {
        if self.has(&field) || self.settled.contains(&field) {
            return;
        }
        // A name can serve as the id, too.
        let is_taken = |column: &usize| {
            self.columns.iter().any(|(&other, at)| {
                at == column
                    && !matches!(
                        (field, other),
                        (Field::Name, Field::ProductId | Field::FallbackId)
                    )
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
        if !self.settled.contains(&other) {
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
        let rows = sample.rows(self).count();
        for field in names::named_fields() {
            self.pick(field, |plan, column| {
                let fit = names::fit(field, &plan.names[column])?;
                let filled =
                    sample.cells(plan, column).filter(|it| !values::is_missing(it)).count();
                let may_be_empty = !matches!(
                    field,
                    Field::Type | Field::Stock | Field::Attributes | Field::ReleasedAt
                );
                let doubt = match filled {
                    0 => 1000,
                    _ if field == Field::UserId && filled * 2 < rows => 500,
                    _ => 0,
                };
                (filled == 0 && may_be_empty || plan.could_hold(sample, column, field))
                    .then_some(fit + doubt)
            });
        }
        // The time of day of a full timestamp needs no second column.
        if !self.settled.contains(&Field::Time)
            && sample.times(self).any(|time| time.seconds % 86_400 != 0)
        {
            self.columns.remove(&Field::Time);
        }
    }

    /// Whether a column's cells bear out its name.
    fn could_hold(&self, sample: &Sample, column: usize, field: Field) -> bool {
        let cells = || sample.cells(self, column).filter(|cell| !values::is_missing(cell));
        let is_flag = |cell: &str| values::flag(cell).is_some();
        match field {
            Field::Timestamp => !mostly(cells(), is_clock),
            Field::Time => mostly(cells(), is_clock),
            Field::Available | Field::Published | Field::Hidden | Field::Test => {
                mostly(cells(), is_flag)
            }
            // A refunded amount or a returned quantity may be of a part of the line.
            Field::CancelledAt => {
                mostly(cells(), |cell| is_flag(cell) || is_date(cell))
                    && cells().all(|cell| is_flag(cell) || is_date(cell) || !is_number(cell))
            }
            Field::ReleasedAt => mostly(cells(), is_date),
            Field::Currency => mostly(cells(), |cell| {
                cell.parse::<scoring::Currency>().is_ok() || values::currencies_of(cell).is_some()
            }),
            Field::Attributes => mostly(cells(), |cell| cell.starts_with('{')),
            Field::Stock => mostly(cells(), is_number),
            Field::Discount => mostly(cells(), |cell| is_number(cell.trim_end_matches('%'))),
            // These also name kinds of product.
            Field::Type
                if ["type", "유형", "구분"]
                    .contains(&names::column_key(&self.names[column]).as_str()) =>
            {
                mostly(cells(), is_number) || cells().any(|cell| self.meaning(cell).is_some())
            }
            _ => true,
        }
    }

    fn guess_by_content(&mut self, sample: &Sample) {
        let is_dates = |&column: &usize| {
            !names::is_deadline_name(&self.names[column]) && are_dates(sample.cells(self, column))
        };
        let is_epochs = |&column: &usize| {
            (!self.has_header
                || self.names[column].is_empty()
                || names::is_time_name(&self.names[column]))
                && are_epochs(sample.cells(self, column))
        };
        let mut times: Vec<usize> = self.unused().filter(is_dates).collect();
        if times.is_empty() {
            times = self.unused().filter(is_epochs).collect();
        }
        if let [only] = times[..] {
            self.pick(Field::Timestamp, |_, column| (column == only).then_some(0));
        }
        // A status column of orders that were all "returned" or "shipped" is no type column.
        self.pick(Field::Type, |plan, column| {
            let meanings: Vec<_> =
                sample.cells(plan, column).take(200).map(|cell| plan.meaning(cell)).collect();
            let is_type = plan.has(&Field::Timestamp)
                && meanings.iter().flatten().count() * 2 > meanings.len()
                && meanings.iter().flatten().any(|meaning| *meaning != EventType::Cancel)
                && !names::hints_at(Field::Status, &plan.names[column]);
            is_type.then_some(0)
        });
    }

    /// Some names mean one thing on an order line, and another in totals or a catalog.
    fn fit_to_kind(&mut self, sample: &Sample) {
        match self.kind {
            Kind::Totals => self.pick_as(Field::Sales, Field::Quantity),
            Kind::Events => {
                // On an order line, or on one event with its id, a count is of units.
                let is_order_lines =
                    !self.has(&Field::Type) && self.event_type.is_none_or(EventType::is_sale);
                if self.has(&Field::EventId) || is_order_lines && self.has(&Field::Price) {
                    self.pick_as(Field::Quantity, Field::Count);
                }
                // Beside a quantity, sales are money.
                let sales =
                    if self.has(&Field::Quantity) { Field::Amount } else { Field::Quantity };
                self.pick_as(sales, Field::Sales);
                self.pass_over_line_numbers(sample);
            }
            Kind::Catalog => {
                self.pick(Field::ProductId, |plan, column| {
                    ["id", "code", "handle"]
                        .iter()
                        .position(|id| *id == folded(&plan.names[column]))
                });
                self.pick_as(Field::Stock, Field::Quantity);
                // A shop that says what is available may sell without stock.
                if self.has(&Field::Available) && !self.settled.contains(&Field::Stock) {
                    self.columns.remove(&Field::Stock);
                }
            }
        }
    }

    fn pass_over_line_numbers(&mut self, sample: &Sample) {
        if let Some(&lines) = self.columns.get(&Field::ProductId)
            && !self.settled.contains(&Field::ProductId)
            && self.numbers_the_lines(sample, lines)
        {
            self.columns.remove(&Field::ProductId);
            self.pick(Field::ProductId, |plan, column| {
                names::fit(Field::ProductId, &plan.names[column]).filter(|_| column != lines)
            });
        }
    }

    /// An order can have a status for its payment, and another for its line or its delivery.
    fn guess_statuses(&mut self, sample: &Sample) {
        let fields = [Field::Status, Field::LineStatus];
        for field in
            fields.into_iter().filter(|field| field.belongs_in(self.kind)).collect::<Vec<_>>()
        {
            self.pick(field, |plan, column| {
                let name = &plan.names[column];
                let fit = names::status_fit(name);
                if fit.is_none() && !names::hints_at(Field::Status, name) && folded(name) != "state"
                {
                    return None;
                }
                let mut statuses: Vec<&str> = sample.cells(plan, column).collect();
                statuses.sort_unstable();
                statuses.dedup();
                let meanings: Vec<_> = statuses.iter().map(|status| plan.counts(status)).collect();
                let is_the_orders =
                    fit.is_some() && field == Field::Status && !plan.has(&Field::Type);
                let is_status = meanings.contains(&Some(false))
                    && (fit.is_some() || meanings.iter().flatten().count() * 2 > meanings.len())
                    || is_the_orders && !statuses.is_empty()
                    || field == Field::Status && !meanings.is_empty() && !meanings.contains(&None);
                is_status.then_some(fit.unwrap_or(100))
            });
        }
    }
}

/// Whether most of the first cells pass.
pub(super) fn mostly<'a>(
    cells: impl Iterator<Item = &'a str>,
    test: impl Fn(&str) -> bool,
) -> bool {
    let results: Vec<bool> = cells.take(200).map(test).collect();
    results.iter().filter(|passed| **passed).count() * 2 > results.len()
}

pub(super) fn is_number(cell: &str) -> bool {
    DecimalMark::ALL.into_iter().any(|mark| values::number(cell, Some(mark)).is_ok())
}

pub(super) fn is_date(cell: &str) -> bool {
    values::time(cell, None) != Err(values::Unread::Invalid) || values::lacks_year(cell)
}

fn is_clock(cell: &str) -> bool {
    values::clock(cell).is_some() && !is_date(cell)
}

pub(super) fn are_dates<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    mostly(cells, |cell| is_date(cell) && !is_number(cell))
}

/// Long ids pass for epochs too, but seldom lie within a few years of each other, after 2005.
fn are_epochs<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    const YEAR: i64 = 365 * 86_400;
    let epoch = |cell: &str| values::time(cell, None).ok().filter(|time| time.offset.is_some());
    let seconds: Vec<_> =
        cells.take(200).map(|cell| epoch(cell).map(|time| time.seconds)).collect();
    let (first, last) = (seconds.iter().flatten().min(), seconds.iter().flatten().max());
    seconds.iter().flatten().count() * 10 >= seconds.len() * 9
        && first.zip(last).is_some_and(|(first, last)| {
            (35 * YEAR..70 * YEAR).contains(first) && last - first < 10 * YEAR
        })
}
