//! Brings a file's contents into the store: stage, try out, commit.

use engine::{
    BoardSpec, Bucket, Cover, DEFAULT_RANKING, Engine, Import, LIVE, NewImport, Snapshot, Staging,
    compute,
};
use import_model::{Listed, OnOverlap, Overlap, Product, Trial, TrialRow};
use rayon::prelude::*;
use scoring::{Block, BlockSummary, BySignal, Day, Moment, ProductKey};

use crate::{Contents, ImportError, Shop};

/// An import that is written to the store, but does not count yet.
#[derive(Debug)]
pub struct Staged {
    engine: Engine,
    staging: Staging,
    new: NewImport,
}

impl Shop {
    pub fn of(engine: &Engine) -> Self {
        Self {
            zone: engine.zone(),
            today: engine.today(),
            settings: engine.settings().shop.clone(),
        }
    }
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
        let Self { name, report, digest, shop, ids, mut blocks, catalog, hidden, .. } = self;
        let is_cut = choice == Some(OnOverlap::Keep) && cover.days().len() > 0;
        if is_cut {
            let cover = cover.clone();
            let cut = move |(bucket, block)| cover.cut(bucket, block);
            blocks = compute(move || blocks.into_par_iter().filter_map(cut).collect()).await;
            if blocks.is_empty() {
                return Err(ImportError::unreadable(
                    "the store already has data for all of its days",
                ));
            }
        }
        if choice != Some(OnOverlap::Replace) {
            cover = Cover::default();
        }
        let mut staging = engine.stage(&ids).await?;
        staging.replace(&snapshot, &cover).await?;
        staging.add_blocks(blocks).await?;
        let (mut summary, author) = (report.summary(), author.to_owned());
        if is_cut {
            summary += "; without the days that were already there";
        }
        let Shop { zone, settings: shop, .. } = shop;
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
        Ok(Staged { engine: engine.clone(), staging, new })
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

impl Staged {
    /// What the import would do to the live top 20, if the store serves one.
    pub async fn trial(&self) -> Result<Option<Trial>, ImportError> {
        let engine = &self.engine;
        let before = engine.exact_snapshot().await?;
        if before.days().is_none() {
            return Ok(None);
        }
        let after = self.staging.trial(&self.new).await?;
        let formula = before.settings.live(DEFAULT_RANKING)?.formula.clone();
        let [day_before, day_after] =
            [&*before, &after].map(|snapshot| engine.latest_hour(snapshot).day());
        let spec = |day| BoardSpec::whole(formula.clone(), Moment::of_day(day));
        let old = engine.board(&before, &spec(day_before)).await?;
        let new = engine.board(&after, &spec(day_after)).await?;
        let top = Trial::TOP as usize;
        let movements = compute(move || scoring::movements(&new, &new.top(top), &old, top)).await;
        let row = |movement: scoring::Movement| TrialRow {
            product: product(&after, movement.product),
            before: movement.previous_rank,
            after: movement.rank,
        };
        Ok(Some(Trial { day_before, day_after, rows: movements.into_iter().map(row).collect() }))
    }

    /// Makes the import count, all at once.
    pub async fn commit(self) -> Result<Import, ImportError> {
        Ok(self.staging.commit(self.new).await?)
    }
}

pub(crate) fn product(snapshot: &Snapshot, key: ProductKey) -> Product {
    let name = snapshot.catalog.shown(key).name.map(str::to_owned);
    Product { id: snapshot.catalog.id(key), name }
}

/// The imports that count, oldest first.
pub fn listed(engine: &Engine) -> Vec<Listed> {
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
