//! Parquet files: their flat columns, in batches.

use std::fs::File;

use jiff::{Timestamp, tz::Offset};
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit},
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::DataType,
    errors::ParquetError,
    file::reader::{FileReader, SerializedFileReader},
    schema::types::ColumnDescriptor,
};
use scoring::Day;

use super::{Chunk, Rows, Sink, rows::float};
use crate::{ImportError, Progress, limits};

const BATCH_ROWS: usize = 4096;

impl From<ParquetError> for ImportError {
    fn from(error: ParquetError) -> Self {
        Self::Unreadable(format!("the file cannot be read as Parquet: {error}"))
    }
}

pub(super) fn scan(file: File, progress: &Progress, sink: Sink) -> Result<(), ImportError> {
    let file = SerializedFileReader::new(file)?;
    let about = file.metadata().file_metadata();
    let columns = about.schema_descr().columns().iter().enumerate();
    let columns: Vec<_> = columns.filter(|(_, column)| column.max_rep_level() == 0).collect();
    let mut rows = Rows::default();
    columns.iter().for_each(|(_, column)| rows.push_cell(column.path().string()));
    rows.end_row(0);

    let mut line = 0;
    for group in 0..file.num_row_groups() {
        let group = file.get_row_group(group)?;
        let readers = columns.iter().map(|&(index, _)| group.get_column_reader(index));
        let mut readers = readers.collect::<Result<Vec<_>, _>>()?;
        loop {
            let batch =
                readers.iter_mut().zip(&columns).map(|(reader, column)| read(reader, column.1));
            let batch = batch.collect::<Result<Vec<_>, _>>()?;
            let length = batch.iter().map(Vec::len).min().unwrap_or(0);
            if length == 0 {
                break;
            }
            for row in 0..length {
                batch.iter().for_each(|cells| rows.push_cell(&cells[row]));
                line += 1;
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

fn read(reader: &mut ColumnReader, column: &ColumnDescriptor) -> Result<Vec<String>, ParquetError> {
    let bytes = |bytes: &[u8]| match column.logical_type_ref() {
        _ if column.converted_type() == ConvertedType::DECIMAL => {
            let sign = bytes.first().map_or(0, |&byte| i128::from(byte as i8 >> 7));
            decimal(bytes.iter().fold(sign, |sum, &byte| sum << 8 | i128::from(byte)), column)
        }
        Some(LogicalType::Uuid) => {
            let digits = bytes.iter().enumerate().map(|(at, byte)| {
                format!("{}{byte:02x}", if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" })
            });
            digits.collect()
        }
        // Anything past the limit is refused if it is used, so the rest need not be kept.
        _ => {
            String::from_utf8_lossy(&bytes[..bytes.len().min(limits::FIELD_BYTES + 1)]).into_owned()
        }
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
) -> Result<Vec<String>, ParquetError> {
    let (mut values, mut levels) = (Vec::new(), Vec::new());
    let (rows, ..) = reader.read_records(BATCH_ROWS, Some(&mut levels), None, &mut values)?;
    let mut values = values.iter().map(text);
    let cell = |row: usize| {
        let is_present = levels.get(row).is_none_or(|&level| level == column.max_def_level());
        if is_present { values.next().unwrap_or_default() } else { String::new() }
    };
    Ok((0..rows).map(cell).collect())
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
        ConvertedType::DECIMAL => decimal(number.into(), column),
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

fn decimal(scaled: i128, column: &ColumnDescriptor) -> String {
    crate::values::fixed_point(scaled, column.type_scale().clamp(0, 38) as u32)
}
