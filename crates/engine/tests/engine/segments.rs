use std::collections::BTreeSet;

use demo::ShopPlan;
use engine::*;
use scoring::{AgeBand, Audience, Change, Entry, Formula, Gender, Period, SegmentPlan, presets};
use serde_json::json;
use testing::{TestRedis, eventually};

use crate::{fixture::*, reference::*};

on_both_stores!(segment_boards_equal_the_reference_through_every_change);

const DEPTH: usize = 10;
/// Each with its form in a key.
const CATEGORIES: [(&str, &str); 3] =
    [("Shoes", "Shoes"), ("{a}: #marker", "%7Ba%7D%3A%20%23marker"), ("책", "%EC%B1%85")];
const GENDERS: [Option<Gender>; 3] = [None, Some(Gender::Female), Some(Gender::Male)];
const AGES: [Option<AgeBand>; 3] = [None, Some(AgeBand::Twenties), Some(AgeBand::From65)];

/// What was sent, and each product's place in `CATEGORIES`; past its end is no category.
#[derive(Default)]
struct Shop {
    events: Vec<(Sent, Audience)>,
    categories: Vec<usize>,
    hidden: Vec<u32>,
}

impl Shop {
    async fn send(&mut self, store: &Store, instance: &Instance) {
        let seed = self.events.len() as u64;
        let mut sent = Vec::new();
        for event in traffic(seed, 1500, 80, store.now(), 50) {
            let shopper: usize = event.user["user-".len()..].parse().unwrap();
            let (gender, age) = (GENDERS[shopper % 3], AGES[shopper / 3 % 3]);
            let mut json = event.json();
            json["gender"] = gender.map_or(json!(format!("junk {}", sent.len())), |it| json!(it));
            json["age"] = json!(age);
            sent.push(json);
            self.events.push((event, Audience { gender, age }));
        }
        instance.post(sent.into()).await;
    }

    async fn categorise(&mut self, instance: &Instance, category_of: fn(usize) -> usize) {
        self.categories = (0..80).map(category_of).collect();
        let patch = |(product, &category): (usize, &usize)| {
            let name = CATEGORIES.get(category).map_or("", |it| it.0).to_owned();
            (
                product.to_string(),
                ProductPatch { categories: Some(name), ..ProductPatch::default() },
            )
        };
        let patches = self.categories.iter().enumerate().map(patch).collect();
        instance.engine.update_products(patches).await.unwrap();
    }

    fn board(&self, instance: &Instance, formula: &Formula, query: &BoardQuery) -> Scores {
        let Segment { category, audience } = &query.segment;
        let counts = |(event, shopper): &&(Sent, Audience)| {
            let own = CATEGORIES.get(self.categories[event.product as usize]).map(|it| it.0);
            (audience.gender.is_none() || audience.gender == shopper.gender)
                && (audience.age.is_none() || audience.age == shopper.age)
                && (category.is_none() || category.as_deref() == own)
        };
        let events = self.events.iter().filter(counts).map(|it| it.0.clone()).collect();
        let reference = Reference { events, excluded: self.hidden.clone(), ..Reference::default() };
        reference.board(&instance.engine.zone(), formula, query.moment)
    }

    /// Waits until every segment of a ranking is right in Redis, and reads it at every depth.
    async fn check(&self, instance: &Instance, redis: &TestRedis, ranking: &str, period: Period) {
        let formula = instance.engine.settings().live(ranking).unwrap().formula.clone();
        for (query, key) in segments(instance, ranking, period) {
            let expected = self.board(instance, &formula, &query);
            let top = expected[..DEPTH.min(expected.len())].to_vec();
            eventually(async || {
                same(&key, &redis.board(&key), &top)?;
                let page = instance.rankings.page(&query, 1, DEPTH).await.unwrap();
                let is_right = (page.from_redis || top.is_empty()) && page.total == expected.len();
                is_right.then_some(()).ok_or(format!("{key} is read from Redis, with its total"))
            })
            .await;
            let whole = instance.rankings.page(&query, 1, 1000).await.unwrap();
            same(&key, &scores(&whole), &expected).unwrap();
            if let Some((last, score)) = expected.last() {
                let place = instance.rankings.places(&query, &[last]).await.unwrap().remove(0);
                assert_eq!((place.rank, place.score), (Some(expected.len() as u32), Some(*score)));
            }
        }
    }
}

