//! Whether the store answers and takes writes, and what other instances find wrong.

use std::time::Duration;

use store::{Disk, troubles};
use tokio::time::{sleep, timeout};

use crate::{
    error::{Error, Result},
    log::Engine,
};

const PROBE_EVERY: Duration = Duration::from_secs(1);
/// A store that takes longer than this is as good as down.
const SLOW: Duration = Duration::from_secs(5);
/// A small write can succeed on a full disk, so after a failure the probe writes this much.
const LARGE_WRITE: usize = 8 << 20;
/// A disk is nearly full below this, or below a fifth of the store: six of its usual 30 days of growth.
const LEAST_FREE: u64 = 100_000_000;
/// A report that is not repeated within so many milliseconds is over.
const REPORT_LIFE: i64 = 10_000;

/// The parts that instances report on.
const STORE: &str = "store";
pub(crate) const NEW_PRODUCTS: &str = "new_products";
pub(crate) const BOARDS: &str = "boards";

#[derive(Default)]
pub(crate) struct Troubles {
    /// Why the log cannot be followed.
    following: Option<String>,
    /// What this instance's last probe found.
    probed: Option<String>,
    /// What was found damaged. The rest of the store goes on working.
    damage: Option<String>,
    /// By part, from any instance.
    reported: Vec<(String, String)>,
}

impl Engine {
    /// What is wrong with the store for this instance, in a sentence for users.
    pub fn store_problem(&self) -> Option<String> {
        let troubles = self.troubles.lock();
        troubles.following.clone().or_else(|| troubles.probed.clone())
    }

    /// The same as any instance finds it, or else what is damaged.
    pub(crate) fn store_problem_anywhere(&self) -> Option<String> {
        (self.store_problem().or_else(|| self.troubles.lock().damage.clone()))
            .or_else(|| self.reported(STORE))
    }

    /// That the disk of a SQLite store is nearly full, in a sentence for users.
    pub fn disk_warning(&self) -> Option<String> {
        let Disk { free, store } = self.location.disk()?;
        (free < LEAST_FREE.max(store / 5)).then(|| {
            format!(
                "The store’s disk has only {} MB left, and the store takes {} MB. Add space, or keep raw events for fewer days.",
                free / 1_000_000,
                store / 1_000_000
            )
        })
    }

    /// Keeps an error on show if it is one of damage, and returns it.
    pub(crate) fn note_damage(&self, error: Error) -> Error {
        if let Error::Damaged(what) = &error {
            self.troubles.lock().damage = Some(format!(
                "The store is damaged: {what}. Run `ranking-lab check`, and restore a backup or undo that import."
            ));
        }
        error
    }

    pub(crate) fn reported(&self, part: &str) -> Option<String> {
        let troubles = self.troubles.lock();
        troubles.reported.iter().find(|(found, _)| found == part).map(|(_, it)| it.clone())
    }

    /// Tells every instance of a problem, or with `None` that it is over. Repeat it while it lasts.
    pub(crate) async fn report(&self, part: &str, problem: Option<&str>) {
        let now = self.clock.now().as_millisecond();
        // A store that cannot take this has a problem that each instance finds for itself.
        _ = timeout(SLOW, troubles::report(&self.store, part, problem.unwrap_or(""), now)).await;
    }

    pub(crate) fn note_following(&self, outcome: Result<()>) {
        let problem = outcome.as_ref().err().map(|error| match error {
            Error::Damaged(_) => format!("The rankings stand still, because {error}."),
            _ => not_answering(),
        });
        let before = std::mem::replace(&mut self.troubles.lock().following, problem);
        match (before, outcome) {
            (None, Err(error)) => {
                tracing::warn!(%error, "lost the store; rankings are served as they stood")
            }
            (Some(_), Ok(())) => tracing::info!("the store is back"),
            _ => {}
        }
    }

    pub(crate) async fn watch_store(&self) -> ! {
        let mut has_reported = false;
        loop {
            let answers = self.hear_reports().await;
            let problem = if answers { self.probe().await } else { Some(not_answering()) };
            let before = std::mem::replace(&mut self.troubles.lock().probed, problem.clone());
            match &problem {
                Some(problem) if before.as_ref() != Some(problem) => tracing::warn!("{problem}"),
                None if before.is_some() => tracing::info!("The store takes writes again."),
                _ => {}
            }
            let problem = problem.or_else(|| self.troubles.lock().damage.clone());
            if answers && (problem.is_some() || has_reported) {
                self.report(STORE, problem.as_deref()).await;
                has_reported = problem.is_some();
            }
            if let Some(warning) = self.own_new_products_warning().filter(|_| answers) {
                self.report(NEW_PRODUCTS, Some(&warning)).await;
            }
            sleep(PROBE_EVERY).await;
        }
    }

    /// Returns whether the store answered.
    async fn hear_reports(&self) -> bool {
        let since = self.clock.now().as_millisecond() - REPORT_LIFE;
        let reported = timeout(SLOW, troubles::since(&self.store, since)).await;
        let Ok(Ok(reported)) = reported else { return false };
        self.troubles.lock().reported = reported;
        true
    }

    async fn probe(&self) -> Option<String> {
        let is_suspect = self.store.take_write_failure() || self.troubles.lock().probed.is_some();
        let write = async {
            // Whatever holds up this instance's writes must hold up the probe.
            drop(self.turn.lock().await);
            troubles::probe(&self.store, if is_suspect { LARGE_WRITE } else { 1 }).await
        };
        let cause = match timeout(SLOW, write).await {
            Ok(Ok(())) => return None,
            Ok(Err(error)) => format!("{error}; its disk may be full"),
            Err(_) => {
                "they have been waiting for 5 seconds; something may hold its lock".to_owned()
            }
        };
        Some(format!(
            "The store takes no writes ({cause}). New events and changes are refused until it does."
        ))
    }
}

fn not_answering() -> String {
    "The store is not answering. New events are refused, and the rankings stand still until it is back."
        .to_owned()
}
