//! `check`, `backup` and `restore`. A backup is itself a data folder, so restoring one also moves a
//! SQLite store to PostgreSQL.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use engine::Location;

use super::Global;

#[derive(clap::Args)]
pub struct Arguments {
    /// The backup's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub async fn check(global: &Global) -> Result<()> {
    let damage = store::check(&global.options()?.location()).await?;
    damage.iter().for_each(|what| println!("{what}"));
    ensure!(damage.is_empty(), "The store is damaged. Restore a backup into an empty store.");
    eprintln!("The store is whole.");
    Ok(())
}

pub async fn backup(global: &Global, Arguments { folder }: Arguments) -> Result<()> {
    store::copy(&global.options()?.location(), &Location::Folder(folder.clone())).await?;
    eprintln!("Backed up to {}.", folder.display());
    Ok(())
}

pub async fn restore(global: &Global, Arguments { folder }: Arguments) -> Result<()> {
    store::copy(&Location::Folder(folder.clone()), &global.options()?.location()).await?;
    eprintln!("Restored from {}. Start the servers now.", folder.display());
    Ok(())
}
