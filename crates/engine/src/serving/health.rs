//! How the production side is doing, for the live page and for metrics.

use std::time::Duration;

use futures::future::try_join_all;
use jiff::SignedDuration;
use scoring::{Hour, Signal};

use crate::{
    error::Result,
    log::{BOARDS, Bucket, Snapshot},
    redis::{RedisProblem, mirror, schedule},
    serving::Rankings,
};

#[derive(Debug, Clone)]
pub struct Health {
    /// In a sentence for users: that the store does not answer, or takes no writes.
    pub store_problem: Option<String>,
    pub disk_warning: Option<String>,
    pub new_products_warning: Option<String>,
    pub redis_problem: Option<RedisProblem>,
    /// The boards that should be in Redis now, and those of them that are there, whole.
    pub boards: usize,
    pub boards_ready: usize,
    /// The longest that an acknowledged change has been waiting for one of the ready boards.
    pub lag: Duration,
    /// Live events since this process started, through any instance.
    pub events: u64,
    pub feeds: Vec<Feed>,
}

#[derive(Debug, Clone, Copy)]
pub struct Feed {
    pub signal: Signal,
    /// Since its last live event; `None` if there never was one.
    pub age: Option<Duration>,
    /// Whether it has been silent for much longer than is usual at this time of day.
    pub is_quiet: bool,
}

/// A feed is quiet after this long at least, and once this many events would usually have come.
const QUIET_AFTER: SignedDuration = SignedDuration::from_mins(5);
const QUIET_EVENTS: f64 = 20.0;

impl Rankings {
    pub async fn health(&self) -> Result<Health> {
        let (engine, redis) = (&self.engine, &self.redis);
        let (snapshot, zone, now) = (engine.snapshot().await?, engine.zone(), engine.clock.now());
        let targets = schedule::targets(&snapshot.settings, &zone, now, redis.prefix());
        let specs = targets
            .iter()
            .map(|target| target.spec(engine, &snapshot.settings))
            .collect::<Result<Vec<_>>>()?;
        let reads = (targets.iter().zip(&specs))
            .map(|(target, spec)| mirror::read(engine, redis, &target.key, spec, |_| {}));
        let markers = try_join_all(reads.collect::<Vec<_>>()).await;
        let lags: Vec<Duration> = markers
            .iter()
            .flatten()
            .flatten()
            .map(|(board, _)| engine.age_of(board.position))
            .collect();

        let redis_problem =
            markers.err().or_else(|| engine.reported(BOARDS).map(RedisProblem::NotWritten));

        let feeds = engine.feeds();
        let feed = |signal: Signal| {
            let last = feeds.latest[signal];
            let is_quiet = last.is_some_and(|last| {
                let (from, to) = (zone.hour_of(last), zone.hour_of(now));
                let silence = now.duration_since(last);
                silence > QUIET_AFTER
                    && usual_rate(&snapshot, signal, from, to) * silence.as_secs_f64()
                        > QUIET_EVENTS
            });
            Feed {
                signal,
                age: last.map(|last| now.duration_since(last).try_into().unwrap_or_default()),
                is_quiet,
            }
        };
        Ok(Health {
            store_problem: engine.store_problem_anywhere(),
            disk_warning: engine.disk_warning(),
            new_products_warning: engine.new_products_warning(),
            redis_problem,
            boards: targets.len(),
            boards_ready: lags.len(),
            lag: lags.into_iter().max().unwrap_or_default(),
            events: feeds.events,
            feeds: Signal::all(&snapshot.settings.shop.signals).map(feed).collect(),
        })
    }
}

/// Events a second in the hours of the day from `from` to `to`, over the week before `from`. A
/// shop with no such week is judged by the hour in which the feed stopped.
fn usual_rate(snapshot: &Snapshot, signal: Signal, from: Hour, to: Hour) -> f64 {
    let events = |hour: i32| snapshot.summary(Bucket::of_hour(Hour(hour))).events[signal] as f64;
    let hours = (to.0 - from.0 + 1).clamp(1, 24);
    let on_day = |back: i32| {
        (0..hours).map(|hour| events(from.0 - 24 * back + hour)).sum::<f64>() / f64::from(hours)
    };
    let had_data = |back: &i32| snapshot.last_hour(from.day() - *back).is_some();
    let days: Vec<f64> = (1..=7).filter(had_data).map(on_day).collect();
    (if days.is_empty() { events(from.0) } else { days.iter().sum::<f64>() / days.len() as f64 })
        / 3600.0
}
