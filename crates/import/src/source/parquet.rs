//! Parquet files, in batches. A list of items becomes a row for each.

mod layout;

use std::fs::File;

use jiff::{Timestamp, tz::Offset};
use num_bigint::BigInt;
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit},
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::DataType,
    errors::ParquetError,
    file::reader::{FileReader, SerializedFileReader},
    schema::types::ColumnDescriptor,
};
use scoring::Day;

use self::layout::Layout;
use super::{Chunk, Rows, Sink, damaged, lists, rows::float};
use crate::{ImportError, Progress, limits};

const BATCH_ROWS: usize = 4096;
/// The cell that `export` writes for a product's attributes holds many texts.
const ATTRIBUTES_BYTES: usize = 32 << 10;

impl From<ParquetError> for ImportError {
    fn from(error: ParquetError) -> Self {
        match error {
            ParquetError::NYI(feature) => Self::Unreadable(format!(
                "the Parquet file uses what cannot be read here: {feature}"
            )),
            other => damaged("the Parquet file", other),
        }
    }
}

pub(super) fn scan(file: File, progress: &Progress, sink: Sink) -> Result<(), ImportError> {
    let file = SerializedFileReader::new(file)?;
    let about = file.metadata().file_metadata();
    let Layout { columns, items } = Layout::of(about.schema_descr().root_schema());
    let mut rows = Rows::default();
    columns.iter().for_each(|column| rows.push_cell(&column.name));
    rows.end_row(0);

    let mut line = 0;
    for group in 0..file.num_row_groups() {
        let group = file.get_row_group(group)?;
        let readers = columns.iter().map(|column| group.get_column_reader(column.index));
        let mut readers = readers.collect::<Result<Vec<_>, _>>()?;
        loop {
            let mut batch = Vec::new();
            for (reader, column) in readers.iter_mut().zip(&columns) {
                let cells = read(reader, &about.schema_descr().column(column.index))?;
                batch.push(if column.is_joined { cells.joined() } else { cells });
            }
            let Some(leading) = batch.get(items).filter(|cells| !cells.texts.is_empty()) else {
                break;
            };
            // How many cells of each column have been begun.
            let mut taken = vec![0; columns.len()];
            for row in 0..leading.texts.len() {
                let level = leading.levels.get(row).map_or(0, |&level| level as usize);
                for ((column, cells), taken) in columns.iter().zip(&batch).zip(&mut taken) {
                    *taken += usize::from(level <= column.lists.len());
                    rows.push_cell(&cells.texts[*taken - 1]);
                }
                line += u64::from(level == 0);
                rows.end_row(line);
            }
            progress.advance(line, about.num_rows() as u64);
            if !sink(Chunk::Split(std::mem::take(&mut rows)))? {
                return Ok(());
            }
        }
    }
    sink(Chunk::Split(rows)).map(drop)
}

/// A batch of one column.
struct Cells {
    texts: Vec<String>,
    /// For each cell of a list, the depth of the list that it continues; 0 begins a record.
    levels: Vec<i16>,
}

impl Cells {
    /// One cell for each record.
    fn joined(self) -> Self {
        let mut texts: Vec<String> = Vec::new();
        for (text, level) in self.texts.into_iter().zip(self.levels) {
            match texts.last_mut() {
                Some(list) if level > 0 => list.extend([lists::SEPARATOR, &text]),
                _ => texts.push(text),
            }
        }
        Self { texts, levels: Vec::new() }
    }
}

fn read(reader: &mut ColumnReader, column: &ColumnDescriptor) -> Result<Cells, ParquetError> {
    let limit = if column.name() == "attributes" { ATTRIBUTES_BYTES } else { limits::FIELD_BYTES };
    let bytes = |bytes: &[u8]| match column.logical_type_ref() {
        _ if column.converted_type() == ConvertedType::DECIMAL => {
            decimal(BigInt::from_signed_bytes_be(bytes), column)
        }
        Some(LogicalType::Uuid) => {
            let digits = bytes.iter().enumerate().map(|(at, byte)| {
                format!("{}{byte:02x}", if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" })
            });
            digits.collect()
        }
        // Anything past the limit is refused if it is used, so the rest need not be kept.
        _ => String::from_utf8_lossy(&bytes[..bytes.len().min(limit + 1)]).into_owned(),
    };
    match reader {
        ColumnReader::BoolColumnReader(reader) => cells(reader, column, bool::to_string),
        ColumnReader::Int32ColumnReader(reader) => {
            cells(reader, column, |&number| integer(number.into(), column))
        }
        ColumnReader::Int64ColumnReader(reader) => {
            cells(reader, column, |&number| integer(number, column))
        }
        ColumnReader::Int96ColumnReader(reader) => {
            cells(reader, column, |time| instant(time.to_seconds(), true))
        }
        ColumnReader::FloatColumnReader(reader) => {
            cells(reader, column, |number| crate::values::unambiguous(number))
        }
        ColumnReader::DoubleColumnReader(reader) => cells(reader, column, |&number| float(number)),
        ColumnReader::ByteArrayColumnReader(reader) => {
            cells(reader, column, |text| bytes(text.data()))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            cells(reader, column, |text| bytes(text.data()))
        }
    }
}

fn cells<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    column: &ColumnDescriptor,
    text: impl Fn(&T::T) -> String,
) -> Result<Cells, ParquetError> {
    let (mut values, mut defined, mut levels) = (Vec::new(), Vec::new(), Vec::new());
    let (.., count) =
        reader.read_records(BATCH_ROWS, Some(&mut defined), Some(&mut levels), &mut values)?;
    let mut values = values.iter().map(text);
    let cell = |row: usize| {
        let is_present = defined.get(row).is_none_or(|&level| level == column.max_def_level());
        if is_present { values.next().unwrap_or_default() } else { String::new() }
    };
    Ok(Cells { texts: (0..count).map(cell).collect(), levels })
}

fn integer(number: i64, column: &ColumnDescriptor) -> String {
    if let Some(LogicalType::Timestamp(time)) = column.logical_type_ref() {
        let per_second = match time.unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => 1_000_000_000,
        };
        return instant(number.div_euclid(per_second), time.is_adjusted_to_u_t_c);
    }
    let clock = |seconds: i64| format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
    match column.converted_type() {
        ConvertedType::DATE => Day(number as i32).to_string(),
        ConvertedType::DECIMAL => decimal(number, column),
        ConvertedType::TIME_MILLIS => clock(number / 1_000),
        ConvertedType::TIME_MICROS => clock(number / 1_000_000),
        ConvertedType::UINT_32 => (number as u32).to_string(),
        ConvertedType::UINT_64 => (number as u64).to_string(),
        _ => number.to_string(),
    }
}

fn instant(seconds: i64, is_utc: bool) -> String {
    match Timestamp::from_second(seconds) {
        Ok(time) if is_utc => time.to_string(),
        Ok(time) => Offset::UTC.to_datetime(time).to_string(),
        Err(_) => seconds.to_string(),
    }
}

/// A decimal can have 76 digits, more than any of Rust's integers.
fn decimal(scaled: impl std::fmt::Display, column: &ColumnDescriptor) -> String {
    crate::values::fixed_point(scaled, column.type_scale().clamp(0, 76) as u32)
}
