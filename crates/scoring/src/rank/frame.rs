//! A window folded into dense columns, ready for any weights.

use std::sync::Arc;

use crate::{
    formula::Formula,
    products::{Members, ProductKey, Products},
    rank::{Contenders, Folded, Measure, Term},
    signals::Signal,
};

/// Rows share one upper bound in runs of this many, which lets a search skip most of them.
pub(crate) const RUN: usize = 32;

/// A bit for each place in a run whose value passes `test`, found without a branch for each.
#[inline(always)]
pub(crate) fn bits_where(run: &[f64; RUN], test: impl Fn(f64) -> bool) -> u32 {
    (0..RUN).fold(0, |bits, at| bits | u32::from(test(run[at])) << at)
}

/// One signal's value for each row of a frame.
#[derive(Debug, Default)]
pub struct Column {
    /// Padded with zeros to whole runs.
    values: Vec<f64>,
    /// The largest value of each run.
    peaks: Vec<f64>,
    unvalued_orders: i64,
}

impl Column {
    /// Finishes a fold.
    pub fn new(Folded { mut values, unvalued_orders }: Folded) -> Self {
        values.resize(values.len().next_multiple_of(RUN), 0.0);
        let peak = |run: &[f64; RUN]| {
            // Four lanes, and a comparison in place of `f64::max`, let this vectorise.
            let mut lanes = [0.0; 4];
            for four in run.as_chunks::<4>().0 {
                lanes =
                    std::array::from_fn(
                        |at| if four[at] > lanes[at] { four[at] } else { lanes[at] },
                    );
            }
            lanes.into_iter().fold(0.0, f64::max)
        };
        let peaks = values.as_chunks::<RUN>().0.iter().map(peak).collect();
        Self { values, peaks, unvalued_orders }
    }

    /// Folds `terms` onto `older`, which holds what came before them in the window.
    pub fn fold(measure: Measure, older: &Folded, terms: &[Term], products: &Products) -> Self {
        let mut values = Vec::with_capacity(products.id_order.len().next_multiple_of(RUN));
        values.extend_from_slice(&older.values);
        values.resize(products.id_order.len(), 0.0);
        let mut folded = Folded { values, ..*older };
        measure.fold_onto(&mut folded, terms, &products.prices);
        Self::new(folded)
    }

    /// The rows of some products only.
    pub fn select(&self, products: &[ProductKey]) -> Self {
        let values = products.iter().map(|&product| self.values[product as usize]).collect();
        Self::new(Folded { values, unvalued_orders: self.unvalued_orders })
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn peaks(&self) -> &[f64] {
        &self.peaks
    }

    #[inline(always)]
    pub(crate) fn run(&self, run: usize) -> &[f64; RUN] {
        &self.values.as_chunks().0[run]
    }

    pub fn bytes_in_memory(&self) -> usize {
        8 * (self.values.capacity() + self.peaks.capacity())
    }
}

/// The four signals of a window. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Frame {
    pub(crate) columns: [Arc<Column>; 4],
    /// The product of each row. Without it a row's number is its product.
    pub(crate) selection: Option<Members>,
    pub(crate) contenders: Option<Arc<Contenders>>,
}

impl Frame {
    /// With a `selection`, the columns must be those that [`Column::select`] gives for it.
    pub fn new(columns: [Arc<Column>; 4], selection: Option<Members>) -> Self {
        Self { columns, selection, contenders: None }
    }

    /// Folds `terms` for every product.
    pub fn fold(formula: &Formula, terms: &[Term], products: &Products) -> Self {
        let column = |signal| {
            Column::fold(Measure::new(formula, signal), &Folded::default(), terms, products)
        };
        Self::new(Signal::ALL.map(|signal| Arc::new(column(signal))), None)
    }

    /// The same rows for some products only, at a cost that follows their number.
    pub fn fold_some(
        formula: &Formula,
        terms: &[Term],
        products: &Products,
        some: Members,
    ) -> Self {
        let column = |signal| {
            let values =
                Measure::new(formula, signal).fold_products(&some, terms, &products.prices);
            Arc::new(Column::new(Folded { values, ..Folded::default() }))
        };
        Self::new(Signal::ALL.map(column), Some(some))
    }

    /// The same frame, quicker to rank. Contenders of any other columns are left aside.
    pub fn with(self, contenders: Option<Arc<Contenders>>) -> Self {
        Self { contenders: contenders.filter(|it| it.are_of(&self)), ..self }
    }

    /// Tells these very columns from all others that exist.
    pub fn identity(&self) -> impl std::hash::Hash + use<> {
        self.columns.each_ref().map(|column| Arc::as_ptr(column) as usize)
    }

    /// Some rows only, in ascending order. In a frame of every product, a row's number is its product.
    pub fn select(&self, rows: &[u32]) -> Self {
        let products = rows.iter().map(|&row| self.product_at(row as usize)).collect();
        let columns = self.columns.each_ref().map(|column| Arc::new(column.select(rows)));
        Self::new(columns, Some(Arc::new(products)))
    }

    pub fn column(&self, signal: Signal) -> &Arc<Column> {
        &self.columns[signal as usize]
    }

    /// A product's unweighted signals; zeros if it is not in the frame.
    pub fn values(&self, product: ProductKey) -> [f64; 4] {
        let row = match &self.selection {
            Some(products) => products.binary_search(&product).ok(),
            None => Some(product as usize),
        };
        self.columns
            .each_ref()
            .map(|column| row.and_then(|row| column.values.get(row)).map_or(0.0, |value| *value))
    }

    /// Orders in the window that are worth 1 for want of any price.
    pub fn unvalued_orders(&self) -> i64 {
        self.column(Signal::Order).unvalued_orders
    }

    pub(crate) fn runs(&self) -> usize {
        self.columns[0].peaks.len()
    }

    #[inline(always)]
    pub(crate) fn product_at(&self, row: usize) -> ProductKey {
        self.selection.as_ref().map_or(row as ProductKey, |products| products[row])
    }
}
