//! Finds the order that a cancel belongs to. Files and live events both come through here.

use foldhash::HashMap;
use scoring::{Activity, EventType, ProductKey};

use crate::log::Bucket;

/// The product of a cancel that names only its order.
pub const WHOLE_ORDER: ProductKey = ProductKey::MAX;

/// What stands for a shopper's or an order's id; 0 for none.
#[inline]
pub fn id_hash(id: &str) -> u64 {
    if id.is_empty() { 0 } else { xxhash_rust::xxh3::xxh3_64(id.as_bytes()).max(1) }
}

/// An order line or a cancel.
#[derive(Debug, Clone, Copy)]
pub struct Sale {
    pub product: ProductKey,
    /// In any unit, as long as all have the same.
    pub at: i64,
    pub bucket: Bucket,
    /// Both are an [`id_hash`].
    pub shopper: u64,
    pub order: u64,
    pub quantity: f64,
    pub price: Option<f64>,
    /// Whether it is a cancel that says itself when its order was placed.
    pub is_placed: bool,
}

/// A cancel, or a part of one, that counts with the order at this place.
pub(crate) type Booking = (usize, Activity);

impl Sale {
    pub(crate) fn cancel(&self, quantity: f64, price: Option<f64>) -> Option<Activity> {
        Activity::new(EventType::Cancel, price.or(self.price), Some(quantity)).ok()?
    }

    /// Later ones come last, and no tie depends on the order of arrival.
    fn order_in_time(&self) -> impl Ord + use<> {
        (self.at, self.bucket, self.price.map(f64::to_bits), self.quantity.to_bits())
    }
}

/// Where each of `cancels` is booked. A cancel with no booking stays where it is.
pub(crate) fn trace(orders: &[Sale], cancels: &[Sale]) -> Vec<Vec<Booking>> {
    let mut by_order = HashMap::<u64, Vec<usize>>::default();
    let mut by_shopper = HashMap::<(u64, ProductKey), Vec<usize>>::default();
    let mut cancelled = HashMap::<(u64, ProductKey), f64>::default();
    for cancel in cancels {
        if cancel.order != 0 {
            by_order.entry(cancel.order).or_default();
            *cancelled.entry((cancel.order, cancel.product)).or_default() += cancel.quantity;
        }
        if cancel.shopper != 0 {
            by_shopper.entry((cancel.shopper, cancel.product)).or_default();
        }
    }
    for (place, order) in orders.iter().enumerate() {
        by_order.get_mut(&order.order).into_iter().for_each(|lines| lines.push(place));
        let theirs = by_shopper.get_mut(&(order.shopper, order.product));
        theirs.into_iter().for_each(|lines| lines.push(place));
    }
    for lines in by_order.values_mut().chain(by_shopper.values_mut()) {
        lines.sort_by_key(|&place| orders[place].order_in_time());
    }

    let mut emptied = foldhash::HashSet::default();
    let bookings = |cancel: &Sale| -> Option<Vec<Booking>> {
        let lines = by_order.get(&cancel.order).map_or(&[][..], Vec::as_slice);
        if cancel.product == WHOLE_ORDER {
            let what_is_left = |&place: &usize| {
                let line = &orders[place];
                let gone = cancelled.entry((line.order, line.product)).or_default();
                let left = line.quantity - *gone;
                *gone = (-left).max(0.0);
                Some((place, line.cancel(Some(left).filter(|&left| left > 1e-6)?, None)?))
            };
            return emptied
                .insert(cancel.order)
                .then(|| lines.iter().filter_map(what_is_left).collect());
        }
        let latest_of_shopper = || {
            let lines = by_shopper.get(&(cancel.shopper, cancel.product))?;
            lines[..lines.partition_point(|&place| orders[place].at <= cancel.at)].last()
        };
        let named = lines.iter().rfind(|&&place| orders[place].product == cancel.product);
        let &place = named.or_else(latest_of_shopper).filter(|_| !cancel.is_placed)?;
        Some(vec![(place, orders[place].cancel(cancel.quantity, cancel.price)?)])
    };
    cancels.iter().map(bookings).map(Option::unwrap_or_default).collect()
}
