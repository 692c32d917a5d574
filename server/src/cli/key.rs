//! `key`: adds, lists and revokes access keys.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use engine::Role;

use super::{AUTHOR, Global, output::print_table};
use crate::{auth, webhook};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key and print it; only a storefront key can be seen again
    Add {
        /// Whose it is; their actions are recorded under this name
        name: String,
        /// storefront: public, for a shop's pages; read: rankings; ingest: events and products; viewer: the Lab and previews; editor: everything but keys; admin: everything
        #[arg(long, value_parser = role_parser())]
        role: Role,
        /// A site whose pages may use a storefront key, such as https://shop.example; repeatable
        #[arg(long, value_name = "URL", value_delimiter = ',')]
        origin: Vec<String>,
    },
    /// List the keys in force
    List,
    /// End a key and its browser sessions
    Revoke { name: String },
    /// Print the secret that signs alerts, unless `serve` is given another
    AlertSecret,
}

fn role_parser() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(Role::ALL.map(Role::name)).map(|name| {
        Role::ALL.into_iter().find(|role| role.name() == name).expect("one of the possible values")
    })
}

pub async fn run(global: &Global, command: Command) -> Result<()> {
    let engine = global.open().await?;
    match command {
        Command::Add { name, role, origin } => {
            let origins = auth::origins(origin.iter().map(String::as_str))?;
            println!("{}", engine.add_key_for(AUTHOR, &name, role, origins).await?);
            match role {
                Role::Storefront if origin.is_empty() => {
                    eprintln!("Without --origin, no shop's pages can use this key; apps can.")
                }
                Role::Storefront => {
                    eprintln!("This key is public. Settings shows the snippet with it.")
                }
                _ => eprintln!("Keep this key now: only its hash is stored."),
            }
        }
        Command::List => {
            let settings = engine.settings();
            let mut rows: Vec<_> = settings
                .keys
                .values()
                .map(|key| {
                    let origins = key.public.as_ref().map(|it| it.origins.join(" "));
                    vec![key.name.clone(), key.role.name().to_owned(), origins.unwrap_or_default()]
                })
                .collect();
            rows.sort();
            print_table(&["name", "role", "origins"], rows)?;
        }
        Command::AlertSecret => println!("{}", webhook::own_secret(&engine)),
        Command::Revoke { name } => {
            engine.revoke_key(AUTHOR, &name).await?;
            eprintln!("Revoked {name}.");
        }
    }
    Ok(())
}
