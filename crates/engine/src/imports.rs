//! Imports: blocks are staged at leisure, one commit makes them count, and one takes them out.

mod layers;
mod overlap;
mod sources;
mod trial;

use std::sync::Arc;

use rayon::prelude::*;
use scoring::{Block, Day, ProductKey};
use store::{blocks, catalog::Layer};

pub use self::overlap::*;
use crate::{
    catalog::{IdTable, ProductPatch},
    clock::Zone,
    error::{Error, Result},
    log::{Bucket, Engine, Part, Tally},
    settings::{Action, Import, Replaced, Settings, Shop, collections},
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
    /// Products to hide. Like any hiding, it outlasts an undo.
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
        if let Some(made) = settings.record(collections::IMPORTS, &import.id.to_string()) {
            write.take_time().await?;
            layers::remove(write.sql(), made.position).await?;
        }
        write.marks.catalog_reordered = position;
        write.delete(collections::IMPORTS, import.id);
        write.record(author, Action::UndoImport { name: import.name.clone() });
        write.commit().await?;
        self.tidy_catalog().await;
        Ok(import.clone())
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
    pub async fn add_blocks(&mut self, mut blocks: Vec<(Bucket, Block)>) -> Result<()> {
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
        self.store(self.id, blocks).await.map(drop)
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
        let NewImport { name, summary, digest, author, zone, shop, mut catalog, hidden, generated } =
            new;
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
        if self.days.is_some() {
            write.use_zone(&author, &zone)?;
        }

        write.set_shop(&author, settings.shop.joined(&shop)?);

        let replaced: Vec<i64> = self.replaced.iter().flat_map(|it| &it.parts).copied().collect();
        blocks::set_aside(write.sql(), &replaced, position).await?;
        let staged: Vec<i64> = self.parts.iter().map(|(_, part)| part.id).collect();
        blocks::activate(write.sql(), &staged, position).await?;
        if !catalog.is_empty() {
            write.take_time().await?;
            let layer = Layer { position, source: self.id, fills: self.days.is_some() };
            if layers::add(write.sql(), layer, catalog).await? {
                write.marks.catalog_reordered = position;
            }
        }
        for product_id in hidden.into_iter().filter(|id| !settings.hidden.contains_key(id)) {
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
        };
        write.put(&author, collections::IMPORTS, import.id, &import);
        write.commit().await?;
        self.engine.tidy_catalog().await;
        Ok(import)
    }
}
