//! Batches from Kafka, whose offsets are committed with their events.

use store::{
    Connection,
    streams::{self, DeadLetter, Partition, PartitionState, Stream},
};

use crate::{
    error::{Error, Result},
    ingest::{Batch, Rejection},
    log::{Engine, Write},
};

/// The store keeps so many bytes of a dead letter.
const LETTER_BYTES: usize = 2048;
/// A flood of bad records is counted in full, but only so many from one batch are kept.
const LETTERS_PER_BATCH: usize = 100;

/// Where a batch was read. The index of each of its events is then that of a record in `offsets`.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    partition: Partition,
    /// The consumer takes everything before this offset to be stored.
    follows: i64,
    /// The broker has deleted everything before this offset.
    earliest: i64,
    /// Ascending.
    offsets: Vec<i64>,
    /// The start of each record, since the commit may yet reject any.
    payloads: Vec<Vec<u8>>,
}

impl Batch {
    /// A batch of the records from the offset `follows` on. If the store has gone back to before
    /// that, none of them counts, and the consumer must go back too.
    pub fn from_partition(engine: &Engine, partition: Partition, follows: i64) -> Self {
        let mut batch = Self::new(engine);
        batch.origin = Some(Origin {
            partition,
            follows,
            earliest: 0,
            offsets: Vec::new(),
            payloads: Vec::new(),
        });
        batch
    }

    /// Notes that the broker has nothing before this offset, which is at most that of the next
    /// record. What the store lacks of that is lost.
    pub fn broker_starts_at(&mut self, offset: i64) {
        self.origin.iter_mut().for_each(|origin| origin.earliest = origin.earliest.max(offset));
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
            read(self, origin.offsets.len());
            origin.offsets.push(offset);
            origin.payloads.push(payload[..payload.len().min(LETTER_BYTES)].to_vec());
        }
        self.origin = Some(origin);
    }
}

impl Origin {
    /// Moves the partition's offset past this batch. Returns the index of its first record that the
    /// store did not have.
    pub async fn advance(&self, connection: &mut Connection) -> Result<usize> {
        let stored = streams::next_offset(connection, &self.partition).await?;
        if stored < self.follows {
            return Ok(usize::MAX);
        }
        let first_new = self.offsets.partition_point(|&offset| offset < stored);
        let read_in_time = self.offsets[first_new..].partition_point(|&it| it < self.earliest);
        // Nothing is missed of a partition that has not been read before.
        let lost =
            if stored == 0 { 0 } else { (self.earliest - stored - read_in_time as i64).max(0) };
        if lost > 0 {
            let Partition { topic, number, .. } = &self.partition;
            tracing::warn!(
                "Kafka: {lost} records of {topic} partition {number} were deleted before they were read."
            );
        }
        let next = self.offsets.last().map_or(0, |last| last + 1).max(stored);
        streams::advance(connection, &self.partition, next, lost).await?;
        Ok(first_new)
    }

    pub async fn keep_dead_letters(
        &self,
        write: &mut Write<'_>,
        rejected: &[Rejection],
    ) -> Result<()> {
        if rejected.is_empty() {
            return Ok(());
        }
        let letter = |Rejection { index, reason }: &Rejection| DeadLetter {
            at: write.now,
            topic: self.partition.topic.clone(),
            partition: self.partition.number,
            offset: self.offsets[*index],
            reason: reason.clone(),
            payload: self.payloads[*index].clone(),
        };
        let letters = rejected.iter().take(LETTERS_PER_BATCH).map(letter).collect();
        Ok(streams::add_dead_letters(write.side_sql(), &self.partition, rejected.len(), letters)
            .await?)
    }
}

impl Engine {
    /// Each partition that `group` has read.
    pub async fn stream_partitions(&self, group: &str) -> Result<Vec<PartitionState>> {
        Ok(streams::partitions(&mut self.store.connect().await?, group).await?)
    }

    /// Has every consumer read a topic from its start, and count all that it finds there.
    pub async fn reset_topic(&self, topic: &str) -> Result<()> {
        match streams::reset_topic(&self.store, topic).await? {
            0 => Err(Error::NotFound(format!("This store has never read a topic {topic:?}."))),
            _ => Ok(()),
        }
    }

    /// Records that a consumer of `group` is alive, with the lag of its partitions and any trouble.
    pub async fn report_stream(
        &self,
        group: &str,
        lags: &[(Partition, i64)],
        problem: Option<&str>,
    ) -> Result<()> {
        let now = self.clock.now();
        Ok(streams::report(&self.store, group, lags, problem.unwrap_or_default(), now).await?)
    }

    /// The consumer group that was last heard from; `None` if this store has never had one.
    pub async fn stream(&self) -> Result<Option<Stream>> {
        Ok(streams::latest(&mut self.store.connect().await?).await?)
    }

    /// The newest `count` records that could not be read.
    pub async fn dead_letters(&self, count: usize) -> Result<Vec<DeadLetter>> {
        Ok(streams::dead_letters(&mut self.store.connect().await?, count).await?)
    }
}
