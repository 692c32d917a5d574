use std::collections::BTreeMap;

use engine::*;
use jiff::SignedDuration;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use scoring::{Audience, EventType, Formula, Period, experiment::*};
use serde_json::{Value, json};
use testing::{TestRedis, eventually};

use crate::{fixture::*, reference::*};

on_both_stores!(
    results_equal_a_naive_count_whatever_the_order_and_the_voids,
    results_outlive_the_raw_events_and_the_users,
    users_who_share_a_row_are_counted_and_erased_apart,
);

fn plan() -> Plan {
    serde_json::from_value(json!({
        "name": "trial", "metric": "conversion", "traffic": 80,
        "arms": [
            {"name": "control", "formula": {}, "weight": 500},
            {"name": "money", "formula": {"mode": "linear"}, "weight": 500},
        ],
    }))
    .unwrap()
}

/// By arm: users, impressions, clicks, buyers and revenue.
fn naive(events: &[Sent], started: jiff::Timestamp) -> [[f64; 5]; 2] {
    of_booked(&Reference::of(events).booked(), started)
}

fn of_booked(events: &[Sent], started: jiff::Timestamp) -> [[f64; 5]; 2] {
    let mut by_user = BTreeMap::<&str, Vec<&Sent>>::new();
    for event in events.iter().filter(|event| event.at >= started) {
        by_user.entry(&event.user).or_default().push(event);
    }
    let mut arms = [[0.0; 5]; 2];
    for (user, events) in by_user {
        let shown =
            events.iter().filter(|it| it.kind == EventType::Impression).map(|it| it.at).min();
        let (Some(arm), Some(shown)) = (plan().assign(&[0, 1], user, Audience::ALL), shown) else {
            continue;
        };
        let later = |kind| events.iter().filter(move |it| it.kind == kind && it.at >= shown);
        let count = |kind| later(kind).count() as f64;
        let amount = |kind| later(kind).map(|it| it.price.unwrap() * it.quantity).sum::<f64>();
        let revenue = (amount(EventType::Order) - amount(EventType::Cancel)).max(0.0);
        let is_traced = |cancel: &&&Sent| {
            later(EventType::Order).any(|it| (it.at, it.product) == (cancel.at, cancel.product))
        };
        let refunds =
            later(EventType::Cancel).filter(is_traced).map(|it| it.price.unwrap() * it.quantity);
        let bought = f64::from(amount(EventType::Order) > refunds.sum());
        let own = [1.0, count(EventType::Impression), count(EventType::Click), bought, revenue];
        arms[arm].iter_mut().zip(own).for_each(|(sum, more)| *sum += more);
    }
    arms
}

async fn found(instance: &Instance) -> [[f64; 5]; 2] {
    instance.engine.refresh().await.unwrap();
    let arms = instance.engine.results("trial").await.unwrap().analysis.arms;
    [&arms[0], &arms[1]].map(|arm| {
        let [users, shown, clicks, buyers] =
            [arm.users, arm.impressions, arm.clicks, arm.buyers].map(|it| it as f64);
        [users, shown, clicks, buyers, (arm.revenue.value * users).round()]
    })
}

async fn tend(instance: &Instance) {
    instance.engine.tend_experiments(&Retention::default()).await.unwrap();
}

fn visits(store: &Store, count: usize, users: u32) -> Vec<Sent> {
    use EventType::*;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(count as u64);
    let mut events = traffic(count as u64, count, 30, store.now(), 60);
    for event in &mut events {
        event.kind = [Impression, Impression, Impression, Click, Order, Order, Cancel, View]
            [rng.random_range(0..8)];
        event.user = format!("user-{}", rng.random_range(0..users));
        event.price = Some(rng.random_range(1..500).into());
    }
    events.shuffle(&mut rng);
    events
}

async fn results_equal_a_naive_count_whatever_the_order_and_the_voids(store: Store) {
    let (one, other) = (store.open().await, store.open().await);
    let started = one.engine.start_experiment("tester", plan()).await.unwrap().started_at;
    store.pass_hours(48);
    // More users than one step takes, and more commits than one page.
    let mut events = visits(&store, 24_000, 6000);
    for (number, some) in events.chunks(600).enumerate() {
        one.send(some).await;
        if number == 3 {
            assert_eq!(found(&other).await, naive(&events[..2400], started));
        }
    }
    let expected = naive(&events, started);
    assert!(expected.iter().flatten().all(|&sum| sum > 100.0));
    assert_eq!(tokio::join!(found(&one), found(&other)), (expected, expected));

    let scope = |user_id, product_id| VoidScope {
        user_ids: Vec::new(),
        user_id,
        product_id,
        from: started,
        to: store.now() + SignedDuration::from_hours(1),
        note: String::new(),
    };
    let bot = events
        .iter()
        .find(|it| plan().assign(&[0, 1], &it.user, Audience::ALL).is_some())
        .unwrap()
        .user
        .clone();
    one.engine.void("tester", scope(Some(bot.clone()), None)).await.unwrap();
    let void = one.engine.void("tester", scope(None, Some("0".to_owned()))).await.unwrap();
    one.send(&[Sent {
        kind: EventType::Impression,
        user: bot.clone(),
        ..Sent::view(1, store.now())
    }])
    .await;
    events.retain(|it| it.user != bot);
    let without_product: Vec<Sent> = events.iter().filter(|it| it.product != 0).cloned().collect();
    assert_eq!(found(&other).await, naive(&without_product, started));
    one.engine.reverse_void("tester", void.id).await.unwrap();
    assert_eq!(found(&store.open().await).await, naive(&events, started));
}

