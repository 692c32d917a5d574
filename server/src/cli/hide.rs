//! `hide`: takes products off every board.

use anyhow::Result;

use super::{AUTHOR, Global};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(required = true, value_name = "PRODUCT_ID")]
    ids: Vec<String>,
    /// Show them again
    #[arg(long)]
    undo: bool,
}

pub async fn run(global: &Global, arguments: Arguments) -> Result<()> {
    let engine = global.open().await?;
    for id in &arguments.ids {
        engine.hide(AUTHOR, id, !arguments.undo).await?;
        println!("{id:?} is {}.", if arguments.undo { "shown" } else { "hidden" });
    }
    Ok(())
}
