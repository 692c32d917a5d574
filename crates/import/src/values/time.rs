//! Dates and times as exports and spreadsheets write them.

use std::sync::LazyLock;

use import_model::DateOrder;
use jiff::civil::date;
use scoring::Day;

use super::{Unread, plain};

const DAY: i64 = 86_400;

/// With their hours east of UTC. Others, such as CST and IST, name several zones and are not read.
const ZONES: [(&str, i32); 10] = [
    ("kst", 9),
    ("jst", 9),
    ("cet", 1),
    ("cest", 2),
    ("est", -5),
    ("edt", -4),
    ("mst", -7),
    ("mdt", -6),
    ("pst", -8),
    ("pdt", -7),
];

/// A time as it was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Written {
    /// Wall-clock seconds since 1970.
    pub seconds: i64,
    pub has_clock: bool,
    /// Seconds east of UTC. Without one, the time is the shop's.
    pub offset: Option<i32>,
}

/// Reads a date, with or without a time. `order` is needed only for dates such as `03/04/2026`.
#[inline]
pub(crate) fn time(text: &str, order: Option<DateOrder>) -> Result<Written, Unread> {
    time_in(text, order, None)
}

/// The same, with the year of dates that have none.
#[inline]
pub(crate) fn time_in(
    text: &str,
    order: Option<DateOrder>,
    year: Option<u16>,
) -> Result<Written, Unread> {
    match iso(text.as_bytes()).or_else(|| numeric(text)) {
        Some(written) => Ok(written),
        None => spelled(&plain(text), order, year),
    }
}

/// Whether a cell is a date such as `4-10` or `10 Apr`.
pub(crate) fn lacks_year(text: &str) -> bool {
    const LEAP_YEAR: u16 = 2000;
    time(text, None) == Err(Unread::Invalid)
        && time_in(text, None, Some(LEAP_YEAR)) != Err(Unread::Invalid)
}

/// Reads a time of day (`14:30`, `2:30 PM`) or an hour (`14`) as seconds, with its offset.
pub(crate) fn clock(text: &str) -> Option<(i64, Option<i32>)> {
    match super::without_point_zero(text).parse::<u8>() {
        Ok(hour) => (hour < 24).then_some((i64::from(hour) * 3600, None)),
        Err(_) => Cursor(&plain(text)).clock(),
    }
}

/// The seconds east of UTC of `UTC`, `KST` or `GMT+9`.
pub(crate) fn zone_offset(text: &str) -> Option<i32> {
    Cursor(text).fraction_and_offset().flatten().filter(|_| text.len() > 2)
}

/// `2026-04-10 14:30:00`, the form of most large files.
#[inline(always)]
fn iso(bytes: &[u8]) -> Option<Written> {
    let (head, tail) = bytes.split_first_chunk::<19>()?;
    let [_, _, _, _, b'-', _, _, b'-', _, _, b' ' | b'T', _, _, b':', _, _, b':', _, _] = head
    else {
        return None;
    };
    let pair = |at: usize| {
        let (tens, ones) = (head[at].wrapping_sub(b'0'), head[at + 1].wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| u32::from(tens * 10 + ones))
    };
    let day = midnight(pair(0)? * 100 + pair(2)?, pair(5)?, pair(8)?)?;
    let seconds = day + seconds_of(pair(11)?, pair(14)?, pair(17)?)?;
    let offset = match tail {
        [] => None,
        b"Z" | b" UTC" => Some(0),
        _ => Cursor(str::from_utf8(tail).ok()?).fraction_and_offset()?,
    };
    Some(Written { seconds, has_clock: true, offset })
}

/// A time that is one number. Its size says which kind, as their ranges do not meet.
#[inline]
fn numeric(text: &str) -> Option<Written> {
    let (whole, fraction) = match text.parse::<u64>() {
        Ok(whole) => (whole, 0.0),
        Err(_) => {
            let number: f64 = text.replace(',', ".").parse().ok()?;
            (number as u64, number.fract())
        }
    };
    let local = |seconds, has_clock| Some(Written { seconds, has_clock, offset: None });
    let epoch = |per_second: u64| {
        Some(Written { seconds: (whole / per_second) as i64, has_clock: true, offset: Some(0) })
    };
    let compact =
        |date: u64| midnight(date as u32 / 10_000, date as u32 / 100 % 100, date as u32 % 100);
    let compact_with_clock = |digits: u64| {
        let clock = (digits % 1_000_000) as u32;
        let seconds = seconds_of(clock / 10_000, clock / 100 % 100, clock % 100)?;
        local(compact(digits / 1_000_000)? + seconds, true)
    };
    match whole {
        // Spreadsheets count days from 1899-12-30. These are the years 1990 to 2099.
        32_874..73_051 => {
            let seconds = (fraction * DAY as f64).round() as i64;
            local((whole as i64 - 25_569) * DAY + seconds, seconds != 0)
        }
        19_700_101..21_991_232 => local(compact(whole)?, false),
        197_001_010_000..219_912_320_000 => compact_with_clock(whole * 100),
        19_700_101_000_000..21_991_232_000_000 => compact_with_clock(whole),
        // Seconds, milliseconds, microseconds and nanoseconds since 1970, from 1989 on.
        600_000_000..7_000_000_000 => epoch(1),
        600_000_000_000..7_000_000_000_000 => epoch(1_000),
        600_000_000_000_000..7_000_000_000_000_000 => epoch(1_000_000),
        600_000_000_000_000_000..7_000_000_000_000_000_000 => epoch(1_000_000_000),
        _ => None,
    }
}

