//! Rules, filters, cursors, `rerank` and `popularity`, as a shop's programs call them.

use jiff::Timestamp;
use reqwest::Method;
use serde_json::{Value, json};

use crate::app::*;

/// Products `a` to `e` score in that order, but `d` and `e` tie. `z` has no events.
async fn shop(app: &App) -> Server {
    let server = app.serve(&["--cache-seconds", "30"]).await;
    let view = |id| json!({"type": "view", "product_id": id, "timestamp": Timestamp::now()});
    let views = [("a", 5), ("b", 4), ("c-small", 3), ("d", 1), ("e", 1)]
        .map(|(id, count)| vec![view(id); count]);
    server.post("/api/v1/events", &views.concat().into()).await;
    let products = json!([
        {"product_id": "a", "brand": "Acme", "price": 10, "attributes": {"colour": ["red", "blue"], "size": 42}},
        {"product_id": "b", "brand": "Acme", "price": 20, "attributes": {"colour": "blue"}},
        {"product_id": "c-small", "parent_id": "c", "brand": "Bolt & Co", "price": 30},
        {"product_id": "z", "brand": "Acme", "price": 15},
    ]);
    server.send(Method::PUT, "/api/v1/products", &products).await;
    server
}

fn ids(answer: &Value) -> String {
    let items = answer.get("items").unwrap_or(&answer["movements"]).as_array().unwrap();
    let marked = |item: &Value| {
        let marks = [("pinned", "!"), ("filled", "+")]
            .map(|(name, mark)| if item.get(name).is_some() { mark } else { "" });
        format!("{}{}", item["product_id"].as_str().unwrap(), marks.concat())
    };
    items.iter().map(marked).collect::<Vec<_>>().join(" ")
}

