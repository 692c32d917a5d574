//! Ingest, previews and Redis boards. No SQL, no HTTP and no views.
//!
//! The SQL store is the truth, and Redis only ever holds copies. Each module uses only those that
//! are declared before it.

mod error;

mod work;

mod clock;

mod catalog;

mod settings;

mod log;

mod keys;
mod publishing;
mod shop;
mod upkeep;

mod experiments;
mod imports;

mod ranking;

pub mod analysis;
mod redis;
mod voids;

mod ingest;
mod outcomes;
mod serving;
mod suspects;

mod alerts;

mod background;

pub use scoring::{BoardSpec, Segment};
pub use store::{
    Location,
    blocks::LIVE,
    documents::Record,
    random_token,
    streams::{DeadLetter, MAX_DEAD_LETTERS, Partition, PartitionState, Stream},
};

pub use self::{
    alerts::*, catalog::*, clock::*, error::*, experiments::*, imports::*, ingest::*, keys::*,
    log::*, outcomes::*, publishing::*, ranking::*, redis::*, serving::*, settings::*, shop::*,
    suspects::*, upkeep::*, work::*,
};
