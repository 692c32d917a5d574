//! Copies a whole store into an empty one, of either database: backup, restore and move.

use futures::TryStreamExt;

use crate::{
    Connection, Error, Location, Result, check,
    connection::Pool,
    migrations::{self, FORMATS, VERSIONS},
    random_token,
    sql::{AnyRow, Value, values},
};

/// Rows are held in memory up to about this many bytes.
const HELD_BYTES: usize = 4 << 20;

/// Copies a store as of one moment and in the format that it has, while it goes on serving.
///
/// The target has no head row from its first commit until its last, so a copy that was cut short
/// is never taken for a store.
pub async fn copy(from: &Location, to: &Location) -> Result<()> {
    let source = Pool::new(&from.prepare_existing().await?);
    let mut reading = source.read().await?;
    reading.take_time().await?;
    let format = migrations::format(&mut reading).await?;
    match position(&mut reading, format).await? {
        None => return Err(from.unfinished()),
        Some(0) => {
            return Err(Error::Refused(format!("The store in {from} holds nothing to copy.")));
        }
        Some(_) => {}
    }

    if format == FORMATS.len()
        && let Some(damage) = check::damage(&mut reading).await?.first()
    {
        return Err(Error::Refused(format!(
            "Nothing was copied, because the store in {from} is damaged: {damage}. `ranking-lab check` lists all of it."
        )));
    }

    let opening = to.prepare().await?;
    opening.settle();
    let target = Pool::new(&opening);
    clear(&target, format).await?;
    let mut writing = migrations::begin(&target).await?;
    let tables = migrations::tables(format);
    // Nobody holds the copy's lease.
    for table in tables.iter().filter(|table| **table != "lease") {
        let mut rows = reading.stream::<AnyRow>(format!("SELECT * FROM {table}"), values![]);
        let (mut held, mut bytes) = (Vec::new(), 0);
        while let Some(AnyRow(row)) = rows.try_next().await? {
            bytes += row.iter().map(|value| size_of::<Value>() + value.size()).sum::<usize>();
            held.push(row);
            if bytes >= HELD_BYTES {
                writing.insert(table, std::mem::take(&mut held), "").await?;
                bytes = 0;
            }
        }
        writing.insert(table, held, "").await?;
    }
    // The two logs part here, so boards of one must not pass for the other's.
    let rename = format!("UPDATE {} SET store_id = $1", tables[0]);
    writing.execute(rename, values![random_token()]).await?;
    writing.commit().await?;
    reading.commit().await?;
    tokio::join!(source.close(), target.close());
    Ok(())
}

/// Leaves the empty tables of `format`, unless the store holds data.
async fn clear(target: &Pool, format: usize) -> Result<()> {
    let mut transaction = migrations::begin(target).await?;
    let found = migrations::format(&mut transaction).await?;
    if position(&mut transaction, found).await? > Some(0) {
        return Err(Error::Refused(
            "The store to copy into already holds data, and was left as it is.".to_owned(),
        ));
    }
    for table in migrations::tables(found).into_iter().rev().chain([VERSIONS]) {
        transaction.script(format!("DROP TABLE IF EXISTS {table}")).await?;
    }
    migrations::apply(&mut transaction, 0..format).await?;
    transaction.commit().await
}

/// How far the log has come, if the store is whole. In every format the head is the first table.
async fn position(connection: &mut Connection, format: usize) -> Result<Option<i64>> {
    let Some(&head) = migrations::tables(format).first() else { return Ok(None) };
    connection.value(format!("SELECT position FROM {head}"), values![]).await
}
