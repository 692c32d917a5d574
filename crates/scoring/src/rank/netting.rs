//! Takes cancels off orders. A day takes the cancels whose units it has, and passes the others to
//! the day before.

use crate::{
    products::ProductKey,
    rank::Term,
    signals::{LOG_SCALE, MONEY_SCALE, Signal, Total, scaled_log},
    totals::Integers,
};

/// What an order is worth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Worth {
    Lines,
    Units,
    Amount,
    Log,
}

/// The orders and cancels of one day or hour.
pub(super) struct Orders<'a> {
    pub keys: &'a [ProductKey],
    pub factor: f64,
    worth: Worth,
    orders: Columns<'a>,
    /// `None` where there are none, or they are not subtracted.
    cancels: Option<Columns<'a>>,
    prices: &'a [f64],
}

struct Columns<'a> {
    lines: &'a Integers,
    units: &'a Integers,
    value: &'a Integers,
    /// The lines and units that need a catalog price, if the worth and the block have any.
    unpriced: Option<[&'a Integers; 2]>,
}

/// Some orders or cancels, in the whole numbers of the store, so that they cancel exactly.
#[derive(Clone, Copy, Default)]
struct Lot {
    units: f64,
    value: f64,
}

impl Lot {
    fn plus(self, other: Self) -> Self {
        Self { units: self.units + other.units, value: self.value + other.value }
    }
}

impl<'a> Orders<'a> {
    pub fn new(term: &'a Term, worth: Worth, subtracts: bool, prices: &'a [f64]) -> Self {
        let table = term.block.table(Signal::Order);
        let columns = |totals: [Total; 6]| {
            let [lines, units, amount, log, unpriced, unpriced_units] =
                totals.map(|total| table.column(Signal::Order.total(total)));
            let unpriced = Some([unpriced, unpriced_units]).filter(|_| *unpriced != Integers::Zero);
            let (value, unpriced) = match worth {
                Worth::Lines => (lines, None),
                Worth::Units => (units, None),
                Worth::Amount => (amount, unpriced),
                Worth::Log => (log, unpriced),
            };
            Columns { lines, units, value, unpriced }
        };
        let cancels = Some(columns(Total::OF_CANCELS))
            .filter(|cancels| subtracts && *cancels.lines != Integers::Zero);
        let orders = columns(Total::OF_ORDERS);
        Self { keys: &table.keys, factor: term.factor, worth, orders, cancels, prices }
    }

    /// What a row keeps if no later day passes it anything; `None` if it has cancels to pass on.
    #[inline(always)]
    pub fn kept_alone(&self, row: usize) -> Option<f64> {
        match self.cancels_of(row) {
            Some(cancels) => {
                let (orders, cancels) = (self.lot(&self.orders, row), self.lot(cancels, row));
                (cancels.units <= orders.units).then(|| self.keeps(row, orders, cancels))
            }
            None => Some(self.value(&self.orders, row) / self.scale()),
        }
    }

    #[inline(always)]
    fn cancels_of(&self, row: usize) -> Option<&Columns<'a>> {
        self.cancels.as_ref().filter(|cancels| cancels.lines.get(row) != 0)
    }

    /// A product's value over a whole window, whose `days` come oldest first.
    pub fn net(days: &[Self], product: ProductKey) -> f64 {
        let (mut passed, mut kept) = (Lot::default(), Vec::new());
        for day in days.iter().rev() {
            let Ok(row) = day.keys.binary_search(&product) else { continue };
            let orders = day.lot(&day.orders, row);
            let own = day.cancels_of(row).map_or(Lot::default(), |it| day.lot(it, row));
            let (mut taken, mut left) = (Lot::default(), Lot::default());
            for cancels in [own, passed] {
                let fits = taken.units + cancels.units <= orders.units;
                let lot = if fits { &mut taken } else { &mut left };
                *lot = lot.plus(cancels);
            }
            passed = left;
            kept.push(day.factor * day.keeps(row, orders, taken));
        }
        kept.into_iter().rev().fold(0.0, |sum, kept| sum + kept)
    }

    pub fn unvalued(&self) -> i64 {
        let Some([lines, _]) = self.orders.unpriced else { return 0 };
        (0..self.keys.len())
            .filter(|&row| self.price(row).is_none())
            .map(|row| lines.get(row))
            .sum()
    }

    /// Totals cannot tell a part refund from a whole line, so the product gets the kinder reading,
    /// and no order outlives its units.
    fn keeps(&self, row: usize, orders: Lot, taken: Lot) -> f64 {
        let less = orders.value - taken.value;
        let kept = if taken.units <= 0.0 {
            orders.value
        } else if self.worth == Worth::Amount {
            less.max(0.0)
        } else {
            let lines = self.orders.lines.get(row) as f64 * MONEY_SCALE;
            let remaining = orders.value * (orders.units - taken.units);
            less.max(remaining / orders.units).min(remaining / lines.min(orders.units))
        };
        kept / self.scale()
    }

    fn lot(&self, columns: &Columns, row: usize) -> Lot {
        // Ready-made totals may have lines and no units.
        let units = match columns.units.get(row) {
            0 => columns.lines.get(row) as f64 * MONEY_SCALE,
            units => units as f64,
        };
        Lot { units, value: self.value(columns, row) }
    }

    #[inline(always)]
    fn value(&self, columns: &Columns, row: usize) -> f64 {
        let from_catalog = columns.unpriced.map_or(0.0, |[lines, units]| match self.price(row) {
            None => lines.get(row) as f64 * self.scale(),
            Some(price) if self.worth == Worth::Amount => (units.get(row) as f64 * price).round(),
            Some(price) => lines.get(row) as f64 * scaled_log(price) as f64,
        });
        columns.value.get(row) as f64 + from_catalog
    }

    #[inline(always)]
    fn scale(&self) -> f64 {
        match self.worth {
            Worth::Lines => 1.0,
            Worth::Units | Worth::Amount => MONEY_SCALE,
            Worth::Log => LOG_SCALE,
        }
    }

    fn price(&self, row: usize) -> Option<f64> {
        self.prices.get(self.keys[row] as usize).copied().filter(|price| !price.is_nan())
    }
}
