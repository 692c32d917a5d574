//! Excel workbooks, cell by cell.

mod sheet;

use std::{fs::File, io::BufReader};

use calamine::{
    Data, DataRef, Reader, Sheet, SheetType, SheetVisible, Style, Xls, XlsError, Xlsx, XlsxError,
};

use self::sheet::SheetRows;
use super::{Sink, damaged, rewound, rows::float};
use crate::{ImportError, Progress, limits};

#[derive(Debug)]
pub(super) struct Workbook {
    /// The visible ones.
    pub sheets: Vec<String>,
    format: Format,
}

#[derive(Debug, Clone, Copy)]
enum Format {
    Xlsx { has_merged_cells: bool },
    Xls,
}

impl From<XlsxError> for ImportError {
    fn from(error: XlsxError) -> Self {
        damaged("the workbook", error)
    }
}

impl From<XlsError> for ImportError {
    fn from(error: XlsError) -> Self {
        match error {
            XlsError::Password => has_password(),
            other => damaged("the workbook, if it is one,", other),
        }
    }
}

fn has_password() -> ImportError {
    ImportError::unreadable("the workbook has a password; open it, and save it without one")
}

impl Workbook {
    pub fn xlsx(file: &File, has_merged_cells: bool) -> Result<Self, ImportError> {
        let workbook = Xlsx::new(buffered(file)?)?;
        Ok(Self::new(workbook.sheets_metadata(), Format::Xlsx { has_merged_cells }))
    }

    pub fn xls(file: &File) -> Result<Self, ImportError> {
        // An .xlsx with a password comes in the old container.
        if matches!(Xlsx::new(buffered(file)?), Err(XlsxError::Password)) {
            return Err(has_password());
        }
        Ok(Self::new(Xls::new(buffered(file)?)?.sheets_metadata(), Format::Xls))
    }

    fn new(sheets: &[Sheet], format: Format) -> Self {
        let visible = sheets.iter().filter(|sheet| {
            sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
        });
        Self { sheets: visible.map(|sheet| sheet.name.clone()).collect(), format }
    }

    pub fn scan(
        &self,
        file: &File,
        sheet: &str,
        progress: &Progress,
        sink: Sink,
    ) -> Result<(), ImportError> {
        match self.format {
            Format::Xls => scan_xls(file, sheet, sink),
            Format::Xlsx { has_merged_cells } => {
                scan_xlsx(file, sheet, has_merged_cells, progress, sink)
            }
        }
    }
}

fn scan_xlsx(
    file: &File,
    sheet: &str,
    has_merged_cells: bool,
    progress: &Progress,
    sink: Sink,
) -> Result<(), ImportError> {
    let mut workbook = Xlsx::new(buffered(file)?)?;
    let merged =
        if has_merged_cells { workbook.merge_cells_by_sheet_name(sheet)? } else { Vec::new() };
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    // The format `00000` shows the number 7 as the id 00007.
    let padding = |style: &Style| {
        let format = style.number_format.as_ref().map_or("", |format| &format.format_code);
        if format.bytes().all(|byte| byte == b'0') { format.len().min(20) } else { 0 }
    };
    let padded_digits: Vec<usize> = cells.styles().iter().map(padding).collect();
    let last_row = cells.dimensions().end.0;
    let mut rows = SheetRows::new(merged, sink);
    while let Some((cell, style)) = cells.next_cell_with_style_id()? {
        let digits = padded_digits.get(style).copied().unwrap_or(0);
        if cell.get_position().1 == 0 {
            progress.advance(cell.get_position().0.into(), last_row.into());
        }
        if *cell.get_value() != DataRef::Empty
            && !rows.push(cell.get_position(), Text(cell.get_value(), digits))?
        {
            return Ok(());
        }
    }
    rows.finish()
}

/// The old format has at most 65,536 rows, and is read whole.
fn scan_xls(file: &File, sheet: &str, sink: Sink) -> Result<(), ImportError> {
    let mut workbook = Xls::new(buffered(file)?)?;
    let mut rows = SheetRows::new(workbook.merge_cells_by_sheet_name(sheet)?, sink);
    let cells = workbook.worksheet_range(sheet)?;
    let (top, left) = cells.start().unwrap_or_default();
    for (row, column, value) in cells.used_cells() {
        let value = match value {
            Data::Int(number) => DataRef::Int(*number),
            Data::Float(number) => DataRef::Float(*number),
            Data::Bool(flag) => DataRef::Bool(*flag),
            Data::DateTime(time) => DataRef::DateTime(*time),
            other => DataRef::String(other.to_string()),
        };
        if !rows.push((top + row as u32, left + column as u32), Text(&value, 0))? {
            return Ok(());
        }
    }
    rows.finish()
}

/// A cell's value, with the digits to which its format pads a whole number.
struct Text<'a>(&'a DataRef<'a>, usize);

impl std::fmt::Display for Text<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self(value, digits) = *self;
        match value {
            DataRef::Int(number) => write!(out, "{number}"),
            DataRef::Float(number)
                if digits > 1 && (0.0..1e15).contains(number) && number.fract() == 0.0 =>
            {
                write!(out, "{number:0digits$}")
            }
            DataRef::Float(number) => out.write_str(&float(*number)),
            // One long text can stand in every cell. Past the limit it is refused if it is used.
            DataRef::SharedString(text) => {
                out.write_str(&text[..text.ceil_char_boundary(limits::FIELD_BYTES + 1)])
            }
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                out.write_str(text)
            }
            DataRef::Bool(flag) => write!(out, "{flag}"),
            DataRef::DateTime(time) => {
                let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
                let date = format_args!("{year:04}-{month:02}-{day:02}");
                let clock = format_args!("{hour:02}:{minute:02}:{second:02}");
                match time.as_f64() {
                    ..1.0 => write!(out, "{clock}"),
                    days if days.fract() == 0.0 => write!(out, "{date}"),
                    _ => write!(out, "{date} {clock}"),
                }
            }
            DataRef::Error(error) => write!(out, "{error}"),
            DataRef::Empty => Ok(()),
        }
    }
}

fn buffered(file: &File) -> std::io::Result<BufReader<File>> {
    rewound(file).map(BufReader::new)
}
