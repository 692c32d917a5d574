//! Product ids, and the dense keys that stand for them.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::{HashTable, hash_table::Entry};
use scoring::ProductKey;

/// The longest product, user or event id, in bytes.
pub const MAX_ID_BYTES: usize = 256;

/// What analytics tools and spreadsheets write where there is no product.
const PLACEHOLDERS: [&str; 11] = [
    "(not set)",
    "(none)",
    "(other)",
    "null",
    "nan",
    "none",
    "undefined",
    "n/a",
    "#n/a",
    "\\N",
    "-",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the product id is longer than {MAX_ID_BYTES} bytes")]
pub struct IdTooLong;

/// The id without surrounding spaces, or `None` if it is empty or a placeholder.
#[inline]
pub fn clean_product_id(text: &str) -> Result<Option<&str>, IdTooLong> {
    let id = text.trim();
    match id.as_bytes() {
        bytes if bytes.len() > MAX_ID_BYTES => Err(IdTooLong),
        [] => Ok(None),
        [.., b'0'..=b'9'] => Ok(Some(id)),
        _ => {
            Ok(Some(id).filter(|id| !PLACEHOLDERS.iter().any(|word| id.eq_ignore_ascii_case(word))))
        }
    }
}

/// Numbers texts from 0 in the order in which it first sees them.
#[derive(Debug, Clone, Default)]
pub struct IdTable {
    /// Every id, end to end.
    text: String,
    ends: Vec<usize>,
    keys: HashTable<ProductKey>,
    hasher: RandomState,
}

#[inline]
fn slice<'a>(text: &'a str, ends: &[usize], key: ProductKey) -> &'a [u8] {
    let key = key as usize;
    &text.as_bytes()[if key == 0 { 0 } else { ends[key - 1] }..ends[key]]
}

impl IdTable {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline]
    pub fn id(&self, key: ProductKey) -> &str {
        let key = key as usize;
        &self.text[if key == 0 { 0 } else { self.ends[key - 1] }..self.ends[key]]
    }

    #[inline]
    pub fn key(&self, id: &str) -> Option<ProductKey> {
        let id = id.as_bytes();
        self.keys
            .find(self.hasher.hash_one(id), |&key| slice(&self.text, &self.ends, key) == id)
            .copied()
    }

    #[inline]
    pub fn intern(&mut self, id: &str) -> ProductKey {
        let Self { text, ends, keys, hasher } = self;
        let entry = keys.entry(
            hasher.hash_one(id.as_bytes()),
            |&key| slice(text, ends, key) == id.as_bytes(),
            |&key| hasher.hash_one(slice(text, ends, key)),
        );
        match entry {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                text.push_str(id);
                ends.push(text.len());
                *place.insert(ends.len() as ProductKey - 1).get()
            }
        }
    }

    pub fn reserve(&mut self, more: usize) {
        let Self { text, ends, keys, hasher } = self;
        keys.reserve(more, |&key| hasher.hash_one(slice(text, ends, key)));
        ends.reserve(more);
    }

    /// Every id, in key order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as ProductKey).map(|key| self.id(key))
    }
}
