//! The cards of the Live page: traffic, the store and Redis, and what is wrong with any feed.

use crate::{pages::feeds::kafka::Kafka, prelude::*};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Health {
    /// The server's clock, in seconds.
    pub at: f64,
    /// Live events since the server started.
    pub events: u64,
    pub lag_seconds: f64,
    pub store_problem: Option<String>,
    /// What works for now, and needs someone to look at it.
    pub warnings: Vec<String>,
    pub redis_problem: Option<String>,
    /// Whether that problem is an outage. Otherwise Redis answers, but boards are not written.
    pub redis_is_down: bool,
    /// The boards that should be in Redis, and how many of them are there.
    pub boards: usize,
    pub boards_ready: usize,
    pub feeds: BySignal<Feed>,
    pub kafka: Option<Kafka>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Default)]
pub struct Feed {
    /// Since its last live event, if there was one.
    pub age_seconds: Option<u64>,
    pub is_quiet: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HealthQuestion;
question!("health", HealthQuestion => Health);

pub fn warnings(health: Memo<Arc<Health>>) -> AnyView {
    notices(Tone::Warning, move || {
        let health = health.read();
        let quiet = health.feeds.signals().filter(|signal| health.feeds[*signal].is_quiet);
        let quiet = quiet.map(|signal| {
            format!(
                "The feed of {} has gone quiet, for much longer than is usual at this time of day. Check what sends them.",
                signal.plural()
            )
        });
        let kafka =
            health.kafka.iter().filter_map(|it| Some(format!("Kafka: {}", it.problem.as_ref()?)));
        let problems = [&health.store_problem, &health.redis_problem].into_iter().flatten();
        problems.chain(&health.warnings).cloned().chain(kafka).chain(quiet).collect()
    })
}

/// One card for each part that events pass through.
pub fn cards(health: Memo<Arc<Health>>) -> AnyView {
    view! {
        <Traffic health />
        <Storage health />
    }
    .into_any()
}

#[component]
fn Traffic(health: Memo<Arc<Health>>) -> impl IntoView {
    let samples = Memo::new(move |last: Option<&Samples>| {
        let health = health.read();
        last.cloned().unwrap_or_default().with(health.at, health.events)
    });
    let rate = move || match samples.read().rate() {
        None => "–".to_owned(),
        Some(rate @ ..100.0) => format!("{rate:.1}"),
        Some(rate) => format::count(rate.round() as i64),
    };
    let lag = move || match &*health.read() {
        health if health.boards_ready == 0 => "–".to_owned(),
        health => format!("{:.2} s", health.lag_seconds),
    };
    view! {
        <Card title="Traffic" hint="Lag is the longest that an event has been waiting to reach Redis.">
            <dl class="readings">
                <div><dt>"Events a second"</dt><dd data-figure="rate">{rate}</dd></div>
                <div><dt>"Lag"</dt><dd data-figure="lag">{lag}</dd></div>
            </dl>
        </Card>
    }
    .into_any()
}

#[component]
fn Storage(health: Memo<Arc<Health>>) -> impl IntoView {
    let row = move |name: &'static str, of: fn(&Health) -> (bool, String)| {
        let class = move || if of(&health.read()).0 { "up" } else { "down" };
        view! { <div data-part=name><dt>{name}</dt><dd class=class>{move || of(&health.read()).1}</dd></div> }
    };
    let rows = vec![
        row("Store", |it| match it.store_problem {
            None => (true, "Working".to_owned()),
            Some(_) => (false, "Not working".to_owned()),
        }),
        row("Redis", |it| match it.redis_problem {
            None => (true, "Working".to_owned()),
            Some(_) if it.redis_is_down => (false, "Not answering".to_owned()),
            Some(_) => (false, "Not kept current".to_owned()),
        }),
        row("Boards in Redis", |it| {
            (it.boards_ready == it.boards, format!("{} of {}", it.boards_ready, it.boards))
        }),
    ];
    view! { <Card title="Store and Redis"><dl class="facts">{rows}</dl></Card> }.into_any()
}

/// Recent readings of the server's clock and its count of events.
#[derive(Debug, Clone, Default, PartialEq)]
struct Samples(Vec<(f64, u64)>);

impl Samples {
    const SECONDS: f64 = 5.0;

    fn with(mut self, at: f64, events: u64) -> Self {
        // A restarted server counts from zero.
        self.0.retain(|sample| sample.0 < at && sample.1 <= events);
        let expired = self.0.partition_point(|sample| sample.0 <= at - Self::SECONDS);
        self.0.drain(..expired.saturating_sub(1));
        self.0.push((at, events));
        self
    }

    fn rate(&self) -> Option<f64> {
        let (first, last) = (self.0.first()?, self.0.last()?);
        (last.0 - first.0 >= 0.5).then(|| (last.1 - first.1) as f64 / (last.0 - first.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_covers_the_last_seconds_and_survives_a_restart() {
        let rate = |readings: &[(f64, u64)]| {
            readings.iter().fold(Samples::default(), |all, it| all.with(it.0, it.1)).rate()
        };
        assert_eq!(rate(&[(0.0, 500)]), None);
        assert_eq!(rate(&[(0.0, 500), (1.0, 510), (2.0, 540)]), Some(20.0));
        assert_eq!(rate(&[(0.0, 0), (1.0, 900), (6.0, 900)]), Some(0.0));
        assert_eq!(rate(&[(0.0, 500), (3.0, 2), (4.0, 9)]), Some(7.0));
    }
}
