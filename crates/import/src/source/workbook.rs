//! Excel workbooks, cell by cell.

use std::{fs::File, io::BufReader};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Style, Xlsx, XlsxError};

use super::{Chunk, Rows, Sink, rewound, rows::float};
use crate::{ImportError, Progress, limits};

pub(super) fn sheets(file: &File) -> Result<Vec<String>, ImportError> {
    // The sizes in a zip's directory can lie, and the texts are loaded whole.
    let mut archive = zip::ZipArchive::new(BufReader::new(rewound(file)?))
        .map_err(|error| unreadable(error.into()))?;
    let too_large = || {
        let limit = limits::WORKBOOK_BYTES >> 30;
        ImportError::Unreadable(format!(
            "the workbook unpacks to more than the limit of {limit} GiB"
        ))
    };
    if archive.decompressed_size().is_some_and(|size| size > limits::WORKBOOK_BYTES.into()) {
        return Err(too_large());
    }
    if let Ok(texts) = archive.by_name("xl/sharedStrings.xml") {
        let mut texts = std::io::Read::take(texts, limits::WORKBOOK_BYTES);
        if std::io::copy(&mut texts, &mut std::io::sink())? == limits::WORKBOOK_BYTES {
            return Err(too_large());
        }
    }
    let workbook = open(file)?;
    let sheets = (workbook.sheets_metadata().iter()).filter(|sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
    });
    Ok(sheets.map(|sheet| sheet.name.clone()).collect())
}

pub(super) fn scan(
    file: &File,
    sheet: Option<&str>,
    progress: &Progress,
    sink: Sink,
) -> Result<(), ImportError> {
    let mut workbook = open(file)?;
    let mut cells =
        workbook.worksheet_cells_reader(sheet.unwrap_or_default()).map_err(unreadable)?;
    // The format `00000` shows the number 7 as the id 00007.
    let padding = |style: &Style| {
        let format = style.number_format.as_ref().map_or("", |format| &format.format_code);
        if format.bytes().all(|byte| byte == b'0') { format.len().min(20) } else { 0 }
    };
    let padded_digits: Vec<usize> = cells.styles().iter().map(padding).collect();
    let last_row = cells.dimensions().end.0;
    let (mut rows, mut row, mut width, mut widest) = (Rows::default(), 0, 0, 0);
    loop {
        let cell = cells.next_cell_with_style_id().map_err(unreadable)?;
        let digits = cell.as_ref().and_then(|cell| padded_digits.get(cell.1)).copied().unwrap_or(0);
        let cell = cell.map(|cell| cell.0);
        let position = cell.as_ref().map(|cell| cell.get_position());
        if position.is_none_or(|position| position.0 != row) {
            // A sheet leaves out empty cells, which is no sign of a cut-off row.
            widest = widest.max(width);
            (std::mem::take(&mut width)..widest).for_each(|_| rows.push_cell(""));
            rows.end_row(u64::from(row) + 1);
            progress.advance(row.into(), last_row.into());
            if (rows.is_full() || cell.is_none()) && !sink(Chunk::Split(std::mem::take(&mut rows)))?
            {
                return Ok(());
            }
        }
        let (Some(cell), Some(position)) = (cell, position) else { return Ok(()) };
        row = position.0;
        if *cell.get_value() != DataRef::Empty
            && (width..limits::COLUMNS as u32).contains(&position.1)
        {
            (width..position.1).for_each(|_| rows.push_cell(""));
            width = position.1 + 1;
            push(&mut rows, cell.get_value(), digits);
        }
    }
}

fn push(rows: &mut Rows, value: &DataRef, digits: usize) {
    match value {
        DataRef::Int(number) => rows.push_cell(number),
        DataRef::Float(number)
            if digits > 1 && (0.0..1e15).contains(number) && number.fract() == 0.0 =>
        {
            rows.push_cell(format_args!("{number:0digits$}"));
        }
        DataRef::Float(number) => rows.push_cell(float(*number)),
        // One long text can stand in every cell. Past the limit it is refused if it is used.
        DataRef::SharedString(text) => {
            rows.push_cell(&text[..text.ceil_char_boundary(limits::FIELD_BYTES + 1)])
        }
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            rows.push_cell(text);
        }
        DataRef::Bool(flag) => rows.push_cell(flag),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            let clock = format!("{hour:02}:{minute:02}:{second:02}");
            match time.as_f64() {
                ..1.0 => rows.push_cell(clock),
                _ => rows.push_cell(format_args!("{date} {clock}")),
            }
        }
        DataRef::Error(error) => rows.push_cell(error),
        DataRef::Empty => rows.push_cell(""),
    }
}

fn open(file: &File) -> Result<Xlsx<BufReader<File>>, ImportError> {
    Xlsx::new(BufReader::new(rewound(file)?)).map_err(unreadable)
}

fn unreadable(error: XlsxError) -> ImportError {
    ImportError::Unreadable(format!(
        "the file cannot be read as an .xlsx workbook ({error}); if it is a zip archive, unpack it first"
    ))
}
