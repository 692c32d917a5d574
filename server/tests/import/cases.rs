//! Small exports in `cases/`, each imported with no options into a new store. Their rows are made up.

use serde_json::Value;

use crate::{App, board};

fn case(name: &str) -> String {
    format!("{}/tests/import/cases/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A store with these files, imported one after the other, and what the last import said.
#[track_caller]
fn imported(names: &[&str]) -> (App, String) {
    let (app, mut said) = (App::new(), String::new());
    for name in names {
        said = app.run(&["import", &case(name)]).1;
    }
    (app, said)
}

fn shown(board: Vec<(String, f64)>) -> String {
    let score = |(id, score): &(String, f64)| format!("{id} {}", (score * 1e4).round() / 1e4);
    board.iter().map(score).collect::<Vec<_>>().join(", ")
}

/// The latest day's board by orders alone, in `mode`.
fn orders(app: &App, mode: &str) -> String {
    let formula = format!(
        r#"{{"weights": {{"view": 0, "like": 0, "cart": 0, "order": 1}}, "mode": "{mode}", "carry": 0}}"#
    );
    shown(board(app, &["--formula", &app.file("formula.json", formula)]))
}

fn page(app: &App) -> Value {
    app.json(&["rank", "--format", "json"])
}

#[test]
fn revenue_is_what_was_sold_for_what_was_paid() {
    for (name, revenue) in [
        ("order-status.csv", "KEPT 10"),
        ("shopify-cancelled.csv", "CUP 10"),
        ("naver-status.csv", "111 10000"),
        ("amazon-status.csv", "CUP 300"),
        ("test-orders.jsonl", "1 10"),
        ("line-discount.csv", "CUP 30, LAMP 10"),
        ("price-beside-line-total.csv", "CUP 30, LAMP 10"),
        ("quantity-unknown-name.csv", "RICE 60, TEA 5"),
        ("magento-order-items.csv", "TEE 80, CAP 30"),
        ("woo-advanced-export.csv", "RICE 40, TEA 10"),
        ("coupang-orders.csv", "111 30000, 222 20000"),
        ("order-event-id.csv", "LAMP 50, CUP 10"),
        ("korean-dates.csv", "00002 2000, 00001 1000"),
    ] {
        assert_eq!(orders(&imported(&[name]).0, "linear"), revenue, "{name}");
    }
}

#[test]
fn events_score_by_the_default_formula() {
    for (name, scores) in [
        ("nested-events.jsonl", "8 0.3, 7 0.1"),
        ("array.json", "CUP 0.1"),
        ("partial-refund.csv", "MUG 1.12, PIN 0.2107"),
        ("cancel-next-day.csv", "MUG 1.4, PIN 0.2107"),
    ] {
        assert_eq!(shown(board(&imported(&[name]).0, &[])), scores, "{name}");
    }
}

#[test]
fn what_is_open_is_asked_and_the_hint_gives_the_right_result() {
    for (name, hint, answer, revenue) in [
        ("currencies.csv", "--rate JPY=N", ["--rate", "JPY=0.01"], "SOFA 900, PEN 15"),
        ("currency-signs.csv", "--rate JPY=N", ["--rate", "JPY=0.01"], "SOFA 900, PEN 15"),
        (
            "ship-date.csv",
            "not the day of the order",
            ["--map", "timestamp=shipping_limit_date"],
            "cup 10",
        ),
        (
            "shopify-no-sku.csv",
            "--map 'fallback_id=Lineitem name'",
            ["--map", "fallback_id=Lineitem name"],
            "Lamp 100, Cup 10",
        ),
        (
            "ga4-items.csv",
            "--map 'product_id=Item name'",
            ["--map", "product_id=Item name"],
            "Lamp 100, Cup 10",
        ),
    ] {
        let app = App::new();
        let asked = app.fail(&["import", &case(name)]);
        assert!(asked.contains(hint), "{name}: {asked}");
        app.run(&["import", &case(name), answer[0], answer[1]]);
        assert_eq!(orders(&app, "linear"), revenue, "{name}");
    }
}

#[test]
fn dates_without_a_year_are_asked_about() {
    let app = App::new();
    assert!(app.fail(&["import", &case("no-year.csv")]).contains("--year N"));
    let said = app.run(&["import", &case("no-year.csv"), "--year", "2026"]).0;
    assert!(said.contains("3 rows, 2 products, 2026-04-10 to 2026-04-13"), "{said}");
}

#[test]
fn a_header_can_name_the_zone_of_its_times() {
    let app = App::in_zone("Asia/Seoul");
    app.run(&["import", &case("utc-header.csv")]);
    assert_eq!(page(&app)["date"], "2026-04-11");
}

#[test]
fn a_refusal_says_why_in_the_file_s_own_letters() {
    let app = App::new();
    assert!(app.fail(&["import", &case("customers.csv")]).contains("lists people"));
    assert!(app.fail(&["import", &case("thai-header.csv")]).contains("\"ชื่อ\" and \"ราคาปกติ\""));
}

#[test]
fn advice_names_ids_that_differ_in_case_and_only_real_fees() {
    let said = imported(&["id-case.csv"]).1;
    assert!(said.contains(r#"differ only in letter case, such as "CUP-1" and "cup-1""#), "{said}");
    let said = imported(&["fees.csv"]).1;
    assert!(said.contains("ranking-lab hide -- F1\n"), "{said}");
}

#[test]
fn a_list_of_products_is_a_catalog() {
    let viewed = |name, ids: &[&str]| {
        let (app, _) = imported(&[name]);
        let views: String = ids.iter().map(|id| format!("\n2026-04-10,view,{id}")).collect();
        app.run(&["import", &app.file("views.csv", "date,type,sku".to_owned() + &views)]);
        app
    };
    assert_eq!(shown(board(&viewed("stock-list.csv", &["1", "2", "3"]), &[])), "1 0.1");
    let app = viewed("product-category-name.csv", &["cup"]);
    assert_eq!(shown(board(&app, &["--category", "kitchen"])), "cup 0.1");
}

#[test]
fn variants_inherit_from_their_product_and_rank_as_one() {
    let (app, _) = imported(&["variants-catalog.csv", "variants-events.csv"]);
    assert_eq!(orders(&app, "count"), "tee 3");
    let tee = &page(&app)["items"][0];
    assert_eq!([&tee["name"], &tee["category"]], ["Plain tee", "Shirts"]);
}

#[test]
fn a_product_is_in_every_category_that_its_rows_name() {
    let (app, _) = imported(&["categories-catalog.csv", "categories-events.csv"]);
    assert_eq!(shown(board(&app, &["--category", "Shoes"])), "SOCK 0.1, CLOG 0.1, BOOT 0.1");
    assert_eq!(shown(board(&app, &["--category", "Sale"])), "SOCK 0.1, BOOT 0.1");
}

#[test]
fn an_old_export_does_not_overwrite_newer_details() {
    let (app, _) = imported(&["backfill-new.csv", "backfill-old.csv"]);
    let details = || {
        let product = page(&app)["items"][0].clone();
        [product["name"].clone(), product["category"].clone()]
    };
    assert_eq!(details(), ["New name", "Shoes"]);
    app.run(&["imports", "undo", "1"]);
    assert_eq!(details(), ["Old name", "Clearance"]);
}
