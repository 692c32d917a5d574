//! Where a store is, and how to reach it.

use std::{fs, os::unix::fs::DirBuilderExt, path::PathBuf};

use sqlx::{postgres::PgConnectOptions, sqlite::SqliteConnectOptions};

use crate::{Error, Result};

const SQLITE_FILE: &str = "store.sqlite";
/// Lies beside a SQLite file until its tables are made, so that a crash then is not taken for a loss.
const NEW_FILE: &str = "store.new";

#[derive(Clone)]
pub enum Location {
    /// Holds a SQLite file.
    Folder(PathBuf),
    /// Of a PostgreSQL database. It may hold a password, and so cannot be printed.
    Url(String),
}

#[derive(Clone)]
pub(crate) enum Address {
    Sqlite(SqliteConnectOptions),
    Postgres(PgConnectOptions),
}

/// A location that is being opened.
pub(crate) struct Opening<'a> {
    pub location: &'a Location,
    pub address: Address,
    /// Keeps two processes from setting a SQLite file up at once.
    _lock: Option<fs::File>,
}

/// In bytes.
#[derive(Debug, Clone, Copy)]
pub struct Disk {
    pub free: u64,
    pub store: u64,
}

impl Location {
    /// `None` for PostgreSQL, whose disk a client cannot see.
    pub fn disk(&self) -> Option<Disk> {
        let Self::Folder(folder) = self else { return None };
        let (system, file) =
            (rustix::fs::statvfs(folder).ok()?, fs::metadata(folder.join(SQLITE_FILE)).ok()?);
        Some(Disk { free: system.f_bavail.saturating_mul(system.f_frsize), store: file.len() })
    }

    /// Whether it is a folder without a store.
    fn is_vacant(&self) -> bool {
        matches!(self, Self::Folder(folder) if !folder.join(SQLITE_FILE).exists())
    }

    pub(crate) async fn prepare_existing(&self) -> Result<Opening<'_>> {
        match self.is_vacant() {
            true => Err(Error::Refused(format!("There is no store in {self}."))),
            false => self.prepare().await,
        }
    }

    pub(crate) async fn prepare(&self) -> Result<Opening<'_>> {
        let (address, lock) = match self {
            Self::Url(url) => (Address::Postgres(postgres_options(url)?), None),
            Self::Folder(folder) => {
                // Absolute, or SQLite would take a folder called `file:…` for an address.
                let owned = std::path::absolute(folder).unwrap_or_else(|_| folder.clone());
                let file = owned.join(SQLITE_FILE);
                let lock = tokio::task::spawn_blocking(move || lock_folder(owned)).await;
                let lock = lock
                    .unwrap_or_else(|error| Err(error.into()))
                    .map_err(|error| self.unusable(error))?;
                let options = SqliteConnectOptions::new().filename(file).create_if_missing(true);
                (Address::Sqlite(options), Some(lock))
            }
        };
        Ok(Opening { location: self, address, _lock: lock })
    }

    fn unusable(&self, error: std::io::Error) -> Error {
        Error::Refused(format!("cannot use the folder {self}: {error}"))
    }

    pub(crate) fn unfinished(&self) -> Error {
        Error::Refused(format!(
            "The store in {self} is not whole: its file was emptied, or a backup or restore into \
             it did not finish. Run that again, or restore a backup into it. To start a new shop \
             there, delete it first."
        ))
    }
}

impl Opening<'_> {
    /// Whether a new store may be made here: no SQLite file was finished before.
    pub fn begin(&self) -> Result<bool> {
        let Location::Folder(folder) = self.location else { return Ok(true) };
        if self.location.is_vacant() {
            fs::write(folder.join(NEW_FILE), "").map_err(|error| self.location.unusable(error))?;
        }
        Ok(folder.join(NEW_FILE).exists())
    }

    /// From here on, a file without a store is one that has lost it.
    pub fn settle(&self) {
        if let Location::Folder(folder) = self.location {
            _ = fs::remove_file(folder.join(NEW_FILE));
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(formatter),
            Self::Url(_) => formatter.write_str("the PostgreSQL database"),
        }
    }
}

fn postgres_options(url: &str) -> Result<PgConnectOptions> {
    if !url.starts_with("postgres:") && !url.starts_with("postgresql:") {
        return Err(Error::Refused("database-url: must start with postgres://".to_owned()));
    }
    // PgBouncer refuses a connection that starts with this parameter.
    Ok(url.parse::<PgConnectOptions>()?.extra_float_digits(None))
}

/// Makes the data folder, for its owner's eyes only.
fn lock_folder(folder: PathBuf) -> std::io::Result<fs::File> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let lock = fs::File::create(folder.join("store.lock"))?;
    lock.lock()?;
    Ok(lock)
}
