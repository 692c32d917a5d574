//! The one way to a board: load the window's blocks, fold them into columns, apply the weights.

use std::sync::Arc;

use futures::future::try_join_all;
use scoring::{
    Audience, Block, Board, Column, Contenders, Folded, Formula, Frame, Grain, Measure, Mode,
    Moment, ProductKey, Signal, Subtract, Term, Window,
};

use crate::{
    Bucket, Engine, Part, Result, Snapshot, compute,
    memo::{Memo, stamp_of},
    store::blocks,
};

/// Everything that decides a board, given the data.
#[derive(Debug, Clone, PartialEq)]
pub struct BoardSpec {
    pub formula: Formula,
    pub moment: Moment,
    pub segment: Segment,
}

/// The products and shoppers that a board is about. The default is all of both.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Segment {
    pub category: Option<String>,
    pub audience: Audience,
}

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

pub(crate) struct Caches {
    /// By bucket, and whether it is only the stored parts of exactly that bucket.
    blocks: Memo<(Bucket, bool), Block>,
    columns: Memo<ColumnKey, Column>,
    /// A window without its newest day, kept while that day is taking events.
    pasts: Memo<ColumnKey, Folded>,
    contenders: Memo<[ColumnKey; 4], Option<Arc<Contenders>>>,
    categories: Memo<String, Vec<ProductKey>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ColumnKey {
    measure: Measure,
    /// Grain, end, length and the bits of the carry.
    window: (Grain, i32, i32, u64),
    segment: Segment,
}

impl ColumnKey {
    fn new(spec: &BoardSpec, signal: Signal) -> Self {
        let window = Window::new(&spec.formula, spec.moment);
        Self {
            measure: Measure::new(&spec.formula, signal),
            window: (window.grain, window.end, window.length, window.carry.to_bits()),
            segment: spec.segment.clone(),
        }
    }
}

impl Default for Caches {
    fn default() -> Self {
        Self {
            blocks: Memo::new(Block::bytes_in_memory),
            columns: Memo::new(Column::bytes_in_memory),
            pasts: Memo::new(|folded| 8 * folded.values.len()),
            contenders: Memo::new(|few| few.as_deref().map_or(0, Contenders::bytes_in_memory)),
            categories: Memo::new(|products| 4 * products.len()),
        }
    }
}

/// A cache's size: so many bytes a product, and on a small store what 400,000 products would get.
fn budget(snapshot: &Snapshot, bytes_per_product: usize) -> usize {
    bytes_per_product * snapshot.catalog.len().max(400_000)
}

fn buckets(window: &Window, audience: Audience) -> impl Iterator<Item = Bucket> {
    let grain = window.grain;
    window.indexes().map(move |index| Bucket::at(grain, index).of(audience))
}

impl Engine {
    pub async fn board(&self, snapshot: &Snapshot, spec: &BoardSpec) -> Result<Board> {
        spec.formula.validate()?;
        let (window, catalog) = (Window::new(&spec.formula, spec.moment), &snapshot.catalog);
        let selection = match &spec.segment.category {
            Some(name) => Some(self.category(snapshot, name).await?),
            None => None,
        };
        let data = snapshot.stamp(buckets(&window, spec.segment.audience));
        let columns = try_join_all(Signal::ALL.map(async |signal| {
            let segment = Segment { category: None, ..spec.segment };
            let key = ColumnKey { segment, ..ColumnKey::new(spec, signal) };
            let prices = key.measure.uses_prices().then_some(catalog.stamps.prices);
            let stamp = stamp_of((data, prices, catalog.stamps.excluded, catalog.len()));
            let (columns, budget) = (&self.caches.columns, budget(snapshot, 135));
            let whole =
                columns.get(key.clone(), stamp, budget, self.fold(snapshot, &window, &key, prices));
            let Some(products) = selection.clone() else { return whole.await };
            let select = async {
                let whole = whole.await?;
                Ok(compute(move || whole.select(&products)).await)
            };
            let key = ColumnKey::new(spec, signal);
            columns.get(key, stamp_of((stamp, catalog.stamps.categories)), budget, select).await
        }))
        .await?;
        let columns = columns.try_into().expect("one column for each signal");
        Ok(Board::new(Frame::new(columns, selection, catalog.products()), spec.formula.weights))
    }

    /// The same board, for a caller who will soon ask again with other weights.
    pub(crate) async fn board_to_reweigh(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
    ) -> Result<Board> {
        let Board { frame, weights } = self.board(snapshot, spec).await?;
        let (window, catalog) = (Window::new(&spec.formula, spec.moment), &snapshot.catalog);
        let data = snapshot.stamp(buckets(&window, spec.segment.audience));
        let (key, stamp) = (
            Signal::ALL.map(|signal| ColumnKey::new(spec, signal)),
            stamp_of((data, catalog.stamps, catalog.len())),
        );
        let whole = frame.clone();
        let find = async { Ok(compute(move || Contenders::of(&whole).map(Arc::new)).await) };
        let few = self.caches.contenders.get(key, stamp, budget(snapshot, 20), find).await?;
        Ok(Board::new(frame.with(Option::clone(&few)), weights))
    }

