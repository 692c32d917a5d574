//! How far a product's recent shoppers exceed what its own past predicts, in units of its noise.
//! `docs/scoring.md` has the rule, and why each of its promises holds.

use std::sync::Arc;

use crate::{
    formula::Weights,
    products::{Members, ProductKey, Products},
    rank::{Column, Frame, Measure, Term},
    signals::{BySignal, Signal, Total},
};

/// So many shoppers a day are not counted, for each signal and each product id as it was sent.
pub const SPARED_SHOPPERS: i64 = 2;
/// A product is on the board from this rise on.
pub const LEAST_RISE: f64 = 2.0;
/// The part of what is expected by which a steady product's rate drifts anyway.
const DRIFT: f64 = 0.25;
/// The shop's pace leans on the calendar as if so many past shoppers had kept to it.
const CALENDAR_SHOPPERS: f64 = 100.0;
/// Added to a product's past, so that a signal which is new to the shop surprises nobody.
const UNSEEN_SHOPPERS: f64 = 0.5;

/// One signal of one product, in shoppers.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Trend {
    pub recent: f64,
    /// The same without those that are spared.
    pub counted: f64,
    /// Its past, at the pace of the rest of the shop.
    pub expected: f64,
    /// Of `recent` less `expected`, by chance alone.
    variance: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Rise {
    pub trends: BySignal<Trend>,
    /// In points, as the weights give them.
    pub noise: f64,
    pub value: f64,
}

/// What a rise needs of a window, whatever the weights.
#[derive(Debug)]
pub struct Trends {
    products: Members,
    /// One for each of `products`; empty for a signal that the shop did not have before.
    by_signal: BySignal<Vec<Trend>>,
}

impl Trends {
    /// Of every product that could be rising.
    pub fn new(signals: &[Signal], terms: &[Term], products: &Products) -> Self {
        let busy = signals.iter().flat_map(|&signal| beyond_spared(signal, terms, products));
        let mut some: Vec<ProductKey> = busy.map(|(product, _)| product).collect();
        some.sort_unstable();
        some.dedup();
        Self::of_some(some, signals, terms, products)
    }

    pub(super) fn of_some(
        some: Vec<ProductKey>,
        signals: &[Signal],
        terms: &[Term],
        products: &Products,
    ) -> Self {
        let by_signal =
            signals.iter().map(|&it| (it, trends(&some, it, terms, products))).collect();
        Self { products: Arc::new(some), by_signal }
    }

    pub(super) fn rise(&self, row: usize, weights: &Weights) -> Rise {
        let trends =
            weights.map(|signal, _| self.by_signal[signal].get(row).copied().unwrap_or_default());
        let (mut excess, mut variance, mut expected) = (0.0, 0.0, 0.0);
        for (signal, &weight) in weights.iter() {
            excess += weight * trends[signal].excess(weight);
            variance += weight * weight * trends[signal].variance;
            expected += weight.max(0.0) * trends[signal].expected;
        }
        let noise = libm::sqrt(variance + (DRIFT * expected) * (DRIFT * expected));
        Rise { trends, noise, value: if noise > 0.0 { excess / noise } else { 0.0 } }
    }

    /// The products that are rising, with columns that add up to their rise under these very weights.
    pub fn frame(&self, weights: &Weights, filter: Option<Members>) -> Frame {
        let is_admitted =
            |product| filter.as_ref().is_none_or(|it| it.binary_search(product).is_ok());
        let rows = self.products.iter().enumerate().filter(|(_, product)| is_admitted(*product));
        let rises = rows.map(|(row, &product)| (product, self.rise(row, weights)));
        let (products, rises): (Vec<_>, Vec<_>) =
            rises.filter(|(_, it)| it.value >= LEAST_RISE).unzip();
        let column = |signal, &weight: &f64| {
            let value = |rise: &Rise| rise.trends[signal].excess(weight) / rise.noise;
            Arc::new(Column::new(rises.iter().map(value).collect()))
        };
        Frame { filter, ..Frame::new(weights.map(column), Some(Arc::new(products))) }
    }

    pub fn bytes_in_memory(&self) -> usize {
        self.products.len() * (4 + size_of::<Trend>() * self.by_signal.values().count())
    }
}

impl Trend {
    /// Of bad news, only a surplus counts.
    pub fn excess(self, weight: f64) -> f64 {
        if weight < 0.0 {
            (self.recent - self.expected).max(0.0)
        } else {
            self.counted - self.expected
        }
    }
}

fn trends(some: &[ProductKey], signal: Signal, terms: &[Term], products: &Products) -> Vec<Trend> {
    let has_it = |term: &&Term| !term.block.products(signal).is_empty();
    let (past, recent) = terms.split_at(terms.partition_point(|term| term.factor == 0.0));
    let past: Vec<Term> =
        past.iter().filter(has_it).map(|it| Term { factor: 1.0, ..it.clone() }).collect();
    let of_shop = |terms: &[Term]| -> f64 {
        let total = |term: &Term, total| term.block.total(signal.total(total)) as f64;
        terms.iter().map(|term| total(term, Total::Events) - total(term, Total::Repeats)).sum()
    };
    let (shops_past, shops_recent) = (of_shop(&past), of_shop(recent));
    if shops_past <= 0.0 {
        return Vec::new();
    }
    let by_calendar = recent.len() as f64 / past.len() as f64;
    let fold = |terms| Measure::shoppers(signal).fold_families(some, terms, products);
    let trend = |(recent, past): (f64, f64)| {
        let pace = (shops_recent - recent + CALENDAR_SHOPPERS * by_calendar)
            / (shops_past - past + CALENDAR_SHOPPERS);
        let expected = pace * (past + UNSEEN_SHOPPERS);
        Trend { recent, counted: 0.0, expected, variance: recent + pace * expected }
    };
    let mut trends: Vec<Trend> = fold(recent).into_iter().zip(fold(&past)).map(trend).collect();
    for (product, shoppers) in beyond_spared(signal, recent, products) {
        if let Ok(row) = some.binary_search(&product) {
            trends[row].counted += shoppers as f64;
        }
    }
    trends
}

/// For each recent day and product id that has more shoppers than are spared: its parent, and how
/// many more.
fn beyond_spared(
    signal: Signal,
    terms: &[Term],
    products: &Products,
) -> impl Iterator<Item = (ProductKey, i64)> {
    let recent = terms.iter().filter(|term| term.factor > 0.0);
    recent.flat_map(move |Term { block, .. }| {
        let busy = block.values(signal.total(Total::Events)).filter(|row| row.1 > SPARED_SHOPPERS);
        busy.filter_map(move |(product, events)| {
            let more = events - block.get(product, signal.total(Total::Repeats)) - SPARED_SHOPPERS;
            let (families, parent) = (&products.families, products.families.parent(product));
            (more > 0 && (parent == product || !families.hidden.contains(product)))
                .then_some((parent, more))
        })
    })
}
