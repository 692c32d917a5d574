use std::process::Command;

use serde_json::json;
use testing::{TestRedis, free_port};

use crate::*;

/// Sends events, and waits until the API serves their board out of Redis.
async fn serve_from_redis(server: &Server, reference: &mut Reference) -> (Moment, Scores) {
    let now = Timestamp::now();
    let events = traffic(reference.events.len() as u64, 2000, 900, now, 30);
    server.post("/api/v1/events", &as_json(&events)).await;
    reference.events.extend(events);
    let (month, pages) = (this_month(now), r#"pages_total{source="redis"}"#);
    let (expected, before) =
        (await_board(server, reference, month).await, metric(server, pages).await);
    eventually(async || {
        same("the API", &server.board(&query(month)).await, &expected)?;
        let status = server.get("/api/v1/status").await;
        let is_mirrored =
            status["boards"] == status["boards_ready"] && status["lag_seconds"] == 0.0;
        (is_mirrored && metric(server, pages).await > before)
            .then_some(())
            .ok_or(format!("Redis serves it: {status}"))
    })
    .await;
    (month, expected)
}

pub async fn replica_of(primary: &TestRedis) -> TestRedis {
    primary.run::<()>(&["CONFIG", "SET", "repl-diskless-sync-delay", "0"]);
    let replica =
        TestRedis::start_with(&["--replicaof", "127.0.0.1", &primary.port.to_string()]).await;
    await_info(&replica, &["INFO", "replication"], "master_link_status:up").await;
    replica
}

async fn await_info(redis: &TestRedis, command: &[&str], line: &str) {
    eventually(async || {
        redis.run::<String>(command).contains(line).then_some(()).ok_or(line.to_owned())
    })
    .await;
}

#[tokio::test]
async fn reads_go_to_the_replica_and_writes_follow_a_failover() {
    let (primary, lab) = (TestRedis::start().await, TestRedis::start().await);
    let (replica, mut reference) = (replica_of(&primary).await, Reference::default());
    let app = (App::new().with("REDIS_URL", &format!("{},{}", replica.url(), primary.url())))
        .with("REDIS_READ_URL", &replica.url())
        .with("LAB_REDIS_URL", &lab.url())
        .with("REDIS_PREFIX", "shop:");
    let server = app.serve(&[]).await;
    serve_from_redis(&server, &mut reference).await;
    server.get("/api/v1/rankings/0").await;
    let has_served = |redis: &TestRedis| {
        redis.run::<String>(&["INFO", "commandstats"]).contains("cmdstat_zrevrank:")
    };
    assert!(has_served(&replica) && !has_served(&primary));

    let scratch = server.post("/api/v1/previews", &json!({"formula": {}})).await;
    assert!(!lab.board(scratch["key"].as_str().unwrap()).is_empty());
    for (redis, start) in [(&lab, "shop:lab:"), (&primary, "shop:ranking:")] {
        let keys: Vec<String> = redis.run(&["KEYS", "*"]);
        assert!(keys.iter().all(|key| key.replace("{shop:", "").starts_with(start)), "{keys:?}");
    }

    // The old primary stays up, as a replica that refuses writes.
    primary.run::<()>(&["FAILOVER"]);
    await_info(&replica, &["INFO", "replication"], "role:master").await;
    let (month, expected) = serve_from_redis(&server, &mut reference).await;
    assert_eq!(replica.board(&format!("shop:{}", redis_key("all", month))), expected);
}

#[tokio::test]
async fn a_cluster_holds_every_board_through_a_flush_and_a_lost_node() {
    let mut nodes = Vec::new();
    for (first, last) in [("0", "5460"), ("5461", "10922"), ("10923", "16383")] {
        let bus = free_port().to_string();
        let node =
            TestRedis::start_with(&["--cluster-enabled", "yes", "--cluster-port", &bus]).await;
        node.run::<()>(&["CLUSTER", "ADDSLOTSRANGE", first, last]);
        for other in &nodes {
            TestRedis::run::<()>(
                other,
                &["CLUSTER", "MEET", "127.0.0.1", &node.port.to_string(), &bus],
            );
        }
        nodes.push(node);
    }
    for node in &nodes {
        await_info(node, &["CLUSTER", "INFO"], "cluster_state:ok").await;
    }
    let urls = format!("{},{}", nodes[0].url(), nodes[1].url());
    let (app, mut reference) =
        (App::new().with("REDIS_URL", &urls).with("REDIS_READ_URL", &urls), Reference::default());
    let server = app.serve(&[]).await;
    for name in ["popular", "new", "sale"] {
        server.post("/api/v1/formulas", &json!({"ranking": name, "formula": {}})).await;
    }

    for round in 0..3 {
        let (month, expected) = serve_from_redis(&server, &mut reference).await;
        let held = |key: &str| {
            nodes.iter().find_map(|node| {
                node.try_run::<Scores>(&["ZREVRANGE", key, "0", "-1", "WITHSCORES"]).ok()
            })
        };
        assert_eq!(held(&redis_key("sale", month)).unwrap(), expected);
        assert!(nodes.iter().all(|node| node.run::<usize>(&["DBSIZE"]) > 0));
        eventually(async || {
            let preview =
                json!({"formula": {}, "period": "month", "date": month.day(), "top": 1000});
            let preview = server.post("/api/v1/previews", &preview).await;
            same(
                "the scratch set",
                &held(preview["key"].as_str().unwrap()).unwrap_or_default(),
                &expected,
            )
        })
        .await;
        match round {
            0 => nodes.iter().for_each(|node| node.run(&["FLUSHALL"])),
            1 => {
                nodes[0].process.end("KILL");
                assert_eq!(server.board(&format!("ranking=new&{}", query(month))).await, expected);
                nodes[0].restart().await;
            }
            _ => {}
        }
    }
}

/// Makes an authority, `ca.pem`, and under it `server.pem` and `server.key` for 127.0.0.1.
pub fn certify(app: &App) {
    let certify = "req -x509 -newkey rsa:2048 -nodes -days 2";
    for own in [
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ] {
        let made = Command::new("openssl")
            .args(certify.split(' ').chain(own.split(' ')))
            .current_dir(&app.folder)
            .output()
            .unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    }
}

#[tokio::test]
async fn tls_and_a_password_work_and_stay_out_of_logs_and_pages() {
    let (app, port) = (App::new(), free_port().to_string());
    certify(&app);
    let [certificate, key, authority] =
        ["server.pem", "server.key", "ca.pem"].map(|it| app.path(it));
    let tls = [
        "--tls-port",
        &port,
        "--tls-cert-file",
        &certificate,
        "--tls-key-file",
        &key,
        "--tls-auth-clients",
        "no",
    ];
    let _redis =
        TestRedis::start_with(&[&tls[..], &["--requirepass", "redis-secret"]].concat()).await;

    for (password, is_trusted, works) in [
        ("redis-secret", true, true),
        ("wrong-secret", true, false),
        ("redis-secret", false, false),
    ] {
        let mut app =
            App::new().with("REDIS_URL", &format!("rediss://:{password}@127.0.0.1:{port}"));
        app.environment.extend(is_trusted.then(|| ("SSL_CERT_FILE".to_owned(), authority.clone())));
        let server = app.serve(&[]).await;
        if works {
            serve_from_redis(&server, &mut Reference::default()).await;
        }
        assert_eq!(server.get("/api/v1/status").await["redis_problem"].is_null(), works);
        let shown = server.text("/live").await
            + &server.text("/api/v1/status").await
            + &server.log()
            + &app.run(&["serve", "--help"]).0;
        assert!(!shown.contains(password), "{shown}");
    }
}