/// Every segment but the whole, with its documented key.
fn segments(instance: &Instance, ranking: &str, period: Period) -> Vec<(BoardQuery, String)> {
    let (moment, mut all) = (instance.now(period), Vec::new());
    for audience in GENDERS.into_iter().flat_map(|gender| AGES.map(|age| Audience { gender, age }))
    {
        for category in [None].into_iter().chain(CATEGORIES.map(Some)) {
            let key = format!(
                "{}:{{{}:{}}}{}",
                redis_key(ranking, moment),
                audience.gender.map_or("all", Gender::name),
                audience.age.map_or("all", AgeBand::name),
                category.map_or(String::new(), |it| format!(":{}", it.1))
            );
            let segment = Segment { category: category.map(|it| it.0.to_owned()), audience };
            all.push((BoardQuery { segment, ..BoardQuery::live(ranking, moment) }, key));
        }
    }
    all.split_off(1)
}

fn shallow(periods: &[Period]) -> SegmentPlan {
    SegmentPlan { depth: DEPTH as u16, periods: periods.to_vec(), ..SegmentPlan::default() }
}

async fn wait_for_keys(redis: &TestRedis, pattern: &str, count: usize) {
    eventually(async || {
        let found = redis.run::<Vec<String>>(&["KEYS", pattern]).len();
        (found == count).then_some(()).ok_or(format!("{count} keys are {pattern}, not {found}"))
    })
    .await;
}

