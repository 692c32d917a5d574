//! Folds the log's events into the stored live blocks.

use scoring::Block;

use crate::{
    Engine, LIVE, Part, Result, compute,
    store::{blocks, codec},
};

impl Engine {
    pub(super) async fn checkpoint(&self) -> Result<()> {
        let snapshot = self.exact_snapshot().await?;
        let newer = sqlx::query("SELECT position FROM events WHERE position > $1 LIMIT 1")
            .bind(snapshot.checkpoint);
        if newer.fetch_optional(&self.store.pool).await?.is_none() {
            return Ok(());
        }

        let unsaved: Vec<_> = (snapshot.slots(..))
            .filter_map(|(bucket, slot)| Some((bucket, slot.unsaved.clone()?, slot.parts.clone())))
            .collect();
        let (mut added, mut replaced) = (Vec::new(), Vec::new());
        for some in unsaved.chunks(32) {
            let mut sums = Vec::new();
            for (bucket, unsaved, parts) in some {
                let live: Vec<Part> =
                    parts.iter().copied().filter(|part| part.source == LIVE).collect();
                let (saved, unsaved) = (self.load_parts(&live).await?, unsaved.clone());
                sums.push((*bucket, compute(move || Block::sum([&saved, &unsaved])).await));
                replaced.extend(live.iter().map(|part| part.id));
            }
            added.extend(blocks::stage(&self.store, LIVE, sums, self.clock.now()).await?);
        }

        let mut write = self.write().await?;
        let (position, now) = (write.position, write.now);
        let meanwhile = blocks::changes(write.sql(), snapshot.position).await?;
        if write.head.checkpoint != snapshot.checkpoint
            || meanwhile.iter().any(|change| change.part.source == LIVE)
        {
            // The staged blocks expire by themselves.
            return Ok(());
        }
        blocks::activate(write.sql(), &added, position).await?;
        blocks::retire(write.sql(), &replaced, position, now).await?;
        let update =
            sqlx::query("UPDATE head SET checkpoint = $1, feeds = $2").bind(snapshot.position);
        update.bind(codec::encode(&self.feeds().latest)).execute(write.sql()).await?;
        write.commit().await
    }

    /// Recalls when each signal was last heard from, as of the last checkpoint.
    pub(crate) async fn recall_feeds(&self) -> Result<()> {
        let stored: Option<Vec<u8>> =
            sqlx::query_scalar("SELECT feeds FROM head").fetch_one(&self.store.pool).await?;
        if let Some(stored) = stored {
            self.seen.lock().feeds.note_latest(codec::decode(&stored)?);
        }
        Ok(())
    }
}
