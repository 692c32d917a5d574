//! Midnights, daylight saving and publishes, under a reader that never stops.

use std::cell::Cell;

use engine::*;
use scoring::{Day, Formula, Moment, Period};
use testing::{TestRedis, eventually};

use crate::{fixture::*, reference::*};

/// Runs `change` while polling the current boards, through the API and straight from Redis.
/// Each answer must be a whole board under one of `formulas`.
async fn poll_through(
    instance: &Instance,
    redis: &TestRedis,
    reference: &Reference,
    formulas: &[Formula],
    change: impl Future<Output = ()>,
) {
    let done = Cell::new(false);
    let poll = async {
        while !done.get() {
            for moment in Period::ALL.map(|period| instance.now(period)) {
                let (page, mirrored) =
                    (instance.page("all", moment).await, redis.board(&redis_key("all", moment)));
                let boards: Vec<Scores> = formulas
                    .iter()
                    .map(|it| reference.board(&instance.engine.zone(), it, moment))
                    .collect();
                assert_eq!(
                    scores(&page),
                    boards[(page.formula_version.unwrap() as usize - 1) % boards.len()]
                );
                assert!(!mirrored.is_empty() && boards.contains(&mirrored), "{moment:?} in Redis");
            }
        }
    };
    tokio::join!(poll, async {
        change.await;
        done.set(true);
    });
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_last_second_of_a_day_counts_for_it_and_carries_over() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    store.options.clock.set(time("2026-04-11T00:00:01+09:00"));
    let instance = store.serve(&redis).await;
    instance.check_redis(&redis, &Reference::default()).await;
    instance.send(&[Sent::view(1, time("2026-04-10T14:59:59Z"))]).await;
    for (key, score) in
        [("20260410", 0.1), ("20260411", 0.01), ("hour:2026041023", 0.1), ("hour:2026041100", 0.01)]
    {
        eventually(async || {
            same(key, &redis.board(&format!("ranking:all:{key}")), &vec![("1".to_owned(), score)])
        })
        .await;
    }
    let item = instance
        .page("all", Moment::of_day("2026-04-11".parse::<Day>().unwrap()))
        .await
        .items
        .remove(0);
    assert_eq!((item.score, item.previous_rank), (0.01, Some(1)));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn boards_are_whole_through_midnight_and_daylight_saving() {
    for (zone, early, moments) in [
        (
            "Asia/Seoul",
            "2026-04-10T14:50:00Z",
            &["2026-04-10T14:59:54Z", "2026-04-10T15:00:00Z"][..],
        ),
        ("Europe/London", "2026-03-29T00:50:00Z", &["2026-03-29T01:00:00Z"]),
        (
            "Europe/London",
            "2026-10-25T00:50:00Z",
            &["2026-10-25T01:00:00Z", "2026-10-25T01:50:00Z", "2026-10-25T02:00:00Z"],
        ),
        // Here the clocks skip midnight itself.
        ("America/Santiago", "2026-09-06T03:50:00Z", &["2026-09-06T04:00:00Z"]),
    ] {
        let (mut store, redis) = (Store::sqlite(), TestRedis::start().await);
        store.options.zone = Some(Zone::named(zone).unwrap());
        store.options.clock.set(time(early));
        let instance = store.serve(&redis).await;
        instance.check_redis(&redis, &Reference::default()).await;
        // These arrive after the next boards were built, so those must be kept current.
        let reference = Reference::of(&traffic(1, 1200, 900, store.now(), 26));
        instance.send(&reference.events).await;
        instance.check_redis(&redis, &reference).await;
        poll_through(&instance, &redis, &reference, &[Formula::DEFAULT], async {
            for moment in moments {
                store.options.clock.set(time(moment));
                tokio::time::sleep(std::time::Duration::from_millis(400)).await;
                instance.check_redis(&redis, &reference).await;
            }
        })
        .await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn boards_are_whole_and_of_one_formula_through_publishes() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let instance = store.serve(&redis).await;
    let reference = Reference::of(&traffic(1, 2500, 2000, store.now(), 26));
    instance.send(&reference.events).await;
    instance.check_redis(&redis, &reference).await;
    let formulas = [Formula::DEFAULT, formula(r#"{"mode": "linear", "carry": 0.8}"#)];
    poll_through(&instance, &redis, &reference, &formulas, async {
        for round in 1..=4 {
            instance.publish("all", formulas[round % 2].clone()).await;
            if round != 2 {
                instance.check_redis(&redis, &reference).await;
            }
        }
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_server_that_was_off_catches_up_and_expired_days_come_from_the_store() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let (reference, before) =
        (Reference::of(&traffic(1, 500, 100, store.now(), 26)), store.open().await);
    before.send(&reference.events).await;
    let day = before.now(Period::Day);
    store.pass_hours(13);
    let instance = store.serve(&redis).await;
    instance.check_redis(&redis, &reference).await;

    store.pass_hours(24);
    instance.check_redis(&redis, &reference).await;
    assert_eq!(redis.board("ranking:all:20260410"), []);
    assert_eq!(
        scores(&instance.page("all", day).await),
        reference.board(&instance.engine.zone(), &Formula::DEFAULT, day)
    );
}
