//! This consumer's part in its group: which partitions it has, and what is wrong.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use engine::{Engine, Partition, Result};
use parking_lot::Mutex;
use rdkafka::{
    ClientContext, Offset, Statistics,
    config::RDKafkaLogLevel,
    consumer::{BaseConsumer, ConsumerContext, Rebalance},
    error::KafkaError,
};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// How long a problem stays on show after its last occurrence.
const PROBLEM_LIFE: Duration = Duration::from_secs(15);

/// What librdkafka calls back, always from within `poll`.
pub(crate) struct Group {
    pub name: String,
    pub engine: Engine,
    pub runtime: Handle,
    pub stop: CancellationToken,
    /// By topic and partition.
    pub cursors: Mutex<BTreeMap<String, BTreeMap<i32, Cursor>>>,
    pub statistics: Mutex<Option<Statistics>>,
    problem: Mutex<Option<(String, Instant)>>,
}

/// How far an assigned partition has been read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    pub next: i64,
    /// Whether it began again at offset 0, as a topic that was made anew does. Nothing of it counts
    /// until somebody says that this is so.
    pub has_restarted: bool,
}

impl Cursor {
    pub fn at(next: i64) -> Self {
        Self { next, has_restarted: false }
    }

    pub fn offset(self) -> Offset {
        if self.next == 0 { Offset::Beginning } else { Offset::Offset(self.next) }
    }
}

impl Group {
    pub fn new(name: &str, engine: Engine, stop: CancellationToken) -> Self {
        Self {
            name: name.to_owned(),
            engine,
            runtime: Handle::current(),
            stop,
            cursors: Mutex::default(),
            statistics: Mutex::default(),
            problem: Mutex::default(),
        }
    }

    pub fn partition(&self, topic: &str, number: i32) -> Partition {
        Partition { group: self.name.clone(), topic: topic.to_owned(), number }
    }

    /// Tries until the store answers. `None` if the server stops first.
    pub async fn persist<T, F: Future<Output = Result<T>>>(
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

    pub fn note(&self, problem: String) {
        let mut last = self.problem.lock();
        if last.as_ref().is_none_or(|(_, at)| at.elapsed() > PROBLEM_LIFE / 3) {
            tracing::warn!("Kafka: {problem}");
            *last = Some((problem, Instant::now()));
        }
    }

    pub fn problem(&self) -> Option<String> {
        let (problem, at) = self.problem.lock().clone()?;
        (at.elapsed() < PROBLEM_LIFE).then_some(problem)
    }
}

impl ClientContext for Group {
    fn stats(&self, statistics: Statistics) {
        *self.statistics.lock() = Some(statistics);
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
        match rebalance {
            Rebalance::Assign(assigned) => {
                let stored = self.persist(|| self.engine.stream_partitions(&self.name));
                let stored = self.runtime.block_on(stored).unwrap_or_default();
                for mut partition in assigned.elements() {
                    let (topic, number) = (partition.topic().to_owned(), partition.partition());
                    let state = stored.iter().find(|it| it.topic == topic && it.number == number);
                    let cursor = Cursor::at(state.map_or(0, |state| state.next_offset));
                    _ = partition.set_offset(cursor.offset());
                    self.cursors.lock().entry(topic).or_default().insert(number, cursor);
                }
            }
            Rebalance::Revoke(revoked) => {
                for partition in revoked.elements() {
                    if let Some(cursors) = self.cursors.lock().get_mut(partition.topic()) {
                        cursors.remove(&partition.partition());
                    }
                }
            }
            Rebalance::Error(_) => {}
        }
    }
}
