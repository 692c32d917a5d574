//! Which products the latest snapshots changed, so that a board can follow them without a new fold.

use std::{ops::RangeInclusive, sync::Arc};

use scoring::{Audience, Block, Day, ProductKey, Window};

use super::recent::Recent;
use crate::log::Bucket;

/// At most so many snapshots are remembered, which name at most so many products together.
const MOST_SNAPSHOTS: usize = 512;
const MOST_PRODUCTS: usize = 12_000_000;

pub(super) type Touches = Recent<Arc<[Touch]>, MOST_PRODUCTS>;

/// Products whose scores may have changed, in boards that include any of `days`.
#[derive(Debug)]
pub(super) struct Touch {
    days: RangeInclusive<Day>,
    /// That of their bucket; `None` for a change that is not of totals.
    audience: Option<Audience>,
    products: Vec<ProductKey>,
}

impl Touch {
    pub fn of_catalog(products: Vec<ProductKey>) -> Option<Self> {
        let days = Day(i32::MIN)..=Day(i32::MAX);
        (!products.is_empty()).then_some(Self { days, audience: None, products })
    }

    /// An hour's events are in its day's bucket too, which stands for both.
    pub fn of_totals(bucket: Bucket, block: &Block) -> Option<Self> {
        let (days, audience) = (bucket.day..=bucket.day, Some(bucket.audience));
        bucket.hour.is_none().then(|| Self { days, audience, products: block.all_products() })
    }

    fn concerns(&self, days: &RangeInclusive<Day>, audience: Audience) -> bool {
        // Everyone has a bucket of their own.
        let is_counted =
            |own| if audience == Audience::ALL { own == audience } else { audience.includes(own) };
        self.days.start() <= days.end()
            && self.days.end() >= days.start()
            && self.audience.is_none_or(is_counted)
    }
}

impl Touches {
    pub fn add(&mut self, position: i64, touches: Vec<Touch>) {
        if !touches.is_empty() {
            let products: usize = touches.iter().map(|touch| touch.products.len()).sum();
            self.push(position, touches.into(), products.max(MOST_PRODUCTS / MOST_SNAPSHOTS));
        }
    }

    pub fn after(
        &self,
        position: i64,
        window: &Window,
        audience: Audience,
    ) -> Option<Vec<ProductKey>> {
        let later = self.later_than(position)?;
        let day_of = |index| Bucket::at(window.grain, index).day;
        let days = day_of(*window.indexes().start())..=day_of(window.end);
        let mut products: Vec<ProductKey> = later
            .flat_map(|touches| touches.iter())
            .filter(|touch| touch.concerns(&days, audience))
            .flat_map(|touch| touch.products.iter().copied())
            .collect();
        products.sort();
        products.dedup();
        Some(products)
    }
}
