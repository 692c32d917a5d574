//! A table in MySQL, MariaDB or PostgreSQL, copied to a file by one `SELECT`.

use std::{fs::File, time::Duration};

use futures::TryStreamExt;
use sqlx::{
    AssertSqlSafe, Column, ColumnIndex, Connection, Database, Decode, Executor, MySql, Postgres,
    Row, TypeInfo,
};

use super::Source;
use crate::values::unambiguous;
use crate::{ImportError, Progress};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

impl Source {
    /// Whether `text` is a connection string. It may hold a password, so it must not be shown.
    pub fn is_address(text: &str) -> bool {
        let is_scheme = |word| ["mysql", "mariadb", "postgres", "postgresql"].contains(&word);
        text.contains("://")
            || text.contains("password=")
            || text.split_once(':').is_some_and(|parts| is_scheme(parts.0))
    }

    /// Reads `table`, or `schema.table`, from the database at `address`.
    pub async fn from_table(
        address: &str,
        table: &str,
        progress: &Progress,
    ) -> Result<Self, ImportError> {
        let mut file = csv::Writer::from_writer(tempfile::tempfile()?);
        match address.split_once("://").map_or("", |parts| parts.0) {
            "mysql" | "mariadb" => copy::<MySql>(address, table, "`", &mut file, progress).await?,
            "postgres" | "postgresql" => {
                copy::<Postgres>(address, table, "\"", &mut file, progress).await?;
            }
            _ => {
                return Err(ImportError::unreadable(
                    "a database address starts with mysql://, mariadb:// or postgres://",
                ));
            }
        }
        let file = file.into_inner().map_err(|error| error.into_error())?;
        if file.metadata()?.len() == 0 {
            return Err(ImportError::unreadable("the table has no rows"));
        }
        Self::new(format!("table {table}"), file)
    }
}

async fn copy<D: Database>(
    address: &str,
    table: &str,
    quote: &str,
    file: &mut csv::Writer<File>,
    progress: &Progress,
) -> Result<(), ImportError>
where
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
    for<'r> &'r str: Decode<'r, D>,
    usize: ColumnIndex<D::Row>,
{
    let failed = |error: sqlx::Error| match error {
        // Its message can quote the address.
        sqlx::Error::Configuration(_) => ImportError::unreadable(
            "the database address is not valid; write it as mysql://user:password@host:3306/database, \
             with %-escapes for signs in the password",
        ),
        other => ImportError::Unreadable(format!("the table cannot be read: {other}")),
    };
    let mut connection = tokio::time::timeout(CONNECT_TIMEOUT, D::Connection::connect(address))
        .await
        .map_err(|_| ImportError::unreadable("the database did not answer within 15 seconds"))?
        .map_err(failed)?;
    let quoted = |name: &str| format!("{quote}{}{quote}", name.replace(quote, &quote.repeat(2)));
    let table = table.split('.').map(quoted).collect::<Vec<_>>().join(".");
    // An unprepared query is answered in text, whatever the types of the columns.
    let query = sqlx::raw_sql(AssertSqlSafe(format!("SELECT * FROM {table}")));
    let (mut rows, mut is_first) = (query.fetch(&mut connection), true);
    while let Some(row) = rows.try_next().await.map_err(failed)? {
        progress.check()?;
        if std::mem::take(&mut is_first) {
            let names = row.columns().iter().map(Column::name);
            file.write_record(names).map_err(ImportError::unreadable)?;
        }
        let cells = row.columns().iter().map(|column| {
            // What is not text, such as a binary id, cannot be imported.
            let text = row.try_get_unchecked::<Option<&str>, _>(column.ordinal());
            match (text.ok().flatten(), column.type_info().name()) {
                (None, _) => String::new(),
                // The driver asks MySQL for UTC, and MySQL does not say so.
                (Some(time), "TIMESTAMP") if D::NAME == MySql::NAME => format!("{time} UTC"),
                (
                    Some(number),
                    "DECIMAL" | "NUMERIC" | "FLOAT" | "DOUBLE" | "FLOAT4" | "FLOAT8",
                ) => unambiguous(number),
                (Some(text), _) => text.to_owned(),
            }
        });
        file.write_record(cells).map_err(ImportError::unreadable)?;
    }
    Ok(())
}
