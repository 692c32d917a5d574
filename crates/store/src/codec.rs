//! The encoded values: a version byte of their own, then postcard. To change one's layout, raise
//! its version and rewrite it in a migration.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub struct Codec {
    what: &'static str,
    version: u8,
}

pub const BLOCK: Codec = Codec { what: "a block of totals", version: 2 };
pub const SUMMARY: Codec = Codec { what: "a block's summary", version: 2 };
pub const EVENTS: Codec = Codec { what: "a batch of events", version: 2 };
pub const FEEDS: Codec = Codec { what: "the times of the last events", version: 2 };
pub const FILTER: Codec = Codec { what: "a filter", version: 1 };
pub const IDS: Codec = Codec { what: "a list of product ids", version: 1 };
pub const PATCHES: Codec = Codec { what: "a list of catalog patches", version: 2 };
pub const ECHOES: Codec = Codec { what: "a list of repeated patches", version: 1 };
pub const LEDGER: Codec = Codec { what: "an experiment's sums", version: 2 };
/// Only the engine can tell what the next version adds, so no migration rewrites these.
pub const FIRST_LEDGER: Codec = Codec { version: 1, ..LEDGER };
pub const JOURNEY: Codec = Codec { what: "an experiment's user", version: 1 };
pub const SHARD: Codec = Codec { what: "a list of an experiment's users", version: 1 };
pub const SALE: Codec = Codec { what: "an order line or a cancel", version: 1 };
pub const PREVIEW: Codec = Codec { what: "a preview's id", version: 2 };
/// These are in links, which no migration reaches.
pub const FIRST_PREVIEW: Codec = PREVIEW.first();

impl Codec {
    /// As format 1 had it.
    pub(crate) const fn first(&self) -> Self {
        Self { what: self.what, version: 1 }
    }

    pub fn encode(&self, value: &(impl Serialize + ?Sized)) -> Vec<u8> {
        postcard::to_extend(value, vec![self.version]).expect("a vector takes any length")
    }

    pub fn decode<'a, T: Deserialize<'a>>(&self, bytes: &'a [u8]) -> Result<T> {
        let damaged = |cause| Error::Damaged(format!("{} cannot be decoded: {cause}", self.what));
        match bytes {
            [version, body @ ..] if *version == self.version => {
                postcard::from_bytes(body).map_err(|error| damaged(error.to_string()))
            }
            _ => Err(damaged(format!("it is not of version {}", self.version))),
        }
    }
}
