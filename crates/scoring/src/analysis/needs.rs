//! One product's score, split in time, and the events that would lift it.

use std::sync::Arc;

use super::History;
use crate::{
    formula::Formula,
    products::ProductKey,
    rank::{Board, Measure, Term, Window, round_score},
    signals::{Activity, BySignal, EventType, MONEY_SCALE, Signal, Total},
    time::Moment,
    totals::{Block, BlockBuilder},
};

/// A need beyond this many events is out of reach.
pub const MOST_EVENTS: u64 = 1_000_000_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct UsualOrder {
    /// Of one unit, where it is known.
    pub price: Option<f64>,
    pub quantity: f64,
}

/// What one product's score is made of.
#[derive(Debug, Clone)]
pub struct Ledger<'a> {
    history: &'a History,
    formula: Formula,
    product: ProductKey,
    /// The window before its newest day or hour.
    older: Vec<Term>,
    /// The totals of the product and its variants in that day or hour.
    newest: BlockBuilder,
}

impl<'a> Ledger<'a> {
    pub fn new(
        history: &'a History,
        formula: &Formula,
        moment: Moment,
        product: ProductKey,
    ) -> Self {
        let (window, mut newest) = (Window::new(formula, moment), BlockBuilder::default());
        if let Some(block) = history.blocks.get(&window.end) {
            for member in history.products.families.members(product) {
                block.metrics().for_each(|it| newest.add(member, it, block.get(member, it)));
            }
        }
        Self { history, formula: formula.clone(), product, older: history.carried(&window), newest }
    }

    /// The score that the product has before any boost, or would have if it were allowed on the board.
    pub fn score(&self) -> f64 {
        self.score_of(self.newest.clone(), 1.0)
    }

    /// What each signal adds to the score from earlier days or hours, after any later cancels.
    pub fn carried(&self) -> BySignal<f64> {
        let whole = self.values(&self.older, self.newest.clone().finish());
        let fresh = self.fresh();
        self.formula.weights.parts(&whole).map(|signal, part| part - fresh[signal])
    }

    /// What each signal adds to the score from the board's newest day or hour.
    pub fn fresh(&self) -> BySignal<f64> {
        self.formula.weights.parts(&self.values(&[], self.newest.clone().finish()))
    }

    /// One more order, as the product's orders usually are: of their mean quantity, at the
    /// catalog's price or else at their mean price.
    pub fn usual_order(&self) -> UsualOrder {
        let total = |total| self.history.ordered(self.product, total);
        let units = total(Total::Units) / MONEY_SCALE / total(Total::Events).max(1.0);
        let listed = self.history.products.prices.get(self.product as usize).copied();
        let sold_at = || Some(super::typed(self.history.unit_price(self.product)?, 4));
        UsualOrder {
            price: listed.filter(|price| *price > 0.0).or_else(sold_at),
            quantity: units.round().max(1.0),
        }
    }

    /// The fewest more events of `signal`, in the newest day or hour, that put the product in the
    /// `top` of `board` by score. An order is a [`Self::usual_order`]. `None` is out of reach.
    pub fn events_needed(&self, board: &Board, signal: Signal, top: usize) -> Option<u64> {
        let (board, factor) = (board.by_score(), board.factor(self.product));
        if board.order.products.excluded.contains(self.product) {
            return None;
        }
        let order = |product: ProductKey| self.history.products.id_order[product as usize];
        let mut others =
            board.top(top + 1).into_iter().filter(|entry| entry.product != self.product);
        let to_beat =
            others.nth(top - 1).map_or((0.0, u32::MAX), |last| (last.score, order(last.product)));
        let UsualOrder { price, quantity } = self.usual_order();
        let activity = Activity::new(EventType::of(signal), price, Some(quantity)).ok()??;
        let is_enough =
            |events| (self.score_with(activity, events, factor), order(self.product)) > to_beat;

        if is_enough(0) {
            return Some(0);
        }
        let (mut low, mut high) = (1, MOST_EVENTS + 1);
        while low < high {
            let middle = low.midpoint(high);
            if is_enough(middle) { high = middle } else { low = middle + 1 }
        }
        (low <= MOST_EVENTS).then_some(low)
    }

    /// The score, to the bit, that the product would have after so many more events.
    fn score_with(&self, activity: Activity, events: u64, factor: f64) -> f64 {
        let mut totals = self.newest.clone();
        activity.totals(|metric, value| {
            totals.add(self.product, metric, value.saturating_mul(events as i64));
        });
        self.score_of(totals, factor)
    }

    fn score_of(&self, newest: BlockBuilder, factor: f64) -> f64 {
        round_score(factor * self.formula.weights.apply(&self.values(&self.older, newest.finish())))
    }

    fn values(&self, older: &[Term], newest: Block) -> BySignal<f64> {
        let terms = [older, &[Term { factor: 1.0, block: Arc::new(newest) }]].concat();
        self.formula.weights.map(|signal, _| {
            let measure = Measure::new(&self.formula, signal);
            measure.fold_families(&[self.product], &terms, &self.history.products)[0]
        })
    }
}
