//! All SQL, for SQLite and PostgreSQL alike. SQL gives transactions; what the bytes mean is for the
//! engine to say. One module a table or group of tables; `migrations/` explains their columns.
//!
//! Every call has a deadline, since the only way to a database is a [`Connection`].

pub mod arrivals;
pub mod blocks;
pub mod catalog;
mod check;
pub mod codec;
mod connection;
mod copy;
pub mod documents;
pub mod event_index;
pub mod events;
pub mod experiments;
pub mod exposure;
pub mod history;
pub mod lease;
mod location;
pub mod log;
mod migrations;
pub mod product_ids;
pub mod runs;
pub mod sales;
pub mod sessions;
mod sql;
pub mod streams;
mod table;
pub mod troubles;

use self::connection::Pool;
pub use self::{
    check::check,
    connection::{Connection, Transaction},
    copy::copy,
    location::{Disk, Location},
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// Says to the user why not, and what to do.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    Damaged(String),
}

/// An open store. Clones share it.
#[derive(Clone)]
pub struct Store {
    pool: Pool,
    /// Tells this store's boards in Redis from another's.
    pub id: String,
    /// Signs what the store's users may not forge.
    pub secret: String,
}

impl Store {
    /// Opens a store, or makes one where there is none, and brings its format up to date.
    pub async fn open(location: &Location) -> Result<Self> {
        let opening = location.prepare().await?;
        let pool = Pool::new(&opening);
        migrations::bring_up_to_date(&pool, &opening).await?;
        opening.settle();
        let identity = log::identity(&mut pool.connect().await?).await?;
        let (id, secret) = identity.ok_or_else(|| location.unfinished())?;
        Ok(Self { pool, id, secret })
    }

    /// For reads that need not agree with each other.
    pub async fn connect(&self) -> Result<Connection> {
        self.pool.connect().await
    }

    /// A transaction in which every query sees the same commits.
    pub async fn read(&self) -> Result<Transaction> {
        self.pool.read().await
    }

    pub async fn write(&self) -> Result<Transaction> {
        self.pool.write().await
    }

    /// One statement as a transaction of its own. Returns how many rows it changed.
    async fn change(&self, sql: &'static str, values: Vec<sql::Value>) -> Result<u64> {
        let mut transaction = self.write().await?;
        let changed = transaction.execute(sql, values).await?;
        transaction.commit().await?;
        Ok(changed)
    }

    /// Whether any write has failed since this was last asked.
    pub fn take_write_failure(&self) -> bool {
        self.pool.take_write_failure()
    }

    /// Ends the connections that are not in use.
    pub async fn close(&self) {
        self.pool.close().await;
    }
}

/// An id for a row. JavaScript can hold it exactly.
pub fn random_id() -> i64 {
    rand::random_range(1..1 << 53)
}

/// 128 random bits, as text.
pub fn random_token() -> String {
    const_hex::encode(rand::random::<[u8; 16]>())
}
