//! Tells somebody when something goes wrong, once, and again when it is over.
//!
//! The holder of the lease does this. Incidents are documents, so that the next holder goes on where
//! it stopped. They are acted on from memory, so that a failing store can be told of too.

mod checks;
mod incidents;

use std::{sync::Arc, time::Duration};

use futures::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};

pub use self::incidents::Alert;
use self::{
    checks::{CHECKS, Check, Watched},
    incidents::Incidents,
};
use crate::{error::Result, log::Engine, redis::Redis, serving::Rankings, settings::collections};

const ROUND: Duration = Duration::from_millis(500);
const SAVE_PATIENCE: Duration = Duration::from_secs(2);

/// Sends an alert somewhere, or says why it could not.
pub type Deliver = Arc<dyn Fn(Alert) -> BoxFuture<'static, Result<(), String>> + Send + Sync>;

pub struct Alerts {
    watched: Watched,
    deliver: Deliver,
    incidents: Mutex<Incidents>,
}

impl Alerts {
    pub fn new(engine: Engine, redis: &Redis, deliver: Deliver) -> Self {
        let watched = Watched { rankings: Rankings::new(engine.clone(), redis), engine };
        Self { watched, deliver, incidents: Mutex::default() }
    }

    /// For as long as the lease is held. Never returns.
    pub(crate) async fn run(&self) {
        _ = self.watched.engine.refresh().await;
        self.adopt_stored();
        let checks = CHECKS.iter().map(|check| self.keep_checking(check));
        tokio::join!(join_all(checks), self.keep_telling());
    }

    /// Leaves the next holder what a failing store kept from being saved.
    pub(crate) async fn hand_over(&self) {
        self.save().await;
        *self.incidents.lock() = Incidents::default();
    }

    async fn keep_checking(&self, check: &Check) {
        let engine = &self.watched.engine;
        loop {
            // All else that seems wrong while the store fails would only be a sign of that.
            if check.needs_store && engine.store_problem().is_some() {
                sleep(ROUND).await;
                continue;
            }
            match (check.find)(&self.watched).await {
                Ok(found) => self.incidents.lock().update(
                    check.kind,
                    check.settle,
                    found,
                    engine.clock.now(),
                ),
                Err(error) => {
                    tracing::warn!(%error, "could not check for the alert {}", check.kind)
                }
            }
            sleep(check.every).await;
        }
    }

    async fn keep_telling(&self) {
        let engine = &self.watched.engine;
        loop {
            self.adopt_stored();
            let due = self.incidents.lock().next_due(engine.clock.now());
            // Before it is sent, so that a successor would send it under the same id.
            if engine.store_problem().is_none() {
                self.save().await;
            }
            let Some(alert) = due else {
                sleep(ROUND).await;
                continue;
            };
            let outcome = (self.deliver)(alert.clone()).await;
            if let Err(problem) = &outcome {
                tracing::warn!("An alert was not delivered, and will be tried again: {problem}");
            }
            self.incidents.lock().note_attempt(&alert, outcome.is_ok(), engine.clock.now());
        }
    }

    /// Not only at the start: the last holder may learn late that it must hand over.
    fn adopt_stored(&self) {
        let settings = self.watched.engine.settings();
        let stored = settings.documents(collections::ALERTS).unwrap_or_default();
        self.incidents.lock().adopt(stored.into_iter().map(|(_, incident, _)| incident));
    }

    /// What cannot be saved now is saved in a later round.
    async fn save(&self) {
        let changes = self.incidents.lock().unsaved();
        if changes.is_empty() {
            return;
        }
        let save = async {
            let mut write = self.watched.engine.write().await?;
            for (id, incident) in &changes {
                match incident {
                    Some(incident) => write.put("Ranking Lab", collections::ALERTS, id, incident),
                    None => write.delete(collections::ALERTS, id),
                }
            }
            write.commit().await
        };
        if let Ok(Ok(())) = timeout(SAVE_PATIENCE, save).await {
            self.incidents.lock().note_saved(changes);
        }
    }
}
