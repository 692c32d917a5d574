//! What is kept for a consumer of Kafka: offsets, dead letters and lag.

use jiff::Timestamp;

use crate::{
    Connection, Result, Store, log, random_id,
    sql::{time, values},
};

/// The store keeps the newest so many dead letters.
pub const MAX_DEAD_LETTERS: usize = 1000;

#[derive(Debug, Clone, PartialEq)]
pub struct Partition {
    pub group: String,
    pub topic: String,
    pub number: i32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PartitionState {
    pub topic: String,
    pub number: i32,
    pub next_offset: i64,
    /// Records not yet stored, when last looked at.
    pub lag: i64,
    /// Events that could not be read, ever.
    pub dead_letters: i64,
    /// Records that the broker deleted before they were read, ever.
    pub lost: i64,
}

/// A consumer group's last sign of life.
#[derive(Debug, Clone, PartialEq)]
pub struct Stream {
    pub group: String,
    pub heard_at: Timestamp,
    pub problem: Option<String>,
    pub partitions: Vec<PartitionState>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct DeadLetter {
    pub at: Timestamp,
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
    pub reason: String,
    /// The start of the record.
    pub payload: Vec<u8>,
}

pub async fn next_offset(connection: &mut Connection, partition: &Partition) -> Result<i64> {
    let Partition { group, topic, number } = partition;
    let sql = "SELECT next_offset FROM stream_partitions
               WHERE consumer_group = $1 AND topic = $2 AND number = $3";
    Ok(connection.value(sql, values![&**group, &**topic, i64::from(*number)]).await?.unwrap_or(0))
}

/// Sets a partition's offset, and adds to its count of lost records.
pub async fn advance(
    connection: &mut Connection,
    Partition { group, topic, number }: &Partition,
    next_offset: i64,
    lost: i64,
) -> Result<()> {
    let sql = "
        INSERT INTO stream_partitions (consumer_group, topic, number, next_offset, lost) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (consumer_group, topic, number) DO UPDATE SET next_offset = $4, lost = stream_partitions.lost + $5";
    let values = values![&**group, &**topic, i64::from(*number), next_offset, lost];
    connection.execute(sql, values).await.map(drop)
}

/// Has every group read a topic from its start. Returns how many partitions had been read.
pub async fn reset_topic(store: &Store, topic: &str) -> Result<u64> {
    let mut transaction = store.write().await?;
    log::lock(&mut transaction).await?;
    let sql = "UPDATE stream_partitions SET next_offset = 0, lag = 0 WHERE topic = $1";
    let partitions = transaction.execute(sql, values![topic]).await?;
    transaction.commit().await?;
    Ok(partitions)
}

pub async fn partitions(connection: &mut Connection, group: &str) -> Result<Vec<PartitionState>> {
    let sql = "SELECT topic, number, next_offset, lag, dead_letters, lost FROM stream_partitions
               WHERE consumer_group = $1 ORDER BY 1, 2";
    let state = |(topic, number, next_offset, lag, dead_letters, lost): (_, i64, _, _, _, _)| {
        PartitionState { topic, number: number as i32, next_offset, lag, dead_letters, lost }
    };
    Ok(connection.rows(sql, values![group]).await?.into_iter().map(state).collect())
}

/// Records that a consumer of `group` is alive, with the lag of its partitions and any trouble.
pub async fn report(
    store: &Store,
    group: &str,
    lags: &[(Partition, i64)],
    problem: &str,
    now: Timestamp,
) -> Result<()> {
    let mut transaction = store.write().await?;
    // Ingest holds this lock while it changes offsets, so neither can wait on the other's partitions.
    log::lock(&mut transaction).await?;
    // One instance's trouble outlasts another's all-clear by a few seconds.
    let sql = "
        INSERT INTO streams (consumer_group, heard_at, problem, problem_at) VALUES ($1, $2, $3, $2)
        ON CONFLICT (consumer_group) DO UPDATE SET heard_at = $2,
            problem = CASE WHEN $3 = '' AND streams.problem_at > $2 - 3000 THEN streams.problem ELSE $3 END,
            problem_at = CASE WHEN $3 = '' THEN streams.problem_at ELSE $2 END";
    transaction.execute(sql, values![group, now, problem]).await?;
    let row = |(Partition { topic, number, .. }, lag): &(Partition, i64)| {
        values![group, &**topic, i64::from(*number), *lag]
    };
    let into = "stream_partitions (consumer_group, topic, number, lag)";
    let conflict = "ON CONFLICT (consumer_group, topic, number) DO UPDATE SET lag = excluded.lag";
    transaction.insert(into, lags.iter().map(row).collect(), conflict).await?;
    transaction.commit().await
}

/// The group that was last heard from.
pub async fn latest(connection: &mut Connection) -> Result<Option<Stream>> {
    let sql =
        "SELECT consumer_group, heard_at, problem FROM streams ORDER BY heard_at DESC LIMIT 1";
    let row = connection.rows::<(String, i64, String)>(sql, values![]).await?.pop();
    let Some((group, heard_at, problem)) = row else { return Ok(None) };
    let partitions = partitions(connection, &group).await?;
    Ok(Some(Stream {
        group,
        heard_at: time(heard_at),
        problem: Some(problem).filter(|it| !it.is_empty()),
        partitions,
    }))
}

/// Counts so many dead letters of a partition, and keeps some of them.
pub async fn add_dead_letters(
    connection: &mut Connection,
    Partition { group, topic, number }: &Partition,
    count: usize,
    letters: Vec<DeadLetter>,
) -> Result<()> {
    let sql = "UPDATE stream_partitions SET dead_letters = dead_letters + $4
               WHERE consumer_group = $1 AND topic = $2 AND number = $3";
    connection.execute(sql, values![&**group, &**topic, i64::from(*number), count as i64]).await?;
    let row = |DeadLetter { at, topic, partition, offset, reason, payload }| {
        let reason = reason.replace('\0', " ");
        values![random_id(), at, topic, i64::from(partition), offset, reason, payload]
    };
    let into = "dead_letters (id, received_at, topic, number, record_offset, reason, payload)";
    connection.insert(into, letters.into_iter().map(row).collect(), "").await?;
    let trim = "DELETE FROM dead_letters WHERE id NOT IN
                (SELECT id FROM dead_letters ORDER BY received_at DESC, record_offset DESC LIMIT $1)";
    connection.execute(trim, values![MAX_DEAD_LETTERS as i64]).await.map(drop)
}

/// The newest `count` of them.
pub async fn dead_letters(connection: &mut Connection, count: usize) -> Result<Vec<DeadLetter>> {
    let sql = "SELECT received_at, topic, number, record_offset, reason, payload FROM dead_letters
               ORDER BY received_at DESC, record_offset DESC LIMIT $1";
    let letter = |(at, topic, partition, offset, reason, payload): (_, _, i64, _, _, _)| {
        DeadLetter { at: time(at), topic, partition: partition as i32, offset, reason, payload }
    };
    Ok(connection.rows(sql, values![count as i64]).await?.into_iter().map(letter).collect())
}

pub async fn delete_dead_letter(connection: &mut Connection, letter: &DeadLetter) -> Result<()> {
    let sql = "DELETE FROM dead_letters WHERE topic = $1 AND number = $2 AND record_offset = $3";
    connection
        .execute(sql, values![&*letter.topic, i64::from(letter.partition), letter.offset])
        .await
        .map(drop)
}

pub async fn prune_dead_letters(store: &Store, before: i64) -> Result<()> {
    store.change("DELETE FROM dead_letters WHERE received_at < $1", values![before]).await.map(drop)
}
