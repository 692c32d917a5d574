//! What the columns leave open. All of it is asked at once, so that one round of answers is enough.

use import_model::{Field, Kind, Question};

use super::{
    Plan, Sample,
    columns::{are_dates, mostly},
    money::{Lines, could_be_units},
};
use crate::{names, values};

impl Plan {
    pub(super) fn questions(&self, sample: &Sample) -> Vec<Question> {
        let mut questions = Vec::new();
        let named = |columns: Vec<usize>| -> Vec<String> {
            columns.into_iter().map(|column| self.reference(column)).collect()
        };
        let missing = |field, likely| Question::Column {
            field,
            likely: named(likely),
            columns: self.names.clone(),
        };
        if !self.has(&Field::ProductId) {
            questions.push(missing(
                Field::ProductId,
                self.columns.get(&Field::Name).copied().into_iter().collect(),
            ));
        }
        if self.kind != Kind::Catalog && !self.has(&Field::Timestamp) {
            let is_dates = |&column: &usize| are_dates(sample.cells(self, column));
            match self.unused().filter(is_dates).collect::<Vec<_>>()[..] {
                [only] if names::is_deadline_name(&self.names[only]) => {
                    questions.push(Question::Deadline { column: self.reference(only) });
                }
                ref dates => questions.push(missing(Field::Timestamp, dates.to_vec())),
            }
        }
        if let Some(value) = self.date_without_year(sample).filter(|_| self.options.year.is_none())
        {
            questions.push(Question::Year { value: value.to_owned(), this_year: self.this_year });
        }
        match self.kind {
            Kind::Totals if !self.has_totals() => questions.push(missing(Field::Sales, Vec::new())),
            Kind::Events if self.may_be_stock_list(sample) => questions.push(Question::StockList),
            Kind::Events => {
                let unused = self.unused_that_may_matter(sample);
                // A quantity or a price makes the rows orders.
                let may_be_orders = unused.iter().any(|(field, _)| *field != Field::UserId);
                if !self.has(&Field::Type) && self.event_type.is_none() && !may_be_orders {
                    questions.push(Question::EventType);
                }
                questions.extend(
                    unused.into_iter().map(|(field, columns)| Question::Unused {
                        field,
                        columns: named(columns),
                    }),
                );
            }
            _ => {}
        }
        questions
    }

    pub(crate) fn date_without_year<'a>(&self, sample: &'a Sample) -> Option<&'a str> {
        let dates = || sample.cells(self, self.column(Field::Timestamp));
        mostly(dates(), values::lacks_year)
            .then(|| dates().find(|cell| values::lacks_year(cell)))?
    }

    /// The quantity, price or shopper that the file lacks, each with the columns that could be it.
    fn unused_that_may_matter(&self, sample: &Sample) -> Vec<(Field, Vec<usize>)> {
        let lines = Lines::of(self, sample);
        let is_order_file =
            !self.has(&Field::Type) && self.event_type.is_some_and(|it| it.is_sale());
        let has_orders = self.event_type.is_none_or(|it| it.is_sale());
        let numbers = if has_orders { lines.unused_numbers(self) } else { Vec::new() };
        // Any number on an order line is suspect. In a log of events, its name must be too.
        let numbers_like = |field, could_be: fn(&Vec<Option<f64>>) -> bool| -> Vec<usize> {
            let fitting = numbers.iter().filter(|(_, numbers)| could_be(numbers)).map(|it| it.0);
            let (hinted, others): (Vec<_>, Vec<_>) =
                fitting.partition(|&column| names::hints_at(field, &self.names[column]));
            let is_open = |column: &usize| {
                is_order_file
                    && self.has_header
                    && !names::names_another_number(field, &self.names[*column])
            };
            if hinted.is_empty() { others.into_iter().filter(is_open).collect() } else { hinted }
        };
        let is_shoppers = |&column: &usize| {
            let mut cells = sample.cells(self, column).peekable();
            cells.peek().is_some()
                && (names::hints_at(Field::UserId, &self.names[column])
                    || is_order_file
                        && mostly(cells, |cell| cell.contains('@') && !cell.contains(' ')))
        };
        let lacks = |fields: &[Field]| {
            !fields.iter().any(|it| self.has(it)) && !self.settled.contains(&fields[0])
        };
        let mut found = Vec::new();
        if lacks(&[Field::Quantity, Field::Count]) {
            found.push((Field::Quantity, numbers_like(Field::Quantity, could_be_units)));
        }
        if lacks(&[Field::Price, Field::Amount]) && !self.settled.contains(&Field::Amount) {
            found.push((Field::Price, numbers_like(Field::Price, |_| true)));
        }
        if lacks(&[Field::UserId]) {
            found.push((Field::UserId, self.unused().filter(is_shoppers).collect()));
        }
        found.retain(|(_, columns)| !columns.is_empty());
        found
    }
}
