//! Judges a board by what was bought after it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Difference, mean};
use crate::{
    formula::{Formula, Mode},
    names::named_enum,
    products::{ProductKey, Products},
    rank::{Board, Measure, Term},
    signals::Signal,
    time::Day,
    totals::Block,
};

named_enum! {
    /// What a board is meant to predict: order lines or revenue, net of cancels.
    #[derive(Default)]
    Outcome, "an outcome" {
        #[default]
        Orders = "orders",
        Revenue = "revenue",
    }
}

/// What each product went on to sell in one day, or in the rest of one.
#[derive(Debug, Clone)]
pub struct Outcomes {
    day: Day,
    top: usize,
    /// Only what is above zero, in key order.
    sold: Vec<(ProductKey, f64)>,
    /// What the best possible board would get.
    ideal: Gain,
}

#[derive(Debug, Clone, Copy, Default)]
struct Gain {
    plain: f64,
    discounted: f64,
}

impl Gain {
    fn of(in_rank_order: impl Iterator<Item = f64>) -> Self {
        in_rank_order.zip(1..).fold(Self::default(), |sum, (sold, rank)| Self {
            plain: sum.plain + sold,
            discounted: sum.discounted + sold / libm::log2(f64::from(rank + 1)),
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct JudgedDay {
    pub day: Day,
    pub capture: f64,
    pub ndcg: f64,
}

impl Outcomes {
    /// The outcomes in `block`, for judging the `top` of boards. `None` if nothing was sold.
    pub fn new(
        day: Day,
        block: Arc<Block>,
        outcome: Outcome,
        top: usize,
        products: &Products,
    ) -> Option<Self> {
        let mode = if outcome == Outcome::Orders { Mode::Count } else { Mode::Linear };
        let measure = Measure::new(&Formula { mode, ..Formula::DEFAULT }, Signal::Order);
        let sold = block.products(Signal::Order).iter();
        let mut keys: Vec<_> = sold.map(|&product| products.families.parent(product)).collect();
        keys.sort_unstable();
        keys.dedup();
        keys.retain(|key| !products.excluded.contains(*key));
        let values = measure.fold_families(&keys, &[Term { factor: 1.0, block }], products);
        let sold: Vec<_> = keys.into_iter().zip(values).filter(|row| row.1 > 0.0).collect();
        let mut best: Vec<f64> = sold.iter().map(|row| row.1).collect();
        best.sort_unstable_by(|a, b| b.total_cmp(a));
        let ideal = Gain::of(best.into_iter().take(top));
        (ideal.plain > 0.0).then_some(Self { day, top, sold, ideal })
    }

    pub fn judge(&self, board: &Board) -> JudgedDay {
        let gain = Gain::of(self.of_leaders(board));
        JudgedDay {
            day: self.day,
            capture: gain.plain / self.ideal.plain,
            ndcg: gain.discounted / self.ideal.discounted,
        }
    }

    /// The capture alone, which is all that a search needs.
    pub(super) fn capture(&self, board: &Board) -> f64 {
        self.of_leaders(board).sum::<f64>() / self.ideal.plain
    }

    pub(super) fn top(&self) -> usize {
        self.top
    }

    /// Forgets all but `products`, which are in key order. The ideal stays.
    pub(super) fn narrow_to(&mut self, products: &[ProductKey]) {
        self.sold.retain(|row| products.binary_search(&row.0).is_ok());
        self.sold.shrink_to_fit();
    }

    fn of_leaders(&self, board: &Board) -> impl Iterator<Item = f64> {
        board.top(self.top).into_iter().map(|entry| {
            let row = self.sold.binary_search_by_key(&entry.product, |row| row.0);
            row.map_or(0.0, |row| self.sold[row].1)
        })
    }
}

/// One formula's judged days, oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Backtest {
    pub days: Vec<JudgedDay>,
}

impl Backtest {
    /// The mean capture; 0 without any day.
    pub fn capture(&self) -> f64 {
        mean(self.days.iter().map(|day| day.capture))
    }

    pub fn ndcg(&self) -> f64 {
        mean(self.days.iter().map(|day| day.ndcg))
    }

    /// How much more this captures than `other`, which was judged on the same days.
    pub fn gain_over(&self, other: &Self) -> Difference {
        debug_assert!(self.days.iter().map(|day| day.day).eq(other.days.iter().map(|day| day.day)));
        let pairs = self.days.iter().zip(&other.days);
        Difference::of(
            &pairs.map(|(ours, theirs)| ours.capture - theirs.capture).collect::<Vec<_>>(),
        )
    }
}