async fn refusal(server: &Server, method: Method, path: &str, body: Value) -> String {
    let (status, problem) = server.call(method, path, &body).await;
    assert_eq!(status, 400, "{path} {body}: {problem}");
    problem["detail"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn filters_narrow_a_board_and_a_misspelt_one_is_refused() {
    let app = App::at_hour(12);
    let server = shop(&app).await;
    for (query, expected) in [
        ("_=1&utm_source=mail&brand=", "a b c e d"),
        ("brand=Acme", "a b"),
        ("brand=Acme&brand=Bolt+%26+Co&exclude=a", "b c"),
        ("exclude=c-small&exclude=unknown", "a b e d"),
        ("min_price=20", "b c"),
        ("min_price=10&max_price=20", "a b"),
        ("attributes.colour=red&attributes.colour=green", "a"),
        ("attributes.colour=blue&attributes.size=42", "a"),
        ("brand=Acme&fill=true", "a b z+"),
        ("brand=acme", ""),
    ] {
        assert_eq!(
            ids(&server.get(&format!("/api/v1/rankings?{query}")).await),
            expected,
            "{query}"
        );
    }
    assert_eq!(server.get("/api/v1/rankings/c-small?min_price=20").await["rank"], 2);
    for (query, field) in [
        ("categroy=x", "categroy"),
        ("min_price=cheap", "min_price"),
        ("min_price=2&max_price=1", "min_price"),
        ("fill=please", "fill"),
        ("cursor=abc", "cursor"),
    ] {
        let detail =
            refusal(&server, Method::GET, &format!("/api/v1/rankings?{query}"), Value::Null).await;
        assert!(detail.starts_with(field), "{detail}");
    }

    for (method, path, body) in [
        (Method::GET, "rankings/a?", Value::Null),
        (Method::GET, "ranks?product_id=a&", Value::Null),
        (Method::POST, "ranks?", json!({"product_ids": ["a"]})),
    ] {
        let detail = refusal(&server, method, &format!("/api/v1/{path}categroy=x"), body).await;
        assert!(detail.starts_with("categroy"), "{detail}");
    }

    let first = server.get("/api/v1/rankings?size=2").await;
    server.post("/api/v1/events", &json!([{"type": "order", "product_id": "d", "price": 900, "timestamp": Timestamp::now()}])).await;
    let next = format!("/api/v1/rankings?size=3&cursor={}", first["next"].as_str().unwrap());
    let second = server.get(&next).await;
    let mut rest: Vec<char> = ids(&second).chars().filter(char::is_ascii_alphabetic).collect();
    rest.sort_unstable();
    assert_eq!(
        (ids(&first), rest, &second["next"]),
        ("a b".to_owned(), vec!['c', 'd', 'e'], &Value::Null)
    );
}

#[tokio::test]
async fn rerank_and_the_whole_board_give_the_same_popularity() {
    let app = App::at_hour(12);
    let server = shop(&app).await;
    let answer = server
        .post("/api/v1/rerank", &json!({"product_ids": ["z", "d", 77, "c-small", "a", "d", "e"]}))
        .await;
    let item = |id, rank: Option<u32>, score: Option<f64>, share: f64| json!({"product_id": id, "rank": rank, "score": score, "popularity": share});
    let expected = [
        item("a", Some(1), Some(0.5), 1.0),
        item("c-small", Some(3), Some(0.3), 0.6),
        item("e", Some(4), Some(0.1), 0.4),
        item("d", Some(5), Some(0.1), 0.4),
        item("z", None, None, 0.0),
        item("77", None, None, 0.0),
    ];
    assert_eq!(answer, json!({"items": expected}));
    let narrowed = json!({"product_ids": ["c", "a", "b"], "period": "week", "brand": ["Acme"], "attributes": {"colour": "red"}});
    assert_eq!(ids(&server.post("/api/v1/rerank", &narrowed).await), "a c b");
    for (body, field) in [
        (json!({"product_ids": ["a"], "categroy": "x"}), "categroy"),
        (json!({"product_ids": vec!["a"; 1001]}), "product_ids"),
        (json!({"product_ids": "a"}), "product_ids"),
        (json!({"period": "day"}), "product_ids"),
    ] {
        assert!(refusal(&server, Method::POST, "/api/v1/rerank", body).await.starts_with(field));
    }

    let csv = app.run(&["rank", "--top", "all"]).0;
    let shares: Vec<_> = csv.lines().map(|line| line.rsplit(',').next().unwrap()).collect();
    assert_eq!(shares, ["popularity", "1.0", "0.8", "0.6", "0.4", "0.4"]);
    let lines = app.run(&["rank", "--top", "all", "--format", "jsonl"]).0;
    let last: Value = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
    assert_eq!(
        (lines.lines().count(), &last["product_id"], &last["popularity"]),
        (5, &json!("d"), &json!(0.4))
    );
}

#[tokio::test]
async fn rules_give_one_order_in_previews_the_api_arms_and_rank() {
    let app = App::at_hour(12);
    let server = shop(&app).await;
    let rules = json!([
        {"type": "pin", "position": 2, "product_id": "z", "note": "Launch"},
        {"type": "cap", "by": "brand", "most": 2, "within": 3},
        {"type": "exclude", "where": {"in_catalog": false}, "from": "2100-01-01T09:00"},
    ]);
    let (formula, now, later) = (json!({"rules": rules}), "a z! c b e d", "a z! c b");
    for (at, expected) in [
        (Value::Null, now),
        (json!("2100-01-01T09:00"), later),
        (json!("2100-01-03T00:00:00Z"), later),
    ] {
        let preview = server.post("/api/v1/previews", &json!({"formula": formula, "at": at})).await;
        assert!(ids(&preview).starts_with(expected));
        assert_eq!(
            ids(&server
                .get(&format!("/api/v1/rankings?preview={}", preview["id"].as_str().unwrap()))
                .await),
            expected
        );
    }
    let arms = json!([{"name": "plain", "formula": {}, "weight": 500}, {"name": "ruled", "formula": formula, "weight": 500}]);
    server
        .post("/api/v1/experiments", &json!({"name": "pins", "metric": "conversion", "arms": arms}))
        .await;
    assert_eq!(ids(&server.get("/api/v1/rankings?arm=ruled").await), now);
    server.post("/api/v1/formulas", &json!({"formula": formula, "base_version": 1})).await;
    assert_eq!(ids(&server.get("/api/v1/rankings").await), now);
    assert_eq!(ids(&app.json(&["rank", "--format", "json"])), now);
    assert_eq!(
        app.run(&["rank", "--format", "csv"]).0.lines().nth(2),
        Some("2,1,z,0.0,,Acme,,15.0,,")
    );

    for (rule, field) in [
        (json!({"type": "pin", "position": 101, "product_id": "a"}), "rules[1].position"),
        (json!({"type": "bury"}), "rules[1].type"),
        (json!({"type": "exclude", "where": {"brnad": ["a"]}}), "rules[1].where.brnad"),
        (
            json!({"type": "exclude", "where": {"brand": ["a"]}, "from": "2026-04-10T18:00+09:00"}),
            "rules[1].from",
        ),
    ] {
        let body = json!({"formula": {"rules": [rules[0], rule]}, "base_version": 2});
        let detail = refusal(&server, Method::POST, "/api/v1/formulas", body).await;
        assert!(detail.contains(field), "{detail}");
    }
    let page = server.get("/api/v1/rankings").await;
    assert_eq!((ids(&page).as_str(), &page["formula_version"]), (now, &json!(2)));
}
