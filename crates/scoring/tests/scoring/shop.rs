//! A small shop to score, by the real path and by a naive one.

use std::{collections::BTreeMap, sync::Arc};

use proptest::{prelude::*, test_runner::RngSeed};
use scoring::*;

#[derive(Debug, Clone, Copy)]
pub struct Event {
    pub product: ProductKey,
    pub day: i32,
    pub kind: EventType,
    pub price: Option<f64>,
    pub quantity: f64,
}

#[derive(Debug, Clone, Default)]
pub struct Shop {
    pub size: u32,
    pub events: Vec<Event>,
    pub prices: Vec<f64>,
    pub excluded: Vec<ProductKey>,
}

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}

pub fn event(product: ProductKey, day: i32, kind: EventType) -> Event {
    Event { product, day, kind, price: None, quantity: 1.0 }
}

pub fn order(product: ProductKey, day: i32, price: f64) -> Event {
    Event { price: Some(price), ..event(product, day, EventType::Order) }
}

pub fn block_of<'a>(events: impl IntoIterator<Item = &'a Event>) -> Block {
    let mut builder = BlockBuilder::default();
    for event in events {
        if let Some(activity) =
            Activity::new(event.kind, event.price, Some(event.quantity)).unwrap()
        {
            builder.record(event.product, activity);
        }
    }
    builder.finish()
}

impl Shop {
    pub fn of(events: Vec<Event>) -> Self {
        Self { size: 20, events, ..Self::default() }
    }

    /// A product's id is its key in decimal, so `9` sorts after `10`.
    pub fn products(&self) -> Products {
        let mut by_id: Vec<u32> = (0..self.size).collect();
        by_id.sort_by_key(u32::to_string);
        let mut id_order = vec![0; by_id.len()];
        for (place, key) in (0..).zip(by_id) {
            id_order[key as usize] = place;
        }
        Products {
            id_order: Arc::new(id_order),
            prices: Arc::new(self.prices.clone()),
            excluded: Arc::new(self.excluded.iter().copied().collect()),
        }
    }

    pub fn block(&self, day: i32) -> Arc<Block> {
        Arc::new(block_of(self.events.iter().filter(|event| event.day == day)))
    }

    pub fn terms(&self, formula: &Formula, moment: Moment) -> Vec<Term> {
        Window::new(formula, moment).terms(|day| Some(self.block(day)))
    }

    pub fn board_at(&self, formula: &Formula, moment: Moment) -> Board {
        Pipeline { formula, products: &self.products() }.board(&self.terms(formula, moment))
    }

    pub fn board(&self, formula: &Formula, day: i32) -> Board {
        self.board_at(formula, Moment::of_day(Day(day)))
    }

    /// The manual's rules, event by event, with a full sort.
    pub fn naive_board(&self, formula: &Formula, moment: Moment) -> Vec<Entry> {
        let end = moment.index()
            - i32::from(formula.freshness == Freshness::Daily && moment.period() != Period::Hour);
        let (length, carry) = match moment.period() {
            Period::Week => (7, 1.0),
            Period::Month => (30, 1.0),
            _ => (30, formula.carry),
        };
        let (mut board, mut by_product) = (Vec::new(), BTreeMap::<ProductKey, Vec<&Event>>::new());
        for event in self.events.iter().filter(|event| !self.excluded.contains(&event.product)) {
            by_product.entry(event.product).or_default().push(event);
        }
        for (product, events) in by_product {
            let mut nets = BTreeMap::<(i32, usize), i64>::new();
            for event in events {
                if (0..length).contains(&(end - event.day)) {
                    let signal = event.kind.signal().unwrap() as usize;
                    *nets.entry((event.day, signal)).or_default() += self.worth(formula, event);
                }
            }
            let mut signals = [0.0; 4];
            for ((day, signal), net) in nets {
                let factor = (day..end).map(|_| carry).product::<f64>();
                signals[signal] += factor * (net as f64 / 1e9);
            }
            let weights = formula.weights.to_array();
            let sum: f64 = (0..4).map(|signal| weights[signal] * signals[signal]).sum();
            let score: f64 = format!("{sum:.11e}").parse().unwrap();
            if score > 0.0 {
                board.push(Entry { product, score });
            }
        }
        board.sort_by_key(|entry| {
            std::cmp::Reverse((entry.score.to_bits(), entry.product.to_string()))
        });
        board
    }

