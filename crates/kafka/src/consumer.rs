//! Reads the assigned partitions in rounds: gather records, commit them to the store, repeat.

use std::{
    collections::BTreeMap,
    sync::Mutex,
    time::{Duration, Instant},
};

use engine::{Batch, Engine, Ingest, Partition, Receipt, Result};
use futures::future::join_all;
use rdkafka::{
    ClientContext, Message, Offset, Statistics, TopicPartitionList,
    config::RDKafkaLogLevel,
    consumer::{BaseConsumer, CommitMode, Consumer as _, ConsumerContext, Rebalance},
    error::KafkaError,
};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::{Config, config::invalid, mapping::Mapping};

/// A round ends at this many records, or this long after it began.
const ROUND_RECORDS: usize = 20_000;
const ROUND_TIME: Duration = Duration::from_millis(100);
/// How long a problem stays on show after its last occurrence.
const PROBLEM_LIFE: Duration = Duration::from_secs(15);

pub struct Consumer {
    client: BaseConsumer<Group>,
    topics: BTreeMap<String, Mapping>,
    ingest: Ingest,
}

/// What librdkafka calls back, always from within `poll`.
struct Group {
    name: String,
    engine: Engine,
    runtime: Handle,
    stop: CancellationToken,
    /// The offset at which each partition was assigned.
    expected: Mutex<BTreeMap<(String, i32), i64>>,
    statistics: Mutex<Option<Statistics>>,
    problem: Mutex<Option<(String, Instant)>>,
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

impl Consumer {
    /// Checks the settings and joins the group. Brokers that are down are no error.
    pub fn new(
        config: Config,
        engine: Engine,
        ingest: Ingest,
        stop: CancellationToken,
    ) -> Result<Self> {
        let group = Group {
            name: config.client.get("group.id").unwrap_or_default().to_owned(),
            engine,
            runtime: Handle::current(),
            stop,
            expected: Mutex::default(),
            statistics: Mutex::default(),
            problem: Mutex::default(),
        };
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
            if let Some(statistics) = lock(&group.statistics).take() {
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
            let batch = batches.entry((topic.as_str(), number)).or_insert_with(|| {
                group.check_start(topic, number, offset);
                Batch::from_partition(&group.engine, group.partition(topic, number))
            });
            // After a rebalance within the round, records can come a second time.
            batch.read_record(offset, record.payload().unwrap_or_default(), |batch, index| {
                if let Some(payload) = record.payload() {
                    mapping.read(batch, index, payload, record.timestamp().to_millis());
                }
            });
        }
        batches
    }

    /// Tells the store the lag, for every instance to show. Everything read has been stored.
    fn report(&self, statistics: &Statistics) {
        let (group, positions) =
            (self.client.context(), self.client.position().unwrap_or_default());
        let (mut lags, mut stored) = (Vec::new(), TopicPartitionList::new());
        for assigned in positions.elements() {
            let (topic, number) = (assigned.topic(), assigned.partition());
            let Some(known) =
                statistics.topics.get(topic).and_then(|topic| topic.partitions.get(&number))
            else {
                continue;
            };
            let next = match assigned.offset() {
                Offset::Offset(next) => {
                    _ = stored.add_partition_offset(topic, number, Offset::Offset(next));
                    next
                }
                _ => lock(&group.expected)
                    .get(&(topic.to_owned(), number))
                    .copied()
                    .unwrap_or(0)
                    .max(known.lo_offset),
            };
            let end = if known.ls_offset >= 0 { known.ls_offset } else { known.hi_offset };
            lags.extend((end >= 0).then(|| (group.partition(topic, number), (end - next).max(0))));
        }
        if stored.count() > 0 {
            // Only for Kafka's own lag tools; no consumer of ours starts from these.
            _ = self.client.commit(&stored, CommitMode::Async);
        }
        let is_connected = statistics.brokers.values().any(|broker| broker.state == "UP");
        let problem = lock(&group.problem)
            .clone()
            .filter(|(_, at)| at.elapsed() < PROBLEM_LIFE)
            .map(|problem| problem.0);
        let problem = problem.or((!is_connected).then(|| "No broker is reachable.".to_owned()));
        _ = group.runtime.block_on(group.engine.report_stream(
            &group.name,
            &lags,
            problem.as_deref(),
        ));
    }
}

impl Group {
    fn partition(&self, topic: &str, number: i32) -> Partition {
        Partition { group: self.name.clone(), topic: topic.to_owned(), number }
    }

    /// Tries until the store answers. `None` if the server stops first.
    async fn persist<T, F: Future<Output = Result<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Option<T> {
        let until_done = async {
            loop {
                match attempt().await {
                    Ok(value) => return value,
                    Err(error) => self.note(format!("Waiting to store records: {error}")),
                }
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
        };
        self.stop.run_until_cancelled(until_done).await
    }

    /// Says so if a partition goes back to before what the store has, which is then not counted again.
    fn check_start(&self, topic: &str, number: i32, offset: i64) {
        if let Some(expected) = lock(&self.expected)
            .get(&(topic.to_owned(), number))
            .filter(|&&expected| offset < expected)
        {
            self.note(format!(
                "{topic} partition {number} has gone back to before offset {expected}, which is already counted, so its \
                 records are being skipped. If the topic was made anew, start with a new group.id."
            ));
        }
    }

    fn note(&self, problem: String) {
        let mut last = lock(&self.problem);
        if last.as_ref().is_none_or(|(_, at)| at.elapsed() > PROBLEM_LIFE / 3) {
            tracing::warn!("Kafka: {problem}");
            *last = Some((problem, Instant::now()));
        }
    }
}

impl ClientContext for Group {
    fn stats(&self, statistics: Statistics) {
        *lock(&self.statistics) = Some(statistics);
    }

    fn error(&self, _: KafkaError, reason: &str) {
        self.note(reason.to_owned());
    }

    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(?level, facility, "Kafka: {message}");
    }
}

impl ConsumerContext for Group {
    /// Starts each partition where the store left off, whatever Kafka remembers.
    fn pre_rebalance(&self, _: &BaseConsumer<Self>, rebalance: &Rebalance<'_>) {
        let Rebalance::Assign(assigned) = rebalance else { return };
        let stored = self
            .runtime
            .block_on(self.persist(|| self.engine.stream_offsets(&self.name)))
            .unwrap_or_default();
        for mut partition in assigned.elements() {
            let next = stored
                .get(&(partition.topic().to_owned(), partition.partition()))
                .filter(|&&next| next > 0);
            _ = partition.set_offset(next.map_or(Offset::Beginning, |&next| Offset::Offset(next)));
        }
        *lock(&self.expected) = stored;
    }
}
