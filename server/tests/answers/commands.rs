use std::fmt::Write;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use scoring::Day;
use serde_json::{Value, json};

use crate::app::App;

const HEADER: &str = "timestamp,type,product_id,price\n";
const START: Day = Day(19_800);

fn shop(csv: &str) -> App {
    let app = App::new();
    app.run(&["import", &app.file("events.csv", csv)]);
    app
}

fn lines(count: usize, day: i32, hour: u8, rest: &str) -> String {
    format!("{} {hour:02}:30:00,{rest}\n", START + day).repeat(count)
}

fn run(app: &App, command: &str, arguments: &[&str]) -> Value {
    app.json(&[&[command, "--format", "json"], arguments].concat())
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < tolerance, "{value} is not {expected}");
}

#[test]
#[ignore = "needs the real orders in ../shared/data"]
fn real_orders_give_the_published_figures_and_tuning_beats_them() {
    let orders = testing::real_data("online-retail.csv.gz");
    let app = App::in_zone("Europe/London");
    let columns = [
        "timestamp=InvoiceDate",
        "product_id=StockCode",
        "price=UnitPrice",
        "quantity=Quantity",
        "user_id=CustomerID",
    ];
    let maps = columns.into_iter().flat_map(|column| ["--map", column]);
    app.run(
        &["import", orders.to_str().unwrap(), "--type", "order"]
            .into_iter()
            .chain(maps)
            .collect::<Vec<_>>(),
    );

    let steady = app.file("steady.json", r#"{"mode": "count", "carry": 0.9}"#);
    for (arguments, capture, ndcg) in [
        (&[][..], 0.60078, 0.59504),
        (&["--outcome", "revenue"], 0.41320, 0.38187),
        (&["--formula", &steady], 0.72440, 0.71814),
    ] {
        let result = run(&app, "backtest", arguments);
        assert_eq!(result["days"], 218);
        assert_near(&result["capture"], capture, 1e-4);
        assert_near(&result["ndcg"], ndcg, 1e-4);
    }

    let tuning = run(&app, "tune", &[]);
    assert_eq!(
        (&tuning["better"], &tuning["holdout"]["from"]),
        (&json!(true), &json!("2011-06-11"))
    );
    assert_near(&tuning["holdout"]["live"], 0.607, 5e-4);
    assert!(tuning["holdout"]["tuned"].as_f64().unwrap() >= 0.73, "{tuning}");
    assert_eq!(
        tuning["formula"]["weights"],
        json!({"view": 0.1, "like": 0.2, "cart": 0.3, "order": 0.7})
    );
    let tuned = app.file("tuned.json", tuning["formula"].to_string());
    assert_eq!(
        run(&app, "backtest", &["--formula", &tuned, "--from", "2011-06-11"])["capture"],
        tuning["holdout"]["tuned"]
    );
}

#[test]
fn a_board_is_judged_only_by_what_came_after_it() {
    let app = shop(
        &[
            HEADER.to_owned(),
            lines(1, 0, 10, "order,old,100"),
            lines(3, 1, 8, "order,early,100"),
            lines(1, 1, 9, "order,early,100"),
            lines(4, 1, 20, "order,late,100"),
            lines(2, 1, 21, "order,old,100"),
        ]
        .concat(),
    );
    let capture = |arguments: &[&str]| {
        run(&app, "backtest", &[&["--top", "1"], arguments].concat())["capture"].clone()
    };
    assert_eq!(capture(&[]), 0.5);
    assert_eq!(capture(&["--at", "0"]), 0.5);
    assert_eq!(capture(&["--at", "9"]), 0.25, "`early` leads at 09:00 and then sells one");
    assert_eq!(capture(&["--at", "20"]), 0.0, "the orders of 20:30 are not on the board of 20:00");
    let nightly = app.file("nightly.json", r#"{"freshness": "daily"}"#);
    assert_eq!(capture(&["--at", "9", "--formula", &nightly]), 0.5);

    app.run(&["hide", "late", "early"]);
    assert_eq!(capture(&[]), 1.0, "hidden products are out of the best possible top too");
}

#[test]
fn what_cannot_be_judged_is_refused_with_its_cause() {
    assert!(App::new().fail(&["backtest"]).contains("no data"));
    let app = shop(
        "date,product_id,view_count,like_count,sales_count\n2024-03-04,a,5,1,2\n2024-03-05,a,5,1,3\n",
    );
    assert_eq!(run(&app, "backtest", &[]), json!({"capture": 1.0, "ndcg": 1.0, "days": 1}));
    for (arguments, cause) in [
        (&["backtest", "--at", "12"][..], "have no hours"),
        (&["backtest", "--at", "24"], "from 0 to 23"),
        (&["backtest", "--top", "0"], "from 1 to 1000"),
        (&["backtest", "--from", "2025-01-01"], "2024-03-04 to 2024-03-05"),
        (&["backtest", "--from", "2024-03-05", "--to", "2024-03-04"], "from: is after"),
        (&["backtest", "--ranking", "other"], "no ranking"),
        (&["tune"], "at least 14 days"),
    ] {
        let error = app.fail(arguments);
        assert!(error.contains(cause), "{arguments:?}: {error}");
    }
}

/// 60 days of 150 products. `product_of` gives an event's product from its day, type and a draw.
fn random_shop(seed: u64, product_of: impl Fn(i32, &str, u32) -> Option<u32>) -> App {
    let (mut rng, mut csv) = (Xoshiro256PlusPlus::seed_from_u64(seed), HEADER.to_owned());
    for day in 0..60 {
        for (kind, count) in [("view", 300), ("like", 60), ("order", 120)] {
            for _ in 0..count {
                if let Some(product) = product_of(day, kind, rng.random_range(0..150)) {
                    writeln!(
                        csv,
                        "{} 12:00:00,{kind},p{product},{}",
                        START + day,
                        rng.random_range(2..90)
                    )
                    .unwrap();
                }
            }
        }
    }
    shop(&csv)
}

#[test]
fn tuning_seldom_claims_a_gain_where_there_is_no_signal() {
    let claims = |seed: &u64| {
        run(&random_shop(*seed, |_, _, draw| Some(draw)), "tune", &[])["better"] == true
    };
    assert!((1..=10).filter(claims).count() <= 1);
}

#[test]
fn tuning_finds_the_signal_that_predicts_and_leaves_an_uncollected_one_alone() {
    // Today's likes are tomorrow's orders. Views are noise, and start in the held-out days.
    let app = random_shop(1, |day, kind, draw| {
        let fashion = |day: i32| (day as u32 * 20 + draw % 20) % 140;
        match kind {
            "like" => Some(fashion(day + 1)),
            "order" => Some(fashion(day)),
            _ => (day >= 45).then_some(draw),
        }
    });
    let tuning = run(&app, "tune", &[]);
    assert_eq!(
        (&tuning["better"], &tuning["formula"]["weights"]["view"]),
        (&json!(true), &json!(0.1)),
        "{tuning}"
    );
    assert!(tuning["holdout"]["tuned"].as_f64().unwrap() > 0.8, "{tuning}");
    assert!(app.run(&["tune"]).1.contains("The view weight was not tuned"));
}

#[test]
fn neither_today_nor_an_order_years_from_the_rest_is_judged() {
    let app = random_shop(1, |day, _, draw| Some((day as u32 + draw % 30) % 150));
    let verdicts = || [run(&app, "backtest", &[]), run(&app, "tune", &[])];
    let before = verdicts();
    let today = jiff::Timestamp::now();
    for time in ["2019-05-05 12:00:00", "2025-12-05 12:00:00", &today.to_string()] {
        let file = app.file("lone.csv", format!("{HEADER}{time},order,stray,10\n"));
        app.run(&["import", &file, "--overlap", "add"]);
        assert_eq!(verdicts(), before, "{time}");
    }

    let order =
        |hours| format!("{},order,p1,10\n", today - jiff::SignedDuration::from_hours(hours));
    let recent = shop(&(HEADER.to_owned() + &[96, 48, 0].map(order).concat()));
    assert_eq!(run(&recent, "backtest", &[])["days"], 1);
}
