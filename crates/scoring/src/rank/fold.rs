//! Folds a window of blocks into one value a product: net each day, then add up, oldest first.

use super::netting::{Orders, Worth};
use crate::{
    formula::{Formula, Mode, Repeats},
    products::{ProductKey, Products},
    rank::Term,
    signals::{Signal, Total},
    totals::{Block, Integers, seek},
};

/// How one signal's totals become a number: the part of a formula that is not a weight or a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Measure {
    signal: Signal,
    /// `None` for a plain count.
    worth: Option<Worth>,
    subtracts_undone: bool,
    subtracts_repeats: bool,
}

/// One signal over a window, for every product id as it was sent.
#[derive(Debug, Clone, Default)]
pub struct Folded {
    pub values: Vec<f64>,
    /// Orders that were worth 1 because neither they nor the catalog had a price.
    pub unvalued_orders: i64,
}

impl Measure {
    pub fn new(formula: &Formula, signal: Signal) -> Self {
        let subtracts_undone = match signal {
            Signal::Like => formula.subtract.unlike,
            Signal::Cart => formula.subtract.uncart,
            Signal::Order => formula.subtract.cancel,
            Signal::View | Signal::Own(_) => false,
        };
        let worth = (signal == Signal::Order).then_some(match formula.mode {
            Mode::Linear => Worth::Amount,
            Mode::Log => Worth::Log,
            Mode::Count if formula.count_units => Worth::Units,
            Mode::Count => Worth::Lines,
        });
        let subtracts_repeats = worth.is_none() && formula.repeats == Repeats::Once;
        Self { signal, worth, subtracts_undone, subtracts_repeats }
    }

    /// How many different shoppers did it on each day. An event that names none is one more.
    pub(super) fn shoppers(signal: Signal) -> Self {
        Self { signal, worth: None, subtracts_undone: false, subtracts_repeats: true }
    }

    pub fn signal(self) -> Signal {
        self.signal
    }

    /// Whether catalog prices can change the result.
    pub fn uses_prices(self) -> bool {
        matches!(self.worth, Some(Worth::Amount | Worth::Log))
    }

    /// Whether this day has cancels for the days before it.
    pub fn passes_on(self, term: &Term) -> bool {
        self.worth.is_some_and(|worth| {
            let day = Orders::new(term, worth, self.subtracts_undone, &[]);
            (0..day.keys.len()).any(|row| day.kept_alone(row).is_none())
        })
    }

    /// Adds `terms[new..]` to `folded`, which holds the window's earlier ones. Those may be left
    /// out of `terms` unless a new one [passes cancels on](Self::passes_on).
    pub fn fold_onto(self, folded: &mut Folded, terms: &[Term], new: usize, products: &Products) {
        let values = &mut folded.values;
        values.resize(products.id_order.len(), 0.0);
        let Some(days) = self.orders(terms, products) else {
            return terms[new..].iter().for_each(|term| self.add_counts(values, term));
        };
        let mut passing = Vec::new();
        for day in &days[new..] {
            for (row, &product) in day.keys.iter().enumerate() {
                match day.kept_alone(row) {
                    Some(kept) => values[product as usize] += day.factor * kept,
                    None => passing.push(product),
                }
            }
            folded.unvalued_orders += day.unvalued();
        }
        passing.sort_unstable();
        passing.dedup();
        passing.into_iter().for_each(|it| values[it as usize] = Orders::net(&days, it));
    }

    /// The values that [`Self::fold_onto`] gives, bit for bit, for `some` products in key order.
    pub fn fold_some(self, some: &[ProductKey], terms: &[Term], products: &Products) -> Vec<f64> {
        debug_assert!(some.is_sorted());
        let mut values = vec![0.0; some.len()];
        let Some(days) = self.orders(terms, products) else {
            for Term { factor, block } in terms {
                let columns = self.signed_columns(block);
                each_row(some, block.products(self.signal), |place, row| {
                    let counts = columns.iter().map(|(sign, it)| sign * it.get(row) as f64);
                    values[place] += factor * counts.sum::<f64>();
                });
            }
            return values;
        };
        let mut passing = Vec::new();
        for day in &days {
            each_row(some, day.keys, |place, row| match day.kept_alone(row) {
                Some(kept) => values[place] += day.factor * kept,
                None => passing.push(place),
            });
        }
        passing.into_iter().for_each(|place| values[place] = Orders::net(&days, some[place]));
        values
    }

    /// The same with each product's variants added in, as on a board.
    pub fn fold_families(
        self,
        some: &[ProductKey],
        terms: &[Term],
        products: &Products,
    ) -> Vec<f64> {
        let families = &products.families;
        if families.is_empty() {
            return self.fold_some(some, terms, products);
        }
        let mut members: Vec<_> = some.iter().flat_map(|&it| families.members(it)).collect();
        members.sort_unstable();
        let values = self.fold_some(&members, terms, products);
        let add = |sum, member| sum + values[members.partition_point(|&other| other < member)];
        some.iter().map(|&product| families.members(product).fold(0.0, add)).collect()
    }

    fn orders<'a>(self, terms: &'a [Term], products: &'a Products) -> Option<Vec<Orders<'a>>> {
        let worth = self.worth?;
        let read = |term| Orders::new(term, worth, self.subtracts_undone, &products.prices);
        Some(terms.iter().map(read).collect())
    }

    /// The columns that add up to the count, each with its sign.
    fn signed_columns(self, block: &Block) -> Vec<(f64, &Integers)> {
        let (undone, repeats) = (self.subtracts_undone, self.subtracts_repeats);
        let column = |total| block.table(self.signal).column(self.signal.total(total));
        [
            (true, 1.0, Total::Events),
            (repeats, -1.0, Total::Repeats),
            (undone, -1.0, Total::Undone),
            (undone && repeats, 1.0, Total::UndoneRepeats),
        ]
        .into_iter()
        .filter(|(is_used, ..)| *is_used)
        .map(|(_, sign, total)| (sign, column(total)))
        .filter(|(_, column)| !matches!(column, Integers::Zero))
        .collect()
    }

    /// Plain counts are most of all rows, and these loops have no branch.
    fn add_counts(self, values: &mut [f64], Term { factor, block }: &Term) {
        let keys = block.products(self.signal);
        let add = |(&key, count): (&ProductKey, f64)| values[key as usize] += factor * count;
        match self.signed_columns(block)[..] {
            [] => {}
            [(1.0, Integers::Short(counts))] => {
                keys.iter().zip(counts.iter().map(|&it| it.into())).for_each(add)
            }
            ref columns => {
                let mut counts = vec![0.0; keys.len()];
                columns.iter().for_each(|(sign, column)| column.add_to(&mut counts, *sign));
                keys.iter().zip(counts).for_each(add)
            }
        }
    }
}

/// Visits each of `some` that `keys` has, with its place in both.
fn each_row(some: &[ProductKey], keys: &[ProductKey], mut visit: impl FnMut(usize, usize)) {
    let mut row = 0;
    for (place, &product) in some.iter().enumerate() {
        row = seek(keys, row, product);
        if keys.get(row) == Some(&product) {
            visit(place, row);
        }
    }
}
