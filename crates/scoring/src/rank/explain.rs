//! What the rules did: to one product, and each of them to a board.

use std::sync::Arc;

use super::{order::Order, rulebook::Pinning};
use crate::{
    formula::Effect,
    products::ProductKey,
    rank::{Board, Frame, Pipeline, Rulebook},
};

/// One product's way through the rules, which are named by their places in the formula.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Steps {
    /// Its rank before any boost, pin or cap.
    pub by_score: Option<u32>,
    pub boosted_by: Vec<usize>,
    pub factor: f64,
    /// Its rank after everyone's boosts.
    pub boosted: Option<u32>,
    pub pinned_by: Option<usize>,
    pub held_by: Option<usize>,
    pub rank: Option<u32>,
}

/// What one rule does to a board.
#[derive(Debug, Clone, PartialEq)]
pub enum Doing {
    NotYet,
    Over,
    OtherBoards,
    /// No product has the id, or meets the condition; or a pin's matches are all placed or gone.
    NoMatch,
    /// A pin's product is hidden, sold out, excluded or outside the category.
    Absent(ProductKey),
    /// The rule at this place has pinned the same product.
    PinnedAlready(usize),
    /// A pin's product, which is lower than it asks if other pins come first.
    Pins(Shift),
    /// Those that it boosts, excludes or holds back, and that are near the top with it or without.
    Moves(Vec<Shift>),
}

/// A product's rank without a rule, and with it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shift {
    pub product: ProductKey,
    pub without: Option<u32>,
    pub rank: Option<u32>,
}

impl Board {
    /// The place in the formula of a rule that excludes the product.
    pub fn excluded_by(&self, product: ProductKey) -> Option<usize> {
        self.rules.exclusions.iter().find(|it| it.products.contains(product)).map(|it| it.rule)
    }

    pub fn steps(&self, product: ProductKey) -> Steps {
        let (order, head, keys) = (&self.order, self.head(), [product]);
        let unboosted = Order::new(order.frame.unboosted(), order.weights.clone(), &order.products);
        let boosts = self.rules.boosts.0.iter().filter(|(_, it)| it.products.contains(product));
        let pinned_by = head.pinned.iter().find(|it| it.product == product).map(|it| it.rule);
        let held = head.held.iter().find(|it| it.product == product && pinned_by.is_none());
        Steps {
            by_score: unboosted.ranks(&keys)[0],
            boosted_by: boosts.map(|(_, it)| it.rule).collect(),
            factor: self.factor(product),
            boosted: order.ranks(&keys)[0],
            pinned_by,
            held_by: held.map(|it| it.rule),
            rank: self.ranks(&keys)[0],
        }
    }
}

impl Pipeline<'_> {
    /// What each of the formula's rules does to the `top` of `board`, which this pipeline made.
    pub fn doings(self, board: &Board, top: usize) -> Vec<Doing> {
        let (spec, frame) = (self.spec, board.frame().unboosted());
        let doing = |(place, rule): (usize, &crate::formula::Rule)| match rule.effect() {
            _ if rule.until.is_some_and(|until| until <= spec.at) => Doing::Over,
            _ if !rule.holds_at(spec.at) => Doing::NotYet,
            _ if !rule.on.covers(spec.segment.category.as_deref(), spec.segment.audience) => {
                Doing::OtherBoards
            }
            Ok(Effect::Pin { .. } | Effect::Slot { .. }) => pin_doing(board, place),
            _ => self.moves(board, &frame, place, top),
        };
        spec.formula.rules.iter().enumerate().map(doing).collect()
    }

    fn moves(self, board: &Board, frame: &Frame, rule: usize, top: usize) -> Doing {
        let matched = board.rules.matched().find(|it| it.rule == rule);
        if matched.is_some_and(|it| !it.products.iter().any(|product| frame.admits(product))) {
            return Doing::NoMatch;
        }
        let other = match matched {
            Some(_) => self.under(frame.clone(), board.rules.without(rule)),
            None => rearranged(board, board.rules.without(rule)),
        };
        let is_held =
            |product| board.head().held.iter().any(|it| (it.product, it.rule) == (product, rule));
        let leaders = other.top(top).into_iter().chain(board.top(top));
        let mut products: Vec<ProductKey> = leaders.map(|entry| entry.product).collect();
        products.retain(|&product| {
            matched.map_or_else(|| is_held(product), |it| it.products.contains(product))
        });
        products.sort_unstable();
        products.dedup();
        let mut shifts = shifts(&other, board, &products);
        shifts.retain(|shift| shift.rank != shift.without);
        shifts.sort_by_key(|it| it.rank.into_iter().chain(it.without).min());
        Doing::Moves(shifts)
    }
}

fn pin_doing(board: &Board, rule: usize) -> Doing {
    let pinned = &board.head().pinned;
    if let Some(own) = pinned.iter().find(|it| it.rule == rule) {
        let other = rearranged(board, board.rules.without(rule));
        return Doing::Pins(shifts(&other, board, &[own.product])[0]);
    }
    match board.rules.pins.iter().find(|pin| pin.rule == rule).map(|pin| &pin.what) {
        Some(&Pinning::Product(product)) => match pinned.iter().find(|it| it.product == product) {
            Some(other) => Doing::PinnedAlready(other.rule),
            None => Doing::Absent(product),
        },
        _ => Doing::NoMatch,
    }
}

fn rearranged(board: &Board, rules: Rulebook) -> Board {
    Board::new(board.order.clone(), Arc::new(rules))
}

fn shifts(without: &Board, with: &Board, products: &[ProductKey]) -> Vec<Shift> {
    let ranks = without.ranks(products).into_iter().zip(with.ranks(products));
    products
        .iter()
        .zip(ranks)
        .map(|(&product, (without, rank))| Shift { product, without, rank })
        .collect()
}
