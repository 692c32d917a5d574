//! Turns Kafka topics into events.
//!
//! The store, not Kafka, knows how far each partition has been read: its offset is committed with
//! its events, and a record before that offset is dropped. Kafka's consumer group only deals the
//! partitions out, so a crash, a rebalance or a stalled instance counts each record once.

mod config;
mod consumer;
mod group;

pub use rdkafka;

pub use self::{config::Config, consumer::Consumer};
