//! Chooses the one instance that writes boards and tidies the store.
//!
//! The holder raises a beat every second. Another instance takes over once it has watched the beat
//! stand still, by its own stopwatch, so no two machines' clocks are ever compared.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::{Engine, Result};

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
        let pool = &engine.store.pool;
        let (held, token, beat): (i64, i64, i64) =
            sqlx::query_as("SELECT held, token, beat FROM lease").fetch_one(pool).await?;
        let since = watched
            .filter(|watched| watched.0 == beat)
            .map_or_else(Instant::now, |watched| watched.1);
        *watched = Some((beat, since));
        if held == 1 && since.elapsed() < SILENCE {
            return Ok(None);
        }
        let take = sqlx::query(
            "UPDATE lease SET held = 1, token = token + 1, beat = beat + 1 WHERE beat = $1",
        );
        Ok((take.bind(beat).execute(&engine.store.writer).await?.rows_affected() == 1)
            .then_some(token + 1))
    }

    /// Beats, and returns once another instance has taken over.
    pub async fn hold(&self) {
        loop {
            sleep(BEAT).await;
            let beat =
                sqlx::query("UPDATE lease SET beat = beat + 1 WHERE token = $1").bind(self.token);
            if beat
                .execute(&self.engine.store.writer)
                .await
                .is_ok_and(|done| done.rows_affected() == 0)
            {
                return;
            }
        }
    }

    pub async fn is_held(&self) -> Result<bool> {
        let token: i64 = sqlx::query_scalar("SELECT token FROM lease")
            .fetch_one(&self.engine.store.pool)
            .await?;
        Ok(token == self.token)
    }

    /// Lets the next instance start at once.
    pub async fn release(&self) {
        let release = sqlx::query("UPDATE lease SET held = 0, beat = beat + 1 WHERE token = $1")
            .bind(self.token);
        _ = release.execute(&self.engine.store.writer).await;
    }
}
