//! Where an import meets earlier data: the same signal on the same day.
//!
//! A replaced block is retired but kept, and its other signals go on in a new block of the same source.

use std::collections::BTreeMap;

use scoring::{Block, BlockSummary, BySignal, Day, Signal};
use store::{
    Connection,
    blocks::{self, LIVE},
};

use super::Staging;
use crate::{
    error::{Error, Result},
    log::{Bucket, PartChange, Snapshot, part_changes},
    settings::{Held, Import, Replaced, Settings},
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

    /// What is covered of a block, signal by signal.
    pub fn covered(&self, bucket: Bucket, block: &Block) -> Vec<(Signal, Bucket, Block)> {
        let signals =
            self.0.get(&bucket.day).into_iter().flat_map(BySignal::iter).filter(|it| *it.1);
        let parts = signals.map(|(signal, _)| (signal, bucket, block.only(|it| it == signal)));
        parts.filter(|(.., part)| *part != Block::default()).collect()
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

    /// Stages what [`Cover::covered`] gave. It counts only once the data that it yields to is undone.
    pub async fn hold_back(&mut self, blocks: Vec<(Signal, Bucket, Block)>) -> Result<()> {
        let (signals, blocks): (Vec<_>, Vec<_>) =
            blocks.into_iter().map(|(signal, bucket, block)| (signal, (bucket, block))).unzip();
        let blocks = self.in_store_keys(blocks).await;
        let mut held = BTreeMap::<(Day, Signal), Vec<i64>>::new();
        for (signal, (bucket, part)) in
            signals.into_iter().zip(self.engine.stage_parts(self.id, blocks).await?)
        {
            held.entry((bucket.day, signal)).or_default().push(part.id);
        }
        self.held.extend(held.into_iter().map(|((day, signal), parts)| Held {
            day,
            signal,
            parts,
        }));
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

/// After an undo, makes the held blocks of the `remaining` imports count where nothing is left
/// for them to yield to.
pub(super) async fn release_held(
    connection: &mut Connection,
    remaining: &[&Import],
    position: i64,
) -> Result<()> {
    if remaining.iter().all(|import| import.held.is_empty()) {
        return Ok(());
    }
    let mut sources = BTreeMap::<(Day, Signal), Vec<i64>>::new();
    for PartChange { bucket, part, counts } in part_changes(connection, 0).await? {
        if counts && bucket == Bucket::of_day(bucket.day) {
            for (signal, _) in part.summary.events.iter().filter(|(_, events)| **events != 0) {
                sources.entry((bucket.day, signal)).or_default().push(part.source);
            }
        }
    }
    for (at, import) in remaining.iter().enumerate() {
        // An import that came later and replaced nothing was added to whatever was there.
        let was_added = |source: &i64| {
            remaining[at + 1..].iter().any(|later| later.id == *source && later.replaced.is_empty())
        };
        for Held { day, signal, parts } in &import.held {
            let sources = sources.entry((*day, *signal)).or_default();
            if sources.iter().all(was_added) {
                blocks::activate(connection, parts, position).await?;
                sources.push(import.id);
            }
        }
    }
    Ok(())
}

fn meet(a: Option<(Day, Day)>, b: Option<(Day, Day)>) -> bool {
    a.zip(b).is_some_and(|(a, b)| a.0 <= b.1 && b.0 <= a.1)
}
