//! A store that each release wrote must open in every later one. Each file in `stores/` holds the
//! same made-up shop: an import of daily totals, a live order, a renamed product, a hidden one and a
//! published formula.

use std::fs;

use serde_json::{Value, json};

use crate::app::App;

#[test]
fn the_store_of_every_release_gives_its_ranking() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/product/stores")).unwrap();
    let files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in files {
        let app = App::in_zone("Asia/Seoul");
        let data = app.folder.path().join("data");
        fs::create_dir(&data).unwrap();
        fs::copy(&file, data.join("store.sqlite")).unwrap();
        let board = |flags: &[&str]| -> Value {
            let page =
                app.json(&[&["rank", "--date", "2026-04-10", "--format", "json"], flags].concat());
            let items = page["items"].as_array().unwrap().iter();
            items.map(|item| json!([item["name"], item["score"]])).collect()
        };
        let whole = json!([["Laptop", 1_445_001.0], ["Mug", 4000.0], ["Desk lamp", 21.5]]);
        assert_eq!(board(&[]), whole, "{file:?}");
        let narrow = ["--category", "Office", "--gender", "female", "--hour", "0"];
        assert_eq!(board(&narrow), json!([["Desk lamp", 20.0]]), "{file:?}");
    }
}
