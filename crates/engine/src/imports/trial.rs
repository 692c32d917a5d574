//! The store as it would be after an import.

use std::{collections::HashSet, sync::Arc};

use store::{catalog, documents::Record};

use super::{NewImport, Staging, layers};
use crate::{
    catalog::patch_rows,
    error::Result,
    log::{Changes, PartChange, Snapshot},
    work::compute,
};

impl Staging {
    /// A snapshot in which the import counts. Nobody else sees it.
    pub async fn trial(&self, new: &NewImport) -> Result<Snapshot> {
        let (before, now) = (self.engine.exact_snapshot().await?, self.engine.clock.now());
        let replaced: HashSet<i64> =
            self.replaced.iter().flat_map(|it| &it.parts).copied().collect();
        let mut parts = Vec::new();
        for (bucket, slot) in before.slots(..) {
            let leaving = slot.parts.iter().filter(|part| replaced.contains(&part.id));
            parts.extend(leaving.map(|part| PartChange {
                bucket,
                part: part.clone(),
                counts: false,
            }));
        }
        parts.extend(self.parts.iter().cloned().map(|(bucket, part)| PartChange {
            bucket,
            part,
            counts: true,
        }));

        let mut reading = self.engine.store.read().await?;
        let mut patches = catalog::whole(&mut reading, before.position).await?;
        let layer = self.layer(before.position, false);
        let mut own: Vec<_> = new
            .catalog
            .iter()
            .map(|(key, patch)| (self.keys[*key as usize], patch.clone()))
            .collect();
        let newer = self.newer_imports(&before.settings);
        patches.extend(layers::backfills(&mut reading, layer, &newer, &mut own).await?);
        drop(reading);
        patches.extend(patch_rows(layer, &own));
        catalog::sort(&mut patches);

        let mut settings = (*before.settings).clone();
        let record = Record { position: before.position, at: now, author: new.author.clone() };
        Arc::make_mut(&mut settings.hidden)
            .extend(new.hidden.iter().map(|id| (id.clone(), record.clone())));
        let changes = Changes {
            position: before.position,
            checkpoint: before.checkpoint,
            settings: Arc::new(settings),
            parts,
            all_patches: true,
            patches,
            ..Changes::default()
        };
        compute(move || before.after(changes)).await
    }
}
