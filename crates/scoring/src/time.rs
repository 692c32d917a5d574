//! Days and hours on the shop's wall clock. Time zones end before this crate begins.

mod wall_time;

use std::{fmt, ops, str::FromStr};

use jiff::{SignedDuration, civil};
use serde::{Deserialize, Serialize};

pub use self::wall_time::*;
use crate::names::named_enum;

named_enum! {
    /// What a board covers.
    #[derive(Default)]
    Period, "a period" {
        #[default]
        Day = "day",
        Week = "week",
        Month = "month",
        Hour = "hour",
    }
}

/// The two lengths of time for which totals are kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Grain {
    Day,
    Hour,
}

/// Which board in time: a period and the day or hour on which it ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Moment {
    period: Period,
    /// A [`Hour`] for the hour period, else a [`Day`].
    index: i32,
}

impl Moment {
    /// The board of `period` that holds `hour`.
    pub fn new(period: Period, hour: Hour) -> Self {
        Self { period, index: if period == Period::Hour { hour.0 } else { hour.day().0 } }
    }

    /// The day board of `day`.
    pub fn of_day(day: Day) -> Self {
        Self { period: Period::Day, index: day.0 }
    }

    pub fn period(self) -> Period {
        self.period
    }

    pub fn grain(self) -> Grain {
        if self.period == Period::Hour { Grain::Hour } else { Grain::Day }
    }

    pub fn index(self) -> i32 {
        self.index
    }

    /// The hour at which the last day or hour of the board begins.
    pub fn start(self) -> Hour {
        if self.period == Period::Hour { Hour(self.index) } else { Day(self.index).at(0) }
    }

    pub fn day(self) -> Day {
        self.start().day()
    }

    /// The hour of the day, for an hour board.
    pub fn hour(self) -> Option<u8> {
        (self.period == Period::Hour).then(|| self.start().of_day())
    }

    /// When its rules are judged: `now`, or for a past board its last second.
    pub fn judged_at(self, now: WallTime) -> WallTime {
        now.min(WallTime(3600 * i64::from(self.shifted(1).start().0) - 1))
    }

    /// The same board some days (or hours) later.
    pub fn shifted(self, steps: i32) -> Self {
        Self { index: self.index + steps, ..self }
    }
}

/// A calendar day, counted from 1970-01-01.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Day(pub i32);

const EPOCH: civil::Date = civil::date(1970, 1, 1);

impl Day {
    /// 2199-12-31. With 1970-01-01 it bounds every date, so that date arithmetic cannot fail.
    pub const LAST: Self = Self(84_005);

    pub fn from_date(date: civil::Date) -> Self {
        Self((date.duration_since(EPOCH).as_secs() / 86_400) as i32)
    }

    pub fn date(self) -> civil::Date {
        EPOCH.saturating_add(SignedDuration::from_hours(24 * i64::from(self.0)))
    }

    pub fn is_supported(self) -> bool {
        (0..=Self::LAST.0).contains(&self.0)
    }

    pub fn at(self, hour_of_day: u8) -> Hour {
        Hour(self.0 * 24 + i32::from(hour_of_day))
    }

    /// `20260410`, as in Redis keys.
    pub fn compact(self) -> String {
        self.to_string().replace('-', "")
    }

    /// Every day from this one to `last`, both included.
    pub fn through(self, last: Self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (self.0..=last.0).map(Self)
    }
}

impl ops::Add<i32> for Day {
    type Output = Self;

    fn add(self, days: i32) -> Self {
        Self(self.0 + days)
    }
}

impl ops::Sub<i32> for Day {
    type Output = Self;

    fn sub(self, days: i32) -> Self {
        Self(self.0 - days)
    }
}

impl fmt::Display for Day {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let date = self.date();
        write!(formatter, "{:04}-{:02}-{:02}", date.year(), date.month(), date.day())
    }
}

impl FromStr for Day {
    type Err = BadDate;

    fn from_str(text: &str) -> Result<Self, BadDate> {
        let shown = || text.chars().take(40).collect();
        let digits = match text.as_bytes() {
            [_, _, _, _, b'-', _, _, b'-', _, _] => text.replace('-', ""),
            _ => text.to_owned(),
        };
        let number = (digits.len() == 8 && digits.bytes().all(|byte| byte.is_ascii_digit()))
            .then(|| digits.parse::<i32>().ok())
            .flatten()
            .ok_or_else(|| BadDate::Form(shown()))?;
        let date = civil::Date::new(
            (number / 10_000) as i16,
            (number / 100 % 100) as i8,
            (number % 100) as i8,
        )
        .map_err(|_| BadDate::Calendar(shown()))?;
        Some(Self::from_date(date))
            .filter(|day| day.is_supported())
            .ok_or_else(|| BadDate::Range(shown()))
    }
}

impl TryFrom<String> for Day {
    type Error = BadDate;

    fn try_from(text: String) -> Result<Self, BadDate> {
        text.parse()
    }
}

impl From<Day> for String {
    fn from(day: Day) -> Self {
        day.to_string()
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum BadDate {
    #[error("{0:?} is not a date; write it as 2026-04-10 or 20260410")]
    Form(String),
    #[error("{0:?} is not a day of the calendar")]
    Calendar(String),
    #[error("{0:?} is outside the years 1970 to 2199")]
    Range(String),
}

/// A wall-clock hour, counted from 1970-01-01 00:00 at 24 a day: an hour that daylight saving
/// repeats is one hour, and one that it skips is an hour without events.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Hour(pub i32);

impl Hour {
    pub fn from_datetime(time: civil::DateTime) -> Self {
        Day::from_date(time.date()).at(time.hour() as u8)
    }

    pub fn datetime(self) -> civil::DateTime {
        self.day().date().at(self.of_day() as i8, 0, 0, 0)
    }

    pub fn day(self) -> Day {
        Day(self.0.div_euclid(24))
    }

    pub fn of_day(self) -> u8 {
        self.0.rem_euclid(24) as u8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_read_in_both_forms_and_name_their_fault() {
        let day: Day = "2026-04-10".parse().unwrap();
        assert_eq!("20260410".parse(), Ok(day));
        assert_eq!((day.to_string().as_str(), day.compact().as_str()), ("2026-04-10", "20260410"));
        assert_eq!(Day::LAST.to_string(), "2199-12-31");
        for text in ["", "10/04/2026", "2026-4-10", "+2026041", "2026-04-1é", "2026-04-10T00:00"] {
            assert!(matches!(text.parse::<Day>(), Err(BadDate::Form(_))), "{text}");
        }
        assert!(matches!("2026-02-29".parse::<Day>(), Err(BadDate::Calendar(_))));
        assert!(matches!("1969-12-31".parse::<Day>(), Err(BadDate::Range(_))));
    }
}