    /// What an event adds to its signal, in billionths.
    fn worth(&self, formula: &Formula, event: &Event) -> i64 {
        let Subtract { unlike, uncart, cancel } = formula.subtract;
        let sign = match event.kind {
            EventType::Unlike => -i64::from(unlike),
            EventType::Uncart => -i64::from(uncart),
            EventType::Cancel => -i64::from(cancel),
            EventType::Order if event.quantity < 0.0 => -i64::from(cancel),
            _ => 1,
        };
        let units = event.quantity.abs();
        let catalog =
            self.prices.get(event.product as usize).copied().filter(|price| !price.is_nan());
        let worth = match (formula.mode, event.price, catalog) {
            _ if !event.kind.is_sale() => 1.0,
            (_, Some(0.0), _) => 0.0,
            (Mode::Count, ..) if formula.count_units => units,
            (Mode::Count, ..) | (_, None, None) => 1.0,
            (Mode::Linear, Some(price), _) | (Mode::Linear, None, Some(price)) => price * units,
            (Mode::Log, Some(price), _) => (price * units).max(1.0).log10(),
            (Mode::Log, None, Some(price)) => price.max(1.0).log10(),
        };
        sign * (worth * 1e9).round() as i64
    }
}

fn prices() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), Just(10.0), (1..500_000_u32).prop_map(|pence| f64::from(pence) / 100.0)]
}

pub fn events(size: u32, days: i32) -> impl Strategy<Value = Event> {
    let product = prop_oneof![0..size, 0..size.min(5)];
    let quantity = prop::sample::select(vec![1.0, 1.0, 2.0, 12.0, 0.5, -1.0, -3.0]);
    (product, 0..days, 0..7_usize, prop::option::weighted(0.8, prices()), quantity).prop_map(
        |(product, day, kind, price, quantity)| Event {
            product,
            day,
            kind: EventType::ALL[kind],
            price,
            quantity,
        },
    )
}

/// Shops of up to `most` products with events on days 0 to 39.
pub fn shops(most: u32) -> impl Strategy<Value = Shop> {
    (1..most, prop::sample::select(vec![2, 40])).prop_flat_map(|(size, days)| {
        let events = prop::collection::vec(events(size, days), 0..3 * size as usize + 20);
        let prices = prop::collection::vec(prop_oneof![prices(), Just(f64::NAN)], 0..size as usize);
        let excluded = prop::collection::btree_set(0..size, 0..2);
        (events, prices, excluded).prop_map(move |(events, prices, excluded)| Shop {
            size,
            events: events
                .into_iter()
                .map(|event| Event { day: 39 - event.day, ..event })
                .collect(),
            prices,
            excluded: excluded.into_iter().collect(),
        })
    })
}

pub fn formulas() -> impl Strategy<Value = Formula> {
    let weight =
        prop_oneof![prop::sample::select(vec![0.0, 0.1, 0.2, 0.3, 1e-9, 1000.0]), 0.0..2.0];
    let carry = prop_oneof![prop::sample::select(vec![0.0, 0.1, 1.0]), 0.0..1.0];
    (0..3_usize, prop::array::uniform4(weight), carry, any::<[bool; 5]>())
        .prop_map(|(mode, weights, carry, [unlike, uncart, cancel, count_units, daily])| Formula {
            mode: Mode::ALL[mode],
            weights: Weights::from_array(weights),
            carry,
            subtract: Subtract { unlike, uncart, cancel },
            count_units,
            freshness: if daily { Freshness::Daily } else { Freshness::Live },
        })
        .prop_filter("a weight above zero", |formula| formula.validate().is_ok())
}
