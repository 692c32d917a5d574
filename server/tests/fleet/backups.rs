use serde_json::json;
use testing::TestPostgres;

use crate::*;

#[tokio::test]
async fn a_store_moves_to_postgres_and_back_whole() {
    let (sqlite, now) = (App::new(), Timestamp::now());
    sqlite.run(&["generate", "--products", "400", "--days", "5"]);
    let key = sqlite.run(&["key", "add", "shop", "--role", "read"]).0;
    let (server, events) = (sqlite.serve(&[]).await, as_json(&traffic(1, 2000, 100, now, 30)));
    server.post("/api/v1/events", &events).await;
    server
        .post(
            "/api/v1/formulas",
            &json!({"formula": {"mode": "linear"}, "base_version": 1, "note": "한글"}),
        )
        .await;
    server.send(reqwest::Method::PUT, "/api/v1/hidden/0", &json!(null)).await;
    let month = this_month(now).day().to_string();
    let board = |app: &App| {
        app.run(&[
            "rank", "--period", "month", "--date", &month, "--top", "1000", "--format", "csv",
        ])
        .0
    };
    let (expected, formulas) = (board(&sqlite), server.get("/api/v1/formulas").await);

    // The first copy is taken while the server runs.
    let path = |app: &App, name| app.folder.path().join(name).display().to_string();
    let database = TestPostgres::start().await;
    let (postgres, restored) = (App::new().with("DATABASE_URL", &database.url()), App::new());
    postgres.run(&["restore", &path(&sqlite, "data")]);
    postgres.run(&["backup", &path(&postgres, "backup")]);
    restored.run(&["restore", &path(&postgres, "backup")]);

    for app in [&postgres, &restored] {
        assert_eq!(board(app), expected);
        let copy = app.serve(&[]).await;
        assert_eq!(copy.get("/api/v1/formulas").await, formulas);
        assert_eq!(copy.post("/api/v1/events", &events).await["duplicates"], 2000);
        let read = copy.anonymous(reqwest::Method::GET, "/api/v1/rankings").bearer_auth(key.trim());
        assert_eq!(read.send().await.unwrap().status(), 200);

        assert!(app.fail(&["restore", &path(&sqlite, "data")]).contains("already holds data"));
        assert!(app.fail(&["backup", &path(&postgres, "backup")]).contains("already holds data"));
        assert!(app.fail(&["restore", &path(&sqlite, "nothing")]).contains("no store in"));
        assert_eq!(board(app), expected);
    }
}

#[test]
fn a_database_that_cannot_be_reached_is_named_without_its_password() {
    for url in [
        "postgres://shop:database-secret@127.0.0.1:1/shop",
        "mysql://shop:database-secret@127.0.0.1:1/shop",
    ] {
        let error = App::new().with("DATABASE_URL", url).fail(&["rank"]);
        assert!(
            (error.contains("store") || error.contains("postgres://"))
                && !error.contains("database-secret"),
            "{error}"
        );
    }
}
