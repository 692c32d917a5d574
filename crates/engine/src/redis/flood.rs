//! Tells a lasting flood of events from one large batch.

use std::time::Duration;

/// The events a second that the boards are meant to keep up with.
const LIMIT: f64 = 35_000.0;

#[derive(Default)]
pub(super) struct Flood {
    was_over: bool,
}

impl Flood {
    /// Takes what a round has gathered. It is a flood from the second round in a row over the limit.
    pub fn goes_on(&mut self, events: u64, within: Duration) -> bool {
        let is_over = events as f64 > LIMIT * within.as_secs_f64();
        std::mem::replace(&mut self.was_over, is_over) && is_over
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_large_batch_is_no_flood() {
        let mut flood = Flood::default();
        let rounds = [5_000, 25_000, 5_000, 25_000, 25_000, 25_000, 5_000];
        let floods = rounds.map(|events| flood.goes_on(events, Duration::from_millis(250)));
        assert_eq!(floods, [false, false, false, false, true, true, false]);
    }
}
