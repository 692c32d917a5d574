//! Alerts, as a receiver on loopback gets them.

use std::sync::Arc;

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use reqwest::Method;
use serde_json::{Value, json};
use standardwebhooks::Webhook;
use testing::{TestPostgres, eventually};

use crate::app::*;

struct Receiver {
    url: String,
    /// Each attempt, with those that were refused.
    posts: Arc<Mutex<Vec<(HeaderMap, String)>>>,
}

impl Receiver {
    /// Fails so many times before it takes any.
    async fn start(failures: usize) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook-secret", listener.local_addr().unwrap());
        let receiver = Self { url, posts: Arc::default() };
        let posts = receiver.posts.clone();
        let take = async move |headers, body| {
            posts.lock().push((headers, body));
            if posts.lock().len() > failures { StatusCode::OK } else { StatusCode::BAD_GATEWAY }
        };
        tokio::spawn(
            axum::serve(listener, Router::new().route("/hook-secret", post(take))).into_future(),
        );
        receiver
    }

    fn app(&self) -> App {
        let mut app = App::at_hour(12).with("ALERT_URL", &self.url);
        app.environment.push(("NO_PROXY".to_owned(), "127.0.0.1".to_owned()));
        app
    }

    fn bodies(&self) -> Vec<Value> {
        self.posts.lock().iter().map(|(_, body)| serde_json::from_str(body).unwrap()).collect()
    }

    fn types(&self) -> Vec<String> {
        self.bodies().iter().map(|body| body["type"].as_str().unwrap().to_owned()).collect()
    }

    /// Waits for an alert of this type, and returns its text.
    async fn text_of(&self, kind: &str) -> String {
        eventually(async || {
            let found = self.bodies().into_iter().find(|body| body["type"] == kind);
            found
                .map(|body| body["text"].as_str().unwrap().to_owned())
                .ok_or(format!("{kind} among {:?}", self.types()))
        })
        .await
    }

    /// Verifies every attempt, and returns their ids.
    fn signed_ids(&self, secret: &str) -> Vec<String> {
        let verify = |(headers, body): &(HeaderMap, String)| {
            Webhook::new(secret.trim()).unwrap().verify(body.as_bytes(), headers).unwrap();
            headers["webhook-id"].to_str().unwrap().to_owned()
        };
        self.posts.lock().iter().map(verify).collect()
    }
}

async fn sqlite(app: &App) -> sqlx::SqlitePool {
    sqlx::SqlitePool::connect(&format!("sqlite:{}", app.path("data/store.sqlite"))).await.unwrap()
}

fn event(kind: &str, product: &str, minutes_ago: i64) -> Value {
    json!({"type": kind, "product_id": product, "timestamp": Timestamp::now() - SignedDuration::from_mins(minutes_ago)})
}

#[tokio::test]
async fn an_incident_is_retried_and_told_once_whichever_instance_leads() {
    let receiver = Receiver::start(2).await;
    let app = receiver.app();
    let mut first = app.serve(&[]).await;
    first.send(Method::PUT, "/api/v1/hidden/lamp", &Value::Null).await;
    first.post("/api/v1/events", &json!([event("view", "lamp", 0)])).await;
    let second = app.serve(&[]).await;
    let store = sqlite(&app).await;
    let await_stored = async |told: &[bool]| {
        eventually(async || {
            let sql = "SELECT body ->> 'is_told' FROM documents WHERE collection = 'alerts'";
            let found: Vec<bool> = sqlx::query_scalar(sql).fetch_all(&store).await.unwrap();
            (found == told).then_some(()).ok_or(format!("{found:?}"))
        })
        .await
    };
    await_stored(&[true]).await;
    assert_eq!(
        receiver.text_of("board_empty.firing").await,
        "Today’s board of the ranking “all” is empty."
    );
    let log = first.log() + &second.log();
    assert!(log.contains("502") && !log.contains("hook-secret"), "{log}");

    first.process.end("KILL");
    second.send(Method::DELETE, "/api/v1/hidden/lamp", &Value::Null).await;
    await_stored(&[]).await;
    assert_eq!(
        receiver.types(),
        [&["board_empty.firing"; 3][..], &["board_empty.resolved"]].concat()
    );
    let ids = receiver.signed_ids(&app.run(&["key", "alert-secret"]).0);
    assert!(ids[0] == ids[1] && ids[1] == ids[2] && ids[2] != ids[3], "{ids:?}");
}

#[tokio::test]
async fn a_store_that_is_down_is_told_of_while_it_is() {
    let (receiver, mut database) = (Receiver::start(0).await, TestPostgres::start().await);
    let secret = "whsec_c2VjcmV0IG9mIHRoZSB0ZXN0J3Mgb3du";
    let app = receiver.app().with("DATABASE_URL", &database.url()).with("ALERT_SECRET", secret);
    let servers = [app.serve(&[]).await, app.serve(&[]).await];
    servers[0].post("/api/v1/events", &json!([event("view", "lamp", 0)])).await;
    testing::eventually_says("1", async || database.run("SELECT held FROM lease")).await;
    database.crash();
    assert!(receiver.text_of("store_failing.firing").await.starts_with("The store "));
    database.restart().await;
    receiver.text_of("store_failing.resolved").await;
    assert_eq!(receiver.types(), ["store_failing.firing", "store_failing.resolved"]);
    receiver.signed_ids(secret);
}

