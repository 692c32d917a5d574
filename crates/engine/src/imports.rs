//! Imports: blocks are staged at leisure, one commit makes them count, and one takes them out.

mod layers;
mod overlap;
mod sources;
mod trial;

use std::{collections::HashSet, sync::Arc};

use rayon::prelude::*;
use scoring::{Block, Day, ProductKey};
use store::{
    blocks,
    catalog::{Layer, Level},
};

pub use self::overlap::*;
use crate::{
    catalog::{IdTable, ProductPatch},
    clock::Zone,
    error::{Error, Result},
    log::{Bucket, Engine, Part, Tally},
    settings::{Action, Held, Import, Replaced, Settings, Shop, collections},
    work::compute,
};

/// An import that does not count yet. Dropping it leaves every ranking as it was.
#[derive(Debug)]
pub struct Staging {
    engine: Engine,
    id: i64,
    /// The store's key for each of the import's own.
    keys: Arc<Vec<ProductKey>>,
    /// Its own blocks, and what remains of those that it replaces.
    parts: Vec<(Bucket, Part)>,
    days: Option<(Day, Day)>,
    replaced: Vec<Replaced>,
    held: Vec<Held>,
    keeps_zone: bool,
    /// The imports against which overlaps were judged.
    judged_against: Option<Arc<Settings>>,
}

/// What [`Staging::commit`] needs besides the totals.
#[derive(Debug)]
pub struct NewImport {
    pub name: String,
    pub summary: String,
    pub digest: String,
    pub author: String,
    /// The zone in which the import's times were turned into days and hours.
    pub zone: Zone,
    /// The currency, rates and signals with which it was read. Those that the store lacks become its own.
    pub shop: Shop,
    /// By the import's own keys, which must cover the parents too. Those that come with totals only fill what no catalog has said.
    pub catalog: Vec<(ProductKey, ProductPatch)>,
    /// Products to hide, for as long as the import counts.
    pub hidden: Vec<String>,
    pub generated: bool,
}

impl Engine {
    /// Whether an import may still say which time zone the shop is in.
    pub fn can_choose_zone(&self) -> bool {
        !self.is_zone_given && self.settings().zone.is_none()
    }

    /// Begins an import whose products are keyed by `ids`.
    pub async fn stage(&self, ids: &IdTable) -> Result<Staging> {
        let mut write = self.write().await?;
        let keys = write.keys(ids.iter()).into();
        write.commit().await?;
        Ok(Staging {
            engine: self.clone(),
            id: store::random_id(),
            keys,
            parts: Vec::new(),
            days: None,
            replaced: Vec::new(),
            held: Vec::new(),
            keeps_zone: false,
            judged_against: None,
        })
    }

    /// Takes out everything that an import added, to totals and catalog alike, and brings back
    /// what it replaced.
    pub async fn undo_import(&self, author: &str, number: u32) -> Result<Import> {
        let mut write = self.write().await?;
        let settings = write.settings.clone();
        let import = settings.imports.iter().find(|import| import.number == number);
        let import =
            import.ok_or_else(|| Error::NotFound(format!("There is no import {number}.")))?;
        let mut leaving = blocks::of_source(write.sql(), import.id).await?;
        let (position, now) = (write.position, write.now.as_millisecond());
        for replaced in import.to_bring_back(&settings)? {
            blocks::activate(write.sql(), &replaced.parts, position).await?;
            leaving.extend(&replaced.remains);
        }
        blocks::retire(write.sql(), &leaving, position, now).await?;
        let remaining: Vec<&Import> =
            settings.imports.iter().filter(|it| it.id != import.id).collect();
        release_held(write.sql(), &remaining, position).await?;
        if let Some(made) = settings.record(collections::IMPORTS, &import.id.to_string()) {
            let still_hidden: HashSet<&String> =
                remaining.iter().flat_map(|it| &it.hidden).collect();
            for id in import.hidden.iter().filter(|id| !still_hidden.contains(id)) {
                // A later record is of a person who has hidden it again.
                if settings.hidden.get(id).is_some_and(|record| record.position <= made.position) {
                    write.delete(collections::HIDDEN, id);
                    write.record(author, Action::Show { product_id: id.clone() });
                }
            }
            write.take_time().await?;
            layers::remove(write.sql(), made.position).await?;
        }
        write.marks.catalog_reordered = position;
        write.delete(collections::IMPORTS, import.id);
        write.record(author, Action::UndoImport { name: import.name.clone() });
        write.commit().await?;
        if remaining.is_empty() {
            self.free_zone().await?;
        }
        self.tidy_catalog().await;
        Ok(import.clone())
    }

    /// Lets a store that is empty again take another zone.
    async fn free_zone(&self) -> Result<()> {
        let snapshot = self.exact_snapshot().await?;
        if snapshot.slots(..).next().is_some() {
            return Ok(());
        }
        let mut write = self.write().await?;
        // Any commit in between may have brought events.
        if write.position == snapshot.position + 1 && write.settings.zone.is_some() {
            write.delete(collections::SHOP, "zone");
            write.commit().await?;
        }
        Ok(())
    }

    /// A store that only the command line uses has no other upkeep.
    async fn tidy_catalog(&self) {
        if let Err(error) = self.compact_catalog().await {
            tracing::warn!(%error, "the catalog was not compacted");
        }
    }
}

