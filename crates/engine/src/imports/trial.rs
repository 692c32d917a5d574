//! The store as it would be after an import.

use std::{collections::HashSet, sync::Arc};

use super::{NewImport, Staging};
use crate::{
    catalog::patch_rows,
    error::Result,
    log::{Changes, PartChange, Snapshot},
    settings::{Action, Record},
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
            parts.extend(leaving.map(|&part| PartChange { bucket, part, counts: false }));
        }
        parts.extend(self.parts.iter().map(|&(bucket, part)| PartChange {
            bucket,
            part,
            counts: true,
        }));

        let mut connection = self.engine.store.connect().await?;
        let stored = store::catalog::patches(&mut connection, 0..=before.position).await?;
        let place = stored.partition_point(|(fills, _)| *fills >= self.days.is_some());
        let mut patches: Vec<Vec<u8>> = stored.into_iter().map(|(_, data)| data).collect();
        let own: Vec<_> =
            new.catalog.iter().map(|(key, patch)| (self.keys[*key as usize], patch)).collect();
        patches.splice(place..place, patch_rows(&own));

        let mut settings = (*before.settings).clone();
        for product_id in new.hidden.iter().cloned() {
            let (author, action) = (new.author.clone(), Action::Hide { product_id });
            settings.apply(Record { position: before.position, at: now, author, action })?;
        }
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
