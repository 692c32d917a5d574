//! Makes, tests and shares connections.
//!
//! sqlx's own pool waits without a deadline for each connection that is handed back, so those that
//! a firewall has silently dropped would use it up for good.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use deadpool::managed::{self, Metrics, PoolError, RecycleError, RecycleResult};
use sqlx::{Connection as _, Executor, PgConnection, SqliteConnection};
use tokio::time::timeout;

use crate::{
    Connection, Error, Result, Transaction,
    connection::{PATIENCE, no_answer},
    location::{Address, Opening},
};

const CONNECTIONS: usize = 8;
const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
const PING_PATIENCE: Duration = Duration::from_secs(2);

/// Both databases give up on a lock before [`PATIENCE`] runs out, and so can say that it was one.
const SQLITE_SETUP: &str = "
    PRAGMA busy_timeout = 15000;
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

pub(crate) enum Driver {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
}

#[derive(Clone)]
pub(crate) struct Pool {
    readers: managed::Pool<Address>,
    /// On SQLite it has one connection, whose queue is fair; SQLite's own lock is not, and busy
    /// ingest would starve everything else.
    writers: managed::Pool<Address>,
    write_failed: Arc<AtomicBool>,
}

impl Pool {
    pub fn new(opening: &Opening) -> Self {
        let pool = |size| {
            let builder = managed::Pool::builder(opening.address.clone()).max_size(size);
            builder.build().expect("no timeout is set that would need a runtime")
        };
        let is_sqlite = matches!(opening.address, Address::Sqlite(_));
        let readers = pool(CONNECTIONS);
        let writers = if is_sqlite { pool(1) } else { readers.clone() };
        Self { readers, writers, write_failed: Arc::default() }
    }

    pub async fn connect(&self) -> Result<Connection> {
        Ok(Connection::new(take(&self.readers).await?, None))
    }

    pub async fn read(&self) -> Result<Transaction> {
        let connection = self.connect().await?;
        let begin = match connection.is_sqlite() {
            true => "BEGIN",
            false => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        };
        Transaction::begin(connection, begin).await
    }

    pub async fn write(&self) -> Result<Transaction> {
        let connection =
            Connection::new(take(&self.writers).await?, Some(self.write_failed.clone()));
        let begin = if connection.is_sqlite() { "BEGIN IMMEDIATE" } else { "BEGIN" };
        Transaction::begin(connection, begin).await
    }

    pub fn take_write_failure(&self) -> bool {
        self.write_failed.swap(false, Ordering::Relaxed)
    }

    /// The last of a SQLite file's connections to close folds its write-ahead log into it.
    pub async fn close(&self) {
        for pool in [&self.writers, &self.readers] {
            for driver in pool.retain(|_, _| false).removed {
                _ = match driver {
                    Driver::Sqlite(connection) => timeout(PATIENCE, connection.close()).await,
                    Driver::Postgres(connection) => timeout(PATIENCE, connection.close()).await,
                };
            }
        }
    }
}

async fn take(pool: &managed::Pool<Address>) -> Result<managed::Object<Address>> {
    timeout(PATIENCE, pool.get()).await.map_err(|_| no_answer())?.map_err(|error| match error {
        PoolError::Backend(error) => error,
        other => Error::Unavailable(other.to_string()),
    })
}

impl managed::Manager for Address {
    type Type = Driver;
    type Error = Error;

    async fn create(&self) -> Result<Driver> {
        match self {
            Self::Sqlite(options) => {
                let mut connection = SqliteConnection::connect_with(options).await?;
                connection.execute(SQLITE_SETUP).await?;
                Ok(Driver::Sqlite(connection))
            }
            Self::Postgres(options) => {
                let connect = async {
                    let mut connection = PgConnection::connect_with(options).await?;
                    connection.execute(POSTGRES_SETUP).await?;
                    Ok(Driver::Postgres(connection))
                };
                timeout(CONNECT_PATIENCE, connect).await.map_err(|_| no_answer())?
            }
        }
    }

    async fn recycle(&self, driver: &mut Driver, _: &Metrics) -> RecycleResult<Error> {
        let Driver::Postgres(connection) = driver else { return Ok(()) };
        let pong = timeout(PING_PATIENCE, connection.ping()).await.map_err(|_| no_answer())?;
        pong.map_err(|error| RecycleError::Backend(error.into()))
    }
}
