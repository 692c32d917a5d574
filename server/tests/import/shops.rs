//! Files with shoppers, returns, variants and signals of the shop's own.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use reqwest::Method;
use serde_json::{Value, json};
use testing::real_data;

use crate::{App, app::scores, board};

#[track_caller]
fn check(file: &str, expected: &[(&str, f64)]) {
    let app = App::new();
    app.run(&["import", &app.file("events.csv", file)]);
    let found = board(&app, &[]);
    let agree = |(found, expected): (&(String, f64), &(&str, f64))| {
        found.0 == expected.0 && (found.1 - expected.1).abs() < 1e-4
    };
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(agree), "{found:?}");
}

#[test]
fn part_refunds_leave_the_rest_of_an_order() {
    let file = "timestamp,type,product_id,price,quantity\n2026-04-10 09:00,order,MUG,10,10\n\
        2026-04-10 10:00,refund,MUG,10,1\n2026-04-10 11:00,refund,MUG,10,1\n2026-04-10 09:00,order,PIN,2,1\n";
    check(file, &[("MUG", 1.12), ("PIN", 0.2107)]);
}

#[test]
fn a_cancel_finds_its_order_by_shopper_id_or_date() {
    let start = "timestamp,type,product_id,price,user_id,order_id,ordered_at\n\
        2026-04-10 10:00,order,MUG,100,u2,,\n2026-04-10 10:00,order,PIN,2,u3,,\n2026-04-09 12:00,order,MUG,100,u1,A7,\n";
    for cancel in ["MUG,100,u1,,", "MUG,100,,A7,", ",,,A7,", "MUG,100,,,2026-04-09 12:00"] {
        check(
            &format!("{start}2026-04-10 09:00,refund,{cancel}\n"),
            &[("MUG", 1.4), ("PIN", 0.2107)],
        );
    }
    check(
        &format!("{start}2026-04-10 09:00,refund,MUG,100,,,\n"),
        &[("PIN", 0.2107), ("MUG", 0.14)],
    );
}

