//! How one board differs from another.

use std::collections::BTreeMap;

use crate::{
    products::ProductKey,
    rank::{Board, Entry},
    signals::BySignal,
};

/// A product's place on the draft board and on the live one; `None` is off the board.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Movement {
    pub product: ProductKey,
    pub rank: Option<u32>,
    /// Under the draft.
    pub score: f64,
    pub previous_rank: Option<u32>,
}

/// The draft's `top` products, then those that dropped out of the live board's `top`, in their
/// live order. `leaders` is [`Board::top`] of the draft, at least `top` deep.
pub fn movements(draft: &Board, leaders: &[Entry], live: &Board, top: usize) -> Vec<Movement> {
    let live_leaders = live.top(top);
    let mut products: Vec<ProductKey> =
        leaders.iter().take(top).map(|entry| entry.product).collect();
    let kept = ranks_by_product(&leaders[..products.len()]);
    products.extend(
        live_leaders.iter().map(|entry| entry.product).filter(|key| !kept.contains_key(key)),
    );

    let ranks = ranks_given(draft, leaders, &products);
    let previous_ranks = ranks_given(live, &live_leaders, &products);
    (products.into_iter().zip(ranks).zip(previous_ranks))
        .map(|((product, rank), previous_rank)| Movement {
            product,
            rank,
            score: draft.score(product),
            previous_rank,
        })
        .collect()
}

/// Each signal's share of the summed scores of `entries`. A signal that takes points off has none.
pub fn shares(board: &Board, entries: &[Entry]) -> BySignal<f64> {
    let frame = board.frame();
    let rows: Vec<_> =
        entries.iter().map(|it| (frame.factor(it.product), frame.reader(it.product))).collect();
    let sums = board.weights().map(|signal, weight| {
        let column = &frame.columns[signal];
        rows.iter()
            .fold(0.0, |sum, (factor, value)| sum + (factor * (weight * value(column))).max(0.0))
    });
    let total: f64 = sums.values().sum();
    sums.map(|_, sum| if total > 0.0 { sum / total } else { 0.0 })
}

fn ranks_by_product(leaders: &[Entry]) -> BTreeMap<ProductKey, u32> {
    leaders.iter().map(|entry| entry.product).zip(1..).collect()
}

/// Ranks of `products`, counting only for those that are not among the known `leaders`.
fn ranks_given(board: &Board, leaders: &[Entry], products: &[ProductKey]) -> Vec<Option<u32>> {
    let known = ranks_by_product(leaders);
    let unknown: Vec<ProductKey> =
        products.iter().copied().filter(|key| !known.contains_key(key)).collect();
    let mut counted = board.ranks(&unknown).into_iter();
    products
        .iter()
        .map(|key| known.get(key).copied().or_else(|| counted.next().flatten()))
        .collect()
}
