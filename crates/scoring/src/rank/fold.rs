//! Folds a window of blocks into one value a product: net the integers, then add up, oldest first.

use std::sync::Arc;

use crate::{
    formula::{Formula, Freshness, Mode},
    products::ProductKey,
    signals::{LOG_SCALE, MONEY_SCALE, Metric, Signal, scaled_log},
    time::{Grain, Moment, Period},
    totals::{Block, Integers, Table, seek},
};

/// The days or hours behind a board, and how much each counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    pub grain: Grain,
    /// The newest day or hour.
    pub end: i32,
    pub length: i32,
    pub carry: f64,
}

/// One day or hour of a window.
#[derive(Debug, Clone)]
pub struct Term {
    pub factor: f64,
    pub block: Arc<Block>,
}

impl Window {
    /// Carry-over reaches this many days or hours.
    pub const DEPTH: i32 = 30;

    pub fn new(formula: &Formula, moment: Moment) -> Self {
        let (length, carry) = match moment.period() {
            Period::Day | Period::Hour if formula.carry == 0.0 => (1, 0.0),
            Period::Day | Period::Hour => (Self::DEPTH, formula.carry),
            Period::Week => (7, 1.0),
            Period::Month => (30, 1.0),
        };
        let nightly = formula.freshness == Freshness::Daily && moment.grain() == Grain::Day;
        Self { grain: moment.grain(), end: moment.index() - i32::from(nightly), length, carry }
    }

    pub fn indexes(&self) -> std::ops::RangeInclusive<i32> {
        self.end - self.length + 1..=self.end
    }

    /// `carry` to the power of a day's age, by multiplication so that all platforms agree.
    pub fn factor(&self, index: i32) -> f64 {
        (index..self.end).fold(1.0, |factor, _| factor * self.carry)
    }

    /// The window's terms, oldest first, from the days or hours that have a block.
    pub fn terms(&self, mut block_at: impl FnMut(i32) -> Option<Arc<Block>>) -> Vec<Term> {
        let term = |index| Some(Term { block: block_at(index)?, factor: self.factor(index) });
        self.indexes().filter_map(term).collect()
    }
}

/// How one signal's totals become a number: the part of a formula that is not a weight or a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Measure {
    signal: Signal,
    worth: Worth,
    /// Whether undo events are subtracted.
    net: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Worth {
    Events,
    Units,
    Amount,
    Log,
}

/// One signal over a window, for every product.
#[derive(Debug, Clone, Default)]
pub struct Folded {
    pub values: Vec<f64>,
    /// Orders that were worth 1 because neither they nor the catalog had a price.
    pub unvalued_orders: i64,
}

impl Measure {
    pub fn new(formula: &Formula, signal: Signal) -> Self {
        let subtract = formula.subtract;
        let net = [false, subtract.unlike, subtract.uncart, subtract.cancel][signal as usize];
        let worth = match (signal, formula.mode) {
            (Signal::Order, Mode::Linear) => Worth::Amount,
            (Signal::Order, Mode::Log) => Worth::Log,
            (Signal::Order, Mode::Count) if formula.count_units => Worth::Units,
            _ => Worth::Events,
        };
        Self { signal, worth, net }
    }

    pub fn signal(self) -> Signal {
        self.signal
    }

    /// Whether catalog prices can change the result.
    pub fn uses_prices(self) -> bool {
        matches!(self.worth, Worth::Amount | Worth::Log)
    }

    /// Adds `terms`, which must be newer than all that `folded` holds, for every product.
    /// `prices` has each product's catalog price, or NaN.
    pub fn fold_onto(self, folded: &mut Folded, terms: &[Term], prices: &[f64]) {
        for term in terms {
            let reader = Reader::new(self, &term.block, prices);
            let (keys, values) = (&reader.table.keys, &mut folded.values[..]);
            match (reader.main, reader.unpriced.is_none() && reader.scale == 1.0) {
                ((Integers::Short(counts), Integers::Zero), true) => {
                    add_counts(values, keys, counts, term.factor)
                }
                ((Integers::Narrow(counts), Integers::Zero), true) => {
                    add_counts(values, keys, counts, term.factor)
                }
                _ => {
                    for (row, &key) in keys.iter().enumerate() {
                        values[key as usize] += term.factor * reader.value(row);
                    }
                }
            }
            if let Some([(lines, _), _]) = reader.unpriced {
                let rows = (0..keys.len()).filter(|&row| reader.price(row).is_none());
                folded.unvalued_orders += rows.map(|row| lines.get(row)).sum::<i64>();
            }
        }
    }

