//! A small shop to score, by the real path and by a naive one.

#[path = "shop/rules.rs"]
pub mod rules;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use proptest::{prelude::*, test_runner::RngSeed};
use scoring::*;

#[derive(Debug, Clone, Copy)]
pub struct Event {
    pub product: ProductKey,
    pub day: i32,
    pub kind: EventType,
    pub price: Option<f64>,
    pub quantity: f64,
    /// 0 for none.
    pub user: u32,
}

#[derive(Debug, Clone, Default)]
pub struct Shop {
    pub size: u32,
    pub events: Vec<Event>,
    pub prices: Vec<f64>,
    /// Off the boards, or of a variant, hidden.
    pub excluded: Vec<ProductKey>,
    /// Each variant's parent.
    pub parents: BTreeMap<ProductKey, ProductKey>,
    /// Of those that the catalog names.
    pub details: BTreeMap<ProductKey, rules::Details>,
}

/// The shop's own signal.
pub fn share() -> SignalName {
    "share".parse().unwrap()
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
    Event { product, day, kind, price: None, quantity: 1.0, user: 0 }
}

pub fn order(product: ProductKey, day: i32, price: f64) -> Event {
    Event { price: Some(price), ..event(product, day, EventType::Order) }
}

pub fn spec_of(formula: &Formula, moment: Moment) -> BoardSpec {
    BoardSpec::new(formula.clone(), moment, Segment::default(), Day::LAST.into())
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
        for (place, key) in (0..).zip(by_id.iter().copied()) {
            id_order[key as usize] = place;
        }
        let named: Vec<_> =
            (0..self.size).map(|it| *self.parents.get(&it).unwrap_or(&it)).collect();
        let mut families = Families::new(&named, &by_id);
        families.hidden = self.excluded.iter().copied().collect();
        Products {
            families: Arc::new(families),
            id_order: Arc::new(id_order),
            prices: Arc::new(self.prices.clone()),
            excluded: Arc::new(self.excluded.iter().copied().collect()),
        }
    }

    pub fn block(&self, day: i32) -> Arc<Block> {
        let events = self.events.iter().filter(|event| event.day == day);
        let (mut repeats, mut seen) = (BlockBuilder::default(), BTreeSet::new());
        for it in
            events.clone().filter(|it| it.user != 0 && !seen.insert((it.product, it.kind, it.user)))
        {
            it.kind.repeats().into_iter().for_each(|metric| repeats.add(it.product, metric, 1));
        }
        Arc::new(Block::sum([&block_of(events), &repeats.finish()]))
    }

    pub fn terms(&self, formula: &Formula, moment: Moment) -> Vec<Term> {
        Window::new(formula, moment).terms(|day| Some(self.block(day)))
    }

    pub fn board_at(&self, formula: &Formula, moment: Moment) -> Board {
        Pipeline { spec: &spec_of(formula, moment), products: &self.products(), facts: self }
            .board(&self.terms(formula, moment))
    }

    pub fn board(&self, formula: &Formula, day: i32) -> Board {
        self.board_at(formula, Moment::of_day(Day(day)))
    }

    /// The manual's rules, event by event, with a full sort.
    pub fn naive_board(&self, formula: &Formula, moment: Moment) -> Vec<Entry> {
        self.naive_order(formula, moment, |_| 1.0)
    }

    fn naive_order(
        &self,
        formula: &Formula,
        moment: Moment,
        factor: impl Fn(ProductKey) -> f64,
    ) -> Vec<Entry> {
        let end = moment.index()
            - i32::from(formula.freshness == Freshness::Daily && moment.period() != Period::Hour);
        let (length, carry) = match moment.period() {
            Period::Week => (7, 1.0),
            Period::Month => (30, 1.0),
            _ => (30, formula.carry),
        };
        let mut families = BTreeMap::<ProductKey, BTreeMap<(bool, String), Vec<&Event>>>::new();
        for event in self.events.iter().filter(|it| (0..length).contains(&(end - it.day))) {
            let parent = *self.parents.get(&event.product).unwrap_or(&event.product);
            if ![event.product, parent].iter().any(|it| self.excluded.contains(it)) {
                let member = (event.product != parent, event.product.to_string());
                families.entry(parent).or_default().entry(member).or_default().push(event);
            }
        }
        let mut board = Vec::new();
        for (product, members) in families {
            let value = |signal: Signal, events: &Vec<&Event>| {
                let mut days = BTreeMap::<i32, Vec<&Event>>::new();
                for &event in events.iter().filter(|event| event.kind.signal() == Some(signal)) {
                    days.entry(event.day).or_default().push(event);
                }
                let kept = match signal {
                    Signal::Order => self.orders_kept(formula, &days),
                    _ => {
                        days.iter().map(|(day, events)| (*day, counted(formula, events))).collect()
                    }
                };
                let carried =
                    |(day, kept): (i32, f64)| (day..end).map(|_| carry).product::<f64>() * kept;
                kept.into_iter().map(carried).sum::<f64>()
            };
            let points = |(signal, weight): (Signal, &f64)| {
                weight * members.values().map(|events| value(signal, events)).sum::<f64>()
            };
            let sum: f64 = formula.weights.iter().map(points).sum();
            let score: f64 = format!("{:.11e}", factor(product) * sum).parse().unwrap();
            if score > 0.0 {
                board.push(Entry { product, score });
            }
        }
        board.sort_by_key(|entry| {
            std::cmp::Reverse((entry.score.to_bits(), entry.product.to_string()))
        });
        board
    }

    /// What each day keeps of one product's orders.
    fn orders_kept(
        &self,
        formula: &Formula,
        days: &BTreeMap<i32, Vec<&Event>>,
    ) -> BTreeMap<i32, f64> {
        let scale = match formula.mode {
            Mode::Log => 1e9,
            Mode::Count if !formula.count_units => 1.0,
            _ => 1e4,
        };
        let (mut kept, mut passed) = (BTreeMap::new(), [0.0; 2]);
        for (&day, events) in days.iter().rev() {
            let totals = |of_cancels: bool| {
                let is_cancel = |it: &Event| it.kind == EventType::Cancel || it.quantity < 0.0;
                let lines =
                    events.iter().filter(|it| it.price != Some(0.0) && is_cancel(it) == of_cancels);
                lines.fold([0.0; 3], |[lines, units, value], it| {
                    [
                        lines + 1e4,
                        units + it.quantity.abs() * 1e4,
                        value + (self.worth(formula, it) * scale).round(),
                    ]
                })
            };
            let [lines, units, value] = totals(false);
            let [_, own @ ..] = if formula.subtract.cancel { totals(true) } else { [0.0; 3] };
            let (mut taken, mut left) = ([0.0; 2], [0.0; 2]);
            for cancels in [own, passed] {
                let into = if taken[0] + cancels[0] <= units { &mut taken } else { &mut left };
                *into = [into[0] + cancels[0], into[1] + cancels[1]];
            }
            passed = left;
            let (less, remaining) = (value - taken[1], value * (units - taken[0]));
            let keeps = match formula.mode {
                _ if taken[0] == 0.0 => value,
                Mode::Linear => less.max(0.0),
                _ => less.max(remaining / units).min(remaining / lines.min(units)),
            };
            kept.insert(day, keeps / scale);
        }
        kept
    }

    fn worth(&self, formula: &Formula, event: &Event) -> f64 {
        let listed = |product: &ProductKey| {
            self.prices.get(*product as usize).copied().filter(|it| !it.is_nan())
        };
        let units = event.quantity.abs();
        match (formula.mode, event.price, listed(&event.product)) {
            (Mode::Count, ..) if formula.count_units => units,
            (Mode::Count, ..) | (_, None, None) => 1.0,
            (Mode::Linear, Some(price), _) | (Mode::Linear, None, Some(price)) => price * units,
            (Mode::Log, Some(price), _) => (price * units).max(1.0).log10(),
            (Mode::Log, None, Some(price)) => price.max(1.0).log10(),
        }
    }
}

