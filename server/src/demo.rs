//! `serve --demo`: a generated shop in a store of its own, with generated shoppers.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use engine::{Batch, Engine, GeneratedShop, Options, ShopPlan, Visit};
use rand::{
    RngExt,
    distr::{Distribution, weighted::WeightedIndex},
};
use scoring::Hour;
use serde_json::{Value, json};

use crate::context::Context;

const DAYS: i32 = 60;
const TICK: Duration = Duration::from_millis(250);
/// Busier than the shop's past, so that its board moves while someone watches.
const MOST_VISITS_PER_TICK: usize = 4;
const SHOPPERS: u32 = 20_000;

/// Opens the demo's store, and generates whatever hours have passed since it last ran.
pub async fn open(options: Options) -> Result<Engine> {
    let folder = options.folder.join("demo");
    tracing::info!("The demo shop is generated. Its store is {}.", folder.display());
    let engine = Engine::open(Options { folder, database_url: None, ..options }).await?;
    let (snapshot, now) = (engine.snapshot().await?, engine.this_hour());
    let earliest = (now.day() - (DAYS - 1)).at(0);
    let next = snapshot
        .days()
        .map_or(earliest, |_| Hour(engine.latest_hour(&snapshot).0 + 1).max(earliest));
    if next <= now {
        Arc::new(GeneratedShop::new(ShopPlan::DEMO)).import(&engine, next..=now, false).await?;
    }
    Ok(engine)
}

/// Sends visits as a shop would: as JSON, through ingest.
pub async fn send_traffic(context: Context) {
    let shop = GeneratedShop::new(ShopPlan::DEMO);
    while context.shutdown.run_until_cancelled(tokio::time::sleep(TICK)).await.is_some() {
        let json = Value::from(visits(&shop, &context.engine)).to_string();
        let send = async {
            context.ingest.submit(Batch::from_json(&context.engine, json.as_bytes())?).await
        };
        match send.await {
            Ok(receipt) => context.metrics.count_receipt(&receipt),
            Err(error) => tracing::warn!(%error, "the demo's events were not stored"),
        }
    }
}

fn visits(shop: &GeneratedShop, engine: &Engine) -> Vec<Value> {
    let (mut rng, hour, now) = (rand::rng(), engine.this_hour(), engine.clock.now());
    let popularity = WeightedIndex::new(shop.views_in(hour)).expect("every product has views");
    let mut events = Vec::new();
    for _ in 0..rng.random_range(0..=MOST_VISITS_PER_TICK) {
        let product = popularity.sample(&mut rng) as u32;
        let (audience, user) = (shop.shopper(product, &mut rng), rng.random_range(0..SHOPPERS));
        shop.play(Visit { product, hour, audience }, &mut rng, |activity| {
            events.push(json!({
                "event_id": engine::random_token(),
                "type": activity.kind(),
                "product_id": shop.id(product),
                "timestamp": now,
                "price": activity.price(),
                "quantity": activity.quantity(),
                "user_id": format!("shopper-{user}"),
                "gender": audience.gender,
                "age": audience.age,
            }));
        });
    }
    events
}
