//! Rules, filters and a rise, through the catalog, the API's reads and Redis.

use std::collections::BTreeSet;

use engine::*;
use jiff::SignedDuration;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use scoring::{Audience, EventType, Formula, Gender, Moment, Period};
use serde_json::json;
use testing::{TestRedis, eventually};

use crate::{
    fixture::*,
    reference::{shop::rules::*, *},
};

/// Over one page of the catalog's, so that only some of an answer is worked out again.
const SIZE: u32 = 300;
const WOMEN: Audience = Audience { gender: Some(Gender::Female), age: None };

struct Shelf {
    store: Store,
    instance: Instance,
    redis: TestRedis,
    reference: Reference,
    rng: Xoshiro256PlusPlus,
}

impl Shelf {
    /// Every product has had an event, some of them too long ago to score.
    async fn new(seed: u64) -> Self {
        let (store, redis) = (Store::sqlite(), TestRedis::start().await);
        let instance = store.serve(&redis).await;
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut shelf = Self { store, instance, redis, reference: Reference::default(), rng };
        let long_ago = shelf.store.now() - SignedDuration::from_hours(24 * 40);
        shelf
            .instance
            .send(&Vec::from_iter((0..SIZE).map(|product| Sent::view(product, long_ago))))
            .await;
        shelf.reference.parents =
            (0..SIZE).filter(|it| it % 10 == 9).map(|it| (it, (it * 4) % SIZE)).collect();
        let variant = |(variant, parent): (&u32, &u32)| {
            (
                variant.to_string(),
                ProductPatch { parent_id: Some(parent.to_string()), ..ProductPatch::default() },
            )
        };
        shelf
            .instance
            .engine
            .update_products(shelf.reference.parents.iter().map(variant).collect())
            .await
            .unwrap();
        shelf.describe((0..SIZE).filter(|it| it % 7 != 3).collect()).await;
        shelf.send(900).await;
        shelf
    }

    async fn send(&mut self, count: usize) {
        let mut events = traffic(self.rng.random(), count, SIZE, self.store.now(), 30);
        for event in &mut events {
            event.price = event.price.or(Some(5.0));
            event.audience =
                if event.user.ends_with(['1', '2', '3']) { WOMEN } else { Audience::ALL };
        }
        self.instance.send(&events).await;
        self.reference.events.extend(events);
    }

    /// Gives products new details, and sells a few out.
    async fn describe(&mut self, mut products: Vec<u32>) {
        products.retain(|product| !self.reference.parents.contains_key(product));
        let mut patches = Vec::new();
        for product in products {
            let mut details = Details::random(&mut self.rng, self.instance.engine.today());
            let known = self.reference.details.get(&product).and_then(|it| it.price);
            details.price = details.price.or(known);
            let is_available = self.rng.random_bool(0.9);
            let text = |text: Option<String>| Some(text.unwrap_or_default());
            let colours =
                Attribute::Texts(details.colours.iter().map(|&it| it.to_owned()).collect());
            let patch = ProductPatch {
                brand: text(details.brand.map(str::to_owned)),
                categories: Some(category_lines(details.categories.iter().copied())),
                price: details.price,
                released_at: text(details.released.map(|day| day.to_string())),
                available: Some(is_available),
                attributes: vec![
                    ("colour".to_owned(), colours),
                    (
                        "margin".to_owned(),
                        details.margin.map_or(Attribute::Removed, Attribute::Number),
                    ),
                ],
                ..ProductPatch::default()
            };
            patches.push((product.to_string(), patch));
            self.reference.details.insert(product, details);
            self.reference.excluded.retain(|&other| other != product);
            self.reference.excluded.extend((!is_available).then_some(product));
        }
        self.instance.engine.update_products(patches).await.unwrap();
    }

    fn expected(&self, query: &BoardQuery) -> Vec<(String, f64, bool)> {
        let engine = &self.instance.engine;
        let formula = engine.settings().live("all").unwrap().formula.clone();
        let spec = engine.spec(formula, query.moment, query.segment.clone());
        let reference = Reference { audience: query.segment.audience, ..self.reference.clone() };
        let shop = shop::Shop { size: SIZE, ..reference.shop(&engine.zone(), query.moment) };
        let board = shop.naive_ruled(&BoardSpec { filter: query.filter.clone(), ..spec });
        board
            .into_iter()
            .map(|(entry, pinned)| (entry.product.to_string(), entry.score, pinned))
            .collect()
    }

