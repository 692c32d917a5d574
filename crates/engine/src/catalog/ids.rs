//! Product ids, and the dense keys that stand for them.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::{HashTable, hash_table::Entry};
use scoring::ProductKey;

use crate::error::Result;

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
    keys: HashTable<Known>,
    hasher: RandomState,
}

/// Holds a short id itself, so that finding it touches no other memory.
#[derive(Debug, Clone, Copy)]
struct Known {
    outline: Outline,
    key: ProductKey,
}

/// An id's length and its last bytes, which for an id shorter than this array is all of it.
type Outline = [u8; 12];

#[inline]
fn outline(id: &str) -> Outline {
    let mut outline = Outline::default();
    outline[0] = id.len().min(255) as u8;
    outline[1..].iter_mut().zip(id.bytes().rev()).for_each(|(place, byte)| *place = byte);
    outline
}

#[inline]
fn slice<'a>(text: &'a str, ends: &[usize], key: ProductKey) -> &'a str {
    let key = key as usize;
    &text[if key == 0 { 0 } else { ends[key - 1] }..ends[key]]
}

/// Tells whether an entry of the table is that of `id`.
#[inline]
fn matcher(text: &str, ends: &[usize], id: &str) -> impl Fn(&Known) -> bool {
    let wanted = outline(id);
    move |known| {
        known.outline == wanted && (id.len() < wanted.len() || slice(text, ends, known.key) == id)
    }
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
        slice(&self.text, &self.ends, key)
    }

    #[inline]
    pub fn key(&self, id: &str) -> Option<ProductKey> {
        self.keys
            .find(self.hasher.hash_one(id), matcher(&self.text, &self.ends, id))
            .map(|known| known.key)
    }

    #[inline]
    pub fn intern(&mut self, id: &str) -> ProductKey {
        let Self { text, ends, keys, hasher } = self;
        let rehash = |known: &Known| hasher.hash_one(slice(text, ends, known.key));
        match keys.entry(hasher.hash_one(id), matcher(text, ends, id), rehash) {
            Entry::Occupied(known) => known.get().key,
            Entry::Vacant(place) => {
                let key = ends.len() as ProductKey;
                place.insert(Known { outline: outline(id), key });
                text.push_str(id);
                ends.push(text.len());
                key
            }
        }
    }

    pub fn reserve(&mut self, more: usize) {
        let Self { text, ends, keys, hasher } = self;
        keys.reserve(more, |known| hasher.hash_one(slice(text, ends, known.key)));
        ends.reserve(more);
    }

    /// Every id, in key order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as ProductKey).map(|key| self.id(key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_that_differ_anywhere_get_keys_of_their_own() {
        let tails = (0..14).chain([254, 255, 300]).map(|length| "\0".repeat(length));
        let ids: Vec<String> =
            tails.flat_map(|tail| (0..500).map(move |head| format!("{head}{tail}"))).collect();
        let mut table = IdTable::default();
        for (key, id) in (0..).zip(&ids) {
            assert_eq!((table.key(id), table.intern(id)), (None, key));
        }
        for (key, id) in (0..).zip(&ids) {
            assert_eq!(
                (table.key(id), table.intern(id), table.id(key)),
                (Some(key), key, id.as_str())
            );
        }
    }
}
