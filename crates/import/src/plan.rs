//! Decides, before any row counts, what a file holds and how each column is written.

mod columns;
mod formats;

use std::collections::BTreeMap;

use import_model::{DateOrder, DecimalMark, Field, Kind, Options, Question};
use scoring::{EventType, SignalName};

use crate::names::{self, event_key, is_column_name};
use crate::{
    ImportError, Progress, Source,
    source::{Row, Rows},
    values,
};

const SAMPLE_ROWS: usize = 5000;
const SAMPLE_CHUNKS: usize = 8;
/// How far down a header is looked for.
const TITLE_ROWS: usize = 100;

#[derive(Debug)]
pub(crate) struct Plan {
    /// The user's options, with the sheet filled in.
    pub options: Options,
    pub kind: Kind,
    /// The header's cells; the columns' numbers in a file without one.
    pub names: Vec<String>,
    /// Rows above this line are the title and the header.
    pub first_line: u64,
    pub columns: BTreeMap<Field, usize>,
    /// The column of each attribute.
    pub attributes: BTreeMap<String, usize>,
    /// The shop's own, and any that an export brings with it.
    pub signals: Vec<SignalName>,
    /// What every row is, in a file of events without a type column.
    pub event_type: Option<EventType>,
    /// A format stays `None` for as long as no cell depends on it.
    pub date_order: Option<DateOrder>,
    pub marks: BTreeMap<usize, DecimalMark>,
    /// Whether the product id `12.0` is `12`. It is not in a column that also has `12.1`.
    pub ids_are_whole: bool,
    /// Whether the product id `1,001` is `1001`, as in a column that a spreadsheet has formatted.
    pub ids_are_grouped: bool,
    /// Whether midnight is an hour. It is not in a column of plain dates.
    pub has_hours: bool,
}

/// The first rows of a file that have anything in them.
pub(crate) struct Sample {
    rows: Rows,
    is_whole_file: bool,
}

impl Plan {
    /// The best guess, which may still lack something: see [`Self::complete`].
    pub fn guess(
        source: &Source,
        options: &Options,
        signals: &[SignalName],
        progress: &Progress,
    ) -> Result<(Self, Sample), ImportError> {
        let sheets = source.sheets();
        match &options.sheet {
            Some(sheet) if !sheets.contains(sheet) => {
                return Err(ImportError::Unreadable(format!(
                    "there is no sheet {sheet:?}; the file has {sheets:?}"
                )));
            }
            None if !sheets.is_empty() => {}
            _ => return Self::guess_sheet(source, options.clone(), signals, progress),
        }
        let guess = |sheet: &String| {
            let options = Options { sheet: Some(sheet.clone()), ..options.clone() };
            Self::guess_sheet(source, options, signals, progress)
        };
        let (mut fitting, others): (Vec<_>, Vec<_>) = sheets.iter().map(guess).partition(|guess| {
            guess.as_ref().is_ok_and(|(plan, _)| plan.columns.contains_key(&Field::ProductId))
        });
        if fitting.len() > 1 {
            let sheets = fitting.into_iter().flatten().filter_map(|(plan, _)| plan.options.sheet);
            return Err(Question::Sheet { sheets: sheets.collect() }.into());
        }
        fitting.extend(others);
        fitting.sort_by_key(Result::is_err);
        fitting.swap_remove(0)
    }

    fn guess_sheet(
        source: &Source,
        options: Options,
        signals: &[SignalName],
        progress: &Progress,
    ) -> Result<(Self, Sample), ImportError> {
        let sample = Sample::of(source, &options, progress)?;
        let (names, first_line) = sample.header(&options)?;
        let mut plan = Self {
            kind: Kind::Events,
            names,
            first_line,
            columns: BTreeMap::new(),
            attributes: BTreeMap::new(),
            signals: signals.to_vec(),
            event_type: options.event_type,
            date_order: options.date_order,
            marks: BTreeMap::new(),
            ids_are_whole: true,
            ids_are_grouped: false,
            has_hours: false,
            options,
        };
        if sample.rows(&plan).next().is_none() {
            return Err(ImportError::unreadable("the file has a header, but no rows below it"));
        }
        plan.assign_columns(&sample)?;
        plan.ids_are_whole = !sample.cells(&plan, plan.column(Field::ProductId)).any(|id| {
            let parts = id.split_once('.');
            parts.is_some_and(|(a, b)| values::is_digits(a) && values::is_digits(b) && b != "0")
        });
        let ids = || sample.cells(&plan, plan.column(Field::ProductId));
        let is_grouped = |id: &&str| values::ungrouped(id).is_some();
        let is_bare = |id: &&str| id.len() > 3 && values::is_digits(id);
        plan.ids_are_grouped = ids().filter(is_grouped).count() > ids().filter(is_bare).count();
        plan.has_hours = plan.kind == Kind::Events
            && sample.times(&plan).any(|time| {
                // Further down, a column that writes its midnights may have other times too.
                time.seconds % 86_400 != 0 || time.has_clock && !sample.is_whole_file
            });
        Ok((plan, sample))
    }

