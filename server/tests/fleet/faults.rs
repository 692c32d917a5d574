//! 200,000 events through Kafka and HTTP to two instances, while everything breaks in turn.

use std::{cell::Cell, collections::BTreeMap, time::Duration};

use futures::future::join_all;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use reqwest::Method;
use serde_json::{Value, json};
use testing::{TestPostgres, TestRedis};
use tokio::time::sleep;

use crate::{broker::Broker, redis_shapes::replica_of, *};

const SEED: u64 = 7;
const EVENTS: usize = 200_000;
const PRODUCTS: u32 = 900;

#[derive(Debug, Clone, Copy)]
enum Fault {
    Kill(usize),
    Pause(usize),
    RestartPostgres,
    DropBroker,
    FlushRedis,
    FailRedisOver,
}

/// Sends a batch, to one instance and then the other, until one acknowledges it.
async fn deliver(apis: &[Api; 2], first: usize, events: &[Sent]) {
    let (body, mut attempt) = (as_json(events).to_string(), first);
    eventually(async || {
        attempt += 1;
        let request = apis[attempt % 2]
            .request(Method::POST, "/api/v1/events")
            .timeout(Duration::from_secs(4));
        let response =
            request.body(body.clone()).send().await.map_err(|error| error.to_string())?;
        assert!([200, 429, 503].contains(&response.status().as_u16()), "{response:?}");
        response.error_for_status().map(drop).map_err(|error| error.to_string())
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn totals_and_boards_are_exact_and_no_reader_gets_a_partial_board() {
    let (mut rng, now) = (Xoshiro256PlusPlus::seed_from_u64(SEED), Timestamp::now());
    let (mut database, broker, primary) =
        (TestPostgres::start().await, Broker::start(8), TestRedis::start().await);
    let mut redis = [replica_of(&primary).await, primary];
    let redis_urls = redis.each_ref().map(TestRedis::url);
    let app = (broker.app().with("DATABASE_URL", &database.url()))
        .with("REDIS_URL", &redis_urls.join(","))
        .with("REDIS_READ_URL", &redis_urls.join(","))
        .with("CACHE_SECONDS", "0");
    let mut servers = [app.serve(&[]).await, app.serve(&[]).await];
    let apis = servers.each_ref().map(|server| server.api.clone());

    // Nothing is subtracted and every product starts with a view, so at any time a whole board
    // has every product, with a score between its first and its last.
    let (month, rising) = (this_month(now), json!({"subtract": []}));
    apis[0].post("/api/v1/formulas", &json!({"formula": rising, "base_version": 1})).await;
    let formula: Formula = serde_json::from_value(rising).unwrap();
    let first_views: Vec<Sent> = (0..PRODUCTS).map(|product| Sent::view(product, now)).collect();
    let events = traffic(SEED, EVENTS, PRODUCTS, now, 40);
    let reference = Reference::of(&[&first_views[..], &events].concat());
    let last: BTreeMap<String, f64> =
        reference.board(&utc(), &formula, month).into_iter().collect();
    apis[0].post("/api/v1/events", &as_json(&first_views)).await;
    let (key, first) =
        (redis_key("all", month), Reference::of(&first_views).board(&utc(), &formula, month));
    for (api, redis) in apis.iter().zip(&redis) {
        eventually(async || {
            same("at first", &redis.board(&key), &first).and(same(
                "at first",
                &api.board(&query(month)).await,
                &first,
            ))
        })
        .await;
    }

    let (done, reads) = (Cell::new(false), Cell::new([0; 2]));
    let check = |source: usize, board: Scores| {
        assert_eq!(
            board.len(),
            PRODUCTS as usize,
            "a partial board from {}",
            ["the API", "Redis"][source]
        );
        assert!(
            board.is_sorted_by(|a, b| a.1 >= b.1)
                && board.iter().all(|(id, score)| (0.1..=last[id]).contains(score))
        );
        reads.update(|mut reads| {
            reads[source] += 1;
            reads
        });
    };
    let read = async {
        while !done.get() {
            for (api, url) in apis.iter().zip(&redis_urls) {
                let request = api
                    .request(Method::GET, &format!("/api/v1/rankings?size=1000&{}", query(month)));
                if let Ok(response) = request.timeout(Duration::from_millis(800)).send().await
                    && let Ok(page) = response.json::<Value>().await
                    && page["status"] != 503
                {
                    check(0, scores(&page["items"]));
                }
                let range = redis::Cmd::zrevrange_withscores(&key, 0, -1);
                let board = redis::Client::open(url.as_str())
                    .and_then(|mut client| range.query::<Scores>(&mut client));
                // A flushed Redis has no board, which no reader can take for a whole one.
                board
                    .into_iter()
                    .filter(|board| !board.is_empty())
                    .for_each(|board| check(1, board));
            }
            sleep(Duration::from_millis(100)).await;
        }
    };

    use Fault::*;
    let mut faults = [
        Kill(0),
        Kill(1),
        Kill(0),
        Pause(0),
        Pause(1),
        RestartPostgres,
        RestartPostgres,
        DropBroker,
        FlushRedis,
        FailRedisOver,
    ];
    faults.shuffle(&mut rng);
    let write = async {
        let (mut primary, mut sent) = (1, 0);
        for (wave, fault) in events.chunks(EVENTS / faults.len()).zip(faults) {
            // Only its offset can keep a record without an id from counting twice.
            let (by_kafka, by_http) = wave.split_at(wave.len() / 2);
            let records = |half: &[Sent]| {
                half.iter()
                    .map(|it| Sent { id: None, ..it.clone() }.json().to_string())
                    .collect::<Vec<_>>()
            };
            let (early, late) = by_kafka.split_at(by_kafka.len() / 2);
            let (late, delay) = (records(late), Duration::from_millis(rng.random_range(0..150)));
            broker.send("events", None, records(early));
            let post = join_all(by_http.chunks(2500).enumerate().map(async |(writer, share)| {
                for batch in share.chunks(250) {
                    deliver(&apis, writer, batch).await;
                }
            }));
            let strike = async {
                broker.send("events", None, late);
                sleep(delay).await;
                match fault {
                    Kill(which) => {
                        servers[which].process.end("KILL");
                        servers[which] = app.serve_on(servers[which].port, &[]).await;
                    }
                    // Long enough to lose the lease, the partitions and any open transaction.
                    Pause(which) => {
                        servers[which].process.signal("STOP");
                        sleep(Duration::from_secs(7)).await;
                        servers[which].process.signal("CONT");
                    }
                    RestartPostgres => database.restart().await,
                    DropBroker => {
                        broker.cluster.broker_down(1).unwrap();
                        sleep(Duration::from_secs(4)).await;
                        broker.cluster.broker_up(1).unwrap();
                    }
                    FlushRedis => redis[primary].run(&["FLUSHALL"]),
                    FailRedisOver => {
                        redis[primary].process.end("KILL");
                        primary = 1 - primary;
                        redis[primary].run::<()>(&["REPLICAOF", "NO", "ONE"]);
                    }
                }
            };
            tokio::join!(post, strike);
            // Every fault should strike a group that is consuming, not one still recovering.
            sent += by_kafka.len();
            eventually(async || {
                let stored =
                    database.run("SELECT COALESCE(SUM(next_offset), 0) FROM stream_partitions");
                (stored.trim() == sent.to_string())
                    .then_some(())
                    .ok_or(format!("after {fault:?}, {sent} records are stored: {stored}"))
            })
            .await;
        }
        done.set(true);
        primary
    };
    let ((), primary) = tokio::join!(read, write);
    assert!(reads.get().iter().all(|&count| count > 20), "{reads:?}");

    for period in Period::ALL {
        let moment = Moment::new(period, utc().hour_of(Timestamp::now()));
        let expected = reference.board(&utc(), &formula, moment);
        let filters = format!(
            "{}{}",
            query(moment),
            moment.hour().map(|hour| format!("&hour={hour}")).unwrap_or_default()
        );
        eventually(async || {
            same("Redis", &redis[primary].board(&redis_key("all", moment)), &expected)
        })
        .await;
        for api in &apis {
            eventually(async || same("the API", &api.board(&filters).await, &expected)).await;
        }
    }
    // The other totals, undo events included, as a new process reads them from the store.
    for draft in [
        json!({"mode": "linear"}),
        json!({"mode": "count", "count_units": true}),
        json!({"mode": "count"}),
    ] {
        let (file, date) = (app.file("formula.json", draft.to_string()), month.day().to_string());
        let page = app.json(&[
            "rank",
            "--period",
            "month",
            "--date",
            &date,
            "--formula",
            &file,
            "--top",
            "1000",
            "--format",
            "json",
        ]);
        same(
            "rank",
            &scores(&page["items"]),
            &reference.board(&utc(), &serde_json::from_value(draft).unwrap(), month),
        )
        .unwrap();
    }
}
