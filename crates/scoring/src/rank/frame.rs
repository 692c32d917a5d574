//! A window folded into dense columns, ready for any weights.

use std::sync::Arc;

use crate::{
    formula::Formula,
    products::{Members, ProductKey, Products},
    rank::{Boosts, Contenders, Facts, Folded, Measure, Term},
    signals::{BySignal, Signal},
};

/// Rows share one upper bound in runs of this many, which lets a search skip most of them.
pub(crate) const RUN: usize = 32;

/// A bit for each place in a run whose value passes `test`, found without a branch for each.
#[inline(always)]
pub fn bits_where<T: Copy>(run: &[T; RUN], test: impl Fn(T) -> bool) -> u32 {
    (0..RUN).fold(0, |bits, at| bits | u32::from(test(run[at])) << at)
}

/// One signal's value for each row of a frame.
#[derive(Debug, Default)]
pub struct Column {
    /// Padded with zeros to whole runs.
    values: Vec<f64>,
    /// The largest value of each run, and at least zero.
    peaks: Vec<f64>,
    /// The same of the smallest; empty if none is below zero.
    troughs: Vec<f64>,
    unvalued_orders: i64,
}

impl Column {
    pub fn new(mut values: Vec<f64>) -> Self {
        let padded = values.len().next_multiple_of(RUN);
        values.reserve_exact(padded - values.len());
        values.resize(padded, 0.0);
        let extremes = |sign: f64| -> Vec<f64> {
            // Four lanes, and a comparison in place of `f64::max`, let this vectorise.
            let larger = |a: f64, b: f64| if a > b { a } else { b };
            let extreme = |run: &[f64; RUN]| {
                let lanes = run.as_chunks::<4>().0.iter().fold([0.0; 4], |lanes, four| {
                    std::array::from_fn(|at| larger(sign * four[at], lanes[at]))
                });
                sign * lanes.into_iter().fold(0.0, larger)
            };
            values.as_chunks::<RUN>().0.iter().map(extreme).collect()
        };
        let has_negatives = values.iter().fold(false, |found, value| found | (*value < 0.0));
        let troughs = if has_negatives { extremes(-1.0) } else { Vec::new() };
        Self { peaks: extremes(1.0), troughs, values, unvalued_orders: 0 }
    }

    /// Folds a whole window.
    pub fn fold(measure: Measure, terms: &[Term], products: &Products) -> Self {
        Self::fold_onto(measure, &Folded::default(), terms, 0, products)
    }

    /// [`Measure::fold_onto`] a copy of `older`, with variants then added to their parents.
    pub fn fold_onto(
        measure: Measure,
        older: &Folded,
        terms: &[Term],
        new: usize,
        products: &Products,
    ) -> Self {
        let mut values = Vec::with_capacity(products.id_order.len().next_multiple_of(RUN));
        values.extend_from_slice(&older.values);
        let mut folded = Folded { values, ..*older };
        measure.fold_onto(&mut folded, terms, new, products);
        products.families.roll_up(&mut folded.values);
        Self { unvalued_orders: folded.unvalued_orders, ..Self::new(folded.values) }
    }

    /// The rows of some products only.
    pub fn select(&self, products: &[ProductKey]) -> Self {
        let values = products.iter().map(|&product| self.values[product as usize]).collect();
        Self { unvalued_orders: self.unvalued_orders, ..Self::new(values) }
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn peaks(&self) -> &[f64] {
        &self.peaks
    }

    /// For each run, the value that would score most at this weight; empty if none would score.
    pub(crate) fn best(&self, weight: f64) -> &[f64] {
        if weight < 0.0 { &self.troughs } else { &self.peaks }
    }

    #[inline(always)]
    pub(crate) fn run(&self, run: usize) -> &[f64; RUN] {
        &self.values.as_chunks().0[run]
    }

    pub fn bytes_in_memory(&self) -> usize {
        8 * (self.values.capacity() + self.peaks.capacity() + self.troughs.capacity())
    }
}

/// The signals of a window. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Frame {
    pub(crate) columns: BySignal<Arc<Column>>,
    /// The product of each row. Without it a row's number is its product.
    pub(crate) selection: Option<Members>,
    /// The only products that may be on the board, with a row or pinned.
    pub(crate) filter: Option<Members>,
    pub(crate) boosts: Boosts,
    /// What those come to for each row.
    pub(crate) factors: Option<Arc<Column>>,
    pub(crate) contenders: Option<Arc<Contenders>>,
}

