use serde_json::{Value, json};
use testing::{TestRedis, real_data};

use crate::app::*;

#[tokio::test]
#[ignore = "needs the real orders in ../shared/data"]
async fn rank_previews_and_the_api_give_the_expected_top_tens() {
    let [orders, expected] = ["online-retail.csv.gz", "online-retail-traced.json"].map(real_data);
    let (app, redis) = (App::in_zone("Europe/London"), TestRedis::start().await);
    let maps = [
        "timestamp=InvoiceDate",
        "product_id=StockCode",
        "price=UnitPrice",
        "quantity=Quantity",
        "name=Description",
    ];
    let mut import = vec!["import", orders.to_str().unwrap(), "--type", "order"];
    import.extend(maps.into_iter().flat_map(|map| ["--map", map]));
    let (printed, notices) = app.run(&import);
    assert!(
        ["299985", "299986"].iter().all(|line| (printed.clone() + &notices).contains(line)),
        "{printed}{notices}"
    );

    let server = app.serve(&["--redis-url", &redis.url()]).await;
    for case in serde_json::from_slice::<Vec<Value>>(&std::fs::read(expected).unwrap()).unwrap() {
        let [date, period] = ["date", "period"].map(|name| case[name].as_str().unwrap());
        let file = app.file("formula.json", case["formula"].to_string());
        let ranked = app.json(&[
            "rank",
            "--date",
            date,
            "--period",
            period,
            "--formula",
            &file,
            "--top",
            "10",
            "--format",
            "json",
        ]);
        let ranked = scores(&ranked["items"]);
        assert_eq!(ranked.len(), 10);
        for ((id, score), expected) in ranked.iter().zip(case["top"].as_array().unwrap()) {
            assert!(
                *id == expected[0] && (score / expected[1].as_f64().unwrap() - 1.0).abs() < 1e-8,
                "{case}: {ranked:?}"
            );
        }
        let preview = server
            .post(
                "/api/v1/previews",
                &json!({"formula": case["formula"], "date": date, "period": period}),
            )
            .await;
        assert_eq!(scores(&preview["movements"])[..10], ranked);
        assert_eq!(redis.board(preview["key"].as_str().unwrap())[..10], ranked);
        assert_eq!(
            server.board(&format!("preview={}", preview["id"].as_str().unwrap())).await[..10],
            ranked
        );
    }
}
