//! Gathers a sheet's cells into rows. A cell that is merged down several rows stands in each.

use std::{collections::BTreeMap, fmt::Display};

use calamine::Dimensions;
use foldhash::HashMap;

use crate::{
    ImportError, limits,
    source::{Chunk, Rows, Sink},
};

/// A row and a column, from 0.
type Position = (u32, u32);

pub(super) struct SheetRows<'a> {
    sink: Sink<'a>,
    rows: Rows,
    row: u32,
    width: u32,
    widest: u32,
    /// The last row of each merged area, by its first cell.
    merged: HashMap<Position, u32>,
    /// By column: the text of its latest merged area, and that area's last row.
    carried: BTreeMap<u32, (String, u32)>,
}

impl<'a> SheetRows<'a> {
    pub fn new(merged: Vec<Dimensions>, sink: Sink<'a>) -> Self {
        let tall = merged.into_iter().filter(|area| area.end.0 > area.start.0);
        Self {
            sink,
            rows: Rows::default(),
            row: 0,
            width: 0,
            widest: 0,
            merged: tall.map(|area| (area.start, area.end.0)).collect(),
            carried: BTreeMap::new(),
        }
    }

    /// Takes the cells in reading order, and says whether more are wanted.
    pub fn push(
        &mut self,
        (row, column): Position,
        text: impl Display,
    ) -> Result<bool, ImportError> {
        if row != self.row {
            self.end_row();
            self.row = row;
            if self.rows.is_full() && !(self.sink)(Chunk::Split(std::mem::take(&mut self.rows)))? {
                return Ok(false);
            }
        }
        if (self.width..limits::COLUMNS as u32).contains(&column) {
            self.fill_to(column);
            if let Some(&last_row) = self.merged.get(&(row, column)) {
                self.carried.insert(column, (text.to_string(), last_row));
            }
            self.rows.push_cell(text);
            self.width += 1;
        }
        Ok(true)
    }

    pub fn finish(mut self) -> Result<(), ImportError> {
        self.end_row();
        (self.sink)(Chunk::Split(self.rows)).map(drop)
    }

    fn end_row(&mut self) {
        // A sheet leaves out empty cells, which is no sign of a cut-off row.
        self.widest = self.widest.max(self.width);
        self.fill_to(self.widest);
        self.rows.end_row(u64::from(self.row) + 1);
        self.width = 0;
    }

    fn fill_to(&mut self, end: u32) {
        for column in self.width..end {
            let carried = self.carried.get(&column).filter(|(_, last_row)| *last_row >= self.row);
            self.rows.push_cell(carried.map_or("", |(text, _)| text));
        }
        self.width = end;
    }
}