/// A file, in any order, gives what the same events give live; and so does an export of either.
#[tokio::test]
async fn files_live_events_and_exports_rank_alike_under_every_formula() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    let kinds =
        ["view", "view", "like", "unlike", "cart", "uncart", "order", "order", "cancel", "share"];
    let columns = [
        "timestamp",
        "type",
        "product_id",
        "price",
        "currency",
        "quantity",
        "user_id",
        "order_id",
        "gender",
    ];
    let mut event = |_| {
        let mut pick = |texts: &[&str]| texts[rng.random_range(0..texts.len())].to_owned();
        let time = format!(
            "2026-04-{} {}:{}",
            pick(&["08", "09", "10"]),
            pick(&["09", "10", "11"]),
            pick(&["00", "20", "40"])
        );
        let product = pick(&["tee", "tee-s", "tee-m", "cap", "mug", "pen"]);
        let money = [pick(&["12.5", "40", "900"]), pick(&["USD", "JPY"]), pick(&["1", "2", "5"])];
        let shopper = [
            pick(&["", "ann", "bob", "cho"]),
            pick(&["", "", "1", "2", "3"]),
            pick(&["", "female", "male"]),
        ];
        [[time, pick(&kinds), product], money, shopper].concat()
    };
    let mut events: Vec<Vec<String>> = (0..1500).map(&mut event).collect();
    let shop = json!({"currency": "USD", "rates": {"JPY": 0.01}, "signals": ["share"]});
    let products = json!([
        {"product_id": "tee-s", "parent_id": "tee", "name": "Tee", "categories": ["Wear > Tops", "Sale"], "price": 20},
        {"product_id": "tee-m", "parent_id": "tee", "available": false, "url": "https://shop.example/tee"},
        {"product_id": "cap", "category": "Wear > Hats", "released_at": "2026-03-01",
         "attributes": {"margin": 0.4, "code": "42", "colours": ["red", "=blue"]}},
    ]);
    let (live, file) = (App::new(), App::new());
    for app in [&live, &file] {
        let server = app.serve(&[]).await;
        server.send(Method::PUT, "/api/v1/shop", &shop).await;
        server.send(Method::PUT, "/api/v1/products", &products).await;
        if std::ptr::eq(app, &live) {
            let object =
                |cells: &Vec<String>| columns.into_iter().zip(cells.clone()).collect::<Value>();
            assert_eq!(
                server.post("/api/v1/events", &events.iter().map(object).collect()).await["accepted"],
                1500
            );
        }
    }
    events.shuffle(&mut rng);
    let rows: String = events.iter().map(|cells| cells.join(",") + "\n").collect();
    file.run(&["import", &file.file("events.csv", columns.join(",") + "\n" + &rows)]);

    let copies = [(&live, "csv"), (&file, "parquet")].map(|(app, format)| {
        let (copy, folder) = (App::new(), app.path("export"));
        app.run(&["export", &folder, "--format", format, "--hours"]);
        copy.run(&[
            "import",
            &format!("{folder}/totals.{format}"),
            &format!("{folder}/catalog.{format}"),
        ]);
        copy
    });
    for (formula, board) in [
        (json!({"weights": {"share": -0.2}}), &["--period", "day"][..]),
        (json!({"mode": "linear", "repeats": "all", "carry": 0.7}), &["--category", "Wear"]),
        (
            json!({"mode": "count", "weights": {"share": 3}}),
            &["--period", "week", "--gender", "female"],
        ),
        (json!({"mode": "count", "count_units": true, "subtract": []}), &["--hour", "10"]),
    ] {
        let rank = |app: &App| {
            let formula = app.file("formula.json", formula.to_string());
            scores(
                &app.json(&[&["rank", "--format", "json", "--formula", &formula], board].concat())
                    ["items"],
            )
        };
        let expected = rank(&live);
        assert!(
            expected.len() > 1 && expected.iter().all(|(id, _)| !id.starts_with("tee-")),
            "{expected:?}"
        );
        [&file, &copies[0], &copies[1]]
            .into_iter()
            .for_each(|app| assert_eq!(rank(app), expected, "{formula}"));
    }
    let catalog = |app: &App| {
        app.run(&["export", &app.path("again")]);
        let text = std::fs::read_to_string(app.path("again/catalog.csv")).unwrap();
        std::collections::BTreeSet::from_iter(text.lines().map(str::to_owned))
    };
    assert_eq!((catalog(&copies[0]), catalog(&copies[1])), (catalog(&live), catalog(&file)));
}

#[test]
#[ignore = "needs the real orders in ../shared/data"]
fn real_orders_in_any_order_give_the_traced_top_tens_and_backtests() {
    let gzipped = std::fs::File::open(real_data("online-retail.csv.gz")).unwrap();
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(gzipped)).unwrap();
    let mut lines: Vec<&str> = text.lines().collect();
    lines[1..].shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(1));
    let app = App::in_zone("Europe/London");
    app.run(&["import", &app.file("shuffled.csv", lines.join("\n"))]);

    let expected = std::fs::read(real_data("online-retail-traced.json")).unwrap();
    crate::real_orders::check_top_tens(
        &app,
        &serde_json::from_slice::<Vec<Value>>(&expected).unwrap(),
    );
    for (formula, outcome, expected) in [
        ("{}", "orders", [0.60078, 0.59504]),
        ("{}", "revenue", [0.41320, 0.38187]),
        (r#"{"mode": "count", "carry": 0.9}"#, "orders", [0.72440, 0.71814]),
    ] {
        let formula = app.file("formula.json", formula);
        let found = app.json(&[
            "backtest",
            "--formula",
            &formula,
            "--outcome",
            outcome,
            "--format",
            "json",
        ]);
        for (name, expected) in ["capture", "ndcg"].into_iter().zip(expected) {
            assert!((found[name].as_f64().unwrap() - expected).abs() < 1e-4, "{found}");
        }
    }
}
