//! The public key: what it reads, what it may send, and how much.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use testing::{eventually, eventually_says};

use crate::app::*;

const SHOP: &str = "https://shop.example";

struct Storefront {
    server: Server,
    key: String,
    app: App,
}

impl Storefront {
    /// With a lamp that has sold, and a pen in two colours that has not.
    async fn stocked(arguments: &[&str]) -> Self {
        let app = App::at_hour(12);
        let key = app.add_key("storefront", &["--origin", "HTTPS://Shop.example:443/"]);
        let shop = Self { server: app.serve(arguments).await, key, app };
        let products = json!([
            {"product_id": "lamp", "name": "Lamp", "attributes": {"margin": 0.4}},
            {"product_id": "red", "parent_id": "pen"}, {"product_id": "blue", "parent_id": "pen"},
        ]);
        shop.server.send(Method::PUT, "/api/v1/products", &products).await;
        let order = json!({"type": "order", "product_id": "lamp", "price": 100, "timestamp": jiff::Timestamp::now()});
        shop.server.post("/api/v1/events", &json!([order])).await;
        shop.await_board(&[("lamp", 1.4)]).await;
        shop
    }

    fn rankings(&self, query: &str) -> RequestBuilder {
        self.server.anonymous(Method::GET, &format!("/api/v1/rankings?key={}&{query}", self.key))
    }

    /// As `sendBeacon` sends it.
    fn beacon(&self, events: &Value) -> RequestBuilder {
        let request =
            self.server.anonymous(Method::POST, &format!("/api/v1/track?key={}", self.key));
        request.header("origin", SHOP).header("content-type", "text/plain").body(events.to_string())
    }

    async fn await_board(&self, expected: &[(&str, f64)]) {
        eventually(async || {
            let board = self.server.board("").await;
            (json!(board) == json!(expected)).then_some(()).ok_or(format!("{board:?}"))
        })
        .await;
    }
}

async fn answer(request: RequestBuilder) -> (u16, Value) {
    read(request.send().await.unwrap()).await
}

fn events(count: usize, kind: &str, product: &str, first_user: usize) -> Value {
    let event = |user| json!({"type": kind, "product_id": product, "user_id": format!("u{user}")});
    (first_user..first_user + count).map(event).collect()
}

#[tokio::test]
async fn it_reads_current_boards_without_scores_whatever_is_cached() {
    let shop = Storefront::stocked(&[]).await;
    let trusted = shop.server.get("/api/v1/rankings").await;
    let (status, page) = answer(shop.rankings("")).await;
    let mut expected = trusted["items"][0].clone();
    expected.as_object_mut().unwrap().retain(|name, _| name != "score" && name != "attributes");
    assert_eq!((status, &page["items"]), (200, &json!([expected])));
    assert_eq!(shop.server.get("/api/v1/rankings").await["items"][0]["score"], 1.4);

    let preview = shop.server.post("/api/v1/previews", &json!({"formula": {}})).await;
    for (query, expected) in [
        ("period=month", 200),
        ("period=hour", 200),
        (&format!("date={}", trusted["date"].as_str().unwrap()), 200),
        ("date=2026-01-01", 403),
        ("hour=3", 403),
        ("attributes.margin=0.4", 403),
        (&format!("preview={}", preview["id"].as_str().unwrap()), 403),
    ] {
        assert_eq!(answer(shop.rankings(query)).await.0, expected, "{query}");
    }
}

#[tokio::test]
async fn only_the_sites_that_a_key_lists_may_use_it() {
    let shop = Storefront::stocked(&[]).await;
    let other = "https://other.example";
    shop.app.run(&["key", "add", "other", "--role", "storefront", "--origin", other]);
    let allowed = async |request: RequestBuilder, origin: &str| {
        let response = request.header("origin", origin).send().await.unwrap();
        assert_eq!(header(&response, "access-control-allow-credentials"), "");
        (response.status().as_u16(), header(&response, "access-control-allow-origin") == origin)
    };
    assert_eq!(allowed(shop.rankings(""), SHOP).await, (200, true));
    assert_eq!(allowed(shop.rankings("size=0"), SHOP).await, (400, true));
    for origin in [other, "https://shop.example.evil.example", "http://shop.example", "null"] {
        assert_eq!(allowed(shop.rankings(""), origin).await, (403, false), "{origin}");
    }
    let secret = shop.server.request(Method::GET, "/api/v1/rankings");
    assert_eq!(allowed(secret, SHOP).await, (200, false), "a secret key is not for pages");

    let preflight = |path| {
        shop.server.anonymous(Method::OPTIONS, path).header("access-control-request-method", "POST")
    };
    assert_eq!(allowed(preflight("/api/v1/track"), SHOP).await, (200, true));
    assert!(!allowed(preflight("/api/v1/track"), "https://stranger.example").await.1);
    assert!(!allowed(preflight("/api/v1/events"), SHOP).await.1);

    for (role, origin) in
        [("storefront", "shop.example"), ("storefront", "https://*.example"), ("read", SHOP)]
    {
        assert!(
            shop.app
                .fail(&["key", "add", "x", "--role", role, "--origin", origin])
                .contains("origin")
        );
    }
}

