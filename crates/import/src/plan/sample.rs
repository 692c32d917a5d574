//! The first rows of a file, and the header among them.

use import_model::{DateOrder, Field, Options};

use super::{Plan, columns};
use crate::{
    ImportError, Progress, Source,
    names::is_column_name,
    source::{Row, Rows},
    values,
};

const SAMPLE_ROWS: usize = 5000;
const SAMPLE_CHUNKS: usize = 8;
/// How far down a header is looked for.
const TITLE_ROWS: usize = 100;

/// The first rows of a file that have anything in them.
pub(crate) struct Sample {
    rows: Rows,
    pub is_whole_file: bool,
}

impl Sample {
    pub(super) fn of(
        source: &Source,
        options: &Options,
        progress: &Progress,
    ) -> Result<Self, ImportError> {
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
    pub(super) fn times(&self, plan: &Plan) -> impl Iterator<Item = values::Written> + use<'_> {
        let year = plan.options.year;
        let read = move |cell| {
            DateOrder::ALL
                .into_iter()
                .find_map(|order| values::time_in(cell, Some(order), year).ok())
        };
        self.cells(plan, plan.column(Field::Timestamp)).filter_map(read)
    }

    /// The column names, the line on which the data starts, and whether the names are the file's.
    pub(super) fn header(
        &self,
        options: &Options,
    ) -> Result<(Vec<String>, u64, bool), ImportError> {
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
        Ok((names, first_line, header.is_some()))
    }
}
