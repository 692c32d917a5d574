//! Finds the commits that may hold a shopper's or a product's events, without reading the others.

use std::time::Duration;

use foldhash::HashSet;
use scoring::ProductKey;
use store::{Connection, codec, event_index, events::Batches};
use tokio::time::{Instant, sleep};
use xorf::{BinaryFuse16, Filter};
use xxhash_rust::xxh3::xxh3_64;

use super::VoidTest;

use crate::{
    error::{Error, Result},
    log::{Commit, Engine, next_commits},
    work::compute,
};

/// A stretch of the log gets its filter once it has this many events.
const STRETCH_EVENTS: usize = 65_536;

fn user_key(user: &str) -> u64 {
    xxh3_64(user.as_bytes())
}

fn product_key(product: ProductKey) -> u64 {
    product.into()
}

/// Goes through some batches, and passes over the stretches whose filter rules its events out.
pub(super) struct Search {
    keys: Vec<u64>,
    /// Through the end of the stretch that is being read.
    batches: Batches,
    end: i64,
}

impl Search {
    pub fn new(test: &VoidTest, batches: Batches) -> Self {
        let keys =
            test.user.as_deref().map(user_key).into_iter().chain(test.product.map(product_key));
        Self {
            keys: keys.collect(),
            end: batches.through,
            batches: Batches { through: batches.after, ..batches },
        }
    }

    pub fn reached(&self) -> i64 {
        self.batches.after
    }

    pub fn is_over(&self) -> bool {
        self.reached() >= self.end
    }

    /// The next few commits that may hold its events. There may be none, and more to come.
    pub async fn next(&mut self, connection: &mut Connection) -> Result<Vec<Commit>> {
        let batches = &mut self.batches;
        if batches.after >= batches.through {
            batches.through = self.end;
            if let Some((stretch, filter)) = event_index::next(connection, batches.after).await? {
                let has_filter = stretch.start <= batches.after;
                batches.through =
                    self.end.min(if has_filter { stretch.end } else { stretch.start });
                let (descriptor, fingerprints) = codec::FILTER.decode(&filter)?;
                let filter = BinaryFuse16 { descriptor, fingerprints };
                if has_filter && !self.keys.iter().all(|key| filter.contains(key)) {
                    batches.after = batches.through;
                }
            }
        }
        Ok(next_commits(connection, batches).await?.unwrap_or_default())
    }
}

impl Engine {
    /// Indexes for at most a twentieth of the time. Under a flood it falls behind, and catches up later.
    pub(crate) async fn keep_indexing(&self) -> ! {
        loop {
            let started = Instant::now();
            match self.index_events().await.map_err(|error| self.note_damage(error)) {
                Ok(true) => sleep(19 * started.elapsed()).await,
                _ => sleep(Duration::from_secs(30).max(19 * started.elapsed())).await,
            }
        }
    }

    /// Gives the next stretch of the log its filter. Returns whether there was one.
    pub async fn index_events(&self) -> Result<bool> {
        let (decided, mut connection) = (self.decided(), self.store.connect().await?);
        let after = event_index::end(&mut connection).await?;
        let mut batches = Batches { through: self.position(), ..Batches::all_after(after) };
        let (mut keys, mut events, mut through) = (HashSet::default(), 0, after);
        while events < STRETCH_EVENTS {
            let Some(commits) = next_commits(&mut connection, &mut batches).await? else {
                return Ok(false);
            };
            (keys, events, through) = compute(move || {
                for commit in commits {
                    if events < STRETCH_EVENTS {
                        keys.extend(
                            commit
                                .events
                                .iter()
                                .flat_map(|it| [user_key(&it.user), product_key(it.product)]),
                        );
                        (events, through) = (events + commit.events.len(), commit.position);
                    }
                }
                (keys, events, through)
            })
            .await;
        }
        drop(connection);
        let filter = compute(move || BinaryFuse16::try_from(Vec::from_iter(keys))).await;
        let filter = filter.map_err(|problem| Error::Store(problem.to_owned()))?;

        // An erasure may have changed these events meanwhile.
        let mut write = self.write().await?;
        if write.marks.decided == decided && write.settings.jobs.is_empty() {
            let encoded = codec::FILTER.encode(&(&filter.descriptor, &filter.fingerprints));
            event_index::add(write.side_sql(), after..through, encoded).await?;
            write.commit().await?;
        }
        Ok(true)
    }
}