fn spelled(text: &str, order: Option<DateOrder>, year: Option<u16>) -> Result<Written, Unread> {
    let mut cursor = Cursor(text);
    let parts = cursor.date(year).ok_or(Unread::Invalid)?;
    cursor.skip(&[' ', '.', ',', '일', '日', 'T', '_']);
    cursor.weekday_after();
    let clock = match cursor.0.strip_prefix("at ").unwrap_or(cursor.0) {
        "" => None,
        rest => Some(Cursor(rest).clock().ok_or(Unread::Invalid)?),
    };
    let in_order = |order| {
        let [a, b, c] = parts;
        let (year, month, day) = match order {
            DateOrder::DayFirst => (c, b, a),
            DateOrder::MonthFirst => (c, a, b),
            DateOrder::YearFirst => (a, b, c),
        };
        let year = match year {
            Part::Year(year) => year,
            Part::Small(year, 2) => year + if year < 70 { 2000 } else { 1900 },
            _ => return None,
        };
        let (Part::Small(month, _) | Part::Month(month), Part::Small(day, _)) = (month, day) else {
            return None;
        };
        midnight(year, month, day)
    };
    let day = match (parts, order) {
        ([Part::Year(_), ..], _) => in_order(DateOrder::YearFirst),
        ([Part::Month(_), ..], _) => in_order(DateOrder::MonthFirst),
        ([_, Part::Month(_), _], _) => in_order(DateOrder::DayFirst),
        ([.., Part::Year(_)], _) if text.contains(['월', '月']) => {
            in_order(DateOrder::MonthFirst)
        }
        _ if text.contains(['년', '年']) => in_order(DateOrder::YearFirst),
        // No country writes the month first with dots.
        ([.., Part::Year(_)], None)
            if text.split(' ').next().is_some_and(|date| date.contains('.')) =>
        {
            in_order(DateOrder::DayFirst)
        }
        (_, Some(order)) => in_order(order),
        (_, None) if DateOrder::ALL.into_iter().any(|order| in_order(order).is_some()) => {
            return Err(Unread::Undecided);
        }
        (_, None) => None,
    };
    let (seconds, offset) = clock.unwrap_or((0, None));
    Ok(Written {
        seconds: day.ok_or(Unread::Invalid)? + seconds,
        has_clock: clock.is_some(),
        offset,
    })
}

#[inline(always)]
fn midnight(year: u32, month: u32, day: u32) -> Option<i64> {
    /// The day on which each month from January 1900 to January 2200 begins.
    static MONTHS: LazyLock<Vec<i32>> = LazyLock::new(|| {
        let first = |at: i16| Day::from_date(date(1900 + at / 12, (at % 12) as i8 + 1, 1)).0;
        (0..=300 * 12).map(first).collect()
    });
    let at = year.checked_sub(1900).filter(|_| (1..=12).contains(&month))? * 12 + month - 1;
    let &[first, next] = MONTHS.get(at as usize..)?.first_chunk()?;
    (1..=(next - first) as u32).contains(&day).then(|| i64::from(first + day as i32 - 1) * DAY)
}

#[inline(always)]
fn seconds_of(hour: u32, minute: u32, second: u32) -> Option<i64> {
    // A leap second stays in its minute.
    (hour < 24 && minute < 60 && second <= 60)
        .then(|| i64::from(hour * 3600 + minute * 60 + second.min(59)))
}

#[derive(Clone, Copy)]
enum Part {
    Year(u32),
    Month(u32),
    /// A number of one or two digits, and how many.
    Small(u32, usize),
}

struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    /// The parts as they are written. `year` comes last, in a date that has only two.
    fn date(&mut self, year: Option<u16>) -> Option<[Part; 3]> {
        let start = self.0;
        if named(self.word(), "monday tuesday wednesday thursday friday saturday sunday").is_none()
        {
            self.0 = start;
        }
        let (first, second) = (self.part()?, self.part()?);
        let rest = self.0;
        match self.part() {
            // In `4/10 14:30`, the third number is the hour.
            Some(third) if !self.0.starts_with([':', '시', '時']) => Some([first, second, third]),
            _ => {
                self.0 = rest;
                // `4.10` is a number.
                let is_number =
                    start.parse::<f64>().is_ok() || start.contains(',') && rest.is_empty();
                Some([first, second, Part::Year(year.filter(|_| !is_number)?.into())])
            }
        }
    }

    /// Passes over `(Fri)`, `(금)` or `금요일`.
    fn weekday_after(&mut self) {
        let bracketed = self.0.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let named = bracketed.or_else(|| self.0.split_once("요일"));
        if let Some((_, rest)) = named.filter(|(name, _)| name.chars().all(char::is_alphabetic)) {
            self.0 = rest.trim_start();
        }
    }

    fn part(&mut self) -> Option<Part> {
        const MONTHS: &str =
            "january february march april may june july august september october november december";
        self.skip(&[' ', '-', '/', '.', ',', '년', '월', '年', '月']);
        match self.digits() {
            Some((year, 4)) => Some(Part::Year(year)),
            Some((number, length @ ..=2)) => {
                self.eat(&["st", "nd", "rd", "th"]);
                Some(Part::Small(number, length))
            }
            Some(_) => None,
            None => named(self.word(), MONTHS).map(Part::Month),
        }
    }

    /// Reads the whole rest as a time of day.
    fn clock(&mut self) -> Option<(i64, Option<i32>)> {
        let half_before = self.half_of_day();
        let (hour, _) = self.digits()?;
        let (minute, second) = if self.eat(&["시", "時", "时"]) {
            (Some(self.counted(&["분", "分"])?), self.counted(&["초", "秒"])?)
        } else {
            let minute = if self.eat(&[":", "."]) { Some(self.digits()?.0) } else { None };
            (minute, if self.eat(&[":", "."]) { self.digits()?.0 } else { 0 })
        };
        self.fraction();
        let hour = match half_before.or_else(|| self.half_of_day()) {
            Some(half) if hour <= 12 => hour % 12 + half,
            Some(0) => return None,
            _ => minute.and(Some(hour))?,
        };
        Some((seconds_of(hour, minute.unwrap_or(0), second)?, self.fraction_and_offset()?))
    }

    /// Reads `30분`; 0 where no number follows.
    fn counted(&mut self, units: &[&str]) -> Option<u32> {
        self.skip(&[' ']);
        self.digits().map_or(Some(0), |(number, _)| self.eat(units).then_some(number))
    }

    fn half_of_day(&mut self) -> Option<u32> {
        self.skip(&[' ']);
        let is_morning = self.eat(&["am", "a.m.", "오전"]);
        let half =
            if is_morning { Some(0) } else { self.eat(&["pm", "p.m.", "오후"]).then_some(12) };
        self.skip(&[' ']);
        half
    }

    fn fraction(&mut self) {
        if self.eat(&[".", ","]) {
            self.0 = self.0.trim_start_matches(|letter: char| letter.is_ascii_digit());
        }
    }

    /// Reads what may follow the seconds; `None` if anything else does.
    fn fraction_and_offset(&mut self) -> Option<Option<i32>> {
        self.fraction();
        self.skip(&[' ']);
        let mut offset = self.eat(&["z", "utc", "gmt"]).then_some(0);
        if let Some((_, hours)) = ZONES.iter().find(|(name, _)| self.eat(&[name])) {
            offset = Some(hours * 3600);
        } else if let Some(sign) =
            self.eat(&["+"]).then_some(1).or_else(|| self.eat(&["-"]).then_some(-1))
        {
            let (hours, minutes) = match self.digits()? {
                (both, 4) => (both / 100, both % 100),
                (hours, _) => (hours, if self.eat(&[":"]) { self.digits()?.0 } else { 0 }),
            };
            offset = Some(sign * seconds_of(hours, minutes, 0)? as i32);
            // A zone's name may follow its offset.
            if self.0.starts_with([' ', '[']) {
                self.0 = "";
            }
        }
        self.0.is_empty().then_some(offset)
    }

    fn digits(&mut self) -> Option<(u32, usize)> {
        let length = self.0.bytes().take_while(u8::is_ascii_digit).count();
        let number = self.0[..length].parse().ok()?;
        self.0 = &self.0[length..];
        Some((number, length))
    }

    fn word(&mut self) -> &'a str {
        let (word, rest) =
            self.0.split_at(self.0.bytes().take_while(u8::is_ascii_alphabetic).count());
        self.0 = rest;
        word
    }

    fn eat(&mut self, words: &[&str]) -> bool {
        let rest = words.iter().find_map(|word| {
            let (start, rest) = self.0.split_at_checked(word.len())?;
            start.eq_ignore_ascii_case(word).then_some(rest)
        });
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    fn skip(&mut self, letters: &[char]) {
        self.0 = self.0.trim_start_matches(letters);
    }
}

