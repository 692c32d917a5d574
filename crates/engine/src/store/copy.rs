//! Copies a whole store into an empty one, of either database: backup, restore and move.

use std::fmt::Write;

use futures::TryStreamExt;
use sqlx::{
    AnyConnection, Arguments, AssertSqlSafe, Column, Row, ValueRef,
    any::{AnyArguments, AnyRow, AnyTypeInfoKind},
};

use super::{MIGRATIONS, Store, log};
use crate::{Error, Options, Result};

/// An insert ends at this many values or bytes.
const INSERT_VALUES: usize = 900;
const INSERT_BYTES: usize = 4 << 20;

/// Copies the store as of one moment, while it goes on serving. The copy appears whole or not at all.
pub async fn copy_store(from: &Options, to: &Options) -> Result<()> {
    if from.database_url.is_none() && !from.folder.join(super::SQLITE_FILE).exists() {
        return Err(Error::NotFound(format!("There is no store in {}.", from.folder.display())));
    }
    let source = Store::open(&from.folder, from.database_url.as_deref()).await?;
    let target = Store::open(&to.folder, to.database_url.as_deref()).await?;
    let (mut reading, mut writing) = (source.read().await?, target.write().await?);
    if log::advance(&mut writing).await?.position > 0 || source.id == target.id {
        return Err(Error::Conflict(
            "The store to copy into already holds data, and was left as it is.".to_owned(),
        ));
    }
    for (store, transaction) in [(&source, &mut reading), (&target, &mut writing)] {
        if !store.is_sqlite {
            sqlx::query("SET LOCAL idle_in_transaction_session_timeout = 0")
                .execute(&mut **transaction)
                .await?;
        }
    }

    // The schema makes each table after those that it refers to. Nobody holds the copy's lease.
    for table in tables().filter(|table| table != "lease") {
        sqlx::query(AssertSqlSafe(format!("DELETE FROM {table}"))).execute(&mut *writing).await?;
        let mut rows =
            sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch(&mut *reading);
        let mut insert = Insert::default();
        while let Some(row) = rows.try_next().await? {
            insert.add(&table, &row)?;
            if insert.values.len() >= INSERT_VALUES || insert.bytes >= INSERT_BYTES {
                std::mem::take(&mut insert).run(&mut writing).await?;
            }
        }
        insert.run(&mut writing).await?;
    }
    // The two logs part here, so boards of one must not pass for the other's.
    sqlx::query("UPDATE head SET store_id = $1").bind(&target.id).execute(&mut *writing).await?;
    writing.commit().await?;
    drop(reading);
    tokio::join!(source.close(), target.close());
    Ok(())
}

fn tables() -> impl Iterator<Item = String> {
    let lines = MIGRATIONS.iter().flat_map(|migration| migration.sql.as_str().lines());
    lines.filter_map(|line| Some(line.strip_prefix("CREATE TABLE ")?.split(' ').next()?.to_owned()))
}

#[derive(Default)]
struct Insert {
    sql: String,
    values: AnyArguments,
    bytes: usize,
}

impl Insert {
    fn add(&mut self, table: &str, row: &AnyRow) -> Result<()> {
        if self.sql.is_empty() {
            let columns: Vec<&str> = row.columns().iter().map(Column::name).collect();
            self.sql = format!("INSERT INTO {table} ({}) VALUES ", columns.join(", "));
        }
        let mut places = Vec::new();
        for column in 0..row.len() {
            let value = row.try_get_raw(column)?;
            // PostgreSQL wants a type for a null parameter, and none for the word.
            if value.is_null() {
                places.push("NULL".to_owned());
                continue;
            }
            let added = match value.type_info().kind() {
                AnyTypeInfoKind::Text => self.values.add(row.try_get::<String, _>(column)?),
                AnyTypeInfoKind::Double => self.values.add(row.try_get::<f64, _>(column)?),
                AnyTypeInfoKind::Blob => {
                    let data: Vec<u8> = row.try_get(column)?;
                    self.bytes += data.len();
                    self.values.add(data)
                }
                _ => self.values.add(row.try_get::<i64, _>(column)?),
            };
            added.map_err(sqlx::Error::Encode)?;
            places.push(format!("${}", self.values.len()));
        }
        _ = write!(self.sql, "({}),", places.join(","));
        Ok(())
    }

    async fn run(mut self, connection: &mut AnyConnection) -> Result<()> {
        if self.sql.pop().is_some() {
            sqlx::query_with(AssertSqlSafe(self.sql), self.values)
                .persistent(false)
                .execute(connection)
                .await?;
        }
        Ok(())
    }
}
