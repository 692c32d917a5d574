//! `imports list` and `imports undo`.

use anyhow::Result;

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
}

pub async fn run(global: &Global, arguments: Arguments) -> Result<()> {
    let engine = global.open().await?;
    if let Some(Command::Undo { number }) = arguments.command {
        let import = engine.undo_import(AUTHOR, number).await?;
        println!("Undid import {number}, {}.", import.name);
        return Ok(());
    }
    let rows = import::listed(&engine).into_iter().map(|import| {
        vec![import.number.to_string(), import.at, import.author, import.name, import.summary]
    });
    print_table(&[">number", "imported", "by", "name", "holds"], rows)
}
