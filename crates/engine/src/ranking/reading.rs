//! Boards for the ranking API, which asks about the same ones again and again.

use std::sync::{Arc, atomic::Ordering};

use scoring::{Audience, Board, BoardSpec, Rulebook, Sorted};

use super::sorting::Wanted;
use crate::{
    error::Result,
    log::{Engine, Snapshot},
    work::{Turns, compute, yielding},
};

/// Sorting a board of a million products costs about as much as so many searches of it.
const SEARCHES_A_SORT: usize = 16;
/// Reading so many products of a sorted board is too little work to hand to another thread.
const LIGHT: usize = 2000;

/// Where reads wait that have no sorted board at hand.
pub(crate) struct Queues {
    recent: Turns,
    /// There is no end to these, so a crawler among them holds up no reader of a recent one.
    old: Turns,
}

impl Default for Queues {
    fn default() -> Self {
        let turns = || {
            Turns::new(1024, "Too many different rankings are being asked for at once; try again.")
        };
        Self { recent: turns(), old: turns() }
    }
}

impl Queues {
    async fn take<T>(&self, is_old: bool, work: impl Future<Output = Result<T>>) -> Result<T> {
        if is_old { self.old.take(yielding(work)).await } else { self.recent.take(work).await }
    }
}

/// A read that found no sorted board at hand.
struct Miss<Read> {
    read: Read,
    rules: Rulebook,
    wanted: Wanted,
    products: usize,
}

impl Engine {
    /// Lets `read` look at about so many `products` of a board, which knows ranks and scores only.
    ///
    /// A board that is not sorted is searched, in its turn, and one that readers keep coming
    /// back to is sorted for those who follow. They take no turn, so no crawler holds them up.
    pub(crate) async fn read_board<T: Send + 'static>(
        &self,
        queues: &Queues,
        (snapshot, spec): (&Arc<Snapshot>, &BoardSpec),
        products: usize,
        read: impl FnOnce(&Board) -> T + Send + 'static,
    ) -> Result<T> {
        let (engine, shared, own) = (self.clone(), snapshot.clone(), spec.clone());
        let look_up = move || {
            let pipeline = shared.catalog.pipeline(&own);
            let rules = pipeline.rules();
            let wanted = Wanted::new(&shared, &own, &rules);
            match engine.sorted(&shared, &wanted) {
                Some(sorted) => Ok(read(&pipeline.board_of_sorted(sorted, rules))),
                None => Err(Box::new(Miss { read, rules, wanted, products })),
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
            queues.take(self.is_old(spec), async { Ok(compute(look_up).await) }).await?
        } else if spec.formula.rules.is_empty() && is_known && is_narrow {
            look_up()
        } else {
            compute(look_up).await
        };
        match found {
            Ok(found) => Ok(found),
            Err(miss) => Box::pin(self.read_missed(queues, snapshot, spec, *miss)).await,
        }
    }

    async fn read_missed<T: Send + 'static>(
        &self,
        queues: &Queues,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        Miss { read, rules, wanted, products }: Miss<impl FnOnce(&Board) -> T + Send + 'static>,
    ) -> Result<T> {
        let followed = self.follow_sorted(snapshot, spec, &wanted).await?;
        let takes_turn = followed.is_none() || products > LIGHT;
        let work = async move {
            let sorted = match followed {
                Some(sorted) => Some(sorted),
                None => self.sort_if_due(snapshot, spec, &rules, &wanted, products).await?,
            };
            let (catalog, spec) = (snapshot.catalog.clone(), spec.clone());
            Ok(match sorted {
                Some(it) => {
                    compute(move || read(&catalog.pipeline(&spec).board_of_sorted(it, rules))).await
                }
                None => {
                    let board = self.board(snapshot, &spec).await?;
                    compute(move || read(&board)).await
                }
            })
        };
        if takes_turn { queues.take(self.is_old(spec), work).await } else { work.await }
    }

    /// Counts a search for so many `products` toward sorting the whole of the board.
    async fn sort_if_due(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        rules: &Rulebook,
        wanted: &Wanted,
        products: usize,
    ) -> Result<Option<Arc<Sorted>>> {
        snapshot.settings.check_formula(&spec.formula)?;
        // Another reader may have had it made while this one waited for its turn.
        if let Some(sorted) = self.sorted(snapshot, wanted) {
            return Ok(Some(sorted));
        } else if spec.formula.is_rising() {
            return Ok(None);
        }
        let whole = wanted.whole(snapshot);
        let sorted = match self.follow_sorted(snapshot, spec, &whole).await? {
            Some(sorted) => sorted,
            None => {
                // A board that has ended costs nothing to keep up, and few audiences' columns fit the cache.
                let is_past = spec.moment.shifted(1).start() <= self.this_hour();
                let is_soon = is_past || spec.segment.audience != Audience::ALL;
                let demand = self.demand(&whole).await?;
                let searches = demand.searches.fetch_add(1 + products / 100, Ordering::Relaxed);
                if searches < if is_soon { 1 } else { SEARCHES_A_SORT } {
                    return Ok(None);
                }
                demand.searches.store(0, Ordering::Relaxed);
                self.sort(snapshot, spec, rules, &whole).await?
            }
        };
        self.narrow(snapshot, spec, rules, (wanted, sorted)).await.map(Some)
    }
}
