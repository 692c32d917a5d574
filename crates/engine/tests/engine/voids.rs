//! Voids and erasures, which are jobs on the raw events.

use engine::*;
use jiff::SignedDuration;
use serde_json::json;

use crate::{fixture::*, reference::*};

on_both_stores!(
    voids_at_once_on_two_instances_give_the_board_without_their_events,
    an_erased_shopper_is_nowhere_and_every_total_stands,
);

fn of_user(store: &Store, user: &str) -> VoidScope {
    let [from, to] = [-48, 1].map(|hours| store.now() + SignedDuration::from_hours(hours));
    VoidScope {
        user_ids: Vec::new(),
        user_id: Some(user.to_owned()),
        product_id: None,
        from,
        to,
        note: String::new(),
    }
}

fn without(events: &[Sent], is_void: impl Fn(&Sent) -> bool) -> Reference {
    Reference {
        events: events.iter().filter(|it| !is_void(it)).cloned().collect(),
        ..Reference::default()
    }
}

async fn voids_at_once_on_two_instances_give_the_board_without_their_events(store: Store) {
    let instances = [store.open().await, store.open().await];
    let events = traffic(1, 4000, 25, store.now(), 30);
    instances[0].send(&events[..3000]).await;
    let void = async |number: usize| {
        let scope = match number {
            9 => VoidScope {
                user_ids: Vec::new(),
                user_id: None,
                product_id: Some("0".to_owned()),
                ..of_user(&store, "")
            },
            _ => of_user(&store, &format!("user-{number}")),
        };
        let engine = &instances[number % 2].engine;
        let void = engine.void("tester", scope).await.unwrap();
        if number > 5 && number < 9 {
            engine.reverse_void("tester", void.id).await.unwrap();
        }
    };
    tokio::join!(futures::future::join_all((0..10).map(void)), instances[1].send(&events[3000..]));
    let instance = store.open().await;
    instance.engine.finish_jobs().await.unwrap();
    let bots: Vec<_> = (0..=5).map(|number| format!("user-{number}")).collect();
    instance.check(&without(&events, |it| it.product == 0 || bots.contains(&it.user))).await;
}

/// Enough events for one stretch of the index. The bot is in it, and after it.
async fn indexed_shop(store: &Store) -> (Instance, Vec<Sent>) {
    let instance = store.open().await;
    let mut events: Vec<_> =
        (0..75_000).map(|number| Sent::view(number % 7, store.now())).collect();
    for (place, user) in [(3, "bot"), (41_000, "bot"), (72_000, "bot"), (73_000, "late bot")] {
        events[place].user = user.to_owned();
    }
    for batch in events.chunks(5000) {
        instance.send(batch).await;
    }
    instance.tidy().await;
    assert!(instance.engine.index_events().await.unwrap());
    assert!(!instance.engine.index_events().await.unwrap());
    (instance, events)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_void_reads_only_its_own_stretches_and_outlasts_a_failure_and_a_restart() {
    let store = Store::sqlite();
    let (instance, events) = indexed_shop(&store).await;
    // Whoever reads the second batch fails, until it is mended.
    let flip = async || {
        let sql = "UPDATE events SET checksum = ~checksum
                   WHERE position = (SELECT position FROM events ORDER BY position LIMIT 1 OFFSET 1)";
        sqlx::query(sql).execute(&mut store.connect().await).await.unwrap();
    };
    flip().await;
    let late = instance.engine.void("tester", of_user(&store, "late bot")).await.unwrap();
    instance.engine.finish_jobs().await.unwrap();
    assert_eq!(instance.engine.settings().voids[&late.id].events, 1);

    let void = instance.engine.void("tester", of_user(&store, "bot")).await.unwrap();
    assert!(matches!(instance.engine.finish_jobs().await, Err(Error::Damaged(_))));
    assert!(instance.engine.settings().void_progress(void.id) < 1.0);
    drop(instance);
    flip().await;

    let redis = testing::TestRedis::start().await;
    let instance = store.serve(&redis).await;
    instance.check_redis(&redis, &without(&events, |it| it.user.ends_with("bot"))).await;
    testing::eventually(async || {
        instance.engine.settings().jobs.is_empty().then_some(()).ok_or("no job is left".to_owned())
    })
    .await;
    assert_eq!(instance.engine.settings().voids[&void.id].events, 3);
}

async fn an_erased_shopper_is_nowhere_and_every_total_stands(store: Store) {
    let instance = store.open().await;
    let (engine, mut events) = (&instance.engine, traffic(2, 1500, 20, store.now(), 30));
    events.iter_mut().step_by(5).for_each(|event| event.user = "ada@example.com".to_owned());
    instance.send(&events).await;
    let scope =
        VoidScope { product_id: Some("0".to_owned()), ..of_user(&store, "ada@example.com") };
    let void = engine.void("tester", scope).await.unwrap();

    engine.erase_shopper("tester", "ada@example.com").await.unwrap();
    engine.finish_jobs().await.unwrap();
    let (reopened, mut left) = (store.open().await, 0);
    reopened.check(&without(&events, |it| it.user.starts_with("ada") && it.product == 0)).await;
    for text in ["documents WHERE body", "history WHERE action"] {
        assert_eq!(store.count(&format!("{text} LIKE '%ada@%'")).await, 0, "{text}");
    }
    engine.reverse_void("tester", void.id).await.unwrap();
    engine.finish_jobs().await.unwrap();
    reopened.check(&Reference::of(&events)).await;
    let VoidScope { from, to, .. } = of_user(&store, "");
    engine
        .scan_events(from, to, |event| left += usize::from(event.user.starts_with("ada")))
        .await
        .unwrap();
    assert_eq!(left, 0);

    // The id is not remembered, so it can come back.
    let view = json!([{"type": "view", "product_id": 1, "user_id": "ada@example.com", "timestamp": store.now()}]);
    assert_eq!(instance.post(view).await.accepted, 1);
}
