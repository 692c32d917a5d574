//! Usual exports need no mapping.

use import::{Ignored, Kind, Options, Progress, Question};
use scoring::EventType;

use crate::*;

const TWO_AT_FIVE: &str = "2026-03-14 A1 orders=1 order_units=2 order_amount=10";

#[test]
fn usual_order_exports_need_no_mapping() {
    for file in [
        "InvoiceDate,StockCode,Quantity,UnitPrice\n2026-03-14 10:00:00,A1,2,5",
        "Name,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Total,Id\n\
         #1001,2026-03-14 20:00:00 +0900,2,Mug,5.00,A1,13.00,77",
        "주문일시,상품번호,수량,판매가(원)\n2026. 3. 14. 오후 2:10:00,A1,2,5",
        "EVENT TIME,Event-Type,Product ID,price,qty\n2026-03-14T10:00:00Z,Purchase,A1,5,2",
        "Date,Time,SKU,Qty,Line total\n2026-03-14,2:30 PM,A1,2,10",
        "date,sku,price,count\n2026-03-14,A1,5,2",
        "Order Date,Product ID,Sales,Quantity\n3/14/2026,A1,10,2",
        "when,what,sku,price,quantity\n2026-03-14 10:00,buy,A1,5,2",
        "date,type,sku,price,quantity\n2026-03-14,Kitchenware,A1,5,2",
    ] {
        assert_eq!(days(&read(file)), [TWO_AT_FIVE], "{file}");
    }
}

