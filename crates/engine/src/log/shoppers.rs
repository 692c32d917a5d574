//! Compares a set of events with each other, as those of one file are: finds each shopper's
//! repeats, and each cancel's order. Their order makes no difference.

use std::collections::BTreeMap;

use rayon::prelude::*;
use scoring::{Activity, Audience, Day, EventType, Metric, ProductKey, SignalName};

use crate::log::{Bucket, Repeat, Sale, Tally, WHOLE_ORDER, trace};

/// What is known of an event beyond its product and activity.
#[derive(Debug, Clone, Copy)]
pub struct Circumstances {
    pub bucket: Bucket,
    /// In any unit, as long as all have the same.
    pub at: i64,
    /// Both are an [`id_hash`](crate::id_hash).
    pub shopper: u64,
    pub order: u64,
    /// Of a cancel, where its order was placed.
    pub ordered_in: Option<Bucket>,
}

#[derive(Debug)]
pub struct Shoppers {
    kinds: Vec<EventType>,
    seen: BTreeMap<Day, Vec<Sighting>>,
    orders: Vec<Sale>,
    cancels: Vec<Sale>,
}

#[derive(Debug, Clone, Copy)]
struct Sighting {
    shopper: u64,
    product: ProductKey,
    /// Its place in `kinds`.
    kind: u8,
    /// 24 for none.
    hour: u8,
    audience: u8,
}

impl Shoppers {
    /// For a shop with these signals of its own.
    pub fn new(own: &[SignalName]) -> Self {
        let kinds = EventType::all(own).collect();
        Self { kinds, seen: BTreeMap::new(), orders: Vec::new(), cancels: Vec::new() }
    }

    /// Counts an event in `tally`, as far as it can before [`Self::settle`].
    #[inline(always)]
    pub fn record(
        &mut self,
        tally: &mut Tally,
        product: ProductKey,
        activity: Activity,
        Circumstances { bucket, at, shopper, order, ordered_in }: Circumstances,
    ) {
        let kind = activity.kind();
        if kind != EventType::Cancel {
            tally.builder(bucket).record(product, activity);
        }
        if let Some(quantity) = activity.quantity() {
            let (price, is_placed) = (activity.price(), ordered_in.is_some());
            let bucket = ordered_in.filter(|_| kind == EventType::Cancel).unwrap_or(bucket);
            let sale = Sale { product, at, bucket, shopper, order, quantity, price, is_placed };
            match kind {
                EventType::Cancel => self.cancels.push(sale),
                _ if shopper | order != 0 => self.orders.push(sale),
                _ => {}
            }
        }
        if shopper != 0
            && kind.repeats().is_some()
            && let Some(kind) = self.kinds.iter().position(|known| *known == kind)
        {
            let (hour, audience) = (bucket.hour.unwrap_or(24), bucket.audience.code());
            let sighting = Sighting { shopper, product, kind: kind as u8, hour, audience };
            self.seen.entry(bucket.day).or_default().push(sighting);
        }
    }

    /// Takes in the events of another for the same signals.
    pub fn append(&mut self, mut other: Self) {
        other
            .seen
            .into_iter()
            .for_each(|(day, seen)| self.seen.entry(day).or_default().extend(seen));
        self.orders.append(&mut other.orders);
        self.cancels.append(&mut other.cancels);
    }

    /// Gives `take` the rest of the totals, in parts: the cancels, then the repeats of a few days each.
    pub fn settle(self, mut take: impl FnMut(Tally)) {
        let Self { kinds, seen, orders, cancels } = self;
        let mut tally = Tally::default();
        for (cancel, bookings) in cancels.iter().zip(trace(&orders, &cancels)) {
            let mut book = |sale: &Sale, activity, is_traced: bool| {
                let builder = tally.builder(sale.bucket);
                builder.record(sale.product, activity);
                builder.add(sale.product, Metric::TRACED_CANCELS, is_traced.into());
            };
            bookings.iter().for_each(|&(place, activity)| book(&orders[place], activity, true));
            if bookings.is_empty() && cancel.product != WHOLE_ORDER {
                let own = cancel.cancel(cancel.quantity, None);
                own.into_iter().for_each(|activity| book(cancel, activity, cancel.is_placed));
            }
        }
        drop(orders);
        take(tally);
        let mut days = seen.into_iter().peekable();
        while days.peek().is_some() {
            let some: Vec<_> = days.by_ref().take(2 * rayon::current_num_threads()).collect();
            let tallies = some.into_par_iter().map(|(day, seen)| repeats(&kinds, day, seen));
            take(tallies.reduce(Tally::default, Tally::joined));
        }
    }
}

fn repeats(kinds: &[EventType], day: Day, mut seen: Vec<Sighting>) -> Tally {
    let group = |it: &Sighting| {
        u128::from(it.product) << 72 | u128::from(it.shopper) << 8 | u128::from(it.kind)
    };
    seen.sort_unstable_by_key(group);
    let (mut tally, mut earlier) = (Tally::default(), Vec::new());
    for alike in seen.chunk_by(|a, b| group(a) == group(b)) {
        earlier.clear();
        for &Sighting { product, kind, hour, audience, .. } in alike {
            let hour = Some(hour).filter(|&hour| hour < 24);
            let bucket = Bucket { day, hour, audience: Audience::from_code(audience) };
            let repeat = Repeat::among(bucket, earlier.iter().copied());
            tally.record_shopper(product, bucket, kinds[usize::from(kind)], repeat, 1);
            if !earlier.contains(&bucket) {
                earlier.push(bucket);
            }
        }
    }
    tally
}
