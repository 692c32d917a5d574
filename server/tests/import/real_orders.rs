use serde_json::Value;
use testing::real_data;

use crate::{App, board};

pub fn check_top_tens(app: &App, expected: &[Value]) {
    assert_eq!(expected.len(), 10);
    for case in expected {
        let formula = app.file("formula.json", case["formula"].to_string());
        let [date, period] = ["date", "period"].map(|key| case[key].as_str().unwrap());
        let found =
            board(app, &["--top", "10", "--date", date, "--period", period, "--formula", &formula]);
        let top: Vec<(String, f64)> = serde_json::from_value(case["top"].clone()).unwrap();
        let agree =
            |(a, b): (&(String, f64), &(String, f64))| a.0 == b.0 && (a.1 / b.1 - 1.0).abs() < 1e-8;
        assert!(found.len() == top.len() && found.iter().zip(&top).all(agree), "{case}: {found:?}");
    }
}

#[test]
#[ignore = "needs the real orders in ../shared/data"]
fn real_orders_need_no_flags_and_survive_an_export() {
    let (orders, expected) =
        (real_data("online-retail.csv.gz"), real_data("online-retail-traced.json"));
    let expected: Vec<Value> = serde_json::from_slice(&std::fs::read(expected).unwrap()).unwrap();
    let (app, orders) = (App::in_zone("Europe/London"), orders.to_str().unwrap());
    let (_, notices) = app.run(&["import", orders]);
    for notice in [
        "2 bad rows skipped:\n  line 299985: the price is negative\n  line 299986: the price is negative",
        "1,797 rows ignored: a price of 0",
        "With a carry-over of 0.9",
        "ranking-lab hide -- POST DOT",
    ] {
        assert!(notices.contains(notice), "{notices}");
    }
    check_top_tens(&app, &expected);

    let columns = [
        "timestamp=InvoiceDate",
        "product_id=StockCode",
        "price=UnitPrice",
        "quantity=Quantity",
        "name=Description",
    ];
    let mapped = [
        vec!["import", orders, "--type", "order"],
        columns.map(|column| ["--map", column]).concat(),
    ]
    .concat();
    assert!(app.run(&mapped).0.contains("is already imported"));

    let folder = app.folder.path().display().to_string();
    app.run(&["export", &folder, "--format", "parquet"]);
    let copy = App::in_zone("Europe/London");
    copy.run(&[
        "import",
        &format!("{folder}/totals.parquet"),
        &format!("{folder}/catalog.parquet"),
    ]);
    check_top_tens(&copy, &expected);
}
