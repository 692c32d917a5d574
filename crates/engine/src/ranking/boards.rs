//! Feeds the pipeline: loads a window's blocks, and keeps the columns that are folded from them.

use std::sync::Arc;

use futures::future::try_join_all;
use scoring::{
    Audience, Board, BoardSpec, Column, Contenders, Folded, Formula, Frame, Measure, Members,
    Moment, Pipeline, Segment, Signal, Trends, Window,
};

use crate::{
    error::Result,
    log::{
        Bucket, CATEGORY_BYTES, COLUMN_BYTES, CONTENDER_BYTES, ColumnKey, Engine, PAST_BYTES,
        Snapshot, TREND_BYTES, WindowKey,
    },
    work::{compute, stamp_of},
};

impl ColumnKey {
    fn all(spec: &BoardSpec) -> Vec<Self> {
        spec.formula.weights.signals().map(|signal| Self::new(spec, signal)).collect()
    }

    fn new(spec: &BoardSpec, signal: Signal) -> Self {
        Self {
            measure: Measure::new(&spec.formula, signal),
            window: window_key(&spec.window()),
            segment: spec.segment.clone(),
        }
    }
}

pub(super) fn window_key(window: &Window) -> WindowKey {
    (window.grain, window.end, window.length, window.recent, window.carry.to_bits())
}

pub(crate) fn buckets(window: &Window, audience: Audience) -> impl Iterator<Item = Bucket> {
    let grain = window.grain;
    window.indexes().map(move |index| Bucket::at(grain, index).of(audience))
}

impl Engine {
    /// A board as it is now, or as it ended.
    pub fn spec(&self, formula: Formula, moment: Moment, segment: Segment) -> BoardSpec {
        BoardSpec::new(formula, moment, segment, self.wall_time())
    }

    /// The same for everyone and every product.
    pub fn whole_spec(&self, formula: Formula, moment: Moment) -> BoardSpec {
        self.spec(formula, moment, Segment::default())
    }

    pub async fn board(&self, snapshot: &Snapshot, spec: &BoardSpec) -> Result<Board> {
        snapshot.settings.check_formula(&spec.formula)?;
        let members = self.members_of(snapshot, spec).await?;
        let frame = match spec.formula.is_rising() {
            true => Box::pin(self.rising_frame(snapshot, spec, members)).await?,
            false => self.frame(snapshot, spec, members).await?,
        };
        if spec.formula.rules.is_empty() && spec.filter.is_empty() {
            return Ok(snapshot.catalog.pipeline(spec).board_of(frame));
        }
        // A new condition has the whole catalog read.
        let (catalog, spec) = (snapshot.catalog.clone(), spec.clone());
        Ok(compute(move || catalog.pipeline(&spec).board_of(frame)).await)
    }

    /// The same board, for a caller who will soon ask again with other weights.
    pub(crate) async fn board_to_reweigh(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
    ) -> Result<Board> {
        let board = self.board(snapshot, spec).await?;
        if spec.formula.is_rising() {
            return Ok(board);
        }
        let frame = board.frame();
        let key = (ColumnKey::all(spec), stamp_of(frame.boosts().identity()));
        let find = async {
            let (whole, products) = (frame.clone(), snapshot.catalog.products().clone());
            Ok(compute(move || Contenders::of(&whole, &products).map(Arc::new)).await)
        };
        let (stamp, budget) =
            (stamp_of(frame.identity()), self.caches.budget(snapshot, CONTENDER_BYTES));
        let few = self.caches.contenders.get(key, stamp, budget, find).await?;
        Ok(board.with(Option::clone(&few)))
    }

    /// Runs the pipeline past the cache of columns, for what nobody will ask for again.
    pub async fn rank_once<T: Send + 'static>(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        read: impl FnOnce(Pipeline, &[scoring::Term]) -> T + Send + 'static,
    ) -> Result<T> {
        let terms = self.terms(snapshot, &spec.window(), spec.segment.audience).await?;
        let (catalog, spec) = (snapshot.catalog.clone(), spec.clone());
        Ok(compute(move || read(catalog.pipeline(&spec), &terms)).await)
    }

    async fn rising_frame(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        members: Option<Members>,
    ) -> Result<Frame> {
        let (window, audience, weights) =
            (spec.window(), spec.segment.audience, spec.formula.weights.clone());
        let signals: Vec<Signal> = weights.signals().collect();
        let key = (signals.clone(), window_key(&window), audience);
        let stamp = stamp_of((
            snapshot.stamp(buckets(&window, audience)),
            snapshot.catalog.stamps.families,
        ));
        let find = self
            .rank_once(snapshot, spec, move |it, terms| Trends::new(&signals, terms, it.products));
        let trends = self
            .caches
            .trends
            .get(key, stamp, self.caches.budget(snapshot, TREND_BYTES), find)
            .await?;
        Ok(compute(move || trends.frame(&weights, members)).await)
    }

    pub(super) async fn frame(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        selection: Option<Members>,
    ) -> Result<Frame> {
        let (window, catalog) = (spec.window(), &snapshot.catalog);
        let data = snapshot.stamp(buckets(&window, spec.segment.audience));
        let signals: Vec<Signal> = spec.formula.weights.signals().collect();
        let column = async |signal| {
            let segment = Segment { category: None, ..spec.segment };
            let key = ColumnKey { segment, ..ColumnKey::new(spec, signal) };
            let prices = key.measure.uses_prices().then_some(catalog.stamps.prices);
            let stamp = stamp_of((data, prices, catalog.len(), catalog.stamps.families));
            let (columns, budget) =
                (&self.caches.columns, self.caches.budget(snapshot, COLUMN_BYTES));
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

    pub(super) async fn members_of(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
    ) -> Result<Option<Members>> {
        match &spec.segment.category {
            Some(name) => self.category(snapshot, name).await.map(Some),
            None => Ok(None),
        }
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
                self.caches.budget(snapshot, CATEGORY_BYTES),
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
            (stamp_of((snapshot.stamp(older), prices)), self.caches.budget(snapshot, PAST_BYTES));
        let past = self.caches.pasts.get(key.clone(), stamp, budget, fold_past).await?;
        let mut terms = self.terms(snapshot, &newest, audience).await?;
        if terms.iter().any(|term| measure.passes_on(term)) {
            terms = self.terms(snapshot, window, audience).await?;
        }
        Ok(compute(move || Column::fold_onto(measure, &past, &terms, terms.len() - 1, &products))
            .await)
    }
}