/// The place, from 1, of the name that `word` is or abbreviates.
fn named(word: &str, names: &str) -> Option<u32> {
    let is_it =
        |name: &str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    (word.len() >= 3).then(|| names.split(' ').position(is_it))?.map(|at| at as u32 + 1)
}

#[cfg(test)]
mod tests {
    use DateOrder::{DayFirst, MonthFirst};
    use jiff::{Timestamp, tz::Offset};
    use proptest::prelude::*;

    use super::*;

    fn utc(text: &str, order: Option<DateOrder>) -> Result<i64, Unread> {
        time(text, order).map(|time| time.seconds - i64::from(time.offset.unwrap_or(0)))
    }

    #[test]
    fn times_read_as_people_write_them() {
        let expected = "2026-04-03T14:30:00Z".parse::<Timestamp>().unwrap().as_second();
        for text in [
            "2026-04-03 14:30:00 UTC",
            "2026-04-03 23:30:00 +0900",
            "2026-04-03 23:30:00+09",
            "2026-04-03T10:30:00.123456-04:00[America/New_York]",
            "2026. 4. 3. 오후 2:30:00",
            "2026년 4월 3일 14:30",
            "2026년 4월 3일 금요일 오후 2시 30분",
            "26년 4월 3일 14시 30분 0초",
            "2026-04-03(금) 14:30",
            "Apr 3, 2026 7:30:00 AM PDT",
            "03.04.2026 14:30",
            "Fri, 03 Apr 2026 14:30:00 GMT",
            "April 3rd, 2026 at 2:30\u{202f}PM",
            "3-Apr-26 14:30",
            "20260403143000",
            "46115.6041666667",
            "1775226600.0",
            "1.7752266E+15",
        ] {
            assert_eq!(utc(text, None), Ok(expected), "{text}");
        }
    }

    #[test]
    fn nothing_is_guessed() {
        assert_eq!(time("03/04/2026", None), Err(Unread::Undecided));
        assert_eq!(time("13/04/2026", Some(MonthFirst)), Err(Unread::Invalid));
        for text in
            ["", "12", "2026", "2026-02-30", "2026-04-03 25:00", "2026-04-03 10:00 CST", "10:30"]
        {
            assert_eq!(time(text, None), Err(Unread::Invalid), "{text}");
        }
    }

    #[test]
    fn a_date_without_a_year_needs_one() {
        for text in ["4-10", "4/10", "Apr 10", "10 April", "4월 10일", "4/10 00:00", "4월 10일 0시"]
        {
            assert!(lacks_year(text), "{text}");
            let read = time_in(text, Some(MonthFirst), Some(2026)).map(|time| time.seconds);
            assert_eq!(read, utc("2026-04-10", None), "{text}");
        }
        assert!(!["4.10", "4,10", "2026-04", "10:30", "2026-04-10"].into_iter().any(lacks_year));
    }

    proptest! {
        #[test]
        fn every_spelling_gives_the_same_second(second in 700_000_000..3_000_000_000_i64) {
            let civil = Offset::UTC.to_datetime(Timestamp::from_second(second).unwrap());
            for (format, order) in [
                ("%Y-%m-%d %H:%M:%S", None),
                ("%Y-%m-%dT%H:%M:%S.000Z", None),
                ("%Y/%-m/%-d %-H:%M:%S", None),
                ("%d.%m.%Y %H:%M:%S", None),
                ("%d/%m/%y %H:%M:%S", Some(DayFirst)),
                ("%-m/%-d/%Y %-I:%M:%S %p", Some(MonthFirst)),
                ("%b %-d, %Y %H:%M:%S", None),
                ("%Y%m%d%H%M%S", None),
            ] {
                prop_assert_eq!(utc(&civil.strftime(format).to_string(), order), Ok(second));
            }
            for zeros in ["", "000", "000000", "000000000"] {
                prop_assert_eq!(utc(&format!("{second}{zeros}"), None), Ok(second));
            }
        }

        #[test]
        fn nothing_panics(text in "[0-9:./+TZ 오후apm-]{0,24}|2026-04-03 10:00:00\\PC{0,6}") {
            let _ = (time(&text, None), time(&text, Some(DayFirst)), clock(&text));
        }
    }
}
