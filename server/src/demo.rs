//! `serve --demo`: a generated shop in a store of its own.

use std::sync::Arc;

use anyhow::Result;
use engine::{Engine, GeneratedShop, Options, ShopPlan};
use scoring::Hour;

const DAYS: i32 = 60;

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
