use demo::ShopPlan;
use engine::*;
use scoring::{BoardPlan, Formula, Period, presets};
use testing::{TestRedis, eventually};

use crate::{fixture::*, reference::*};

on_both_stores!(every_change_reaches_every_board, the_next_instance_takes_over_the_boards);

/// Sends more events, on enough products that a board takes several commands.
async fn send_more(store: &Store, instance: &Instance, reference: &mut Reference, hours: i64) {
    let events = traffic(reference.events.len() as u64, 1500, 1200, store.now(), hours);
    instance.send(&events).await;
    reference.events.extend(events);
}

fn available(available: bool) -> ProductPatch {
    ProductPatch { available: Some(available), ..ProductPatch::default() }
}

async fn every_change_reaches_every_board(store: Store) {
    let redis = TestRedis::start().await;
    let (instance, mut reference) = (store.serve(&redis).await, Reference::default());
    let engine = &instance.engine;
    instance.check_redis(&redis, &reference).await;
    instance.publish("nightly", presets()[3].formula.clone()).await;
    for hours in [0, 60] {
        send_more(&store, &instance, &mut reference, hours).await;
        instance.check_redis(&redis, &reference).await;
    }

    // Late events that a checkpoint takes in before the projector has seen them.
    let other = store.open().await;
    send_more(&store, &other, &mut reference, 50).await;
    other.tidy().await;
    instance.check_redis(&redis, &reference).await;

    instance.publish("all", formula(r#"{"mode": "linear"}"#)).await;
    instance.check_redis(&redis, &reference).await;
    let priced = ProductPatch { price: Some(999.0), ..ProductPatch::default() };
    engine
        .update_products(vec![("0".to_owned(), priced), ("1".to_owned(), available(false))])
        .await
        .unwrap();
    engine.hide("tester", "2", true).await.unwrap();
    (reference.prices, reference.excluded) = (vec![999.0], vec![1, 2]);
    instance.check(&reference).await;
    instance.check_redis(&redis, &reference).await;

    // Neither a rollback nor a restock brings a hidden product back.
    instance.publish("all", Formula::DEFAULT).await;
    engine
        .update_products(vec![("1".to_owned(), available(true)), ("2".to_owned(), available(true))])
        .await
        .unwrap();
    reference.excluded = vec![2];
    instance.check_redis(&redis, &reference).await;

    for key in redis.run::<Vec<String>>(&["KEYS", "*"]) {
        assert!(redis.run::<i64>(&["TTL", &key]) > 0, "{key} expires");
    }
    let hours_left = redis.run::<f64>(&["TTL", "ranking:all:20260410"]) / 3600.0;
    assert!((hours_left - 35.5).abs() < 0.05, "{hours_left}");
    engine.remove_ranking("tester", "nightly").await.unwrap();
    eventually(async || {
        let left: Vec<String> = redis.run(&["KEYS", "*nightly*"]);
        left.is_empty().then_some(()).ok_or(format!("{left:?} are gone"))
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_import_and_its_undo_reach_the_boards() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let (instance, other) = (store.serve(&redis).await, store.open().await);
    instance.check_redis(&redis, &Reference::default()).await;
    let import = demo::generate(&other.engine, ShopPlan::long_tailed(500, 1), 3).await.unwrap();
    for moment in Period::ALL.map(|period| other.now(period)) {
        let (key, expected) = (redis_key("all", moment), scores(&other.page("all", moment).await));
        assert!(!expected.is_empty());
        eventually(async || same(&key, &redis.board(&key), &expected)).await;
    }
    other.engine.undo_import("tester", import.number).await.unwrap();
    instance.check_redis(&redis, &Reference::default()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn reads_stay_right_through_each_redis_outage_and_boards_return() {
    let (store, mut redis) = (Store::sqlite(), TestRedis::start().await);
    let (instance, mut reference) = (store.serve(&redis).await, Reference::default());
    send_more(&store, &instance, &mut reference, 40).await;
    instance.check_redis(&redis, &reference).await;

    for outage in ["flushed", "evicted", "trimmed", "killed", "hung", "full"] {
        match outage {
            "flushed" => redis.run(&["FLUSHALL"]),
            "evicted" => {
                redis.run(&["DEL", "ranking:all:20260410", "{ranking:all:week:20260410}:marker"])
            }
            "trimmed" => redis.run(&["ZREMRANGEBYRANK", "ranking:all:20260410", "-3", "-1"]),
            "killed" => drop(redis.process.end("KILL")),
            "hung" => redis.process.signal("STOP"),
            _ => redis.run(&["CONFIG", "SET", "maxmemory", "100kb"]),
        }
        instance.check(&reference).await;
        send_more(&store, &instance, &mut reference, 3).await;
        let (today, zone) = (instance.now(Period::Day), instance.engine.zone());
        let [before, after] =
            [&reference.events[..reference.events.len() - 1500], &reference.events]
                .map(|events| Reference::of(events).board(&zone, &Formula::DEFAULT, today));
        eventually(async || {
            let page = instance.page("all", today).await;
            assert!(
                page.total >= before.len().min(after.len()) - 50,
                "{outage}: a partial board was served"
            );
            same(outage, &scores(&page), &after)
        })
        .await;

        let spec = instance.engine.whole_spec(Formula::DEFAULT, today);
        let preview = instance
            .lab
            .preview(PreviewRequest { scratch: None, ranking: "all".to_owned(), spec, top: 5 })
            .await
            .unwrap();
        assert_eq!(preview.movements[4].score, after[4].1);
        if matches!(outage, "killed" | "hung" | "full") {
            assert!(preview.redis_problem.is_some(), "{outage}");
        }
        match outage {
            "killed" => redis.restart().await,
            "hung" => redis.process.signal("CONT"),
            "full" => redis.run(&["CONFIG", "SET", "maxmemory", "0"]),
            _ => {}
        }
        instance.check_redis(&redis, &reference).await;
    }
}

async fn the_next_instance_takes_over_the_boards(store: Store) {
    let redis = TestRedis::start().await;
    let (first, mut reference) = (store.serve(&redis).await, Reference::default());
    send_more(&store, &first, &mut reference, 30).await;
    first.check_redis(&redis, &reference).await;
    let second = store.serve(&redis).await;
    drop(first);
    send_more(&store, &second, &mut reference, 30).await;
    second.check_redis(&redis, &reference).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_generated_shop_never_overwrites_a_real_shops_boards() {
    let (real, generated, redis) = (Store::sqlite(), Store::sqlite(), TestRedis::start().await);
    let (instance, mut reference) = (real.serve(&redis).await, Reference::default());
    send_more(&real, &instance, &mut reference, 3).await;
    instance.check_redis(&redis, &reference).await;
    let (today, expected) = (instance.now(Period::Day), redis.board("ranking:all:20260410"));
    drop(instance);
    demo::generate(&generated.open().await.engine, ShopPlan::long_tailed(100, 1), 2).await.unwrap();
    let demo = generated.serve(&redis).await;
    // By now the real shop's silence would let any other store take its keys.
    let seen = |key| redis.run::<i64>(&["HGET", key, "seen"]);
    eventually(async || {
        let silence = redis.run::<(i64, i64)>(&["TIME"]).0 - seen("{ranking:all:20260410}:marker");
        (silence > 5).then_some(()).ok_or(format!("silent for long: {silence}"))
    })
    .await;
    demo.await_redis_problem("Another store is using the same Redis keys").await;
    assert_eq!(redis.board("ranking:all:20260410"), expected);
    let page = demo.page("all", today).await;
    assert!(!page.from_redis && page.items[0].name.is_some());
}

#[tokio::test]
async fn a_ranking_keeps_only_the_periods_and_depth_that_it_chose() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let (instance, mut reference) = (store.serve(&redis).await, Reference::default());
    let (engine, today) = (&instance.engine, instance.now(Period::Day));
    send_more(&store, &instance, &mut reference, 30).await;
    instance.check_redis(&redis, &reference).await;
    let plan = BoardPlan { periods: vec![Period::Day], depth: Some(50) };
    engine.plan_boards("tester", "all", plan.clone()).await.unwrap();

    let pinned = r#"{"rules": [{"type": "pin", "position": 3, "product_id": "900"}]}"#;
    for step in 0..6 {
        send_more(&store, &instance, &mut reference, 0).await;
        if step == 2 {
            let leader = scores(&instance.page("all", today).await).remove(0).0;
            engine.hide("tester", &leader, true).await.unwrap();
            reference.excluded.push(leader.parse().unwrap());
        } else if step == 4 {
            instance.publish("all", formula(pinned)).await;
        }
        if step < 4 {
            instance.check(&reference).await;
        }
        eventually(async || {
            let (served, kept) =
                (scores(&instance.page("all", today).await), redis.board(&redis_key("all", today)));
            // A pin has given the first three other scores.
            same("the top", &kept[3.min(kept.len())..].to_vec(), &served[3..50].to_vec())?;
            let others: Vec<String> = redis.run(&["KEYS", "ranking:all:[hwm]*"]);
            let is_same = kept.iter().zip(&served).all(|(kept, served)| kept.0 == served.0);
            (is_same && others.is_empty()).then_some(()).ok_or(format!("{others:?} are gone"))
        })
        .await;
    }

    instance.publish("all", Formula::DEFAULT).await;
    engine.plan_boards("tester", "all", BoardPlan::default()).await.unwrap();
    instance.check_redis(&redis, &reference).await;

    instance.publish("other", Formula::DEFAULT).await;
    engine.plan_boards("tester", "other", plan.clone()).await.unwrap();
    engine.remove_ranking("tester", "other").await.unwrap();
    assert_eq!(engine.settings().board_plan("other"), BoardPlan::default());
    assert!(matches!(engine.plan_boards("tester", "other", plan).await, Err(Error::NotFound(_))));
}

#[tokio::test]
async fn caches_too_small_for_one_board_give_the_same_rankings() {
    let (mut store, redis) = (Store::sqlite(), TestRedis::start().await);
    store.options.memory = Some(20_000);
    let (instance, mut reference) = (store.serve(&redis).await, Reference::default());
    let without_redis = store.open().await;
    for hours in [60, 0] {
        send_more(&store, &instance, &mut reference, hours).await;
        instance.tidy().await;
        without_redis.check(&reference).await;
        instance.check_redis(&redis, &reference).await;
    }
}
