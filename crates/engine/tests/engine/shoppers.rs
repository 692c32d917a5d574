//! Repeats, traced cancels, variants, money and the shop's own signals, from live events.

use engine::*;
use jiff::{SignedDuration, Timestamp};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use scoring::{AgeBand, Audience, EventType, Formula, Gender, Period};
use serde_json::json;
use testing::TestRedis;

use crate::{fixture::*, reference::*};

on_both_stores!(any_batching_restart_and_void_gives_the_reference);

const WOMEN_20S: Audience = Audience { gender: Some(Gender::Female), age: Some(AgeBand::Twenties) };

/// Few shoppers and products, so that most events have others like them.
fn close_knit(seed: u64, now: Timestamp) -> Vec<Sent> {
    let (mut rng, mut events) =
        (Xoshiro256PlusPlus::seed_from_u64(seed), traffic(seed, 900, 9, now, 70));
    for event in &mut events {
        event.user = ["", "ann", "bob", "cho"][rng.random_range(0..4)].to_owned();
        event.audience =
            [Audience::ALL, WOMEN_20S, Audience { age: None, ..WOMEN_20S }][rng.random_range(0..3)];
        event.order = rng.random_bool(0.5).then(|| rng.random_range(0..40));
        match (event.kind, rng.random_range(0..6)) {
            (EventType::View, 0) => event.kind = EventType::Own(share()),
            (EventType::Cancel, 0) => {
                event.ordered_at = Some(event.at - SignedDuration::from_hours(20))
            }
            (EventType::Cancel, 1) if event.order.is_some() => event.product = WHOLE,
            _ => {}
        }
    }
    events.shuffle(&mut rng);
    events
}

async fn check_all(instance: &Instance, reference: &Reference) {
    instance.check(reference).await;
    let (engine, reference) =
        (&instance.engine, Reference { audience: WOMEN_20S, ..reference.clone() });
    for moment in [Period::Day, Period::Hour].map(|period| instance.now(period)) {
        let query = BoardQuery {
            segment: Segment { category: None, audience: WOMEN_20S },
            ..BoardQuery::live("all", moment)
        };
        let expected = reference.board(
            &engine.zone(),
            &engine.settings().live("all").unwrap().formula,
            moment,
        );
        same(
            "women in their 20s",
            &scores(&instance.rankings.page(&query, 1, 99).await.unwrap()),
            &expected,
        )
        .unwrap();
    }
}

fn variant_of(parent: &str) -> ProductPatch {
    ProductPatch { parent_id: Some(parent.to_owned()), ..ProductPatch::default() }
}

async fn declare_share(engine: &Engine) {
    engine
        .change_shop("tester", ShopChange { signals: Some(vec![share()]), ..Default::default() })
        .await
        .unwrap();
}