impl Staging {
    /// Stages totals. Call it as often as needed to keep memory low.
    pub async fn add(&mut self, tally: Tally) -> Result<()> {
        self.add_blocks(compute(move || tally.finish()).await).await
    }

    /// Stages what [`Tally::finish`] gave.
    pub async fn add_blocks(&mut self, blocks: Vec<(Bucket, Block)>) -> Result<()> {
        let blocks = self.in_store_keys(blocks).await;
        self.store(self.id, blocks).await.map(drop)
    }

    /// Makes the import fix the store's zone even if it has no events.
    pub fn keep_zone(&mut self) {
        self.keeps_zone = true;
    }

    /// The details that come with events only fill gaps, unless they are a `generated` shop's catalog.
    fn layer(&self, position: i64, generated: bool) -> Layer {
        let level = if self.days.is_none() || generated { Level::Sets } else { Level::Fills };
        Layer { position, source: self.id, level }
    }

    /// The id and the position of each import whose events end later than this one's.
    fn newer_imports(&self, settings: &Settings) -> Vec<(i64, i64)> {
        let is_newer = |import: &Import| {
            self.days.zip(import.days).is_some_and(|(ours, theirs)| theirs.1 > ours.1)
        };
        let newer = settings.import_records().filter(|(import, _)| is_newer(import));
        newer.map(|(import, record)| (import.id, record.position)).collect()
    }

    /// Also takes the blocks' days into the import's.
    async fn in_store_keys(&mut self, mut blocks: Vec<(Bucket, Block)>) -> Vec<(Bucket, Block)> {
        let keys = self.keys.clone();
        let blocks = compute(move || {
            if !keys.iter().copied().eq(0..keys.len() as ProductKey) {
                let rekey = |block: &Block| block.rekeyed(|key| keys[key as usize]);
                blocks.par_iter_mut().for_each(|(_, block)| *block = rekey(block));
            }
            blocks
        })
        .await;
        for (bucket, _) in &blocks {
            let (first, last) = self.days.unwrap_or((bucket.day, bucket.day));
            self.days = Some((first.min(bucket.day), last.max(bucket.day)));
        }
        blocks
    }

    /// Writes blocks under the store's keys, and returns their ids.
    async fn store(&mut self, source: i64, blocks: Vec<(Bucket, Block)>) -> Result<Vec<i64>> {
        let parts = self.engine.stage_parts(source, blocks).await?;
        let ids = parts.iter().map(|(_, part)| part.id).collect();
        self.parts.extend(parts);
        Ok(ids)
    }

    /// Makes the import count, all at once.
    pub async fn commit(self, new: NewImport) -> Result<Import> {
        let NewImport {
            name,
            summary,
            digest,
            author,
            zone,
            shop,
            mut catalog,
            mut hidden,
            generated,
        } = new;
        catalog.iter_mut().for_each(|(key, _)| *key = self.keys[*key as usize]);
        let mut write = self.engine.write().await?;
        let (settings, position) = (write.settings.clone(), write.position);
        if let Some(earlier) = settings.imports.iter().find(|import| import.digest == digest) {
            return Err(Error::Conflict(format!(
                "This data was already imported, as {}.",
                earlier.name
            )));
        }
        self.check_overlaps_stand(&settings)?;
        if self.days.is_some() || self.keeps_zone {
            write.use_zone(&author, &zone)?;
        }

        write.set_shop(&author, settings.shop.joined(&shop)?);

        let replaced: Vec<i64> = self.replaced.iter().flat_map(|it| &it.parts).copied().collect();
        blocks::set_aside(write.sql(), &replaced, position).await?;
        let held: Vec<i64> = self.held.iter().flat_map(|it| &it.parts).copied().collect();
        blocks::set_aside(write.sql(), &held, position).await?;
        let staged: Vec<i64> = self.parts.iter().map(|(_, part)| part.id).collect();
        blocks::activate(write.sql(), &staged, position).await?;
        if !catalog.is_empty() {
            write.take_time().await?;
            let (layer, newer) = (self.layer(position, generated), self.newer_imports(&settings));
            let backfills = layers::backfills(write.sql(), layer, &newer, &mut catalog).await?;
            if layers::add(write.sql(), layer, catalog, backfills).await? {
                write.marks.catalog_reordered = position;
            }
        }
        let by_imports: HashSet<&String> =
            settings.imports.iter().flat_map(|it| &it.hidden).collect();
        hidden.retain(|id| !settings.hidden.contains_key(id) || by_imports.contains(id));
        for product_id in hidden.iter().filter(|id| !settings.hidden.contains_key(*id)).cloned() {
            write.put(&author, collections::HIDDEN, &product_id, &());
            write.record(&author, Action::Hide { product_id });
        }
        let number = 1_u32
            + settings
                .document(collections::SHOP, "imports")?
                .map_or(0, |(count, _): (u32, _)| count);
        write.put(&author, collections::SHOP, "imports", &number);
        write.record(&author, Action::Import { name: name.clone(), summary: summary.clone() });
        let import = Import {
            id: self.id,
            number,
            name,
            summary,
            digest,
            days: self.days,
            generated,
            replaced: self.replaced,
            held: self.held,
            hidden,
        };
        write.put(&author, collections::IMPORTS, import.id, &import);
        write.commit().await?;
        self.engine.tidy_catalog().await;
        Ok(import)
    }
}
