//! Sorts events into the days, hours and audiences for which totals are kept.

use foldhash::HashMap;
use rayon::prelude::*;
use scoring::{
    Activity, Audience, BadActivity, Block, BlockBuilder, Day, Grain, Hour, Metric, ProductKey,
};

use crate::error::Result;

/// What one block is about. An event counts in its day and its hour, both for
/// [`Audience::ALL`] and, if anything is known of the shopper, for exactly that audience.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bucket {
    pub day: Day,
    /// The hour of the day, or `None` for the whole day.
    pub hour: Option<u8>,
    pub audience: Audience,
}

impl Bucket {
    pub fn of_day(day: Day) -> Self {
        Self { day, hour: None, audience: Audience::ALL }
    }

    pub fn of_hour(hour: Hour) -> Self {
        Self { day: hour.day(), hour: Some(hour.of_day()), audience: Audience::ALL }
    }

    /// The bucket of a [`scoring::Window`]'s index.
    pub fn at(grain: Grain, index: i32) -> Self {
        match grain {
            Grain::Day => Self::of_day(Day(index)),
            Grain::Hour => Self::of_hour(Hour(index)),
        }
    }

    pub fn of(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }
}

/// Events on their way to becoming blocks.
#[derive(Debug, Default)]
pub struct Tally {
    /// Each event is in one builder only, that of its narrowest bucket.
    builders: Vec<(Bucket, BlockBuilder)>,
    places: HashMap<Bucket, usize>,
    /// The builder used last, which in a file sorted by time is nearly always the next.
    last: usize,
}

impl Tally {
    #[inline]
    pub fn builder(&mut self, bucket: Bucket) -> &mut BlockBuilder {
        if self.builders.get(self.last).is_none_or(|last| last.0 != bucket) {
            self.last = *self.places.entry(bucket).or_insert_with(|| {
                self.builders.push((bucket, BlockBuilder::default()));
                self.builders.len() - 1
            });
        }
        &mut self.builders[self.last].1
    }

    /// It costs little where their buckets differ.
    pub(crate) fn append(&mut self, other: Self) {
        for (bucket, builder) in other.builders {
            match self.places.contains_key(&bucket) {
                true => self.builder(bucket).append(&builder),
                false => *self.builder(bucket) = builder,
            }
        }
    }

    pub fn joined(mut self, other: Self) -> Self {
        self.append(other);
        self
    }

    /// The block of every bucket in which an event counts, in bucket order.
    pub fn finish(self) -> Vec<(Bucket, Block)> {
        let narrowest =
            self.builders.into_par_iter().map(|(bucket, builder)| (bucket, builder.finish()));
        let with_days = roll_up(narrowest.collect(), |bucket| Bucket { hour: None, ..bucket });
        roll_up(with_days, |bucket| bucket.of(Audience::ALL))
    }
}

/// Adds each block into its `wider` bucket, and keeps the narrower ones as they are.
fn roll_up(mut blocks: Vec<(Bucket, Block)>, wider: fn(Bucket) -> Bucket) -> Vec<(Bucket, Block)> {
    blocks.sort_unstable_by_key(|(bucket, _)| wider(*bucket));
    let sums: Vec<(Bucket, Block)> = blocks
        .par_chunk_by(|a, b| wider(a.0) == wider(b.0))
        .map(|group| (wider(group[0].0), Block::sum(group.iter().map(|(_, block)| block))))
        .collect();
    blocks.retain(|(bucket, _)| wider(*bucket) != *bucket);
    blocks.extend(sums);
    blocks.sort_unstable_by_key(|(bucket, _)| *bucket);
    blocks
}

/// Refuses the event that would overflow a product's total for a day.
///
/// Only orders of more than ten million are tracked. They may fill a total almost to the top, and
/// it takes two million lesser ones of the same product on the same day to fill the rest.
#[derive(Debug, Default)]
pub struct OverflowGuard {
    totals: HashMap<(ProductKey, Day, Metric), i64>,
}

impl OverflowGuard {
    const TRACKED_ABOVE: f64 = 1e7;
    const LIMIT: i64 = 9_000_000_000_000_000_000;

    /// Whether the guard needs to see this event.
    #[inline]
    pub fn tracks(activity: Activity) -> bool {
        let unit_price = activity.price().unwrap_or(1.0).max(1.0);
        activity.quantity().is_some_and(|quantity| quantity * unit_price > Self::TRACKED_ABOVE)
    }

    /// Counts the event in, unless it would overflow. `stored` gives a total before this guard.
    pub fn admit(
        &mut self,
        product: ProductKey,
        day: Day,
        activity: Activity,
        stored: impl Fn(Metric) -> i64,
    ) -> Result<(), BadActivity> {
        if !Self::tracks(activity) {
            return Ok(());
        }
        let mut raised = Vec::new();
        activity.totals(|metric, value| {
            let before =
                self.totals.get(&(product, day, metric)).copied().unwrap_or_else(|| stored(metric));
            raised.push(((product, day, metric), before.saturating_add(value)));
        });
        if raised.iter().any(|(_, total)| *total > Self::LIMIT) {
            return Err(BadActivity::Overflow);
        }
        self.totals.extend(raised);
        Ok(())
    }
}
