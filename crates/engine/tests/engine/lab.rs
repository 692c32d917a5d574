use engine::*;
use scoring::{EventType, Formula, Mode, Period, Weights};
use testing::TestRedis;

use crate::{fixture::*, reference::*};

/// Checks the leaders and dropouts of a few drafts, with their ranks on both sides.
async fn check_previews(instance: &Instance, reference: &Reference) {
    let (today, zone) = (instance.now(Period::Day), instance.engine.zone());
    instance.engine.exact_snapshot().await.unwrap();
    let live = reference.board(&zone, &Formula::DEFAULT, today);
    for (mode, view) in
        [(Mode::Log, 0.2), (Mode::Log, 5.0), (Mode::Linear, 0.1), (Mode::Count, 0.0)]
    {
        let weights = Weights::built_in([view, 0.2, 0.3, 0.7]);
        let formula = Formula { mode, weights, ..Formula::DEFAULT };
        let (ranking, spec) =
            ("all".to_owned(), instance.engine.whole_spec(formula.clone(), today));
        let request = PreviewRequest { scratch: None, ranking, spec, top: 5 };
        let Preview { movements, snapshot, .. } = instance.lab.preview(request).await.unwrap();
        let draft = reference.board(&zone, &formula, today);
        for (place, movement) in (1..).zip(&movements) {
            let id = snapshot.catalog.id(movement.product);
            let rank = |board: &Scores| (1..).zip(board).find(|row| row.1.0 == id).map(|row| row.0);
            assert_eq!((movement.rank, movement.previous_rank), (rank(&draft), rank(&live)));
            assert!(place > 5 || movement.rank == Some(place));
        }
        assert!(movements.len() >= 5);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn previews_follow_every_change_to_a_product_far_down_the_board() {
    let store = Store::sqlite();
    let (instance, now) = (store.open().await, store.now());
    let mut reference = Reference::of(&traffic(1, 6000, 4000, now, 1));
    let unpriced = Sent { kind: EventType::Order, ..Sent::view(4000, now) };
    reference.events.extend([unpriced, Sent::view(4001, now)]);
    instance.send(&reference.events).await;
    check_previews(&instance, &reference).await;

    let views = vec![Sent::view(4001, now); 5000];
    instance.send(&views).await;
    reference.events.extend(views);
    check_previews(&instance, &reference).await;

    instance.engine.update_products(vec![("4000".to_owned(), priced(1e9))]).await.unwrap();
    reference.prices = [vec![f64::NAN; 4000], vec![1e9]].concat();
    check_previews(&instance, &reference).await;

    instance.engine.hide("tester", "4001", true).await.unwrap();
    reference.excluded.push(4001);
    check_previews(&instance, &reference).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_lab_writes_only_a_bounded_number_of_bounded_lab_keys() {
    let (store, redis) = (Store::sqlite(), TestRedis::start().await);
    let instance = store.open().await;
    let events = traffic(1, 6000, 2000, store.now(), 1);
    instance.send(&events).await;
    let connection =
        Redis::new(&RedisOptions { url: Some(redis.url()), ..RedisOptions::default() }).unwrap();
    let (lab, today) = (Lab::new(instance.engine.clone(), &connection), instance.now(Period::Day));
    let key_of = async |scratch, top| {
        let (ranking, spec) =
            ("all".to_owned(), instance.engine.whole_spec(Formula::DEFAULT, today));
        lab.preview(PreviewRequest { scratch, ranking, spec, top }).await.unwrap().key
    };
    for tab in 0..MAX_SCRATCH_SETS + 20 {
        key_of(Some(format!("tab-{tab}")), 10).await;
    }
    let (deep, shallow) = (key_of(None, MAX_PREVIEW_TOP).await, key_of(None, 10).await);
    let expected = Reference::of(&events).board(&instance.engine.zone(), &Formula::DEFAULT, today);
    assert_eq!(redis.board(&deep), expected[..MAX_PREVIEW_TOP]);
    assert_eq!(redis.board(&shallow), expected[..SCRATCH_DEPTH]);
    let keys = testing::eventually(async || match redis.run::<Vec<String>>(&["KEYS", "*"]) {
        keys if keys.len() == MAX_SCRATCH_SETS + 1 => Ok(keys),
        keys => Err(format!("the oldest sets have gone from {} keys", keys.len())),
    })
    .await;
    assert!(
        keys.iter()
            .all(|key| key.starts_with("lab:")
                && (1..=900).contains(&redis.run::<i64>(&["TTL", key])))
    );
}
