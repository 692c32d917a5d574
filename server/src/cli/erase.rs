//! `erase`: takes shoppers' ids out of the store.

use anyhow::Result;

use super::{AUTHOR, Global};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(required = true, value_name = "USER_ID")]
    ids: Vec<String>,
}

pub async fn run(global: &Global, Arguments { ids }: Arguments) -> Result<()> {
    let engine = global.open().await?;
    for id in &ids {
        engine.erase_shopper(AUTHOR, id).await?;
        engine.finish_jobs().await?;
        println!("{id:?} is erased.");
    }
    Ok(())
}
