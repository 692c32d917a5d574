//! A time as the shop's clock shows it, which is what a rule's schedule is written in.

use std::{fmt, str::FromStr};

use jiff::civil;
use serde::{Deserialize, Serialize};

use super::{Day, Hour};

/// Seconds from 1970-01-01 00:00, at 86,400 a day.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct WallTime(pub i64);

impl WallTime {
    pub fn from_datetime(time: civil::DateTime) -> Self {
        let within_hour = 60 * i64::from(time.minute()) + i64::from(time.second());
        Self(3600 * i64::from(Hour::from_datetime(time).0) + within_hour)
    }

    pub fn day(self) -> Day {
        Day(self.0.div_euclid(86_400) as i32)
    }

    /// `18:00`, or `18:00:30`; `None` at midnight.
    pub fn clock(self) -> Option<String> {
        let seconds = self.0.rem_euclid(86_400);
        let minutes = format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
        match seconds % 60 {
            0 => (seconds != 0).then_some(minutes),
            second => Some(format!("{minutes}:{second:02}")),
        }
    }

    /// `Fri 10 Apr 2026, 18:00`, and at midnight the date alone.
    pub fn words(self) -> String {
        let (date, clock) = (self.day().date(), self.clock());
        let name = |names: &'static str, place: i8| &names[3 * place as usize..][..3];
        format!(
            "{} {} {} {}{}",
            name("MonTueWedThuFriSatSun", date.weekday().to_monday_zero_offset()),
            date.day(),
            name("JanFebMarAprMayJunJulAugSepOctNovDec", date.month() - 1),
            date.year(),
            clock.map_or(String::new(), |clock| format!(", {clock}"))
        )
    }
}

impl fmt::Display for WallTime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.day())?;
        self.clock().map_or(Ok(()), |clock| write!(formatter, "T{clock}"))
    }
}

/// An offset is refused, since a rule that ignored it would start at another time than was meant.
impl FromStr for WallTime {
    type Err = BadTime;

    fn from_str(text: &str) -> Result<Self, BadTime> {
        let read = || {
            let (date, clock) = text.split_once(['T', ' ']).unwrap_or((text, "00:00"));
            let mut parts = clock.split(':');
            let mut seconds = 0;
            for (limit, usual) in [(24, None), (60, None), (60, Some("00"))] {
                let part = parts.next().or(usual)?;
                let is_plain = part.len() == 2 && part.bytes().all(|byte| byte.is_ascii_digit());
                seconds =
                    60 * seconds + part.parse().ok().filter(|it: &i64| is_plain && *it < limit)?;
            }
            let day: Day = date.parse().ok().filter(|_| parts.next().is_none())?;
            Some(Self(Self::from(day).0 + seconds))
        };
        read().ok_or_else(|| BadTime(text.chars().take(40).collect()))
    }
}

/// Its midnight.
impl From<Day> for WallTime {
    fn from(day: Day) -> Self {
        Self(86_400 * i64::from(day.0))
    }
}

impl TryFrom<String> for WallTime {
    type Error = BadTime;

    fn try_from(text: String) -> Result<Self, BadTime> {
        text.parse()
    }
}

impl From<WallTime> for String {
    fn from(time: WallTime) -> Self {
        time.to_string()
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error(
    "{0:?} is not a time on the shop's clock; write it as 2026-04-10 or 2026-04-10T18:00, with no offset"
)]
pub struct BadTime(String);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_written_as_it_was_read_and_has_no_offset() {
        for text in ["2026-04-13", "2026-04-10T18:00", "2026-04-10T00:00:05"] {
            assert_eq!(text.parse::<WallTime>().unwrap().to_string(), text);
        }
        let time: WallTime = "2026-04-10 18:00".parse().unwrap();
        assert_eq!(time.words(), "Fri 10 Apr 2026, 18:00");
        assert_eq!(time, WallTime::from_datetime(civil::date(2026, 4, 10).at(18, 0, 0, 0)));
        for clock in
            ["", "18", "24:00", "18:60", "+8:00", "18:00Z", "18:00:00+09:00", "18:00:00:00"]
        {
            assert!(format!("2026-04-10T{clock}").parse::<WallTime>().is_err(), "{clock}");
        }
    }
}
