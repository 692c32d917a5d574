use engine::*;
use futures::future::join_all;
use jiff::SignedDuration;
use scoring::{EventType, Period, Signal};
use serde_json::json;

use crate::{fixture::*, reference::*};

on_both_stores!(
    concurrent_writers_on_one_new_product_lose_nothing,
    an_event_id_counts_once_until_it_is_forgotten,
    ids_and_repeats_are_known_among_many_runs,
    live_events_bring_only_so_many_new_products_a_day,
    an_orders_lines_and_cancel_may_share_its_id,
    an_order_that_would_overflow_is_rejected,
    any_void_can_be_ended,
    voiding_gives_exactly_the_board_without_those_events,
    a_feed_that_stops_is_noticed_after_a_restart_too,
);

async fn concurrent_writers_on_one_new_product_lose_nothing(store: Store) {
    let instances = [store.open().await, store.open().await];
    let view = Sent::view(7, store.now());
    let write = async |writer: usize| {
        let mut accepted = 0;
        for number in 0..10 {
            let shared = Sent { id: Some(format!("shared-{number}")), ..view.clone() };
            accepted += instances[writer % 2].send(&[view.clone(), shared]).await.accepted;
        }
        accepted
    };
    assert_eq!(join_all((0..64).map(write)).await.iter().sum::<usize>(), 650);
    store.open().await.check(&Reference::of(&vec![view; 650])).await;
}

async fn an_event_id_counts_once_until_it_is_forgotten(store: Store) {
    let (instance, other) = (store.open().await, store.open().await);
    let events = traffic(1, 3000, 40, store.now(), 1);
    let counted = async |instance: &Instance, events: &[Sent]| {
        let receipt = instance.send(events).await;
        (receipt.accepted, receipt.duplicates)
    };
    assert_eq!(counted(&instance, &[&events[..2000], &events[..5]].concat()).await, (2000, 5));
    assert_eq!(counted(&other, &events[1000..2500]).await, (500, 1000));
    // Old enough to move from memory to a run in the store.
    store.pass_hours(7);
    assert_eq!(counted(&instance, &events[2400..2900]).await, (400, 100));
    store.pass_hours(47);
    instance.tidy().await;
    assert_eq!(counted(&store.open().await, &events).await, (100, 2900));
    assert_eq!(counted(&other, &events).await, (0, 3000));
    other.check(&Reference::of(&events)).await;

    store.pass_hours(2);
    instance.tidy().await;
    assert_eq!(counted(&instance, &events).await, (2900, 100));
}

async fn ids_and_repeats_are_known_among_many_runs(store: Store) {
    let (instance, events) = (store.open().await, traffic(2, 6000, 40, store.now(), 1));
    for (number, some) in events.chunks(500).enumerate() {
        let earlier = &events[..500 * number];
        let receipt = instance.send(&[earlier, &some[..250]].concat()).await;
        assert_eq!((receipt.accepted, receipt.duplicates), (250, earlier.len()));
        // Each second commit seals a run, and the oldest is not yet forgotten.
        store.pass_hours(if number % 2 == 0 { 7 } else { 0 });
        assert_eq!(instance.send(some).await.accepted, 250);
    }
    assert_eq!(store.number("SELECT COUNT(*) FROM runs WHERE day = -1").await, 6);
    instance.check(&Reference::of(&events)).await;
}

async fn live_events_bring_only_so_many_new_products_a_day(mut store: Store) {
    store.options.new_products_a_day = Some(30);
    let (instance, other) = (store.open().await, store.open().await);
    let views = |products: std::ops::Range<u32>| -> Vec<Sent> {
        products.flat_map(|product| vec![Sent::view(product, store.now()); 2]).collect()
    };
    let warning =
        async |instance: &Instance| instance.rankings.health().await.unwrap().new_products_warning;
    assert_eq!((instance.send(&views(0..3)).await.accepted, warning(&instance).await), (6, None));
    assert_eq!(instance.send(&views(0..20)).await.accepted, 40);
    assert!(warning(&instance).await.unwrap().contains("20 new product ids"));

    let order = Sent { kind: EventType::Order, ..Sent::view(99, store.now()) };
    let receipt = instance.send(&[views(15..35), vec![order]].concat()).await;
    let rejected = Vec::from_iter(receipt.rejected.iter().map(|it| it.index));
    assert_eq!((receipt.accepted, rejected), (31, Vec::from_iter(30..40)));
    assert!(receipt.rejected[0].reason.contains("--new-products-a-day"));
    assert_eq!(instance.engine.exact_snapshot().await.unwrap().catalog.len(), 31);
    let stop = tokio_util::sync::CancellationToken::new();
    for instance in [&instance, &other] {
        tokio::spawn(instance.engine.clone().follow(stop.clone()));
    }
    testing::eventually_says("rejected", async || warning(&other).await.unwrap_or_default()).await;

    store.pass_hours(24);
    assert_eq!(instance.send(&views(30..32)).await.accepted, 4);
    testing::eventually(async || warning(&instance).await.map_or(Ok(()), Err)).await;
    stop.cancel();
}

