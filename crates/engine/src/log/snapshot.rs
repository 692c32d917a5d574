//! The whole store as of one log position: immutable, and shared by everyone who reads.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use scoring::{Block, BlockSummary, BoardSpec, BySignal, Day, Hour, ProductKey};
use store::blocks::LIVE;

use super::touches::{Touch, Touches};
use crate::{
    catalog::{Catalog, Changed},
    error::Result,
    log::{Bucket, Part, PartChange, Tally},
    settings::Settings,
    work::{new_stamp, stamp_of},
};

/// Holds which blocks exist, not their data; [`crate::Engine::block`] loads that.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub position: i64,
    pub settings: Arc<Settings>,
    pub catalog: Catalog,
    /// Events up to this position are in stored blocks; later ones are in `Slot::unsaved`.
    pub(crate) checkpoint: i64,
    days: BTreeMap<Day, Arc<BTreeMap<Bucket, Slot>>>,
    touches: Touches,
}

/// The totals of one bucket: the sum of its stored parts and its unsaved events.
#[derive(Debug, Clone, Default)]
pub struct Slot {
    pub parts: Vec<Part>,
    pub unsaved: Option<Arc<Block>>,
    unsaved_summary: BlockSummary,
    stamp: u64,
}

/// What the log added since the last snapshot.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub position: i64,
    pub checkpoint: i64,
    pub products: usize,
    pub settings: Arc<Settings>,
    /// `parts` lists every part that counts, not only changes.
    pub all_parts: bool,
    pub parts: Vec<PartChange>,
    /// `patches` is the whole catalog, not only changes.
    pub all_patches: bool,
    pub patches: Vec<store::catalog::Row>,
    /// `events` holds everything after the checkpoint, not only what is new.
    pub all_events: bool,
    pub events: Tally,
    /// Products and days of new events that a checkpoint took out of `events` again.
    pub checkpointed: Vec<Tally>,
}

impl Snapshot {
    pub(crate) fn empty(catalog: Catalog) -> Self {
        Self {
            position: 0,
            settings: Arc::default(),
            catalog,
            checkpoint: 0,
            days: BTreeMap::new(),
            touches: Touches::default(),
        }
    }

    /// How long readers share it while events arrive, which follows what the next one costs them.
    pub(crate) fn shelf_life(&self) -> Duration {
        Duration::from_nanos(250 * self.catalog.len().min(1_000_000) as u64)
    }

    /// The first and last day with data.
    pub fn days(&self) -> Option<(Day, Day)> {
        let mut days =
            self.days.keys().copied().filter(|&day| self.summary(Bucket::of_day(day)).has_events());
        let first = days.next()?;
        Some((first, days.next_back().unwrap_or(first)))
    }

    /// The last hour of `day` with data. Ready-made daily totals have none.
    pub fn last_hour(&self, day: Day) -> Option<Hour> {
        (0..24)
            .rev()
            .map(|hour| day.at(hour))
            .find(|&hour| self.summary(Bucket::of_hour(hour)).has_events())
    }

    /// How many events of each signal a bucket holds. Its audience is a filter.
    pub fn summary(&self, bucket: Bucket) -> BlockSummary {
        let summaries = self.slots_in(bucket).flat_map(|(_, slot)| {
            slot.parts.iter().map(|part| &part.summary).chain([&slot.unsaved_summary])
        });
        summaries.fold(BlockSummary::default(), BlockSummary::plus)
    }

    /// How many events of each signal the store holds.
    pub fn events_by_signal(&self) -> BySignal<i64> {
        let add = |sum: BlockSummary, &day| sum.plus(&self.summary(Bucket::of_day(day)));
        self.days.keys().fold(BlockSummary::default(), add).events
    }

    /// Every slot of some days, in bucket order.
    pub fn slots(
        &self,
        days: impl std::ops::RangeBounds<Day>,
    ) -> impl Iterator<Item = (Bucket, &Slot)> {
        self.days
            .range(days)
            .flat_map(|(_, slots)| slots.iter())
            .map(|(bucket, slot)| (*bucket, slot))
    }

