//! PostgreSQL as it is in production: behind a pooler or a firewall, and failing over.

use reqwest::Method;
use testing::{TestPostgres, TestProxy, TestRedis};

use crate::*;

fn views(product: u32, count: usize) -> Vec<Sent> {
    vec![Sent::view(product, Timestamp::now()); count]
}

/// Posts until the events are acknowledged. A refusal must have stored nothing.
async fn deliver(server: &Server, events: &[Sent]) {
    eventually(async || {
        let request = server.request(Method::POST, "/api/v1/events").json(&as_json(events));
        request.send().await.and_then(|it| it.error_for_status()).map_err(|error| error.to_string())
    })
    .await;
}

#[tokio::test]
async fn after_a_failover_that_lost_commits_every_instance_reads_the_store_anew() {
    let (mut database, redis) = (TestPostgres::start().await, TestRedis::start().await);
    let broker = broker::Broker::start(1);
    let app = (broker.app().with("DATABASE_URL", &database.url())).with("REDIS_URL", &redis.url());
    let (old, month) = (app.serve(&[]).await, this_month(Timestamp::now()));
    let mut kept = views(1, 10);
    deliver(&old, &kept).await;
    database.freeze_replica();
    // The replica misses these. Kafka still has its records, so they must come back.
    let (lost, replayed) = ([views(2, 20), views(3, 30)].concat(), views(7, 4));
    deliver(&old, &lost[..20]).await;
    deliver(&old, &lost[20..]).await;
    broker.send("events", None, replayed.iter().map(|event| event.json().to_string()));
    let before =
        await_board(&old, &Reference::of(&[&kept[..], &lost, &replayed].concat()), month).await;
    eventually(async || same("Redis", &redis.board(&redis_key("all", month)), &before)).await;

    // While the old instance sees nothing, a fresh one gives the lost keys to other products.
    old.process.signal("STOP");
    database.fail_over().await;
    let fresh = app.serve(&[]).await;
    for product in [4, 5, 6, 4, 5, 6, 4, 5, 6] {
        kept.extend(views(product, 1));
        deliver(&fresh, &kept[kept.len() - 1..]).await;
    }
    old.process.signal("CONT");
    let later = views(2, 500);
    deliver(&old, &later).await;

    let reference = Reference::of(&[kept, later, replayed].concat());
    for server in [&old, &fresh] {
        let expected = await_board(server, &reference, month).await;
        eventually(async || same("Redis", &redis.board(&redis_key("all", month)), &expected)).await;
        server.await_status("/readyz", 200).await;
    }
    assert!(old.log().contains("log went back"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn silently_dropped_connections_hang_nothing_and_fake_no_freshness() {
    let database = TestPostgres::start().await;
    let proxy = TestProxy::to(database.port).await;
    let through = format!("postgres://postgres@127.0.0.1:{}/postgres", proxy.port);
    let (app, other) = (
        App::new().with("DATABASE_URL", &through),
        App::new().with("DATABASE_URL", &database.url()),
    );
    let (cut_off, direct) = (app.serve(&[]).await, other.serve(&["--role", "ingest"]).await);
    let (events, month) = (traffic(1, 300, 20, Timestamp::now(), 0), this_month(Timestamp::now()));
    deliver(&cut_off, &events[..100]).await;

    // The write is waiting for a lock when its connection goes silent.
    let lock = "SET idle_in_transaction_session_timeout = 0; BEGIN; UPDATE log_head SET one = 1; SELECT pg_sleep(3); COMMIT";
    let mut psql = std::process::Command::new(TestPostgres::program("psql"));
    let _locker =
        testing::Process::spawn(psql.args(["-Xq", "-o", "/dev/null", "-c", lock, &database.url()]));
    let await_sessions = async |condition: &str| {
        let sql = format!("SELECT COUNT(*) > 0 FROM pg_stat_activity WHERE {condition}");
        testing::eventually_says("t", async || database.run(&sql)).await
    };
    await_sessions("wait_event = 'PgSleep'").await;
    let body = as_json(&events[100..200]);
    let silence = async {
        await_sessions("wait_event_type = 'Lock' AND query LIKE '%position + 1%'").await;
        proxy.silence();
        deliver(&direct, &events[200..]).await;
        let acknowledged = Timestamp::now();
        cut_off.await_status("/readyz", 503).await;
        let page = cut_off.get("/api/v1/rankings").await;
        assert!(
            page["as_of"].as_str().unwrap().parse::<Timestamp>().unwrap() < acknowledged,
            "{page}"
        );
    };
    assert_eq!(tokio::join!(cut_off.call(Method::POST, "/api/v1/events", &body), silence).0.0, 503);

    proxy.reopen();
    deliver(&cut_off, &events[100..200]).await;
    await_board(&cut_off, &Reference::of(&events), month).await;
    cut_off.await_status("/readyz", 200).await;
}

#[tokio::test]
async fn pgbouncer_needs_no_setting() {
    let database = TestPostgres::start().await;
    let (_bouncer, url) = database.bouncer().await;
    let (app, events) = (App::new().with("DATABASE_URL", &url), views(1, 3));
    // The second server gets the sessions that the first has left.
    for sent in 1..=2 {
        let server = app.serve(&[]).await;
        deliver(&server, &events[..1]).await;
        await_board(&server, &Reference::of(&events[..sent]), this_month(Timestamp::now())).await;
    }
}