async fn an_orders_lines_and_cancel_may_share_its_id(store: Store) {
    let id = Some("order-1".to_owned());
    let line = |product, kind| Sent { id: id.clone(), kind, ..Sent::view(product, store.now()) };
    let events = [line(1, EventType::Order), line(2, EventType::Order), line(1, EventType::Cancel)];
    for (accepted, duplicates) in [(3, 0), (0, 3)] {
        let receipt = store.open().await.send(&events).await;
        assert_eq!((receipt.accepted, receipt.duplicates), (accepted, duplicates));
    }
    store.open().await.check(&Reference::of(&events)).await;
}

#[tokio::test]
async fn each_bad_event_is_rejected_with_its_reason_while_the_rest_count() {
    let store = Store::sqlite();
    let instance = store.open().await;
    let bad = [
        (json!({"type": "share"}), "\"share\" is not an event type"),
        (json!({"type": null}), "type is missing"),
        (json!({"product_id": null}), "product_id is missing"),
        (json!({"product_id": 1.5}), "product_id must be a string or an integer"),
        (json!({"product_id": "x".repeat(257)}), "longer than 256 bytes"),
        (json!({"timestamp": "yesterday"}), "\"yesterday\" is not a time"),
        (json!({"timestamp": 20_260_410}), "is not a time"),
        (json!({"timestamp": "2026-04-10T13:30:01+09:00"}), "more than an hour ahead"),
        (json!({"timestamp": "1960-01-01T00:00:00Z"}), "before 1970"),
        (json!({"price": -1}), "price is negative"),
        (json!({"price": "free"}), "price \"free\" is not a number"),
        (json!({"quantity": 0}), "quantity is zero"),
        (json!({"price": 1e12, "quantity": 2}), "over 1,000,000,000,000"),
        (json!({"user_id": ["a"]}), "user_id must be"),
    ];
    let good = [
        json!({"product_id": "007", "timestamp": "2026-04-10 09:00:00", "extra": {"a": 1}}),
        json!({"product_id": 9_223_372_036_854_775_809_u64, "timestamp": store.now().as_millisecond()}),
        json!({"product_id": "a\"\u{d55c}", "timestamp": store.now().as_second(), "price": "10", "gender": 7}),
        json!({"product_id": "(not set)"}),
        json!({"price": 0}),
    ];
    let event = |changes: &serde_json::Value| {
        let mut event =
            json!({"type": "order", "product_id": "p", "timestamp": store.now(), "price": 10});
        event.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        event
    };
    let events = bad.iter().map(|case| &case.0).chain(&good).map(event).chain([json!(["view"])]);
    let receipt = instance.post(events.collect()).await;

    assert_eq!((receipt.accepted, receipt.ignored, receipt.rejected.len()), (3, 2, bad.len() + 1));
    for (index, (rejection, (_, reason))) in receipt.rejected.iter().zip(&bad).enumerate() {
        assert!(rejection.index == index && rejection.reason.contains(reason), "{rejection:?}");
    }
    let board = scores(&instance.page("all", instance.now(Period::Day)).await);
    assert_eq!(board, ["a\"\u{d55c}", "9223372036854775809", "007"].map(|id| (id.to_owned(), 0.7)));
}

