//! Files of several chunks, read by several threads.

use import::{Ignored, ImportError, Options, Progress, Question};

use crate::*;

/// Enough rows of the lengths below to fill several chunks.
const ROWS: usize = 40_000;

fn file(header: &str, row: impl Fn(usize) -> String) -> String {
    let note = "x".repeat(60);
    (0..ROWS)
        .fold(format!("{header},note\n"), |file, number| file + &row(number) + "," + &note + "\r\n")
}

#[test]
fn lines_and_totals_hold_across_chunks() {
    let mut text = file("date,event,sku,name", |number| {
        format!("2026-03-14,view,P{},\"a\r\n\"\"b\"\"\"", number % 2)
    });
    text += "soon,view,P0,,";
    let contents = read(text);
    assert_eq!(days(&contents), ["2026-03-14 P0 views=20000", "2026-03-14 P1 views=20000"]);
    assert_eq!(contents.report.bad_rows[0].line, 2 * ROWS as u64 + 2);
}

#[test]
fn of_rows_with_one_event_id_the_first_counts() {
    let row = |number| {
        format!(
            "{},2026-03-{},view,A1",
            number % (ROWS / 4),
            if number < ROWS / 4 { 14 } else { 15 }
        )
    };
    let contents = read(file("event_id,date,event,sku", row));
    assert_eq!(days(&contents), ["2026-03-14 A1 views=10000"]);
    assert_eq!(contents.report.ignored[&Ignored::RepeatedId], 30_000);
}

#[test]
fn the_last_row_can_decide_a_format() {
    let last = |usual: &'static str, last: &'static str| {
        move |number| (if number < ROWS - 1 { usual } else { last }).to_owned()
    };
    let dates = read(file("date,event,sku", last("03/04/2026,view,A1", "03/13/2026,view,A1")));
    assert_eq!(days(&dates), ["2026-03-04 A1 views=39999", "2026-03-13 A1 views=1"]);
    let prices = read(file("date,sku,price", last("2026-03-14,A1,2", "2026-03-14,A1,\"0,5\"")));
    assert!(days(&prices)[0].ends_with("order_amount=79998.5"));
    let open = question(file("date,sku,price", last("2026-03-14,A1,2", "2026-03-14,A1,1.500")));
    assert!(matches!(open, Question::DecimalMark { line: 40_001, .. }));
}

#[test]
fn a_cancelled_read_stops() {
    let (file, progress) = (
        source(file("date,event,sku", |_| "2026-03-14,view,A1".into())).unwrap(),
        Progress::default(),
    );
    progress.cancel();
    let result = import::read(&file, &Options::default(), &shop("UTC"), &progress);
    assert!(matches!(result, Err(ImportError::Cancelled)));
}