async fn any_batching_restart_and_void_gives_the_reference(store: Store) {
    let mut instances = [store.open().await, store.open().await];
    declare_share(&instances[0].engine).await;
    instances[0].publish("all", formula(r#"{"weights": {"share": -0.15}, "carry": 0.5}"#)).await;
    instances[0]
        .publish(
            "money",
            formula(r#"{"mode": "linear", "repeats": "all", "weights": {"like": -9}}"#),
        )
        .await;
    instances[0]
        .publish("lines", formula(r#"{"mode": "count", "weights": {"share": 2}, "carry": 1}"#))
        .await;
    let parents = [(1, 0), (2, 0), (7, 50)];
    let variants =
        parents.map(|(variant, parent)| (variant.to_string(), variant_of(&parent.to_string())));
    instances[0].engine.update_products(variants.into()).await.unwrap();
    instances[1].engine.refresh().await.unwrap();

    let (mut rng, start) = (Xoshiro256PlusPlus::seed_from_u64(5), store.now());
    let (mut events, mut sent) = (close_knit(1, start), Vec::new());
    let mut voids: Vec<(i64, VoidScope)> = Vec::new();
    for round in 0.. {
        if events.is_empty() {
            break;
        }
        let batch = events.split_off(events.len().saturating_sub(rng.random_range(1..70)));
        let instance = &instances[rng.random_range(0..2)];
        assert_eq!(instance.send(&batch).await.accepted, batch.len());
        sent.extend(batch);
        let from = start - SignedDuration::from_mins(rng.random_range(0..4000));
        match round % 8 {
            0 | 3 | 5 => {
                let scope = VoidScope {
                    user_id: (round % 8 != 3).then(|| ["ann", "bob"][round % 2].to_owned()),
                    user_ids: if round == 3 {
                        vec![String::new(), "cho".to_owned()]
                    } else {
                        Vec::new()
                    },
                    product_id: (round % 8 != 0).then(|| "0".to_owned()),
                    from,
                    to: from + SignedDuration::from_mins(rng.random_range(1..2000)),
                    note: String::new(),
                };
                voids
                    .push((instance.engine.void("tester", scope.clone()).await.unwrap().id, scope));
            }
            1 => instance.tidy().await,
            // Long enough for what is recent to be sealed by the next commit.
            2 if round < 24 => store.pass_hours(7),
            4 => instances[round / 8 % 2] = store.open().await,
            _ if voids.is_empty() => {}
            _ => instance
                .engine
                .reverse_void("tester", voids.remove(rng.random_range(0..voids.len())).0)
                .await
                .unwrap(),
        }
        instances[0].engine.refresh().await.unwrap();
        instances[0].engine.finish_jobs().await.unwrap();
        let is_void = |it: &Sent| {
            voids.iter().any(|(_, void)| {
                (void.from..void.to).contains(&it.at)
                    && void.user_id.as_ref().is_none_or(|user| *user == it.user)
                    && (void.user_ids.is_empty() || void.user_ids.contains(&it.user))
                    && void.product_id.as_ref().is_none_or(|id| *id == it.product.to_string())
            })
        };
        let counting = sent.iter().filter(|it| !is_void(it)).cloned().collect();
        check_all(
            &instances[round % 2],
            &Reference { events: counting, parents: parents.into(), ..Default::default() },
        )
        .await;
    }
    assert!(store.count("runs").await > 3, "older events were looked up in the store");

    // An erased shopper's void can still be reversed exactly.
    let scope = VoidScope {
        user_id: Some("ann".to_owned()),
        product_id: None,
        from: Timestamp::UNIX_EPOCH,
        to: start,
        ..voids[0].1.clone()
    };
    voids.push((
        instances[0]
            .engine
            .void("tester", VoidScope { user_ids: Vec::new(), ..scope.clone() })
            .await
            .unwrap()
            .id,
        scope,
    ));
    instances[1].engine.erase_shopper("tester", "ann").await.unwrap();
    let restarted = store.open().await;
    for (id, _) in voids {
        restarted.engine.reverse_void("tester", id).await.unwrap();
    }
    restarted.engine.finish_jobs().await.unwrap();
    check_all(
        &instances[0],
        &Reference { events: sent, parents: parents.into(), ..Default::default() },
    )
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn redis_follows_variants_as_they_are_linked_hidden_and_sold_out() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let instance = store.serve(&redis).await;
    let (engine, mut reference) =
        (&instance.engine, Reference::of(&traffic(3, 600, 9, store.now(), 50)));
    let put =
        async |id: &str, patch| engine.update_products(vec![(id.to_owned(), patch)]).await.unwrap();
    instance.send(&reference.events).await;
    instance.check_redis(&redis, &reference).await;

    for (variant, parent) in [(1, 70), (2, 70), (3, 0), (1, 0)] {
        put(&variant.to_string(), variant_of(&parent.to_string())).await;
        reference.parents.insert(variant, parent);
        instance.check_redis(&redis, &reference).await;
    }
    let places = instance
        .rankings
        .places(&BoardQuery::live("all", instance.now(Period::Day)), &["0", "3"])
        .await
        .unwrap();
    assert_eq!((places[0].rank, places[1].rank, &*places[1].product_id), (Some(1), Some(1), "3"));

    let more = traffic(4, 100, 9, store.now(), 2);
    instance.send(&more).await;
    reference.events.extend(more);
    engine.hide("tester", "3", true).await.unwrap();
    put("2", ProductPatch { available: Some(false), ..ProductPatch::default() }).await;
    put("1", ProductPatch { available: Some(false), ..ProductPatch::default() }).await;
    // 70 has only a sold-out variant. 0 still has one, so the events of its other count.
    reference.excluded = vec![3, 70];
    instance.check_redis(&redis, &reference).await;

    put("1", variant_of("")).await;
    reference.parents.remove(&1);
    reference.excluded.push(1);
    instance.check_redis(&redis, &reference).await;
}

#[tokio::test]
async fn a_parent_shows_what_its_variants_have_and_is_in_every_level_of_its_categories() {
    let store = Store::sqlite();
    let instance = store.open().await;
    let size = |id: &str, price, available| {
        let categories = Some(category_lines(["Jewellery > Rings", "Sale"]));
        let patch = ProductPatch {
            name: Some(format!("Ring {id}")),
            price: Some(price),
            available,
            categories,
            ..variant_of("ring")
        };
        (id.to_owned(), patch)
    };
    let sizes = vec![size("r6", 50.0, Some(false)), size("r7", 80.0, None), size("r8", 70.0, None)];
    instance.engine.update_products(sizes).await.unwrap();
    instance.post(json!([{"type": "view", "product_id": "r6", "timestamp": store.now()}])).await;
    for (category, total) in
        [("Jewellery", 1), ("Jewellery > Rings", 1), ("Sale", 1), ("Rings", 0), ("Jewel", 0)]
    {
        let segment = Segment { category: Some(category.to_owned()), ..Segment::default() };
        let query = BoardQuery { segment, ..BoardQuery::live("all", instance.now(Period::Day)) };
        assert_eq!(instance.rankings.page(&query, 1, 9).await.unwrap().total, total, "{category}");
    }
    let ring = instance.page("all", instance.now(Period::Day)).await.items.remove(0);
    assert_eq!(
        (&*ring.product_id, ring.name.as_deref(), ring.price),
        ("ring", Some("Ring r7"), Some(70.0))
    );
}

#[tokio::test]
async fn amounts_are_converted_on_entry_or_rejected() {
    let store = Store::sqlite();
    let instance = store.open().await;
    instance.publish("all", formula(r#"{"mode": "linear", "weights": {"order": 1}}"#)).await;
    let order = |id: &str, more: serde_json::Value| {
        let mut event =
            json!({"event_id": id, "type": "order", "product_id": id, "timestamp": store.now()});
        event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        event
    };
    let events = json!([
        order("SOFA", json!({"amount": 900, "price": 1000, "currency": "usd"})),
        order("PINS", json!({"price": 10, "qty": 50, "test": true})),
        order("PEN", json!({"price": 1500, "currency": "JPY"})),
    ]);
    let receipt = instance.post(events.clone()).await;
    assert_eq!(
        (receipt.accepted, Vec::from_iter(receipt.unknown_fields)),
        (2, vec!["qty".to_owned(), "test".to_owned()])
    );
    assert!(
        receipt.rejected[0].index == 2 && receipt.rejected[0].reason.contains("no rate for JPY")
    );

    let change = async |json| {
        instance.engine.change_shop("tester", serde_json::from_value(json).unwrap()).await
    };
    assert!(matches!(change(json!({"currency": "EUR"})).await, Err(Error::Conflict(_))));
    change(json!({"rates": {"JPY": 0.01}})).await.unwrap();
    assert_eq!(instance.post(events).await.accepted, 1);
    instance.engine.exact_snapshot().await.unwrap();
    let page = instance.page("all", instance.now(Period::Day)).await;
    assert_eq!(
        scores(&page),
        [("SOFA", 900.0), ("PEN", 15.0), ("PINS", 10.0)].map(|(id, it)| (id.to_owned(), it))
    );
    assert_eq!(page.currency, "USD".parse().ok());
}

#[tokio::test]
async fn a_signal_must_be_declared_and_cannot_go_while_it_is_served() {
    let store = Store::sqlite();
    let instance = store.open().await;
    let event = json!([{"type": "share", "product_id": 1, "timestamp": store.now()}]);
    assert!(instance.post(event.clone()).await.rejected[0].reason.contains("is not an event type"));
    declare_share(&instance.engine).await;
    assert_eq!(instance.post(event).await.accepted, 1);
    instance.publish("all", formula(r#"{"weights": {"share": 1}}"#)).await;
    let remove = || ShopChange { signals: Some(Vec::new()), ..ShopChange::default() };
    assert!(matches!(
        instance.engine.change_shop("tester", remove()).await,
        Err(Error::Conflict(_))
    ));
    instance.publish("all", Formula::DEFAULT).await;
    instance.engine.change_shop("tester", remove()).await.unwrap();
}

#[tokio::test]
async fn tuning_finds_that_a_signal_is_bad_news() {
    let store = Store::sqlite();
    let (instance, mut rng) = (store.open().await, Xoshiro256PlusPlus::seed_from_u64(2));
    declare_share(&instance.engine).await;
    // What is looked at sells the next day, unless it was also reported.
    let mut events = Vec::new();
    for day in 2..32 {
        let at = store.now() - SignedDuration::from_hours(24 * day);
        for number in 0..12 {
            let look = Sent::view(rng.random_range(0..2000), at);
            events.extend(vec![look.clone(); 5]);
            events.push(match number % 2 {
                0 => Sent { kind: EventType::Own(share()), ..look },
                _ => {
                    Sent { kind: EventType::Order, at: at + SignedDuration::from_hours(24), ..look }
                }
            });
        }
    }
    instance.send(&events).await;
    let study =
        instance.engine.study(instance.engine.exact_snapshot().await.unwrap(), Segment::default());
    let tuning = study
        .await
        .unwrap()
        .tune(Formula::DEFAULT, analysis::Trial { top: 6, ..Default::default() }, |_| {})
        .await
        .unwrap();
    assert!(
        tuning.is_better() && tuning.formula.weights[scoring::Signal::Own(share())] < 0.0,
        "{tuning:?}"
    );
}
