//! Statements and values, in the one dialect that both databases speak.

use jiff::Timestamp;
use sqlx::{
    AssertSqlSafe, FromRow, Row as _, SqlSafeStr, SqlStr, TypeInfo, ValueRef, postgres::PgRow,
    sqlite::SqliteRow,
};

/// A statement. A literal is prepared once; one that was put together is prepared each time, and
/// must hold nothing that a user wrote.
pub(crate) struct Sql {
    pub text: SqlStr,
    pub is_reused: bool,
}

impl From<&'static str> for Sql {
    fn from(text: &'static str) -> Self {
        Self { text: text.into_sql_str(), is_reused: true }
    }
}

impl From<String> for Sql {
    fn from(text: String) -> Self {
        Self { text: AssertSqlSafe(text).into_sql_str(), is_reused: false }
    }
}

impl Sql {
    /// One that was put together, but is the same each time.
    pub fn reused(text: String) -> Self {
        Self { is_reused: true, ..text.into() }
    }
}

/// The types of the schema.
#[derive(Clone)]
pub(crate) enum Value {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Value {
    /// Of its text or bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Null | Self::Integer(_) => 0,
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }
}

impl From<i64> for Value {
    fn from(integer: i64) -> Self {
        Self::Integer(integer)
    }
}

/// Times are stored as milliseconds since 1970.
impl From<Timestamp> for Value {
    fn from(time: Timestamp) -> Self {
        Self::Integer(time.as_millisecond())
    }
}

pub(crate) fn time(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes)
    }
}

/// The values of `$1`, `$2` and so on.
macro_rules! values {
    ($($value:expr),* $(,)?) => { vec![$($crate::sql::Value::from($value)),*] };
}
pub(crate) use values;

/// `1,2,3`, for `IN (…)`.
pub(crate) fn list(integers: &[i64]) -> String {
    integers.iter().map(i64::to_string).collect::<Vec<_>>().join(",")
}

/// What a row of either database can be read as.
pub(crate) trait Row:
    for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, SqliteRow> + Send + 'static
{
}

impl<T: for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, SqliteRow> + Send + 'static> Row for T {}

/// A row of any table.
pub(crate) struct AnyRow(pub Vec<Value>);

macro_rules! read_any_row {
    ($row:ty) => {
        impl FromRow<'_, $row> for AnyRow {
            fn from_row(row: &$row) -> sqlx::Result<Self> {
                let value = |column| {
                    let raw = row.try_get_raw(column)?;
                    Ok(match raw.type_info().name() {
                        _ if raw.is_null() => Value::Null,
                        "TEXT" => Value::Text(row.try_get(column)?),
                        "BLOB" | "BYTEA" => Value::Bytes(row.try_get(column)?),
                        _ => Value::Integer(row.try_get(column)?),
                    })
                };
                (0..row.len()).map(value).collect::<sqlx::Result<_>>().map(Self)
            }
        }
    };
}
read_any_row!(PgRow);
read_any_row!(SqliteRow);
