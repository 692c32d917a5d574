//! Whether an event repeats another of the same shopper, product, type and day.

use scoring::{Audience, EventType, ProductKey, Total};
use serde::{Deserialize, Serialize};

use crate::log::{Bucket, Tally};

/// The boards on which an event is a repeat, a bit for each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repeat(u8);

const DAY: u8 = 1;
const HOUR: u8 = 2;
const AUDIENCES_DAY: u8 = 4;
const AUDIENCES_HOUR: u8 = 8;

impl Repeat {
    /// Of an event in `bucket`, given the buckets of the others like it.
    #[inline]
    pub fn among(bucket: Bucket, others: impl Iterator<Item = Bucket>) -> Self {
        Self(others.fold(0, |bits, other| {
            let hour = bucket.hour.is_some() && bucket.hour == other.hour;
            let audience = bucket.audience != Audience::ALL && bucket.audience == other.audience;
            let bit = |holds: bool, bit: u8| if holds { bit } else { 0 };
            bits | DAY
                | bit(hour, HOUR)
                | bit(audience, AUDIENCES_DAY)
                | bit(hour && audience, AUDIENCES_HOUR)
        }))
    }
}

impl Tally {
    /// Notes that `times` recorded events named their shopper, and where they are repeats.
    #[inline]
    pub fn record_shopper(
        &mut self,
        product: ProductKey,
        bucket: Bucket,
        kind: EventType,
        Repeat(bits): Repeat,
        times: i64,
    ) {
        let Some(repeats) = kind.repeats() else { return };
        if !kind.is_sale() {
            self.builder(bucket).add(product, repeats.signal.total(Total::WithShopper), times);
        }
        if bits == 0 {
            return;
        }
        let [day, hour, audiences_day, audiences_hour] =
            [DAY, HOUR, AUDIENCES_DAY, AUDIENCES_HOUR].map(|bit| i64::from(bits & bit != 0));
        // A wider bucket is the sum of the narrower ones, so it gets only what they lack.
        let whole_day = Bucket { hour: None, ..bucket };
        for (bucket, count) in [
            (bucket, audiences_hour),
            (bucket.of(Audience::ALL), hour - audiences_hour),
            (whole_day, audiences_day - audiences_hour),
            (whole_day.of(Audience::ALL), day - hour - audiences_day + audiences_hour),
        ] {
            if count != 0 {
                self.builder(bucket).add(product, repeats, count * times);
            }
        }
    }
}
