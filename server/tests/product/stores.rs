//! A store that each release wrote must open, whole, in every later one.
//!
//! `stores/format-N.sqlite` holds a made-up shop with some of everything: imports, one undone and
//! one that replaced a day, live events before and after a checkpoint, voids, hidden products, keys,
//! named rankings, a running and a stopped experiment, a draft, a report and Kafka offsets.
//! `stores/format-N.json` has what the release that wrote it answered.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
    time::Duration,
};

use reqwest::Method;
use serde_json::{Value, json};
use testing::{Process, TestPostgres};

use crate::app::*;

const PINNED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/product/stores/format-1");

fn released() -> App {
    let app = App::new();
    fs::create_dir(app.path("data")).unwrap();
    fs::copy(format!("{PINNED}.sqlite"), app.path("data/store.sqlite")).unwrap();
    app
}

/// Whether `found` has all that `expected` has. Later releases may add fields.
fn holds(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, it)| holds(&found[name], it)),
        (Value::Array(found), Value::Array(items)) => {
            found.len() == items.len() && found.iter().zip(items).all(|(a, b)| holds(a, b))
        }
        _ => found == expected,
    }
}

async fn check(app: &App) {
    let pinned: Value =
        serde_json::from_slice(&fs::read(format!("{PINNED}.json")).unwrap()).unwrap();
    let server = app.serve(&[]).await;
    for (path, expected) in pinned["answers"].as_object().unwrap() {
        let found = server.get(&format!("/api/v1/{path}")).await;
        assert!(holds(&found, expected), "{path}: {found} should hold {expected}");
    }
    for (name, status) in [("shop", 200), ("gone", 401)] {
        let request = server.anonymous(Method::GET, "/api/v1/rankings");
        let response = request.bearer_auth(pinned["keys"][name].as_str().unwrap()).send().await;
        assert_eq!(response.unwrap().status(), status, "{name}");
    }
    let (saved, history) = (server.text("/saved").await, server.text("/history").await);
    assert!(saved.contains("Spring") && saved.contains("April") && !saved.contains(">Deleted"));
    assert!(server.text("/saved-report?name=April").await.contains("Price mix"));
    for action in [
        "Imported first.csv",
        "Undid the import of undone.csv",
        "Revoked the key “gone”",
        "Reversed the void of user twice",
    ] {
        assert!(history.contains(action), "{action}");
    }

    assert!(app.run(&["check"]).1.contains("The store is whole."));
    app.run(&["imports", "undo", "4"]);
    let formula = app.file("default.json", "{}");
    let board =
        app.json(&["rank", "--date", "2026-04-09", "--formula", &formula, "--format", "json"]);
    let mut expected = pinned["before_the_replacement"].as_array().unwrap().clone();
    expected.retain(|row| row[0] != "sofa" && row[0] != "pen");
    assert_eq!(json!(scores(&board["items"])), json!(expected));
}

#[tokio::test]
async fn the_store_of_format_1_opens_whole_on_sqlite() {
    check(&released()).await;
}

/// In a database of its own, still in format 1.
fn released_on(database: &TestPostgres) -> App {
    database.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    let (app, backup) = (App::new().with("DATABASE_URL", &database.url()), released());
    app.run(&["restore", &backup.path("data")]);
    assert_eq!(database.run("SELECT MAX(version) FROM _sqlx_migrations"), "1\n");
    app
}

#[tokio::test]
async fn the_store_of_format_1_opens_whole_on_postgres() {
    check(&released_on(&TestPostgres::start().await)).await;
}

/// Kills the migration a little later each time, until one ends. Returns how many were cut short.
fn interrupt(app: &App) -> usize {
    let migrates = |attempt: &u64| {
        let mut process =
            Process::spawn(app.command(&["imports"]).stdout(Stdio::null()).stderr(Stdio::piped()));
        let mut notices = BufReader::new(process.0.stderr.take().unwrap()).lines();
        let has_begun = notices.any(|line| line.unwrap().contains("from format 1 to format 2"));
        std::thread::sleep(Duration::from_millis(attempt * attempt));
        _ = process.0.kill();
        has_begun
    };
    (0..).take_while(migrates).count() - 1
}

#[tokio::test]
async fn a_migration_that_is_killed_loses_nothing() {
    let database = TestPostgres::start().await;
    for make in [&released as &dyn Fn() -> App, &|| released_on(&database)] {
        // On a busy machine the first kill can come too late.
        let app = std::iter::repeat_with(make).take(10).find(|app| interrupt(app) > 0);
        check(&app.expect("a migration is interrupted")).await;
    }
}

#[tokio::test]
async fn a_newer_format_is_refused_and_left_alone() {
    let database = TestPostgres::start().await;
    let app = released_on(&database);
    database.run("UPDATE _sqlx_migrations SET version = 99");
    for command in ["rank", "check"] {
        assert!(app.fail(&[command]).contains("format 99, from a newer Ranking Lab"));
    }
    database.run("UPDATE _sqlx_migrations SET version = 1");
    check(&app).await;
}
