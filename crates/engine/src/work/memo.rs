//! Keeps computed values within a memory budget, and computes each only once at a time.

use std::{
    hash::{Hash, Hasher},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use futures::future::BoxFuture;
use lru::LruCache;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::error::Result;

/// A number that this process has not used before, to mark one version of some data.
pub(crate) fn new_stamp() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// One stamp for several.
pub(crate) fn stamp_of(parts: impl Hash) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

/// A key holds one version of its value, so live data replaces itself instead of filling the budget.
pub(crate) struct Memo<K, V> {
    inner: Mutex<Inner<K, V>>,
    bytes_of: fn(&V) -> usize,
}

struct Inner<K, V> {
    slots: LruCache<K, Slot<V>>,
    bytes: usize,
}

struct Slot<V> {
    stamp: u64,
    bytes: usize,
    value: Arc<OnceCell<Arc<V>>>,
}

/// What a slot costs beyond its value, so that even empty values are limited in number.
const SLOT_BYTES: usize = 512;

impl<K: Hash + Eq, V> Inner<K, V> {
    fn put(&mut self, key: K, slot: Slot<V>) {
        self.bytes += slot.bytes;
        self.bytes -= self.slots.put(key, slot).map_or(0, |old| old.bytes);
    }

    fn shrink_to(&mut self, budget: usize) {
        while self.bytes > budget
            && let Some((_, oldest)) = self.slots.pop_lru()
        {
            self.bytes -= oldest.bytes;
        }
    }
}

impl<K: Hash + Eq + Clone, V> Memo<K, V> {
    pub fn new(bytes_of: fn(&V) -> usize) -> Self {
        Self { inner: Mutex::new(Inner { slots: LruCache::unbounded(), bytes: 0 }), bytes_of }
    }

    /// The value for `key` at `stamp`. The least recently used values go when over `budget` bytes.
    pub fn get<'a>(
        &'a self,
        key: K,
        stamp: u64,
        budget: usize,
        make: impl Future<Output = Result<V>> + Send + 'a,
    ) -> impl Future<Output = Result<Arc<V>>> + 'a {
        // Memos nest, and unboxed their futures would multiply in size until a stack overflows.
        self.get_boxed(key, stamp, budget, Box::pin(make))
    }

    /// The value for `key` at `stamp`, if it is ready.
    pub fn known(&self, key: &K, stamp: u64) -> Option<Arc<V>> {
        self.inner.lock().slots.get(key).filter(|slot| slot.stamp == stamp)?.value.get().cloned()
    }

    /// Replaces whatever `key` holds.
    pub fn put(&self, key: K, stamp: u64, budget: usize, value: V) {
        let (size, inner) = ((self.bytes_of)(&value), &mut *self.inner.lock());
        let value = Arc::new(OnceCell::from(Arc::new(value)));
        inner.put(key, Slot { stamp, bytes: SLOT_BYTES + size, value });
        inner.shrink_to(budget);
    }

    async fn get_boxed(
        &self,
        key: K,
        stamp: u64,
        budget: usize,
        make: BoxFuture<'_, Result<V>>,
    ) -> Result<Arc<V>> {
        let cell = {
            let inner = &mut *self.inner.lock();
            match inner.slots.get(&key).filter(|slot| slot.stamp == stamp) {
                Some(slot) => slot.value.clone(),
                None => {
                    let value = Arc::new(OnceCell::new());
                    inner.put(key.clone(), Slot { stamp, bytes: SLOT_BYTES, value: value.clone() });
                    value
                }
            }
        };
        let make_and_weigh = || async {
            let value = Arc::new(make.await?);
            let inner = &mut *self.inner.lock();
            let own = inner.slots.peek_mut(&key).filter(|slot| Arc::ptr_eq(&slot.value, &cell));
            if let Some(slot) = own {
                let size = (self.bytes_of)(&value);
                slot.bytes += size;
                inner.bytes += size;
            }
            inner.shrink_to(budget);
            Ok(value)
        };
        cell.get_or_try_init(make_and_weigh).await.cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn keeps_the_newest_version_of_what_fits() {
        let memo = Memo::new(|_: &u8| 10_000);
        let get = async |key, stamp, made| {
            *memo.get(key, stamp, 25_000, async { Ok(made) }).await.unwrap()
        };
        assert_eq!([get('a', 1, 1).await, get('a', 1, 2).await, get('a', 2, 3).await], [1, 1, 3]);
        assert_eq!([get('b', 1, 4).await, get('a', 2, 5).await, get('c', 1, 6).await], [4, 3, 6]);
        assert_eq!([get('a', 2, 7).await, get('b', 1, 8).await], [3, 8]);
    }
}
