//! Keeps the store quick to open and bounded in size. None of it changes a ranking's past,
//! except where a retention asks for that.

mod checkpoint;
mod compact;
mod retention;

use std::time::Duration;

use tokio::time::{Instant, sleep};

pub use self::retention::*;
use crate::{error::Result, log::Engine};

/// A start replays the events since the last checkpoint, which these two keep short.
const CHECKPOINT_EVERY: Duration = Duration::from_secs(60);
const CHECKPOINT_EVENTS: u64 = 3_000_000;

impl Engine {
    /// One round of all upkeep.
    pub async fn tidy(&self, retention: &Retention) -> Result<()> {
        self.checkpoint().await?;
        self.compact_ids().await?;
        self.compact_catalog().await?;
        self.apply_retention(retention).await
    }

    pub(crate) async fn keep_tidy(&self, retention: &Retention) -> ! {
        let (mut last, mut events) = (Instant::now(), self.feeds().events);
        loop {
            sleep(Duration::from_secs(1)).await;
            if last.elapsed() >= CHECKPOINT_EVERY
                || self.feeds().events - events >= CHECKPOINT_EVENTS
            {
                (last, events) = (Instant::now(), self.feeds().events);
                if let Err(error) = self.tidy(retention).await {
                    tracing::warn!(error = %self.note_damage(error), "upkeep failed, and will be tried again");
                }
            }
        }
    }
}
