//! What columns and statuses mean is judged by their contents, and asked where those leave it open.

use import::{Answer, Field, Ignored, Kind, Options, Progress, Question};

use crate::*;

const TWO_FOR_TEN: &str = "2026-03-14 A1 orders=1 order_units=2 order_amount=10";

/// Reads a file after giving the first answer to each of its questions, in one round.
#[track_caller]
fn after_first_answers(file: &str) -> Contents {
    let mut options = Options::default();
    for question in questions(file) {
        question.answers().remove(0).0.apply(&mut options);
    }
    read_with(file, &options).unwrap()
}

#[test]
fn a_line_is_worth_what_was_paid_for_it() {
    for (columns, cells) in [
        ("qty,price,discount", "2,6,2"),
        ("qty,price,discount", "2,10,0.5"),
        ("qty,price,discount", "2,10,50%"),
        ("qty,price,discount_percent", "2,10,50"),
        ("qty,price,discount,line_total", "2,6,2,12"),
        ("qty,price,discount,total", "2,6,-2,10"),
        ("qty,price,total_amount", "2,5,14"),
        ("qty,sales,discount", "2,10,0.2"),
        ("Stück,Einzelpreis,Gesamt", "2,5,10"),
        ("price,foo,bar", "5,2,10"),
    ] {
        let file = format!("date,sku,{columns}\n2026-03-14,A1,{cells}");
        assert_eq!(days(&read(&file)), [TWO_FOR_TEN], "{file}");
    }
}

#[test]
fn an_order_s_total_is_not_taken_for_each_line_s() {
    let file = "order_id,date,sku,qty,revenue\n".to_owned()
        + &["A1", "B2", "C3", "D4"].map(|id| format!("1,2026-03-14,{id},1,40\n")).concat();
    assert_eq!(
        question(file),
        Question::Unused { field: Field::Price, columns: vec!["revenue".into()] }
    );
}

#[test]
fn everything_that_is_open_is_asked_at_once() {
    let file = "date,name,Menge,Preis,Customer Name\n2026-03-14,A1,2,5,Ann";
    let asked: Vec<_> = questions(file).iter().map(|it| it.answers().remove(0).0).collect();
    let column = |field, name: &str| Answer::Column(field, name.to_owned());
    assert_eq!(
        asked,
        [
            column(Field::ProductId, "name"),
            column(Field::Quantity, "Menge"),
            column(Field::Price, "Preis"),
            column(Field::UserId, "Customer Name"),
        ]
    );
    assert_eq!(days(&after_first_answers(file)), [TWO_FOR_TEN]);
}

#[test]
fn refunds_beside_sales_of_an_unknown_name_are_asked_about() {
    let file = "date,event,sku,price\n2026-03-14,Verkauf,A1,5\n2026-03-14,refund,A1,5";
    assert_eq!(
        question(file),
        Question::EventNames { names: vec!["Verkauf".into()], has_cancels: true }
    );
}

#[test]
fn a_yes_for_returned_keeps_a_line_out_and_a_refunded_amount_does_not() {
    let file = |column, no, yes| {
        format!(
            "date,sku,price,{column}\n2026-03-14,A1,1,{no}\n2026-03-14,A1,2,{no}\n2026-03-14,A1,4,{yes}"
        )
    };
    assert!(days(&read(file("returned", "No", "Yes")))[0].ends_with("order_amount=3"));
    assert!(days(&read(file("refunded", "0", "1.5")))[0].ends_with("order_amount=7"));
}

#[test]
fn the_answer_about_a_long_status_settles_it() {
    let file = format!("date,sku,qty,price,status\n2026-03-14,A1,2,5,{}", "z".repeat(70));
    assert_eq!(days(&after_first_answers(&file)), [TWO_FOR_TEN]);
}

#[test]
fn unused_columns_are_listed() {
    let report = read("date,sku,qty,price,note,line_no\n2026-03-14,A1,2,5,gift,3").report;
    assert_eq!(report.unused, ["note", "line_no"]);
}

#[test]
fn an_id_that_no_two_rows_share_is_a_line_number() {
    let contents = read("item_id,date,sku,price\n1,2026-03-14,A1,5\n2,2026-03-14,A1,5");
    assert_eq!(contents.ids.iter().collect::<Vec<_>>(), ["A1"]);
}

