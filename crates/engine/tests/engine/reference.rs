//! Random traffic, and the boards that a naive reading of the rules gives for it.
#![allow(dead_code, reason = "each test target uses a part of this")]

#[path = "../../../scoring/tests/scoring/shop.rs"]
pub mod shop;

use std::collections::{BTreeMap, BTreeSet};

use engine::Zone;
use jiff::{SignedDuration, Timestamp};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use scoring::{Audience, EventType, Formula, Moment};
use serde_json::{Value, json};

pub fn share() -> scoring::SignalName {
    shop::share()
}

pub type Scores = Vec<(String, f64)>;

/// An event as a shop sends it. Product ids are numbers in decimal.
#[derive(Debug, Clone)]
pub struct Sent {
    pub id: Option<String>,
    pub product: u32,
    pub kind: EventType,
    pub at: Timestamp,
    pub price: Option<f64>,
    pub quantity: f64,
    pub user: String,
    pub order: Option<u32>,
    pub ordered_at: Option<Timestamp>,
    pub audience: Audience,
}

/// The product of a cancel that names only its order.
pub const WHOLE: u32 = u32::MAX;

impl Sent {
    pub fn view(product: u32, at: Timestamp) -> Self {
        Self {
            id: None,
            product,
            kind: EventType::View,
            at,
            price: None,
            quantity: 1.0,
            user: String::new(),
            order: None,
            ordered_at: None,
            audience: Audience::ALL,
        }
    }

    pub fn json(&self) -> Value {
        json!({
            "event_id": self.id, "type": self.kind, "timestamp": self.at,
            "product_id": Some(self.product).filter(|&it| it != WHOLE),
            "order_id": self.order, "ordered_at": self.ordered_at,
            "gender": self.audience.gender, "age": self.audience.age,
            "price": self.price, "quantity": self.quantity, "user_id": self.user,
        })
    }
}

pub fn as_json(events: &[Sent]) -> Value {
    events.iter().map(Sent::json).collect()
}

/// `count` events with ids on `products` products, from the `hours` before `now`.
pub fn traffic(seed: u64, count: usize, products: u32, now: Timestamp, hours: i64) -> Vec<Sent> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let event = |number| Sent {
        id: Some(format!("{seed}-{number}")),
        product: (rng.random::<f64>().powi(2) * f64::from(products)) as u32,
        kind: EventType::BUILT_IN[[0, 0, 0, 1, 1, 2, 3, 3, 4, 5, 5, 5, 6][rng.random_range(0..13)]],
        at: now - SignedDuration::from_secs(rng.random_range(0..=hours * 3600)),
        price: rng.random_bool(0.9).then(|| f64::from(rng.random_range(1..50_000)) / 100.0),
        quantity: rng.random_range(1..4).into(),
        user: format!("user-{}", rng.random_range(0..20)),
        ..Sent::view(0, now)
    };
    (0..count).map(event).collect()
}

/// What a store should hold.
#[derive(Debug, Clone, Default)]
pub struct Reference {
    pub events: Vec<Sent>,
    /// By product; NaN for none.
    pub prices: Vec<f64>,
    pub excluded: Vec<u32>,
    /// Each variant's parent.
    pub parents: BTreeMap<u32, u32>,
    /// Of those that the catalog names.
    pub details: BTreeMap<u32, shop::rules::Details>,
    /// Whose board it is.
    pub audience: Audience,
}

impl Reference {
    pub fn of(events: &[Sent]) -> Self {
        Self { events: events.to_vec(), ..Self::default() }
    }

