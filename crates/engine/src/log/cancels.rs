//! Books live cancels with their orders. A cancel enters the log at its own time, and corrections
//! move it. It is traced again whenever one of the orders that could be its own comes or goes, so
//! neither the order of arrival nor a void can leave it in the wrong place.

use std::collections::BTreeSet;

use scoring::{EventType, ProductKey};
use serde::{Deserialize, Serialize};
use store::{
    Connection, codec,
    sales::{self, Lines, Row},
};

use crate::{
    error::Result,
    log::{Effect, Event, OrderLink, Recall, Sale, WHOLE_ORDER, Write, id_hash, trace},
};

/// The low bits of a shopper's key tell the product, so that all of one shopper's are neighbours.
const PRODUCT_BITS: i64 = (1 << 24) - 1;

#[derive(Serialize, Deserialize)]
struct Line {
    #[serde(skip)]
    id: i64,
    #[serde(skip)]
    since: i64,
    /// As it counts.
    event: Event,
    /// Of a cancel, the copies that count in its place.
    bookings: Vec<Event>,
}

/// A commit numbers its lines from here.
pub(super) fn first_line_id(position: i64) -> i64 {
    position << 20
}

fn shopper_key(user: &str, product: ProductKey) -> i64 {
    match id_hash(user) as i64 {
        0 => 0,
        hash => hash & !PRODUCT_BITS | i64::from(product) & PRODUCT_BITS,
    }
}

impl Event {
    fn with(&self, effect: Effect) -> Self {
        Self { id: None, repeat: None, effect, ..self.clone() }
    }

    fn sale(&self) -> Sale {
        Sale {
            product: self.product,
            at: self.at,
            bucket: self.bucket(),
            shopper: id_hash(&self.user),
            order: self.link().id,
            quantity: self.activity.quantity().unwrap_or(1.0),
            price: self.activity.price(),
            is_placed: self.link().placed.is_some(),
        }
    }

    fn booking(&self) -> Self {
        let link = OrderLink { is_booking: true, ..OrderLink::default() };
        Self { order: Some(Box::new(link)), ..self.with(Effect::Restores) }
    }
}

impl Line {
    fn row(&self) -> Row {
        let (Self { id, since, event, .. }, data) = (self, codec::SALE.encode(self));
        let (shopper_key, order_key) =
            (shopper_key(&event.user, event.product), event.link().id as i64);
        Row { id: *id, shopper_key, order_key, since: *since, data }
    }

    fn read(rows: Vec<Row>) -> Result<Vec<Self>> {
        let read =
            |row: Row| Ok(Self { id: row.id, since: row.since, ..codec::SALE.decode(&row.data)? });
        rows.into_iter().map(read).collect()
    }

    /// The corrections that make this cancel count as `bookings`, or with none at its own time.
    fn rebook(&mut self, bookings: Vec<Event>) -> Vec<Event> {
        let counting = |bookings: &[Event], effect| match bookings {
            [] => vec![self.event.with(effect)],
            _ => bookings.iter().map(|booking| booking.with(effect)).collect(),
        };
        if bookings == self.bookings {
            return Vec::new();
        }
        let corrections =
            [counting(&self.bookings, Effect::Voids), counting(&bookings, Effect::Restores)];
        self.bookings = bookings;
        corrections.concat()
    }
}

/// The keys by which lines are related to any of `events`: shopper and product, and order.
fn keys_of<'a>(events: impl Iterator<Item = &'a Event> + Clone) -> [Vec<i64>; 2] {
    let keys = |key: fn(&Event) -> i64| {
        Vec::from_iter(events.clone().map(key).filter(|&key| key != 0).collect::<BTreeSet<_>>())
    };
    [keys(|it| shopper_key(&it.user, it.product)), keys(|it| it.link().id as i64)]
}

async fn related_cancels(connection: &mut Connection, keys: [Vec<i64>; 2]) -> Result<Vec<Line>> {
    Line::read(sales::cancels(connection, &keys[0], &keys[1]).await?)
}

impl Recall {
    async fn related_orders(
        &mut self,
        connection: &mut Connection,
        [shoppers, orders]: [Vec<i64>; 2],
    ) -> Result<Vec<Line>> {
        let keys: Vec<u64> = shoppers.iter().chain(&orders).map(|&key| key as u64).collect();
        let ids = self.orders_with(connection, &keys).await?;
        let mut rows = sales::orders(connection, &ids).await?;
        // An erasure changes a line's key, and leaves the old one in its run.
        rows.retain(|row| {
            shoppers.binary_search(&row.shopper_key).is_ok()
                || orders.binary_search(&row.order_key).is_ok()
        });
        Line::read(rows)
    }

    async fn put_orders(&mut self, connection: &mut Connection, lines: &[Line]) -> Result<()> {
        let rows: Vec<Row> = lines.iter().map(Line::row).collect();
        rows.iter().for_each(|row| self.note_order(row.id, [row.shopper_key, row.order_key]));
        Ok(Lines::Orders.put(connection, rows).await?)
    }
}