    /// Pages by number and by cursor, single ranks, and the sorted set if the board has one.
    async fn check(&self, query: &BoardQuery, key: Option<(String, usize)>) {
        let (rankings, expected) = (&self.instance.rankings, self.expected(query));
        let ids: Vec<&str> = expected.iter().map(|row| row.0.as_str()).collect();
        if let Some((key, depth)) = key {
            eventually(async || {
                let found: Vec<String> =
                    self.redis.board(&key).into_iter().map(|row| row.0).collect();
                (found == ids[..depth.min(ids.len())])
                    .then_some(())
                    .ok_or(format!("{key}: {found:?} is {ids:?}"))
            })
            .await;
        }
        eventually(async || {
            let (mut joined, mut cursor) = (Vec::new(), Some(Cursor::default()));
            for number in 1.. {
                let Some(from) = cursor else { break };
                let page = rankings.page_from(query, &from, 37).await.unwrap();
                let numbered = rankings.page(query, number, 37).await.unwrap();
                (page.items == numbered.items && page.total == ids.len())
                    .then_some(())
                    .ok_or(format!("page {number}"))?;
                joined.extend(
                    page.items.into_iter().map(|item| (item.product_id, item.score, item.pinned)),
                );
                cursor = page.next.map(|next| next.parse().unwrap());
            }
            (joined == expected)
                .then_some(())
                .ok_or(format!("{query:?}: {joined:?} is {expected:?}"))
        })
        .await;
        let all: Vec<String> = (0..SIZE).map(|product| product.to_string()).collect();
        let places =
            rankings.places(query, &Vec::from_iter(all.iter().map(String::as_str))).await.unwrap();
        for (product, place) in (0..SIZE).zip(places) {
            let ranked = self.reference.parents.get(&product).unwrap_or(&product).to_string();
            assert_eq!(
                place.rank,
                ids.iter().position(|id| *id == ranked).map(|at| at as u32 + 1),
                "{product}"
            );
        }
    }