async fn segment_boards_equal_the_reference_through_every_change(store: Store) {
    let redis = TestRedis::start().await;
    let (instance, mut shop) = (store.serve(&redis).await, Shop::default());
    instance.engine.plan_segments("tester", shallow(&[Period::Day, Period::Hour])).await.unwrap();
    instance.publish("nightly", presets()[3].formula.clone()).await;
    shop.categorise(&instance, |product| product % 4).await;
    for _ in 0..2 {
        shop.send(&store, &instance).await;
        shop.check(&instance, &redis, "all", Period::Day).await;
    }
    shop.check(&instance, &redis, "all", Period::Hour).await;

    // Products change category, and one category is left without any.
    shop.categorise(&instance, |product| product / 3 % 2).await;
    instance.engine.hide("tester", "0", true).await.unwrap();
    shop.hidden = vec![0];
    shop.check(&instance, &redis, "nightly", Period::Day).await;
    instance.publish("all", formula(r#"{"mode": "linear"}"#)).await;
    shop.check(&instance, &redis, "all", Period::Day).await;

    for damage in [&["DEL", "ranking:all:20260410:{male:20s}:Shoes"][..], &["FLUSHALL"]] {
        redis.run::<()>(damage);
        shop.check(&instance, &redis, "all", Period::Day).await;
    }
    let next = store.serve(&redis).await;
    drop(instance);
    shop.categorise(&next, |product| 1 + product % 2).await;
    shop.check(&next, &redis, "all", Period::Day).await;
    for key in redis.run::<Vec<String>>(&["KEYS", "*"]) {
        assert_ne!(redis.run::<i64>(&["TTL", &key]), -1, "{key} expires");
    }

    shop.check(&next, &redis, "nightly", Period::Hour).await;
    next.engine.plan_segments("tester", shallow(&[])).await.unwrap();
    wait_for_keys(&redis, "ranking:*{*", 0).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn only_changed_boards_are_written_again() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let (instance, mut shop) = (store.serve(&redis).await, Shop::default());
    instance.engine.plan_segments("tester", shallow(&[Period::Day])).await.unwrap();
    shop.categorise(&instance, |product| product % 3).await;
    shop.send(&store, &instance).await;
    shop.check(&instance, &redis, "all", Period::Day).await;

    // A board that is written again gets its expiry again.
    let keys: Vec<String> =
        segments(&instance, "all", Period::Day).into_iter().map(|it| it.1).collect();
    let of_categories = || keys.iter().filter(|key| !key.ends_with('}'));
    of_categories().for_each(|key| redis.run(&["PERSIST", key]));
    let (view, women) = (Sent::view(0, store.now()), Audience { gender: GENDERS[1], age: None });
    let mut json = view.json();
    json["gender"] = json!("female");
    instance.post(json!([json])).await;
    shop.events.push((view, women));
    shop.check(&instance, &redis, "all", Period::Day).await;
    let written = of_categories().filter(|key| redis.run::<i64>(&["TTL", key]) > 0);
    assert_eq!(
        written.map(|key| &key[21..]).collect::<BTreeSet<_>>(),
        ["{all:all}:Shoes", "{female:all}:Shoes"].into()
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn junk_categories_make_a_bounded_number_of_keys_and_are_still_served() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let instance = store.serve(&redis).await;
    let patch = |product: u32| {
        let category = Some(format!("junk {product}"));
        (product.to_string(), ProductPatch { categories: category, ..ProductPatch::default() })
    };
    instance.engine.update_products((0..1000).map(patch).collect()).await.unwrap();
    instance.send(&(0..1000).map(|it| Sent::view(it, store.now())).collect::<Vec<_>>()).await;
    wait_for_keys(&redis, "ranking:*}:junk*", MAX_CATEGORIES).await;
    let segment = Segment { category: Some("junk 999".to_owned()), ..Segment::default() };
    let moment = instance.now(Period::Day);
    let query = BoardQuery { segment, ..BoardQuery::live("all", moment) };
    let page = instance.rankings.page(&query, 1, 20).await.unwrap();
    assert_eq!((scores(&page), page.from_redis), (vec![("999".to_owned(), 0.1)], false));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_forecast_is_close_to_what_redis_reports() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let instance = store.serve(&redis).await;
    demo::generate(&instance.engine, ShopPlan::long_tailed(6000, 1), 4).await.unwrap();
    let options = RedisOptions { url: Some(redis.url()), ..RedisOptions::default() };
    let segments = Segments::new(instance.engine.clone(), &Redis::new(&options).unwrap());
    let deep = SegmentPlan { depth: 1000, age: false, ..SegmentPlan::default() };
    for plan in [SegmentPlan::default(), deep] {
        let forecast = segments.forecast(plan.clone()).await.unwrap().footprint;
        instance.engine.plan_segments("tester", plan).await.unwrap();
        wait_for_keys(&redis, "ranking:*{*", forecast.keys).await;
        eventually(async || {
            let found = segments.footprint().await.unwrap().unwrap();
            let error = forecast.bytes as f64 / found.bytes as f64 - 1.0;
            (found.keys == forecast.keys && error.abs() < 0.15)
                .then_some(())
                .ok_or(format!("{forecast:?} is near {found:?}"))
        })
        .await;
    }
}

#[tokio::test]
async fn the_grid_compares_each_segments_own_boards() {
    let store = Store::sqlite();
    let (instance, mut shop) = (store.open().await, Shop::default());
    shop.categorise(&instance, |product| product % 4).await;
    shop.send(&store, &instance).await;
    instance.engine.exact_snapshot().await.unwrap();
    let (all, draft) =
        (Segments::new(instance.engine.clone(), &Redis::absent()), presets()[3].formula.clone());
    let spec = instance.engine.whole_spec(draft.clone(), instance.now(Period::Day));
    let grid = all.grid(&spec, Formula::DEFAULT, 5).await.unwrap();

    let mut marks = BTreeSet::new();
    for (query, key) in segments(&instance, "all", Period::Day) {
        let top = |formula| -> Vec<Entry> {
            let board = shop.board(&instance, formula, &query).into_iter().take(5);
            board.map(|(id, score)| Entry { product: id.parse().unwrap(), score }).collect()
        };
        let row = grid.rows.iter().find(|row| row.0 == query.segment.category).unwrap();
        let cell =
            row.1[grid.audiences.iter().position(|it| *it == query.segment.audience).unwrap()];
        assert_eq!(cell.change, Change::between(&top(&Formula::DEFAULT), &top(&draft)), "{key}");
        let alone = BoardSpec { segment: query.segment, ..spec.clone() };
        let live = BoardSpec { formula: Formula::DEFAULT, ..alone.clone() };
        let events = all.events(&alone).await.unwrap().max(all.events(&live).await.unwrap());
        assert_eq!(cell.events, events);
        marks.insert(cell.events < MIN_SEGMENT_EVENTS);
    }
    assert_eq!(marks.len(), 2, "some segments have little data, and some have enough");
}
