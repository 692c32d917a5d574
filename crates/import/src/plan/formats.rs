//! Decides each column's date order or decimal mark, once, from the cells that show it.

use import_model::{DateOrder, DecimalMark, Field, Kind, Question};

use super::{Plan, Sample};
use crate::{
    ImportError, Progress, Source,
    error::shown,
    source::Row,
    values::{self, Unread},
};

/// The evidence in one column. Formats are numbered as in [`DateOrder::ALL`] or [`DecimalMark::ALL`].
struct Ballot {
    field: Field,
    column: usize,
    year: Option<u16>,
    /// How many cells depend on the format.
    dependent: u64,
    /// How many of those each format cannot read.
    failures: Vec<u64>,
    /// For each pair of formats, the first cell that they read differently.
    doubts: Vec<([usize; 2], u64, String)>,
}

impl Plan {
    /// Reads on past the sample for as long as a column is in doubt, or `needed` is not decided.
    pub(crate) fn settle_formats(
        &mut self,
        source: &Source,
        sample: &Sample,
        needed: Option<usize>,
        progress: &Progress,
    ) -> Result<(), ImportError> {
        let has_format = |field: &Field| {
            use Field::*;
            matches!(
                field,
                Timestamp
                    | ReleasedAt
                    | Price
                    | Amount
                    | Discount
                    | Quantity
                    | Count
                    | Sales
                    | Total(_)
            )
        };
        let mut ballots = Vec::new();
        for (&field, &column) in self.columns.iter().filter(|(field, _)| has_format(field)) {
            let formats = match (field, self.options.decimal_mark) {
                (Field::Timestamp | Field::ReleasedAt, _) if self.options.date_order.is_some() => {
                    continue;
                }
                (Field::Timestamp | Field::ReleasedAt, _) => DateOrder::ALL.len(),
                (_, Some(mark)) => {
                    self.marks.insert(column, mark);
                    continue;
                }
                (_, None) => DecimalMark::ALL.len(),
            };
            ballots.push(Ballot {
                field,
                column,
                year: self.options.year,
                dependent: 0,
                failures: vec![0; formats],
                doubts: Vec::new(),
            });
        }
        let is_open = |ballot: &Ballot| {
            (ballot.dependent > 0 || Some(ballot.column) == needed) && ballot.leaders().len() > 1
        };

        sample.rows(self).for_each(|row| ballots.iter_mut().for_each(|ballot| ballot.count(row)));
        if !sample.is_whole_file && ballots.iter().any(is_open) {
            let last_counted = sample.rows(self).last().map_or(0, |row| row.line);
            source.scan(&self.options, progress, &mut |chunk| {
                chunk.each_row(|row| {
                    if row.line > last_counted {
                        ballots.iter_mut().for_each(|ballot| ballot.count(row));
                    }
                })?;
                Ok(ballots.iter().any(is_open))
            })?;
        }

        let usual_mark = self.usual_mark(&ballots);
        let mut questions = Vec::new();
        for ballot in
            ballots.iter().filter(|ballot| ballot.dependent > 0 || Some(ballot.column) == needed)
        {
            let leaders = ballot.leaders();
            let doubt = ballot
                .doubts
                .iter()
                .find(|doubt| doubt.0.iter().all(|format| leaders.contains(format)));
            let column = self.names[ballot.column].clone();
            match (ballot.field, doubt.cloned()) {
                (Field::Timestamp | Field::ReleasedAt, None) => {
                    self.date_order = Some(DateOrder::ALL[leaders[0]])
                }
                (Field::Timestamp | Field::ReleasedAt, Some((_, line, value))) => {
                    let orders = leaders.into_iter().map(|format| DateOrder::ALL[format]).collect();
                    self.date_order = self.known.and_then(|known| known.date_order);
                    questions.extend(self.date_order.is_none().then_some(Question::DateOrder {
                        column,
                        line,
                        value,
                        orders,
                    }));
                }
                (_, None) => _ = self.marks.insert(ballot.column, DecimalMark::ALL[leaders[0]]),
                (_, Some((_, line, value))) => match usual_mark {
                    Some(mark) => _ = self.marks.insert(ballot.column, mark),
                    None if questions
                        .iter()
                        .any(|it| matches!(it, Question::DecimalMark { .. })) => {}
                    None => questions.push(Question::DecimalMark { column, line, value }),
                },
            }
        }
        ImportError::ask(questions)
    }

    /// The mark that the file's other columns agree on, or that goes with its language.
    fn usual_mark(&self, ballots: &[Ballot]) -> Option<DecimalMark> {
        let numbers =
            ballots.iter().filter(|ballot| ballot.failures.len() == DecimalMark::ALL.len());
        let mut marks: Vec<_> =
            numbers.map(Ballot::leaders).filter(|leaders| leaders.len() == 1).collect();
        marks.dedup();
        let is_korean =
            self.names.iter().any(|name| name.contains(|letter| ('가'..='힣').contains(&letter)));
        match &marks[..] {
            [only] => Some(DecimalMark::ALL[only[0]]),
            [] if is_korean => Some(DecimalMark::Point),
            _ => None,
        }
    }

    /// Whether this is what `export` writes: stored totals, not units sold.
    pub(crate) fn has_stored_totals(&self) -> bool {
        self.kind == Kind::Totals
            && self.columns.contains_key(&Field::Total(scoring::Metric::ORDERS))
    }
}

impl Ballot {
    fn count(&mut self, row: Row) {
        let cell = row.get(self.column);
        if row.is_broken || self.read(cell, None) != Err(Unread::Undecided) {
            return;
        }
        self.dependent += 1;
        let readings: Vec<_> =
            (0..self.failures.len()).map(|format| self.read(cell, Some(format))).collect();
        for (format, reading) in readings.iter().enumerate() {
            self.failures[format] += u64::from(reading.is_err());
            for (other, other_reading) in readings.iter().enumerate().take(format) {
                let differ = matches!((reading, other_reading), (Ok(a), Ok(b)) if a != b);
                if differ && self.doubts.iter().all(|doubt| doubt.0 != [other, format]) {
                    self.doubts.push(([other, format], row.line, shown(cell)));
                }
            }
        }
    }

    /// The cell's value in a format, as a number to compare.
    fn read(&self, cell: &str, format: Option<usize>) -> Result<i64, Unread> {
        let mark = || format.map(|format| DecimalMark::ALL[format]);
        match self.field {
            Field::Timestamp | Field::ReleasedAt => {
                values::time_in(cell, format.map(|format| DateOrder::ALL[format]), self.year)
                    .map(|time| time.seconds)
            }
            Field::Total(metric) => values::scaled(cell, mark(), metric.decimals()),
            Field::Count | Field::Sales => values::scaled(cell, mark(), 0),
            _ => values::number(cell.trim_end_matches('%'), mark())
                .map(|number| number.to_bits() as i64),
        }
    }

    /// The formats still in the running. One typing error does not decide a column that has
    /// cells against it too.
    fn leaders(&self) -> Vec<usize> {
        let fewest = self.failures.iter().copied().min().unwrap_or(0);
        (0..self.failures.len()).filter(|&format| self.failures[format] <= fewest * 4).collect()
    }
}
