//! Boards for the ranking API, which asks about the same ones again and again.

use std::sync::atomic::{AtomicUsize, Ordering};

use scoring::{Board, BoardSpec, Measure, Signal, Sorted};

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
        let is_plain = spec.formula.rules.is_empty() && spec.filter.is_empty();
        let is_light = is_plain && products <= LIGHT;
        let resolve = || {
            let (catalog, spec) = (snapshot.catalog.clone(), spec.clone());
            compute(move || catalog.pipeline(&spec).rules())
        };
        let rules = match is_plain {
            true => Default::default(),
            // A filter on an attribute may have the whole catalog read.
            false if spec.filter.conditions.iter().any(|it| !it.attributes.is_empty()) => {
                turns.take(async { Ok(resolve().await) }).await?
            }
            false => resolve().await,
        };
        let weights: Vec<u64> = spec.formula.weights.values().map(|it| it.to_bits()).collect();
        let key = (ColumnKey::all(spec), stamp_of((weights, rules.boosts().identity())));
        let stamp = scores_stamp(snapshot, spec);

        if let Some(sorted) = self.caches.sorted.known(&key, stamp) {
            let members = self.members_of(snapshot, spec).await?;
            if is_light {
                return Ok(read(
                    &snapshot.catalog.pipeline(spec).board_of_sorted(sorted, rules, members),
                ));
            }
            let (catalog, spec) = (snapshot.catalog.clone(), spec.clone());
            let work = compute(move || {
                read(&catalog.pipeline(&spec).board_of_sorted(sorted, rules, members))
            });
            return if products <= LIGHT {
                Ok(work.await)
            } else {
                turns.take(async { Ok(work.await) }).await
            };
        }

        let search = async {
            let board = self.board(snapshot, spec).await?;
            let none_yet = async { Ok(AtomicUsize::new(0)) };
            let searches = self.caches.searches.get(key.clone(), stamp, 4 << 20, none_yet).await?;
            // A past board stays as it is, so sorting it pays at once.
            let is_past = spec.moment.shifted(1).start() <= self.this_hour();
            let enough = if is_past { 1 } else { SEARCHES_A_SORT };
            let is_same = board.frame().boosts().identity() == rules.boosts().identity();
            if searches.fetch_add(1 + products / 100, Ordering::Relaxed) < enough
                || spec.formula.is_rising()
                || !is_same
            {
                return Ok(compute(move || read(&board)).await);
            }
            let sort = async { Ok(compute(move || Sorted::of(&board)).await) };
            let sorted = self
                .caches
                .sorted
                .get(key, stamp, self.caches.budget(snapshot, SORTED_BYTES), sort)
                .await?;
            searches.store(0, Ordering::Relaxed);
            let (catalog, members) =
                (snapshot.catalog.clone(), self.members_of(snapshot, spec).await?);
            let spec = spec.clone();
            Ok(compute(move || {
                read(&catalog.pipeline(&spec).board_of_sorted(sorted, rules, members))
            })
            .await)
        };
        turns.take(Box::pin(search)).await
    }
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
