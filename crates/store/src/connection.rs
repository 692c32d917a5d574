//! Runs statements, each within a deadline.

mod pool;

use std::{
    ops::{Deref, DerefMut},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use deadpool::managed::Object;
use futures::{
    StreamExt, TryStreamExt,
    future::ready,
    stream::{self, BoxStream},
};
use sqlx::{Either, Executor, FromRow};
use tokio::{runtime::Handle, time::timeout};

use self::pool::Driver;
pub(crate) use self::pool::Pool;
use crate::{
    Error, Result,
    location::Address,
    sql::{Row, Sql, Value},
};

/// How long a connection, a statement or a statement's next row may take.
pub(crate) const PATIENCE: Duration = Duration::from_secs(20);
/// An insert of many rows takes at most this many values, or about this many bytes.
const INSERT_VALUES: usize = 900;
const INSERT_BYTES: usize = 4 << 20;

pub struct Connection {
    /// `None` only once it is dropped.
    driver: Option<Object<Address>>,
    /// Whether it must not be used again: it did not answer, or a transaction may be open on it.
    is_spoilt: bool,
    patience: Duration,
    /// Set when a statement fails, if this connection is for writes.
    write_failed: Option<Arc<AtomicBool>>,
}

impl Connection {
    pub(crate) fn new(driver: Object<Address>, write_failed: Option<Arc<AtomicBool>>) -> Self {
        Self { driver: Some(driver), is_spoilt: false, patience: PATIENCE, write_failed }
    }

    /// Returns how many rows it changed.
    pub(crate) async fn execute(&mut self, sql: impl Into<Sql>, values: Vec<Value>) -> Result<u64> {
        let steps = self.run::<()>(sql.into(), Some(values));
        steps.try_fold(0, |sum, step| ready(Ok(sum + step.left_or(0)))).await
    }

    /// Several statements, which take no values.
    pub(crate) async fn script(&mut self, sql: impl Into<Sql>) -> Result<()> {
        self.run::<()>(sql.into(), None).try_for_each(|_| ready(Ok(()))).await
    }

    pub(crate) fn stream<T: Row>(
        &mut self,
        sql: impl Into<Sql>,
        values: Vec<Value>,
    ) -> BoxStream<'_, Result<T>> {
        self.run(sql.into(), Some(values)).try_filter_map(|step| ready(Ok(step.right()))).boxed()
    }

    pub(crate) async fn rows<T: Row>(
        &mut self,
        sql: impl Into<Sql>,
        values: Vec<Value>,
    ) -> Result<Vec<T>> {
        self.stream(sql, values).try_collect().await
    }

    /// The rows of a query for one column.
    pub(crate) async fn column<T>(
        &mut self,
        sql: impl Into<Sql>,
        values: Vec<Value>,
    ) -> Result<Vec<T>>
    where
        (T,): Row,
        T: Send,
    {
        self.stream(sql, values).map_ok(|(value,)| value).try_collect().await
    }

    /// The answer to a query for at most one value. Null is none.
    pub(crate) async fn value<T>(
        &mut self,
        sql: impl Into<Sql>,
        values: Vec<Value>,
    ) -> Result<Option<T>>
    where
        (Option<T>,): Row,
        T: Send,
    {
        Ok(self.column(sql, values).await?.pop().flatten())
    }

    /// `INSERT INTO {into} VALUES {rows} {conflict}`, in as many statements as that takes.
    pub(crate) async fn insert(
        &mut self,
        into: &str,
        rows: Vec<Vec<Value>>,
        conflict: &str,
    ) -> Result<()> {
        let is_sqlite = self.is_sqlite();
        let mut rows = rows.into_iter().peekable();
        while rows.peek().is_some() {
            let (mut tuples, mut values, mut bytes) = (Vec::new(), Vec::new(), 0);
            while values.len() < INSERT_VALUES
                && bytes < INSERT_BYTES
                && let Some(row) = rows.next()
            {
                let place = |value: Value| {
                    // PostgreSQL wants a type for a null parameter, and none for the word.
                    if matches!(value, Value::Null) {
                        return "NULL".to_owned();
                    }
                    bytes += value.size();
                    values.push(value);
                    // SQLite finds a numbered parameter by searching through all of them.
                    if is_sqlite { "?".to_owned() } else { format!("${}", values.len()) }
                };
                tuples.push(row.into_iter().map(place).collect::<Vec<_>>().join(","));
            }
            let sql = format!("INSERT INTO {into} VALUES ({}) {conflict}", tuples.join("),("));
            let is_reused = tuples.len() == 1 || values.len() >= INSERT_VALUES;
            self.execute(Sql { is_reused, ..sql.into() }, values).await?;
        }
        Ok(())
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        matches!(self.driver.as_deref(), Some(Driver::Sqlite(_)))
    }

    /// A statement's rows, and its count of changes. Without `values` it is a script.
    fn run<T: Row>(
        &mut self,
        sql: Sql,
        values: Option<Vec<Value>>,
    ) -> BoxStream<'_, Result<Either<u64, T>>> {
        macro_rules! start {
            ($connection:expr) => {{
                let steps = match values {
                    None => $connection.fetch_many(sqlx::raw_sql(sql.text)),
                    Some(values) => {
                        let query = sqlx::query(sql.text).persistent(sql.is_reused);
                        let query = values.into_iter().fold(query, |query, value| match value {
                            Value::Null => query.bind(None::<i64>),
                            Value::Integer(integer) => query.bind(integer),
                            Value::Text(text) => query.bind(text),
                            Value::Bytes(bytes) => query.bind(bytes),
                        });
                        $connection.fetch_many(query)
                    }
                };
                steps
                    .map(|step| match step? {
                        Either::Left(done) => Ok(Either::Left(done.rows_affected())),
                        Either::Right(row) => Ok(Either::Right(FromRow::from_row(&row)?)),
                    })
                    .boxed()
            }};
        }
        let Self { driver, is_spoilt, patience, write_failed } = self;
        let steps: BoxStream<Result<_>> = match driver.as_deref_mut().expect("it is not dropped") {
            Driver::Sqlite(connection) => start!(connection),
            Driver::Postgres(connection) => start!(connection),
        };
        let patience = *patience;
        let in_time =
            stream::unfold((steps, is_spoilt), move |(mut steps, is_spoilt)| async move {
                let step = timeout(patience, steps.next()).await.unwrap_or_else(|_| {
                    *is_spoilt = true;
                    Some(Err(no_answer()))
                });
                Some((step?, (steps, is_spoilt)))
            });
        let note = |_: &Error| write_failed.iter().for_each(|it| it.store(true, Ordering::Relaxed));
        in_time.inspect_err(note).boxed()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.is_spoilt {
            drop(self.driver.take().map(Object::take));
        }
    }
}

