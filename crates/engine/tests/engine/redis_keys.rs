//! A Redis that is shared with other programs, or set up strictly.

use std::io::{BufRead, BufReader, Write};

use engine::*;
use scoring::{Formula, Period};
use serde_json::json;
use testing::{TestProxy, TestRedis, eventually};

use crate::{fixture::*, reference::*};

const TODAY: &str = "ranking:all:20260410";

fn at(url: String, prefix: &str) -> RedisOptions {
    RedisOptions { url: Some(url), prefix: prefix.to_owned(), ..RedisOptions::default() }
}

/// A store with a board of more than a thousand products, and a segment.
async fn shop() -> (Store, Reference) {
    let store = Store::sqlite();
    let (instance, events) = (store.open().await, traffic(1, 5000, 2500, store.now(), 1));
    let mut json = as_json(&events);
    json.as_array_mut().unwrap().iter_mut().for_each(|event| event["gender"] = json!("female"));
    instance.post(json).await;
    (store, Reference::of(&events))
}

async fn await_keys(redis: &TestRedis, pattern: &str, is_right: impl Fn(usize) -> bool) {
    eventually(async || {
        let keys: Vec<String> = redis.run(&["KEYS", pattern]);
        is_right(keys.len()).then_some(()).ok_or(format!("{pattern}: {keys:?}"))
    })
    .await;
}