    /// The slots that add up to `bucket`, whose audience is a filter.
    pub(crate) fn slots_in(&self, bucket: Bucket) -> impl Iterator<Item = (Bucket, &Slot)> {
        // Everyone has a slot, and so has each pair of a gender and an age band.
        let is_one = bucket.audience.gender.is_some() == bucket.audience.age.is_some();
        (self.days.get(&bucket.day).into_iter())
            .flat_map(move |slots| slots.range(bucket..))
            .take_while(move |(found, _)| {
                found.hour == bucket.hour && (!is_one || **found == bucket)
            })
            .filter(move |(found, _)| bucket.audience.includes(found.audience))
            .map(|(found, slot)| (*found, slot))
    }

    /// Changes whenever the totals of any of `buckets` do.
    pub fn stamp(&self, buckets: impl Iterator<Item = Bucket>) -> u64 {
        let slots = buckets.flat_map(|bucket| self.slots_in(bucket));
        stamp_of(slots.map(|(_, slot)| slot.stamp).collect::<Vec<_>>())
    }

    /// The products, in key order, whose score on a board may differ from that at `position`.
    /// `None` means any of them.
    pub fn changed_since(&self, position: i64, spec: &BoardSpec) -> Option<Vec<ProductKey>> {
        self.touches.after(position, &spec.window(), spec.segment.audience)
    }

    /// The snapshot that follows this one.
    pub(crate) fn after(&self, changes: Changes) -> Result<Self> {
        let mut next = Self {
            position: changes.position,
            checkpoint: changes.checkpoint,
            settings: changes.settings,
            ..self.clone()
        };
        let imported = changes.parts.iter().any(|change| change.part.source != LIVE);

        next.catalog.grow(changes.products);
        if changes.all_patches {
            next.catalog.clear_details();
        }
        let mut changed = Changed::default();
        next.settings.zone.iter().for_each(|zone| next.catalog.use_zone(zone));
        for row in &changes.patches {
            next.catalog.patch(row, &mut changed)?;
        }
        if changes.all_patches || !Arc::ptr_eq(&next.settings.hidden, &self.settings.hidden) {
            next.catalog.hide(next.settings.hidden.keys().map(String::as_str), &mut changed);
        }
        let mut touches = Vec::from_iter(Touch::of_catalog(next.catalog.settle(changed)));

        if changes.all_parts {
            next.days.clear();
        }
        if changes.all_events {
            for (bucket, _) in self.slots(..).filter(|(_, slot)| slot.unsaved.is_some()) {
                next.change(bucket, |slot| {
                    (slot.unsaved, slot.unsaved_summary) = Default::default()
                });
            }
        }
        for PartChange { bucket, part, counts } in changes.parts {
            next.change(bucket, |slot| {
                slot.parts.retain(|other| other.id != part.id);
                slot.parts.extend(counts.then_some(part));
            });
        }
        for (bucket, block) in changes.checkpointed.into_iter().flat_map(Tally::finish) {
            touches.extend(Touch::of_totals(bucket, &block));
        }
        for (bucket, block) in changes.events.finish() {
            touches.extend(Touch::of_totals(bucket, &block));
            next.change(bucket, |slot| {
                slot.unsaved_summary = block.summary().plus(&slot.unsaved_summary);
                let sum = match &slot.unsaved {
                    Some(unsaved) => Block::sum([unsaved, &block]),
                    None => block,
                };
                slot.unsaved = Some(Arc::new(sum));
            });
        }

        if imported || changes.all_parts || changes.all_patches {
            next.touches = Touches::since(next.position);
        } else {
            next.touches.add(next.position, touches);
        }
        Ok(next)
    }

    fn change(&mut self, bucket: Bucket, change: impl FnOnce(&mut Slot)) {
        let slots = Arc::make_mut(self.days.entry(bucket.day).or_default());
        let slot = slots.entry(bucket).or_default();
        change(slot);
        slot.stamp = new_stamp();
        if slot.parts.is_empty() && slot.unsaved.is_none() {
            slots.remove(&bucket);
        }
    }
}