/// One day's events of one product and one signal other than orders.
fn counted(formula: &Formula, events: &[&Event]) -> f64 {
    let mut seen = BTreeSet::new();
    let counts = |it: &&&Event| {
        formula.repeats == Repeats::All || it.user == 0 || seen.insert((it.kind, it.user))
    };
    let sign = |event: &&Event| match event.kind {
        EventType::Unlike => -f64::from(formula.subtract.unlike),
        EventType::Uncart => -f64::from(formula.subtract.uncart),
        _ => 1.0,
    };
    events.iter().filter(counts).map(sign).sum()
}

fn prices() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), Just(10.0), (1..500_000_u32).prop_map(|pence| f64::from(pence) / 100.0)]
}

pub fn events(size: u32, days: i32) -> impl Strategy<Value = Event> {
    let product = prop_oneof![0..size, 0..size.min(5)];
    let quantity = prop::sample::select(vec![1.0, 1.0, 2.0, 12.0, 0.5, -1.0, -3.0]);
    let kinds: Vec<_> = EventType::all(&[share()]).filter(|kind| kind.signal().is_some()).collect();
    let price = prop::option::weighted(0.8, prices());
    (product, 0..days, prop::sample::select(kinds), price, quantity, 0..3_u32).prop_map(
        |(product, day, kind, price, quantity, user)| Event {
            product,
            day,
            kind,
            price,
            quantity,
            user,
        },
    )
}

