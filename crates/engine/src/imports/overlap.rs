//! Where an import meets earlier data: the same signal on the same day.
//!
//! A replaced block is retired but kept, and its other signals go on in a new block of the same source.

use std::collections::BTreeMap;

use scoring::{Block, BlockSummary, BySignal, Day, Signal};
use store::blocks::LIVE;

use super::Staging;
use crate::{
    error::{Error, Result},
    log::{Bucket, Snapshot},
    settings::{Import, Replaced, Settings},
    work::compute,
};

/// Some signals of some days.
#[derive(Debug, Clone, Default)]
pub struct Cover(BTreeMap<Day, BySignal<bool>>);

impl Cover {
    pub fn insert(&mut self, day: Day, signal: Signal) {
        self.0.entry(day).or_default()[signal] = true;
    }

    pub fn days(&self) -> impl DoubleEndedIterator<Item = Day> + ExactSizeIterator {
        self.0.keys().copied()
    }

    /// The events of each signal in a block of `day` that are covered.
    pub fn events(&self, day: Day, summary: &BlockSummary) -> BySignal<i64> {
        let is_covered = |signal| self.0.get(&day).is_some_and(|covered| covered[signal]);
        summary.events.map(|signal, &events| if is_covered(signal) { events } else { 0 })
    }

    /// The block without what is covered, if anything is left.
    pub fn cut(&self, bucket: Bucket, block: Block) -> Option<(Bucket, Block)> {
        let Some(covered) = self.0.get(&bucket.day) else { return Some((bucket, block)) };
        let rest = block.only(|signal| !covered[signal]);
        Some((bucket, rest)).filter(|(_, rest)| *rest != Block::default())
    }
}

impl Staging {
    /// Takes `cover` out of the earlier imports. The commit fails if, by then, another import of
    /// the same days has come or gone since `snapshot`.
    pub async fn replace(&mut self, snapshot: &Snapshot, cover: &Cover) -> Result<()> {
        self.judged_against = Some(snapshot.settings.clone());
        let mut by_source = BTreeMap::<i64, (Vec<i64>, Vec<(Bucket, Block)>)>::new();
        for (bucket, slot) in
            cover.days().flat_map(|day| snapshot.slots(day..=day)).collect::<Vec<_>>()
        {
            for part in slot.parts.iter().filter(|part| part.source != LIVE) {
                let covered = cover.events(bucket.day, &part.summary);
                if covered.is_zero() {
                    continue;
                }
                let (parts, remains) = by_source.entry(part.source).or_default();
                parts.push(part.id);
                if covered != part.summary.events {
                    let (block, cover) =
                        (self.engine.load_parts(std::slice::from_ref(part)).await?, cover.clone());
                    remains.extend(compute(move || cover.cut(bucket, block)).await);
                }
            }
        }
        for (source, (parts, remains)) in by_source {
            let remains = self.store(source, remains).await?;
            self.replaced.push(Replaced { source, parts, remains });
        }
        Ok(())
    }

    pub(super) fn check_overlaps_stand(&self, now: &Settings) -> Result<()> {
        let nearby = |settings: &Settings| -> Vec<i64> {
            let nearby = settings.imports.iter().filter(|import| meet(import.days, self.days));
            nearby.map(|import| import.id).collect()
        };
        match &self.judged_against {
            Some(then) if nearby(then) != nearby(now) => Err(Error::Conflict(
                "Another import of these days came or went meanwhile. Nothing was changed; import the file again."
                    .to_owned(),
            )),
            _ => Ok(()),
        }
    }
}

impl Import {
    /// What undoing this import makes count again.
    pub(super) fn to_bring_back(&self, settings: &Settings) -> Result<Vec<&Replaced>> {
        let counts = |source| settings.imports.iter().any(|import| import.id == source);
        let replaced: Vec<_> = self.replaced.iter().filter(|it| counts(it.source)).collect();
        let has_replaced_again = |later: &&Import| {
            later.number > self.number && !later.replaced.is_empty() && meet(later.days, self.days)
        };
        match settings.imports.iter().rfind(has_replaced_again) {
            Some(later) if !replaced.is_empty() => Err(Error::Conflict(format!(
                "Import {} ({}) replaced these days again. Undo it first.",
                later.number, later.name
            ))),
            _ => Ok(replaced),
        }
    }
}

fn meet(a: Option<(Day, Day)>, b: Option<(Day, Day)>) -> bool {
    a.zip(b).is_some_and(|(a, b)| a.0 <= b.1 && b.0 <= a.1)
}
