//! Rows of text cells, without an allocation for each.

use std::fmt::{Display, Write};

/// Where a cell starts and ends in its row's text.
pub(super) type Span = (u32, u32);

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    /// The line of the file on which the row starts.
    pub line: u64,
    /// Why the row could not be split. Its only cell is then the reason.
    pub is_broken: bool,
    pub(super) text: &'a str,
    pub(super) spans: &'a [Span],
}

impl<'a> Row<'a> {
    /// A cell without the space around it; empty past the row's end.
    #[inline(always)]
    pub fn get(&self, column: usize) -> &'a str {
        let Some(&(start, end)) = self.spans.get(column) else { return "" };
        let cell = &self.text[start as usize..end as usize];
        match cell.as_bytes() {
            [] | [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => cell,
            _ => trimmed(cell),
        }
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn cells(self) -> impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator {
        (0..self.len()).map(move |column| self.get(column))
    }

    pub fn filled(self) -> impl Iterator<Item = &'a str> {
        self.cells().filter(|cell| !cell.is_empty())
    }
}

fn trimmed(cell: &str) -> &str {
    cell.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '\0' | '\u{feff}'))
}

#[derive(Default)]
pub(crate) struct Rows {
    text: String,
    spans: Vec<Span>,
    /// Each row's line, where its spans end, and whether it is broken.
    rows: Vec<(u64, usize, bool)>,
}

impl Rows {
    pub fn push_cell(&mut self, cell: impl Display) {
        let start = self.text.len() as u32;
        // Writing to a string cannot fail.
        let _ = write!(self.text, "{cell}");
        self.spans.push((start, self.text.len() as u32));
    }

    pub fn end_row(&mut self, line: u64) {
        self.rows.push((line, self.spans.len(), false));
    }

    pub fn push_row(&mut self, row: Row) {
        row.cells().for_each(|cell| self.push_cell(cell));
        self.rows.push((row.line, self.spans.len(), row.is_broken));
    }

    pub(super) fn push_broken(&mut self, line: u64, reason: impl Display) {
        self.push_cell(reason);
        self.rows.push((line, self.spans.len(), true));
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there is enough here to hand to another thread.
    pub fn is_full(&self) -> bool {
        self.text.len() + self.spans.len() * size_of::<Span>() > 1 << 20
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
        self.rows.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        let mut start = 0;
        self.rows.iter().map(move |&(line, end, is_broken)| {
            let spans = &self.spans[std::mem::replace(&mut start, end)..end];
            Row { line, is_broken, text: &self.text, spans }
        })
    }
}

/// A float as text. One too large to be exact keeps an exponent, which marks it as no id.
pub(super) fn float(number: f64) -> String {
    if number.abs() < 2_f64.powi(53) {
        crate::values::unambiguous(number)
    } else {
        format!("{number:.16E}").replace('E', "E+")
    }
}