async fn an_order_that_would_overflow_is_rejected(store: Store) {
    let order = |product| Sent {
        kind: EventType::Order,
        price: Some(1e12),
        ..Sent::view(product, store.now())
    };
    assert_eq!(store.open().await.send(&vec![order(1); 600]).await.accepted, 600);
    let instance = store.open().await;
    let receipt = instance.send(&[vec![order(1); 400], vec![order(2)]].concat()).await;
    assert_eq!(
        (receipt.accepted, receipt.rejected.len(), receipt.rejected[0].index),
        (301, 100, 300)
    );
    assert!(receipt.rejected[0].reason.contains("overflow"));
    instance.publish("all", formula(r#"{"mode": "linear", "weights": {"order": 1}}"#)).await;
    let board = scores(&instance.page("all", instance.now(Period::Day)).await);
    assert_eq!(board, [("1".to_owned(), 9e14), ("2".to_owned(), 1e12)]);
}

async fn voiding_gives_exactly_the_board_without_those_events(store: Store) {
    let instance = store.open().await;
    let (from, to) =
        (store.now() - SignedDuration::from_hours(20), store.now() + SignedDuration::from_hours(1));
    let void = async |user: Option<&str>, product: Option<&str>| {
        let (user_id, product_id) = (user.map(str::to_owned), product.map(str::to_owned));
        instance
            .engine
            .void(
                "tester",
                VoidScope {
                    user_ids: Vec::new(),
                    user_id,
                    product_id,
                    from,
                    to,
                    note: String::new(),
                },
            )
            .await
            .unwrap()
    };
    let events = traffic(3, 3000, 25, store.now(), 40);
    let check = async |sent: usize, is_void: &dyn Fn(&Sent) -> bool| {
        let counting: Vec<Sent> =
            events[..sent].iter().filter(|it| it.at < from || !is_void(it)).cloned().collect();
        instance.check(&Reference::of(&counting)).await;
        store.open().await.check(&Reference::of(&counting)).await;
    };

    instance.send(&events[..1000]).await;
    instance.tidy().await;
    instance.send(&events[1000..2000]).await;
    let bot = void(Some("user-3"), None).await;
    assert_eq!(
        bot.events,
        events[..2000].iter().filter(|it| it.user == "user-3" && it.at >= from).count()
    );
    check(2000, &|it| it.user == "user-3").await;
    // The two overlap, and the bot's late events are void as they arrive.
    let product = void(None, Some("0")).await;
    instance.send(&events[2000..]).await;
    check(3000, &|it| it.user == "user-3" || it.product == 0).await;
    instance.tidy().await;
    instance.engine.reverse_void("tester", bot.id).await.unwrap();
    check(3000, &|it| it.product == 0).await;
    instance.engine.reverse_void("tester", product.id).await.unwrap();
    check(3000, &|_| false).await;
    assert!(matches!(
        instance.engine.reverse_void("tester", product.id).await,
        Err(Error::NotFound(_))
    ));

    let last = void(Some("user-4"), None).await;
    store.pass_hours(31 * 24);
    instance.tidy().await;
    assert!(matches!(
        instance.engine.reverse_void("tester", last.id).await,
        Err(Error::Conflict(_))
    ));
}

async fn any_void_can_be_ended(store: Store) {
    let (instance, minutes) = (store.open().await, SignedDuration::from_mins);
    let ban = async |from| {
        let (product_id, to) = (Some("1".to_owned()), time("2099-01-01T00:00:00Z"));
        let scope = VoidScope {
            user_ids: Vec::new(),
            user_id: None,
            product_id,
            from,
            to,
            note: String::new(),
        };
        instance.engine.void("tester", scope).await.unwrap().id
    };
    instance.send(&[Sent::view(1, store.now())]).await;
    let old = ban(store.now()).await;
    store.pass_hours(31 * 24);
    instance.tidy().await;
    assert!(
        instance
            .engine
            .reverse_void("tester", old)
            .await
            .unwrap_err()
            .to_string()
            .contains("can be ended")
    );
    let not_begun = ban(store.now() + minutes(20)).await;

    let [early, ahead, further] = [-5, 10, 30].map(|by| Sent::view(1, store.now() + minutes(by)));
    instance.send(&[early.clone(), ahead.clone(), further.clone()]).await;
    instance.check(&Reference::default()).await;
    for _ in 0..2 {
        instance.engine.end_void("tester", old).await.unwrap();
        instance.check(&Reference::of(std::slice::from_ref(&ahead))).await;
    }
    instance.engine.end_void("tester", not_begun).await.unwrap();
    let now = Sent::view(1, store.now());
    instance.send(&[early, now.clone()]).await;
    store.open().await.check(&Reference::of(&[ahead, further, now])).await;
    assert_eq!(instance.engine.settings().voids.keys().collect::<Vec<_>>(), [&old]);
}

async fn a_feed_that_stops_is_noticed_after_a_restart_too(store: Store) {
    let instance = store.open().await;
    // An event that is dated ahead says nothing of the time until then.
    let like = Sent {
        kind: EventType::Like,
        ..Sent::view(1, store.now() + SignedDuration::from_mins(55))
    };
    instance.send(&[vec![Sent::view(1, store.now()); 500], vec![like]].concat()).await;
    instance.tidy().await;
    for (hours, quiet) in [(0, vec![]), (1, vec![Signal::View])] {
        store.pass_hours(hours);
        let feeds = store.open().await.rankings.health().await.unwrap().feeds;
        let age = Some(3600 * hours as u64);
        assert_eq!(
            Vec::from_iter(feeds.iter().map(|feed| feed.age.map(|age| age.as_secs()))),
            [age, age, None, None]
        );
        assert_eq!(
            feeds.iter().filter(|feed| feed.is_quiet).map(|feed| feed.signal).collect::<Vec<_>>(),
            quiet
        );
    }
}
