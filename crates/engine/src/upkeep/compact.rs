//! Joins the many small rows that live traffic leaves. A follower that has read some of the rows
//! reads the joined one too, which repeats what it knows and so does no harm.

use std::collections::BTreeMap;

use scoring::ProductKey;
use store::{blocks::LIVE, catalog, codec, product_ids};

use crate::{
    catalog::{ProductPatch, patch_rows},
    error::Result,
    log::Engine,
    work::compute,
};

const SMALL_ROWS: usize = 200;

impl Engine {
    pub(super) async fn compact_ids(&self) -> Result<()> {
        let rows = product_ids::small_rows(&mut self.store.connect().await?).await?;
        if rows.len() < SMALL_ROWS {
            return Ok(());
        }
        let (first, mut write) = (rows[0].start, self.write().await?);
        let ids: Vec<String> = self.ids.read().iter().skip(first).map(str::to_owned).collect();
        let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
        product_ids::delete_from(write.side_sql(), first).await?;
        product_ids::append(write.side_sql(), first, &ids).await?;
        write.commit().await
    }

    /// Joins the API's patches since the last import, whose own stay apart so that it can be undone.
    pub(super) async fn compact_catalog(&self) -> Result<()> {
        let sizes = catalog::live_sizes(&mut self.store.connect().await?).await?;
        let Some((first, _)) = sizes.first() else { return Ok(()) };
        let (joined, rest) = sizes.split_at(sizes.partition_point(|row| row.0 == *first));
        let joined_before: i64 = joined.iter().map(|row| row.1).sum();
        let (last, added) =
            (rest.last().map_or(*first, |row| row.0), rest.iter().map(|row| row.1).sum::<i64>());
        // What was joined before is rewritten only once enough has gathered behind it.
        if added + 1000 * (rest.len() as i64) < (joined_before / 2).max(1000 * SMALL_ROWS as i64) {
            return Ok(());
        }
        let first = *first;
        self.refresh().await?;
        let rows = catalog::patches(&mut self.store.connect().await?, first..=last).await?;
        let joined = compute(move || -> Result<Vec<Vec<u8>>> {
            let mut joined = BTreeMap::<ProductKey, ProductPatch<&str>>::new();
            for (_, row) in &rows {
                for (product, patch) in codec::decode::<Vec<(ProductKey, ProductPatch<&str>)>>(row)?
                {
                    let older = joined.entry(product).or_default();
                    *older = patch.over(older.clone());
                }
            }
            Ok(patch_rows(&joined.into_iter().collect::<Vec<_>>()))
        })
        .await?;
        let mut write = self.write().await?;
        if catalog::delete_between(write.side_sql(), first, last).await? == sizes.len() as u64 {
            catalog::append(write.side_sql(), last, LIVE, false, joined).await?;
            write.commit().await?;
        }
        Ok(())
    }
}
