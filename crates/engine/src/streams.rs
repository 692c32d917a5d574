//! What the store keeps for a consumer of Kafka: offsets, dead letters and lag.

use std::collections::BTreeMap;

use jiff::Timestamp;
use sqlx::AnyConnection;

use crate::{Batch, Engine, Rejection, Result, store::blocks::random_id, write::Write};

/// The store keeps the newest so many dead letters, and so many bytes of each.
pub const MAX_DEAD_LETTERS: usize = 1000;
const LETTER_BYTES: usize = 2048;
/// A flood of bad records is counted in full, but only so many from one batch are kept.
const LETTERS_PER_BATCH: usize = 100;

#[derive(Debug, Clone, PartialEq)]
pub struct Partition {
    pub group: String,
    pub topic: String,
    pub number: i32,
}

/// Where a batch was read. The index of each of its events is then that of a record in `offsets`.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    partition: Partition,
    /// Ascending.
    offsets: Vec<i64>,
    /// The start of each record that had a bad event, by index.
    payloads: BTreeMap<usize, Vec<u8>>,
}

/// The consumer group that was last heard from.
#[derive(Debug, Clone, PartialEq)]
pub struct Stream {
    pub group: String,
    pub heard_at: Timestamp,
    pub problem: Option<String>,
    pub partitions: Vec<PartitionState>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PartitionState {
    pub topic: String,
    pub number: i32,
    /// Records not yet stored, when last looked at.
    pub lag: i64,
    /// Events that could not be read, ever.
    pub dead_letters: i64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct DeadLetter {
    pub at: Timestamp,
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
    pub reason: String,
    /// The start of the record.
    pub payload: String,
}

impl Batch {
    /// A batch whose offset is committed with its events.
    pub fn from_partition(engine: &Engine, partition: Partition) -> Self {
        let mut batch = Self::new(engine);
        batch.origin = Some(Origin { partition, offsets: Vec::new(), payloads: BTreeMap::new() });
        batch
    }

    /// Has `read` push or reject a record's events under the index that it is given, unless the
    /// batch already has that record.
    pub fn read_record(
        &mut self,
        offset: i64,
        payload: &[u8],
        read: impl FnOnce(&mut Self, usize),
    ) {
        let Some(mut origin) = self.origin.take() else { return };
        if origin.offsets.last().is_none_or(|&last| last < offset) {
            let (index, rejected) = (origin.offsets.len(), self.receipt.rejected.len());
            origin.offsets.push(offset);
            read(self, index);
            if self.receipt.rejected.len() > rejected && origin.payloads.len() < LETTERS_PER_BATCH {
                origin.payloads.insert(index, payload[..payload.len().min(LETTER_BYTES)].to_vec());
            }
        }
        self.origin = Some(origin);
    }
}

impl Origin {
    /// The index of the first record that the store does not have yet.
    pub async fn first_new(&self, connection: &mut AnyConnection) -> Result<usize> {
        let Partition { group, topic, number } = &self.partition;
        let query = "SELECT next_offset FROM stream_partitions WHERE consumer_group = $1 AND topic = $2 AND number = $3";
        let next: Option<i64> = sqlx::query_scalar(query)
            .bind(group)
            .bind(topic)
            .bind(i64::from(*number))
            .fetch_optional(connection)
            .await?;
        Ok(self.offsets.partition_point(|&offset| offset < next.unwrap_or(0)))
    }

    /// Moves the partition's offset past this batch, and keeps what could not be read.
    pub async fn settle(&self, write: &mut Write<'_>, rejected: &[Rejection]) -> Result<()> {
        let (Partition { group, topic, number }, now) =
            (&self.partition, write.now.as_millisecond());
        sqlx::query(
            "INSERT INTO stream_partitions (consumer_group, topic, number, next_offset, dead_letters) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (consumer_group, topic, number) DO UPDATE SET
                 next_offset = CASE WHEN stream_partitions.next_offset > $4 THEN stream_partitions.next_offset ELSE $4 END,
                 dead_letters = stream_partitions.dead_letters + $5",
        )
        .bind(group)
        .bind(topic)
        .bind(i64::from(*number))
        .bind(self.offsets.last().map_or(0, |last| last + 1))
        .bind(rejected.len() as i64)
        .execute(write.side_sql())
        .await?;

        for Rejection { index, reason } in rejected.iter().take(LETTERS_PER_BATCH) {
            sqlx::query(
                "INSERT INTO dead_letters (id, received_at, topic, number, record_offset, reason, payload)
                 VALUES ($1, $2, $3, $4, $5, $6, $7)",
            )
            .bind(random_id())
            .bind(now)
            .bind(topic)
            .bind(i64::from(*number))
            .bind(self.offsets[*index])
            .bind(reason.replace('\0', " "))
            .bind(self.payloads.get(index).cloned().unwrap_or_default())
            .execute(write.side_sql())
            .await?;
        }
        if !rejected.is_empty() {
            let trim = "DELETE FROM dead_letters WHERE id NOT IN
                        (SELECT id FROM dead_letters ORDER BY received_at DESC, record_offset DESC LIMIT $1)";
            sqlx::query(trim).bind(MAX_DEAD_LETTERS as i64).execute(write.side_sql()).await?;
        }
        Ok(())
    }
}

impl Engine {
    /// The next offset of each topic and partition that `group` has read.
    pub async fn stream_offsets(&self, group: &str) -> Result<BTreeMap<(String, i32), i64>> {
        let query = sqlx::query_as(
            "SELECT topic, number, next_offset FROM stream_partitions WHERE consumer_group = $1",
        );
        let rows: Vec<(String, i64, i64)> = query.bind(group).fetch_all(&self.store.pool).await?;
        Ok(rows.into_iter().map(|(topic, number, next)| ((topic, number as i32), next)).collect())
    }

    /// Records that a consumer of `group` is alive, with the lag of its partitions and any trouble.
    pub async fn report_stream(
        &self,
        group: &str,
        lags: &[(Partition, i64)],
        problem: Option<&str>,
    ) -> Result<()> {
        let (mut transaction, now) = (self.store.write().await?, self.clock.now().as_millisecond());
        // Ingest holds this row while it changes offsets, so neither can wait on the other's partitions.
        sqlx::query("UPDATE head SET one = 1").execute(&mut *transaction).await?;
        // One instance's trouble outlasts another's all-clear by a few seconds.
        sqlx::query(
            "INSERT INTO streams (consumer_group, heard_at, problem, problem_at) VALUES ($1, $2, $3, $2)
             ON CONFLICT (consumer_group) DO UPDATE SET heard_at = $2,
                 problem = CASE WHEN $3 = '' AND streams.problem_at > $2 - 3000 THEN streams.problem ELSE $3 END,
                 problem_at = CASE WHEN $3 = '' THEN streams.problem_at ELSE $2 END",
        )
        .bind(group)
        .bind(now)
        .bind(problem.unwrap_or_default())
        .execute(&mut *transaction)
        .await?;
        for (Partition { topic, number, .. }, lag) in lags {
            let upsert = "INSERT INTO stream_partitions (consumer_group, topic, number, lag) VALUES ($1, $2, $3, $4)
                          ON CONFLICT (consumer_group, topic, number) DO UPDATE SET lag = $4";
            sqlx::query(upsert)
                .bind(group)
                .bind(topic)
                .bind(i64::from(*number))
                .bind(lag)
                .execute(&mut *transaction)
                .await?;
        }
        Ok(transaction.commit().await?)
    }

    /// `None` if this store has never had a consumer.
    pub async fn stream(&self) -> Result<Option<Stream>> {
        let latest = sqlx::query_as(
            "SELECT consumer_group, heard_at, problem FROM streams ORDER BY heard_at DESC LIMIT 1",
        );
        let Some((group, heard_at, problem)): Option<(String, i64, String)> =
            latest.fetch_optional(&self.store.pool).await?
        else {
            return Ok(None);
        };
        let query = "SELECT topic, number, lag, dead_letters FROM stream_partitions WHERE consumer_group = $1 ORDER BY 1, 2";
        let rows: Vec<(String, i64, i64, i64)> =
            sqlx::query_as(query).bind(&group).fetch_all(&self.store.pool).await?;
        let state = |(topic, number, lag, dead_letters)| PartitionState {
            topic,
            number: number as i32,
            lag,
            dead_letters,
        };
        let (problem, partitions) =
            (Some(problem).filter(|text| !text.is_empty()), rows.into_iter().map(state).collect());
        Ok(Some(Stream { group, heard_at: time(heard_at), problem, partitions }))
    }

    /// The newest `count` records that could not be read.
    pub async fn dead_letters(&self, count: usize) -> Result<Vec<DeadLetter>> {
        type Row = (i64, String, i64, i64, String, Vec<u8>);
        let query =
            "SELECT received_at, topic, number, record_offset, reason, payload FROM dead_letters
                     ORDER BY received_at DESC, record_offset DESC LIMIT $1";
        let rows: Vec<Row> =
            sqlx::query_as(query).bind(count as i64).fetch_all(&self.store.pool).await?;
        let letter = |(at, topic, partition, offset, reason, payload): Row| {
            let payload = String::from_utf8_lossy(&payload).into_owned();
            DeadLetter { at: time(at), topic, partition: partition as i32, offset, reason, payload }
        };
        Ok(rows.into_iter().map(letter).collect())
    }
}

fn time(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}