#[tokio::test]
async fn it_tracks_the_catalog_now_and_each_drop_is_shown_on_every_instance() {
    let shop = Storefront::stocked(&[]).await;
    let stray =
        json!({"type": "click", "product_id": "stray", "timestamp": jiff::Timestamp::now()});
    assert_eq!(shop.server.post("/api/v1/events", &json!([stray])).await["accepted"], 1);
    let sent = json!([
        {"type": "view", "product_id": "red", "timestamp": "2020-01-01T00:00:00Z"},
        {"type": "order", "product_id": "pen", "price": 1000, "currency": "JPY"},
        {"type": "cancel", "product_id": "lamp", "price": 100},
        {"type": "view", "product_id": "stray"},
        {"type": "view", "product_id": "<b>made-up"},
        {"type": "stare", "product_id": "pen"},
    ]);
    let (status, receipt) = answer(shop.beacon(&sent)).await;
    let rejected = receipt["rejected"].as_array().unwrap().iter().map(|it| it["index"].clone());
    assert_eq!(
        (status, &receipt["accepted"], rejected.collect()),
        (200, &json!(1), json!([1, 2, 3, 4, 5]))
    );
    for (agent, accepted) in [
        ("Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", 0),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2)", 0),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; Perplexity-User/1.0)", 0),
        ("Mozilla/5.0 (Linux; Android 14; CUBOT X30) AppleWebKit/537.36 DaumApps/6.9", 1),
        (
            "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Safari/604.1",
            1,
        ),
    ] {
        let like = shop.beacon(&json!({"type": "like", "product_id": "pen"}));
        assert_eq!(
            answer(like.header("user-agent", agent)).await.1["accepted"],
            accepted,
            "{agent}"
        );
    }
    shop.await_board(&[("lamp", 1.4), ("pen", 0.5)]).await;
    assert_eq!(shop.server.get("/api/v1/shop").await["currency"], Value::Null);
    assert_eq!(answer(shop.beacon(&events(201, "click", "pen", 0))).await.0, 400);

    let metrics = shop.server.text("/metrics").await;
    for (reason, count) in [("sale", 2), ("crawler", 3), ("unknown_product", 2), ("invalid", 1)] {
        let line = format!(
            "ranking_lab_drops_total{{sender=\"storefront\",reason=\"{reason}\"}} {count}\n"
        );
        assert!(metrics.contains(&line), "{line}{metrics}");
    }
    let lab = shop.app.serve(&["--role", "lab"]).await;
    let page = eventually_says("from a crawler", async || lab.text("/feeds").await).await;
    assert!(page.contains("orders and cancels") && page.contains("&lt;b&gt;made-up"));
}

#[tokio::test]
async fn each_address_behind_a_trusted_proxy_has_limits_of_its_own() {
    let shop = Storefront::stocked(&["--trusted-proxy", "127.0.0.1"]).await;
    let accepted = async |address: &str, events: Value| {
        answer(shop.beacon(&events).header("x-forwarded-for", address)).await.1["accepted"].clone()
    };
    assert_eq!(accepted("192.0.2.1", events(150, "impression", "lamp", 0)).await, 100);
    assert_eq!(accepted("198.51.100.9, 192.0.2.1", events(20, "click", "lamp", 90)).await, 10);
    assert_eq!(accepted("192.0.2.2", events(20, "click", "lamp", 90)).await, 20);

    assert_eq!(accepted("192.0.2.3", events(3, "cart", "red", 0)).await, 3);
    assert_eq!(
        accepted("192.0.2.3", events(9, "cart", "blue", 3)).await,
        2,
        "variants share a limit"
    );
    assert_eq!(accepted("192.0.2.3", events(1, "cart", "lamp", 0)).await, 1);

    let status =
        async |address| answer(shop.rankings("").header("x-forwarded-for", address)).await.0;
    let mut served = 0;
    while status("192.0.2.4").await == 200 {
        served += 1;
        assert!(served < 20_000, "reads are limited");
    }
    assert!(served >= 300);
    assert_eq!(status("192.0.2.5").await, 200);
}

/// Just after midnight, when the top is cheapest to reach.
#[tokio::test]
async fn one_address_cannot_lift_a_product_from_rank_500_into_the_top_20_of_the_demo() {
    let app = App::at_hour(0);
    let server = app.serve(&["--demo"]).await;
    let key = app.add_key("storefront", &["--data", &app.path("data/demo")]);
    let shop = Storefront { server, key, app };
    let board = shop.server.board("").await;
    let (target, rival) = (&board[499].0, &board[19].0);
    let mut rounds = Vec::new();
    for round in 0..20 {
        for kind in ["cart", "like", "view", "share", "order"] {
            let mut some = events(50, kind, target, round * 50);
            // Some have no shopper, and so are never repeats.
            some.as_array_mut()
                .unwrap()
                .iter_mut()
                .step_by(2)
                .for_each(|it| it["user_id"] = Value::Null);
            rounds.push(some);
        }
        rounds.push(events(10, "uncart", rival, round * 10));
    }
    let send_all = async |path: &str, key: &str| {
        for (number, some) in rounds.iter().enumerate() {
            let mut some = some.clone();
            some.as_array_mut()
                .unwrap()
                .iter_mut()
                .for_each(|it| it["timestamp"] = json!(jiff::Timestamp::now()));
            let request = shop.server.anonymous(Method::POST, path).bearer_auth(key).json(&some);
            assert_eq!(
                answer(request.header("x-forwarded-for", format!("192.0.2.{number}"))).await.0,
                200
            );
        }
        let sent_by = jiff::Timestamp::now();
        eventually(async || {
            let page = shop.server.get("/api/v1/rankings?size=1000").await;
            let as_of: jiff::Timestamp = page["as_of"].as_str().unwrap().parse().unwrap();
            let place = scores(&page["items"]).iter().position(|it| it.0 == *target);
            place
                .map(|place| place + 1)
                .filter(|_| as_of > sent_by)
                .ok_or("a page with those events".to_owned())
        })
        .await
    };
    let rank = send_all("/api/v1/track", &shop.key).await;
    assert!((21..500).contains(&rank), "{rank}");
    assert!(shop.server.log().contains("--trusted-proxy"));
    assert!(
        send_all("/api/v1/events", ADMIN_KEY).await <= 20,
        "believed, the same events would do it"
    );
}