#[tokio::test]
async fn the_all_clear_comes_when_the_lease_has_moved_while_the_store_was_locked() {
    let receiver = Receiver::start(0).await;
    let app = receiver.app();
    let first = app.serve(&[]).await;
    let store = sqlite(&app).await;
    let await_holder = async |number: i64| {
        eventually(async || {
            let token: i64 =
                sqlx::query_scalar("SELECT token FROM lease").fetch_one(&store).await.unwrap();
            (token == number).then_some(()).ok_or(format!("holder {number}, not {token}"))
        })
        .await
    };
    await_holder(1).await;
    let _second = app.serve(&[]).await;
    let lock = store.begin_with("BEGIN IMMEDIATE").await.unwrap();
    assert!(receiver.text_of("store_failing.firing").await.contains("takes no writes"));
    first.process.signal("STOP");
    lock.rollback().await.unwrap();
    await_holder(2).await;
    first.process.signal("CONT");
    receiver.text_of("store_failing.resolved").await;
    assert_eq!(receiver.types(), ["store_failing.firing", "store_failing.resolved"]);
}

#[tokio::test]
async fn a_quiet_feed_a_suspect_and_an_experiment_are_each_told_of() {
    let receiver = Receiver::start(0).await;
    let app = receiver.app();
    let mut server = app.serve(&["--alert-url", ""]).await;
    let arms = ["old", "new"].map(|name| json!({"name": name, "formula": {}, "weight": 1}));
    server
        .post(
            "/api/v1/experiments",
            &json!({"name": "trial", "metric": "click_through", "arms": arms}),
        )
        .await;
    server
        .send(
            Method::PUT,
            "/api/v1/products",
            &json!([{"product_id": "gamed", "name": "<!channel>"}]),
        )
        .await;
    let mut events: Vec<_> = (0..200).map(|id| event("like", &id.to_string(), 30)).collect();
    let mut add = |kind, product, user: String, arm: &str| {
        let mut event = event(kind, product, 0);
        (event["user_id"], event["arm"], event["price"]) = (user.into(), arm.into(), 100.into());
        events.push(event);
    };
    for (arm, clickers) in [("old", 300), ("new", 50)] {
        (0..600).for_each(|user| add("impression", "lamp", format!("{arm}{user}"), arm));
        (0..clickers).for_each(|user| add("click", "lamp", format!("{arm}{user}"), arm));
    }
    (0..30).for_each(|_| add("order", "gamed", "seller".to_owned(), ""));
    (0..15).for_each(|_| add("cancel", "gamed", "seller".to_owned(), ""));
    server.post("/api/v1/events", &events.into()).await;
    server.process.end("TERM");

    let server = app.serve(&[]).await;
    for (kind, expected) in [
        ("feed_quiet.firing", "No likes have arrived for 3"),
        ("suspect.firing", "“&lt;!channel&gt;” looks gamed"),
        ("experiment_verdict.firing", "“old” wins on click-through"),
        ("experiment_harm.firing", "“new” of the experiment “trial” harms click-through"),
    ] {
        let text = receiver.text_of(kind).await;
        assert!(text.contains(expected), "{text}");
    }
    server.post("/api/v1/events", &json!([event("like", "lamp", 0)])).await;
    receiver.text_of("feed_quiet.resolved").await;
    assert_eq!(receiver.types().iter().filter(|kind| kind.starts_with("experiment")).count(), 2);
}

#[tokio::test]
async fn new_product_ids_past_a_tenth_of_the_limit_are_told_of() {
    let receiver = Receiver::start(0).await;
    let app = receiver.app();
    let server = app.serve(&["--new-products-a-day", "30"]).await;
    let views = ["lamp", "mug", "pen", "rug"].map(|product| event("view", product, 0));
    server.post("/api/v1/events", &json!(views)).await;
    let text = receiver.text_of("new_products.firing").await;
    assert!(text.contains("brought 4 new product ids") && text.contains("From 30 on"), "{text}");
}

#[test]
fn a_wrong_address_or_secret_stops_the_start_without_being_repeated() {
    for (url, secret, flag) in [
        ("hooks.example/x7", "", "--alert-url"),
        (&format!("http://127.0.0.1:{}/x7", testing::free_port()), "x7!", "--alert-secret"),
    ] {
        let app = App::new().with("ALERT_URL", url).with("ALERT_SECRET", secret);
        let error = app.fail(&["serve", "--addr", "127.0.0.1:0"]);
        let error = error.lines().last().unwrap();
        assert!(error.contains(flag) && !error.contains("x7"), "{error}");
    }
}

#[tokio::test]
async fn a_pinned_product_that_sells_out_is_told_of() {
    let receiver = Receiver::start(0).await;
    let app = receiver.app();
    let server = app.serve(&[]).await;
    server.post("/api/v1/events", &json!([event("view", "mug", 0)])).await;
    let stock = async |available: bool| {
        let lamp = json!([{"product_id": "lamp", "name": "Desk lamp", "available": available}]);
        server.send(Method::PUT, "/api/v1/products", &lamp).await
    };
    stock(false).await;
    let formula = json!({"rules": [{"type": "pin", "position": 1, "product_id": "lamp"}]});
    server.post("/api/v1/formulas", &json!({"formula": formula, "base_version": 1})).await;
    assert!(receiver.text_of("pin_sold_out.firing").await.starts_with("“Desk lamp” is pinned"));
    stock(true).await;
    receiver.text_of("pin_sold_out.resolved").await;
    assert_eq!(receiver.types(), ["pin_sold_out.firing", "pin_sold_out.resolved"]);
}