#[test]
fn event_names_are_recognised_and_others_are_listed() {
    let names = "pv view_item VIEW fav add_to_wishlist addtocart remove_from_cart 장바구니 page_view page_view scroll";
    for header in
        ["event_timestamp,user_pseudo_id,event_name,item_id", "timestamp,visitorid,event,itemid"]
    {
        let rows: String =
            names.split(' ').map(|name| format!("\n1773482400000000,,{name},7")).collect();
        let contents = read(header.to_owned() + &rows);
        assert_eq!(days(&contents), ["2026-03-14 7 views=3 likes=2 carts=2 uncarts=1"]);
        assert_eq!(
            contents.report.ignored_lines(),
            [r#"3 rows ignored: an event that does not score ("page_view" × 2, "scroll" × 1)"#]
        );
    }
}

#[test]
fn a_type_column_of_an_unknown_name_does_not_turn_views_into_orders() {
    let contents = read("date,sku,price,xyz\n2026-03-14,A1,5,view\n2026-03-14,A1,5,view");
    assert_eq!(days(&contents), ["2026-03-14 A1 views=2"]);
}

#[test]
fn a_file_without_a_header_and_with_codes_works_through_a_mapping() {
    let file = "9,100,1,1773482400\n9,100,4,1773482401\n8,100,2,1773482402";
    assert!(matches!(question(file), Question::Column { .. }));
    let mut options = mapped(&[("product_id", "2"), ("type", "3"), ("timestamp", "4")]);
    let error = read_with(file, &options).unwrap_err().to_string();
    assert_eq!(error, r#"none of the event names is known: "1", "2" and "4""#);
    options.events =
        [("1".into(), Some(EventType::View)), ("4".into(), Some(EventType::Like))].into();
    assert_eq!(days(&read_with(file, &options).unwrap()), ["2026-03-14 100 views=1 likes=1"]);
}

#[test]
fn rows_of_no_stated_type_are_asked_about() {
    let file = "timestamp,product_id\n2026-03-14 10:00:00,A1";
    assert_eq!(question(file), Question::EventType);
    let options = Options { event_type: Some(EventType::View), ..Options::default() };
    assert_eq!(days(&read_with(file, &options).unwrap()), ["2026-03-14 A1 views=1"]);
}

#[test]
fn each_unit_sold_in_daily_totals_is_one_order() {
    let contents = read(
        "id,product_id,metric_date,view_count,like_count,sales_count\n1,7,2026-03-14,12.0,-1,3",
    );
    assert_eq!(contents.report.kind, Kind::Totals);
    assert_eq!(
        days(&contents),
        [
            "2026-03-14 7 views=12 unlikes=1 orders=3 order_units=3 unpriced_orders=3 unpriced_order_units=3"
        ]
    );
    assert!(contents.blocks.iter().all(|(bucket, _)| bucket.hour.is_none()));
    let priced = read("날짜,상품코드,조회수,판매수량,판매가\n20260314,7,\"1,200\",2,\"12,000\"");
    assert_eq!(
        days(&priced),
        ["2026-03-14 7 views=1200 orders=2 order_units=2 order_amount=24000"]
    );
}

#[test]
fn a_report_that_has_summed_its_events_counts_them_all() {
    let contents = read(
        "Date,Item ID,Event name,Event count,Item revenue\n20260314,A1,view_item,\"1,204\",0\n\
         20260314,A1,add_to_cart,0,0\n20260314,A1,purchase,4,10",
    );
    assert_eq!(
        days(&contents),
        ["2026-03-14 A1 views=1204 orders=4 order_units=4 order_amount=10"]
    );
}

#[test]
fn a_table_of_products_is_a_catalog_even_with_a_date() {
    for file in [
        "sku,title,price,in stock\nA1,Mug,5,no",
        "id,name,price,available,created_at\nA1,Mug,5,0,2026-03-14 10:00:00",
    ] {
        let contents = read(file);
        let patch = &contents.catalog[0].1;
        assert_eq!((contents.report.kind, contents.ids.id(0)), (Kind::Catalog, "A1"));
        assert_eq!(
            (patch.name.as_deref(), patch.price, patch.available),
            (Some("Mug"), Some(5.0), Some(false))
        );
    }
}

#[test]
fn the_latest_sale_names_and_prices_a_product() {
    let contents = read(
        "date,sku,name,brand,price\n2026-03-15,A1,New name,,6\n2026-03-14,A1,Old name,Acme,5\n2026-03-16,A1,damaged,,0",
    );
    let patch = &contents.catalog[0].1;
    assert_eq!(
        (patch.name.as_deref(), patch.brand.as_deref(), patch.price),
        (Some("New name"), Some("Acme"), Some(6.0))
    );
    assert_eq!(contents.report.ignored[&Ignored::ZeroPrice], 1);
}

#[test]
fn times_with_an_offset_move_to_the_shop_s_clock_and_others_stay() {
    let times = [
        "2026-03-29T00:30:00Z",
        "2026-03-29T01:30:00Z",
        "2026-03-29T23:30:00Z",
        "2026-03-29 23:30",
    ];
    let file: String = times.iter().map(|time| format!("\n{time},view,A1")).collect();
    let file = source("time,event,sku".to_owned() + &file).unwrap();
    let contents =
        import::read(&file, &Options::default(), &shop("Europe/London"), &Progress::default())
            .unwrap();
    let hours = contents
        .blocks
        .iter()
        .filter_map(|(bucket, _)| Some(format!("{} {}", bucket.day, bucket.hour?)));
    assert_eq!(
        hours.collect::<Vec<_>>(),
        ["2026-03-29 0", "2026-03-29 2", "2026-03-29 23", "2026-03-30 0"]
    );
}

#[test]
fn the_preview_shows_rows_as_they_will_be_read() {
    let file = "Sales\n\nDate;SKU;Qty;Price;CustomerID\n14.03.2026 10:05;007;-2;1.234,5;17850.0\nsoon;8;1;1;";
    let preview = import::preview(
        &source(file).unwrap(),
        &Options::default(),
        &shop("UTC"),
        &Progress::default(),
    )
    .unwrap();
    let rows: Vec<_> = preview
        .rows
        .into_iter()
        .map(|row| (row.line, row.reading.map(|cells| cells.join("|"))))
        .collect();
    assert_eq!(
        rows,
        [
            (4, Ok("2026-03-14, 10:00–10:59|cancel|007|1234.5|2|17850".to_owned())),
            (5, Err(r#"Skipped: the date "soon" cannot be read"#.to_owned())),
        ]
    );
}