    /// Settles the formats, or asks for what is missing.
    pub fn complete(
        &mut self,
        source: &Source,
        sample: &Sample,
        progress: &Progress,
    ) -> Result<(), ImportError> {
        let missing = |field| Question::Column { field, columns: self.names.clone() };
        let has = |field| self.columns.contains_key(&field);
        if !has(Field::ProductId) {
            return Err(missing(Field::ProductId).into());
        } else if self.kind != Kind::Catalog && !has(Field::Timestamp) {
            return Err(missing(Field::Timestamp).into());
        } else if self.kind == Kind::Events && !has(Field::Type) && self.event_type.is_none() {
            return Err(Question::EventType.into());
        } else if self.kind == Kind::Totals && !self.has_totals() {
            return Err(missing(Field::Sales).into());
        }
        self.settle_formats(source, sample, None, progress)
    }

    /// A field's column, or one past the end of every row.
    pub fn column(&self, field: Field) -> usize {
        self.columns.get(&field).copied().unwrap_or(usize::MAX)
    }

    fn has_totals(&self) -> bool {
        self.columns.keys().any(|field| matches!(field, Field::Total(_) | Field::Sales))
    }

    /// What an event name in the file means.
    pub fn meaning(&self, name: &str) -> Option<EventType> {
        let key = event_key(name);
        let chosen = self.options.events.iter().find(|(name, _)| event_key(name) == key);
        let own = || self.signals.iter().find(|it| event_key(it.name()) == key).copied();
        let usual = || own().map(EventType::Own).or_else(|| names::event_type(&key));
        let meaning = chosen.map_or_else(usual, |(_, meaning)| *meaning);
        meaning.filter(|meaning| meaning.signal().is_some())
    }
}

impl Sample {
    fn of(source: &Source, options: &Options, progress: &Progress) -> Result<Self, ImportError> {
        let (mut rows, mut chunks, mut is_whole_file) = (Rows::default(), 0, true);
        source.scan(options, progress, &mut |chunk| {
            chunks += 1;
            is_whole_file &= chunks <= SAMPLE_CHUNKS;
            chunk.each_row(|row| {
                is_whole_file &= rows.len() < SAMPLE_ROWS;
                if is_whole_file && row.filled().next().is_some() {
                    rows.push_row(row);
                }
            })?;
            Ok(is_whole_file)
        })?;
        Ok(Self { rows, is_whole_file })
    }

    /// The rows below the header.
    pub fn rows(&self, plan: &Plan) -> impl Iterator<Item = Row<'_>> + use<'_> {
        let first_line = plan.first_line;
        self.rows.iter().filter(move |row| row.line >= first_line)
    }

    /// The cells of a column that are not empty.
    pub fn cells(&self, plan: &Plan, column: usize) -> impl Iterator<Item = &str> + use<'_> {
        let rows = self.rows(plan).filter(|row| !row.is_broken);
        rows.map(move |row| row.get(column)).filter(|cell| !cell.is_empty())
    }

    /// The cells of the timestamp column, each in any order of dates that reads it.
    fn times(&self, plan: &Plan) -> impl Iterator<Item = values::Written> + use<'_> {
        let read = |cell| {
            DateOrder::ALL.into_iter().find_map(|order| values::time(cell, Some(order)).ok())
        };
        self.cells(plan, plan.column(Field::Timestamp)).filter_map(read)
    }

    /// The column names, and the line on which the data starts.
    fn header(&self, options: &Options) -> Result<(Vec<String>, u64), ImportError> {
        let top: Vec<Row> = self.rows.iter().take(TITLE_ROWS).collect();
        let first = *top.first().ok_or_else(|| ImportError::unreadable("the file is empty"))?;
        let is_value = |cell: &str| columns::is_number(cell) || columns::is_date(cell);
        let is_mapped = |cell: &str| options.columns.values().any(|name| name.trim() == cell);
        let known = |row: &Row| {
            let is_known = |cell: &&str| is_column_name(cell) || is_mapped(cell) && !is_value(cell);
            let known = row.filled().filter(is_known).count();
            // An event called `views` beside a date does not make a header.
            if known > row.filled().filter(|cell| is_value(cell)).count() { known } else { 0 }
        };
        let widest = top.iter().map(|row| row.filled().count()).max().unwrap_or(0);
        let first_wide =
            *top.iter().find(|row| row.filled().count() * 2 > widest).unwrap_or(&first);
        let header = match top.iter().rev().max_by_key(|row| known(row)) {
            _ if first.line == 0 => Some(first),
            Some(row) if known(row) > 1 => Some(*row),
            _ => Some(first_wide).filter(|row| !row.filled().any(is_value)),
        };
        let (names, first_line): (Vec<String>, _) = match header {
            Some(row) => {
                (row.cells().map(|cell| cell.chars().take(200).collect()).collect(), row.line + 1)
            }
            None => {
                let mut widths: Vec<usize> = top.iter().map(Row::len).collect();
                widths.sort_unstable();
                let usual =
                    widths.chunk_by(|a, b| a == b).filter(|run| run.len() * 10 >= top.len());
                let width = usual.map(|run| run[0]).max().unwrap_or(first.len());
                let is_data = |row: &&Row| row.filled().count() > 1 && row.filled().any(is_value);
                let line = top.iter().find(is_data).unwrap_or(&first).line;
                ((1..=width).map(|number| number.to_string()).collect(), line)
            }
        };
        if names.len() > crate::limits::COLUMNS {
            let limit = crate::limits::COLUMNS;
            return Err(ImportError::Unreadable(format!("the file has over {limit} columns")));
        }
        Ok((names, first_line))
    }
}
