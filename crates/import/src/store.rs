//! Brings a file's contents into the store: stage, try out, commit.

use engine::{Bucket, Cover, Engine, Import, LIVE, NewImport, Snapshot, Staging, compute};
use import_model::{Listed, OnOverlap, Options, Overlap, Report, Trial};
use rayon::prelude::*;
use scoring::{Block, BlockSummary, BySignal, Day, ProductKey};

use crate::{Contents, ImportError, Shop, read::report_totals, shop::MAPPINGS};

/// An import that is written to the store, but does not count yet.
#[derive(Debug)]
pub struct Staged {
    engine: Engine,
    staging: Staging,
    new: NewImport,
    /// Of what will count.
    pub report: Report,
    /// The name of the header, and its corrections, if they are not those that the store has.
    mapping: Option<(String, Options)>,
}

impl Contents {
    /// The import that already brought this content.
    pub fn imported_as<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Import> {
        snapshot.settings.imports.iter().find(|import| import.digest == self.digest)
    }

    pub fn overlap(&self, snapshot: &Snapshot) -> Option<Overlap> {
        let cover = self.shared_with(|day| snapshot.summary(Bucket::of_day(day)));
        let mut overlap = Overlap {
            days: cover.days().len() as u64,
            first: cover.days().next()?,
            last: cover.days().next_back()?,
            stored: BySignal::default(),
            in_file: BySignal::default(),
            imports: Vec::new(),
            has_live: false,
        };
        let mut sources = Vec::new();
        for day in cover.days() {
            overlap.stored.add(&cover.events(day, &snapshot.summary(Bucket::of_day(day))));
            overlap.in_file.add(&cover.events(day, &self.summary(day)));
            for (_, slot) in snapshot.slots(day..=day).take(1) {
                let unsaved = slot.unsaved.iter().map(|block| (LIVE, block.summary()));
                let parts = slot
                    .parts
                    .iter()
                    .map(|part| (part.source, part.summary.clone()))
                    .chain(unsaved);
                sources.extend(
                    parts.filter(|part| !cover.events(day, &part.1).is_zero()).map(|part| part.0),
                );
            }
        }
        let imports =
            snapshot.settings.imports.iter().filter(|import| sources.contains(&import.id));
        overlap.imports = imports.map(|import| import.name.clone()).collect();
        overlap.has_live = sources.contains(&LIVE);
        Some(overlap)
    }

    /// Whether two files have events of the same signal on the same day.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.shared_with(|day| other.summary(day)).days().len() > 0
    }

    /// Writes the totals to the store. Where they overlap earlier data, `choice` is needed.
    pub async fn stage(
        self,
        engine: &Engine,
        author: &str,
        choice: Option<OnOverlap>,
    ) -> Result<Staged, ImportError> {
        engine.refresh().await?;
        let snapshot = engine.exact_snapshot().await?;
        let mut cover = self.shared_with(|day| snapshot.summary(Bucket::of_day(day)));
        match (self.overlap(&snapshot), choice) {
            (Some(_), Some(OnOverlap::Add)) => self.check_sums(engine, &snapshot).await?,
            (Some(overlap), choice) if !overlap.choices().iter().any(|&it| Some(it) == choice) => {
                return Err(ImportError::Overlap(Box::new(overlap)));
            }
            _ => {}
        }
        let Self { name, mut report, digest, shop, mapping, ids, mut blocks, catalog, hidden } =
            self;
        let mut held = Vec::new();
        if choice == Some(OnOverlap::Keep) && cover.days().len() > 0 {
            let cover = cover.clone();
            (blocks, held) = compute(move || {
                let held = blocks
                    .par_iter()
                    .flat_map_iter(|(bucket, block)| cover.covered(*bucket, block))
                    .collect();
                let cut = |(bucket, block)| cover.cut(bucket, block);
                (blocks.into_par_iter().filter_map(cut).collect(), held)
            })
            .await;
            if blocks.is_empty() {
                return Err(ImportError::unreadable(
                    "the store already has data for all of its days",
                ));
            }
            leave_out_of(&mut report, &blocks);
        }
        if choice != Some(OnOverlap::Replace) {
            cover = Cover::default();
        }
        let mut staging = engine.stage(&ids).await?;
        staging.replace(&snapshot, &cover).await?;
        staging.add_blocks(blocks).await?;
        let (mut summary, author) = (report.summary(), author.to_owned());
        if !held.is_empty() {
            summary += "; without the days that were already there";
        }
        staging.hold_back(held).await?;
        let Shop { zone, settings: shop, mappings, .. } = shop;
        let mapping = mapping
            .filter(|(name, options)| *options != mappings.get(name).cloned().unwrap_or_default());
        let new = NewImport {
            name,
            summary,
            digest,
            author,
            zone,
            shop,
            catalog,
            hidden,
            generated: false,
        };
        Ok(Staged { engine: engine.clone(), staging, new, report, mapping })
    }

    fn day(&self, day: Day) -> Option<&Block> {
        let place = self.blocks.binary_search_by_key(&Bucket::of_day(day), |(bucket, _)| *bucket);
        place.ok().map(|place| &self.blocks[place].1)
    }

    fn summary(&self, day: Day) -> BlockSummary {
        self.day(day).map(Block::summary).unwrap_or_default()
    }

    fn days(&self) -> impl Iterator<Item = Day> + use<> {
        self.report.days.into_iter().flat_map(|(first, last)| first.through(last))
    }

    /// The signals and days in which `other` has events too.
    fn shared_with(&self, other: impl Fn(Day) -> BlockSummary) -> Cover {
        let mut cover = Cover::default();
        for (day, block) in self.days().filter_map(|day| Some((day, self.day(day)?))) {
            let theirs = other(day).events;
            for signal in block.signals() {
                if theirs[signal] != 0 && !block.products(signal).is_empty() {
                    cover.insert(day, signal);
                }
            }
        }
        cover
    }

    /// Refuses totals that would overflow on top of the stored ones.
    async fn check_sums(&self, engine: &Engine, snapshot: &Snapshot) -> Result<(), ImportError> {
        for day in self.days() {
            let bucket = Bucket::of_day(day);
            if self.summary(day).plus(&snapshot.summary(bucket)).peak == i64::MAX
                && let (Some(ours), Some(stored)) =
                    (self.day(day), engine.block(snapshot, bucket).await?)
            {
                let first_new = snapshot.catalog.len() as ProductKey;
                let ours = ours.rekeyed(|key| {
                    snapshot.catalog.key(self.ids.id(key)).unwrap_or(first_new + key)
                });
                if Block::sum([&ours, &stored]).summary().peak == i64::MAX {
                    return Err(ImportError::overflow(day));
                }
            }
        }
        Ok(())
    }
}

