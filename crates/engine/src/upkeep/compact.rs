//! Joins the many small rows that live traffic leaves. A follower that has read some of the rows
//! reads the joined one too, which repeats what it knows and so does no harm.

use std::collections::BTreeMap;

use scoring::ProductKey;

use crate::{
    Engine, LIVE, ProductPatch, Result, compute,
    store::{codec, log},
};

const SMALL_ROWS: usize = 200;
/// A row with this many ids is left as it is.
const FULL_ROW_IDS: i64 = 100_000;

impl Engine {
    pub(super) async fn compact_ids(&self) -> Result<()> {
        let rows: Vec<(i64, i64)> = sqlx::query_as(
            "SELECT first_key, end_key FROM product_ids WHERE end_key >
             (SELECT COALESCE(MAX(end_key), 0) FROM product_ids WHERE end_key - first_key >= $1) ORDER BY end_key",
        )
        .bind(FULL_ROW_IDS)
        .fetch_all(&self.store.pool)
        .await?;
        if rows.len() < SMALL_ROWS {
            return Ok(());
        }
        let (first, end) = (rows[0].0, rows[rows.len() - 1].1);
        self.refresh().await?;
        let ids: Vec<String> = {
            let known = self.ids.read();
            (first..end).map(|key| known.id(key as ProductKey).to_owned()).collect()
        };
        let mut transaction = self.store.write().await?;
        let delete = sqlx::query("DELETE FROM product_ids WHERE end_key > $1 AND end_key <= $2")
            .bind(first)
            .bind(end);
        if delete.execute(&mut *transaction).await?.rows_affected() == rows.len() as u64 {
            log::append_ids(
                &mut transaction,
                first as usize,
                &ids.iter().map(String::as_str).collect::<Vec<_>>(),
            )
            .await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Joins the API's patches since the last import, whose own stay apart so that it can be undone.
    pub(super) async fn compact_catalog(&self) -> Result<()> {
        let sizes: Vec<(i64, i64)> = sqlx::query_as(
            "SELECT position, CAST(LENGTH(data) AS BIGINT) FROM catalog WHERE position >
             (SELECT COALESCE(MAX(position), 0) FROM catalog WHERE source <> $1) ORDER BY position",
        )
        .bind(LIVE)
        .fetch_all(&self.store.pool)
        .await?;
        let Some((first, _)) = sizes.first() else { return Ok(()) };
        let (joined, rest) = sizes.split_at(sizes.partition_point(|row| row.0 == *first));
        let joined_before: i64 = joined.iter().map(|row| row.1).sum();
        let (last, added) =
            (rest.last().map_or(*first, |row| row.0), rest.iter().map(|row| row.1).sum::<i64>());
        // What was joined before is rewritten only once enough has gathered behind it.
        if added + 1000 * (rest.len() as i64) < (joined_before / 2).max(1000 * SMALL_ROWS as i64) {
            return Ok(());
        }
        let rows: Vec<Vec<u8>> = sqlx::query_scalar(
            "SELECT data FROM catalog WHERE position >= $1 AND position <= $2 ORDER BY position, part",
        )
        .bind(first)
        .bind(last)
        .fetch_all(&self.store.pool)
        .await?;
        let joined = compute(move || -> Result<Vec<Vec<u8>>> {
            let mut joined = BTreeMap::<ProductKey, ProductPatch<&str>>::new();
            for row in &rows {
                for (product, patch) in codec::decode::<Vec<(ProductKey, ProductPatch<&str>)>>(row)?
                {
                    let older = joined.entry(product).or_default();
                    *older = patch.over(older.clone());
                }
            }
            Ok(log::patch_rows(&joined.into_iter().collect::<Vec<_>>()))
        })
        .await?;
        let mut transaction = self.store.write().await?;
        let delete = sqlx::query("DELETE FROM catalog WHERE position >= $1 AND position <= $2")
            .bind(first)
            .bind(last);
        if delete.execute(&mut *transaction).await?.rows_affected() == sizes.len() as u64 {
            log::append_patches(&mut transaction, last, LIVE, false, joined).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}
