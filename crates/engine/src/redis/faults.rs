//! What the projector does about a fault: it says why on every instance, and waits before it tries again.

use std::time::Duration;

use redis::InfoDict;
use tokio::time::{Instant, sleep};

use super::{
    mirror::Fault,
    projector::{Projector, ROUND},
};
use crate::{log::BOARDS, redis::RedisProblem};

/// A flush or a failover loses a board once or twice. From this loss on, the wait doubles each time.
const LOSSES_IN_A_ROW: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A board that lasts this long has not been lost "in a row".
const SETTLED: Duration = Duration::from_secs(60);

/// How often Redis has lost one board, or let something else change it.
#[derive(Default)]
pub(super) struct Losses {
    in_a_row: u32,
    /// When the wait after the last one ended.
    retried: Option<Instant>,
}

impl Projector {
    /// Notes how the work on `subject` went.
    pub(super) fn note(&self, subject: &str, fault: Option<&Fault>) {
        let reason = match fault {
            None | Some(Fault::NotLeading | Fault::Redis(RedisProblem::NotInstalled)) => None,
            Some(Fault::Changed) => return,
            Some(Fault::Redis(RedisProblem::Failing(cause))) => {
                Some(format!("Redis fails: {cause}."))
            }
            Some(fault) => Some(fault.to_string()),
        };
        self.set_reason(subject, reason);
    }

    fn set_reason(&self, subject: &str, reason: Option<String>) {
        match reason {
            Some(reason) => self.reasons.lock().insert(subject.to_owned(), reason),
            None => self.reasons.lock().remove(subject),
        };
    }

    /// Notes a fault, and returns how long to wait after an attempt that `took` so long.
    pub(super) async fn back_off(
        &self,
        subject: &str,
        fault: &Fault,
        took: Duration,
        losses: &mut Losses,
    ) -> Duration {
        self.note(subject, Some(fault));
        if !matches!(fault, Fault::Changed) {
            return took.clamp(ROUND, 20 * ROUND);
        }
        let is_in_a_row = losses.retried.is_some_and(|at| at.elapsed() < SETTLED);
        losses.in_a_row = if is_in_a_row { losses.in_a_row + 1 } else { 1 };
        let wait = match losses.in_a_row.checked_sub(LOSSES_IN_A_ROW) {
            None => ROUND / 10,
            Some(doublings) => {
                self.set_reason(subject, Some(self.why_boards_are_lost().await));
                Duration::from_secs(2 << doublings.min(10)).min(LONGEST_WAIT)
            }
        };
        losses.retried = Some(Instant::now() + wait);
        wait
    }

    async fn why_boards_are_lost(&self) -> String {
        // An ACL may forbid this, and a Cluster answers for each node.
        let info = self.redis.query::<(InfoDict,)>(redis::pipe().cmd("INFO").arg("stats")).await;
        let cause = match info.ok().and_then(|(info,)| info.get::<u64>("evicted_keys")) {
            Some(0) => {
                "Another program keeps changing or deleting them; stop it, or start with --redis-prefix."
            }
            Some(_) => {
                "Redis keeps losing them, and it evicts keys for lack of memory; raise its \
                 maxmemory, or keep fewer rankings and segments."
            }
            None => {
                "Redis keeps evicting them for lack of memory, or another program changing them."
            }
        };
        format!("{cause} They are rebuilt less and less often, down to once in five minutes.")
    }

    /// Tells the log and every instance why boards are not being written, while that lasts.
    pub(super) async fn keep_reporting(&self) -> ! {
        let (mut was_reported, mut logged) = (true, None::<(String, Instant)>);
        loop {
            let reason = self.reasons.lock().values().next().cloned();
            if let Some(reason) = &reason
                && logged.as_ref().is_none_or(|(last, at)| {
                    at.elapsed().as_secs() > if last == reason { 60 } else { 5 }
                })
            {
                tracing::warn!("{}", RedisProblem::NotWritten(reason.clone()));
                logged = Some((reason.clone(), Instant::now()));
            }
            if reason.is_some() || was_reported {
                self.engine.report(BOARDS, reason.as_deref()).await;
            }
            was_reported = reason.is_some();
            sleep(Duration::from_secs(1)).await;
        }
    }
}
