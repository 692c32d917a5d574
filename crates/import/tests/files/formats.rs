//! Every format gives what the same rows give as CSV.

use std::{io::Write, sync::Arc};

use import::{Ignored, Options, Question};
use parquet::{
    data_type::{ByteArrayType, Int32Type, Int64Type},
    file::writer::SerializedFileWriter,
    schema::parser::parse_message_type,
};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::*;

const CSV: &str = "time,sku,price
2026-03-14 10:00:00,007,1.1250
2026-03-14 23:59:59,1234567890123456789,
";

#[test]
fn gzip_is_the_same_file_and_a_cut_one_is_refused() {
    let zipped = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let file = [zipped(&CSV[..30]), zipped(&CSV[30..])].concat();
    assert_eq!(read(&file).digest, read(CSV).digest);
    assert!(refusal(&file[..file.len() - 5]).starts_with("the gzip file is damaged or cut off"));
}

#[test]
fn json_lines_keep_long_ids_and_late_keys() {
    let file = r#"// exported
{"time": "2026-03-14 23:59:59", "sku": 1234567890123456789, "note": NaN},
{"price": 1.125, "sku": "007", "time": "2026-03-14 10:00:00"}"#;
    assert_eq!(everything(&read(file)), everything(&read(CSV)));
}

#[test]
fn each_item_of_a_nested_event_counts_once() {
    let event = r#"{"event_id": "e1", "event_name": "purchase", "event_timestamp": 1773482400000000, "device": {"category": "mobile"},
        "event_params": [{"key": "a"}, {"key": "b"}, {"key": "c"}],
        "items": [{"item_id": "A1", "price": 5, "quantity": 2}, {"item_id": "B2", "price": 3}]}"#
        .replace('\n', "");
    let contents = read(format!("{event}\n{event}"));
    assert_eq!(
        days(&contents),
        [
            "2026-03-14 A1 orders=1 order_units=2 order_amount=10",
            "2026-03-14 B2 orders=1 order_units=1 order_amount=3"
        ]
    );
    assert_eq!(
        (contents.report.ignored[&Ignored::RepeatedId], &contents.catalog[0].1.categories),
        (2, &None)
    );
}

fn workbook(sheets: &[&str], long_id_as_number: bool) -> Vec<u8> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Notes").unwrap().write(0, 0, "About this export").unwrap();
    let [time, padded] = ["dd/mm/yy hh:mm", "000"].map(|code| Format::new().set_num_format(code));
    for name in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        sheet.write(0, 0, "March").unwrap().write_row(2, 1, ["time", "sku", "price"]).unwrap();
        for (row, text) in [(3, "2026-03-14 10:00:00"), (5, "2026-03-14 23:59:59")] {
            sheet
                .write_with_format(row, 1, ExcelDateTime::parse_from_str(text).unwrap(), &time)
                .unwrap();
        }
        sheet.write_with_format(3, 2, 7, &padded).unwrap().write(3, 3, 1.125).unwrap();
        match long_id_as_number {
            true => sheet.write(5, 2, 1.234_567_890_123_456_8e18).unwrap(),
            false => sheet.write(5, 2, "1234567890123456789").unwrap(),
        };
    }
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_workbook_is_read_from_its_sheet_with_products() {
    assert_eq!(everything(&read(workbook(&["Orders"], false))), everything(&read(CSV)));
    let two = workbook(&["March", "April"], false);
    assert_eq!(question(&two), Question::Sheet { sheets: vec!["March".into(), "April".into()] });
    let options = Options { sheet: Some("April".into()), ..Options::default() };
    assert_eq!(read_with(two, &options).unwrap().report.imported, 2);
}

#[test]
fn an_id_that_a_workbook_has_rounded_is_not_taken_for_another() {
    let refusal = refusal(workbook(&["Orders"], true));
    assert!(refusal.contains("line 6: the product id") && refusal.contains("rounded"), "{refusal}");
}

#[test]
fn parquet_types_are_read_for_what_they_mean() {
    let schema = "message rows { required int64 time (TIMESTAMP(NANOS,true)); required binary sku (STRING); optional int32 price (DECIMAL(9,3)); }";
    let mut writer = SerializedFileWriter::new(
        Vec::new(),
        Arc::new(parse_message_type(schema).unwrap()),
        Arc::default(),
    )
    .unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column
        .typed::<Int64Type>()
        .write_batch(&[1_773_482_400_000_000_000, 1_773_532_799_999_999_999], None, None)
        .unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column
        .typed::<ByteArrayType>()
        .write_batch(&["007".into(), "1234567890123456789".into()], None, None)
        .unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<Int32Type>().write_batch(&[1125], Some(&[1, 0]), None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    assert_eq!(everything(&read(writer.into_inner().unwrap())), everything(&read(CSV)));
}