#[test]
fn one_row_for_each_of_many_products_may_be_a_stock_list() {
    let rows: String = (0..30).map(|id| format!("\n2026-03-14,P{id},Mug {id},{id},5")).collect();
    let file = "date,sku,name,quantity,price".to_owned() + &rows;
    assert_eq!(question(&file), Question::StockList);
    let contents = after_first_answers(&file);
    assert_eq!((contents.report.kind, contents.report.outcome.unavailable), (Kind::Catalog, 1));
}

#[test]
fn statuses_are_listed_asked_about_and_can_be_changed() {
    let file = "date,sku,price,status\n2026-03-14,A1,1,Paid\n2026-03-14,A1,2,paid\n2026-03-14,A1,4,refunded\n2026-03-14,A1,8,7";
    assert_eq!(question(file), Question::Status { name: "7".into(), rows: 1, kind: Kind::Events });
    let statuses = [("7".into(), false), ("Refunded".into(), true)].into();
    let contents = read_with(file, &Options { statuses, ..Options::default() }).unwrap();
    assert!(days(&contents)[0].ends_with("order_amount=7"));
    let listed: Vec<_> =
        contents.report.statuses.iter().map(|it| (&*it.name, it.rows, it.counts)).collect();
    assert_eq!(
        listed,
        [("Paid", 2, Some(true)), ("7", 1, Some(false)), ("refunded", 1, Some(true))]
    );
}

#[test]
fn statuses_that_are_only_symbols_stay_apart() {
    let file = "date,sku,price,status\n2026-03-14,A1,5,○\n2026-03-14,A1,2,×";
    assert_eq!(questions(file).len(), 2);
    let statuses = [("○".into(), true), ("×".into(), false)].into();
    let contents = read_with(file, &Options { statuses, ..Options::default() }).unwrap();
    assert!(days(&contents)[0].ends_with("order_amount=5"));
}

#[test]
fn a_status_reaches_the_order_s_other_rows_wherever_they_are() {
    let paid: String =
        (0..30_000).map(|id| format!("{id},2026-03-14 10:00:00,A1,1,paid\n")).collect();
    let contents = read(format!(
        "order_id,date,sku,price,status\nx,2026-03-14,B2,1,voided\n{paid}x,2026-03-14,C3,1,"
    ));
    assert_eq!((contents.report.imported, contents.report.ignored[&Ignored::Status]), (30_000, 2));
    assert_eq!(
        contents.report.headline(|amount, _| format!("${amount}")),
        "30,000 orders of 1 product, $30000 in sales, 14 March 2026; 2 voided lines left out"
    );
}

#[test]
fn times_without_an_offset_are_in_the_file_s_zone() {
    let options = Options { file_timezone: Some("America/New_York".into()), ..Options::default() };
    let file = "time,event,sku\n2026-03-07 19:30,view,A\n2026-03-08 19:30,view,B\n2026-03-08T23:30:00Z,view,C";
    assert_eq!(
        days(&read_with(file, &options).unwrap()),
        ["2026-03-08 A views=1", "2026-03-08 B views=1", "2026-03-08 C views=1"]
    );
    let own = read("time,timezone,event,sku\n2026-03-08 08:00,Asia/Seoul,view,A");
    assert_eq!(days(&own), ["2026-03-07 A views=1"]);
}

#[test]
fn a_file_without_a_header_finds_its_epochs_and_stays_events() {
    let file = source("9,100,buy,5,1773482400\n9,101,pv,5,1773482401").unwrap();
    let preview =
        import::preview(&file, &mapped(&[("price", "4")]), &shop("UTC"), &Progress::default())
            .unwrap();
    assert_eq!(
        (preview.kind, preview.columns[4].field),
        (Some(Kind::Events), Some(Field::Timestamp))
    );
}

#[test]
fn event_names_are_taken_from_the_whole_file() {
    let file = "date,event,sku\n".to_owned()
        + &"2026-03-14,page_view,\n".repeat(5200)
        + "2026-03-14,view,A1\n2026-03-14,77,A1";
    let preview = import::survey(
        &source(file).unwrap(),
        &Options::default(),
        &shop("UTC"),
        &Progress::default(),
    )
    .unwrap();
    let names: Vec<_> = preview.events.iter().map(|event| &*event.name).collect();
    assert_eq!((names, preview.questions), (vec!["page_view", "77", "view"], vec![]));
}
