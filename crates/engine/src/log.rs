//! An open store. Every commit takes the next position in one log (`write`), and every process
//! follows that log (`follow`) into immutable [`Snapshot`]s.

mod caches;
mod cancels;
mod edits;
mod event;
mod exposure;
mod follow;
mod lease;
mod newcomers;
mod parts;
mod recall;
mod recent;
mod repeat;
mod runs;
mod scan;
mod shoppers;
mod snapshot;
mod tally;
mod touches;
mod trace;
mod troubles;
mod write;

use std::{ops::Deref, path::PathBuf, sync::Arc};

use parking_lot::{Mutex, RwLock};
use scoring::{Day, Hour, WallTime};
use store::Location;
use tokio::{
    sync::{Semaphore, watch},
    time::Instant,
};
use tokio_util::sync::CancellationToken;

pub use self::{
    event::*, follow::*, newcomers::*, parts::*, repeat::*, shoppers::*, snapshot::*, tally::*,
    trace::*,
};

pub(crate) use self::{caches::*, edits::*, lease::*, recall::*, scan::*, troubles::*, write::*};
use crate::{
    catalog::{Catalog, IdTable},
    clock::{Clock, Zone},
    error::{Error, Result},
};

#[derive(Clone, Default)]
pub struct Options {
    /// Holds the SQLite store, unless there is a `database_url`.
    pub folder: PathBuf,
    pub database_url: Option<String>,
    /// Must be the store's, if it has one. The default for a new store is the machine's.
    pub zone: Option<Zone>,
    pub clock: Clock,
    /// The bytes that the process may take, by which the caches are sized.
    pub memory: Option<usize>,
    /// How many new product ids live events may bring, if not [`NEW_PRODUCTS_A_DAY`].
    pub new_products_a_day: Option<usize>,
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
    pub(crate) store: store::Store,
    pub(crate) location: Location,
    pub clock: Clock,
    /// Stands in until the store has a zone of its own.
    provisional_zone: Zone,
    pub(crate) is_zone_given: bool,
    /// Held by whoever is reading or writing the log, so that entries are taken in once, in order.
    turn: tokio::sync::Mutex<Recall>,
    /// Appended to only by the holder of `turn`.
    pub(crate) ids: Arc<RwLock<IdTable>>,
    seen: Mutex<Seen>,
    advanced: watch::Sender<i64>,
    /// Held by whoever is making the next snapshot. If that ever failed, no later one can be right.
    building: Arc<tokio::sync::Mutex<Option<Error>>>,
    pub(crate) latest: RwLock<(Arc<Snapshot>, Instant)>,
    pub(crate) caches: Caches,
    /// Keeps some of the store's connections free for writes.
    pub(crate) block_reads: Semaphore,
    troubles: Mutex<Troubles>,
    newcomers: Mutex<Newcomers>,
    /// Held by whoever is doing a step of a job, so that no other task repeats it.
    pub(crate) job_turn: tokio::sync::Mutex<()>,
    /// The same for a step of counting an experiment.
    pub(crate) counting_turn: tokio::sync::Mutex<()>,
    /// Cancelled once the log is no longer the one that this process has read.
    forked: CancellationToken,
}

impl Engine {
    pub async fn open(options: Options) -> Result<Self> {
        let ids = Arc::new(RwLock::new(IdTable::default()));
        let engine = Self(Arc::new(Shared {
            store: store::Store::open(&options.location()).await?,
            location: options.location(),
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
            caches: Caches::new(options.memory),
            block_reads: Semaphore::new(4),
            troubles: Mutex::default(),
            newcomers: Mutex::new(Newcomers::new(options.new_products_a_day)),
            job_turn: tokio::sync::Mutex::default(),
            counting_turn: tokio::sync::Mutex::default(),
            forked: CancellationToken::new(),
        }));
        store::log::check_head(&mut *engine.store.read().await?).await?;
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

    /// The time now, on the shop's clock.
    pub fn wall_time(&self) -> WallTime {
        self.zone().wall_time(self.clock.now())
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