    /// The values that [`Self::fold_onto`] gives, bit for bit, for some products in key order.
    pub fn fold_products(
        self,
        products: &[ProductKey],
        terms: &[Term],
        prices: &[f64],
    ) -> Vec<f64> {
        debug_assert!(products.is_sorted());
        let mut values = vec![0.0; products.len()];
        for term in terms {
            let reader = Reader::new(self, &term.block, prices);
            let keys = &reader.table.keys;
            let mut row = 0;
            for (value, &product) in values.iter_mut().zip(products) {
                row = seek(keys, row, product);
                if keys.get(row) == Some(&product) {
                    *value += term.factor * reader.value(row);
                }
            }
        }
        values
    }
}

/// Plain counts are most of all rows, and this loop has no branch.
fn add_counts(
    values: &mut [f64],
    keys: &[ProductKey],
    counts: &[impl Copy + Into<f64>],
    factor: f64,
) {
    for (&key, &count) in keys.iter().zip(counts) {
        values[key as usize] += factor * count.into();
    }
}

/// A total, and the total that is taken off it.
type Netted<'a> = (&'a Integers, &'a Integers);

/// Reads one measure from the rows of one block.
struct Reader<'a> {
    table: &'a Table,
    worth: Worth,
    main: Netted<'a>,
    scale: f64,
    /// The lines and units that need a catalog price, if the measure and the block have any.
    unpriced: Option<[Netted<'a>; 2]>,
    prices: &'a [f64],
}

impl<'a> Reader<'a> {
    fn new(measure: Measure, block: &'a Block, prices: &'a [f64]) -> Self {
        let table = block.table(measure.signal);
        let netted = |metric: Metric| -> Netted<'a> {
            let undo = metric.undone_by().filter(|_| measure.net);
            let undone = undo.map_or(&Integers::Zero, |undo| &table.columns[undo.column()]);
            (&table.columns[metric.column()], undone)
        };
        let (main, scale) = match measure.worth {
            Worth::Events => (measure.signal.metrics()[0], 1.0),
            Worth::Units => (Metric::OrderUnits, MONEY_SCALE),
            Worth::Amount => (Metric::OrderAmount, MONEY_SCALE),
            Worth::Log => (Metric::OrderLog, LOG_SCALE),
        };
        let unpriced = (measure.uses_prices())
            .then(|| [netted(Metric::UnpricedOrders), netted(Metric::UnpricedOrderUnits)])
            .filter(|[lines, _]| !matches!(lines, (Integers::Zero, Integers::Zero)));
        Self { table, worth: measure.worth, main: netted(main), scale, unpriced, prices }
    }

    fn price(&self, row: usize) -> Option<f64> {
        self.prices.get(self.table.keys[row] as usize).copied().filter(|price| !price.is_nan())
    }

    #[inline(always)]
    fn value(&self, row: usize) -> f64 {
        let net = |(added, undone): Netted| added.get(row).saturating_sub(undone.get(row)) as f64;
        // Whole numbers until the last step, so that an order cancels exactly even where only
        // one of the two has a price of its own.
        let from_catalog = match self.unpriced {
            None => 0.0,
            Some([lines, units]) => match self.price(row) {
                None => net(lines) * self.scale,
                Some(price) if self.worth == Worth::Amount => (net(units) * price).round(),
                Some(price) => net(lines) * scaled_log(price) as f64,
            },
        };
        (net(self.main) + from_catalog) / self.scale
    }
}
