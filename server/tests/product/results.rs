//! What each ranking earned, by day.

use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde_json::{Value, json};
use testing::TestPostgres;

use crate::app::*;

async fn check(app: App) {
    let server = app.serve(&[]).await;
    let (now, mut events) = (Timestamp::now(), Vec::new());
    let mut add = |count, days_ago: i64, mut event: Value| {
        event["timestamp"] = json!(now - SignedDuration::from_hours(24 * days_ago));
        events.extend(vec![event; count]);
    };
    // Yesterday's board has p0 last, as number 21.
    for number in 0..=20 {
        add(number + 1, 1, json!({"type": "view", "product_id": format!("p{number}")}));
    }
    add(3, 0, json!({"type": "order", "product_id": "p20-red", "price": 10, "order_id": "a"}));
    add(1, 0, json!({"type": "cancel", "product_id": "p20-red", "price": 10, "order_id": "a"}));
    add(6, 0, json!({"type": "order", "product_id": "p0", "price": 1000}));
    let shown = |kind, ranking: &str, user| json!({"type": kind, "product_id": "p1", "ranking": ranking, "user_id": user});
    add(7, 1, shown("impression", "", "a"));
    add(4, 0, shown("impression", "all", "a"));
    add(1, 0, shown("click", "all", "a"));
    add(9, 0, shown("click", "all", "cheat"));
    add(5, 0, shown("impression", "sale", "b"));
    add(2, 0, shown("impression", "no-such", "c"));
    add(1, 0, json!({"type": "click", "product_id": "p1", "experiment": "trial"}));

    server
        .send(
            Method::PUT,
            "/api/v1/products",
            &json!([{"product_id": "p20-red", "parent_id": "p20"}]),
        )
        .await;
    server.post("/api/v1/formulas", &json!({"ranking": "sale", "formula": {}})).await;
    let arms = ["a", "b"].map(|name| json!({"name": name, "formula": {}, "weight": 1}));
    let plan = json!({"name": "trial", "ranking": "sale", "metric": "click_through", "arms": arms});
    let started = server.post("/api/v1/experiments", &plan).await;
    server.post("/api/v1/events", &events.into()).await;
    let void = json!({"user_id": "cheat", "from": now - SignedDuration::from_mins(1)});
    server.post("/api/v1/voids", &void).await;

    for (ranking, expected) in [
        ("all", json!([[7, 0, 0, 0, [], []], [4, 1, 8, 2, [], []]])),
        ("sale", json!([[0, 0, 0, null, [], []], [5, 1, 8, 2, [1], ["trial"]]])),
    ] {
        testing::eventually(async || {
            let results = server.get(&format!("/api/v1/results?days=2&ranking={ranking}")).await;
            let fields =
                ["impressions", "clicks", "orders", "orders_in_top", "published", "experiments"];
            let days = results["days"].as_array().unwrap().iter();
            let days: Value = days.map(|day| json!(fields.map(|name| &day[name]))).collect();
            (days == expected).then_some(()).ok_or(format!("{ranking}: {days}"))
        })
        .await;
    }
    assert_eq!(server.call(Method::GET, "/api/v1/results?days=91", &Value::Null).await.0, 400);

    let later = [("all", "a"), ("sale", "b")].map(|(ranking, user)| {
        json!({"type": "impression", "product_id": "p1", "ranking": ranking, "user_id": user, "timestamp": started["started_at"].as_str().unwrap().parse::<Timestamp>().unwrap() + SignedDuration::from_secs(1)})
    });
    server.post("/api/v1/events", &json!(later)).await;
    let users = &server.get("/api/v1/experiments/trial").await["results"]["users"];
    assert_eq!(users, 1, "another ranking's shelf exposes nobody to the experiment");

    let key = app.add_key("storefront", &[]);
    let track = server.anonymous(Method::POST, "/api/v1/track").bearer_auth(key);
    track.json(&json!({"type": "view", "product_id": "nul\u{0}led"})).send().await.unwrap();
    testing::eventually_says("nulled", async || server.text("/feeds").await).await;
}

#[tokio::test]
async fn days_count_what_shoppers_saw_and_bought_on_sqlite() {
    check(App::at_hour(12)).await;
}

#[tokio::test]
async fn days_count_what_shoppers_saw_and_bought_on_postgres() {
    let database = TestPostgres::start().await;
    check(App::at_hour(12).with("DATABASE_URL", &database.url())).await;
}
