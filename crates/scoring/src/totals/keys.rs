//! Ascending lists of product keys: joining them, searching them, and their stored form.

use serde::{Deserialize, Deserializer, Serializer};

use crate::products::{ProductKey, ones};

/// Several lists joined.
pub(super) struct Union {
    pub keys: Vec<ProductKey>,
    /// A bit for each possible key, 64 at a time, with how many are set before them. It is left
    /// empty where keys are so sparse that sorting them is quicker.
    words: Vec<(u64, u32)>,
}

impl Union {
    pub fn of(lists: &[&[ProductKey]]) -> Self {
        let last = lists.iter().filter_map(|list| list.last()).max();
        let length = last.map_or(0, |&last| last as usize / 64 + 1);
        if length > 4 * lists.iter().map(|list| list.len()).sum::<usize>() {
            let mut keys = lists.concat();
            // The stable sort finds the sorted runs and merges them.
            keys.sort();
            keys.dedup();
            keys.shrink_to_fit();
            return Self { keys, words: Vec::new() };
        }
        let mut words = vec![(0_u64, 0); length];
        for &key in lists.iter().copied().flatten() {
            words[key as usize / 64].0 |= 1 << (key % 64);
        }
        let mut count = 0;
        for (bits, before) in &mut words {
            (*before, count) = (count, count + bits.count_ones());
        }
        let mut keys = Vec::with_capacity(count as usize);
        for (word, &(bits, _)) in (0..).zip(&words) {
            keys.extend(ones(bits).map(|at| word * 64 + at as u32));
        }
        Self { keys, words }
    }

    /// The place in the union of each key of one of its lists.
    pub fn rows(&self, list: &[ProductKey]) -> Vec<u32> {
        if self.words.is_empty() {
            let mut row = 0;
            let find = |&key| {
                row = seek(&self.keys, row, key);
                row as u32
            };
            return list.iter().map(find).collect();
        }
        let count_below = |&key: &ProductKey| {
            let (bits, before) = self.words[key as usize / 64];
            before + (bits & ((1 << (key % 64)) - 1)).count_ones()
        };
        list.iter().map(count_below).collect()
    }
}

/// The first place at or after `from` whose key is not below `key`; quick when it is near.
#[inline]
pub(crate) fn seek(keys: &[ProductKey], mut from: usize, key: ProductKey) -> usize {
    let mut step = 8;
    while keys.get(from + step).is_some_and(|&ahead| ahead < key) {
        from += step;
        step *= 2;
    }
    from + keys[from..keys.len().min(from + step)].partition_point(|&other| other < key)
}

pub(super) fn write_gaps<S: Serializer>(
    keys: &[ProductKey],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut last = 0;
    serializer.collect_seq(keys.iter().map(|&key| key - std::mem::replace(&mut last, key)))
}

pub(super) fn read_gaps<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<ProductKey>, D::Error> {
    let mut keys = Vec::<ProductKey>::deserialize(deserializer)?;
    let mut last = 0_u32;
    for key in &mut keys {
        last = last.wrapping_add(*key);
        *key = last;
    }
    Ok(keys)
}
