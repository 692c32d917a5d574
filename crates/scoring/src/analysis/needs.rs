//! One product's score, split in time, and the events that would lift it.

use std::sync::Arc;

use super::History;
use crate::{
    formula::{Formula, Mode, Subtract},
    products::ProductKey,
    rank::{Board, Measure, Term, Window, round_score},
    signals::{Activity, EventType, Metric, Signal},
    time::Moment,
    totals::{Block, BlockBuilder},
};

/// A need beyond this many events is out of reach.
pub const MOST_EVENTS: u64 = 1_000_000_000;

/// What one product's score is made of.
#[derive(Debug, Clone)]
pub struct Ledger<'a> {
    history: &'a History,
    formula: Formula,
    window: Window,
    product: ProductKey,
    /// Unweighted, from before the newest day or hour.
    carried: [f64; 4],
    newest: Arc<Block>,
}

impl<'a> Ledger<'a> {
    pub fn new(
        history: &'a History,
        formula: &Formula,
        moment: Moment,
        product: ProductKey,
    ) -> Self {
        let window = Window::new(formula, moment);
        let terms = history.carried(&window);
        let carried = Signal::ALL.map(|signal| fold(history, formula, signal, product, &terms));
        let newest = history.blocks.get(&window.end).cloned().unwrap_or_default();
        Self { history, formula: *formula, window, product, carried, newest }
    }

    /// The score that the product has, or would have if it were allowed on the board.
    pub fn score(&self) -> f64 {
        self.score_of(self.newest.clone())
    }

    /// What each signal adds to the score from earlier days or hours.
    pub fn carried(&self) -> [f64; 4] {
        self.formula.weights.parts(self.carried)
    }

    /// What each signal adds to the score from the board's newest day or hour.
    pub fn fresh(&self) -> [f64; 4] {
        self.formula.weights.parts(self.values_in(self.newest.clone()))
    }

    /// The price of one more order: the catalog's, or else the mean of its orders in the window.
    pub fn order_price(&self) -> Option<f64> {
        let listed = self.history.products.prices.get(self.product as usize).copied();
        listed.filter(|price| *price > 0.0).or_else(|| {
            let terms =
                self.history.terms(&Window { carry: 1.0, length: Window::DEPTH, ..self.window });
            let total = |metric| {
                terms.iter().map(|term| term.block.get(self.product, metric) as f64).sum::<f64>()
            };
            let subtract = Subtract { cancel: false, ..self.formula.subtract };
            let gross = Formula { mode: Mode::Linear, subtract, ..self.formula };
            let amount = fold(self.history, &gross, Signal::Order, self.product, &terms);
            let lines = total(Metric::Orders);
            (lines > total(Metric::UnpricedOrders)).then(|| super::typed(amount / lines, 4))
        })
    }

    /// The fewest more events of `signal`, in the newest day or hour, that put the product in the
    /// `top` of `board`. An order is one unit at [`Self::order_price`]. `None` is out of reach.
    pub fn events_needed(&self, board: &Board, signal: Signal, top: usize) -> Option<u64> {
        if self.history.products.excluded.contains(self.product) {
            return None;
        }
        let order = |product: ProductKey| self.history.products.id_order[product as usize];
        let mut others =
            board.top(top + 1).into_iter().filter(|entry| entry.product != self.product);
        let to_beat =
            others.nth(top - 1).map_or((0.0, u32::MAX), |last| (last.score, order(last.product)));
        let kind =
            [EventType::View, EventType::Like, EventType::Cart, EventType::Order][signal as usize];
        let activity = Activity::new(kind, self.order_price(), None).ok()??;
        let is_enough = |events| (self.score_with(activity, events), order(self.product)) > to_beat;

        let (mut low, mut high) = (0, MOST_EVENTS + 1);
        while low < high {
            let middle = low.midpoint(high);
            if is_enough(middle) { high = middle } else { low = middle + 1 }
        }
        (low <= MOST_EVENTS).then_some(low)
    }

    /// The score, to the bit, that the product would have after so many more events.
    fn score_with(&self, activity: Activity, events: u64) -> f64 {
        let mut totals = BlockBuilder::default();
        for metric in Metric::ALL {
            totals.add(self.product, metric, self.newest.get(self.product, metric));
        }
        activity.totals(|metric, value| {
            totals.add(self.product, metric, value.saturating_mul(events as i64));
        });
        self.score_of(Arc::new(totals.finish()))
    }

    fn score_of(&self, newest: Arc<Block>) -> f64 {
        let fresh = self.values_in(newest);
        round_score(
            self.formula.weights.apply(std::array::from_fn(|at| self.carried[at] + fresh[at])),
        )
    }

    fn values_in(&self, block: Arc<Block>) -> [f64; 4] {
        let terms = [Term { factor: 1.0, block }];
        Signal::ALL.map(|signal| fold(self.history, &self.formula, signal, self.product, &terms))
    }
}

fn fold(
    history: &History,
    formula: &Formula,
    signal: Signal,
    product: ProductKey,
    terms: &[Term],
) -> f64 {
    Measure::new(formula, signal).fold_products(&[product], terms, &history.products.prices)[0]
}
