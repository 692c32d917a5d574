//! Ingest, previews and Redis boards. No SQL, no HTTP and no views.
//!
//! The SQL store is the truth. Every commit takes the next position in one log (`write`), every
//! process follows that log (`follow`) into immutable [`Snapshot`]s, and every board is computed
//! from a snapshot in one way (`boards`). Redis only ever holds copies.

pub mod analysis;
mod background;
mod boards;
mod catalog;
mod clock;
mod decisions;
mod error;
mod event;
mod experiments;
mod follow;
mod generate;
mod health;
mod ids;
mod imports;
mod ingest;
mod keys;
mod lab;
mod lease;
mod memo;
mod parts;
mod projector;
mod rankings;
mod redis;
mod scan;
mod segments;
mod settings;
mod snapshot;
mod streams;
mod tally;
mod troubles;
mod turns;
mod upkeep;
mod voids;
mod write;

use std::{ops::Deref, path::PathBuf, sync::Arc};

use parking_lot::{Mutex, RwLock};
pub use scoring::Segment;
use scoring::{Day, Hour};
pub use store::{
    Location,
    blocks::LIVE,
    random_token,
    streams::{DeadLetter, MAX_DEAD_LETTERS, Partition, PartitionState, Stream},
};
use tokio::{
    sync::{Semaphore, watch},
    time::Instant,
};
use tokio_util::sync::CancellationToken;

use self::voids::VoidTest;
pub use self::{
    boards::{BoardSpec, Counts},
    catalog::{Catalog, ProductPatch},
    clock::{Clock, Zone},
    decisions::{MAX_NOTE_CHARS, MAX_RANKINGS, Publication, check_name},
    error::{Error, Result},
    event::{Effect, Event, Shown},
    experiments::{Experiment, PublishedArm, Results, ServedArm, Visitor},
    follow::Feeds,
    generate::{GeneratedShop, ShopPlan, Visit},
    health::{Feed, Health},
    ids::{IdTable, IdTooLong, MAX_ID_BYTES, clean_product_id},
    imports::*,
    ingest::{Batch, EventFields, Ingest, MAX_BATCH_EVENTS, Receipt, Rejection, identifier},
    keys::{ADMIN, Key, Pass, Role},
    lab::{Lab, MAX_PREVIEW_TOP, MAX_SCRATCH_SETS, Preview, PreviewRequest, SCRATCH_DEPTH},
    parts::Part,
    rankings::{BoardQuery, Item, MAX_PAGE_SIZE, Place, RankingPage, Rankings, Served},
    redis::{PrivateRedis, Redis, RedisOptions, RedisProblem},
    segments::{Cell, Footprint, Forecast, Grid, MAX_CATEGORIES, MIN_SEGMENT_EVENTS, Segments},
    settings::{Action, DEFAULT_RANKING, Record, Settings, Version},
    snapshot::{Slot, Snapshot},
    tally::{Bucket, OverflowGuard, Tally},
    upkeep::Retention,
    voids::{MAX_VOID_EVENTS, Void, VoidScope},
};

#[derive(Clone, Default)]
pub struct Options {
    /// Holds the SQLite store, unless there is a `database_url`.
    pub folder: PathBuf,
    pub database_url: Option<String>,
    /// Must be the store's, if it has one. The default for a new store is the machine's.
    pub zone: Option<Zone>,
    pub clock: Clock,
}

impl Options {
    pub fn location(&self) -> Location {
        self.database_url
            .clone()
            .map_or_else(|| Location::Folder(self.folder.clone()), Location::Url)
    }
}

/// An open store. Clones share it.
#[derive(Clone)]
pub struct Engine(Arc<Shared>);

/// The state behind an [`Engine`].
pub struct Shared {
    store: store::Store,
    pub clock: Clock,
    /// Stands in until the store has a zone of its own.
    provisional_zone: Zone,
    is_zone_given: bool,
    /// Held by whoever is reading or writing the log, so that entries are taken in once, in order.
    turn: tokio::sync::Mutex<()>,
    /// Appended to only by the holder of `turn`.
    ids: Arc<RwLock<IdTable>>,
    seen: Mutex<follow::Seen>,
    advanced: watch::Sender<i64>,
    /// Held by whoever is making the next snapshot. If that ever failed, no later one can be right.
    building: Arc<tokio::sync::Mutex<Option<Error>>>,
    latest: RwLock<(Arc<Snapshot>, Instant)>,
    caches: boards::Caches,
    /// Keeps some of the store's connections free for writes.
    block_reads: Semaphore,
    troubles: Mutex<troubles::Troubles>,
    /// Cancelled once the log is no longer the one that this process has read.
    forked: CancellationToken,
}

impl Engine {
    pub async fn open(options: Options) -> Result<Self> {
        let ids = Arc::new(RwLock::new(IdTable::default()));
        let engine = Self(Arc::new(Shared {
            store: store::Store::open(&options.location()).await?,
            clock: options.clock,
            is_zone_given: options.zone.is_some(),
            provisional_zone: options.zone.clone().unwrap_or_else(Zone::of_machine),
            turn: tokio::sync::Mutex::default(),
            latest: RwLock::new((
                Arc::new(Snapshot::empty(Catalog::new(ids.clone()))),
                Instant::now(),
            )),
            ids,
            seen: Mutex::default(),
            advanced: watch::Sender::new(0),
            building: Arc::default(),
            caches: boards::Caches::default(),
            block_reads: Semaphore::new(4),
            troubles: Mutex::default(),
            forked: CancellationToken::new(),
        }));
        engine.refresh().await?;
        engine.recall_feeds().await?;
        if let Some(zone) = &options.zone {
            engine.settings().check_zone(zone)?;
        }
        Ok(engine)
    }

    /// Waits for the store's connections to end.
    pub async fn close(&self) {
        self.store.close().await;
    }

    pub fn zone(&self) -> Zone {
        self.seen.lock().settings.zone.as_ref().unwrap_or(&self.provisional_zone).clone()
    }

    pub fn this_hour(&self) -> Hour {
        self.zone().hour_of(self.clock.now())
    }

    pub fn today(&self) -> Day {
        self.this_hour().day()
    }

    /// Where the Lab, previews and `rank` look by default: the last hour of the latest day with
    /// data, but never past now.
    pub fn latest_hour(&self, snapshot: &Snapshot) -> Hour {
        let latest = snapshot.days().map(|(_, day)| snapshot.last_hour(day).unwrap_or(day.at(23)));
        latest.unwrap_or(Hour(i32::MAX)).min(self.this_hour())
    }
}

impl Deref for Engine {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Engine").field("store", &self.store.id).finish_non_exhaustive()
    }
}

/// Runs CPU work off the async threads. A panic in it continues in the caller.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop this task.
        Err(_) => std::future::pending().await,
    }
}
