//! Cheats planted in generated shops.

use std::{collections::BTreeMap, sync::Arc};

use demo::{GeneratedShop, ShopPlan, Visit};
use engine::*;
use jiff::SignedDuration;
use rand::{RngExt, SeedableRng, distr::weighted::WeightedIndex, rngs::Xoshiro256PlusPlus};
use scoring::{Formula, Hour, Moment, Period};
use serde_json::{Value, json};

use crate::fixture::*;

/// Returns how many of the cheats were found, how many honest products were flagged, and of how many.
async fn plant_and_look(seed: u64) -> [usize; 3] {
    let store = Store::sqlite();
    store.pass_hours(10 + 24 * seed as i64);
    let (instance, mut rng) = (store.open().await, Xoshiro256PlusPlus::seed_from_u64(seed));
    let (engine, plan) =
        (&instance.engine, ShopPlan { products: 600, seed, top_views: 1500.0, ..ShopPlan::DEMO });
    let (shop, first_live) = (Arc::new(GeneratedShop::new(plan)), (engine.today() - 1).at(0));
    shop.import(engine, Hour(first_live.0 - 24 * 12)..=Hour(first_live.0 - 1), false)
        .await
        .unwrap();

    // Two days of honest shoppers, each day with a time sale. Some are new, and some unknown.
    let mut events = Vec::<Value>::new();
    for hour in (first_live.0..engine.this_hour().0).map(Hour) {
        let (views, start) = (shop.views_in(hour), engine.zone().start_of(hour));
        let popularity = WeightedIndex::new(&views).unwrap();
        for _ in 0..views.iter().sum::<f64>() as usize {
            let product = rng.sample(&popularity) as u32;
            let user = match rng.random_range(0..10) {
                0 => String::new(),
                1..4 => format!("new-{}", rng.random::<u32>()),
                _ => format!("regular-{}", rng.random_range(0..1500)),
            };
            let at = start + SignedDuration::from_secs(rng.random_range(0..3600));
            shop.play(
                Visit { product, hour, audience: Default::default() },
                &mut rng,
                |key, it| {
                    events.push(
                        json!({"type": it.kind(), "product_id": shop.id(key), "timestamp": at,
                    "user_id": user, "price": it.price(), "quantity": it.quantity()}),
                    );
                },
            );
        }
    }

    let mut planted = BTreeMap::new();
    for number in 0..12 {
        let id = shop.id(shop.at_place(130 + 30 * number + rng.random_range(0..30)));
        let start = store.now() - SignedDuration::from_mins(rng.random_range(240..1200));
        let (minutes, size) = (rng.random_range(10..200), rng.random_range(1..4));
        let mut send = |count, kind: &str, quantity, user: &dyn Fn(i32) -> String| {
            events.extend((0..count).map(|it| json!({"type": kind, "product_id": id, "user_id": user(it),
                "timestamp": start + SignedDuration::from_mins(minutes) / count * it, "price": 9000, "quantity": quantity})));
        };
        let reason = match number % 6 {
            0 | 3 => {
                send(8 * size, "order", 1, &|it| format!("friend-{number}-{}", it % size));
                Reason::FewShoppers
            }
            1 | 4 => {
                send(150 * size, "view", 1, &|it| {
                    if number % 6 == 1 { format!("bot-{number}-{it}") } else { String::new() }
                });
                Reason::Burst
            }
            _ => {
                send(10 * size, "order", 2, &|_| format!("seller-{number}"));
                send(size, "cancel", 10, &|_| format!("seller-{number}"));
                Reason::OrdersAndCancels
            }
        };
        planted.insert(id, reason);
    }
    assert_eq!(instance.post(events.into()).await.rejected, []);

    let moment = Moment::new(Period::Day, engine.this_hour());
    let snapshot = engine.exact_snapshot().await.unwrap();
    let found = engine.suspects(snapshot, Formula::DEFAULT, moment).await.unwrap().items;
    let (caught, honest): (Vec<_>, Vec<_>) =
        found.iter().partition(|it| planted.contains_key(&it.product_id));
    let right = caught.iter().filter(|it| planted[&it.product_id] == it.reason).count();

    // Each void leaves its product where the list said that it would be.
    for suspect in caught.iter().take(4) {
        let mut ids = Vec::new();
        for scope in suspect.voids.clone() {
            ids.push(engine.void("tester", scope).await.unwrap().id);
        }
        engine.finish_jobs().await.unwrap();
        let place = instance
            .rankings
            .places(&BoardQuery::live("all", moment), &[&suspect.product_id])
            .await
            .unwrap();
        assert_eq!(place[0].rank, suspect.rank_without, "{suspect:?}");
        for id in ids {
            engine.reverse_void("tester", id).await.unwrap();
        }
    }
    [right, honest.len(), SUSPECTS_TOP - planted.len()]
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn nine_in_ten_cheats_are_found_and_hardly_any_honest_product() {
    let seeds: u64 = std::env::var("SUSPECT_SHOPS").map_or(4, |count| count.parse().unwrap());
    let [mut found, mut flagged, mut honest] = [0; 3];
    for seed in 0..seeds {
        let [more_found, more_flagged, more_honest] = plant_and_look(seed).await;
        [found, flagged, honest] =
            [found + more_found, flagged + more_flagged, honest + more_honest];
    }
    println!(
        "found {found} of {} cheats, and flagged {flagged} of {honest} honest products",
        12 * seeds
    );
    assert!(10 * found as u64 >= 9 * 12 * seeds && 100 * flagged <= honest);
}