/// Makes a report tell only of the `blocks` that are left of its file.
fn leave_out_of(report: &mut Report, blocks: &[(Bucket, Block)]) {
    let all = report.outcome.events.clone();
    report_totals(report, blocks);
    report.outcome.held_back = all.map(|signal, events| events - report.outcome.events[signal]);
    let days = blocks.iter().filter(|(bucket, _)| *bucket == Bucket::of_day(bucket.day));
    let products: foldhash::HashSet<_> = days.flat_map(|(_, block)| block.all_products()).collect();
    report.products = products.len() as u64;
}

impl Staged {
    /// What the import would do to the top 20, if the store serves one.
    pub async fn trial(&self) -> Result<Option<Trial>, ImportError> {
        let before = self.engine.exact_snapshot().await?;
        if before.days().is_none() {
            return Ok(None);
        }
        let after = self.staging.trial(&self.new).await?;
        Ok(Some(crate::trial::trial(&self.engine, [&before, &after], self.report.days).await?))
    }

    /// Makes the zone the store's even if the file is only a catalog, for a user who has chosen it.
    pub fn keep_zone(&mut self) {
        self.staging.keep_zone();
    }

    /// Makes the import count, all at once.
    pub async fn commit(self) -> Result<Import, ImportError> {
        let author = self.new.author.clone();
        let import = self.staging.commit(self.new).await?;
        if let Some((name, options)) = self.mapping {
            let body = Some(&options).filter(|options| **options != Options::default());
            // The import stands whatever becomes of this.
            if let Err(error) =
                self.engine.save_document(&author, (MAPPINGS, &name), body, |_| Ok(())).await
            {
                tracing::warn!(%error, "the mapping was not remembered");
            }
        }
        Ok(import)
    }
}

/// The imports that count, oldest first.
pub fn imports(engine: &Engine) -> Vec<Listed> {
    let (settings, zone) = (engine.settings(), engine.zone());
    let mut list = Vec::new();
    for (import, record) in settings.import_records() {
        let mut summary = import.summary.clone();
        let replaced = |other: &&Import| import.replaced.iter().any(|it| it.source == other.id);
        for other in settings.imports.iter().filter(replaced) {
            summary += &format!("; replaces days of import {}", other.number);
        }
        list.push(Listed {
            number: import.number,
            name: import.name.clone(),
            summary,
            author: record.author.clone(),
            at: zone.wall_clock(record.at),
        });
    }
    list
}
