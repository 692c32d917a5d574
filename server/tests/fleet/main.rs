//! Past one machine: Kafka, PostgreSQL, several instances, and Redis in each of its shapes.

#[path = "../product/app.rs"]
mod app;
mod backups;
mod broker;
mod databases;
mod faults;
mod instances;
mod redis_shapes;
#[path = "../../../crates/engine/tests/engine/reference.rs"]
mod reference;
mod topics;

use engine::Zone;
use jiff::Timestamp;
use scoring::{Formula, Moment, Period};
use testing::eventually;

use self::{app::*, reference::*};

/// A board that holds the last days' events whenever the test runs, midnight included.
fn this_month(now: Timestamp) -> Moment {
    Moment::new(Period::Month, utc().hour_of(now))
}

fn query(moment: Moment) -> String {
    format!("period={}&date={}", moment.period(), moment.day())
}

/// Waits until the API gives the reference's board under the default formula, and returns it.
async fn await_board(api: &Api, reference: &Reference, moment: Moment) -> Scores {
    let expected = reference.board(&utc(), &Formula::DEFAULT, moment);
    eventually(async || same("the API", &api.board(&query(moment)).await, &expected)).await;
    expected
}

fn utc() -> Zone {
    Zone::named("UTC").unwrap()
}

/// The sum of the samples of a metric whose line starts with `name`.
async fn metric(api: &Api, name: &str) -> f64 {
    let (text, name) = (api.text("/metrics").await, format!("ranking_lab_{name}"));
    text.lines()
        .filter(|line| line.starts_with(&name))
        .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
        .sum()
}

async fn await_metric(api: &Api, name: &str, expected: f64) {
    eventually(async || {
        let found = metric(api, name).await;
        (found == expected).then_some(()).ok_or(format!("{name} is {expected}, not {found}"))
    })
    .await;
}