async fn preview(instance: &Instance, scratch: String) -> Preview {
    let spec = instance.engine.whole_spec(Formula::DEFAULT, instance.now(Period::Day));
    let request =
        PreviewRequest { scratch: Some(scratch), ranking: "all".to_owned(), spec, top: 5 };
    instance.lab.preview(request).await.unwrap()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn another_programs_keys_stay_until_they_are_taken_over() {
    let ((store, reference), redis) = (shop().await, TestRedis::start().await);
    redis.run::<()>(&["ZINCRBY", TODAY, "7", "theirs"]);
    redis.run::<()>(&["SET", "ranking:sale:week:20260410", "text"]);
    let theirs =
        || (redis.board(TODAY), redis.run::<String>(&["GET", "ranking:sale:week:20260410"]));
    let before = theirs();

    let instance = store.serve(&redis).await;
    instance
        .await_redis_problem("--redis-prefix; to replace its keys, with --redis-take-over")
        .await;
    instance.publish("sale", Formula::DEFAULT).await;
    instance.check(&reference).await;
    // Neither tomorrow's key nor the end of a ranking touches them. A free ranking proves the round.
    store.options.clock.set(time("2026-04-10T23:55:00+09:00"));
    instance.engine.remove_ranking("tester", "sale").await.unwrap();
    instance.publish("free", Formula::DEFAULT).await;
    await_keys(&redis, "ranking:free:20260411", |count| count == 1).await;
    assert_eq!(theirs(), before);
    assert_eq!(redis.run::<Vec<String>>(&["KEYS", "*ranking:all:*"]), [TODAY]);

    instance.publish("sale", Formula::DEFAULT).await;
    drop(instance);
    let instance = store.serve_with(RedisOptions { takes_over: true, ..at(redis.url(), "") }).await;
    instance.check_redis(&redis, &reference).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_key_that_appears_where_our_board_is_empty_is_not_ours() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let instance = store.serve(&redis).await;
    instance.check_redis(&redis, &Reference::default()).await;
    redis.run::<()>(&["ZINCRBY", TODAY, "7", "theirs"]);
    let events = [Sent::view(1, store.now())];
    instance.send(&events).await;
    instance.await_redis_problem(TODAY).await;
    instance.check(&Reference::of(&events)).await;
    assert_eq!(redis.board(TODAY), [("theirs".to_owned(), 7.0)]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_outside_write_anywhere_in_a_board_is_repaired() {
    let (store, reference) = shop().await;
    let segment = format!("{TODAY}:{{female:all}}");
    for (key, place, change) in
        [(TODAY, 900, "1000"), (TODAY, 0, "-1000"), (TODAY, 1100, "0.001"), (&segment, 50, "1000")]
    {
        let redis = TestRedis::start().await;
        let instance = store.serve(&redis).await;
        instance.check_redis(&redis, &reference).await;
        await_keys(&redis, &segment, |count| count == 1).await;
        let expected = redis.board(key);
        redis.run::<()>(&["ZINCRBY", key, change, &expected[place].0]);
        eventually(async || same(key, &redis.board(key), &expected)).await;
        instance.check_redis(&redis, &reference).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_redis_that_evicts_is_named_and_not_filled_again_and_again() {
    let ((store, reference), redis) = (shop().await, TestRedis::start().await);
    let instance = store.serve(&redis).await;
    instance.check_redis(&redis, &reference).await;
    let memory: redis::InfoDict = redis.run(&["INFO", "memory"]);
    let too_little = memory.get::<usize>("used_memory").unwrap() - 400_000;
    redis.run::<()>(&["CONFIG", "SET", "maxmemory-policy", "allkeys-random"]);
    redis.run::<()>(&["CONFIG", "SET", "maxmemory", &too_little.to_string()]);
    instance.await_redis_problem("evicts keys for lack of memory; raise its maxmemory").await;
    instance.check(&reference).await;
    redis.run::<()>(&["CONFIG", "SET", "maxmemory", "0"]);
    instance.check_redis(&redis, &reference).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_ranking_removed_while_redis_is_away_leaves_it_afterwards() {
    let ((store, _), redis) = (shop().await, TestRedis::start().await);
    let proxy = TestProxy::to(redis.port).await;
    let options = at(format!("redis://127.0.0.1:{}", proxy.port), "");
    let mut instance = store.serve_with(options.clone()).await;
    for restarts in [false, true] {
        instance.publish("sale", Formula::DEFAULT).await;
        await_keys(&redis, "ranking:sale:20260410:{female:all}", |count| count == 1).await;
        proxy.silence();
        instance.engine.remove_ranking("tester", "sale").await.unwrap();
        instance.await_redis_problem("does not answer").await;
        if restarts {
            instance = store.serve_with(options.clone()).await;
        }
        proxy.reopen();
        await_keys(&redis, "*sale*", |count| count == 0).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_key_starts_with_the_prefix_and_every_script_declares_its_keys() {
    let ((store, _), redis) = (shop().await, TestRedis::start().await);
    redis.run::<()>(&[
        "ACL",
        "SETUSER",
        "shop",
        "on",
        ">secret",
        "~shop:*",
        "+@all",
        "-@dangerous",
    ]);
    let mut monitor = std::net::TcpStream::connect(("127.0.0.1", redis.port)).unwrap();
    monitor.write_all(b"MONITOR\r\n").unwrap();
    let url = format!("redis://shop:secret@127.0.0.1:{}", redis.port);
    // The second instance claims what the first has left.
    for _ in 0..2 {
        let instance = store.serve_with(at(url.clone(), "shop:")).await;
        instance.publish("sale", Formula::DEFAULT).await;
        await_keys(&redis, "shop:ranking:sale:20260410:{female:all}", |count| count == 1).await;
        assert!(instance.page("sale", instance.now(Period::Day)).await.from_redis);
        for tab in 0..=MAX_SCRATCH_SETS {
            assert_eq!(preview(&instance, tab.to_string()).await.redis_problem, None);
        }
        instance.engine.remove_ranking("tester", "sale").await.unwrap();
        await_keys(&redis, "*sale*", |count| count == 0).await;
    }
    assert_eq!(
        redis
            .run::<Vec<redis::Value>>(&["ACL", "LOG"])
            .iter()
            .filter(|it| format!("{it:?}").contains("\"key\""))
            .count(),
        0
    );

    redis.run::<()>(&["ECHO", "the end"]);
    let (mut declared, mut checked) = (Vec::new(), 0);
    for line in
        BufReader::new(monitor).lines().map(Result::unwrap).take_while(|it| !it.contains("the end"))
    {
        let words: Vec<String> = line.split('"').skip(1).step_by(2).map(str::to_owned).collect();
        if words.first().is_some_and(|command| command == "EVALSHA") {
            declared = words[3..3 + words[2].parse::<usize>().unwrap()].to_vec();
        } else if line.contains(" lua] ") {
            for key in words.iter().filter(|word| word.starts_with("shop:")) {
                assert!(declared.contains(key), "{line}");
                checked += 1;
            }
        }
    }
    assert!(checked > 1000, "{checked}");

    let shut_out = store.serve_with(at(url, "other:")).await;
    shut_out.await_redis_problem("permission").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_connection_that_redis_closed_for_idleness_costs_no_preview() {
    let ((store, _), redis) = (shop().await, TestRedis::start_with(&["--timeout", "1"]).await);
    let mut instance = store.open().await;
    instance.lab = Lab::new(instance.engine.clone(), &Redis::new(&at(redis.url(), "")).unwrap());
    for _ in 0..2 {
        assert_eq!(preview(&instance, "tab".to_owned()).await.redis_problem, None);
        testing::eventually_says("connected_clients:1\r", async || redis.run(&["INFO", "clients"]))
            .await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_sentinel_is_called_one() {
    let (store, sentinel) = (Store::sqlite(), TestRedis::start_with(&["--sentinel"]).await);
    store
        .serve(&sentinel)
        .await
        .await_redis_problem("is a Sentinel's; give those of the primary")
        .await;
}
