//! Joins the many small rows that live traffic leaves. A follower that has read some of the rows
//! reads the joined one too, which repeats what it knows and so does no harm.

use store::{
    blocks::LIVE,
    catalog::{self, Layer, Level, Size},
    product_ids,
};

use crate::{catalog::join_rows, error::Result, log::Engine, work::compute};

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

    /// Keeps the cost of reading the catalog close to that of the catalog as it now is.
    pub(crate) async fn compact_catalog(&self) -> Result<()> {
        self.join_live_patches().await?;
        self.checkpoint_catalog().await
    }

    /// Joins the API's patches since the last import, whose own stay apart so that it can be undone.
    async fn join_live_patches(&self) -> Result<()> {
        let (mut reading, head) = self.read_with_head().await?;
        let imported = catalog::last_import(&mut reading).await?;
        let sizes = catalog::sizes_after(&mut reading, imported).await?;
        let [(first, joined_before), .., (last, _)] = sizes[..] else { return Ok(()) };
        if !outweighs(&sizes[1..], joined_before / 2) {
            return Ok(());
        }
        let rows = catalog::patches(&mut reading, imported, last).await?;
        drop(reading);
        let layer = Layer { position: last, source: LIVE, level: Level::Sets };
        let joined = compute(move || join_rows(layer, rows.iter())).await?;
        let mut write = self.write().await?;
        let still = catalog::sizes_after(write.side_sql(), imported).await?;
        if write.marks.catalog_reordered == head.marks.catalog_reordered
            && still.starts_with(&sizes)
        {
            catalog::delete_between(write.side_sql(), first, last).await?;
            catalog::add(write.side_sql(), joined).await?;
            write.commit().await?;
        }
        Ok(())
    }

    /// Joins every layer, once those that a start would read are well over one catalog's worth.
    async fn checkpoint_catalog(&self) -> Result<()> {
        let (mut reading, head) = self.read_with_head().await?;
        let (position, mut base) = catalog::checkpoint_size(&mut reading).await?;
        let mut later = catalog::sizes_after(&mut reading, position).await?;
        if position == 0 {
            later.sort_by_key(|(_, bytes)| *bytes);
            base = later.pop().map_or(0, |(_, bytes)| bytes);
        }
        if !outweighs(&later, base * 3 / 2) {
            return Ok(());
        }
        let rows = catalog::whole(&mut reading, head.position).await?;
        drop(reading);
        let join = move || -> Result<Vec<_>> {
            let joined = |level| {
                let layer = Layer { position: head.position, source: LIVE, level };
                join_rows(layer, rows.iter().filter(|(layer, _)| layer.level == level))
            };
            Ok([joined(Level::Backfills)?, joined(Level::Fills)?, joined(Level::Sets)?].concat())
        };
        let joined = compute(join).await?;
        let mut write = self.write().await?;
        if write.marks.catalog_reordered == head.marks.catalog_reordered {
            catalog::set_checkpoint(write.side_sql(), joined).await?;
            write.commit().await?;
        }
        Ok(())
    }

    async fn read_with_head(&self) -> Result<(store::Transaction, store::log::Head)> {
        let mut reading = self.store.read().await?;
        self.check_log(&mut reading).await?;
        let head = store::log::head(&mut reading).await?;
        Ok((reading, head))
    }
}

/// Whether reading these layers costs more than so many bytes would, and enough to matter.
fn outweighs(layers: &[Size], bytes: i64) -> bool {
    const ROW_BYTES: i64 = 1000;
    layers.iter().map(|(_, bytes)| bytes + ROW_BYTES).sum::<i64>()
        > bytes.max(ROW_BYTES * SMALL_ROWS as i64)
}