impl Frame {
    /// With a `selection`, the columns must be those that [`Column::select`] gives for it.
    pub fn new(columns: BySignal<Arc<Column>>, selection: Option<Members>) -> Self {
        let filter = selection.clone();
        Self {
            columns,
            selection,
            filter,
            boosts: Boosts::default(),
            factors: None,
            contenders: None,
        }
    }

    /// One whose views are scores that are already weighted.
    pub(crate) fn of_scores(scores: Arc<Column>, selection: Option<Members>) -> Self {
        Self::new([(Signal::View, scores)].into_iter().collect(), selection)
    }

    pub(super) fn boosted(self, boosts: &Boosts, products: &Products, facts: &dyn Facts) -> Self {
        let factors = (!boosts.is_empty()).then(|| match &self.selection {
            Some(some) => Arc::new(Column::new(some.iter().map(|&it| boosts.factor(it)).collect())),
            None => facts.factors(boosts, products.id_order.len()),
        });
        Self { boosts: boosts.clone(), factors, contenders: None, ..self }
    }

    pub(super) fn unboosted(&self) -> Self {
        Self {
            filter: self.filter.clone(),
            ..Self::new(self.columns.clone(), self.selection.clone())
        }
    }

    pub(crate) fn factor(&self, product: ProductKey) -> f64 {
        self.boosts.factor(product)
    }

    pub(super) fn admits(&self, product: ProductKey) -> bool {
        self.filter.as_ref().is_none_or(|members| members.binary_search(&product).is_ok())
    }

    pub fn boosts(&self) -> &Boosts {
        &self.boosts
    }

    /// Folds `terms` for every product.
    pub fn fold(formula: &Formula, terms: &[Term], products: &Products) -> Self {
        let column = |signal, _: &f64| {
            let measure = Measure::new(formula, signal);
            Arc::new(Column::fold(measure, terms, products))
        };
        Self::new(formula.weights.map(column), None)
    }

    /// The same rows for some products only, at a cost that follows their number.
    pub fn fold_some(
        formula: &Formula,
        terms: &[Term],
        products: &Products,
        some: Members,
    ) -> Self {
        let column = |signal, _: &f64| {
            Arc::new(Column::new(
                Measure::new(formula, signal).fold_families(&some, terms, products),
            ))
        };
        Self::new(formula.weights.map(column), Some(some))
    }

    /// Tells these very columns from all others that exist.
    pub fn identity(&self) -> impl std::hash::Hash + use<> {
        self.columns.values().map(|column| Arc::as_ptr(column) as usize).collect::<Vec<_>>()
    }

    /// Some rows only. Unless they ascend, the result can be searched and not looked up in.
    pub(super) fn select(&self, rows: &[u32]) -> Self {
        let products = rows.iter().map(|&row| self.product_at(row as usize)).collect();
        let select = |column: &Arc<Column>| Arc::new(column.select(rows));
        Self {
            boosts: self.boosts.clone(),
            factors: self.factors.as_ref().map(select),
            ..Self::new(self.columns.map(|_, column| select(column)), Some(Arc::new(products)))
        }
    }

    /// A product's unweighted signals; zeros if it is not in the frame.
    pub fn values(&self, product: ProductKey) -> BySignal<f64> {
        let value = self.reader(product);
        self.columns.map(|_, column| value(column))
    }

    /// Reads one product's value from any of its columns.
    pub(crate) fn reader(&self, product: ProductKey) -> impl Fn(&Column) -> f64 {
        let row = match &self.selection {
            Some(products) => products.binary_search(&product).ok(),
            None => Some(product as usize),
        };
        move |column| row.and_then(|row| column.values.get(row)).map_or(0.0, |it| *it)
    }

    /// Orders in the window that are worth 1 for want of any price.
    pub fn unvalued_orders(&self) -> i64 {
        self.columns[Signal::Order].unvalued_orders
    }

    pub(crate) fn runs(&self) -> usize {
        self.columns[Signal::View].peaks.len()
    }

    #[inline(always)]
    pub(crate) fn product_at(&self, row: usize) -> ProductKey {
        self.selection.as_ref().map_or(row as ProductKey, |products| products[row])
    }
}
