use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use crate::app::*;

fn plan() -> Value {
    json!({
        "name": "trial", "metric": "click_through", "traffic": 60, "gender": "female",
        "arms": [
            {"name": "control", "formula": {"mode": "count"}, "weight": 500},
            {"name": "money", "formula": {"mode": "linear"}, "weight": 500},
        ],
    })
}

#[tokio::test]
async fn each_user_gets_their_own_arm_through_the_cache() {
    let app = App::new();
    let server = app.serve(&["--cache-seconds", "30"]).await;
    let order = |id, price| json!({"type": "order", "product_id": id, "price": price, "timestamp": jiff::Timestamp::now()});
    let orders =
        [vec![order("sofa", 10_000)], vec![order("lamp", 100); 3], vec![order("pen", 1); 5]];
    server.post("/api/v1/events", &orders.concat().into()).await;
    let started = server.post("/api/v1/experiments", &plan()).await;
    let assignment: engine::Experiment = serde_json::from_value(started).unwrap();

    let served = async |query: &str| {
        let response =
            server.request(Method::GET, &format!("/api/v1/rankings?{query}")).send().await.unwrap();
        let etag = response.headers()["etag"].to_str().unwrap().to_owned();
        let page = read(response).await.1;
        let best = page["items"][0]["product_id"].as_str().unwrap();
        let place = server.get(&format!("/api/v1/rankings/{best}?{query}")).await;
        assert_eq!((&place["rank"], &place["arm"]), (&json!(1), &page["arm"]));
        (format!("{} {} {best}", page["experiment"], page["arm"]), etag)
    };
    let (live, arms) = ("null null lamp", [r#""trial" "control" pen"#, r#""trial" "money" sofa"#]);
    let mut pages = BTreeSet::new();
    for user in (0..40).map(|number| format!("u{number}")) {
        let page = served(&format!("user={user}&user_gender=f")).await;
        assert_eq!(
            page.0,
            assignment.assign(&user, assignment.plan.audience()).map_or(live, |arm| arms[arm])
        );
        assert_eq!(served(&format!("user={user}&user_gender=m")).await.0, live);
        pages.insert(page);
    }
    assert_eq!(
        (pages.len(), pages.iter().map(|page| &page.1).collect::<BTreeSet<_>>().len()),
        (3, 3)
    );
    for (query, expected) in [
        ("", live),
        ("arm=money", arms[1]),
        ("arm=disabled&user=u1", live),
        ("arm=money&experiment=old", live),
    ] {
        assert_eq!(served(query).await.0, expected, "{query}");
    }
    let (status, problem) =
        server.call(Method::GET, "/api/v1/rankings?arm=mony", &Value::Null).await;
    assert_eq!((status, &problem["field"]), (400, &json!("arm")));

    let publish = "/api/v1/experiments/trial/publish";
    assert_eq!(
        server.call(Method::POST, publish, &json!({"arm": "money", "base_version": 7})).await.0,
        409
    );
    assert_eq!(
        server.post(publish, &json!({"arm": "money", "base_version": 1})).await["version"],
        2
    );
    assert_eq!(served("arm=control").await.0, "null null sofa");
    let shown = server.get("/api/v1/experiments/trial").await;
    assert_eq!(
        (&shown["published"]["arm"], &shown["results"]["verdict"]),
        (&json!("money"), &json!("too_early"))
    );
}

#[tokio::test]
async fn a_bad_plan_is_refused_by_its_field() {
    let app = App::new();
    let server = app.serve(&[]).await;
    let start = async |pointer: &str, value: Value| {
        let mut plan = plan();
        *plan.pointer_mut(pointer).unwrap() = value;
        server.call(Method::POST, "/api/v1/experiments", &plan).await
    };
    for (pointer, value, field) in [
        ("/name", json!("a:{b}"), "name"),
        ("/arms", json!([]), "arms"),
        ("/arms/1/name", json!("control"), "arms[1].name"),
        ("/arms/0/weight", json!(0), "arms[0].weight"),
        ("/arms/1/formula", json!({"carry": 2}), "arms[1].formula.carry"),
        ("/traffic", json!(101), "traffic"),
        ("/metric", json!("joy"), "metric"),
    ] {
        let (status, problem) = start(pointer, value).await;
        assert_eq!((status, &problem["field"]), (400, &json!(field)));
    }
    assert_eq!(start("/name", json!("first")).await.0, 200);
    assert_eq!(start("/name", json!("second")).await.0, 409);
    server.post("/api/v1/experiments/first/stop", &Value::Null).await;
    assert_eq!(start("/name", json!("first")).await.0, 409);
    assert_eq!(start("/name", json!("second")).await.0, 200);
}
