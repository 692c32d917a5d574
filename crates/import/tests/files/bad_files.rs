//! Bad rows are reported by line, and bad files by their cause.

use import::{Ignored, limits};

use crate::*;

const HEADER: &str = "time,event,sku,name,price,quantity\n";
const GOOD: &str = "2026-03-14 10:00:00,order,A1,Mug,5,1\n";

#[test]
fn bad_rows_are_reported_by_the_file_s_own_lines() {
    let long_name = format!("2026-03-14,view,A1,{},,", "n".repeat(limits::FIELD_BYTES + 1));
    let long_id = format!("2026-03-14,view,{},,,", "i".repeat(257));
    let cases = [
        ("2026-03-14,order,A1,Mug,-5,1", "the price is negative"),
        ("2026-03-14,order,A1,Mug,5,0", "the quantity is zero"),
        ("2026-03-14,order,A1,Mug,2e12,1", "over 1,000,000,000,000"),
        ("2026-03-14,order,A1,Mug,#DIV/0!,1", "\"#DIV/0!\" is not a number"),
        ("2026-02-30,view,A1,,,", "\"2026-02-30\" cannot be read"),
        ("2062-03-14,view,A1,,,", "is in the future"),
        ("1970-01-01 09:00:00,view,A1,,,", "too far in the past"),
        (",view,A1,,,", "the date is empty"),
        ("2026-03-14,,A1,,,", "the event is empty"),
        ("2026-03-14,view,1.23457E+18,,,", "rounded by a spreadsheet"),
        ("2026-03-14,order,A1,Mug, large,5,1", "it has 7 cells"),
        (&long_name, "over 2048 bytes"),
        (&long_id, "longer than 256 bytes"),
        ("2026-03-14,order,A1,Mug,5", "it has 5 cells"),
    ];
    let top = format!(
        "Orders\r\n\r\n{HEADER}2026-03-14,view,A1,\"three\r\nlong\nlines\",,\n{}",
        GOOD.repeat(294)
    );
    let report = read(top + &cases.map(|case| case.0).join("\n")).report;
    assert_eq!((report.imported, report.bad), (295, cases.len() as u64));
    for ((row, (_, reason)), line) in report.bad_rows.iter().zip(cases).zip(301..) {
        assert!(
            row.line == line && row.reason.contains(reason),
            "{row:?} is not line {line}: {reason}"
        );
    }
}

#[test]
fn more_than_five_bad_rows_in_a_hundred_refuse_the_file() {
    let file =
        |bad| format!("{HEADER}{}{}", GOOD.repeat(100 - bad), "soon,view,A1,,,\n".repeat(bad));
    assert_eq!(read(file(5)).report.bad, 5);
    assert!(
        refusal(file(6))
            .starts_with("6 of 100 rows cannot be read, which is over 5%:\n  line 96: the date")
    );
}

#[test]
fn rows_without_a_product_are_ignored_and_counted() {
    let file = |good| {
        format!("{HEADER}{}2026-03-14,view,,,,\n2026-03-14,view,(not set),,,", GOOD.repeat(good))
    };
    let report = read(file(18)).report;
    assert_eq!((report.imported, report.ignored[&Ignored::NoProduct]), (18, 2));
    assert_eq!(
        question(file(17)),
        Question::MissingIds { rows: 2, of: 19, names: Some("name".into()) }
    );
}

#[test]
fn the_row_that_would_overflow_a_total_is_bad() {
    let report =
        read(HEADER.to_owned() + &"2026-03-14,order,A1,Yacht,1000000000000,1\n".repeat(901)).report;
    assert_eq!((report.imported, report.bad_rows[0].line), (900, 902));
    let totals = "date,sku,views\n".to_owned() + &"2026-03-14,A1,9000000000000000000\n".repeat(2);
    assert!(refusal(totals).contains("too large to keep"));
}

#[test]
fn a_bad_file_names_the_cause() {
    let endless = format!("{HEADER}{GOOD}{}", "x".repeat(2 * limits::LINE_BYTES));
    let cases: [(&[u8], &str); 9] = [
        (b"", "the file is empty"),
        (HEADER.as_bytes(), "no rows below it"),
        (b"date,colour\n2026-03-14,red", "no column looks like the product id"),
        (b"sku,event\nA1,view", "no column looks like the date"),
        (
            b"date,sku,price\n2026-03-14,A1,0",
            "no row of the file counts; 1 row ignored: a price of 0",
        ),
        (b"PK\x03\x04 and no more", "the workbook or zip archive is damaged or cut off"),
        (b"PAR1 and no more", "the Parquet file is damaged"),
        (b"\xd0\xcf\x11\xe0", "is damaged"),
        (endless.as_bytes(), "line 3 is longer than the limit of 4 MiB"),
    ];
    for (file, cause) in cases {
        assert!(refusal(file).contains(cause), "{} is not {cause}", refusal(file));
    }
    let error = read_with(format!("{HEADER}{GOOD}"), &mapped(&[("price", "Cost")])).unwrap_err();
    assert!(error.to_string().starts_with("there is no column \"Cost\"; the file has \"time\", "));
}
