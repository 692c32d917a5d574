//! Counts what browsers and Segment send, and why some of it is dropped, for every instance to show.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use jiff::Timestamp;
use parking_lot::Mutex;
use store::arrivals::{self, Count, Heading};
use tokio_util::sync::CancellationToken;

use crate::{error::Result, log::Engine};

/// The counts of this many days are kept, today included.
const ARRIVAL_DAYS: i32 = 7;
const SAVE_EVERY: Duration = Duration::from_secs(1);
const EXAMPLE_CHARS: usize = 120;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    Storefront,
    Segment,
}

impl Sender {
    pub fn name(self) -> &'static str {
        match self {
            Self::Storefront => "storefront",
            Self::Segment => "segment",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum DropReason {
    #[error("this key does not list the site that the request came from")]
    Origin,
    #[error("it came from a crawler")]
    Crawler,
    #[error("orders and cancels must come from the shop's server")]
    Sale,
    #[error("the product is not in the catalog")]
    UnknownProduct,
    #[error("this address is sending too fast")]
    Rate,
    #[error("this address has named too many shoppers")]
    Shoppers,
    #[error("this address has sent too many such events of this product")]
    ProductLimit,
    #[error("it could not be read")]
    Invalid,
    #[error("it was sent before")]
    Duplicate,
    #[error("it is about something that does not rank")]
    OtherEvent,
}

impl DropReason {
    pub const ALL: [Self; 10] = [
        Self::Origin,
        Self::Crawler,
        Self::Sale,
        Self::UnknownProduct,
        Self::Rate,
        Self::Shoppers,
        Self::ProductLimit,
        Self::Invalid,
        Self::Duplicate,
        Self::OtherEvent,
    ];

    /// As it is stored, and in metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Origin => "origin",
            Self::Crawler => "crawler",
            Self::Sale => "sale",
            Self::UnknownProduct => "unknown_product",
            Self::Rate => "rate",
            Self::Shoppers => "shoppers",
            Self::ProductLimit => "product_limit",
            Self::Invalid => "invalid",
            Self::Duplicate => "duplicate",
            Self::OtherEvent => "other_event",
        }
    }
}

/// The events of one sender that were taken as one type, or dropped for one reason.
#[derive(Debug, Clone, PartialEq)]
pub struct Arrived {
    pub outcome: Result<String, DropReason>,
    pub today: i64,
    /// Over the last seven days.
    pub in_all: i64,
    pub last_at: Timestamp,
    pub example: String,
}

/// The counts that this process has yet to save. Clones share them.
#[derive(Clone)]
pub struct Arrivals {
    engine: Engine,
    unsaved: Arc<Mutex<BTreeMap<Heading, Count>>>,
}

impl Arrivals {
    pub fn new(engine: Engine) -> Self {
        Self { engine, unsaved: Arc::default() }
    }

    /// `outcome` is the type that they were taken as, or why they were dropped.
    pub fn note(
        &self,
        sender: Sender,
        outcome: Result<&str, DropReason>,
        events: usize,
        example: &str,
    ) {
        if events == 0 {
            return;
        }
        let heading = Heading {
            day: self.engine.today().0,
            source: sender.name().to_owned(),
            is_dropped: outcome.is_err(),
            what: outcome.unwrap_or_else(|reason| reason.name()).to_owned(),
        };
        let mut unsaved = self.unsaved.lock();
        let count = unsaved.entry(heading).or_default();
        count.events += events as i64;
        count.last_at = self.engine.clock.now();
        count.example = example.chars().filter(|it| !it.is_control()).take(EXAMPLE_CHARS).collect();
    }

    pub async fn keep_saving(self, stop: CancellationToken) {
        while !stop.is_cancelled() {
            stop.run_until_cancelled(tokio::time::sleep(SAVE_EVERY)).await;
            let counts = Vec::from_iter(std::mem::take(&mut *self.unsaved.lock()));
            if counts.is_empty() {
                continue;
            }
            if arrivals::add(&self.engine.store, counts.clone(), self.first_day()).await.is_err() {
                let mut unsaved = self.unsaved.lock();
                for (heading, count) in counts {
                    unsaved
                        .entry(heading)
                        .and_modify(|it| it.events += count.events)
                        .or_insert(count);
                }
            }
        }
    }

    /// What all instances have saved of a sender: what was taken, and then what was dropped.
    pub async fn of(&self, sender: Sender) -> Result<Vec<Arrived>> {
        let (today, mut all) = (self.engine.today().0, BTreeMap::<_, Arrived>::new());
        let rows = arrivals::since(&self.engine.store, self.first_day()).await?;
        for (heading, count) in rows.into_iter().filter(|(it, _)| it.source == sender.name()) {
            let reason = DropReason::ALL.into_iter().find(|it| it.name() == heading.what);
            let outcome =
                reason.filter(|_| heading.is_dropped).map_or(Ok(heading.what.clone()), Err);
            let key = (heading.is_dropped, heading.what);
            let (before_today, before) = all.get(&key).map_or((0, 0), |it| (it.today, it.in_all));
            let arrived = Arrived {
                outcome,
                today: before_today + if heading.day == today { count.events } else { 0 },
                in_all: before + count.events,
                last_at: count.last_at,
                example: count.example,
            };
            all.insert(key, arrived);
        }
        Ok(all.into_values().collect())
    }

    fn first_day(&self) -> i32 {
        self.engine.today().0 - (ARRIVAL_DAYS - 1)
    }
}
