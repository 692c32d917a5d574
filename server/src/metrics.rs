//! What `/metrics` reports: counts kept by this process, and the engine's health when asked.

use std::sync::atomic::AtomicU64;

use engine::{DropReason, Health, Receipt, Sender, Stream};
use prometheus_client::{
    encoding::text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

type Label = [(&'static str, &'static str); 1];
type Labelled = Family<Vec<(&'static str, String)>, Gauge<f64, AtomicU64>>;

/// Where a page of a ranking came from.
#[derive(Clone, Copy)]
pub enum Source {
    Cache,
    Redis,
    Store,
}

pub struct Metrics {
    events: Family<Label, Counter>,
    drops: Family<[(&'static str, &'static str); 2], Counter>,
    pages: Family<Label, Counter>,
    /// The members of `pages`, in the order of [`Source`].
    pages_from: [Counter; 3],
}

impl Default for Metrics {
    fn default() -> Self {
        let pages = Family::<Label, Counter>::default();
        let pages_from = ["cache", "redis", "store"]
            .map(|source| pages.get_or_create_owned(&[("source", source)]));
        let metrics =
            Self { events: Family::default(), drops: Family::default(), pages, pages_from };
        // A counter that first appears above zero shows no rise.
        metrics.count_receipt(&Receipt::default());
        metrics
    }
}

impl Metrics {
    pub fn count_page(&self, source: Source) {
        self.pages_from[source as usize].inc();
    }

    pub fn count_drops(&self, sender: Sender, reason: DropReason, events: usize) {
        let labels = [("sender", sender.name()), ("reason", reason.name())];
        self.drops.get_or_create(&labels).inc_by(events as u64);
    }

    pub fn count_receipt(&self, receipt: &Receipt) {
        let Receipt { accepted, duplicates, ignored, rejected, .. } = receipt;
        let counts = [
            ("accepted", *accepted),
            ("duplicate", *duplicates),
            ("ignored", *ignored),
            ("rejected", rejected.len()),
        ];
        for (outcome, count) in counts {
            self.events.get_or_create(&[("outcome", outcome)]).inc_by(count as u64);
        }
    }

    /// `stream` comes with the seconds since a consumer last reported.
    pub fn render(&self, health: &Health, stream: Option<(Stream, f64)>) -> String {
        let mut registry = Registry::with_prefix("ranking_lab");
        registry.register("events", "Events sent to this instance", self.events.clone());
        registry.register(
            "drops",
            "What this instance dropped from browsers and Segment",
            self.drops.clone(),
        );
        registry.register("pages", "Ranking pages served by this instance", self.pages.clone());
        for (name, help, value) in [
            (
                "store_up",
                "Whether the store answers and takes writes",
                f64::from(health.store_problem.is_none()),
            ),
            (
                "redis_up",
                "Whether Redis answers and takes the boards",
                f64::from(health.redis_problem.is_none()),
            ),
            (
                "disk_low",
                "Whether a SQLite store's disk is nearly full",
                f64::from(health.disk_warning.is_some()),
            ),
            ("boards", "Boards that should be in Redis", health.boards as f64),
            ("boards_ready", "Boards that are in Redis, whole", health.boards_ready as f64),
            (
                "board_lag_seconds",
                "The longest that a change has waited for a ready board",
                health.lag.as_secs_f64(),
            ),
        ] {
            let gauge = Gauge::<f64, AtomicU64>::default();
            gauge.set(value);
            registry.register(name, help, gauge);
        }

        let (ages, quiet) = (Labelled::default(), Labelled::default());
        for feed in &health.feeds {
            let label = vec![("signal", feed.signal.to_string())];
            if let Some(age) = feed.age {
                ages.get_or_create(&label).set(age.as_secs_f64());
            }
            quiet.get_or_create(&label).set(f64::from(feed.is_quiet));
        }
        registry.register(
            "last_event_age_seconds",
            "Time since each signal's last live event",
            ages,
        );
        registry.register(
            "feed_quiet",
            "Whether a signal is silent for much longer than usual",
            quiet,
        );

        if let Some((stream, silence)) = stream {
            let [lags, dead_letters, lost, problem, heard] =
                std::array::from_fn(|_| Labelled::default());
            for partition in stream.partitions {
                let labels =
                    vec![("topic", partition.topic), ("partition", partition.number.to_string())];
                lags.get_or_create(&labels).set(partition.lag as f64);
                dead_letters.get_or_create(&labels).set(partition.dead_letters as f64);
                lost.get_or_create(&labels).set(partition.lost as f64);
            }
            problem.get_or_create(&Vec::new()).set(f64::from(stream.problem.is_some()));
            heard.get_or_create(&Vec::new()).set(silence);
            registry.register("kafka_lag", "Records not yet stored", lags);
            registry.register("kafka_dead_letters", "Events that could not be read", dead_letters);
            registry.register("kafka_lost_records", "Records deleted before they were read", lost);
            registry.register("kafka_problem", "Whether a consumer reports trouble", problem);
            registry.register(
                "kafka_report_age_seconds",
                "Time since a consumer last reported",
                heard,
            );
        }

        let mut text = String::new();
        encode(&mut text, &registry).expect("a string takes any length");
        text
    }
}
