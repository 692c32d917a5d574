//! Stored blocks. A block's data never changes; it is staged, counts for a while, and is retired.

use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use scoring::{Audience, Block, BlockSummary, Day};
use sqlx::{AnyConnection, AssertSqlSafe};

use super::{Store, codec};
use crate::{Bucket, Error, Result, compute};

/// The source of blocks made from live events. Any other source is an import's id.
pub const LIVE: i64 = 0;

/// How long a staged block waits for its commit before it is taken for abandoned.
const STAGED_FOR: SignedDuration = SignedDuration::from_hours(24);
/// How long a retired block stays readable for snapshots that still name it.
const RETIRED_FOR: SignedDuration = SignedDuration::from_mins(5);

/// A stored block, without its data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Part {
    pub id: i64,
    pub source: i64,
    pub summary: BlockSummary,
}

/// A part that began or ceased to count.
#[derive(Debug)]
pub(crate) struct PartChange {
    pub bucket: Bucket,
    pub part: Part,
    pub counts: bool,
}

pub(crate) fn random_id() -> i64 {
    rand::random_range(1..1 << 53)
}

/// `$1, $2, …` in groups, for a statement that takes many rows at once.
pub(crate) fn placeholders(rows: usize, columns: usize) -> String {
    let row = |row: usize| {
        (1..=columns).map(|column| format!("${}", row * columns + column)).collect::<Vec<_>>()
    };
    (0..rows).map(|at| format!("({})", row(at).join(","))).collect::<Vec<_>>().join(",")
}

/// Writes blocks that do not count yet, in transactions short enough not to hold up ingest.
/// Returns their ids, in order.
pub(crate) async fn stage(
    store: &Store,
    source: i64,
    blocks: Vec<(Bucket, Block)>,
    now: Timestamp,
) -> Result<Vec<i64>> {
    let encode = |(bucket, block): (Bucket, Block)| {
        (random_id(), bucket, codec::encode(&block.summary()), codec::encode(&block))
    };
    let rows: Vec<_> = compute(move || blocks.into_par_iter().map(encode).collect()).await;
    let ids = rows.iter().map(|row| row.0).collect();
    let mut rows = rows.into_iter().peekable();
    while rows.peek().is_some() {
        let mut transaction = store.write().await?;
        let mut bytes = 0;
        while bytes < 8 << 20 && rows.peek().is_some() {
            let some: Vec<_> = rows.by_ref().take(32).collect();
            let mut index = sqlx::query(AssertSqlSafe(format!(
                "INSERT INTO blocks (id, source, day, hour, audience, summary, purge_after) VALUES {}",
                placeholders(some.len(), 7)
            )));
            let values = placeholders(some.len(), 2);
            let mut data = sqlx::query(AssertSqlSafe(format!(
                "INSERT INTO block_data (id, data) VALUES {values}"
            )));
            for (id, bucket, summary, encoded) in some {
                bytes += encoded.len() + 2048;
                index = (index.bind(id).bind(source))
                    .bind(i64::from(bucket.day.0))
                    .bind(bucket.hour.map_or(-1, i64::from))
                    .bind(i64::from(bucket.audience.code()))
                    .bind(summary)
                    .bind((now + STAGED_FOR).as_millisecond());
                data = data.bind(id).bind(encoded);
            }
            index.execute(&mut *transaction).await?;
            data.execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
    }
    Ok(ids)
}

/// Runs `UPDATE blocks SET {change}` on each of `ids`, all of which must exist.
async fn update(connection: &mut AnyConnection, change: &str, ids: &[i64]) -> Result<()> {
    for some in ids.chunks(2000) {
        let list = some.iter().map(i64::to_string).collect::<Vec<_>>().join(",");
        let sql = format!("UPDATE blocks SET {change} WHERE id IN ({list})");
        let done =
            sqlx::query(AssertSqlSafe(sql)).persistent(false).execute(&mut *connection).await?;
        if done.rows_affected() != some.len() as u64 {
            return Err(Error::Conflict(
                "Staged data expired before it was used; try again.".to_owned(),
            ));
        }
    }
    Ok(())
}

/// Makes blocks count from `position` on.
pub(crate) async fn activate(
    connection: &mut AnyConnection,
    ids: &[i64],
    position: i64,
) -> Result<()> {
    update(
        connection,
        &format!("added_at = {position}, retired_at = NULL, purge_after = NULL"),
        ids,
    )
    .await
}

/// Makes blocks cease to count at `position`, and has them deleted a little later.
pub(crate) async fn retire(
    connection: &mut AnyConnection,
    ids: &[i64],
    position: i64,
    now: Timestamp,
) -> Result<()> {
    let purge_after = (now + RETIRED_FOR).as_millisecond();
    update(connection, &format!("retired_at = {position}, purge_after = {purge_after}"), ids).await
}

/// The parts that began or ceased to count after `position`.
pub(crate) async fn changes(
    connection: &mut AnyConnection,
    position: i64,
) -> Result<Vec<PartChange>> {
    type Row = (i64, i64, i64, i64, i64, Vec<u8>, Option<i64>);
    let rows: Vec<Row> = sqlx::query_as(
        "SELECT id, source, day, hour, audience, summary, retired_at FROM blocks
         WHERE added_at > $1 OR retired_at > $1",
    )
    .bind(position)
    .fetch_all(connection)
    .await?;
    let change = |(id, source, day, hour, audience, summary, retired_at): Row| {
        let audience = Audience::from_code(audience as u8);
        Ok(PartChange {
            bucket: Bucket { day: Day(day as i32), hour: u8::try_from(hour).ok(), audience },
            part: Part { id, source, summary: codec::decode(&summary)? },
            counts: retired_at.is_none(),
        })
    };
    rows.into_iter().map(change).collect()
}

/// The sum of some stored blocks.
pub(crate) async fn load(store: &Store, ids: impl Iterator<Item = i64>) -> Result<Block> {
    let mut encoded: Vec<Vec<u8>> = Vec::new();
    for id in ids {
        let query = sqlx::query_scalar("SELECT data FROM block_data WHERE id = $1").bind(id);
        let data = query.fetch_optional(&store.pool).await?;
        encoded
            .push(data.ok_or(Error::Busy("The data changed while it was being read; try again."))?);
    }
    compute(move || {
        let mut blocks: Vec<Block> =
            encoded.iter().map(|data| codec::decode(data)).collect::<Result<_>>()?;
        Ok(if blocks.len() == 1 { blocks.remove(0) } else { Block::sum(&blocks) })
    })
    .await
}
