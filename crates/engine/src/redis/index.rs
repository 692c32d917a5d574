//! Lists in Redis the keys that this store writes there, so that whichever instance leads can
//! remove those that are no longer wanted, even if Redis was away when they ceased to be.

use std::{collections::BTreeSet, time::Duration};

use tokio::time::Instant;

use super::{
    mirror::{self, Fault},
    projector::Projector,
};

use crate::error::Result;

/// The list is written again this often, in case Redis has lost it.
const RENEW_EVERY: Duration = Duration::from_secs(2);
/// Longer than any board lives.
const LIFETIME_SECONDS: i64 = 50 * 3600;

pub(super) struct Index {
    key: String,
    /// What may be in Redis, as far as this process knows.
    known: BTreeSet<String>,
    renewed: Option<Instant>,
}

impl Index {
    pub fn new(Projector { engine, redis, .. }: &Projector, name: &str) -> Self {
        let key = format!("{}ranking:written:{}:{name}", redis.prefix(), engine.store.id);
        Self { key, known: BTreeSet::new(), renewed: None }
    }

    /// Lists `wanted`, and removes every other board that is listed.
    pub async fn keep_only(
        &mut self,
        Projector { engine, redis, lease, .. }: &Projector,
        wanted: &BTreeSet<String>,
    ) -> Result<(), Fault> {
        if self.known == *wanted && self.renewed.is_some_and(|at| at.elapsed() < RENEW_EVERY) {
            return Ok(());
        }
        self.renewed = None;
        self.known.extend(wanted.iter().cloned());
        let mut pipeline = redis::pipe();
        if !wanted.is_empty() {
            pipeline.sadd(&self.key, wanted).ignore().expire(&self.key, LIFETIME_SECONDS).ignore();
        }
        let (listed,): (Vec<String>,) = redis.query(pipeline.smembers(&self.key)).await?;
        self.known.extend(listed);
        if self.known != *wanted && !lease.is_held().await? {
            return Err(Fault::NotLeading);
        }
        for key in self.known.difference(wanted) {
            // Redis would block on a large set's own expiry.
            mirror::remove(engine, redis, key).await?;
            redis.query::<()>(redis::pipe().srem(&self.key, key).ignore()).await?;
        }
        (self.known, self.renewed) = (wanted.clone(), Some(Instant::now()));
        Ok(())
    }
}
