//! What every route and server function shares.

use std::{ops::Deref, sync::Arc};

use engine::{Arrivals, DropReason, Engine, Ingest, Lab, Rankings, Redis, Segments, Sender};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::{auth::Access, metrics::Metrics, page_cache::PageCache, storefront::Storefront};

/// Beyond this many open sockets, the next is refused.
pub const MAX_SOCKETS: usize = 256;
/// Beyond this many bytes of events and products in progress, the next request is refused.
pub const MAX_BODY_BYTES: usize = 128 << 20;

#[derive(Clone)]
pub struct Context(pub Arc<Parts>);

pub struct Parts {
    pub engine: Engine,
    pub lab: Arc<Lab>,
    pub rankings: Rankings,
    pub segments: Segments,
    pub ingest: Ingest,
    pub arrivals: Arrivals,
    pub storefront: Storefront,
    /// The Redis of the production boards.
    pub redis: Redis,
    pub cache: PageCache,
    pub metrics: Metrics,
    pub access: Access,
    /// A permit for each open socket.
    pub sockets: Arc<Semaphore>,
    /// A permit for each byte of a large body.
    pub body_bytes: Arc<Semaphore>,
    /// Cancelled when the server stops; streams end with it.
    pub shutdown: CancellationToken,
    pub duty: Duty,
    pub demo: bool,
}

/// The part of the product that an instance runs.
#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Duty {
    /// The ranking API
    Api,
    /// Events and products in, and boards out to Redis
    Ingest,
    /// The pages, previews, publishing and incident routes
    Lab,
    /// All three
    All,
}

impl Context {
    /// Whether this instance does what belongs to `duty`; [`Duty::All`] belongs to every instance.
    pub fn has(&self, duty: Duty) -> bool {
        self.duty == duty || self.duty == Duty::All || duty == Duty::All
    }

    /// Counts events that were dropped, for the pages and for metrics.
    pub fn count_drops(&self, sender: Sender, reason: DropReason, events: usize, example: &str) {
        self.arrivals.note(sender, Err(reason), events, example);
        self.metrics.count_drops(sender, reason, events);
    }
}

impl Deref for Context {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}
