//! Random traffic, and the boards that a naive reading of the rules gives for it.
#![allow(dead_code, reason = "each test target uses a part of this")]

#[path = "../../../scoring/tests/scoring/shop.rs"]
mod shop;

use engine::Zone;
use jiff::{SignedDuration, Timestamp};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use scoring::{EventType, Formula, Moment};
use serde_json::{Value, json};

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
}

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
        }
    }

    pub fn json(&self) -> Value {
        json!({
            "event_id": self.id, "type": self.kind, "product_id": self.product, "timestamp": self.at,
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
        kind: EventType::ALL[[0, 0, 0, 1, 1, 2, 3, 3, 4, 5, 5, 5, 6][rng.random_range(0..13)]],
        at: now - SignedDuration::from_secs(rng.random_range(0..=hours * 3600)),
        price: rng.random_bool(0.9).then(|| f64::from(rng.random_range(1..50_000)) / 100.0),
        quantity: rng.random_range(1..4).into(),
        user: format!("user-{}", rng.random_range(0..20)),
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
}

impl Reference {
    pub fn of(events: &[Sent]) -> Self {
        Self { events: events.to_vec(), ..Self::default() }
    }

    pub fn board(&self, zone: &Zone, formula: &Formula, moment: Moment) -> Scores {
        let event = |sent: &Sent| {
            let hour = scoring::Hour::from_datetime(zone.tz().to_datetime(sent.at));
            let Sent { product, kind, price, quantity, .. } = *sent;
            shop::Event {
                product,
                day: Moment::new(moment.period(), hour).index(),
                kind,
                price,
                quantity,
            }
        };
        let events = self.events.iter().map(event).collect();
        let shop = shop::Shop {
            size: 0,
            events,
            prices: self.prices.clone(),
            excluded: self.excluded.clone(),
        };
        shop.naive_board(formula, moment)
            .into_iter()
            .map(|entry| (entry.product.to_string(), entry.score))
            .collect()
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
