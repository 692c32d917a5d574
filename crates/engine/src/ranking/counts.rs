//! The plain counts that the Lab shows beside a score.

use scoring::{BoardSpec, Formula, Measure, Mode, ProductKey, Signal, Subtract, Window};

use crate::{
    error::Result,
    log::{Engine, Snapshot},
    work::compute,
};

/// A product's unweighted events in a board's own period, without carry-over.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Counts {
    /// Views, likes, carts and order lines.
    pub events: [i64; 4],
    /// Unlikes, cart removals and cancel lines, in the places of what they undo.
    pub undone: [i64; 4],
    /// Orders minus cancels.
    pub revenue: f64,
}

impl Engine {
    /// The raw counts behind some rows of a board, in the order of `products`.
    pub async fn counts(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        products: &[ProductKey],
    ) -> Result<Vec<Counts>> {
        let net = Formula {
            mode: Mode::Count,
            carry: 0.0,
            freshness: spec.formula.freshness,
            ..Formula::DEFAULT
        };
        let gross =
            Formula { subtract: Subtract { unlike: false, uncart: false, cancel: false }, ..net };
        let terms =
            self.terms(snapshot, &Window::new(&net, spec.moment), spec.segment.audience).await?;
        let (products, prices) = (products.to_vec(), snapshot.catalog.products().prices.clone());
        Ok(compute(move || {
            let mut sorted = products.clone();
            sorted.sort_unstable();
            let fold = |formula: &Formula, signal| {
                Measure::new(formula, signal).fold_products(&sorted, &terms, &prices)
            };
            let [events, netted] =
                [gross, net].map(|formula| Signal::ALL.map(|signal| fold(&formula, signal)));
            let revenue = fold(&Formula { mode: Mode::Linear, ..net }, Signal::Order);
            let counts_at = |row: usize| Counts {
                events: std::array::from_fn(|signal| events[signal][row] as i64),
                undone: std::array::from_fn(|signal| {
                    (events[signal][row] - netted[signal][row]) as i64
                }),
                revenue: revenue[row],
            };
            products
                .iter()
                .map(|product| counts_at(sorted.partition_point(|other| other < product)))
                .collect()
        })
        .await)
    }
}
