//! What a server does between requests.

use std::time::Duration;

use tokio::time::{MissedTickBehavior, interval};
use tokio_util::sync::CancellationToken;

use crate::{
    alerts::Alerts,
    log::{Engine, Lease},
    redis::{Redis, projector},
    upkeep::Retention,
};

const FOLLOW_EVERY: Duration = Duration::from_millis(50);

impl Engine {
    /// Keeps up with what other processes commit, and watches over the store, until `stop`.
    pub async fn follow(self, stop: CancellationToken) {
        let mut ticks = interval(FOLLOW_EVERY);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let follow = async {
            for round in 0_u64.. {
                ticks.tick().await;
                let mut outcome = self.refresh().await;
                // Events wait in memory for the next snapshot, so one is made even if nobody reads.
                if outcome.is_ok() && round % 40 == 0 {
                    outcome = self.snapshot().await.map(drop);
                }
                self.note_following(outcome);
            }
        };
        stop.run_until_cancelled(async { tokio::join!(follow, self.watch_store()) }).await;
    }

    /// Writes the Redis boards, tidies the store and sends any alerts whenever no other instance
    /// does, until `stop`.
    pub async fn lead(
        self,
        redis: Redis,
        retention: Retention,
        alerts: Option<Alerts>,
        stop: CancellationToken,
    ) {
        let send_alerts = async || match &alerts {
            Some(alerts) => alerts.run().await,
            None => std::future::pending().await,
        };
        while let Some(lease) = stop.run_until_cancelled(Lease::acquire(&self)).await {
            tracing::debug!("this instance now writes the boards");
            tokio::select! {
                () = stop.cancelled() => {}
                () = lease.hold() => tracing::warn!("another instance has taken over the boards"),
                never = projector::run(&self, &redis, &lease) => never,
                () = send_alerts() => {}
                never = self.keep_counting(&retention) => never,
                never = self.keep_doing_jobs() => never,
                never = self.keep_indexing() => never,
                never = self.keep_tidy(&retention) => never,
            }
            if let Some(alerts) = &alerts {
                alerts.hand_over().await;
            }
            lease.release().await;
        }
    }
}
