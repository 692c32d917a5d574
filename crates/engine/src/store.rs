//! The SQL store, for SQLite and PostgreSQL alike. SQL gives transactions; Rust does the sums.

pub(crate) mod blocks;
pub(crate) mod codec;
pub(crate) mod copy;
pub(crate) mod events;
pub(crate) mod log;

use std::{fs, path::Path, time::Duration};

use sqlx::{Any, AnyPool, Executor, any::AnyPoolOptions, migrate::MigrateError};

use crate::{Error, Result, compute, random_token};

pub(crate) type Transaction = sqlx::Transaction<'static, Any>;

static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!();
const SQLITE_FILE: &str = "store.sqlite";

const SQLITE_SETUP: &str = "
    PRAGMA busy_timeout = 30000;
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA foreign_keys = ON;
    PRAGMA journal_size_limit = 67108864;";

/// Without the first setting, an instance that is paused in a write would block every other.
const POSTGRES_SETUP: &str = "
    SET idle_in_transaction_session_timeout = '5s';
    SET lock_timeout = '15s';
    SET synchronous_commit = on;
    SET client_min_messages = warning;";

#[derive(Debug, Clone)]
pub(crate) struct Store {
    pub pool: AnyPool,
    /// For writes. On SQLite it has one connection, whose queue is fair; SQLite's own lock is not,
    /// and busy ingest would starve everything else.
    pub writer: AnyPool,
    is_sqlite: bool,
    /// Tells this store's boards in Redis from another's.
    pub id: String,
    /// Signs what the store's users may not forge.
    pub secret: String,
}

impl Store {
    /// Opens `url`, or else the SQLite file in `folder`, and brings its schema up to date.
    pub async fn open(folder: &Path, url: Option<&str>) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let (url, _opening) = match url {
            Some(url)
                if ["postgres:", "postgresql:", "sqlite:"]
                    .iter()
                    .any(|scheme| url.starts_with(scheme)) =>
            {
                (url.to_owned(), None)
            }
            Some(_) => {
                return Err(Error::invalid(
                    "database-url",
                    "must start with postgres:// or sqlite:",
                ));
            }
            None => {
                let folder = folder.to_owned();
                let (url, lock) = compute(move || {
                    prepare_folder(&folder).map_err(|error| {
                        Error::invalid(
                            "data",
                            format!("cannot use the folder {}: {error}", folder.display()),
                        )
                    })
                })
                .await?;
                (url, Some(lock))
            }
        };
        let is_sqlite = url.starts_with("sqlite:");
        let options = AnyPoolOptions::new()
            .max_connections(8)
            .acquire_timeout(Duration::from_secs(5))
            .test_before_acquire(!is_sqlite)
            .after_connect(move |connection, _| {
                let setup = if is_sqlite { SQLITE_SETUP } else { POSTGRES_SETUP };
                Box::pin(async move { connection.execute(setup).await.map(drop) })
            });
        let pool = options.clone().connect(&url).await?;
        let writer = if is_sqlite {
            options
                .max_connections(1)
                .acquire_timeout(Duration::from_secs(30))
                .connect_lazy(&url)?
        } else {
            pool.clone()
        };

        MIGRATIONS.run(&pool).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) => Error::Damaged(
                "it was written by a newer Ranking Lab; upgrade to open it".to_owned(),
            ),
            error => Error::Store(error.to_string()),
        })?;
        let identity = || sqlx::query_as("SELECT store_id, secret FROM head");
        let (id, secret) = match identity().fetch_optional(&pool).await? {
            Some(identity) => identity,
            None => {
                sqlx::query("INSERT INTO head (one, store_id, secret) VALUES (1, $1, $2) ON CONFLICT DO NOTHING")
                    .bind(random_token())
                    .bind(random_token())
                    .execute(&pool)
                    .await?;
                identity().fetch_one(&pool).await?
            }
        };
        Ok(Self { pool, writer, is_sqlite, id, secret })
    }

    pub async fn close(&self) {
        self.writer.close().await;
        self.pool.close().await;
    }

    /// A transaction in which every query sees the same commits.
    pub async fn read(&self) -> Result<Transaction> {
        let begin = if self.is_sqlite {
            "BEGIN"
        } else {
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        };
        Ok(self.pool.begin_with(begin).await?)
    }

    pub async fn write(&self) -> Result<Transaction> {
        Ok(self.writer.begin_with(if self.is_sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" }).await?)
    }
}

/// Makes the data folder, for its owner's eyes only. Returns the database's URL, and a lock that
/// keeps two processes from setting the schema up at once.
fn prepare_folder(folder: &Path) -> std::io::Result<(String, fs::File)> {
    use std::os::unix::fs::DirBuilderExt;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let lock = fs::File::create(folder.join("store.lock"))?;
    lock.lock()?;
    let path = std::path::absolute(folder)?.join(SQLITE_FILE);
    let path = percent_encoding::percent_encode(path.as_os_str().as_encoded_bytes(), URL_PATH);
    Ok((format!("sqlite://{path}?mode=rwc"), lock))
}

const URL_PATH: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'/');
