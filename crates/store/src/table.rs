//! Tables whose rows carry a checksum. It covers what a row belongs to as well as its data, is
//! written with each row, and is verified with each read.

use futures::{StreamExt, TryStreamExt, future::ready, stream::BoxStream};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    Connection, Error, Result,
    sql::{AnyRow, Sql, Value},
};

pub(crate) struct Table {
    pub name: &'static str,
    /// What a row is, for a message.
    pub what: &'static str,
    pub key: &'static [&'static str],
    /// The other columns that the checksum covers.
    pub columns: &'static [&'static str],
    /// The columns that change on their own, and which it therefore leaves out.
    pub changing: &'static [&'static str],
}

impl Table {
    /// Adds rows that have all of the columns, in the order of this type's fields.
    pub async fn insert(&self, connection: &mut Connection, rows: Vec<Vec<Value>>) -> Result<()> {
        self.write(connection, rows, "").await
    }

    /// The same, replacing any with the same key.
    pub async fn upsert(&self, connection: &mut Connection, rows: Vec<Vec<Value>>) -> Result<()> {
        let replace =
            self.columns.iter().chain(&["checksum"]).map(|it| format!("{it} = excluded.{it}"));
        let replace = replace.collect::<Vec<_>>().join(", ");
        let conflict = format!("ON CONFLICT ({}) DO UPDATE SET {replace}", self.key.join(", "));
        self.write(connection, rows, &conflict).await
    }

    pub async fn write(
        &self,
        connection: &mut Connection,
        mut rows: Vec<Vec<Value>>,
        conflict: &str,
    ) -> Result<()> {
        rows.iter_mut().for_each(|row| row.push(self.checksum(row).into()));
        connection.insert(&format!("{} ({})", self.name, self.all_columns()), rows, conflict).await
    }

    /// `SELECT … FROM … {clause}`, as tuples of all of the columns.
    pub async fn select<T: Tuple>(
        &self,
        connection: &mut Connection,
        clause: impl Into<Sql>,
        values: Vec<Value>,
    ) -> Result<Vec<T>> {
        let read = |row| {
            let mut fields = self.verified(row)?.into_iter();
            T::of(&mut fields).ok_or_else(|| {
                Error::Damaged(format!("{} has a value of the wrong type", self.what))
            })
        };
        self.stream(connection, clause, values).and_then(|row| ready(read(row))).try_collect().await
    }

    /// The rows as they are, each ending in its checksum.
    pub fn stream<'c>(
        &self,
        connection: &'c mut Connection,
        clause: impl Into<Sql>,
        values: Vec<Value>,
    ) -> BoxStream<'c, Result<Vec<Value>>> {
        let Sql { text, is_reused } = clause.into();
        let sql = format!("SELECT {} FROM {} {}", self.all_columns(), self.name, text.as_str());
        connection.stream(Sql { is_reused, ..sql.into() }, values).map_ok(|AnyRow(row)| row).boxed()
    }

    /// The row without its checksum, or an error that names it.
    pub fn verified(&self, mut row: Vec<Value>) -> Result<Vec<Value>> {
        if matches!(row.pop(), Some(Value::Integer(stored)) if stored == self.checksum(&row)) {
            return Ok(row);
        }
        let describe = |(column, value): (&&str, &Value)| match value {
            Value::Integer(integer) => Some(format!("{column} {integer}")),
            Value::Text(text) if self.key.iter().any(|key| key == column) => {
                Some(format!("{column} {text:?}"))
            }
            _ => None,
        };
        let place: Vec<String> =
            self.key.iter().chain(self.columns).zip(&row).filter_map(describe).collect();
        Err(Error::Damaged(format!(
            "{} fails its checksum ({}: {})",
            self.what,
            self.name,
            place.join(", ")
        )))
    }

    pub fn checksum(&self, row: &[Value]) -> i64 {
        let covered = &row[..self.key.len() + self.columns.len()];
        let add = |sum: u64, value: &Value| match value {
            Value::Null => xxh3_64_with_seed(&[], !sum),
            Value::Integer(integer) => xxh3_64_with_seed(&integer.to_le_bytes(), sum),
            Value::Text(text) => xxh3_64_with_seed(text.as_bytes(), sum),
            Value::Bytes(bytes) => xxh3_64_with_seed(bytes, sum),
        };
        covered.iter().fold(0, add) as i64
    }

    fn all_columns(&self) -> String {
        [self.key, self.columns, self.changing, &["checksum"]].concat().join(", ")
    }
}

/// What some values can be read as.
pub(crate) trait Tuple: Sized + Send {
    fn of(values: &mut impl Iterator<Item = Value>) -> Option<Self>;
}

macro_rules! read_one {
    ($type:ty, $($pattern:pat => $value:expr),+) => {
        impl Tuple for $type {
            fn of(values: &mut impl Iterator<Item = Value>) -> Option<Self> {
                match values.next()? {
                    $($pattern => Some($value),)+
                    _ => None,
                }
            }
        }
    };
}
read_one!(i64, Value::Integer(integer) => integer);
read_one!(Option<i64>, Value::Integer(integer) => Some(integer), Value::Null => None);
read_one!(String, Value::Text(text) => text);
read_one!(Vec<u8>, Value::Bytes(bytes) => bytes);

macro_rules! read_tuples {
    ($only:ident) => {};
    ($first:ident $($rest:ident)+) => {
        impl<$first: Tuple, $($rest: Tuple),+> Tuple for ($first, $($rest),+) {
            fn of(values: &mut impl Iterator<Item = Value>) -> Option<Self> {
                Some(($first::of(values)?, $($rest::of(values)?),+))
            }
        }
        read_tuples!($($rest)+);
    };
}
read_tuples!(A B C D E F G H);
