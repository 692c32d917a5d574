use serde_json::json;

use crate::app::*;

#[test]
fn a_bad_formula_date_or_zone_is_named_and_changes_nothing() {
    let app = App::new();
    app.run(&["generate", "--products", "300", "--days", "5", "--seed", "9"]);
    let board = || app.run(&["rank", "--period", "week", "--format", "csv"]).0;
    let before = board();
    assert_eq!(before.lines().count(), 21);

    for (formula, cause) in [
        (r#"{"weights": {"view": -1001}}"#, "weights.view must be from -1000 to 1000"),
        (r#"{"mode": "cubic"}"#, "mode: unknown variant `cubic`"),
        (r#"{"wieghts": {}}"#, "unknown field `wieghts`"),
        ("mode: log", "line 1 column 1"),
    ] {
        let error = app.fail(&["rank", "--formula", &app.file("formula.json", formula)]);
        assert!(error.contains(cause) && error.contains("formula.json"), "{error}");
    }
    for (arguments, cause) in [
        (&["rank", "--formula", "absent.json"][..], "absent.json"),
        (&["rank", "--date", "2026-02-30"], "not a day of the calendar"),
        (&["rank", "--period", "year"], "day, week, month, hour"),
        (&["rank", "--ranking", "other"], "no ranking \"other\""),
        (&["rank", "--timezone", "Asia/Seoul"], "follow UTC"),
        (&["rank", "--timezone", "Mars/Olympus"], "not a time zone"),
        (&["generate", "--products", "10", "--days", "2"], "already holds data"),
        (&["serve", "--cache-seconds", "31"], "cache-seconds"),
        (&["serve", "--keep-event-ids", "0"], "at least 1"),
        (&["key", "revoke", "nobody"], "no key named"),
    ] {
        let error = app.fail(arguments);
        assert!(error.contains(cause), "{arguments:?}: {error}");
    }
    assert_eq!(board(), before);
}

#[test]
fn the_same_seed_gives_the_same_shop() {
    let top = |seed| {
        let app = App::new();
        app.run(&["generate", "--products", "300", "--days", "3", "--seed", seed]);
        let yesterday = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24);
        scores(
            &app.json(&[
                "rank",
                "--format",
                "json",
                "--date",
                &yesterday.strftime("%F").to_string(),
            ])["items"],
        )
    };
    assert_eq!(top("1"), top("1"));
    assert_ne!(top("1"), top("2"));
}

#[tokio::test]
async fn the_demo_has_its_own_store_and_live_traffic() {
    let app = App::new();
    let server = app.serve(&["--demo"]).await;
    let mut crowned = std::collections::BTreeSet::new();
    for mode in ["linear", "log", "count"] {
        let preview = server.post("/api/v1/previews", &json!({"formula": {"mode": mode}})).await;
        crowned.insert(scores(&preview["movements"]).remove(0).0);
    }
    assert_eq!(crowned.len(), 3);
    let first = server.board("").await;
    testing::eventually(async || {
        (server.board("").await != first).then_some(()).ok_or("the board moves".to_owned())
    })
    .await;
    assert!(app.run(&["rank"]).1.contains("The store is empty"));
}

/// Several views of a page share its first answer, which only holds up on one thread.
#[tokio::test]
async fn the_lab_renders_every_time() {
    let app = App::new();
    app.run(&["generate", "--products", "5", "--days", "2"]);
    let server = app.serve(&[]).await;
    let visit = async |_| {
        for _ in 0..100 {
            assert!(server.text("/").await.contains("Draft formula"));
        }
    };
    futures::future::join_all((0..4).map(visit)).await;
    assert!(!server.log().contains("panicked"), "{}", server.log());
}
