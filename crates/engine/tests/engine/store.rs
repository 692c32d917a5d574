use demo::ShopPlan;
use engine::*;
use scoring::{Day, Formula, Moment, Period};

use crate::{fixture::*, reference::*};

on_both_stores!(
    any_mix_of_instances_checkpoints_and_restarts_gives_the_reference,
    an_instance_far_behind_starts_over,
    a_deleted_document_leaves_the_store_and_every_instance,
    retention_drops_only_what_it_is_asked_to,
    the_second_of_two_publishers_is_told,
    the_zone_is_fixed_by_the_first_data,
    keys_are_stored_hashed_and_passes_expire,
    a_generated_shop_reopens_whole_and_undoes_whole,
);

async fn any_mix_of_instances_checkpoints_and_restarts_gives_the_reference(store: Store) {
    let mut instances = [store.open().await, store.open().await];
    let mut reference = Reference { prices: vec![f64::NAN; 200], ..Reference::default() };
    for round in 0..14_u32 {
        let (writer, other) =
            (&instances[round as usize % 2], &instances[(round as usize + 1) % 2]);
        let events = traffic(
            round.into(),
            300,
            60 + 10 * round,
            store.now(),
            [1, 40, 3][round as usize % 3],
        );
        assert_eq!(writer.send(&events).await.accepted, 300);
        reference.events.extend(events);
        match round % 5 {
            0 => {
                other
                    .engine
                    .update_products(vec![(round.to_string(), priced(12.5))])
                    .await
                    .unwrap();
                reference.prices[round as usize] = 12.5;
            }
            1 => other.tidy().await,
            2 => {
                writer.engine.hide("tester", &round.to_string(), true).await.unwrap();
                reference.excluded.push(round);
            }
            3 => writer.tidy().await,
            _ => instances[0] = store.open().await,
        }
        instances[round as usize / 2 % 2].check(&reference).await;
    }
    instances[0].publish("all", formula(r#"{"mode": "linear", "carry": 0.7}"#)).await;
    for instance in instances.iter().chain([&store.open().await]) {
        instance.check(&reference).await;
    }
}

async fn an_instance_far_behind_starts_over(store: Store) {
    let (writer, sleeper) = (store.open().await, store.open().await);
    let mut reference = Reference::default();
    for round in 0..4 {
        let events = traffic(round, 200, 50, store.now(), 2);
        writer.send(&events).await;
        reference.events.extend(events);
        writer.tidy().await;
        if round == 0 {
            sleeper.check(&reference).await;
        }
        store.pass_hours(1);
    }
    sleeper.check(&reference).await;
}

async fn a_deleted_document_leaves_the_store_and_every_instance(store: Store) {
    let (writer, other) = (store.open().await, store.open().await);
    for body in [Some(&"A long report"), None] {
        writer.engine.save_document("tester", ("reports", "May"), body, |_| Ok(())).await.unwrap();
        other.engine.refresh().await.unwrap();
        let settings = other.engine.settings();
        let found = settings.document::<String>("reports", "May").unwrap();
        assert_eq!(found.map(|it| it.0), body.map(|it| it.to_string()));
    }
    for text in ["documents WHERE body", "history WHERE action"] {
        assert_eq!(store.count(&format!("{text} LIKE '%long report%'")).await, 0);
    }
    assert_eq!(other.engine.history(0, 10).await.unwrap().len(), 2);
}

async fn retention_drops_only_what_it_is_asked_to(store: Store) {
    let instance = store.open().await;
    let (start, day, hour) = (store.now(), instance.now(Period::Day), instance.now(Period::Hour));
    instance.send(&[Sent::view(1, start)]).await;
    let kept = async |retention: Retention| {
        instance.engine.tidy(&retention).await.unwrap();
        let (reopened, mut raw) = (store.open().await, 0);
        reopened.engine.scan_events(start, store.now(), |_| raw += 1).await.unwrap();
        [raw, reopened.page("all", hour).await.total, reopened.page("all", day).await.total]
    };
    store.pass_hours(29 * 24);
    assert_eq!(kept(Retention::default()).await, [1, 1, 1]);
    store.pass_hours(2 * 24);
    assert_eq!(kept(Retention::default()).await, [0, 1, 1]);
    store.pass_hours(3650 * 24);
    assert_eq!(kept(Retention::default()).await, [0, 0, 1]);
    assert_eq!(
        kept(Retention { daily_totals: Some(365), ..Retention::default() }).await,
        [0, 0, 0]
    );
}

async fn the_second_of_two_publishers_is_told(store: Store) {
    let [first, second] = [store.open().await, store.open().await];
    let publish = async |instance: &Instance, author, carry| {
        let formula = Formula { carry, ..Formula::DEFAULT };
        let publication = Publication {
            ranking: "all".to_owned(),
            formula,
            base_version: 1,
            note: String::new(),
        };
        instance.engine.publish(author, publication).await
    };
    let (carry, author, refusal) =
        match tokio::join!(publish(&first, "one", 0.5), publish(&second, "two", 0.9)) {
            (Ok(2), Err(Error::Conflict(refusal))) => (0.5, "one", refusal),
            (Err(Error::Conflict(refusal)), Ok(2)) => (0.9, "two", refusal),
            outcomes => panic!("{outcomes:?}"),
        };
    assert!(refusal.contains(&format!("Version 2 by {author}")), "{refusal}");
    let settings = store.open().await.engine.settings();
    assert_eq!(
        (settings.rankings["all"].len(), settings.live("all").unwrap().formula.carry),
        (2, carry)
    );
}

async fn the_zone_is_fixed_by_the_first_data(store: Store) {
    let in_zone = |name: Option<&str>| {
        Engine::open(Options {
            zone: name.map(|name| Zone::named(name).unwrap()),
            ..store.options.clone()
        })
    };
    in_zone(Some("Europe/London"))
        .await
        .unwrap()
        .add_key("tester", "shop", Role::Read)
        .await
        .unwrap();
    store.open().await.send(&[Sent::view(1, store.now())]).await;
    assert_eq!(in_zone(None).await.unwrap().zone().name(), "Asia/Seoul");
    let refusal = in_zone(Some("Europe/London")).await.unwrap_err().to_string();
    assert!(refusal.contains("Asia/Seoul") && refusal.contains("Europe/London"), "{refusal}");
}

async fn keys_are_stored_hashed_and_passes_expire(store: Store) {
    let engine = store.open().await.engine;
    let key = engine.add_key("tester", "shop", Role::Ingest).await.unwrap();
    let (settings, hash) = (store.open().await.engine.settings(), engine.hash_secret(&key));
    assert_eq!(settings.keys[&hash].role, Role::Ingest);
    assert!(!format!("{settings:?}").contains(&key[3..]));

    let link = engine.issue_pass(Pass::Link, &hash).await.unwrap();
    assert_eq!(engine.check_pass(Pass::Session, &link, false).await.unwrap(), None);
    assert_eq!(engine.check_pass(Pass::Link, &link, true).await.unwrap().as_ref(), Some(&hash));
    assert_eq!(engine.check_pass(Pass::Link, &link, true).await.unwrap(), None);
    let session = engine.issue_pass(Pass::Session, &hash).await.unwrap();
    for (hours, expected) in [(13 * 24, Some(hash)), (2 * 24, None)] {
        store.pass_hours(hours);
        assert_eq!(engine.check_pass(Pass::Session, &session, false).await.unwrap(), expected);
    }
}

async fn a_generated_shop_reopens_whole_and_undoes_whole(store: Store) {
    let instance = store.open().await;
    let import = demo::generate(&instance.engine, ShopPlan::long_tailed(300, 5), 4).await.unwrap();
    let today: Day = "2026-04-10".parse().unwrap();
    assert_eq!(import.days, Some((today - 3, today)));
    assert!(matches!(
        demo::generate(&instance.engine, ShopPlan::long_tailed(300, 6), 4).await,
        Err(Error::Conflict(_))
    ));
    let week = Moment::new(Period::Week, today.at(0));
    let page = instance.page("all", week).await;
    assert!(page.total > 290 && page.items.iter().all(|item| item.name.is_some()));
    assert_eq!(store.open().await.page("all", week).await.items, page.items);

    let events = traffic(1, 100, 30, store.now(), 30);
    instance.send(&events).await;
    instance.engine.undo_import("tester", import.number).await.unwrap();
    instance.check(&Reference::of(&events)).await;
    store.open().await.check(&Reference::of(&events)).await;
}
