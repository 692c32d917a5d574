//! Finds the day, hour and audience in which a row counts.

use engine::Bucket;
use import_model::{Field, Kind, quoted};
use jiff::{
    Timestamp,
    tz::{AmbiguousOffset, Offset, TimeZone},
};
use scoring::{AgeBand, Audience, Day, Gender, Hour};

use super::{ABSENT, Lack, Reader, Skip, bad};
use crate::{
    error::shown,
    source::Row,
    values::{self, Unread, Written},
};

impl Reader<'_> {
    /// With the second on the shop's wall clock.
    #[inline(always)]
    pub(super) fn when(&mut self, row: Row) -> Result<(Bucket, i64), Skip> {
        let cell = row.get(self.timestamp);
        let bad_date = |problem| Skip::Bad(format!("the date {} {problem}", quoted(&shown(cell))));
        let mut time = values::time_in(cell, self.plan.date_order, self.plan.options.year)
            .map_err(|unread| match unread {
                Unread::Undecided => Skip::Lacks(Lack::Format(self.timestamp)),
                Unread::Invalid if cell.is_empty() => Skip::Bad("the date is empty".to_owned()),
                Unread::Invalid => bad_date("cannot be read"),
            })?;
        if self.plan.kind == Kind::Totals && time.seconds % 86_400 == 0 {
            // A day's totals belong to that day, in whatever zone its midnight was written.
            time.offset = None;
        }
        time.has_clock = self.plan.has_hours;
        if !time.has_clock && self.plan.kind == Kind::Events {
            if time.seconds % 86_400 != 0 {
                return Err(Skip::Lacks(Lack::Hours));
            }
            time.has_clock = time.offset.is_some();
        }
        if let clock = row.get(self.time)
            && !clock.is_empty()
        {
            let (seconds, offset) =
                values::clock(clock).ok_or_else(|| bad(Field::Time, clock, "cannot be read"))?;
            time.seconds += seconds - time.seconds.rem_euclid(86_400);
            (time.has_clock, time.offset) = (true, offset);
        }
        let seconds = self.on_shop_clock(time);
        let hour = Hour(seconds.div_euclid(3600) as i32);
        // Exports write a missing date as the first day of 1970.
        if hour.day() < Day(2) {
            return Err(bad_date("is too far in the past"));
        } else if hour.day() > self.shop.today + 1 {
            return Err(bad_date("is in the future"));
        }
        let mut audience = Audience::ALL;
        if self.gender != ABSENT || self.age != ABSENT {
            audience.gender = Gender::recognise(row.get(self.gender));
            audience.age = AgeBand::recognise(row.get(self.age));
        }
        Ok((
            Bucket { day: hour.day(), hour: time.has_clock.then(|| hour.of_day()), audience },
            seconds,
        ))
    }

    /// Where a cancel in `own` says that its order was placed.
    pub(super) fn ordered_in(&mut self, row: Row, own: Bucket) -> Result<Option<Bucket>, Skip> {
        let cell = row.get(self.ordered_at);
        if values::is_missing(cell) {
            return Ok(None);
        }
        let unreadable = |_| bad(Field::OrderedAt, cell, "cannot be read");
        let time = values::time_in(cell, self.plan.date_order, self.plan.options.year)
            .map_err(unreadable)?;
        let seconds = self.on_shop_clock(time);
        let hour = Hour(seconds.div_euclid(3600) as i32);
        if !(Day(2)..=self.shop.today + 1).contains(&hour.day()) {
            return Err(bad(Field::OrderedAt, cell, "is in the future, or too far in the past"));
        }
        Ok(Some(Bucket { day: hour.day(), hour: time.has_clock.then(|| hour.of_day()), ..own }))
    }

    #[inline(always)]
    fn on_shop_clock(&mut self, time: Written) -> i64 {
        let offset = match (time.offset, &self.plan.zone) {
            (Some(offset), _) => offset,
            (None, Some(zone)) if time.has_clock => offset_in(zone, time.seconds),
            (None, _) => return time.seconds,
        };
        self.shop_time(time.seconds - i64::from(offset))
    }

    #[inline(always)]
    fn shop_time(&mut self, utc: i64) -> i64 {
        let day = utc.div_euclid(86_400);
        let known = &mut self.offsets[day as usize % 1024];
        if known.0 != day {
            let offset_at = |second| {
                self.shop
                    .zone
                    .tz()
                    .to_offset(Timestamp::from_second(second).unwrap_or_default())
                    .seconds()
            };
            let offset = offset_at(day * 86_400);
            if offset != offset_at(day * 86_400 + 86_399) {
                return utc + i64::from(offset_at(utc));
            }
            *known = (day, offset);
        }
        utc + i64::from(known.1)
    }
}

/// A zone's offset when its clocks show `seconds`. Of an hour that comes twice, the first is meant.
fn offset_in(zone: &TimeZone, seconds: i64) -> i32 {
    let clock = Offset::UTC.to_datetime(Timestamp::from_second(seconds).unwrap_or_default());
    match zone.to_ambiguous_timestamp(clock).offset() {
        AmbiguousOffset::Unambiguous { offset: before }
        | AmbiguousOffset::Gap { before, .. }
        | AmbiguousOffset::Fold { before, .. } => before.seconds(),
    }
}
