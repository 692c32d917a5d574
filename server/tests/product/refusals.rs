use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::app::*;

#[tokio::test]
async fn bad_requests_name_their_field_and_change_nothing() {
    let app = App::new();
    let server = app.serve(&[]).await;
    let none = Value::Null;
    for (request, body, field) in [
        ("GET rankings?date=2026-13-01", &none, "date"),
        ("GET rankings?period=year", &none, "period"),
        ("GET rankings?period=hour&hour=24", &none, "hour"),
        ("GET rankings?period=hour&date=2020-01-01", &none, "hour"),
        ("GET rankings?page=0", &none, "page"),
        ("GET rankings?page=two", &none, "page"),
        ("GET rankings?size=1001", &none, "size"),
        ("GET rankings?gender=robot", &none, "gender"),
        ("GET ranks", &none, "product_id"),
        ("POST previews", &json!({}), "formula"),
        ("POST previews", &json!({"formula": {"weights": {"like": 1001}}}), "formula.weights.like"),
        ("POST previews", &json!({"formula": {"weights": {"share": 1}}}), "formula.weights.share"),
        ("POST previews", &json!({"formula": {"carry": "high"}}), "formula.carry"),
        ("POST previews", &json!({"formula": {}, "date": "31/08/2011"}), "date"),
        ("POST previews", &json!({"formula": {}, "top": 1001}), "top"),
        ("POST formulas", &json!({"formula": {}}), "base_version"),
        ("POST formulas", &json!({"formula": {"carry": 2}, "base_version": 1}), "formula.carry"),
        ("POST formulas", &json!({"formula": {}, "ranking": "a:b"}), "ranking"),
        (
            "POST formulas",
            &json!({"formula": {}, "base_version": 1, "note": "x".repeat(501)}),
            "note",
        ),
        ("POST events", &json!({"type": "view"}), "body"),
        (
            "PUT products",
            &json!([{"product_id": "a"}, {"product_id": "b", "price": -1}]),
            "[1].price",
        ),
        ("PUT products", &json!([{"name": "Mug"}]), "[0].product_id"),
        ("PUT products", &json!([{"product_id": "a", "availible": false}]), "[0].availible"),
        ("POST voids", &json!({"from": "2026-01-01"}), "user_id"),
        ("POST voids", &json!({"user_id": 1, "from": "last week"}), "from"),
    ] {
        let (method, path) = request.split_once(' ').unwrap();
        let (status, problem) =
            server.call(method.parse().unwrap(), &format!("/api/v1/{path}"), body).await;
        assert_eq!((status, &problem["field"]), (400, &json!(field)), "{request}: {problem}");
    }
    for path in ["rankings?ranking=other", "rankings?preview=0123456789abcdefAQ", "nothing"] {
        let response =
            server.request(Method::GET, &format!("/api/v1/{path}")).send().await.unwrap();
        assert_eq!(
            (response.status().as_u16(), &response.headers()["content-type"]),
            (404, &"application/problem+json".parse().unwrap())
        );
    }
    assert_eq!(server.get("/api/v1/formulas").await["live"], 1);
    assert_eq!(
        server.get(&format!("/api/v1/rankings?page={}", usize::MAX)).await["items"],
        json!([])
    );
}

/// Announces a body and sends none of it.
async fn announce(server: &Server, path: &str, bytes: usize) -> tokio::net::TcpStream {
    let mut stream = tokio::net::TcpStream::connect(("127.0.0.1", server.port)).await.unwrap();
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {ADMIN_KEY}\r\nContent-Length: {bytes}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    stream
}

#[tokio::test]
async fn too_large_a_body_and_too_many_at_once_are_refused_unread() {
    let app = App::new();
    let server = app.serve(&[]).await;
    for (path, bytes) in [("/api/v1/events", (16 << 20) + 1), ("/api/v1/previews", (64 << 10) + 1)]
    {
        let mut status = [0; 12];
        announce(&server, path, bytes).await.read_exact(&mut status).await.unwrap();
        assert_eq!(&status, b"HTTP/1.1 413");
    }

    let mut waiting = Vec::new();
    let post =
        async || server.request(Method::POST, "/api/v1/events").body("[]").send().await.unwrap();
    let refusal = testing::eventually(async || {
        waiting.push(announce(&server, "/api/v1/events", 16 << 20).await);
        Some(post().await)
            .filter(|response| response.status() == 429)
            .ok_or("overload is refused".to_owned())
    })
    .await;
    assert_eq!(refusal.headers()["retry-after"], "1");
    drop(waiting);
    testing::eventually(async || {
        (post().await.status() == 200).then_some(()).ok_or("it recovers".to_owned())
    })
    .await;
}
