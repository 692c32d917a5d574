//! The time now, and the shop's time zone.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use parking_lot::Mutex;
use scoring::{Hour, WallTime};

use crate::error::{Error, Result};

/// The system's clock, or one that a test sets.
#[derive(Debug, Clone, Default)]
pub struct Clock(Option<Arc<Mutex<Timestamp>>>);

impl Clock {
    /// A clock that stands at `time` until it is [set](Self::set).
    pub fn stopped_at(time: Timestamp) -> Self {
        Self(Some(Arc::new(Mutex::new(time))))
    }

    pub fn now(&self) -> Timestamp {
        self.0.as_ref().map_or_else(Timestamp::now, |time| *time.lock())
    }

    /// # Panics
    /// On the system's clock.
    pub fn set(&self, time: Timestamp) {
        *self.0.as_ref().expect("only a stopped clock can be set").lock() = time;
    }
}

/// The time zone in which a shop's days begin and end.
#[derive(Debug, Clone)]
pub struct Zone(TimeZone);

impl Zone {
    pub fn named(name: &str) -> Result<Self> {
        let zone = TimeZone::get(name).ok().filter(|zone| zone.iana_name().is_some());
        zone.map(Self).ok_or_else(|| {
            let problem =
                format!("{name:?} is not a time zone; use a name such as Asia/Seoul or UTC");
            Error::invalid("timezone", problem)
        })
    }

    /// The machine's zone, or UTC where that has no name.
    pub fn of_machine() -> Self {
        Self(
            Some(TimeZone::system())
                .filter(|zone| zone.iana_name().is_some())
                .unwrap_or(TimeZone::UTC),
        )
    }

    pub fn name(&self) -> &str {
        self.0.iana_name().unwrap_or("UTC")
    }

    pub fn tz(&self) -> &TimeZone {
        &self.0
    }

    /// As people read it on every page: `2 Jan 2027, 10:55`.
    pub fn wall_clock(&self, time: Timestamp) -> String {
        self.0.to_datetime(time).strftime("%-d %b %Y, %H:%M").to_string()
    }

    pub fn hour_of(&self, time: Timestamp) -> Hour {
        let seconds = time.as_second() + i64::from(self.0.to_offset(time).seconds());
        Hour(seconds.div_euclid(3600) as i32)
    }

    /// It never runs backwards: through an hour that daylight saving repeats it stands still, so
    /// that no rule starts or ends twice.
    pub fn wall_time(&self, time: Timestamp) -> WallTime {
        const SECOND: SignedDuration = SignedDuration::from_secs(1);
        let change = self.0.preceding(time.saturating_add(SECOND).unwrap_or(time)).next();
        let before_change = change.and_then(|it| it.timestamp().checked_sub(SECOND).ok());
        let on_wall = |time| WallTime::from_datetime(self.0.to_datetime(time));
        on_wall(time).max(on_wall(before_change.unwrap_or(time)))
    }

    /// The first instant of `hour`, or of the next one if daylight saving skips it.
    pub fn start_of(&self, hour: Hour) -> Timestamp {
        self.0.to_timestamp(hour.datetime()).unwrap_or(Timestamp::MAX)
    }
}

impl Default for Zone {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wall_time_stands_still_through_a_repeated_hour() {
        let zone = Zone::named("Europe/London").unwrap();
        let at = |clock| zone.wall_time(format!("2026-10-25T{clock}Z").parse().unwrap()).clock();
        let times = ["00:30:00", "00:59:59.5", "01:00:00", "01:30:00", "02:00:00"].map(at);
        assert_eq!(
            times.map(Option::unwrap),
            ["01:30", "01:59:59", "01:59:59", "01:59:59", "02:00"]
        );
    }
}
