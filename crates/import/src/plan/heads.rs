//! Exports write an order's status, or a product's name, on its first row only. The other rows
//! find it here by their order's or parent's id, so neither their order nor the chunks matter.

use engine::IdTable;
use foldhash::HashMap;
use import_model::{Field, Kind};

use super::{Plan, Sample};
use crate::{
    ImportError, Progress, Source,
    source::{Row, Rows},
    values::folded,
};

#[derive(Debug)]
pub(crate) struct Heads {
    /// The column that a group of rows has in common.
    key: usize,
    /// The columns that a head fills, and that another row leaves empty.
    marks: Vec<usize>,
    inherited: Vec<usize>,
    keys: IdTable,
    /// For each key, its head's cell in each inherited column, as a key of `texts`.
    cells: Vec<u32>,
    texts: IdTable,
    /// A catalog is edited by hand, so its keys are also found in other spellings.
    by_spelling: Option<HashMap<String, u32>>,
}

impl Plan {
    /// An empty table, if the file has the columns for one.
    pub(crate) fn no_heads(&self) -> Option<Heads> {
        use Field::*;
        let (key, marks, others): (_, &[_], &[_]) = match self.kind {
            Kind::Events => {
                (OrderId, &[Timestamp, Status], &[Time, CancelledAt, Test, Currency, UserId])
            }
            Kind::Catalog if self.is_complete() => return None,
            Kind::Catalog => (
                ParentId,
                &[Name],
                &[Brand, Category, ImageUrl, Url, ReleasedAt, Status, Published],
            ),
            Kind::Totals => return None,
        };
        let columns = |fields: &[Field]| -> Vec<usize> {
            fields.iter().filter_map(|field| self.columns.get(field)).copied().collect()
        };
        Some(Heads {
            key: *self.columns.get(&key)?,
            marks: columns(marks),
            inherited: [columns(marks), columns(others)].concat(),
            keys: IdTable::default(),
            cells: Vec::new(),
            texts: IdTable::default(),
            by_spelling: (self.kind == Kind::Catalog).then(HashMap::default),
        })
    }

    /// The row with its head's cells where its own are empty.
    #[inline(always)]
    pub(crate) fn completed<'a>(&self, row: Row<'a>, scratch: &'a mut Rows) -> Row<'a> {
        match &self.heads {
            Some(heads) => heads.completed(row, scratch),
            None => row,
        }
    }

    /// The heads among the first rows, if any of those rows needs one.
    pub(crate) fn heads_in(&self, sample: &Sample) -> Option<Heads> {
        let mut heads = self.no_heads()?;
        sample.rows(self).for_each(|row| heads.note(row));
        sample.rows(self).any(|row| heads.is_needed_by(row)).then_some(heads)
    }

    pub(crate) fn all_heads(
        &self,
        source: &Source,
        progress: &Progress,
    ) -> Result<Option<Heads>, ImportError> {
        let Some(mut heads) = self.no_heads() else { return Ok(None) };
        source.scan(&self.options, progress, &mut |chunk| {
            chunk.each_row(|row| heads.note(row)).map(|()| true)
        })?;
        Ok(Some(heads))
    }
}

impl Heads {
    fn note(&mut self, row: Row) {
        let key = row.get(self.key);
        if !key.is_empty() && !self.is_needed_by(row) && self.keys.key(key).is_none() {
            let head = self.keys.intern(key);
            if let Some(by_spelling) = &mut self.by_spelling {
                by_spelling.entry(folded(key)).or_insert(head);
            }
            self.cells
                .extend(self.inherited.iter().map(|&column| self.texts.intern(row.get(column))));
        }
    }

    #[inline]
    pub fn is_needed_by(&self, row: Row) -> bool {
        self.marks.iter().any(|&column| row.get(column).is_empty()) && !row.get(self.key).is_empty()
    }

    fn completed<'a>(&self, row: Row<'a>, scratch: &'a mut Rows) -> Row<'a> {
        let find = || {
            let key = row.get(self.key);
            self.keys.key(key).or_else(|| self.by_spelling.as_ref()?.get(&folded(key)).copied())
        };
        let Some(head) = self.is_needed_by(row).then(find).flatten() else { return row };
        let key = self.keys.id(head);
        let head = &self.cells[head as usize * self.inherited.len()..];
        scratch.clear();
        for (column, cell) in row.cells().enumerate() {
            let cell = if column == self.key { key } else { cell };
            let place = cell.is_empty().then(|| self.inherited.iter().position(|&it| it == column));
            scratch.push_cell(place.flatten().map_or(cell, |place| self.texts.id(head[place])));
        }
        scratch.end_row(row.line);
        scratch.iter().next().unwrap_or(row)
    }
}
