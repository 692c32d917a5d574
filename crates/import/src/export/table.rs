//! Writes typed rows as CSV or Parquet.

use std::{fs::File, io::Write, sync::Arc};

use parquet::{
    basic::Compression,
    column::writer::ColumnWriter,
    data_type::ByteArray,
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::parser::parse_message_type,
};
use scoring::Day;

use crate::{ImportError, csv_text, values};

const ROW_GROUP: usize = 1 << 16;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    Parquet,
}

#[derive(Clone, Copy)]
pub(super) enum Column {
    Text,
    Date,
    Integer,
    /// A whole number of units with so many decimals.
    Decimal(u32),
    Float,
    Flag,
}

pub(super) enum Cell<'a> {
    Empty,
    Text(&'a str),
    /// For a date, an integer or a decimal.
    Whole(i64),
    Float(f64),
    Flag(bool),
}

impl<'a> Cell<'a> {
    pub fn text(text: Option<&'a str>) -> Self {
        text.map_or(Self::Empty, Self::Text)
    }
}

pub(super) struct Table {
    columns: Vec<Column>,
    writer: Writer,
    rows: u64,
}

enum Writer {
    Csv(Box<csv::Writer<File>>),
    Parquet(Box<SerializedFileWriter<File>>, Vec<Pending>),
}

/// One column of the row group that is being filled. It uses one of the lists of values.
#[derive(Default)]
struct Pending {
    is_present: Vec<i16>,
    texts: Vec<ByteArray>,
    wholes: Vec<i64>,
    floats: Vec<f64>,
    flags: Vec<bool>,
}

impl Table {
    pub fn new(
        format: Format,
        mut file: File,
        columns: &[(String, Column)],
    ) -> Result<Self, ImportError> {
        let writer = if format == Format::Csv {
            // Without this mark, Excel does not take a CSV file for UTF-8.
            file.write_all("\u{feff}".as_bytes()).map_err(unwritable)?;
            let mut csv = csv::Writer::from_writer(file);
            csv.write_record(columns.iter().map(|column| &column.0)).map_err(unwritable)?;
            Writer::Csv(Box::new(csv))
        } else {
            let field = |(name, column): &(String, Column)| match *column {
                Column::Text => format!("optional binary {name} (STRING);"),
                Column::Date => format!("optional int32 {name} (DATE);"),
                Column::Integer => format!("optional int64 {name};"),
                Column::Decimal(decimals) => {
                    format!("optional fixed_len_byte_array(9) {name} (DECIMAL(19,{decimals}));")
                }
                Column::Float => format!("optional double {name};"),
                Column::Flag => format!("optional boolean {name};"),
            };
            let schema =
                format!("message table {{ {} }}", columns.iter().map(field).collect::<String>());
            let schema = Arc::new(parse_message_type(&schema).map_err(unwritable)?);
            let properties =
                WriterProperties::builder().set_compression(Compression::SNAPPY).build();
            let parquet = SerializedFileWriter::new(file, schema, Arc::new(properties))
                .map_err(unwritable)?;
            Writer::Parquet(Box::new(parquet), columns.iter().map(|_| Pending::default()).collect())
        };
        Ok(Self { columns: columns.iter().map(|column| column.1).collect(), writer, rows: 0 })
    }

    pub fn push(&mut self, row: &[Cell]) -> Result<(), ImportError> {
        self.rows += 1;
        match &mut self.writer {
            Writer::Csv(csv) => {
                let cells = row.iter().zip(&self.columns).map(|cell| match cell {
                    (Cell::Empty, _) => String::new(),
                    (Cell::Text(text), _) => csv_text(text).into_owned(),
                    (&Cell::Whole(day), Column::Date) => Day(day as i32).to_string(),
                    (&Cell::Whole(units), &Column::Decimal(decimals)) if units != 0 => {
                        values::fixed_point(units, decimals)
                    }
                    (Cell::Whole(number), _) => number.to_string(),
                    (Cell::Float(number), _) => values::unambiguous(number),
                    (Cell::Flag(flag), _) => flag.to_string(),
                });
                csv.write_record(cells).map_err(unwritable)
            }
            Writer::Parquet(parquet, columns) => {
                row.iter().zip(columns.iter_mut()).for_each(|(cell, column)| column.push(cell));
                let is_full = columns[0].is_present.len() == ROW_GROUP;
                if is_full { write_group(parquet, columns).map_err(unwritable) } else { Ok(()) }
            }
        }
    }

    /// Returns the number of rows.
    pub fn finish(self) -> Result<u64, ImportError> {
        match self.writer {
            Writer::Csv(mut csv) => csv.flush().map_err(unwritable)?,
            Writer::Parquet(mut parquet, mut columns) => {
                write_group(&mut parquet, &mut columns).map_err(unwritable)?;
                parquet.close().map_err(unwritable)?;
            }
        }
        Ok(self.rows)
    }
}

impl Pending {
    fn push(&mut self, cell: &Cell) {
        self.is_present.push(i16::from(!matches!(cell, Cell::Empty)));
        match *cell {
            Cell::Empty => {}
            // Nothing runs a formula in Parquet.
            Cell::Text(text) if values::is_formula(text) => self.texts.push(text.into()),
            Cell::Text(text) => self.texts.push((&*csv_text(text)).into()),
            Cell::Whole(number) => self.wholes.push(number),
            Cell::Float(number) => self.floats.push(number),
            Cell::Flag(flag) => self.flags.push(flag),
        }
    }
}

fn write_group(
    parquet: &mut SerializedFileWriter<File>,
    columns: &mut [Pending],
) -> parquet::errors::Result<()> {
    if columns[0].is_present.is_empty() {
        return Ok(());
    }
    let mut group = parquet.next_row_group()?;
    for Pending { is_present, texts, wholes, floats, flags } in
        columns.iter_mut().map(std::mem::take)
    {
        let mut column = group.next_column()?.expect("the schema was made from these columns");
        let levels = Some(&is_present[..]);
        match column.untyped() {
            ColumnWriter::ByteArrayColumnWriter(writer) => writer.write_batch(&texts, levels, None),
            ColumnWriter::Int64ColumnWriter(writer) => writer.write_batch(&wholes, levels, None),
            ColumnWriter::DoubleColumnWriter(writer) => writer.write_batch(&floats, levels, None),
            ColumnWriter::BoolColumnWriter(writer) => writer.write_batch(&flags, levels, None),
            ColumnWriter::Int32ColumnWriter(writer) => {
                let days: Vec<_> = wholes.iter().map(|&day| day as i32).collect();
                writer.write_batch(&days, levels, None)
            }
            ColumnWriter::FixedLenByteArrayColumnWriter(writer) => {
                let bytes = |&units: &i64| i128::from(units).to_be_bytes()[7..].to_vec().into();
                writer.write_batch(&wholes.iter().map(bytes).collect::<Vec<_>>(), levels, None)
            }
            _ => unreachable!("no column has another type"),
        }?;
        column.close()?;
    }
    group.close().map(drop)
}

fn unwritable(error: impl std::fmt::Display) -> ImportError {
    ImportError::Unreadable(format!("the file cannot be written: {error}"))
}
