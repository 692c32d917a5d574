//! Feeds the pipeline: loads a window's blocks, and keeps the columns that are folded from them.

use std::sync::Arc;

use futures::future::try_join_all;
use scoring::{
    Audience, Board, BoardSpec, Column, Contenders, Entry, Folded, Frame, Measure, Members,
    Pipeline, Segment, Signal, Window,
};

use crate::{
    error::Result,
    log::{
        Bucket, CATEGORY_BYTES, COLUMN_BYTES, CONTENDER_BYTES, ColumnKey, Engine, PAST_BYTES,
        Snapshot, budget,
    },
    work::{compute, stamp_of},
};

impl ColumnKey {
    fn new(spec: &BoardSpec, signal: Signal) -> Self {
        let window = spec.window();
        Self {
            measure: Measure::new(&spec.formula, signal),
            window: (window.grain, window.end, window.length, window.carry.to_bits()),
            segment: spec.segment.clone(),
        }
    }
}

pub(crate) fn buckets(window: &Window, audience: Audience) -> impl Iterator<Item = Bucket> {
    let grain = window.grain;
    window.indexes().map(move |index| Bucket::at(grain, index).of(audience))
}

fn pipeline<'a>(snapshot: &'a Snapshot, spec: &'a BoardSpec) -> Pipeline<'a> {
    Pipeline { formula: &spec.formula, products: snapshot.catalog.products() }
}

impl Engine {
    pub async fn board(&self, snapshot: &Snapshot, spec: &BoardSpec) -> Result<Board> {
        Ok(pipeline(snapshot, spec).board_of(self.frame(snapshot, spec).await?))
    }

    /// The same board, for a caller who will soon ask again with other weights.
    pub(crate) async fn board_to_reweigh(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
    ) -> Result<Board> {
        let frame = self.frame(snapshot, spec).await?;
        let key =
            spec.formula.weights.signals().map(|signal| ColumnKey::new(spec, signal)).collect();
        let whole = frame.clone();
        let find = async { Ok(compute(move || Contenders::of(&whole).map(Arc::new)).await) };
        let (stamp, budget) = (stamp_of(frame.identity()), budget(snapshot, CONTENDER_BYTES));
        let few = self.caches.contenders.get(key, stamp, budget, find).await?;
        Ok(pipeline(snapshot, spec).board_of(frame.with(Option::clone(&few))))
    }

    /// Runs the pipeline past the cache of columns, for what nobody will ask for again.
    pub(crate) async fn rank_once(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        read: impl FnOnce(Pipeline, &[scoring::Term]) -> Vec<Entry> + Send + 'static,
    ) -> Result<Vec<Entry>> {
        let terms = self.terms(snapshot, &spec.window(), spec.segment.audience).await?;
        let (formula, products) = (spec.formula.clone(), snapshot.catalog.products().clone());
        Ok(compute(move || read(Pipeline { formula: &formula, products: &products }, &terms)).await)
    }

    async fn frame(&self, snapshot: &Snapshot, spec: &BoardSpec) -> Result<Frame> {
        snapshot.settings.check_formula(&spec.formula)?;
        let (window, catalog) = (spec.window(), &snapshot.catalog);
        let selection = match &spec.segment.category {
            Some(name) => Some(self.category(snapshot, name).await?),
            None => None,
        };
        let data = snapshot.stamp(buckets(&window, spec.segment.audience));
        let signals: Vec<Signal> = spec.formula.weights.signals().collect();
        let column = async |signal| {
            let segment = Segment { category: None, ..spec.segment };
            let key = ColumnKey { segment, ..ColumnKey::new(spec, signal) };
            let prices = key.measure.uses_prices().then_some(catalog.stamps.prices);
            let stamp = stamp_of((data, prices, catalog.len(), catalog.stamps.families));
            let (columns, budget) = (&self.caches.columns, budget(snapshot, COLUMN_BYTES));
            let whole =
                columns.get(key.clone(), stamp, budget, self.fold(snapshot, &window, &key, prices));
            let Some(products) = selection.clone() else { return whole.await };
            let select = async {
                let whole = whole.await?;
                Ok(compute(move || whole.select(&products)).await)
            };
            let key = ColumnKey::new(spec, signal);
            columns.get(key, stamp_of((stamp, catalog.stamps.categories)), budget, select).await
        };
        let mut columns = Vec::new();
        signals.iter().for_each(|&signal| columns.push(column(signal)));
        Ok(Frame::new(signals.into_iter().zip(try_join_all(columns).await?).collect(), selection))
    }

    /// The products of a category, in key order.
    pub async fn category(&self, snapshot: &Snapshot, name: &str) -> Result<Members> {
        let find = async {
            let (catalog, name) = (snapshot.catalog.clone(), name.to_owned());
            Ok(compute(move || catalog.in_category(&name)).await)
        };
        self.caches
            .categories
            .get(
                name.to_owned(),
                snapshot.catalog.stamps.categories,
                budget(snapshot, CATEGORY_BYTES),
                find,
            )
            .await
    }

    async fn fold(
        &self,
        snapshot: &Snapshot,
        window: &Window,
        key: &ColumnKey,
        prices: Option<u64>,
    ) -> Result<Column> {
        let (measure, audience) = (key.measure, key.segment.audience);
        let products = snapshot.catalog.products().clone();
        let newest = Window { length: 1, ..*window };
        let is_taking_events = buckets(&newest, audience)
            .flat_map(|bucket| snapshot.slots_in(bucket))
            .any(|(_, slot)| slot.unsaved.is_some());

        if !is_taking_events || window.length == 1 {
            let terms = self.terms(snapshot, window, audience).await?;
            return Ok(compute(move || Column::fold(measure, &terms, &products)).await);
        }

        let fold_past = async {
            let (mut terms, products) =
                (self.terms(snapshot, window, audience).await?, products.clone());
            terms.pop();
            Ok(compute(move || {
                let mut past = Folded::default();
                measure.fold_onto(&mut past, &terms, 0, &products);
                past
            })
            .await)
        };
        let older = buckets(window, audience).take(window.length as usize - 1);
        let (stamp, budget) =
            (stamp_of((snapshot.stamp(older), prices)), budget(snapshot, PAST_BYTES));
        let past = self.caches.pasts.get(key.clone(), stamp, budget, fold_past).await?;
        let mut terms = self.terms(snapshot, &newest, audience).await?;
        if terms.iter().any(|term| measure.passes_on(term)) {
            terms = self.terms(snapshot, window, audience).await?;
        }
        Ok(compute(move || Column::fold_onto(measure, &past, &terms, terms.len() - 1, &products))
            .await)
    }
}
