use std::{cell::Cell, path::Path, time::Duration};

use futures::future::join_all;
use jiff::Timestamp;
use reqwest::Method;
use scoring::{Formula, Moment, Period};
use serde_json::json;
use testing::{TestRedis, eventually};

use crate::{app::*, rankings::utc, reference::*};

#[tokio::test]
async fn kill_9_mid_stream_then_resending_everything_gives_exact_totals() {
    let (app, redis, now) = (App::new(), TestRedis::start().await, Timestamp::now());
    let arguments = ["--redis-url", &redis.url()];
    let (mut server, events) = (app.serve(&arguments).await, traffic(1, 19_200, 400, now, 0));
    let (api, acknowledged) = (server.api.clone(), Cell::new(0));
    let write = async |share: &[Sent]| {
        let mut stored = 0;
        for batch in share.chunks(20) {
            match api.request(Method::POST, "/api/v1/events").json(&as_json(batch)).send().await {
                Ok(response) => assert_eq!(response.status(), 200),
                Err(_) => break,
            }
            stored += batch.len();
            acknowledged.set(acknowledged.get() + batch.len());
        }
        stored
    };
    let kill = async {
        while acknowledged.get() < 4000 {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        server.process.end("KILL");
    };
    let (stored, ()) = tokio::join!(join_all(events.chunks(300).map(write)), kill);
    assert!(acknowledged.get() < events.len(), "the kill came mid-stream");

    let server = app.serve(&arguments).await;
    for (share, stored) in events.chunks(300).zip(stored) {
        assert_eq!(
            server.post("/api/v1/events", &as_json(&share[..stored])).await["duplicates"],
            stored
        );
        server.post("/api/v1/events", &as_json(share)).await;
    }
    let week = Moment::new(Period::Week, utc().hour_of(now));
    let expected = Reference::of(&events).board(&utc(), &Formula::DEFAULT, week);
    eventually(async || {
        same("the API", &server.board(&format!("period=week&date={}", week.day())).await, &expected)
    })
    .await;
    eventually(async || same("Redis", &redis.board(&redis_key("all", week)), &expected)).await;
}

fn private_socket(server: &Server) -> String {
    server.log().split("redis-cli -s ").nth(1).unwrap().lines().next().unwrap().to_owned()
}

fn ask(socket: &str, command: &str) -> redis::RedisResult<redis::Value> {
    redis::cmd(command)
        .query(&mut redis::Client::open(format!("unix://{socket}"))?.get_connection()?)
}

#[tokio::test]
async fn the_private_redis_is_restarted_and_dies_with_its_parent() {
    for signal in ["KILL", "TERM"] {
        let app = App::new();
        let mut server = app.serve(&[]).await;
        let socket = private_socket(&server);
        _ = ask(&socket, "SHUTDOWN");
        eventually(async || match ask(&socket, "DBSIZE") {
            Ok(redis::Value::Int(1..)) => Ok(()),
            other => Err(format!("Redis is back with its markers: {other:?}")),
        })
        .await;

        let mut open =
            redis::Client::open(format!("unix://{socket}")).unwrap().get_connection().unwrap();
        assert_eq!(server.process.end(signal).success(), signal == "TERM");
        eventually(async || {
            let is_gone =
                redis::cmd("PING").exec(&mut open).is_err() && !Path::new(&socket).exists();
            is_gone.then_some(()).ok_or("Redis and its socket are gone".to_owned())
        })
        .await;
    }
}

#[tokio::test]
async fn without_redis_everything_works_and_says_how_to_install_it() {
    let mut app = App::new();
    app.run(&["generate", "--products", "200", "--days", "3"]);
    app.environment.push(("PATH".to_owned(), app.folder.path().display().to_string()));
    let server = app.serve(&[]).await;
    let preview = server.post("/api/v1/previews", &json!({"formula": {}, "top": 5})).await;
    assert_eq!(
        scores(&preview["movements"]),
        server.board(&format!("date={}", preview["date"].as_str().unwrap())).await[..5]
    );
    for text in [preview["warning"].to_string(), server.log(), server.text("/").await] {
        assert!(text.contains("apt-get install redis-server"), "{text}");
    }
    server.text("/readyz").await;
}
