//! `serve --demo`: a generated shop in a store of its own, with generated shoppers.

mod cheat;
mod experiment;
mod rankings;

use std::{sync::Arc, time::Duration};

use engine::{Batch, Engine, Ingest, Options, Receipt, Result, Retention};
use jiff::Timestamp;
use rand::{
    RngExt,
    distr::{Distribution, weighted::WeightedIndex},
};
use scoring::{Activity, AgeBand, EventType, Gender, Hour};
use serde::Serialize;

use crate::{GeneratedShop, ShopPlan, Visit};

const DAYS: i32 = 60;
const TICK: Duration = Duration::from_millis(250);
/// Busier than the shop's past, so that its board moves while someone watches.
const MOST_VISITS_PER_TICK: usize = 4;
/// Enough for an event of every signal, so that no feed starts out quiet.
const FIRST_VISITS: usize = 300;
pub(crate) const SHOPPERS: u32 = 20_000;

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
    let shop = Arc::new(GeneratedShop::new(ShopPlan::DEMO));
    if next <= now {
        shop.import(&engine, next..=now, false).await?;
    }
    rankings::start(&engine, &shop).await?;
    experiment::start(&engine, &shop).await?;
    cheat::start(&engine, &shop).await?;
    crate::storefront::add_key(&engine).await?;
    Ok(engine)
}

/// Sends visits as a shop would: as JSON, through ingest.
pub async fn send_traffic(engine: &Engine, ingest: &Ingest, on_receipt: impl Fn(&Receipt)) -> ! {
    let shop = GeneratedShop::new(ShopPlan::DEMO);
    let mut count = FIRST_VISITS;
    loop {
        let json = to_json(&visits(&shop, engine, count));
        match async { ingest.submit(Batch::from_json(engine, &json)?).await }.await {
            Ok(receipt) => on_receipt(&receipt),
            Err(error) => tracing::warn!(%error, "the demo's events were not stored"),
        }
        count = rand::random_range(0..=MOST_VISITS_PER_TICK);
        tokio::time::sleep(TICK).await;
    }
}

fn visits(shop: &GeneratedShop, engine: &Engine, count: usize) -> Vec<Event> {
    let (mut rng, hour, now) = (rand::rng(), engine.this_hour(), engine.clock.now());
    let (popularity, mut events) = (popularity(shop, hour), Vec::new());
    for _ in 0..count {
        let product = popularity.sample(&mut rng) as u32;
        let visit = Visit { product, hour, audience: shop.shopper(product, &mut rng) };
        let user = user(rng.random_range(0..SHOPPERS));
        shop.play(visit, &mut rng, |product, it| {
            events.push(Event::new(shop, Visit { product, ..visit }, &user, now, it))
        });
    }
    if let Some(running) = engine.settings().running_experiment(engine::DEFAULT_RANKING) {
        let user = user(rng.random_range(0..SHOPPERS));
        experiment::visit(engine, shop, running, &popularity, (&user, now), &mut rng, &mut events);
    }
    events
}

pub(crate) fn popularity(shop: &GeneratedShop, hour: Hour) -> WeightedIndex<f64> {
    WeightedIndex::new(shop.views_in(hour)).expect("every product has views")
}

pub(crate) fn user(number: u32) -> String {
    format!("shopper-{number}")
}

/// An event as a shop sends it.
#[derive(Serialize)]
pub(crate) struct Event {
    event_id: String,
    r#type: EventType,
    product_id: String,
    timestamp: Timestamp,
    price: Option<f64>,
    quantity: Option<f64>,
    user_id: String,
    gender: Option<Gender>,
    age: Option<AgeBand>,
}

impl Event {
    pub fn new(
        shop: &GeneratedShop,
        visit: Visit,
        user: &str,
        at: Timestamp,
        activity: Activity,
    ) -> Self {
        Self {
            event_id: engine::random_token(),
            r#type: activity.kind(),
            product_id: shop.id(visit.product),
            timestamp: at,
            price: activity.price(),
            quantity: activity.quantity(),
            user_id: user.to_owned(),
            gender: visit.audience.gender,
            age: visit.audience.age,
        }
    }
}

/// Stores events before the server's own ingest has started.
async fn send_at_start(engine: &Engine, events: &[Event]) -> Result<()> {
    let ingest = Ingest::start(engine.clone(), Retention::default().id_memory());
    ingest.submit(Batch::from_json(engine, &to_json(events))?).await.map(drop)
}

fn to_json(events: &[Event]) -> Vec<u8> {
    serde_json::to_vec(events).expect("events are plain data")
}
