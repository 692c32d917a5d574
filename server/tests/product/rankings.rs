use engine::Zone;
use jiff::Timestamp;
use reqwest::Method;
use scoring::{Formula, Moment};
use serde_json::{Value, json};
use testing::{TestRedis, eventually};

use crate::{app::*, reference::*};

/// A server with a day of events, that day's board in time, and the events.
async fn shop(app: &App, arguments: &[&str]) -> (Server, Moment, Reference) {
    let (server, now) = (app.serve(arguments).await, Timestamp::now());
    let reference = Reference::of(&traffic(1, 3000, 300, now, 30));
    assert_eq!(server.post("/api/v1/events", &as_json(&reference.events)).await["accepted"], 3000);
    (server, Moment::of_day(utc().hour_of(now).day()), reference)
}

pub fn utc() -> Zone {
    Zone::named("UTC").unwrap()
}

#[tokio::test]
async fn what_is_previewed_is_what_ships() {
    let (app, redis) = (App::new(), TestRedis::start().await);
    let (server, today, reference) =
        shop(&app, &["--redis-url", &redis.url(), "--cache-seconds", "30"]).await;
    let (date, draft) = (
        today.day().to_string(),
        json!({"mode": "linear", "weights": {"view": 30}, "carry": 0.45}),
    );
    let [expected, live] = [serde_json::from_value(draft.clone()).unwrap(), Formula::DEFAULT]
        .map(|formula| reference.board(&utc(), &formula, today));
    eventually(async || same("Redis", &redis.board(&redis_key("all", today)), &live)).await;
    assert_eq!(server.board(&format!("date={date}")).await, live);

    let preview =
        server.post("/api/v1/previews", &json!({"formula": draft, "date": date, "top": 20})).await;
    let movements = preview["movements"].as_array().unwrap();
    assert!(movements.len() > 20, "some products drop out");
    for movement in movements {
        let rank = |board: &Scores| {
            board.iter().position(|row| row.0 == movement["product_id"]).map(|place| place + 1)
        };
        assert_eq!(
            [&movement["rank"], &movement["previous_rank"]],
            [&json!(rank(&expected)), &json!(rank(&live))]
        );
    }
    assert_eq!(redis.board(preview["key"].as_str().unwrap()), expected[..100]);
    assert_eq!(
        server.board(&format!("preview={}", preview["id"].as_str().unwrap())).await,
        expected
    );

    let publication = json!({"formula": draft, "base_version": 1, "note": "Revenue first"});
    assert_eq!(server.post("/api/v1/formulas", &publication).await, json!({"version": 2}));
    assert_eq!(server.call(Method::POST, "/api/v1/formulas", &publication).await.0, 409);
    assert_eq!(server.board(&format!("date={date}")).await, expected, "the cache was emptied");
    eventually(async || same("Redis", &redis.board(&redis_key("all", today)), &expected)).await;

    let mut page = server.get(&format!("/api/v1/rankings?date={}", today.day().compact())).await;
    let mut printed = app.json(&["rank", "--date", &date, "--format", "json"]);
    assert!(page["as_of"].take().is_string() && printed["as_of"].take().is_string());
    assert_eq!((&printed, &page["formula_version"]), (&page, &json!(2)));
    let formulas = server.get("/api/v1/formulas").await;
    assert_eq!(formulas["live"], 2);
    assert_eq!(
        [&formulas["versions"][1]["author"], &formulas["versions"][1]["note"]],
        ["admin", "Revenue first"]
    );
}

#[tokio::test]
async fn pages_stay_full_without_hidden_and_sold_out_products() {
    let app = App::new();
    let (server, today, mut reference) = shop(&app, &[]).await;
    let date = today.day();
    server
        .post("/api/v1/formulas", &json!({"formula": {"mode": "count"}, "base_version": 1}))
        .await;
    let products = json!([{"product_id": 1, "available": false}, {"product_id": "2", "name": "<b>Mug</b>", "price": 4.5}]);
    assert_eq!(
        server.send(Method::PUT, "/api/v1/products", &products).await,
        json!({"updated": 2})
    );
    server.send(Method::PUT, "/api/v1/hidden/0", &Value::Null).await;
    server.post("/api/v1/formulas", &json!({"formula": {}, "base_version": 2})).await;
    (reference.excluded, reference.prices) = (vec![0, 1], vec![f64::NAN, f64::NAN, 4.5]);
    let [expected, before] =
        [today, today.shifted(-1)].map(|day| reference.board(&utc(), &Formula::DEFAULT, day));

    for (page, rows) in (1..).zip(expected.chunks(50).chain([&[][..]])) {
        let answer = server.get(&format!("/api/v1/rankings?date={date}&size=50&page={page}")).await;
        assert_eq!(
            (&scores(&answer["items"])[..], &answer["total"]),
            (rows, &json!(expected.len()))
        );
        for (rank, item) in (50 * (page - 1) + 1..).zip(answer["items"].as_array().unwrap()) {
            let previous =
                before.iter().position(|row| row.0 == item["product_id"]).map(|place| place + 1);
            assert_eq!([&item["rank"], &item["previous_rank"]], [&json!(rank), &json!(previous)]);
            assert_eq!(
                item["name"],
                if item["product_id"] == "2" { json!("<b>Mug</b>") } else { Value::Null }
            );
        }
    }

    let (id, score) = &expected[7];
    let place = json!({"product_id": id, "rank": 8, "score": score});
    let off = |id: &str| json!({"product_id": id, "rank": null, "score": null});
    for source in ["store", "redis"] {
        assert_eq!(server.get(&format!("/api/v1/rankings/{id}?date={date}")).await, place);
        let several = server
            .get(&format!(
                "/api/v1/ranks?product_id=0&product_id={id}&product_id=a%2Fb&date={date}"
            ))
            .await;
        assert_eq!(several["items"], json!([off("0"), place, off("a/b")]), "{source}");
        eventually(async || {
            let status = server.get("/api/v1/status").await;
            (status["boards"] == status["boards_ready"] && status["lag_seconds"] == 0.0)
                .then_some(())
                .ok_or(status.to_string())
        })
        .await;
    }
    assert_eq!(server.get("/api/v1/hidden").await[0]["author"], "admin");
    server.send(Method::DELETE, "/api/v1/hidden/0", &Value::Null).await;
    assert!(server.board(&format!("date={date}")).await.iter().any(|row| row.0 == "0"));
}

