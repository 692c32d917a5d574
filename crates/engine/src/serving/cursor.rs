//! Where a reader is in a ranking that moves while they page through it.

use std::{fmt, ops::Range, str::FromStr};

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use scoring::{Entry, ProductKey};

use crate::error::{Error, Result};

/// A cursor lists up to so many products, in about three characters each.
const REMEMBERED: usize = 1000;

/// It lists the products that the reader has had, and the next page is the best of the others. So
/// none comes twice and none is missed, whatever moves meanwhile, and no instance keeps anything.
/// Further down, it only counts them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Cursor {
    /// In key order. Empty if any are `skipped`.
    seen: Vec<ProductKey>,
    skipped: u32,
}

impl Cursor {
    pub fn of_page(page: usize, size: usize) -> Result<Self> {
        let before = page.checked_sub(1).ok_or_else(|| Error::invalid("page", "counts from 1"))?;
        Ok(Self {
            seen: Vec::new(),
            skipped: before.saturating_mul(size).try_into().unwrap_or(u32::MAX),
        })
    }

    /// How many products come before its page.
    pub fn passed(&self) -> usize {
        self.seen.len() + self.skipped as usize
    }

    /// The places of the board, from 0, that hold its page and all that the next cursor must list.
    pub(super) fn places_to_read(&self, size: usize) -> Range<usize> {
        let end = self.passed().saturating_add(size).min(u32::MAX as usize);
        let first = if end < REMEMBERED { 0 } else { self.skipped as usize };
        first..end
    }

    /// Cuts its page out of the `entries` at those places. Also gives the next cursor, if there
    /// are others among them or the board `goes_on`.
    pub(super) fn turn(
        &self,
        mut entries: Vec<Entry>,
        size: usize,
        goes_on: bool,
    ) -> (Vec<Entry>, Option<Self>) {
        let places = self.places_to_read(size);
        let earlier = (self.skipped as usize - places.start).min(entries.len());
        let mut seen: Vec<ProductKey> =
            entries.drain(..earlier).map(|entry| entry.product).collect();
        entries.retain(|entry| self.seen.binary_search(&entry.product).is_err());
        let has_more = goes_on || entries.len() > size;
        entries.truncate(size);
        let next = has_more.then(|| {
            if places.end >= REMEMBERED {
                return Self { seen: Vec::new(), skipped: places.end as u32 };
            }
            seen.extend(self.seen.iter().copied().chain(entries.iter().map(|entry| entry.product)));
            seen.sort_unstable();
            Self { seen, skipped: 0 }
        });
        (entries, next)
    }
}

/// Each key is written as its distance from the one before.
impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<_> = self
            .seen
            .iter()
            .scan(0, |last, &key| Some(key - std::mem::replace(last, key)))
            .collect();
        let bytes = postcard::to_stdvec(&(self.skipped, steps)).map_err(|_| fmt::Error)?;
        formatter.write_str(&URL_SAFE_NO_PAD.encode(with_check(bytes)))
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = || {
            let bytes = URL_SAFE_NO_PAD.decode(text).ok()?;
            let ((skipped, steps), check): ((u32, Vec<u32>), _) =
                postcard::take_from_bytes(&bytes).ok()?;
            let is_whole = with_check(bytes[..bytes.len() - check.len()].to_vec()) == bytes;
            (is_whole && steps.len() < REMEMBERED && (skipped == 0 || steps.is_empty()))
                .then_some(())?;
            let keys = steps.into_iter().scan(0_u32, |key, step| {
                *key = key.saturating_add(step);
                Some(*key)
            });
            Some(Self { seen: keys.collect(), skipped })
        };
        read().ok_or_else(|| {
            Error::invalid("cursor", "must be the `next` of an earlier answer, as it was given")
        })
    }
}

/// Tells a cursor from text that happens to decode.
fn with_check(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend((xxhash_rust::xxh3::xxh3_64(&bytes) as u32).to_le_bytes());
    bytes
}
