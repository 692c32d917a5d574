use reqwest::Method;
use serde_json::{Value, json};

use crate::app::{App, Server};

async fn served_shop(app: &App) -> Server {
    let server = app.serve(&[]).await;
    let products = json!([
        {"product_id": "=1+1", "name": "@SUM(A1)", "brand": "-2", "category": "신발", "price": 30},
        {"product_id": "007", "name": "운동화, \"흰색\"", "category": "신발"},
        {"product_id": "cap", "category": "모자"},
    ]);
    server.send(Method::PUT, "/api/v1/products", &products).await;
    let event = |day, kind, id, gender| json!({"type": kind, "product_id": id, "timestamp": format!("2024-03-0{day}T10:00:00"), "price": 10, "gender": gender});
    let events = [
        event(4, "cart", "=1+1", "female"),
        event(4, "view", "007", "male"),
        event(4, "order", "cap", "female"),
        event(5, "order", "007", "male"),
    ];
    server.post("/api/v1/events", &json!(events)).await;
    testing::eventually(async || {
        let csv = server.text("/ranking.csv").await;
        csv.contains("cap").then_some(()).ok_or(csv)
    })
    .await;
    server
}

async fn send_saving(server: &Server, command: Value) -> Result<(), String> {
    let call = server.request(Method::POST, "/fn/edit/change");
    let answer =
        call.json(&json!({"change": {"name": "saving", "body": command}})).send().await.unwrap();
    if answer.status().is_success() {
        return Ok(());
    }
    assert!(answer.status().is_client_error(), "{}", answer.status());
    Err(answer.json::<Value>().await.unwrap()["message"].as_str().unwrap().to_owned())
}

#[tokio::test]
async fn a_csv_opens_as_text_in_a_spreadsheet_and_follows_the_segment() {
    let app = App::new();
    let server = served_shop(&app).await;
    let get = async |path| server.request(Method::GET, path).send().await.unwrap();
    let csv = get("/ranking.csv?date=2024-03-04&view=1&category=신발").await.bytes().await.unwrap();
    let expected = "\u{feff}product_id,name,brand,category,price,draft_rank,draft_score,live_rank,live_score\n\
        007,\"운동화, \"\"흰색\"\"\",,신발,,1,1.0,2,0.1\n\
        '=1+1,'@SUM(A1),'-2,신발,30.0,2,0.3,1,0.3\n";
    assert_eq!(std::str::from_utf8(&csv).unwrap(), expected);

    assert!(get("/ranking.csv?view=many").await.status().is_client_error());
    for (path, expected) in [("/ranking.csv", 401), ("/saved-report?name=a", 303)] {
        let status = server.anonymous(Method::GET, path).send().await.unwrap().status();
        assert_eq!(status, expected, "{path}");
    }

    let capture = |segment: &[&str]| {
        app.json(&[&["backtest", "--top", "2", "--format", "json"], segment].concat())["capture"]
            .clone()
    };
    assert_eq!(
        [capture(&[]), capture(&["--category", "신발"]), capture(&["--gender", "male"])],
        [0.0, 1.0, 1.0]
    );
}

#[tokio::test]
async fn saved_drafts_are_bounded_and_never_overwritten() {
    let app = App::new();
    let server = served_shop(&app).await;
    let save = async |name: &str, query: &str| {
        send_saving(&server, json!({"SaveDraft": {"name": name, "query": query}})).await
    };
    save(" first ", "mode=count").await.unwrap();
    let long = format!("category={}", "x".repeat(66_000));
    for (name, query, cause) in [
        ("first", "", "already"),
        ("  ", "", "1 to 80"),
        (&"가".repeat(81), "", "1 to 80"),
        ("long", &long, "larger than 64 kB"),
        ("lost", "ranking=other", "no ranking"),
        ("typo", "view=O.5", "not a number"),
    ] {
        let refusal = save(name, query).await.unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(server.text("/saved").await.contains("/?mode=count"));

    let pins = (1..=100).map(|place| scoring::Rule::pin(place, &format!("product-{place}")));
    let formula = scoring::Formula { rules: pins.collect(), ..scoring::Formula::DEFAULT };
    server.post("/api/v1/formulas", &json!({"formula": formula, "base_version": 1})).await;
    for number in 1..200 {
        save(&number.to_string(), "").await.unwrap();
    }
    assert!(save("one more", "").await.unwrap_err().contains("at most 200"));
    let page = server.text("/saved").await.replace("&quot;", "\"");
    let listed = page.split(r#""name":"first","position":"#).nth(1).unwrap().split('}').next();
    let position: i64 = listed.unwrap().parse().unwrap();
    let delete = json!({"DeleteDraft": {"name": "first", "position": position}});
    send_saving(&server, delete.clone()).await.unwrap();
    save("first", "mode=linear").await.unwrap();
    assert!(send_saving(&server, delete).await.unwrap_err().contains("Nothing was deleted"));

    let torn = json!({"SaveReport": {"name": "torn", "report": {"ranking": "all"}}});
    assert!(send_saving(&server, torn).await.unwrap_err().contains("not whole"));
}
