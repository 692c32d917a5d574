//! Keeps sorted boards: sorts one, narrows it to a category or a filter, and has it follow events.

use std::sync::Arc;

use scoring::{BoardSpec, Measure, Rulebook, Segment, Signal, Sorted};

use super::{boards::window_key, buckets};
use crate::{
    error::Result,
    log::{Demand, Engine, KeptSorted, SORTED_BYTES, Snapshot, SortedKey},
    work::{compute, stamp_of},
};

const DEMAND_BUDGET: usize = 4 << 20;

/// One sorted board, as a reader of one snapshot needs it.
#[derive(Clone)]
pub(super) struct Wanted {
    key: SortedKey,
    /// Changes with families, and categories if it has one. No order follows such a change.
    grouping: u64,
    /// Changes with the totals and prices behind it.
    data: u64,
}

impl Wanted {
    pub fn new(snapshot: &Snapshot, spec: &BoardSpec, rules: &Rulebook) -> Self {
        let (formula, window, stamps) = (&spec.formula, spec.window(), snapshot.catalog.stamps);
        let weighted =
            |(signal, weight): (_, &f64)| (Measure::new(formula, signal), weight.to_bits());
        let (boosts, conditions) = rules.sorting();
        let scoring = stamp_of((
            Vec::from_iter(formula.weights.iter().map(weighted)),
            formula.is_rising(),
            boosts,
        ));
        let prices = Measure::new(formula, Signal::Order).uses_prices().then_some(stamps.prices);
        let segment = spec.segment.clone();
        let key = SortedKey { window: window_key(&window), segment, scoring, conditions };
        let data = snapshot.stamp(buckets(&window, spec.segment.audience));
        Self::with(snapshot, key, stamp_of((data, prices)))
    }

    fn with(snapshot: &Snapshot, key: SortedKey, data: u64) -> Self {
        let stamps = snapshot.catalog.stamps;
        let categories = key.segment.category.is_some().then_some(stamps.categories);
        Self { key, grouping: stamp_of((stamps.families, categories)), data }
    }

    /// The same of every category, and under no condition.
    pub fn whole(&self, snapshot: &Snapshot) -> Self {
        let segment = Segment { category: None, ..self.key.segment };
        Self::with(snapshot, SortedKey { segment, conditions: Vec::new(), ..self.key }, self.data)
    }
}

impl Engine {
    /// Whether a board is from before yesterday.
    pub(super) fn is_old(&self, spec: &BoardSpec) -> bool {
        spec.moment.day() < self.today() - 1
    }

    /// The sorted board, if it is at hand and current. Like Redis, it may be a moment ahead.
    pub(super) fn sorted(&self, snapshot: &Snapshot, wanted: &Wanted) -> Option<Arc<Sorted>> {
        let kept = self.caches.sorted.known(&wanted.key, wanted.grouping)?;
        let is_current = kept.data == wanted.data || kept.position > snapshot.position;
        (is_current && kept.products <= snapshot.catalog.len()).then(|| kept.sorted.clone())
    }

    /// The same, brought up to date if the products that have changed since are known.
    pub(super) async fn follow_sorted(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        wanted: &Wanted,
    ) -> Result<Option<Arc<Sorted>>> {
        let known = || self.caches.sorted.known(&wanted.key, wanted.grouping);
        // Retention takes totals from older boards without naming their products.
        if known().is_none() || self.is_old(spec) {
            return Ok(self.sorted(snapshot, wanted));
        }
        let demand = self.demand(wanted).await?;
        let _sorting = demand.sorting.lock().await;
        if let Some(sorted) = self.sorted(snapshot, wanted) {
            return Ok(Some(sorted));
        }
        let Some(kept) = known().filter(|it| it.position < snapshot.position) else {
            return Ok(None);
        };
        let Some(changed) = snapshot.changed_since(kept.position, spec) else { return Ok(None) };
        let before = kept.sorted.clone();
        let resorted = self.rank_once(snapshot, spec, move |pipeline, terms| {
            pipeline.resort(&before, terms, &changed).map_or(before, Arc::new)
        });
        Ok(Some(self.keep_sorted(snapshot, wanted, resorted.await?)))
    }

    /// Sorts the [whole](Wanted::whole) of a board.
    pub(super) async fn sort(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        rules: &Rulebook,
        whole: &Wanted,
    ) -> Result<Arc<Sorted>> {
        let demand = self.demand(whole).await?;
        let _sorting = demand.sorting.lock().await;
        if let Some(sorted) = self.sorted(snapshot, whole) {
            return Ok(sorted);
        }
        let frame = self.frame(snapshot, spec, None).await?;
        let (catalog, spec, rules) = (snapshot.catalog.clone(), spec.clone(), rules.clone());
        let sorted = compute(move || catalog.pipeline(&spec).sort(frame, &rules)).await;
        Ok(self.keep_sorted(snapshot, whole, Arc::new(sorted)))
    }

    /// The wanted part of a board that is sorted as a `whole`.
    pub(super) async fn narrow(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        rules: &Rulebook,
        (wanted, whole): (&Wanted, Arc<Sorted>),
    ) -> Result<Arc<Sorted>> {
        if spec.segment.category.is_none() && wanted.key.conditions.is_empty() {
            return Ok(whole);
        }
        let members = self.members_of(snapshot, spec).await?;
        let (catalog, rules) = (snapshot.catalog.clone(), rules.clone());
        let part = compute(move || whole.narrowed(members, &rules, catalog.products())).await;
        Ok(self.keep_sorted(snapshot, wanted, Arc::new(part)))
    }

    pub(super) async fn demand(&self, wanted: &Wanted) -> Result<Arc<Demand>> {
        let none_yet = async { Ok(Demand::default()) };
        self.caches.demands.get(wanted.key.clone(), wanted.grouping, DEMAND_BUDGET, none_yet).await
    }

    fn keep_sorted(
        &self,
        snapshot: &Snapshot,
        wanted: &Wanted,
        sorted: Arc<Sorted>,
    ) -> Arc<Sorted> {
        let kept = KeptSorted {
            sorted: sorted.clone(),
            position: snapshot.position,
            data: wanted.data,
            products: snapshot.catalog.len(),
        };
        let budget = self.caches.budget(snapshot, SORTED_BYTES);
        self.caches.sorted.put(wanted.key.clone(), wanted.grouping, budget, kept);
        sorted
    }
}
