//! The weights at which ranks change. A score is a straight line in each weight, so two products
//! cross at most once; the crossing is found on rounded scores, as boards compare them. A search
//! keeps a weight on its side of zero.

use super::{leaders, reweighted, typed};
use crate::{
    formula::Weights,
    products::ProductKey,
    rank::{Board, round_score},
    signals::{BySignal, Signal},
};

/// Answers are given with this many significant digits.
const DIGITS: usize = 4;
/// Stands for "any weight above zero".
const TINY: f64 = 1e-12;

/// One weight changed just enough for a product to pass another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Flip {
    pub weight: f64,
    /// The product's rank at that weight, at which others may have moved too.
    pub rank: u32,
}

/// The nearest weight of `signal` at which `product` ranks above `rival`, which is ahead of it.
pub fn flip(board: &Board, product: ProductKey, rival: ProductKey, signal: Signal) -> Option<Flip> {
    let passes = ahead(board, signal, Some(product), Some(rival));
    let (now, sign) = (board.weights()[signal].abs(), sign_of(board, signal));
    let slope = |product| sign * board.factor(product) * board.values(product)[signal];
    let gains = slope(product) > slope(rival);
    let far = if gains { Weights::MAX } else { 0.0 };
    if passes(now) || !passes(far) {
        return None;
    }
    let edge = last_true(far, now, &passes);
    // Scores that differ only in their last digit can pass and tie by turns.
    let weight = [typed_towards(edge, far), edge].into_iter().find(|&weight| passes(weight))?;
    let weight = sign * weight + 0.0;
    let rank = reweighted(board, signal, weight).ranks(&[product])[0]?;
    Some(Flip { weight, rank })
}

/// The lowest and highest weight of `signal` that keep the same `top` products in the same order.
pub fn holding_range(board: &Board, signal: Signal, top: usize) -> (f64, f64) {
    let (now, sign) = (board.weights()[signal].abs(), sign_of(board, signal));
    let held = leaders(board, top);
    let end = |mut end: f64| {
        // Each round pulls the end in to one more crossing; a handful is usual.
        for _ in 0..200 {
            let found = leaders(&reweighted(board, signal, sign * end), top);
            let Some(place) = (0..top).find(|&place| held.get(place) != found.get(place)) else {
                return end;
            };
            let holds = ahead(board, signal, held.get(place).copied(), found.get(place).copied());
            end = typed_towards(last_true(now, end, &holds).max(TINY.min(now)), now);
        }
        now
    };
    let (near, far) = (sign * end(0.0) + 0.0, sign * end(Weights::MAX));
    (near.min(far), near.max(far))
}

fn sign_of(board: &Board, signal: Signal) -> f64 {
    if board.weights()[signal] < 0.0 { -1.0 } else { 1.0 }
}

/// Whether `first` is ahead of `second` at a weight of some size. `None` is the edge of the board.
fn ahead(
    board: &Board,
    signal: Signal,
    first: Option<ProductKey>,
    second: Option<ProductKey>,
) -> impl Fn(f64) -> bool {
    let (weights, sign) = (board.weights().clone(), sign_of(board, signal));
    let [first, second] = [first, second].map(|product| match product {
        Some(product) => {
            let order = board.order.products.id_order[product as usize];
            (board.values(product), board.factor(product), order)
        }
        None => (BySignal::default(), 1.0, u32::MAX),
    });
    move |size| {
        let mut weights = weights.clone();
        weights[signal] = sign * size;
        let standing = |(values, factor, order): &(_, f64, u32)| {
            (round_score(factor * weights.apply(values)), *order)
        };
        standing(&first) > standing(&second)
    }
}

/// The last number on the way from `yes` to `no` of which `holds` is true. Neither is negative.
fn last_true(yes: f64, no: f64, holds: impl Fn(f64) -> bool) -> f64 {
    let (mut yes, mut no) = (yes.abs().to_bits(), no.abs().to_bits());
    while yes.abs_diff(no) > 1 {
        let middle = yes.midpoint(no);
        *(if holds(f64::from_bits(middle)) { &mut yes } else { &mut no }) = middle;
    }
    f64::from_bits(yes)
}

/// The first short number on the way from `value` to `limit`, or else `limit`.
fn typed_towards(value: f64, limit: f64) -> f64 {
    let (low, high) = (value.min(limit), value.max(limit));
    if high < TINY {
        return limit;
    }
    let value = value.max(TINY);
    let step = libm::exp10(libm::floor(libm::log10(value)) + 1.0 - DIGITS as f64);
    let nearby = [value, value + step.copysign(limit - value)].map(|near| typed(near, DIGITS));
    nearby.into_iter().find(|near| (low..=high).contains(near)).unwrap_or(limit)
}
