//! The stored formats, and the way from each to the next.

mod format_2;

use futures::future::BoxFuture;

use crate::{Connection, Error, Result, connection::Pool, location::Opening, log, sql::values};

pub(crate) struct Format {
    description: &'static str,
    schema: &'static str,
    /// Runs the schema, and rewrites what that alone cannot.
    migrate: for<'c> fn(&'c mut Connection, &'static str) -> BoxFuture<'c, Result<()>>,
}

/// Format 1 comes first.
pub(crate) const FORMATS: [Format; 2] = [
    Format {
        description: "store",
        schema: include_str!("../migrations/0001_store.sql"),
        migrate: |connection, schema| Box::pin(connection.script(schema)),
    },
    Format {
        description: "checksums, commit ids, and documents in place of replayed actions",
        schema: include_str!("../migrations/0002_store.sql"),
        migrate: |connection, schema| Box::pin(format_2::migrate(connection, schema)),
    },
];

/// One row for each format that the store has been through. Every release looks here, the first
/// included, and refuses a format that it does not know.
pub(crate) const VERSIONS: &str = "_sqlx_migrations";

/// Makes the newest format from nothing, or from an older one: all of the way, or none.
pub(crate) async fn bring_up_to_date(pool: &Pool, opening: &Opening<'_>) -> Result<()> {
    let may_be_new = opening.begin()?;
    if format(&mut pool.connect().await?).await? == FORMATS.len() {
        return Ok(());
    }
    let mut transaction = begin(pool).await?;
    let found = format(&mut transaction).await?;
    if found == 0 && !may_be_new {
        return Err(opening.location.unfinished());
    } else if found == 0 {
        apply(&mut transaction, 0..FORMATS.len()).await?;
        log::start(&mut transaction).await?;
    } else if found < FORMATS.len() {
        tracing::info!("Bringing the store from format {found} to format {}.", FORMATS.len());
        apply(&mut transaction, found..FORMATS.len()).await?;
    }
    transaction.commit().await
}

/// A transaction in which to change the schema, once no other instance does.
pub(crate) async fn begin(pool: &Pool) -> Result<crate::Transaction> {
    let mut transaction = pool.write().await?;
    transaction.take_time().await?;
    if !transaction.is_sqlite() {
        transaction.script("SELECT pg_advisory_xact_lock(7262656374)").await?;
    }
    Ok(transaction)
}

/// The store's format, or 0 where there is no store.
pub(crate) async fn format(connection: &mut Connection) -> Result<usize> {
    let exists = match connection.is_sqlite() {
        true => "SELECT name FROM sqlite_master WHERE name = $1",
        false => {
            "SELECT CAST(relname AS TEXT) FROM pg_class WHERE relname = $1 AND pg_table_is_visible(oid)"
        }
    };
    if connection.value::<String>(exists, values![VERSIONS]).await?.is_none() {
        return Ok(0);
    }
    let newest = connection.value::<i64>(format!("SELECT MAX(version) FROM {VERSIONS}"), values![]);
    match newest.await?.unwrap_or(0) as usize {
        found if found > FORMATS.len() => Err(Error::Refused(format!(
            "The store is in format {found}, from a newer Ranking Lab; this one reads up to \
             format {}. Upgrade to open it.",
            FORMATS.len()
        ))),
        found => Ok(found),
    }
}

/// Goes from one format to another.
pub(crate) async fn apply(
    connection: &mut Connection,
    formats: std::ops::Range<usize>,
) -> Result<()> {
    let create = format!(
        "CREATE TABLE IF NOT EXISTS {VERSIONS} (version BIGINT PRIMARY KEY, description TEXT NOT NULL,
         success BOOLEAN NOT NULL, checksum BYTEA NOT NULL, execution_time BIGINT NOT NULL)"
    );
    connection.script(create).await?;
    for place in formats {
        let Format { description, schema, migrate } = FORMATS[place];
        migrate(connection, schema).await?;
        let record = format!(
            "INSERT INTO {VERSIONS} (version, description, success, checksum, execution_time)
             VALUES ($1, $2, TRUE, $3, 0)"
        );
        connection.execute(record, values![place as i64 + 1, description, Vec::new()]).await?;
    }
    Ok(())
}

/// The tables of a format, each after those that it refers to.
pub(crate) fn tables(format: usize) -> Vec<&'static str> {
    let mut tables = Vec::new();
    for line in FORMATS[..format].iter().flat_map(|format| format.schema.lines()) {
        match line.trim_end_matches(';').split(' ').collect::<Vec<_>>()[..] {
            ["CREATE", "TABLE", name, ..] => tables.push(name),
            ["DROP", "TABLE", name] => tables.retain(|table| *table != name),
            ["ALTER", "TABLE", old, "RENAME", "TO", new] => {
                tables.iter_mut().filter(|table| **table == old).for_each(|table| *table = new)
            }
            _ => {}
        }
    }
    tables
}
