//! Segment's messages, as its webhook sends them. The browser tests run its library.

use reqwest::Method;
use serde_json::{Value, json};
use testing::{eventually, eventually_says};

use crate::app::*;

const ROUTE: &str = "/api/v1/events/segment";

fn track(id: &str, event: &str, properties: Value) -> Value {
    json!({"type": "track", "messageId": id, "event": event, "userId": null, "anonymousId": id, "properties": properties})
}

#[tokio::test]
async fn each_ecommerce_event_counts_once_as_its_own_type() {
    let app = App::at_hour(12);
    let server = app.serve(&[]).await;
    let one = |id| json!({"product_id": id, "sku": "not-this"});
    let order = |id, products: Value| json!({"order_id": id, "total": 9999, "currency": "USD", "products": products});
    let line =
        |id, price, quantity| json!({"product_id": id, "price": price, "quantity": quantity});
    let batch = json!({"batch": [
        track("1", "Product Viewed", json!({"sku": "viewed"})),
        track("2", "product_added", one("added")),
        track("3", "Product Added", one("added")),
        track("4", "Product Added", one("added")),
        track("5", "Product Removed", one("added")),
        track("6", "Product Added to Wishlist", one("wished")),
        track("7", "Product Added to Wishlist", one("wished")),
        track("8", "Product Removed from Wishlist", one("wished")),
        track("9", "Product List Viewed", json!({"list_id": "all", "products": [one("viewed"), one("added")]})),
        track("10", "Product Clicked", one("viewed")),
        track("11", "Order Completed", order("a", json!([line("kept", 50, 2), line("refunded", 10, 1)]))),
        track("12", "Order Completed", order("b", json!([line("cancelled", 1000, 1)]))),
        track("13", "Order Refunded", order("a", json!([line("refunded", 10, 1)]))),
        track("14", "Order Cancelled", json!({"order_id": "b"})),
        track("15", "Signed Up", json!({})),
        {"type": "identify", "userId": "mina", "event": "Product Viewed"},
        track("17", "Order Completed", json!({"order_id": "c"})),
        7,
    ]});
    for (accepted, duplicates) in [(16, 0), (0, 16)] {
        let receipt = server.post(ROUTE, &batch).await;
        let counts = ["accepted", "duplicates", "ignored"].map(|name| receipt[name].clone());
        let rejected: Value =
            receipt["rejected"].as_array().unwrap().iter().map(|it| it["index"].clone()).collect();
        assert_eq!(
            (json!(counts), rejected),
            (json!([accepted, duplicates, 2]), json!([16, 17])),
            "{receipt}"
        );
    }
    let expected = json!([["kept", 1.4], ["added", 0.6], ["wished", 0.2], ["viewed", 0.1]]);
    eventually(async || {
        let board = json!(server.board("").await);
        (board == expected).then_some(()).ok_or(board.to_string())
    })
    .await;
    let today = &server.get("/api/v1/results?days=1").await["days"][0];
    assert_eq!((&today["impressions"], &today["clicks"]), (&json!(2), &json!(1)));
    eventually_says("not an event that ranks", async || server.text("/feeds").await).await;
}

#[tokio::test]
async fn the_ingest_key_comes_in_any_of_three_ways() {
    let app = App::new();
    let server = app.serve(&[]).await;
    for (role, expected) in [("ingest", 200), ("storefront", 403), ("read", 403)] {
        let key = app.add_key(role, &[]);
        let message = |id| track(id, "Product Viewed", json!({"product_id": 7}));
        let request = || server.anonymous(Method::POST, ROUTE);
        for request in [
            request().bearer_auth(&key).json(&message("1")),
            request().basic_auth(&key, Some("")).json(&json!([message("2")])),
            request().json(&json!({"writeKey": key, "batch": [message("3")]})),
        ] {
            let (status, receipt) = read(request.send().await.unwrap()).await;
            assert_eq!(
                (status, receipt["accepted"] == 1),
                (expected, expected == 200),
                "{role}: {receipt}"
            );
        }
    }
    let wrong =
        server.anonymous(Method::POST, ROUTE).json(&json!({"writeKey": "wrong\n", "batch": []}));
    assert_eq!(wrong.send().await.unwrap().status(), 401);
}
