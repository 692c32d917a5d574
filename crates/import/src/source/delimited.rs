//! Splits CSV and its relatives into cells.
//!
//! The `csv` crate cannot start in the middle of a file, and takes a stray quote for the start of a
//! cell that swallows the rows below it. Here a quote opens a cell only if a later quote closes it
//! right before a separator or a line end; any other quote is a letter. The tests hold this splitter
//! to that crate on everything it writes.

use memchr::{memchr, memchr3, memrchr2};
use wide::u8x16;

use super::{Row, rows::Span, text::line_breaks};

/// The separator that gives the most rows the same number of cells.
pub(super) fn separator_of(start: &str) -> u8 {
    let fit = |&separator: &u8| {
        let (mut widths, mut names) = (Vec::new(), 0);
        split(start, 1, separator, |row| {
            if row.len() > 1 && widths.len() < 200 {
                widths.push(row.len());
                names = names
                    .max(row.cells().filter(|cell| crate::names::is_column_name(cell)).count());
            }
        });
        widths.sort_unstable();
        let usual = widths.chunk_by(|a, b| a == b).map(|run| (run.len(), run[0])).max();
        // Decimal commas can be as regular as the separator, but they do not split a header.
        (if names > 1 { names } else { 0 }, usual.map(|usual| usual.0), separator != b',', usual)
    };
    b"|;\t,".iter().copied().max_by_key(fit).unwrap_or(b',')
}

/// Where the last whole row of `bytes` ends. They start at a row, and more may follow.
pub(super) fn last_row_end(bytes: &[u8], separator: u8) -> Option<usize> {
    let (mut from, mut end) = (0, None);
    loop {
        let quote = memchr(b'"', &bytes[from..]).map_or(bytes.len(), |at| from + at);
        end = memrchr2(b'\n', b'\r', &bytes[from..quote]).map(|at| from + at + 1).or(end);
        if quote == bytes.len() {
            return end;
        }
        let before = bytes[..quote].iter().rfind(|&&byte| byte != b' ');
        from = quote + 1;
        if before.is_none_or(|&byte| ends_cell(byte, separator)) {
            match closing_quote(bytes, quote, separator) {
                Quote::Closed { next, .. } if next < bytes.len() => from = next,
                Quote::Stray => {}
                _ => return end,
            }
        }
    }
}

#[inline]
pub(super) fn split(text: &str, first_line: u64, separator: u8, mut visit: impl FnMut(Row)) {
    let bytes = text.as_bytes();
    let (mut spans, mut unquoted) = (Vec::new(), String::new());
    let mut marks = Marks::from(bytes, 0, separator);
    let (mut line, mut start) = (first_line, 0);
    while start < bytes.len() {
        spans.clear();
        let mut cell = start;
        let (row_text, end, inner_breaks) = loop {
            let at = marks.next();
            let byte = bytes.get(at).copied().unwrap_or(b'\n');
            if byte == b'"' {
                let end = split_quoted(text, start, separator, &mut unquoted, &mut spans);
                marks = Marks::from(bytes, end + 1, separator);
                break (unquoted.as_str(), end, line_breaks(unquoted.as_bytes()));
            }
            spans.push((cell as u32, at as u32));
            cell = at + 1;
            if byte != separator {
                break (text, at, 0);
            }
        };
        visit(Row { line, is_broken: false, text: row_text, spans: &spans });
        line += 1 + inner_breaks;
        start = end + 1;
        if bytes.get(end..end + 2) == Some(b"\r\n") {
            start = marks.next() + 1;
        }
    }
}

/// Copies the cells of the row at `start` without their quotes, and returns the row's end.
fn split_quoted(
    text: &str,
    mut start: usize,
    separator: u8,
    unquoted: &mut String,
    spans: &mut Vec<Span>,
) -> usize {
    let bytes = text.as_bytes();
    unquoted.clear();
    spans.clear();
    loop {
        let from = unquoted.len() as u32;
        let open = after_spaces(bytes, start);
        let end = if bytes.get(open) == Some(&b'"')
            && let Quote::Closed { close, next } = closing_quote(bytes, open, separator)
        {
            let mut rest = &text[open + 1..close];
            while let Some(at) = memchr(b'"', rest.as_bytes()) {
                unquoted.push_str(&rest[..=at]);
                rest = &rest[at + 2..];
            }
            unquoted.push_str(rest);
            next
        } else {
            let length = memchr3(separator, b'\n', b'\r', &bytes[start..]);
            let end = length.map_or(bytes.len(), |length| start + length);
            unquoted.push_str(&text[start..end]);
            end
        };
        spans.push((from, unquoted.len() as u32));
        if bytes.get(end) != Some(&separator) {
            return end;
        }
        // Keeps a `\r` that ends one cell apart from a `\n` that starts the next.
        unquoted.push(' ');
        start = end + 1;
    }
}

