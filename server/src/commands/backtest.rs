//! `backtest`.

use anyhow::{Result, bail};

use super::Global;

#[derive(clap::Args)]
pub struct Arguments {}

pub async fn run(_: &Global, _: Arguments) -> Result<()> {
    bail!("this build cannot backtest")
}
