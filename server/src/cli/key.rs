//! `key`: adds, lists and revokes access keys.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use engine::Role;

use super::{AUTHOR, Global, output::print_table};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key and print it, once
    Add {
        /// Whose it is; their actions are recorded under this name
        name: String,
        /// read: rankings; ingest: events and products; viewer: the Lab and previews; editor: everything but keys; admin: everything
        #[arg(long, value_parser = role_parser())]
        role: Role,
    },
    /// List the keys in force
    List,
    /// End a key and its browser sessions
    Revoke { name: String },
}

fn role_parser() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(Role::ALL.map(Role::name)).map(|name| {
        Role::ALL.into_iter().find(|role| role.name() == name).expect("one of the possible values")
    })
}

pub async fn run(global: &Global, command: Command) -> Result<()> {
    let engine = global.open().await?;
    match command {
        Command::Add { name, role } => {
            println!("{}", engine.add_key(AUTHOR, &name, role).await?);
            eprintln!("Keep this key now: only its hash is stored.");
        }
        Command::List => {
            let settings = engine.settings();
            let mut rows: Vec<_> = settings
                .keys
                .values()
                .map(|key| vec![key.name.clone(), key.role.name().to_owned()])
                .collect();
            rows.sort();
            print_table(&["name", "role"], rows)?;
        }
        Command::Revoke { name } => {
            engine.revoke_key(AUTHOR, &name).await?;
            eprintln!("Revoked {name}.");
        }
    }
    Ok(())
}
