//! librdkafka's mock cluster, which speaks Kafka's protocol on loopback and injects faults.

use kafka::rdkafka::{
    ClientConfig,
    mocking::MockCluster,
    producer::{BaseProducer, BaseRecord, DefaultProducerContext, Producer},
};

use crate::app::App;

/// The documented configuration.
pub const CONFIG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/kafka.toml");
const TOPICS: [&str; 4] = ["events", "product-views", "catalog-events", "order-events"];

pub struct Broker {
    producer: BaseProducer,
    pub cluster: MockCluster<'static, DefaultProducerContext>,
    partitions: i32,
    sent: std::cell::Cell<i32>,
}

impl Broker {
    /// The mock keeps 5 MiB a partition.
    pub fn start(partitions: i32) -> Self {
        let cluster = MockCluster::new(1).unwrap();
        TOPICS.iter().for_each(|topic| cluster.create_topic(topic, partitions, 1).unwrap());
        let mut config = ClientConfig::new();
        config
            .set("bootstrap.servers", cluster.bootstrap_servers())
            .set("reconnect.backoff.max.ms", "200");
        Self { producer: config.create().unwrap(), cluster, partitions, sent: 0.into() }
    }

    /// An app whose servers consume from here, and notice a lost member soon.
    pub fn app(&self) -> App {
        self.plain_app()
            .with("KAFKA_SESSION_TIMEOUT_MS", "3000")
            .with("KAFKA_HEARTBEAT_INTERVAL_MS", "300")
    }

    pub fn plain_app(&self) -> App {
        App::new()
            .with("KAFKA", CONFIG)
            .with("KAFKA_BOOTSTRAP_SERVERS", &self.cluster.bootstrap_servers())
    }

    /// Sends records to the partitions in turn, with a timestamp in milliseconds if one is given.
    pub fn send(
        &self,
        topic: &str,
        sent_at: Option<i64>,
        records: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) {
        for payload in records {
            let partition = self.sent.replace(self.sent.get() + 1) % self.partitions;
            let record =
                BaseRecord::<(), _>::to(topic).partition(partition).payload(payload.as_ref());
            self.producer.send(BaseRecord { timestamp: sent_at, ..record }).unwrap();
        }
        self.producer.flush(testing::PATIENCE).unwrap();
    }
}