/// Takes one line out of `lines` for each of `events`.
fn take_out(lines: &mut Vec<Line>, events: &[Event]) -> Vec<Line> {
    let mut left = foldhash::HashMap::<Vec<u8>, usize>::default();
    events.iter().for_each(|event| *left.entry(codec::SALE.encode(event)).or_default() += 1);
    let is_wanted = |line: &mut Line| {
        let count = left.get_mut(&codec::SALE.encode(&line.event)).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_some()
    };
    if events.is_empty() { Vec::new() } else { lines.extract_if(.., is_wanted).collect() }
}

impl Write<'_> {
    /// The corrections that go with `events`, once they are in this commit.
    pub(super) async fn book_cancels(&mut self, events: &[Event]) -> Result<Vec<Event>> {
        let (since, connection) = (self.now.as_millisecond(), &mut *self.transaction);
        let recall = &mut *self.recall;
        let (mut corrections, mut added, mut removed) = (Vec::new(), Vec::new(), Vec::new());
        let sales = events.iter().filter(|it| it.activity.kind().is_sale() && it.sign() != 0);
        for (id, event) in (first_line_id(self.position)..).zip(sales) {
            let mut line =
                Line { id, since, event: event.with(Effect::Counts), bookings: Vec::new() };
            if let Some((at, hour)) = event.link().placed {
                let booking = vec![Event { at, hour, ..event.booking() }];
                let forth = line.rebook(booking);
                corrections.extend(if event.sign() > 0 { forth } else { line.rebook(Vec::new()) });
                line.bookings.clear();
            }
            match event.sign() {
                _ if event.user.is_empty() && event.link().id == 0 => {}
                1 => added.push(line),
                _ => removed.push(line.event),
            }
        }
        let is_order = |event: &Event| event.activity.kind() == EventType::Order;
        let changed = added.iter().map(|line| &line.event).chain(&removed);
        let mut cancels = related_cancels(connection, keys_of(changed)).await?;

        let keys = keys_of(removed.iter().filter(|it| is_order(it)));
        let mut orders = recall.related_orders(connection, keys).await?;
        let gone: Vec<_> = take_out(&mut orders, &removed).iter().map(|line| line.id).collect();
        Lines::Orders.delete(connection, &gone).await?;
        let mut gone = take_out(&mut cancels, &removed);
        gone.iter_mut().for_each(|line| corrections.extend(line.rebook(Vec::new())));
        Lines::Cancels
            .delete(connection, &gone.iter().map(|line| line.id).collect::<Vec<_>>())
            .await?;

        cancels.extend(added.extract_if(.., |line| !is_order(&line.event)));
        recall.put_orders(connection, &added).await?;
        let keys = keys_of(cancels.iter().map(|line| &line.event));
        let orders = recall.related_orders(connection, keys).await?;
        let sales = |lines: &[Line]| lines.iter().map(|line| line.event.sale()).collect::<Vec<_>>();
        let (traced, mut rows) = (trace(&sales(&orders), &sales(&cancels)), Vec::new());
        for (mut cancel, bookings) in cancels.into_iter().zip(traced) {
            cancel.since =
                bookings.iter().map(|it| orders[it.0].since).fold(cancel.since, i64::min);
            let book =
                |(place, activity): (usize, _)| Event { activity, ..orders[place].event.booking() };
            let moves = cancel.rebook(bookings.into_iter().map(book).collect());
            if !moves.is_empty() || cancel.id >= first_line_id(self.position) {
                rows.push(cancel.row());
            }
            corrections.extend(moves);
        }
        Lines::Cancels.put(connection, rows).await?;
        corrections.retain(|correction| correction.product != WHOLE_ORDER);
        Ok(corrections)
    }

    /// Gives a shopper's orders and cancels up to `position` another id. Returns whether any order
    /// was among them.
    pub(super) async fn rename_lines(
        &mut self,
        user_id: &str,
        stand_in: &str,
        position: i64,
    ) -> Result<bool> {
        let (first, connection) = (shopper_key(user_id, 0), &mut *self.transaction);
        let last = first | PRODUCT_BITS;
        let ids = self.recall.orders_between(connection, first as u64..=last as u64).await?;
        let mut orders = Line::read(sales::orders(connection, &ids).await?)?;
        orders.retain(|line| line.event.user == user_id && line.id < first_line_id(position + 1));
        let mut cancels = Line::read(sales::cancels_between(connection, first..=last).await?)?;
        cancels
            .extend(related_cancels(connection, keys_of(orders.iter().map(|it| &it.event))).await?);
        cancels.sort_by_key(|line| line.id);
        cancels.dedup_by_key(|line| line.id);
        for Line { id, event, bookings, .. } in orders.iter_mut().chain(&mut cancels) {
            let is_earlier = *id < first_line_id(position + 1);
            let events = bookings.iter_mut().chain(is_earlier.then_some(event));
            events.filter(|it| it.user == user_id).for_each(|it| it.user = stand_in.into());
        }
        Lines::Cancels.put(connection, cancels.iter().map(Line::row).collect()).await?;
        self.recall.put_orders(connection, &orders).await?;
        Ok(!orders.is_empty())
    }
}
