//! Judges rows by their status, and counts the rows of each.

use engine::IdTable;
use import_model::{Field, StatusName, limits};

use crate::{plan::Plan, source::Row, values};

pub(crate) struct Statuses<'a> {
    plan: &'a Plan,
    /// The columns of words.
    columns: Vec<usize>,
    /// The columns that are empty or "no" on a sale, each with the status that it otherwise gives.
    marks: Vec<(usize, &'static str)>,
    names: IdTable,
    /// By the keys of `names`: whether it counts, and its rows so far.
    seen: Vec<(Option<bool>, u64)>,
}

impl<'a> Statuses<'a> {
    /// `None` for a file without any.
    pub fn of(plan: &'a Plan) -> Option<Self> {
        let column = |field| plan.columns.get(&field).copied();
        let columns: Vec<_> =
            [Field::Status, Field::LineStatus].into_iter().filter_map(column).collect();
        let marks = [(Field::Test, "test"), (Field::CancelledAt, "cancelled")].into_iter();
        let marks: Vec<_> =
            marks.filter_map(|(field, name)| Some((column(field)?, name))).collect();
        let has_any = !columns.is_empty() || !marks.is_empty();
        has_any.then(|| Self { plan, columns, marks, names: IdTable::default(), seen: Vec::new() })
    }

    /// Whether a row counts. It is listed under the first of its statuses that keeps it out, else
    /// under an unknown one, else under its first.
    pub fn counts(&mut self, row: Row) -> bool {
        let mut deciding: Option<(u8, usize)> = None;
        for at in 0..self.columns.len() + self.marks.len() {
            let name = match self.columns.get(at) {
                Some(&column) => row.get(column),
                None => {
                    let (column, name) = self.marks[at - self.columns.len()];
                    if is_marked(row.get(column)) { name } else { "" }
                }
            };
            if values::is_missing(name) {
                continue;
            }
            let key = self.names.key(name).map_or_else(|| self.add(name), |key| Some(key as usize));
            let Some(key) = key else { return self.plan.counts(name) != Some(false) };
            let weight = match self.seen[key].0 {
                Some(false) => 2,
                None => 1,
                Some(true) => 0,
            };
            if deciding.is_none_or(|(heaviest, _)| weight > heaviest) {
                deciding = Some((weight, key));
            }
        }
        deciding.is_none_or(|(_, key)| {
            self.seen[key].1 += 1;
            self.seen[key].0 != Some(false)
        })
    }

    #[cold]
    fn add(&mut self, name: &str) -> Option<usize> {
        (self.seen.len() < limits::LISTED_EVENT_NAMES).then(|| {
            self.seen.push((self.plan.counts(name), 0));
            self.names.intern(name) as usize
        })
    }

    pub fn listed(&self) -> impl Iterator<Item = StatusName> {
        let named = self.names.iter().zip(&self.seen).filter(|(_, (_, rows))| *rows > 0);
        named.map(|(name, &(counts, rows))| StatusName {
            name: crate::error::shown(name),
            counts,
            rows,
        })
    }
}

/// A time of cancelling, or a yes.
fn is_marked(cell: &str) -> bool {
    !values::is_missing(cell)
        && !cell.eq_ignore_ascii_case("false")
        && !cell.starts_with("0000-")
        && cell != "NaT"
        && values::flag(cell) != Some(false)
}

/// Joins the spellings of each status, and puts the most frequent first.
pub(crate) fn merged(mut statuses: Vec<StatusName>) -> Vec<StatusName> {
    let key = |status: &StatusName| crate::names::event_key(&status.name);
    statuses.sort_by_cached_key(|status| (key(status), status.name.clone()));
    statuses.dedup_by(|next, kept| {
        let is_same = key(next) == key(kept);
        kept.rows += if is_same { next.rows } else { 0 };
        is_same
    });
    statuses.sort_by_key(|status| std::cmp::Reverse(status.rows));
    statuses
}