    /// The products of a category, in key order.
    pub async fn category(&self, snapshot: &Snapshot, name: &str) -> Result<Arc<Vec<ProductKey>>> {
        let find = async {
            let (catalog, name) = (snapshot.catalog.clone(), name.to_owned());
            Ok(compute(move || catalog.in_category(&name)).await)
        };
        self.caches
            .categories
            .get(name.to_owned(), snapshot.catalog.stamps.categories, budget(snapshot, 8), find)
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

        let (mut past, mut rest) = (Arc::default(), window);
        if is_taking_events && window.length > 1 {
            let older = buckets(window, audience).take(window.length as usize - 1);
            let fold_past = async {
                let (mut terms, products) =
                    (self.terms(snapshot, window, audience).await?, products.clone());
                terms.pop();
                Ok(compute(move || {
                    let mut past =
                        Folded { values: vec![0.0; products.id_order.len()], ..Folded::default() };
                    measure.fold_onto(&mut past, &terms, &products.prices);
                    past
                })
                .await)
            };
            let stamp = stamp_of((snapshot.stamp(older), prices));
            past =
                self.caches.pasts.get(key.clone(), stamp, budget(snapshot, 70), fold_past).await?;
            rest = &newest;
        }
        let terms = self.terms(snapshot, rest, audience).await?;
        Ok(compute(move || Column::fold(measure, &past, &terms, &products)).await)
    }

    /// As [`Self::terms`], for work that goes through every audience: keeping the sums of their
    /// blocks would push everyone's out of the cache.
    pub(crate) async fn terms_in_passing(
        &self,
        snapshot: &Snapshot,
        window: &Window,
        audience: Audience,
    ) -> Result<Vec<Term>> {
        let mut blocks = Vec::new();
        for bucket in buckets(window, audience) {
            blocks.push(match snapshot.slots_in(bucket).count() {
                0 | 1 => self.block(snapshot, bucket).await?,
                _ => Some(Arc::new(self.sum(snapshot, bucket).await?)),
            });
        }
        let mut blocks = blocks.into_iter();
        Ok(window.terms(|_| blocks.next().flatten()))
    }

    /// A window's blocks with their factors, oldest first.
    pub async fn terms(
        &self,
        snapshot: &Snapshot,
        window: &Window,
        audience: Audience,
    ) -> Result<Vec<Term>> {
        let blocks =
            try_join_all(buckets(window, audience).map(|bucket| self.block(snapshot, bucket)))
                .await?;
        let mut blocks = blocks.into_iter();
        Ok(window.terms(|_| blocks.next().flatten()))
    }

    /// The totals of one day or hour, if it has any. The bucket's audience is a filter.
    pub async fn block(&self, snapshot: &Snapshot, bucket: Bucket) -> Result<Option<Arc<Block>>> {
        let slots: Vec<_> = snapshot.slots_in(bucket).collect();
        match slots[..] {
            [] => return Ok(None),
            [(found, slot)] if slot.unsaved.is_none() => {
                return self.stored(snapshot, found, &slot.parts).await.map(Some);
            }
            _ => {}
        }
        let (stamp, sum) = (snapshot.stamp([bucket].into_iter()), self.sum(snapshot, bucket));
        self.caches.blocks.get((bucket, false), stamp, budget(snapshot, 256), sum).await.map(Some)
    }

    async fn sum(&self, snapshot: &Snapshot, bucket: Bucket) -> Result<Block> {
        let mut blocks = Vec::new();
        for (found, slot) in snapshot.slots_in(bucket).collect::<Vec<_>>() {
            blocks.push(self.stored(snapshot, found, &slot.parts).await?);
            blocks.extend(slot.unsaved.clone());
        }
        Ok(compute(move || Block::sum(blocks.iter().map(Arc::as_ref))).await)
    }

    async fn stored(
        &self,
        snapshot: &Snapshot,
        bucket: Bucket,
        parts: &[Part],
    ) -> Result<Arc<Block>> {
        let stamp = stamp_of(parts.iter().map(|part| part.id).collect::<Vec<_>>());
        self.caches
            .blocks
            .get((bucket, true), stamp, budget(snapshot, 256), self.load_parts(parts))
            .await
    }

    /// The sum of some stored parts, read past the caches.
    pub async fn load_parts(&self, parts: &[Part]) -> Result<Block> {
        let _reading = self.block_reads.acquire().await;
        blocks::load(&self.store, parts.iter().map(|part| part.id).collect::<Vec<_>>().into_iter())
            .await
    }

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
