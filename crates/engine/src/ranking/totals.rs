//! The totals of days and hours, loaded from the store through a bounded cache.

use std::sync::Arc;

use futures::future::try_join_all;
use scoring::{Audience, Block, ProductSet, Term, Window};

use crate::{
    error::Result,
    log::{BLOCK_BYTES, Bucket, Engine, Part, Slot, Snapshot},
    ranking::buckets,
    work::{compute, stamp_of},
};

impl Engine {
    /// A window's blocks with their factors, oldest first.
    pub async fn terms(
        &self,
        snapshot: &Snapshot,
        window: &Window,
        audience: Audience,
    ) -> Result<Vec<Term>> {
        let blocks =
            try_join_all(buckets(window, audience).map(|bucket| self.block(snapshot, bucket)))
                .await?;
        let mut blocks = blocks.into_iter();
        Ok(window.terms(|_| blocks.next().flatten()))
    }

    /// As [`Self::terms`], for work that goes through every audience: keeping the sums of their
    /// blocks would push everyone's out of the cache. It is spared adding up all but `only` some products.
    pub(crate) async fn terms_in_passing(
        &self,
        snapshot: &Snapshot,
        window: &Window,
        audience: Audience,
        only: Option<Arc<ProductSet>>,
    ) -> Result<Vec<Term>> {
        if audience == Audience::ALL {
            return self.terms(snapshot, window, audience).await;
        }
        let mut blocks = Vec::new();
        for bucket in buckets(window, audience) {
            blocks.push(match snapshot.slots_in(bucket).collect::<Vec<_>>()[..] {
                [] | [(_, Slot { unsaved: None, .. })] => self.block(snapshot, bucket).await?,
                _ => Some(Arc::new(self.sum(snapshot, bucket, only.clone()).await?)),
            });
        }
        let mut blocks = blocks.into_iter();
        Ok(window.terms(|_| blocks.next().flatten()))
    }

    /// The totals of one day or hour, if it has any. The bucket's audience is a filter.
    pub async fn block(&self, snapshot: &Snapshot, bucket: Bucket) -> Result<Option<Arc<Block>>> {
        let slots: Vec<_> = snapshot.slots_in(bucket).collect();
        match slots[..] {
            [] => return Ok(None),
            [(found, slot)] if slot.unsaved.is_none() => {
                return self.stored(snapshot, found, &slot.parts).await.map(Some);
            }
            _ => {}
        }
        let (stamp, sum) = (snapshot.stamp([bucket].into_iter()), self.sum(snapshot, bucket, None));
        self.caches
            .blocks
            .get((bucket, false), stamp, self.caches.budget(snapshot, BLOCK_BYTES), sum)
            .await
            .map(Some)
    }

    async fn sum(
        &self,
        snapshot: &Snapshot,
        bucket: Bucket,
        only: Option<Arc<ProductSet>>,
    ) -> Result<Block> {
        let mut blocks = Vec::new();
        for (found, slot) in snapshot.slots_in(bucket).collect::<Vec<_>>() {
            blocks.push(self.stored(snapshot, found, &slot.parts).await?);
            blocks.extend(slot.unsaved.clone());
        }
        Ok(compute(move || match only {
            Some(some) => {
                Block::sum(&Vec::from_iter(blocks.iter().map(|it| it.of_products(&some))))
            }
            None => Block::sum(blocks.iter().map(Arc::as_ref)),
        })
        .await)
    }

    async fn stored(
        &self,
        snapshot: &Snapshot,
        bucket: Bucket,
        parts: &[Part],
    ) -> Result<Arc<Block>> {
        let stamp = stamp_of(parts.iter().map(|part| part.id).collect::<Vec<_>>());
        self.caches
            .blocks
            .get(
                (bucket, true),
                stamp,
                self.caches.budget(snapshot, BLOCK_BYTES),
                self.load_parts(parts),
            )
            .await
    }
}
