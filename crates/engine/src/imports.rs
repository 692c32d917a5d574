//! Imports: blocks are staged at leisure, one commit makes them count, and one takes them out.

use rayon::prelude::*;
use scoring::{Day, ProductKey};
use serde::{Deserialize, Serialize};

use crate::{
    Action, Engine, Error, IdTable, ProductPatch, Result, Tally, Zone, compute, store::blocks,
};

/// An import that counts. Its author and time are in its [`crate::Record`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Import {
    /// The source of its blocks and catalog patches.
    pub id: i64,
    pub name: String,
    /// Of its content; the same digest is not imported twice.
    pub digest: String,
    /// Its first and last day, unless it is only a catalog.
    pub days: Option<(Day, Day)>,
    pub generated: bool,
}

/// An import that does not count yet. Dropping it leaves every ranking as it was.
#[derive(Debug)]
pub struct Staging {
    engine: Engine,
    id: i64,
    /// The store's key for each of the import's own.
    keys: std::sync::Arc<Vec<ProductKey>>,
    blocks: Vec<i64>,
    days: Option<(Day, Day)>,
}

/// What [`Staging::commit`] needs besides the totals.
#[derive(Debug)]
pub struct NewImport {
    pub name: String,
    pub digest: String,
    pub author: String,
    /// The zone in which the import's times were turned into days and hours.
    pub zone: Zone,
    /// By the import's own keys.
    pub catalog: Vec<(ProductKey, ProductPatch)>,
    pub generated: bool,
}

impl Engine {
    /// Begins an import whose products are keyed by `ids`.
    pub async fn stage(&self, ids: &IdTable) -> Result<Staging> {
        let mut write = self.write().await?;
        let keys = write.keys(ids.iter()).into();
        write.commit().await?;
        Ok(Staging {
            engine: self.clone(),
            id: blocks::random_id(),
            keys,
            blocks: Vec::new(),
            days: None,
        })
    }

    /// Takes out everything that an import added, to totals and catalog alike.
    pub async fn undo_import(&self, author: &str, id: i64) -> Result<()> {
        let mut write = self.write().await?;
        if !write.settings.imports.iter().any(|import| import.id == id) {
            return Err(Error::NotFound(format!("There is no import {id}.")));
        }
        let ids: Vec<i64> =
            sqlx::query_scalar("SELECT id FROM blocks WHERE source = $1 AND retired_at IS NULL")
                .bind(id)
                .fetch_all(write.sql())
                .await?;
        let (position, now) = (write.position, write.now);
        blocks::retire(write.sql(), &ids, position, now).await?;
        sqlx::query("DELETE FROM catalog WHERE source = $1").bind(id).execute(write.sql()).await?;
        write.record(author, Action::UndoImport { id });
        write.commit().await
    }
}

impl Staging {
    /// Stages totals. Call it as often as needed to keep memory low.
    pub async fn add(&mut self, tally: Tally) -> Result<()> {
        let keys = self.keys.clone();
        let blocks = compute(move || {
            let mut blocks = tally.finish();
            if !keys.iter().copied().eq(0..keys.len() as ProductKey) {
                blocks
                    .par_iter_mut()
                    .for_each(|(_, block)| *block = block.rekeyed(|key| keys[key as usize]));
            }
            blocks
        })
        .await;
        for (bucket, _) in &blocks {
            let (first, last) = self.days.unwrap_or((bucket.day, bucket.day));
            self.days = Some((first.min(bucket.day), last.max(bucket.day)));
        }
        let engine = &self.engine;
        self.blocks
            .extend(blocks::stage(&engine.store, self.id, blocks, engine.clock.now()).await?);
        Ok(())
    }

    /// Makes the import count, all at once.
    pub async fn commit(self, new: NewImport) -> Result<Import> {
        let NewImport { name, digest, author, zone, mut catalog, generated } = new;
        catalog.iter_mut().for_each(|(key, _)| *key = self.keys[*key as usize]);
        let mut write = self.engine.write().await?;
        if let Some(earlier) = write.settings.imports.iter().find(|import| import.digest == digest)
        {
            return Err(Error::Conflict(format!(
                "This data was already imported, as {}.",
                earlier.name
            )));
        }
        if self.days.is_some() {
            write.use_zone(&author, &zone)?;
        }
        let position = write.position;
        blocks::activate(write.sql(), &self.blocks, position).await?;
        if !catalog.is_empty() {
            write.patch_catalog(self.id, &catalog).await?;
        }
        let import = Import { id: self.id, name, digest, days: self.days, generated };
        write.record(&author, Action::Import(import.clone()));
        write.commit().await?;
        Ok(import)
    }
}
