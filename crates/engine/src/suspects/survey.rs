//! Gathers what the patterns are judged on: recent live events, and what is usual.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use scoring::{EventType, Grain, Hour, Metric, ProductKey, Signal, Window};

use crate::{
    error::Result,
    log::{Bucket, Engine, Event, Snapshot, id_hash},
};

/// Days or hours that count less than this in a board are not read.
const LEAST_FACTOR: f64 = 0.009;
/// Nor are those before about this many events.
const MOST_EVENTS: i64 = 5_000_000;
/// What is usual is judged on so many days before those.
const USUAL_DAYS: i32 = 14;

pub(super) struct Survey {
    pub since: Timestamp,
    pub events: usize,
    /// The events of each top product and its variants.
    pub of_product: HashMap<ProductKey, Vec<Event>>,
    /// By [`id_hash`].
    pub shoppers: HashMap<u64, Shopper>,
    /// The whole shop's, in each hour that was read.
    pub hours: BTreeMap<Hour, Traffic>,
    /// The whole shop's and each top product's, on each earlier day that had any.
    pub earlier: Vec<(Traffic, HashMap<ProductKey, Traffic>)>,
}

pub(super) struct Shopper {
    pub first_seen: i64,
    pub buys: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Traffic {
    /// Views, likes and the shop's own signals.
    pub looks: f64,
    /// Carts and orders.
    pub buys: f64,
}

impl Traffic {
    pub fn add(&mut self, signal: Signal, events: f64) {
        match signal {
            Signal::Cart | Signal::Order => self.buys += events,
            _ => self.looks += events,
        }
    }

    pub fn count(&mut self, event: &Event) {
        let kind = event.activity.kind();
        kind.signal()
            .filter(|&it| EventType::of(it) == kind)
            .into_iter()
            .for_each(|it| self.add(it, 1.0));
    }

    pub fn plus(self, other: Self) -> Self {
        Self { looks: self.looks + other.looks, buys: self.buys + other.buys }
    }
}

impl Engine {
    pub(super) async fn survey(
        &self,
        snapshot: &Snapshot,
        window: &Window,
        top: &[ProductKey],
    ) -> Result<Survey> {
        let hours_of = |index: i32| match window.grain {
            Grain::Day => index * 24..index * 24 + 24,
            Grain::Hour => index..index + 1,
        };
        let indexes = window.indexes().filter(|&index| window.factor(index) >= LEAST_FACTOR);
        let (end, mut events) = (Hour(hours_of(window.end).end), 0);
        let within_limit = indexes.flat_map(hours_of).rev().take_while(|&hour| {
            let has_room = events < MOST_EVENTS;
            events += snapshot.summary(Bucket::of_hour(Hour(hour))).events.sum();
            has_room
        });
        let (start, zone) = (within_limit.last().map_or(end, Hour), self.zone());
        let mut survey = Survey {
            since: zone.start_of(start),
            events: 0,
            of_product: top.iter().map(|&product| (product, Vec::new())).collect(),
            shoppers: HashMap::default(),
            hours: BTreeMap::new(),
            earlier: Vec::new(),
        };
        let families = &snapshot.catalog.products().families;
        self.scan_events(survey.since, zone.start_of(end), |event| {
            let Some(signal) = event.activity.kind().signal() else { return };
            survey.events += 1;
            survey.hours.entry(event.hour).or_default().count(&event);
            let new = Shopper { first_seen: event.at, buys: false };
            let shopper = survey.shoppers.entry(id_hash(&event.user)).or_insert(new);
            shopper.first_seen = shopper.first_seen.min(event.at);
            shopper.buys |= matches!(signal, Signal::Cart | Signal::Order);
            let parent = families.parent(event.product);
            if let Some(events) = survey.of_product.get_mut(&parent)
                && (parent == event.product || !families.hidden.contains(event.product))
            {
                events.push(event);
            }
        })
        .await?;

        for day in (start.day() - USUAL_DAYS).through(start.day() - 1) {
            let Some(block) = self.block(snapshot, Bucket::of_day(day)).await? else { continue };
            let (mut shop, mut of_product) = (Traffic::default(), HashMap::<_, Traffic>::default());
            for (signal, &events) in snapshot.summary(Bucket::of_day(day)).events.iter() {
                shop.add(signal, events as f64);
                let counter: Metric = signal.total(scoring::Total::Events);
                for &product in top {
                    let events = families.members(product).map(|it| block.get(it, counter) as f64);
                    of_product.entry(product).or_default().add(signal, events.sum());
                }
            }
            survey.earlier.push((shop, of_product));
        }
        Ok(survey)
    }
}
