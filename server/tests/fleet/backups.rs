use serde_json::json;
use testing::TestPostgres;

use crate::*;

#[tokio::test]
async fn a_store_moves_to_postgres_and_back_whole() {
    let (sqlite, now) = (App::new(), Timestamp::now());
    sqlite.run(&["generate", "--products", "400", "--days", "5"]);
    let key = sqlite.add_key("read", &[]);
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
    let database = TestPostgres::start().await;
    let (postgres, restored) = (App::new().with("DATABASE_URL", &database.url()), App::new());
    postgres.run(&["restore", &sqlite.path("data")]);
    postgres.run(&["backup", &postgres.path("backup")]);
    restored.run(&["restore", &postgres.path("backup")]);

    for app in [&postgres, &restored] {
        assert_eq!(board(app), expected);
        let copy = app.serve(&[]).await;
        assert_eq!(copy.get("/api/v1/formulas").await, formulas);
        assert_eq!(copy.post("/api/v1/events", &events).await["duplicates"], 2000);
        let read = copy.anonymous(reqwest::Method::GET, "/api/v1/rankings").bearer_auth(&key);
        assert_eq!(read.send().await.unwrap().status(), 200);

        assert!(app.fail(&["restore", &sqlite.path("data")]).contains("already holds data"));
        assert!(app.fail(&["backup", &postgres.path("backup")]).contains("already holds data"));
        assert!(app.fail(&["restore", &sqlite.path("nothing")]).contains("no store in"));
        assert_eq!(board(app), expected);
    }
}

#[tokio::test]
async fn a_copy_that_was_killed_or_a_file_that_was_emptied_is_no_store() {
    let database = TestPostgres::start().await;
    let (source, restored) = (App::new().with("DATABASE_URL", &database.url()), App::new());
    source.run(&["generate", "--products", "400", "--days", "5"]);
    let (backup, board) = (source.path("backup"), |app: &App| {
        app.run(&["rank", "--period", "week", "--format", "csv"]).0
    });

    // The backup gets as far as a table that is locked.
    let mut psql = std::process::Command::new(TestPostgres::program("psql"));
    let lock = "BEGIN; LOCK dead_letters; SELECT pg_sleep(600)";
    let _locker = testing::Process::spawn(
        psql.args(["-Xq", "-c", lock, &database.url()]).stderr(std::process::Stdio::null()),
    );
    let await_session = async |waiting: &str| {
        let sql = format!("SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event = '{waiting}'");
        testing::eventually_says("1", async || database.run(&sql)).await
    };
    await_session("PgSleep").await;
    let mut copying = testing::Process::spawn(&mut source.command(&["backup", &backup]));
    await_session("relation").await;
    copying.end("KILL");
    database
        .run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'");

    std::fs::create_dir(source.path("emptied")).unwrap();
    source.file("emptied/store.sqlite", "");
    for folder in [&backup, &source.path("emptied")] {
        for arguments in
            [&["restore", folder][..], &["rank", "--data", folder], &["rank", "--data", folder]]
        {
            assert!(restored.fail(arguments).contains("is not whole"), "{arguments:?}");
        }
        source.run(&["backup", folder]);
    }
    restored.run(&["rank", "--data", &source.path("new")]);
    assert!(restored.fail(&["restore", &source.path("new")]).contains("holds nothing"));
    restored.run(&["restore", &backup]);
    assert_eq!(board(&restored), board(&source));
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
