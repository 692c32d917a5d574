//! Limits the product ids that live events bring. Each stays in memory for good, so a sender that
//! makes one up for every event must be noticed, and then stopped.

use scoring::Day;

use crate::log::{Engine, NEW_PRODUCTS};

pub const NEW_PRODUCTS_A_DAY: usize = 1_000_000;

/// This instance's count.
pub(crate) struct Newcomers {
    limit: usize,
    day: Day,
    count: usize,
}

impl Newcomers {
    pub fn new(limit: Option<usize>) -> Self {
        Self { limit: limit.unwrap_or(NEW_PRODUCTS_A_DAY), day: Day(0), count: 0 }
    }
}

impl Engine {
    /// How many have come today, and the limit.
    pub(crate) fn newcomers(&self) -> (usize, usize) {
        let (today, newcomers) = (self.today(), self.newcomers.lock());
        (if newcomers.day == today { newcomers.count } else { 0 }, newcomers.limit)
    }

    pub(crate) fn note_newcomers(&self, more: usize) {
        let (today, (count, _)) = (self.today(), self.newcomers());
        let mut newcomers = self.newcomers.lock();
        (newcomers.day, newcomers.count) = (today, count + more);
    }

    /// That they are past a tenth of the limit on any instance, in a sentence for users.
    pub fn new_products_warning(&self) -> Option<String> {
        self.own_new_products_warning().or_else(|| self.reported(NEW_PRODUCTS))
    }

    pub(super) fn own_new_products_warning(&self) -> Option<String> {
        let (count, limit) = self.newcomers();
        let outlook = match count < limit {
            true => format!("From {limit} on, events for further ones will be rejected"),
            false => "Events for further ones are rejected until tomorrow".to_owned(),
        };
        (count > limit / 10).then(|| {
            format!(
                "Today’s events have brought {count} new product ids that are not in the catalog. {outlook}, \
                 except orders and cancels. Check what is sent as product_id, or import the catalog."
            )
        })
    }
}
