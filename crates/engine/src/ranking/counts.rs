//! The plain counts that the Lab shows beside a score.

use scoring::{
    BoardSpec, BySignal, Formula, Measure, Metric, Mode, ProductKey, Signal, Term, Total, Window,
};

use crate::{
    error::Result,
    log::{Engine, Snapshot},
    work::compute,
};

/// A product's unweighted events in a board's own period, without carry-over.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Counts {
    /// Views, likes, order lines and so on, as the formula counts repeats.
    pub events: BySignal<i64>,
    /// Unlikes, cart removals and cancel lines, in the places of what they undo.
    pub undone: BySignal<i64>,
    /// Orders minus cancels.
    pub revenue: f64,
}

/// What is known of the events in a board's own period, without carry-over.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Provenance {
    /// All but orders and cancels.
    pub events: i64,
    pub repeats: i64,
    pub without_shopper: i64,
    pub cancels: i64,
    pub untraced_cancels: i64,
}

impl Engine {
    /// The raw counts behind some rows of a board, in the order of `products`.
    pub async fn counts(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        products: &[ProductKey],
    ) -> Result<Vec<Counts>> {
        let (terms, formula) = (self.own_period(snapshot, spec).await?, spec.formula.clone());
        let (rows, products) = (products.to_vec(), snapshot.catalog.products().clone());
        let revenue =
            Measure::new(&Formula { mode: Mode::Linear, ..Formula::DEFAULT }, Signal::Order);
        let counts = move |product: ProductKey| {
            let total = |metric: Metric| -> i64 {
                let of_member =
                    |member| terms.iter().map(move |term| term.block.get(member, metric));
                products.families.members(product).flat_map(of_member).fold(0, i64::saturating_add)
            };
            let counted = |signal: Signal, all, repeats| match formula.repeats {
                scoring::Repeats::Once if signal != Signal::Order => {
                    total(signal.total(all)) - total(signal.total(repeats))
                }
                _ => total(signal.total(all)),
            };
            Counts {
                events: formula.weights.map(|it, _| counted(it, Total::Events, Total::Repeats)),
                undone: formula
                    .weights
                    .map(|it, _| counted(it, Total::Undone, Total::UndoneRepeats)),
                revenue: revenue.fold_families(&[product], &terms, &products)[0],
            }
        };
        Ok(compute(move || rows.into_iter().map(counts).collect()).await)
    }

    pub async fn provenance(&self, snapshot: &Snapshot, spec: &BoardSpec) -> Result<Provenance> {
        let (terms, catalog) = (self.own_period(snapshot, spec).await?, snapshot.catalog.clone());
        let members = self.members(snapshot, spec.segment.category.as_slice()).await?.pop();
        Ok(compute(move || {
            let members: Option<scoring::ProductSet> =
                members.map(|(_, it)| it.iter().copied().collect());
            let is_member =
                |product| members.as_ref().is_none_or(|it| it.contains(catalog.parent(product)));
            let mut found = Provenance::default();
            for Term { block, .. } in &terms {
                let total = |signal: Signal, totals: &[Total]| {
                    let values = totals.iter().flat_map(|&total| block.values(signal.total(total)));
                    values
                        .filter(|row| is_member(row.0))
                        .fold(0, |sum: i64, row| sum.wrapping_add(row.1))
                };
                for signal in block.signals().filter(|&signal| signal != Signal::Order) {
                    let events = total(signal, &[Total::Events, Total::Undone]);
                    found.events += events;
                    found.repeats += total(signal, &[Total::Repeats, Total::UndoneRepeats]);
                    found.without_shopper += events - total(signal, &[Total::WithShopper]);
                }
                let cancels = total(Signal::Order, &[Total::Undone]);
                found.cancels += cancels;
                found.untraced_cancels += cancels - total(Signal::Order, &[Total::Traced]);
            }
            found
        })
        .await)
    }

    async fn own_period(&self, snapshot: &Snapshot, spec: &BoardSpec) -> Result<Vec<Term>> {
        let window = Window::own_period(&spec.formula, spec.moment);
        self.terms(snapshot, &window, spec.segment.audience).await
    }
}
