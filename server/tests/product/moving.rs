//! `docs/moving.md`, step by step, beside a program that keeps its ranking with `ZINCRBY`.

use jiff::Timestamp;
use serde_json::{Value, json};
use testing::{TestPostgres, TestRedis, eventually};

use crate::app::*;

const GUIDE: &str = include_str!("../../../docs/moving.md");

/// The guide's command that starts with these words, with this test's values in it.
fn command(start: &str, values: &[(&str, &str)]) -> Vec<String> {
    let line = GUIDE.lines().find_map(|line| {
        line.trim().strip_prefix("ranking-lab ").filter(|it| it.starts_with(start))
    });
    let filled =
        |word: &str| values.iter().find(|it| it.0 == word).map_or(word, |it| it.1).to_owned();
    line.unwrap_or_else(|| panic!("the guide has no {start}")).split(' ').map(filled).collect()
}

fn words(command: &[String]) -> Vec<&str> {
    command.iter().map(String::as_str).collect()
}

#[tokio::test]
async fn a_shop_loads_its_history_runs_beside_compares_switches_and_switches_back() {
    let (redis, database) = (TestRedis::start().await, TestPostgres::start().await);
    let app = App::at_hour(12).with("REDIS_URL", &redis.url());
    let serve = command("serve --redis-prefix", &[]);
    let mut server = app.serve(&words(&serve)[1..]).await;
    let today: scoring::Day =
        server.get("/api/v1/rankings").await["date"].as_str().unwrap().parse().unwrap();
    let key = format!("ranking:all:{}", today.compact());

    let formula: Value =
        serde_json::from_str(GUIDE.split("```json").nth(1).unwrap().split("```").next().unwrap())
            .unwrap();
    server.post("/api/v1/formulas", &json!({"formula": formula, "base_version": 1})).await;
    database.run(&format!(
        "CREATE TABLE product_metrics (product_id TEXT, metric_date DATE, view_count INT, like_count INT, sales_count INT);
         INSERT INTO product_metrics VALUES ('mug', '{0}', 100, 0, 0), ('pen', '{0}', 0, 0, 10), ('mug', '{today}', 3, 0, 0)",
        today - 1
    ));
    // The old program has carried a tenth of yesterday over.
    redis.run::<()>(&["ZADD", &key, "1", "mug", "0.7", "pen"]);
    let view = async |server: &Server, product: &str, count: usize| {
        redis.run::<()>(&["ZINCRBY", &key, &(0.1 * count as f64).to_string(), product]);
        let event = json!({"type": "view", "product_id": product, "user_id": "ann", "timestamp": Timestamp::now()});
        server.post("/api/v1/events", &vec![event; count].into()).await;
    };
    view(&server, "mug", 3).await;
    view(&server, "lamp", 9).await;
    app.run(&words(&command("import", &[("postgres://reader@db/shop", &database.url())])));

    let compare = command("compare", &[("ranking:all:20260410", &key)]);
    let (table, summary) = app.run(&words(&compare));
    assert!(summary.contains("has 3 in its own, and 3 at the same rank"), "{summary}");
    assert_eq!(
        table.lines().nth(1).unwrap().split_whitespace().collect::<Vec<_>>(),
        ["mug", "1", "1", "1.3000", "1.3000"]
    );
    redis.run::<()>(&["ZINCRBY", &key, "5", "counted-twice"]);
    assert!(app.run(&words(&compare)).1.contains("has 3 in its own, and 0 at the same rank"));
    assert!(app.fail(&["compare", "no-such-key"]).contains("no key no-such-key"));

    let await_order = async |key: &str, expected: &[&str]| {
        eventually(async || {
            let found: Vec<String> = redis.board(key).into_iter().map(|row| row.0).collect();
            (found == expected).then_some(()).ok_or(format!("{key}: {found:?}"))
        })
        .await
    };
    view(&server, "pen", 20).await;
    await_order(&format!("next:{key}"), &["pen", "mug", "lamp"]).await;
    await_order(&key, &["counted-twice", "pen", "mug", "lamp"]).await;

    server.process.end("TERM");
    let _server = app.serve(&words(&command("serve --redis-take-over", &[]))[1..]).await;
    await_order(&key, &["pen", "mug", "lamp"]).await;
}
