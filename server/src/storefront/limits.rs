//! How much one address may send. `docs/storefront.md` has the table.

use std::{
    hash::{BuildHasher, Hash, RandomState},
    num::{NonZeroU32, NonZeroUsize},
    time::{Duration, Instant},
};

use engine::{DropReason, Tracked};
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use lru::LruCache;
use parking_lot::Mutex;

use super::Address;

const DAY: Duration = Duration::from_hours(24);
/// Each limit remembers this many of whatever it is kept for, and forgets the longest unused.
const REMEMBERED: NonZeroUsize = NonZeroUsize::new(250_000).unwrap();

pub struct Limits {
    requests: Limit,
    events: Limit,
    new_shoppers: Limit,
    /// Events of one type on one product. This is what bounds an address's part in a score.
    product_events: Limit,
    /// When an address was last charged for each shopper.
    shoppers: Mutex<LruCache<u64, Instant>>,
    hasher: RandomState,
}

struct Limit {
    quota: Quota,
    limiters: Mutex<LruCache<u64, DefaultDirectRateLimiter>>,
    hasher: RandomState,
}

impl Limit {
    /// So many at once, and as many again in each `period`.
    fn new(count: u32, period: Duration, factor: NonZeroU32) -> Self {
        let count =
            factor.saturating_mul(NonZeroU32::new(count).expect("a limit allows something"));
        let step = (period / count.get()).max(Duration::from_nanos(1));
        Self {
            quota: Quota::with_period(step).expect("it is above zero").allow_burst(count),
            limiters: Mutex::new(LruCache::sparse(REMEMBERED)),
            hasher: RandomState::new(),
        }
    }

    fn take(&self, whose: impl Hash, refusal: DropReason) -> Result<(), DropReason> {
        let (key, mut limiters) = (self.hasher.hash_one(whose), self.limiters.lock());
        limiters.get_or_insert(key, || RateLimiter::direct(self.quota)).check().map_err(|_| refusal)
    }
}

impl Limits {
    pub fn new(factor: NonZeroU32) -> Self {
        Self {
            requests: Limit::new(300, Duration::from_secs(30), factor),
            events: Limit::new(1200, Duration::from_mins(2), factor),
            new_shoppers: Limit::new(100, DAY, factor),
            product_events: Limit::new(5, DAY, factor),
            shoppers: Mutex::new(LruCache::sparse(REMEMBERED)),
            hasher: RandomState::new(),
        }
    }

    pub fn admit_request(&self, address: Address, key_name: &str) -> Result<(), DropReason> {
        self.requests.take((address, key_name), DropReason::Rate)
    }

    pub fn admit_event(
        &self,
        address: Address,
        key_name: &str,
        event: Tracked,
    ) -> Result<(), DropReason> {
        self.events.take((address, key_name), DropReason::Rate)?;
        if !event.user.is_empty() {
            let (shopper, mut shoppers) =
                (self.hasher.hash_one((address, event.user)), self.shoppers.lock());
            if shoppers.get(&shopper).is_none_or(|charged| charged.elapsed() > DAY) {
                self.new_shoppers.take(address, DropReason::Shoppers)?;
                shoppers.put(shopper, Instant::now());
            }
        }
        match event.kind.signal() {
            Some(_) => self
                .product_events
                .take((address, event.product, event.kind), DropReason::ProductLimit),
            None => Ok(()),
        }
    }
}
