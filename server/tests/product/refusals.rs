use std::io::Write;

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

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut zipper = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipper.write_all(plain).unwrap();
    zipper.finish().unwrap()
}

#[tokio::test]
async fn a_zipped_body_is_read_or_refused_whole() {
    let app = App::new();
    let server = app.serve(&[]).await;
    let metrics = server.text("/metrics").await;
    for outcome in ["accepted", "duplicate", "ignored", "rejected"] {
        assert!(metrics.contains(&format!("events_total{{outcome=\"{outcome}\"}} 0")), "{metrics}");
    }
    let line = json!({"type": "view", "product_id": 1, "timestamp": jiff::Timestamp::now()});
    let zipped = gzip(format!("{line}\n").as_bytes());
    for (body, encoding, status, says) in [
        ([&zipped[..], &zipped].concat(), "gzip", 200, "\"accepted\":2"),
        (zipped.clone(), "identity", 400, "Content-Encoding: gzip"),
        (zipped[..zipped.len() - 5].to_vec(), "gzip", 400, "is not gzip"),
        (zipped, "br", 415, "Content-Encoding: gzip"),
        (gzip(&vec![b'\n'; (16 << 20) + 1]), "gzip", 413, "over the limit"),
    ] {
        let request = (server.request(Method::POST, "/api/v1/events").body(body))
            .header("content-type", "application/x-ndjson")
            .header("content-encoding", encoding);
        let (found, answer) = read(request.send().await.unwrap()).await;
        assert!(found == status && answer.to_string().contains(says), "{encoding}: {answer}");
    }
    assert!(server.text("/metrics").await.contains("events_total{outcome=\"accepted\"} 2"));
}

#[tokio::test]
async fn ids_that_are_too_long_for_an_address_are_ranked_by_post() {
    let app = App::new();
    let server = app.serve(&[]).await;
    let ids: Vec<String> = (0..1000).map(|number| format!("{number:0256}")).collect();
    let view = json!({"type": "view", "product_id": ids[999], "timestamp": jiff::Timestamp::now()});
    server.post("/api/v1/events", &json!([view])).await;

    let mut stream = tokio::net::TcpStream::connect(("127.0.0.1", server.port)).await.unwrap();
    let request =
        format!("GET /api/v1/ranks?product_id={} HTTP/1.1\r\n\r\n", ids.join("&product_id="));
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    assert!(
        answer.starts_with("HTTP/1.1 414") && answer.contains("POST /api/v1/ranks"),
        "{answer}"
    );

    testing::eventually(async || {
        let items =
            &server.post("/api/v1/ranks?period=week", &json!({"product_ids": ids})).await["items"];
        assert_eq!((&items[0]["product_id"], &items[0]["rank"]), (&json!(ids[0]), &Value::Null));
        (items[999]["rank"] == 1).then_some(()).ok_or("the last has rank 1".to_owned())
    })
    .await;
}