enum Quote {
    /// `next` is the separator or line end after the closing quote.
    Closed {
        close: usize,
        next: usize,
    },
    Stray,
    Unfinished,
}

fn closing_quote(bytes: &[u8], open: usize, separator: u8) -> Quote {
    let mut from = open + 1;
    while let Some(close) = memchr(b'"', &bytes[from..]).map(|at| from + at) {
        if bytes.get(close + 1) != Some(&b'"') {
            let next = after_spaces(bytes, close + 1);
            let is_closed = bytes.get(next).is_none_or(|&byte| ends_cell(byte, separator));
            return if is_closed { Quote::Closed { close, next } } else { Quote::Stray };
        }
        from = close + 2;
    }
    Quote::Unfinished
}

fn after_spaces(bytes: &[u8], from: usize) -> usize {
    from + bytes[from..].iter().take_while(|&&byte| byte == b' ').count()
}

fn ends_cell(byte: u8, separator: u8) -> bool {
    byte == separator || matches!(byte, b'\n' | b'\r')
}

/// The places of separators, line ends and quotes, found 64 bytes at a time.
struct Marks<'a> {
    bytes: &'a [u8],
    separator: u8,
    base: usize,
    /// One bit for each mark from `base` on that is still to come.
    bits: u64,
}

impl<'a> Marks<'a> {
    fn from(bytes: &'a [u8], base: usize, separator: u8) -> Self {
        let mut marks = Self { bytes, separator, base, bits: 0 };
        marks.load();
        marks
    }

    /// The next mark, or the length of the text when there is none.
    #[inline(always)]
    fn next(&mut self) -> usize {
        while self.bits == 0 {
            self.base += 64;
            if self.base >= self.bytes.len() {
                return self.bytes.len();
            }
            self.load();
        }
        let at = self.base + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        at
    }

    #[inline]
    fn load(&mut self) {
        let rest = self.bytes.get(self.base..).unwrap_or_default();
        let block = rest
            .first_chunk::<64>()
            .copied()
            .unwrap_or_else(|| std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)));
        self.bits = block.as_chunks::<16>().0.iter().rev().fold(0, |bits, &lane| {
            let is = |byte: u8| u8x16::from_array(lane).simd_eq(u8x16::splat(byte));
            let marks = is(self.separator) | is(b'\n') | is(b'\r') | is(b'"');
            bits << 16 | u64::from(marks.to_bitmask())
        });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rows(text: &str, first_line: u64) -> Vec<(u64, Vec<String>)> {
        let mut rows = Vec::new();
        split(text, first_line, b',', |row| {
            rows.push((row.line, row.cells().map(str::to_owned).collect()));
        });
        rows
    }

    #[test]
    fn a_stray_quote_is_a_letter_and_swallows_no_rows() {
        let found = rows("\"Big mug,1\n5\" nail,2\r\n\"a\nb\", \"c,\"\"d\"\"\"\rlast,", 1);
        let expected = [
            (1, ["\"Big mug", "1"]),
            (2, ["5\" nail", "2"]),
            (3, ["a\nb", "c,\"d\""]),
            (5, ["last", ""]),
        ];
        assert_eq!(found, expected.map(|(line, cells)| (line, cells.map(String::from).to_vec())));
    }

    #[test]
    fn decimal_commas_are_not_the_separator() {
        assert_eq!(separator_of("2026-01-01;7;1,5;2,5\n2026-01-02;8;2,5;3,5\n"), b';');
        assert_eq!(separator_of("Report, March\nsku\tprice\nA\t1,5\n"), b'\t');
        assert_eq!(separator_of("sku,name\nA,a;b;c\nB,d;e;f\n"), b',');
    }

    proptest! {
        #[test]
        fn reads_what_the_csv_crate_writes(
            table in prop::collection::vec(prop::collection::vec("[a\",\n\r é]{0,40}", 3), 1..8),
        ) {
            let mut writer = csv::Writer::from_writer(Vec::new());
            table.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let found: Vec<_> = rows(&text, 1).into_iter().map(|row| row.1).collect();
            let trimmed = |row: &Vec<String>| row.iter().map(|cell| cell.trim().to_owned()).collect();
            prop_assert_eq!(found, table.iter().map(trimmed).collect::<Vec<Vec<_>>>());
        }

        #[test]
        fn where_a_file_is_cut_changes_nothing(text in "[ab\",\n\r ]{0,150}", read in 0..150_usize) {
            let start = &text.as_bytes()[..read.min(text.len())];
            if let Some(end) = last_row_end(start.strip_suffix(b"\r").unwrap_or(start), b',')
                && !text[end - 1..].starts_with("\r\n")
            {
                let line = 1 + line_breaks(&start[..end]);
                prop_assert_eq!([rows(&text[..end], 1), rows(&text[end..], line)].concat(), rows(&text, 1));
            }
        }
    }
}