    async fn check_all(&mut self) {
        self.instance.engine.exact_snapshot().await.unwrap();
        let today = self.instance.now(Period::Day);
        for moment in [today, today.shifted(-1), self.instance.now(Period::Hour)] {
            self.check(
                &BoardQuery::live("all", moment),
                Some((redis_key("all", moment), usize::MAX)),
            )
            .await;
        }
        let shoes = Some("Shoes".to_owned());
        for (category, audience, suffix) in
            [(shoes, Audience::ALL, "{all:all}:Shoes"), (None, WOMEN, "{female:all}")]
        {
            let query = BoardQuery {
                segment: Segment { category, audience },
                ..BoardQuery::live("all", today)
            };
            self.check(&query, Some((format!("{}:{suffix}", redis_key("all", today)), 100))).await;
            let filter = random_filter(&mut self.rng, SIZE);
            self.check(&BoardQuery { filter, ..query }, None).await;
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn redis_and_the_api_give_the_reference_through_every_change() {
    let mut shelf = Shelf::new(1).await;
    for round in 0..4 {
        let mut rules = random_rules(&mut shelf.rng, SIZE, shelf.instance.engine.wall_time());
        // Without pins and caps, the API reads Redis.
        rules.retain(|rule| round != 2 || !rule.arranges());
        shelf.instance.publish("all", Formula { rules, ..Formula::DEFAULT }).await;
        shelf.check_all().await;
        for step in 0..4 {
            match step {
                0 => shelf.send(150).await,
                1 => {
                    shelf
                        .describe(
                            (round..SIZE)
                                .step_by(4)
                                .filter(|it| round % 2 == 0 || *it < 60)
                                .collect(),
                        )
                        .await
                }
                2 if round == 1 => shelf.redis.run::<()>(&["FLUSHALL"]),
                _ => shelf.store.pass_hours(if round == 3 { 5 } else { 1 }),
            }
            shelf.check_all().await;
        }
    }
}

async fn views(instance: &Instance, counts: &[(&str, usize)], at: jiff::Timestamp) {
    let view = |id| json!({"type": "view", "product_id": id, "timestamp": at});
    instance.post(counts.iter().flat_map(|&(id, count)| vec![view(id); count]).collect()).await;
}

fn ids(page: &RankingPage) -> String {
    page.items.iter().map(|item| item.product_id.as_str()).collect::<Vec<_>>().join(" ")
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_rule_starts_and_ends_on_its_second_and_a_page_does_not_outlive_it() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let instance = store.serve(&redis).await;
    views(&instance, &[("a", 3), ("b", 2), ("c", 1)], store.now()).await;
    let pin = r#"{"type": "pin", "position": 1, "product_id": "c", "from": "2026-04-10T18:00", "until": "2026-04-10T18:00:02"}"#;
    instance.publish("all", formula(&format!(r#"{{"rules": [{pin}]}}"#))).await;
    let (today, mut pages) = (instance.now(Period::Day), Vec::<RankingPage>::new());
    for (clock, expected) in
        [("17:59:59", "a b c"), ("18:00:00", "c a b"), ("18:00:01", "c a b"), ("18:00:02", "a b c")]
    {
        store.options.clock.set(time(&format!("2026-04-10T{clock}+09:00")));
        let page = instance.page("all", today).await;
        assert_eq!(ids(&page), expected);
        assert!(
            pages
                .last()
                .is_none_or(|last| last.basis.holds(&instance.engine) == (ids(last) == expected))
        );
        pages.push(page);
        let members = || {
            redis
                .board(&redis_key("all", today))
                .into_iter()
                .map(|it| it.0)
                .collect::<Vec<_>>()
                .join(" ")
        };
        eventually(async || (members() == expected).then_some(()).ok_or(members())).await;
    }
    assert_eq!(redis.board(&redis_key("all", today)), scores(&pages[0]), "the scores are back");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_parent_is_matched_by_what_it_shows_and_only_a_catalog_lists_it() {
    let store = Store::sqlite();
    let instance = store.open().await;
    views(&instance, &[("junk", 9), ("ring-s", 2), ("hat", 3)], store.now()).await;
    let size = |brand: &str, available| ProductPatch {
        parent_id: Some("ring".to_owned()),
        brand: Some(brand.to_owned()),
        // Already the next day in Seoul.
        released_at: Some("2026-04-09T16:00:00Z".to_owned()),
        available: Some(available),
        ..ProductPatch::default()
    };
    let products = vec![
        ("ring-l".to_owned(), size("Acme", true)),
        ("ring-s".to_owned(), size("Bolt", true)),
        ("hat".to_owned(), priced(5.0)),
    ];
    instance.engine.update_products(products).await.unwrap();
    let rules = r#"{"rules": [{"type": "exclude", "where": {"in_catalog": false}},
        {"type": "boost", "factor": 2, "where": {"brand": ["Acme"], "released_within_days": 0}}]}"#;
    instance.publish("all", formula(rules)).await;
    assert_eq!(ids(&instance.page("all", instance.now(Period::Day)).await), "ring hat");
    instance
        .engine
        .update_products(vec![("ring-l".to_owned(), size("Acme", false))])
        .await
        .unwrap();
    instance.engine.exact_snapshot().await.unwrap();
    assert_eq!(ids(&instance.page("all", instance.now(Period::Day)).await), "hat ring");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_rise_reaches_redis_and_counts_a_buyer_once() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let (instance, mut events) = (store.serve(&redis).await, Vec::new());
    instance.publish("all", formula(r#"{"rank_by": "rise"}"#)).await;
    let order = |product, days: i64, user: usize| Sent {
        kind: EventType::Order,
        user: format!("user-{user}"),
        ..Sent::view(product, store.now() - SignedDuration::from_hours(24 * days))
    };
    for days in 0..20 {
        events.extend((0..40).map(|user| order([0, 0, 1, 2][user % 4], days, user)));
    }
    events.extend((0..200).map(|user| order(1, 0, 100 + user % 2)));
    events.extend((0..60).map(|user| order(2, 0, 100 + user)));
    let today = instance.now(Period::Day);
    for (more, expected) in
        [(events, "2"), ((0..300).map(|user| order(3, 0, user)).collect(), "3 2")]
    {
        instance.send(&more).await;
        eventually(async || {
            let page = instance.page("all", today).await;
            same("Redis", &redis.board(&redis_key("all", today)), &scores(&page))?;
            (page.from_redis && ids(&page) == expected).then_some(()).ok_or(ids(&page))
        })
        .await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_cursor_neither_repeats_nor_skips_while_the_board_moves() {
    let store = Store::sqlite();
    let instances = [store.open().await, store.open().await];
    let first: Vec<Sent> = (0..1100).map(|product| Sent::view(product, store.now())).collect();
    instances[0].send(&first).await;
    let query = BoardQuery::live("all", instances[0].now(Period::Day));
    let (mut seen, mut cursor, mut hidden) = (Vec::new(), Cursor::default(), BTreeSet::new());
    for round in 0..20 {
        let instance = &instances[round % 2];
        instance.engine.refresh().await.unwrap();
        instance.engine.exact_snapshot().await.unwrap();
        let page = instance.rankings.page_from(&query, &cursor, 50).await.unwrap();
        let whole =
            instance.page("all", query.moment).await.items.into_iter().map(|item| item.product_id);
        let best_unseen: Vec<String> = whole.filter(|id| !seen.contains(id)).take(50).collect();
        assert_eq!(
            (ids(&page), page.items[0].rank as usize),
            (best_unseen.join(" "), seen.len() + 1)
        );
        assert!(best_unseen.iter().all(|id| !hidden.contains(id)));
        seen.extend(best_unseen);
        cursor = page.next.unwrap().parse().unwrap();
        let mut moves = traffic(round as u64, 200, 1100, store.now(), 1);
        moves.retain(|event| event.kind == EventType::Order);
        instance.send(&moves).await;
        let id = (round * 53).to_string();
        instance.engine.hide("tester", &id, true).await.unwrap();
        hidden.insert(id);
    }
    assert_eq!(BTreeSet::from_iter(&seen).len(), 1000);
    assert!("not-a-cursor".parse::<Cursor>().is_err() && "AAA".parse::<Cursor>().is_err());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn fill_goes_on_with_the_month_and_then_the_newest() {
    let store = Store::sqlite();
    let instance = store.open().await;
    let earlier = store.now() - SignedDuration::from_hours(24 * 5);
    views(&instance, &[("month-1", 9), ("month-2", 5), ("banned", 20), ("gone", 20)], earlier)
        .await;
    instance.post(json!([{"type": "view", "product_id": "own", "timestamp": store.now(), "gender": "female"}])).await;
    let released = |id: &str, day: &str| {
        let patch = ProductPatch {
            released_at: Some(day.to_owned()),
            available: Some(id != "gone"),
            ..ProductPatch::default()
        };
        (id.to_owned(), patch)
    };
    let products = [
        ("old", "2020-01-01"),
        ("new", "2026-04-01"),
        ("undated", ""),
        ("gone", ""),
        ("month-2", "2026-04-09"),
    ];
    instance
        .engine
        .update_products(products.map(|(id, day)| released(id, day)).into())
        .await
        .unwrap();
    instance.publish("all", formula(r#"{"rules": [{"type": "exclude", "where": {"product_id": "banned"}, "on": {"gender": "female"}}]}"#)).await;

    let segment = Segment { category: None, audience: WOMEN };
    let mut query = BoardQuery {
        segment,
        fill: true,
        ..BoardQuery::live("all", Moment::of_day(instance.engine.today()))
    };
    let page = instance.rankings.page(&query, 1, 20).await.unwrap();
    assert_eq!(
        (ids(&page), page.total, &page.next),
        ("own month-1 month-2 new old undated".to_owned(), 1, &None)
    );
    assert!(page.items.iter().all(|item| item.filled == (item.rank > 1)));
    let second = instance.rankings.page(&query, 2, 2).await.unwrap();
    assert_eq!(ids(&second), "month-2 new");
    let third = instance
        .rankings
        .page_from(&query, &second.next.unwrap().parse().unwrap(), 2)
        .await
        .unwrap();
    assert_eq!((ids(&third), third.next), ("old undated".to_owned(), None));
    query.filter.exclude = vec!["own".to_owned(), "new".to_owned()];
    assert_eq!(ids(&instance.rankings.page(&query, 1, 3).await.unwrap()), "month-1 month-2 old");
}
