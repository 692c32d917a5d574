//! How much a draft changes each segment, and which segments have too little data to tell.

use std::sync::Arc;

use scoring::{
    Audience, BoardSpec, Change, Formula, ProductKey, Products, Segment, Term, Total, Window,
};

use crate::{error::Result, serving::Segments, work::compute};

/// With fewer events, counted as the board counts its days, a segment's order is mostly chance.
pub const MIN_SEGMENT_EVENTS: f64 = 50.0;
const MAX_ROWS: usize = 50;

#[derive(Debug, Clone, PartialEq)]
pub struct Grid {
    /// The columns; the first is everyone.
    pub audiences: Vec<Audience>,
    /// All products, then the largest categories by name.
    pub rows: Vec<(Option<String>, Vec<Cell>)>,
    pub categories_left_out: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cell {
    pub change: Change,
    /// The views, likes, carts and orders behind the fuller of the two boards, each weighted as its
    /// day is.
    pub events: f64,
}

impl Segments {
    /// Compares the `top` of `draft`, whatever its segment, with that of `live` in every segment.
    pub async fn grid(&self, draft: &BoardSpec, live: Formula, top: usize) -> Result<Arc<Grid>> {
        self.engine.settings().check_formula(&draft.formula)?;
        let edges = [&draft.formula, &live].map(|formula| formula.next_edge(draft.at));
        let key = serde_json::to_vec(&(&draft.formula, &live, draft.moment, edges, top))
            .expect("plain data");
        self.grids.get(key, self.stamp(10), 4 << 20, self.compare(draft, live, top)).await
    }

    async fn compare(&self, draft: &BoardSpec, live: Formula, top: usize) -> Result<Grid> {
        let (engine, formula, day) = (&self.engine, &draft.formula, draft.moment.day());
        let snapshot = engine.snapshot().await?;
        let audiences = snapshot.audiences(day - Window::DEPTH..=day);
        let (categories, categories_left_out) = snapshot.largest_categories(MAX_ROWS);
        let members = Arc::new(engine.members(&snapshot, &categories).await?);
        let names = [None].into_iter().chain(categories.into_iter().map(Some));
        let mut rows: Vec<_> = names.map(|name| (name, Vec::new())).collect();

        for &audience in &audiences {
            let [window, live_window] = [formula, &live].map(|it| Window::new(it, draft.moment));
            let terms = engine.terms(&snapshot, &window, audience).await?;
            let live_terms = engine.terms(&snapshot, &live_window, audience).await?;
            let (catalog, members) = (snapshot.catalog.clone(), members.clone());
            let [spec, live] = [formula, &live].map(|formula| BoardSpec {
                formula: formula.clone(),
                segment: Segment { category: None, audience },
                ..draft.clone()
            });
            let cells = compute(move || {
                let behind = |terms: &[Term]| {
                    let events = events_by_product(terms, catalog.products());
                    let of_categories =
                        members.iter().map(|(_, members)| sum_over(&events, members));
                    [events.iter().sum()].into_iter().chain(of_categories).collect::<Vec<f64>>()
                };
                let events = behind(&terms).into_iter().zip(behind(&live_terms));
                (catalog.pipeline(&live).with_categories(&live_terms, &members))
                    .zip(catalog.pipeline(&spec).with_categories(&terms, &members))
                    .zip(events.map(|(draft, live)| draft.max(live)))
                    .map(|((live, draft), events)| Cell {
                        change: Change::between(&live.top(top), &draft.top(top)),
                        events,
                    })
                    .collect::<Vec<_>>()
            });
            rows.iter_mut().zip(cells.await).for_each(|(row, cell)| row.1.push(cell));
        }
        Ok(Grid { audiences, rows, categories_left_out })
    }

    /// The events behind one board, as [`Cell::events`] counts them.
    pub async fn events(&self, spec: &BoardSpec) -> Result<f64> {
        self.engine.settings().check_formula(&spec.formula)?;
        let (engine, window) = (&self.engine, Window::new(&spec.formula, spec.moment));
        let snapshot = engine.snapshot().await?;
        let terms = engine.terms(&snapshot, &window, spec.segment.audience).await?;
        let category = engine.members(&snapshot, spec.segment.category.as_slice()).await?.pop();
        Ok(compute(move || {
            let events = events_by_product(&terms, snapshot.catalog.products());
            category.map_or_else(|| events.iter().sum(), |(_, members)| sum_over(&events, &members))
        })
        .await)
    }
}

fn events_by_product(terms: &[Term], products: &Products) -> Vec<f64> {
    let mut events = vec![0.0; products.id_order.len()];
    for term in terms {
        for signal in term.block.signals() {
            for (product, count) in term.block.values(signal.total(Total::Events)) {
                events[products.families.parent(product) as usize] += term.factor * count as f64;
            }
        }
    }
    events
}

fn sum_over(events: &[f64], products: &[ProductKey]) -> f64 {
    products.iter().map(|&product| events[product as usize]).sum()
}
