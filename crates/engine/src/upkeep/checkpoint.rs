//! Folds the log's events into the stored live blocks.

use scoring::Block;
use store::{
    blocks::{self, LIVE},
    codec, events, log,
};

use crate::{
    error::Result,
    log::{Engine, Part, part_changes},
    work::compute,
};

impl Engine {
    pub(super) async fn checkpoint(&self) -> Result<()> {
        let snapshot = self.exact_snapshot().await?;
        if !events::any_after(&mut self.store.connect().await?, snapshot.checkpoint).await? {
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
                    parts.iter().filter(|part| part.source == LIVE).cloned().collect();
                let (saved, unsaved) = (self.load_parts(&live).await?, unsaved.clone());
                sums.push((*bucket, compute(move || Block::sum([&saved, &unsaved])).await));
                replaced.extend(live.iter().map(|part| part.id));
            }
            added.extend(self.stage_parts(LIVE, sums).await?.iter().map(|(_, part)| part.id));
        }

        let mut write = self.write().await?;
        let (position, now) = (write.position, write.now.as_millisecond());
        let meanwhile = part_changes(write.sql(), snapshot.position).await?;
        if write.head.checkpoint != snapshot.checkpoint
            || meanwhile.iter().any(|change| change.part.source == LIVE)
        {
            // The staged blocks expire by themselves.
            return Ok(());
        }
        blocks::activate(write.sql(), &added, position).await?;
        blocks::retire(write.sql(), &replaced, position, now).await?;
        let feeds = codec::FEEDS.encode(&self.feeds().latest);
        log::set_checkpoint(write.sql(), snapshot.position, feeds).await?;
        write.commit().await
    }
}
