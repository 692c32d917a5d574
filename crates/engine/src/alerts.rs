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
    incidents::{Incident, Incidents},
};
use crate::{error::Result, log::Engine, redis::Redis, serving::Rankings, settings::collections};

const ROUND: Duration = Duration::from_millis(500);
const SAVE_PATIENCE: Duration = Duration::from_secs(2);

/// Sends an alert somewhere, or says why it could not.
pub type Deliver = Arc<dyn Fn(Alert) -> BoxFuture<'static, Result<(), String>> + Send + Sync>;

pub struct Alerts {
    watched: Watched,
    deliver: Deliver,
}

impl Alerts {
    pub fn new(engine: Engine, redis: &Redis, deliver: Deliver) -> Self {
        Self {
            watched: Watched { rankings: Rankings::new(engine.clone(), redis), engine },
            deliver,
        }
    }

    /// Never returns.
    pub(crate) async fn run(&self) {
        let engine = &self.watched.engine;
        _ = engine.refresh().await;
        let stored = stored(engine)
            .inspect_err(|error| tracing::warn!(%error, "earlier alerts are forgotten"));
        let incidents = Mutex::new(Incidents::new(stored.unwrap_or_default()));
        let checks = CHECKS.iter().map(|check| self.keep_checking(check, &incidents));
        tokio::join!(join_all(checks), self.keep_telling(&incidents));
    }

    async fn keep_checking(&self, check: &Check, incidents: &Mutex<Incidents>) {
        let engine = &self.watched.engine;
        loop {
            // All else that seems wrong while the store fails would only be a sign of that.
            if check.needs_store && engine.store_problem().is_some() {
                sleep(ROUND).await;
                continue;
            }
            match (check.find)(&self.watched).await {
                Ok(found) => {
                    incidents.lock().update(check.kind, check.settle, found, engine.clock.now())
                }
                Err(error) => {
                    tracing::warn!(%error, "could not check for the alert {}", check.kind)
                }
            }
            sleep(check.every).await;
        }
    }

    async fn keep_telling(&self, incidents: &Mutex<Incidents>) {
        let clock = &self.watched.engine.clock;
        loop {
            let due = incidents.lock().next_due(clock.now());
            // Before it is sent, so that a successor would send it under the same id.
            self.save(incidents).await;
            let Some(alert) = due else {
                sleep(ROUND).await;
                continue;
            };
            let outcome = (self.deliver)(alert.clone()).await;
            if let Err(problem) = &outcome {
                tracing::warn!("An alert was not delivered, and will be tried again: {problem}");
            }
            incidents.lock().note_attempt(&alert, outcome.is_ok(), clock.now());
        }
    }

    /// What cannot be saved now is saved in a later round.
    async fn save(&self, incidents: &Mutex<Incidents>) {
        let engine = &self.watched.engine;
        let (now, before) = (incidents.lock().all(), stored(engine).unwrap_or_default());
        if now == before || engine.store_problem().is_some() {
            return;
        }
        let save = async {
            let mut write = engine.write().await?;
            for gone in before.iter().filter(|old| now.iter().all(|it| it.id != old.id)) {
                write.delete(collections::ALERTS, &gone.id);
            }
            for changed in now.iter().filter(|it| !before.contains(it)) {
                write.put("Ranking Lab", collections::ALERTS, &changed.id, changed);
            }
            write.commit().await
        };
        _ = timeout(SAVE_PATIENCE, save).await;
    }
}

/// In the order of their ids.
fn stored(engine: &Engine) -> Result<Vec<Incident>> {
    let settings = engine.settings();
    Ok(settings.documents(collections::ALERTS)?.into_iter().map(|(_, it, _)| it).collect())
}
