//! What depends on the time, in a store of format 1. `server/tests/product/stores.rs` describes that
//! store, and checks the rest.

use engine::*;
use scoring::Audience;
use serde_json::{Value, json};

use crate::fixture::*;

on_both_stores!(retries_and_running_experiments_go_on_across_the_upgrade);

const PINNED: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../server/tests/product/stores/format-1");

async fn retries_and_running_experiments_go_on_across_the_upgrade(mut store: Store) {
    let old = tempfile::tempdir().unwrap();
    std::fs::copy(format!("{PINNED}.sqlite"), old.path().join("store.sqlite")).unwrap();
    ::store::copy(&Location::Folder(old.path().to_owned()), &store.options.location())
        .await
        .unwrap();
    store.options.zone = None;
    store.options.clock.set(time("2026-04-10T10:00:00Z"));
    let released: Value =
        serde_json::from_slice(&std::fs::read(format!("{PINNED}.json")).unwrap()).unwrap();
    let instance = store.open().await;

    // The id of the first order was in a sealed run, and that of the second only in the log.
    for (id, kind, product, is_new) in [
        ("order-1", "order", "mug", false),
        ("order-2", "order", "007", false),
        ("order-1", "order", "lamp", true),
        ("order-2", "cancel", "007", true),
    ] {
        let event =
            json!({"event_id": id, "type": kind, "product_id": product, "timestamp": store.now()});
        assert_eq!(instance.post(json!([event])).await.accepted, usize::from(is_new), "{event}");
    }

    let Results { experiment, analysis, .. } = instance.engine.results("running").await.unwrap();
    let arm = |user| {
        &experiment.plan.arms[experiment.assign(&format!("u{user}"), Audience::ALL).unwrap()].name
    };
    assert_eq!(json!((0..30).map(arm).collect::<Vec<_>>()), released["arms"]);
    assert_eq!(
        json!(analysis.arms.iter().map(|it| [it.users, it.buyers]).collect::<Vec<_>>()),
        released["running"]
    );

    let partitions = instance.engine.stream_partitions("ranking-lab").await.unwrap();
    assert_eq!((partitions[0].next_offset, partitions[0].dead_letters), (7, 1));
    assert_eq!(instance.engine.dead_letters(5).await.unwrap()[0].payload, b"not JSON");

    let (void, day) = (
        *instance.engine.settings().voids.keys().next().unwrap(),
        instance.now(scoring::Period::Day),
    );
    let before = scores(&instance.page("all", day).await);
    instance.engine.reverse_void("tester", void).await.unwrap();
    let mug = |board: &[(String, f64)]| board.iter().find(|it| it.0 == "mug").unwrap().1;
    let regained = mug(&scores(&instance.page("all", day).await)) - mug(&before);
    assert!((regained - 0.8).abs() < 1e-9, "the bot's eight views: {regained}");
}
