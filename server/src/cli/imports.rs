//! `imports list`, `imports undo` and `imports link`.

use anyhow::{Context, Result};

use super::{AUTHOR, Global, output::print_table};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the imports that count (the default)
    List,
    /// Take an import out, and bring back what it replaced
    Undo {
        /// Its number in the list
        number: u32,
    },
    /// Make ordered products variants of the viewed ones that they match by id or name
    Link,
}

pub async fn run(global: &Global, arguments: Arguments) -> Result<()> {
    let engine = global.open().await?;
    if let Some(Command::Undo { number }) = arguments.command {
        let import = engine.undo_import(AUTHOR, number).await?;
        println!("Undid import {number}, {}.", import.name);
        return Ok(());
    } else if let Some(Command::Link) = arguments.command {
        let days = engine.settings().imports.iter().rev().find_map(|import| import.days);
        let (_, last) = days.context("no events have been imported")?;
        let import = import::link_variants(&engine, AUTHOR, last).await?;
        println!("Linked variants as import {}: {}.", import.number, import.summary);
        return Ok(());
    }
    let rows = import::imports(&engine).into_iter().map(|import| {
        vec![import.number.to_string(), import.at, import.author, import.name, import.summary]
    });
    print_table(&[">number", "imported", "by", "name", "holds"], rows)
}
