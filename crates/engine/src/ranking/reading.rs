//! Boards for the ranking API, which asks about the same ones again and again.

use std::sync::atomic::{AtomicUsize, Ordering};

use scoring::{Board, BoardSpec, Measure, Rulebook, Signal, Sorted};

use crate::{
    error::Result,
    log::{ColumnKey, Engine, SORTED_BYTES, Snapshot},
    ranking::buckets,
    work::{Turns, compute, stamp_of},
};

/// Sorting a board of a million products costs about as much as so many searches of it.
const SEARCHES_A_SORT: usize = 16;
/// Reading so many products of a sorted board is too little work to hand to another thread.
const LIGHT: usize = 2000;

impl Engine {
    /// Lets `read` look at about so many `products` of a board, which knows ranks and scores only.
    ///
    /// A board that is not sorted is searched, in one of `turns`, and one that readers keep coming
    /// back to is sorted for those who follow. They take no turn, so no crawler holds them up.
    pub(crate) async fn read_board<T: Send + 'static>(
        &self,
        turns: &Turns,
        (snapshot, spec): (&Snapshot, &BoardSpec),
        products: usize,
        read: impl FnOnce(&Board) -> T + Send + 'static,
    ) -> Result<T> {
        let (engine, catalog, own) = (self.clone(), snapshot.catalog.clone(), spec.clone());
        let stamp = scores_stamp(snapshot, spec);
        let look_up = move || {
            let pipeline = catalog.pipeline(&own);
            let rules = pipeline.rules();
            match engine.caches.sorted.known(&sorted_key(&own, &rules), stamp) {
                Some(sorted) => Ok(read(&pipeline.board_of_sorted(sorted, rules))),
                None => Err(read),
            }
        };
        let filter = &spec.filter;
        let is_known = snapshot.catalog.knows(filter, spec.at.day());
        // A filter on an attribute may have the whole catalog read.
        let reads_records =
            !is_known && filter.conditions.iter().any(|it| !it.attributes.is_empty());
        // Without a condition, a price is tried on the whole board.
        let is_narrow = filter.price.is_none() || !filter.conditions.is_empty();
        let found = if products > LIGHT || reads_records {
            turns.take(async { Ok(compute(look_up).await) }).await?
        } else if spec.formula.rules.is_empty() && is_known && is_narrow {
            look_up()
        } else {
            compute(look_up).await
        };
        match found {
            Ok(found) => Ok(found),
            Err(read) => turns.take(Box::pin(self.search(snapshot, spec, products, read))).await,
        }
    }

    async fn search<T: Send + 'static>(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        products: usize,
        read: impl FnOnce(&Board) -> T + Send + 'static,
    ) -> Result<T> {
        let board = self.board(snapshot, spec).await?;
        let rules = board.rules().clone();
        let (key, stamp) = (sorted_key(spec, &rules), scores_stamp(snapshot, spec));
        let none_yet = async { Ok(AtomicUsize::new(0)) };
        let searches = self.caches.searches.get(key.clone(), stamp, 4 << 20, none_yet).await?;
        // A past board stays as it is, so sorting it pays at once.
        let is_past = spec.moment.shifted(1).start() <= self.this_hour();
        let (all, matching) = (snapshot.catalog.len().max(1), rules.most_matching());
        let enough = if is_past { 1 } else { SEARCHES_A_SORT * matching.unwrap_or(all) / all };
        if searches.fetch_add(1 + products / 100, Ordering::Relaxed) < enough.max(1)
            || spec.formula.is_rising()
        {
            return Ok(compute(move || read(&board)).await);
        }
        let sort = async { Ok(compute(move || Sorted::of(&board)).await) };
        let budget = self.caches.budget(snapshot, SORTED_BYTES);
        let sorted = self.caches.sorted.get(key, stamp, budget, sort).await?;
        searches.store(0, Ordering::Relaxed);
        let (catalog, spec) = (snapshot.catalog.clone(), spec.clone());
        Ok(compute(move || read(&catalog.pipeline(&spec).board_of_sorted(sorted, rules))).await)
    }
}

fn sorted_key(spec: &BoardSpec, rules: &Rulebook) -> (Vec<ColumnKey>, u64) {
    let weights: Vec<u64> = spec.formula.weights.values().map(|it| it.to_bits()).collect();
    (ColumnKey::all(spec), stamp_of((weights, rules.sorting())))
}

/// Changes with all that a board's scores rest on, apart from its boosts.
fn scores_stamp(snapshot: &Snapshot, spec: &BoardSpec) -> u64 {
    let stamps = snapshot.catalog.stamps;
    stamp_of((
        snapshot.stamp(buckets(&spec.window(), spec.segment.audience)),
        Measure::new(&spec.formula, Signal::Order).uses_prices().then_some(stamps.prices),
        spec.segment.category.is_some().then_some(stamps.categories),
        stamps.families,
    ))
}