#[tokio::test]
async fn a_void_and_its_reversal_show_at_once() {
    let app = App::new();
    let (server, today, reference) = shop(&app, &["--cache-seconds", "30"]).await;
    let query = format!("date={}", today.day());
    let honest: Vec<Sent> =
        reference.events.iter().filter(|event| event.user != "user-3").cloned().collect();
    let void = server
        .post("/api/v1/voids", &json!({"user_id": "user-3", "from": "2020-01-01T00:00:00Z"}))
        .await;
    assert_eq!(void["events"], 3000 - honest.len());
    assert_eq!(
        server.board(&query).await,
        Reference::of(&honest).board(&utc(), &Formula::DEFAULT, today)
    );
    assert_eq!(server.get("/api/v1/voids").await[0]["author"], "admin");
    server.send(Method::DELETE, &format!("/api/v1/voids/{}", void["id"]), &Value::Null).await;
    assert_eq!(server.board(&query).await, reference.board(&utc(), &Formula::DEFAULT, today));
}

#[tokio::test]
async fn named_rankings_etags_and_metrics() {
    let app = App::new();
    let (server, today, reference) = shop(&app, &["--cache-seconds", "0"]).await;
    let (date, count) = (today.day(), json!({"mode": "count"}));
    assert_eq!(
        server.post("/api/v1/formulas?ranking=popular", &json!({"formula": count})).await["version"],
        1
    );
    let expected = reference.board(&utc(), &serde_json::from_value(count).unwrap(), today);
    assert_eq!(server.board(&format!("ranking=popular&date={date}")).await, expected);
    assert_ne!(server.board(&format!("date={date}")).await, expected);

    let path = format!("/api/v1/rankings?date={date}");
    let etag = server.request(Method::GET, &path).send().await.unwrap().headers()["etag"].clone();
    let again = async || {
        server
            .request(Method::GET, &path)
            .header("if-none-match", &etag)
            .send()
            .await
            .unwrap()
            .status()
    };
    assert_eq!(again().await, 304);
    let lines = format!(
        "{}\r\n\nnot json\n",
        Sent::view(0, reference.events.iter().map(|it| it.at).max().unwrap()).json()
    );
    let post = server
        .request(Method::POST, "/api/v1/events")
        .header("content-type", "application/x-ndjson")
        .body(lines);
    let (_, receipt) = read(post.send().await.unwrap()).await;
    assert_eq!([&receipt["accepted"], &receipt["rejected"][0]["index"]], [1, 1]);
    eventually(async || (again().await == 200).then_some(()).ok_or("the page changed".to_owned()))
        .await;

    let metrics = server.text("/metrics").await;
    for line in [
        r#"ranking_lab_events_total{outcome="accepted"} 3001"#,
        r#"ranking_lab_last_event_age_seconds{signal="view"}"#,
    ] {
        assert!(metrics.contains(line), "{metrics}");
    }
}

#[tokio::test]
async fn a_stock_update_ends_only_the_cached_pages_of_its_product() {
    let app = App::new();
    let (server, today, _) = shop(&app, &["--cache-seconds", "30"]).await;
    let top = async || {
        scores(&server.get(&format!("/api/v1/rankings?size=5&date={}", today.day())).await["items"])
    };
    let sell_out = async |id: &str| {
        server
            .send(Method::PUT, "/api/v1/products", &json!([{"product_id": id, "available": false}]))
            .await
    };
    let (board, before) = (server.board(&format!("date={}", today.day())).await, top().await);
    sell_out(&board[100].0).await;
    assert_eq!(top().await, before);
    assert!(server.text("/metrics").await.contains(r#"pages_total{source="cache"} 1"#));
    sell_out(&board[0].0).await;
    assert_eq!(top().await, board[1..6]);
}

#[tokio::test]
async fn a_shopper_is_erased_through_the_api_or_the_command_line() {
    let app = App::new();
    let (server, today, _) = shop(&app, &["--cache-seconds", "0"]).await;
    let (query, from) = (format!("date={}", today.day()), format!("{}T00:00:00Z", today.day() - 3));
    let before = server.board(&query).await;
    server.send(Method::DELETE, "/api/v1/shoppers/user-1", &Value::Null).await;
    assert_eq!(app.run(&["erase", "user-2"]).0, "\"user-2\" is erased.\n");
    assert_eq!(server.board(&query).await, before);
    for (user, is_there) in [("user-1", false), ("user-2", false), ("user-3", true)] {
        server.post("/api/v1/voids", &json!({"user_id": user, "from": from})).await;
        let void = eventually(async || {
            let void =
                server.get("/api/v1/voids").await.as_array().unwrap().last().unwrap().clone();
            (void["progress"] == 1.0).then_some(void).ok_or("the void is applied".to_owned())
        });
        assert_eq!(void.await["events"] != 0, is_there, "{user}");
    }
}
