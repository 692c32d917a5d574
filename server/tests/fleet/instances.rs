use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::json;
use testing::{TestPostgres, TestRedis};

use crate::*;

/// The documented settings, with this test's servers in place of the example's.
fn documented(database: &TestPostgres, redis: &TestRedis) -> App {
    let mut app = App::new();
    for line in include_str!("../../../docs/ranking-lab.env")
        .lines()
        .filter(|line| line.starts_with("RANKING_LAB_"))
    {
        let (name, value) = line["RANKING_LAB_".len()..].split_once('=').unwrap();
        app = match name {
            "DATABASE_URL" => app.with(name, &database.url()),
            "REDIS_URL" | "REDIS_READ_URL" => app.with(name, &redis.url()),
            "TIMEZONE" | "ADMIN_KEY" => app,
            _ => app.with(name, value),
        };
    }
    app
}

#[tokio::test]
async fn publishes_previews_and_revocations_reach_every_instance() {
    let (database, redis, now) =
        (TestPostgres::start().await, TestRedis::start().await, Timestamp::now());
    let (app, month) = (documented(&database, &redis), this_month(now));
    let (api, ingest, lab) = tokio::join!(
        app.serve(&["--role", "api"]),
        app.serve(&["--role", "ingest"]),
        app.serve(&["--role", "lab"])
    );
    let reference = Reference::of(&traffic(1, 2000, 200, now, 30));
    ingest.post("/api/v1/events", &as_json(&reference.events)).await;
    await_board(&api, &reference, month).await;

    let draft = json!({"mode": "linear"});
    let expected = reference.board(&utc(), &serde_json::from_value(draft.clone()).unwrap(), month);
    let preview = lab.post("/api/v1/previews", &json!({"formula": draft})).await;
    assert_eq!(
        api.board(&format!("{}&preview={}", query(month), preview["id"].as_str().unwrap())).await,
        expected
    );
    lab.post("/api/v1/formulas", &json!({"formula": draft, "base_version": 1})).await;
    eventually(async || same("the API", &api.board(&query(month)).await, &expected)).await;
    eventually(async || same("Redis", &redis.board(&redis_key("all", month)), &expected)).await;

    let key = app.run(&["key", "add", "temporary", "--role", "editor"]).0;
    for (change, status) in [(None, 200), (Some(["key", "revoke", "temporary"]), 401)] {
        change.inspect(|change| drop(app.run(change)));
        for server in [&api, &ingest, &lab] {
            eventually(async || {
                let response = server
                    .anonymous(Method::GET, "/metrics")
                    .bearer_auth(key.trim())
                    .send()
                    .await
                    .unwrap();
                (response.status() == status).then_some(()).ok_or(format!("the key gets {status}"))
            })
            .await;
        }
    }
}

#[tokio::test]
async fn a_stalled_projector_is_replaced_and_cannot_write_old_scores_afterwards() {
    let (database, redis, now) =
        (TestPostgres::start().await, TestRedis::start().await, Timestamp::now());
    let (app, month) = (documented(&database, &redis), this_month(now));
    let (key, mut reference) = (redis_key("all", month), Reference::default());
    let mut send = async |server: &Server, seed| {
        let events = traffic(seed, 5000, 900, now, 30);
        server.post("/api/v1/events", &as_json(&events)).await;
        reference.events.extend(events);
        reference.board(&utc(), &Formula::DEFAULT, month)
    };
    let first = app.serve(&[]).await;
    let expected = send(&first, 1).await;
    eventually(async || same("Redis", &redis.board(&key), &expected)).await;
    let second = app.serve(&[]).await;

    // Its next scores are on their way to Redis when it stalls, and Redis has lost its markers.
    redis.run::<()>(&["CLIENT", "PAUSE", "1000", "WRITE"]);
    send(&first, 2).await;
    first.process.signal("STOP");
    redis.run::<()>(&["FLUSHALL"]);
    let expected = send(&second, 3).await;
    eventually(async || same("Redis", &redis.board(&key), &expected)).await;

    first.process.signal("CONT");
    let resumed = Instant::now();
    while resumed.elapsed() < Duration::from_secs(2) || !first.log().contains("taken over") {
        same("after the stall", &redis.board(&key), &expected).unwrap();
        assert!(resumed.elapsed() < testing::PATIENCE, "{}", first.log());
    }
    eventually(async || same("the stalled instance", &first.board(&query(month)).await, &expected))
        .await;
}
