//! Reads the assigned partitions in rounds: gather records, commit them to the store, repeat.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use engine::{Batch, Engine, Ingest, Mapping, Receipt, Result};
use futures::future::join_all;
use rdkafka::{
    Message, Offset, Statistics, TopicPartitionList,
    consumer::{BaseConsumer, CommitMode, Consumer as _},
    error::KafkaError,
};
use tokio_util::sync::CancellationToken;

use crate::{
    Config,
    config::invalid,
    group::{Cursor, Group},
};

/// A round ends at this many records, or this long after it began.
const ROUND_RECORDS: usize = 20_000;
const ROUND_TIME: Duration = Duration::from_millis(100);
const BROKER_PATIENCE: Duration = Duration::from_secs(2);

pub struct Consumer {
    client: BaseConsumer<Group>,
    topics: BTreeMap<String, Mapping>,
    ingest: Ingest,
}

impl Consumer {
    /// Checks the settings and joins the group. Brokers that are down are no error.
    pub fn new(
        config: Config,
        engine: Engine,
        ingest: Ingest,
        stop: CancellationToken,
    ) -> Result<Self> {
        let group = Group::new(config.client.get("group.id").unwrap_or_default(), engine, stop);
        let client: BaseConsumer<Group> =
            config.client.create_with_context(group).map_err(|error| match error {
                // Its full text would include the value, which could be a password.
                KafkaError::ClientConfig(_, problem, name, _) => {
                    invalid(format!("{name}: {problem}"))
                }
                error => invalid(error),
            })?;
        client
            .subscribe(&config.topics.keys().map(String::as_str).collect::<Vec<_>>())
            .map_err(invalid)?;
        Ok(Self { client, topics: config.topics, ingest })
    }

    /// Consumes until told to stop. Blocks, so it needs a thread of its own.
    pub fn run(self, mut on_receipt: impl FnMut(&Receipt)) {
        let group = self.client.context();
        while !group.stop.is_cancelled() {
            let batches = self.gather();
            let store =
                batches.values().map(|batch| group.persist(|| self.ingest.submit(batch.clone())));
            let Some(receipts) =
                group.runtime.block_on(join_all(store)).into_iter().collect::<Option<Vec<_>>>()
            else {
                return;
            };
            receipts.iter().for_each(&mut on_receipt);
            let statistics = group.statistics.lock().take();
            if let Some(statistics) = statistics {
                self.follow_resets();
                self.report(&statistics);
            }
        }
    }

    fn gather(&self) -> BTreeMap<(&str, i32), Batch> {
        let (group, started) = (self.client.context(), Instant::now());
        let mut batches = BTreeMap::new();
        for _ in 0..ROUND_RECORDS {
            let Some(left) = ROUND_TIME.checked_sub(started.elapsed()) else { break };
            let record = match self.client.poll(left) {
                Some(Ok(record)) => record,
                Some(Err(error)) => {
                    group.note(error.to_string());
                    continue;
                }
                None => continue,
            };
            let Some((topic, mapping)) = self.topics.get_key_value(record.topic()) else {
                continue;
            };
            let (number, offset) = (record.partition(), record.offset());
            let mut cursors = group.cursors.lock();
            let Some(cursor) = cursors.get_mut(topic).and_then(|all| all.get_mut(&number)) else {
                continue;
            };
            let expected = cursor.next;
            cursor.has_restarted |= offset == 0 && expected > 0;
            if cursor.has_restarted {
                continue;
            }
            cursor.next = expected.max(offset + 1);
            drop(cursors);

            let batch = batches.entry((topic.as_str(), number)).or_insert_with(|| {
                Batch::from_partition(&group.engine, group.partition(topic, number), expected)
            });
            if offset < expected {
                group.note(format!(
                    "{topic} partition {number} has gone back to before offset {expected}, which is \
                     already counted, so its records up to there are skipped."
                ));
            } else if offset > expected + 1 && expected > 0 {
                // The marker of a transaction leaves a gap of one. Compaction leaves larger ones
                // too, so the broker is asked where the partition now starts.
                let range = self.client.fetch_watermarks(topic, number, BROKER_PATIENCE);
                batch.broker_starts_at(range.map_or(offset, |(earliest, _)| earliest.min(offset)));
            }
            // After a rebalance within the round, records can come a second time.
            batch.read_record(offset, record.payload().unwrap_or_default(), |batch, index| {
                if let Some(payload) = record.payload() {
                    mapping.read(batch, index, payload, record.timestamp().to_millis());
                }
            });
        }
        batches
    }

    /// Goes back wherever the store has, as after `reset-topic`. Everything read has been stored.
    fn follow_resets(&self) {
        let group = self.client.context();
        let stored = group.runtime.block_on(group.engine.stream_partitions(&group.name));
        for state in stored.unwrap_or_default() {
            let (mut cursors, back) = (group.cursors.lock(), Cursor::at(state.next_offset));
            if let Some(cursor) =
                cursors.get_mut(&state.topic).and_then(|all| all.get_mut(&state.number))
                && back.next < cursor.next
                && self
                    .client
                    .seek(&state.topic, state.number, back.offset(), BROKER_PATIENCE)
                    .is_ok()
            {
                *cursor = back;
            }
        }
    }

    /// Tells the store the lag, for every instance to show. Everything read has been stored.
    fn report(&self, statistics: &Statistics) {
        let (group, positions) =
            (self.client.context(), self.client.position().unwrap_or_default());
        let (mut lags, mut stored) = (Vec::new(), TopicPartitionList::new());
        let cursors = group.cursors.lock().clone();
        for assigned in positions.elements() {
            let (topic, number) = (assigned.topic(), assigned.partition());
            let known =
                statistics.topics.get(topic).and_then(|topic| topic.partitions.get(&number));
            let cursor = cursors.get(topic).and_then(|all| all.get(&number));
            let Some((known, cursor)) = known.zip(cursor) else { continue };
            let next = match assigned.offset() {
                _ if cursor.has_restarted => {
                    group.note(format!(
                        "{topic} has begun again at offset 0, so its records are not being counted. \
                         If it was made anew, run `ranking-lab reset-topic {topic}`."
                    ));
                    known.lo_offset
                }
                Offset::Offset(next) => {
                    _ = stored.add_partition_offset(topic, number, Offset::Offset(next));
                    next
                }
                _ => cursor.next.max(known.lo_offset),
            };
            let end = if known.ls_offset >= 0 { known.ls_offset } else { known.hi_offset };
            lags.extend((end >= 0).then(|| (group.partition(topic, number), (end - next).max(0))));
        }
        if stored.count() > 0 {
            // Only for Kafka's own lag tools; no consumer of ours starts from these.
            _ = self.client.commit(&stored, CommitMode::Async);
        }
        let is_connected = statistics.brokers.values().any(|broker| broker.state == "UP");
        let problem =
            group.problem().or((!is_connected).then(|| "No broker is reachable.".to_owned()));
        _ = group.runtime.block_on(group.engine.report_stream(
            &group.name,
            &lags,
            problem.as_deref(),
        ));
    }
}