/// Dropping it changes nothing.
pub struct Transaction(Option<Connection>);

impl Transaction {
    pub(crate) async fn begin(connection: Connection, sql: &'static str) -> Result<Self> {
        // First, so that a caller who leaves halfway through `BEGIN` still rolls it back.
        let mut transaction = Self(Some(connection));
        transaction.script(sql).await?;
        Ok(transaction)
    }

    /// For a copy or a migration, whose steps take as long as the store is large.
    pub(crate) async fn take_time(&mut self) -> Result<()> {
        self.patience = Duration::from_secs(3600);
        if !self.is_sqlite() {
            let sql = "SET LOCAL idle_in_transaction_session_timeout = '1h';
                       SET LOCAL lock_timeout = '1h'";
            self.script(sql).await?;
        }
        Ok(())
    }

    /// Lets PostgreSQL wait a minute, not five seconds, for this transaction's next statement.
    pub async fn allow_pauses(&mut self) -> Result<()> {
        if !self.is_sqlite() {
            self.script("SET LOCAL idle_in_transaction_session_timeout = '60s'").await?;
        }
        Ok(())
    }

    pub async fn commit(mut self) -> Result<()> {
        self.script("COMMIT").await?;
        self.0 = None;
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        let Some(mut connection) = self.0.take().filter(|it| !it.is_spoilt) else { return };
        (connection.is_spoilt, connection.write_failed) = (true, None);
        if let Ok(runtime) = Handle::try_current() {
            runtime.spawn(async move {
                connection.is_spoilt = connection.script("ROLLBACK").await.is_err();
                drop(connection);
            });
        }
    }
}

impl Deref for Transaction {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.0.as_ref().expect("it has not ended")
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Connection {
        self.0.as_mut().expect("it has not ended")
    }
}

pub(crate) fn no_answer() -> Error {
    Error::Unavailable("the database gave no answer in time".to_owned())
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        /// SQLite's "malformed" and "not a database", and PostgreSQL's corrupted data and index.
        const DAMAGE: [&str; 4] = ["11", "26", "XX001", "XX002"];
        match &error {
            sqlx::Error::Database(said) if said.code().is_some_and(|it| DAMAGE.contains(&&*it)) => {
                Self::Damaged(said.message().to_owned())
            }
            sqlx::Error::Database(said) => Self::Unavailable(said.message().to_owned()),
            sqlx::Error::ColumnDecode { .. } => Self::Damaged(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}
