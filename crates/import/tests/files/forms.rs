//! Rows that come nested, packed or merged, and files that are no tables.

use std::io::{Cursor, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::*;

const CSV: &str = "time,sku,quantity,price\n2026-03-14 10:00,A1,2,12.5\n2026-03-14 10:00,B2,1,3";

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn merged_workbook() -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.merge_range(0, 0, 0, 3, "Orders in March", &Format::new()).unwrap();
    sheet.write_row(1, 0, ["time", "sku", "quantity", "price"]).unwrap();
    sheet.merge_range(2, 0, 3, 0, "2026-03-14 10:00", &Format::new()).unwrap();
    sheet.write_row(2, 1, ["A1", "2", "12.5"]).unwrap().write_row(3, 1, ["B2", "1", "3"]).unwrap();
    workbook.save_to_buffer().unwrap()
}

#[test]
fn every_form_gives_what_the_flat_rows_give() {
    let order = r#"{"time": "2026-03-14 10:00", "fulfillments": [{"id": 1}], "taxes": [{"id": 2}, {"id": 3}],
        "line_items": [{"sku": "A1", "quantity": 2, "price": 12.5}, {"sku": "B2", "quantity": 1, "price": 3}]}"#;
    let forms = [
        format!("[\n  {order}\n]").into_bytes(),
        format!("[{order}]").replace('\n', "").into_bytes(),
        format!("{{\n\"page\": 1, \"orders\": [{order}]}}").into_bytes(),
        format!("{{\"orders\": [{order}]}}").replace('\n', "").into_bytes(),
        merged_workbook(),
        include_bytes!("samples/merged.xls").to_vec(),
        zipped(&[("march/orders.csv", CSV.as_bytes()), ("__MACOSX/._orders.csv", b"\0")]),
        zipped(&[("orders.xlsx", &merged_workbook())]),
    ];
    for (number, file) in forms.iter().enumerate() {
        assert_eq!(everything(&read(file)), everything(&read(CSV)), "form {number}");
    }
}

#[test]
fn lists_within_lists_give_a_row_for_each_item() {
    let json = r#"{"time": "2026-03-14 10:00:00", "events": [{"event_name": "page_view", "items": []},
        {"event_name": "purchase", "items": [{"item_id": "A1", "quantity": 2, "price": 12.5}, {"item_id": "B2", "quantity": 1, "price": 3}]},
        {"event_name": "view_item", "items": [{"item_id": "A1"}, {"item_id": "B2"}]}]}"#;
    // Its prices are decimals of 76 digits, as BigQuery writes them.
    let parquet = include_bytes!("samples/nested.parquet");
    for file in [json.replace('\n', "").as_bytes(), parquet] {
        assert_eq!(
            days(&read(file)),
            [
                "2026-03-14 A1 views=1 orders=1 order_units=2 order_amount=25",
                "2026-03-14 B2 views=1 orders=1 order_units=1 order_amount=3"
            ]
        );
    }
    let ids = r#"{"time": "2026-03-14", "event": "view", "product_ids": [7, 8]}"#;
    assert_eq!(days(&read(ids)), ["2026-03-14 7 views=1", "2026-03-14 8 views=1"]);
}

#[test]
fn dates_without_a_time_land_on_no_hour_however_many_there_are() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["date", "event", "sku"]).unwrap();
    let date = ExcelDateTime::from_ymd(2026, 3, 14).unwrap();
    let format = Format::new().set_num_format("yyyy-mm-dd");
    for row in 1..=6000 {
        sheet.write_with_format(row, 0, &date, &format).unwrap();
        sheet.write_row(row, 1, ["view", "A1"]).unwrap();
    }
    let text =
        |date: &str| "date,event,sku\n".to_owned() + &format!("{date},view,A1\n").repeat(6000);
    let expected = everything(&read(text("2026-03-14")));
    assert_eq!(everything(&read(workbook.save_to_buffer().unwrap())), expected);
    assert_eq!(everything(&read(text("46095"))), expected);
    assert_eq!(everything(&read(text("2026-03-14 00:00:00"))), expected);
}

#[test]
fn what_is_no_table_is_refused_as_what_it_is() {
    let cases: [(&[u8], &str); 9] = [
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3", "this is a PDF document, not a table"),
        (b"\x89PNG\r\n\x1a\n\0\0", "this is a picture"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "this is a picture"),
        (b"\n<!DOCTYPE html>\n<html><body>Sign in, \xe9", "this is a web page"),
        (b"<?xml version=\"1.0\"?><orders></orders>", "XML other than a Google Merchant feed"),
        (b"<rss><channel><item><id>1</id>", "the XML breaks off in item 1"),
        (b"[\n{\n\"sku\": 1", "the JSON breaks off on line 3"),
        (&zipped(&[("word/document.xml", b"")]), "a Word or PowerPoint document"),
        (&zipped(&[("a.csv", b""), ("b.csv", b"")]), "the zip archive holds 2 files"),
    ];
    for (file, cause) in cases {
        assert!(refusal(file).contains(cause), "{} is not {cause}", refusal(file));
    }
}
