//! `generate`: fills an empty store with a generated shop.

use anyhow::Result;
use demo::ShopPlan;

use super::Global;

#[derive(clap::Args)]
pub struct Arguments {
    /// How many products
    #[arg(long)]
    products: u32,
    /// How many days, ending today
    #[arg(long)]
    days: u16,
    /// Another seed gives another shop
    #[arg(long, default_value = "1")]
    seed: u64,
}

pub async fn run(global: &Global, Arguments { products, days, seed }: Arguments) -> Result<()> {
    let engine = global.open().await?;
    demo::generate(&engine, ShopPlan::long_tailed(products, seed), days).await?;
    let events: i64 = engine.snapshot().await?.events_by_signal().sum();
    eprintln!(
        "Generated {events} events of {products} products over {days} days, ending {}.",
        engine.today()
    );
    engine.close().await;
    Ok(())
}
