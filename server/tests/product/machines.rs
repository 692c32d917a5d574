//! Machines that are not as a developer's: a full disk, a locked file, no time zones.

use reqwest::Method;
use serde_json::{Value, json};
use sqlx::{ConnectOptions, Executor, sqlite::SqliteConnectOptions};

use crate::{app::*, reference::*};

/// Waits until everything that reports on the store says `cause`.
async fn await_store_problem(server: &Server, cause: &str) {
    server.await_status("/readyz", 503).await;
    let status = server.get("/api/v1/status").await;
    assert!(
        status["store_is_up"] == false && status["store_problem"].to_string().contains(cause),
        "{status}"
    );
    assert!(server.text("/metrics").await.contains("ranking_lab_store_up 0"));
    assert!(server.text("/live").await.contains("The store "));
    server.get("/api/v1/rankings").await;
}

fn events(seed: u64) -> Value {
    as_json(&traffic(seed, 5000, 50, jiff::Timestamp::now(), 0))
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_store_that_cannot_grow_is_reported_until_it_can() {
    let app = App::new().after(&[], "trap '' XFSZ && ulimit -S -f 4096");
    let server = app.serve(&[]).await;
    let mut seed = 0;
    while server.call(Method::POST, "/api/v1/events", &events(seed)).await.0 == 200 {
        seed += 1;
        assert!(seed < 100, "the limit is reached");
    }
    await_store_problem(&server, "its disk may be full").await;

    let (pid, unlimited) = (server.process.0.id() as i32, (rlimit::INFINITY, rlimit::INFINITY));
    rlimit::prlimit(pid, rlimit::Resource::FSIZE, Some(unlimited), None).unwrap();
    server.await_status("/readyz", 200).await;
    for (seed, accepted) in [(seed, 5000), (seed - 1, 0)] {
        assert_eq!(server.post("/api/v1/events", &events(seed)).await["accepted"], accepted);
    }
}

#[tokio::test]
async fn a_locked_store_is_reported_and_hangs_no_write() {
    let app = App::new();
    let server = app.serve(&[]).await;
    let file = SqliteConnectOptions::new().filename(app.path("data/store.sqlite"));
    let mut other_program = file.connect().await.unwrap();
    other_program.execute("PRAGMA busy_timeout = 30000; BEGIN IMMEDIATE").await.unwrap();
    let events = events(1);
    let post = server.call(Method::POST, "/api/v1/events", &events);
    assert_eq!(tokio::join!(post, await_store_problem(&server, "takes no writes")).0.0, 503);

    other_program.execute("ROLLBACK").await.unwrap();
    server.await_status("/readyz", 200).await;
    assert_eq!(server.post("/api/v1/events", &events).await["accepted"], 5000);
}

#[cfg(target_os = "linux")]
#[test]
fn zones_are_known_in_a_namespace_without_tzdata() {
    let app = App::in_zone("Asia/Seoul")
        .after(&["unshare", "-rm"], "mount -t tmpfs none /usr/share/zoneinfo");
    let file = app.file("views.csv", "timestamp,type,product_id\n2026-04-10T16:00:00Z,view,mug\n");
    app.run(&["import", &file]);
    assert_eq!(app.json(&["rank", "--format", "json"])["date"], json!("2026-04-11"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_nearly_full_disk_is_told_of_in_a_namespace() {
    let app = App::new();
    assert_eq!(app.serve(&[]).await.get("/api/v1/status").await["disk_warning"], Value::Null);
    let mount = format!("mount -t tmpfs -o size=60m none '{}'", app.path("data"));
    let app = app.after(&["unshare", "-rm"], &mount);
    let server = app.serve(&[]).await;
    let status = server.get("/api/v1/status").await;
    assert!(
        status["store_is_up"] == true && status["disk_warning"].to_string().contains("MB left"),
        "{status}"
    );
    assert!(server.text("/metrics").await.contains("ranking_lab_disk_low 1"));
    assert!(server.text("/live").await.contains("MB left"));
}