async fn results_outlive_the_raw_events_and_the_users(store: Store) {
    let instance = store.open().await;
    let started = instance.engine.start_experiment("tester", plan()).await.unwrap().started_at;
    tend(&instance).await;
    store.pass_hours(60);
    let events = visits(&store, 1000, 300);
    instance.send(&events).await;
    store.pass_hours(24 * 40);
    for are_counted in [false, true] {
        instance.tidy().await;
        let mut raw = 0;
        instance.engine.scan_events(started, store.now(), |_| raw += 1).await.unwrap();
        assert_eq!(raw == 0, are_counted, "raw events stay until they are counted");
        tend(&instance).await;
    }

    // Orders by users whose exposure is no longer in the log; then some that arrive after the stop.
    let instance = store.open().await;
    let [before, late, too_late] = [1001, 1002, 1003].map(|count| visits(&store, count, 300));
    instance.send(&before).await;
    instance.engine.stop_experiment("tester", "trial").await.unwrap();
    let stopped = store.now();
    store.pass_hours(100);
    let after = visits(&store, 1004, 300);
    instance.send(&[late.clone(), after.clone()].concat()).await;
    // A return after the stop still comes off its order.
    let mut booked = Reference::of(&[events, before, late, after].concat()).booked();
    booked.retain(|it| it.at <= stopped);
    let expected = of_booked(&booked, started);
    assert_eq!(found(&instance).await, expected);

    let users = async || store.count("experiment_shards").await;
    tend(&instance).await;
    assert!((250..=300).contains(&users().await));
    store.pass_hours(24 * i64::from(Retention::default().experiment_data));
    tend(&instance).await;
    instance.send(&too_late).await;
    assert_eq!((users().await, found(&store.open().await).await), (0, expected));
    assert!(instance.engine.results("trial").await.unwrap().is_final);
}

async fn users_who_share_a_row_are_counted_and_erased_apart(store: Store) {
    let instance = store.open().await;
    instance.engine.start_experiment("tester", Plan { traffic: 100, ..plan() }).await.unwrap();
    let everyone = async |kind: &str| {
        let event = |user| json!({"type": kind, "product_id": 1, "timestamp": store.now(), "user_id": format!("u{user}")});
        instance.post((0..30_000).map(event).collect()).await;
        let [control, other] = found(&instance).await;
        [0, 2].map(|column| control[column] + other[column])
    };
    assert_eq!(everyone("impression").await, [30_000.0, 0.0]);
    for user in ["u1", "u2", "u3"] {
        instance.engine.erase_shopper("tester", user).await.unwrap();
    }
    instance.engine.finish_jobs().await.unwrap();
    // Nothing says any more that those three were shown an arm.
    assert_eq!(everyone("click").await, [30_000.0, 29_997.0]);
}

