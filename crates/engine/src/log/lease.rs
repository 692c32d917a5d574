//! Chooses the one instance that writes boards and tidies the store.
//!
//! The holder raises a beat every second. Another instance takes over once it has watched the beat
//! stand still, by its own stopwatch, so no two machines' clocks are ever compared.

use std::time::Duration;

use store::lease;
use tokio::time::{Instant, sleep};

use crate::{error::Result, log::Engine};

const BEAT: Duration = Duration::from_secs(1);
const SILENCE: Duration = Duration::from_secs(4);

#[derive(Debug, Clone)]
pub(crate) struct Lease {
    engine: Engine,
    token: i64,
}

impl Lease {
    /// Waits until the lease is free or its holder has gone silent.
    pub async fn acquire(engine: &Engine) -> Self {
        let mut watched = None;
        loop {
            match Self::try_acquire(engine, &mut watched).await {
                Ok(Some(token)) => return Self { engine: engine.clone(), token },
                Ok(None) => {}
                // The holder could not beat either.
                Err(_) => watched = None,
            }
            sleep(BEAT / 4).await;
        }
    }

    async fn try_acquire(
        engine: &Engine,
        watched: &mut Option<(i64, Instant)>,
    ) -> Result<Option<i64>> {
        let state = lease::state(&engine.store).await?;
        let since = watched
            .filter(|watched| watched.0 == state.beat)
            .map_or_else(Instant::now, |watched| watched.1);
        *watched = Some((state.beat, since));
        if state.is_held && since.elapsed() < SILENCE {
            return Ok(None);
        }
        Ok(lease::take(&engine.store, &state).await?)
    }

    /// Beats, and returns once another instance has taken over.
    pub async fn hold(&self) {
        loop {
            sleep(BEAT).await;
            if let Ok(false) = lease::beat(&self.engine.store, self.token).await {
                return;
            }
        }
    }

    pub async fn is_held(&self) -> Result<bool> {
        Ok(lease::state(&self.engine.store).await?.token == self.token)
    }

    /// Lets the next instance start at once.
    pub async fn release(&self) {
        _ = lease::release(&self.engine.store, self.token).await;
    }
}