    /// The events, with each cancel at the time and in the audience of its order.
    pub fn booked(&self) -> Vec<Sent> {
        let of_kind = |kind| self.events.iter().filter(move |it| it.kind == kind);
        let mut orders: Vec<&Sent> = of_kind(EventType::Order).collect();
        orders.sort_by_key(|it| {
            (it.at, it.audience, it.price.map(f64::to_bits), it.quantity.to_bits())
        });
        let mut bought = BTreeMap::<(&str, u32), Vec<&Sent>>::new();
        for &order in orders.iter().filter(|it| !it.user.is_empty()) {
            bought.entry((&order.user, order.product)).or_default().push(order);
        }
        orders.retain(|it| it.order.is_some());
        let (mut booked, mut emptied) = (self.events.clone(), BTreeSet::new());
        booked.retain(|it| it.kind != EventType::Cancel);
        for cancel in of_kind(EventType::Cancel) {
            let book = |order: &Sent, quantity, price: Option<f64>| Sent {
                kind: EventType::Cancel,
                quantity,
                price: price.or(order.price),
                ..order.clone()
            };
            let mut lines = orders.iter().filter(|it| it.order == cancel.order);
            if cancel.product == WHOLE {
                let mut gone = BTreeMap::<u32, f64>::new();
                for other in of_kind(EventType::Cancel).filter(|it| it.order == cancel.order) {
                    *gone.entry(other.product).or_default() += other.quantity;
                }
                let is_first = emptied.insert(cancel.order);
                for line in lines.filter(|_| is_first) {
                    let gone = gone.entry(line.product).or_default();
                    booked.extend(
                        (line.quantity > *gone).then(|| book(line, line.quantity - *gone, None)),
                    );
                    *gone = (*gone - line.quantity).max(0.0);
                }
                continue;
            }
            let mut theirs = bought.get(&(&cancel.user, cancel.product)).into_iter().flatten();
            let order = lines
                .rfind(|it| it.product == cancel.product)
                .or(theirs.rfind(|it| it.at <= cancel.at));
            booked.push(match (cancel.ordered_at, order) {
                (None, Some(order)) => book(order, cancel.quantity, cancel.price),
                (at, _) => Sent { at: at.unwrap_or(cancel.at), ..cancel.clone() },
            });
        }
        booked
    }

    pub fn board(&self, zone: &Zone, formula: &Formula, moment: Moment) -> Scores {
        let board = self.shop(zone, moment).naive_board(formula, moment);
        board.into_iter().map(|entry| (entry.product.to_string(), entry.score)).collect()
    }

    /// With its events by day, or for an hour board by hour.
    pub fn shop(&self, zone: &Zone, moment: Moment) -> shop::Shop {
        let mut users = BTreeMap::from([(String::new(), 0)]);
        let event = |sent: Sent| {
            let hour = scoring::Hour::from_datetime(zone.tz().to_datetime(sent.at));
            let (Sent { product, kind, price, quantity, .. }, next) =
                (sent.clone(), users.len() as u32);
            let (day, user) = (
                Moment::new(moment.period(), hour).index(),
                *users.entry(sent.user).or_insert(next),
            );
            shop::Event { product, day, kind, price, quantity, user }
        };
        let events = self.booked().into_iter().filter(|it| self.audience.includes(it.audience));
        let Self { prices, excluded, parents, details, .. } = self.clone();
        shop::Shop {
            size: 0,
            events: events.map(event).collect(),
            prices,
            excluded,
            parents,
            details,
        }
    }
}

/// For [`testing::eventually`]: the first difference between two boards.
pub fn same(what: &str, found: &Scores, expected: &Scores) -> Result<(), String> {
    match (0..found.len().max(expected.len())).find(|&row| found.get(row) != expected.get(row)) {
        Some(row) => Err(format!(
            "{what}, row {row}: {:?} should be {:?}",
            found.get(row),
            expected.get(row)
        )),
        None => Ok(()),
    }
}

/// The documented key of a board.
pub fn redis_key(ranking: &str, moment: Moment) -> String {
    let day = moment.day().to_string().replace('-', "");
    match moment.period().name() {
        "day" => format!("ranking:{ranking}:{day}"),
        "hour" => format!("ranking:{ranking}:hour:{day}{:02}", moment.hour().unwrap()),
        period => format!("ranking:{ranking}:{period}:{day}"),
    }
}