#[tokio::test]
async fn an_arm_that_the_shop_names_goes_before_the_hash() {
    let store = Store::sqlite();
    let instance = store.open().await;
    instance.engine.start_experiment("tester", Plan { traffic: 100, ..plan() }).await.unwrap();
    let event = |kind: &str, user: &str, shown: Option<(&str, &str)>| -> Value {
        let (experiment, arm) = shown.unzip();
        json!({"type": kind, "product_id": 1, "timestamp": store.now(), "user_id": user, "experiment": experiment, "arm": arm})
    };
    let mut events = vec![
        event("impression", "", None),
        event("impression", "elsewhere", Some(("other", "money"))),
    ];
    for user in ["a", "b", "c", "d", "e", "f"] {
        let named = event("impression", user, Some(("trial", "money")));
        events.extend([event("click", user, None), event("impression", user, None), named]);
    }
    events.push(event("impression", "a", Some(("trial", "control"))));
    instance.post(events.into()).await;
    assert_eq!(found(&instance).await, [[0.0; 5], [5.0, 10.0, 5.0, 0.0, 0.0]]);
    assert_eq!(instance.engine.results("trial").await.unwrap().ledger.mixed_users, 1);
    assert_eq!(instance.page("all", instance.now(Period::Day)).await.total, 0, "none of it scores");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn each_arm_has_live_boards_until_one_is_published() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let (instance, mut reference) = (store.serve(&redis).await, Reference::default());
    let (engine, today) = (&instance.engine, instance.now(Period::Day));
    engine.start_experiment("tester", plan()).await.unwrap();
    let query = BoardQuery::live("all", today);
    for seed in 0..2 {
        let events = traffic(seed, 500, 100, store.now(), 30);
        instance.send(&events).await;
        reference.events.extend(events);
        for Arm { name, formula, .. } in plan().arms {
            let key = format!("ranking:all:experiment:trial:{name}:20260410");
            let expected = reference.board(&engine.zone(), &formula, today);
            let arm = engine
                .settings()
                .arm_for("all", Visitor { arm: Some(&name), ..Visitor::default() })
                .unwrap();
            eventually(async || {
                same(&key, &redis.board(&key), &expected)?;
                let page = instance
                    .rankings
                    .page(&BoardQuery { arm: arm.clone(), ..query.clone() }, 1, 1000)
                    .await
                    .unwrap();
                same("the page", &scores(&page), &expected)?;
                page.from_redis.then_some(()).ok_or(format!("{key} is read from Redis"))
            })
            .await;
        }
    }

    instance.publish("all", Formula { carry: 0.5, ..Formula::DEFAULT }).await;
    assert!(matches!(
        engine.publish_arm("tester", "trial", "money", 1).await,
        Err(Error::Conflict(_))
    ));
    assert!(engine.settings().running_experiment("all").is_some(), "a refusal stops nothing");
    assert_eq!(engine.publish_arm("tester", "trial", "money", 2).await.unwrap(), 3);
    assert_eq!(engine.settings().live("all").unwrap().formula, plan().arms[1].formula);
    instance.check_redis(&redis, &reference).await;
    eventually(async || {
        let left: Vec<String> = redis.run(&["KEYS", "*experiment*"]);
        left.is_empty().then_some(()).ok_or(format!("{left:?} are gone"))
    })
    .await;
}

#[tokio::test]
async fn a_forgotten_experiment_stops_by_itself() {
    let store = Store::sqlite();
    let instance = store.open().await;
    instance.engine.start_experiment("tester", plan()).await.unwrap();
    for (days, is_running) in [(179, true), (2, false)] {
        store.pass_hours(24 * days);
        tend(&instance).await;
        assert_eq!(instance.engine.settings().running_experiment("all").is_some(), is_running);
    }
}

#[tokio::test]
async fn an_arm_counts_without_its_experiment_and_a_mistyped_one_is_reported() {
    let store = Store::sqlite();
    let instance = store.open().await;
    instance.engine.start_experiment("tester", Plan { traffic: 100, ..plan() }).await.unwrap();
    let shown = |user: String, experiment: Option<&str>, arm: Option<&str>| -> Value {
        json!({"type": "impression", "product_id": 1, "timestamp": store.now(), "user_id": user, "experiment": experiment, "arm": arm})
    };
    let events = (0..10).flat_map(|number| {
        [
            shown(format!("bare-{number}"), None, Some("money")),
            shown(format!("typo-{number}"), Some("trial"), Some("Money")),
            shown(format!("outside-{number}"), Some("trial"), Some("disabled")),
            shown(format!("elsewhere-{number}"), Some("other"), None),
        ]
    });
    instance.post(events.collect()).await;
    assert_eq!(found(&instance).await, [[0.0; 5], [10.0, 10.0, 0.0, 0.0, 0.0]]);
    assert_eq!(instance.engine.results("trial").await.unwrap().ledger.stray_impressions, 10);
}

#[tokio::test]
async fn a_void_takes_back_an_unpriced_order_at_the_price_that_it_was_given() {
    let store = Store::sqlite();
    let instance = store.open().await;
    let engine = &instance.engine;
    let from = engine.start_experiment("tester", plan()).await.unwrap().started_at;
    let set_price =
        async |price| engine.update_products(vec![("mug".to_owned(), priced(price))]).await;
    set_price(10.0).await.unwrap();
    let event = |kind, product, price: Option<f64>| json!({"type": kind, "product_id": product, "price": price, "timestamp": store.now(), "user_id": "u", "experiment": "trial", "arm": "money"});
    let events = [
        event("impression", "rug", None),
        event("order", "mug", None),
        event("order", "rug", Some(50.0)),
    ];
    instance.post(json!(events)).await;
    let revenue = async || found(&instance).await[1][4];
    assert_eq!(revenue().await, 60.0);

    set_price(35.0).await.unwrap();
    let to = store.now() + SignedDuration::from_hours(1);
    let scope = json!({"product_id": "mug", "from": from, "to": to, "note": ""});
    let void = engine.void("tester", serde_json::from_value(scope).unwrap()).await.unwrap();
    assert_eq!(revenue().await, 50.0);
    engine.reverse_void("tester", void.id).await.unwrap();
    assert_eq!(revenue().await, 60.0);
}