/// Shops of up to `most` products with events on days 0 to 39.
pub fn shops(most: u32) -> impl Strategy<Value = Shop> {
    (1..most, prop::sample::select(vec![2, 40])).prop_flat_map(|(size, days)| {
        let events = prop::collection::vec(events(size, days), 0..3 * size as usize + 20);
        let prices = prop::collection::vec(prop_oneof![prices(), Just(f64::NAN)], 0..size as usize);
        let excluded = prop::collection::btree_set(0..size, 0..2);
        // Odd products may be variants of even ones.
        let parents = prop::collection::btree_map(0..size, 0..size.min(8), 0..size as usize);
        (events, prices, excluded, parents).prop_map(move |(events, prices, excluded, parents)| {
            Shop {
                size,
                parents: parents
                    .into_iter()
                    .filter(|(variant, parent)| variant % 2 > parent % 2)
                    .collect(),
                events: events
                    .into_iter()
                    .map(|event| Event { day: 39 - event.day, ..event })
                    .collect(),
                prices,
                excluded: excluded.into_iter().collect(),
                details: BTreeMap::new(),
            }
        })
    })
}

pub fn formulas() -> impl Strategy<Value = Formula> {
    let weight =
        prop_oneof![prop::sample::select(vec![0.0, 0.1, 0.2, 0.3, 1e-9, 1000.0]), -0.5..2.0];
    let carry = prop_oneof![prop::sample::select(vec![0.0, 0.1, 1.0]), 0.0..1.0];
    (0..3_usize, prop::array::uniform5(weight), carry, any::<[bool; 6]>())
        .prop_map(|(mode, weights, carry, [unlike, uncart, cancel, count_units, daily, once])| {
            Formula {
                mode: Mode::ALL[mode],
                weights: Weights(Signal::all(&[share()]).zip(weights).collect()),
                carry,
                subtract: Subtract { unlike, uncart, cancel },
                count_units,
                freshness: if daily { Freshness::Daily } else { Freshness::Live },
                repeats: if once { Repeats::Once } else { Repeats::All },
                ..Formula::DEFAULT
            }
        })
        .prop_filter("a weight above zero", |formula| formula.check().is_ok())
}
