//! Where a product's details came from.

use std::collections::BTreeMap;

use scoring::ProductKey;
use store::catalog;

use crate::{
    catalog::read_patches,
    error::Result,
    log::{Engine, Snapshot},
    work::compute,
};

impl Engine {
    /// By the name of each of a product's own [fields](crate::ProductPatch::fields), the id of the
    /// import that gave it its value, or [`LIVE`](crate::LIVE) for the API.
    pub async fn detail_sources(
        &self,
        snapshot: &Snapshot,
        product: ProductKey,
    ) -> Result<BTreeMap<String, i64>> {
        let _reading = self.block_reads.acquire().await;
        let mut rows =
            catalog::patches(&mut self.store.connect().await?, 0, snapshot.position).await?;
        compute(move || {
            catalog::sort(&mut rows);
            let mut sources = BTreeMap::new();
            for (layer, data) in &rows {
                for (_, patch) in read_patches(data)?.into_iter().filter(|(key, _)| *key == product)
                {
                    sources
                        .extend(patch.fields().into_iter().map(|(name, _)| (name, layer.source)));
                }
            }
            Ok(sources)
        })
        .await
    }
}
