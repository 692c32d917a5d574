//! The one way to a board. The Lab, the API, Redis, segments, experiment arms, backtests and `rank`
//! all come through here, and a step that is added here reaches them all.
//!
//! ```text
//! totals ─► columns ─► filter ─► score ─► order ─► page
//!           (repeats and cancels netted, variants rolled up)
//! ```
//!
//! Callers may cache columns, or fold only some rows. The other steps they cannot do themselves,
//! since nothing else outside this crate makes a [`Board`].

use std::sync::Arc;

use crate::{
    formula::Formula,
    products::{Members, ProductKey, Products},
    rank::{Board, Entry, Frame, Measure, Segment, Term, Window},
    signals::BySignal,
    time::Moment,
};

/// Everything that decides a board, given the data.
#[derive(Debug, Clone, PartialEq)]
pub struct BoardSpec {
    pub formula: Formula,
    pub moment: Moment,
    pub segment: Segment,
}

impl BoardSpec {
    /// The board for everyone and every product.
    pub fn whole(formula: Formula, moment: Moment) -> Self {
        Self { formula, moment, segment: Segment::default() }
    }

    /// The days or hours whose totals it needs.
    pub fn window(&self) -> Window {
        Window::new(&self.formula, self.moment)
    }
}

/// A formula over a catalog.
#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    pub formula: &'a Formula,
    pub products: &'a Products,
}

impl<'a> Pipeline<'a> {
    /// Every step, from the totals of the formula's window.
    pub fn board(self, terms: &[Term]) -> Board {
        self.board_of(Frame::fold(self.formula, terms, self.products))
    }

    /// The steps that follow the columns.
    pub fn board_of(self, frame: Frame) -> Board {
        Board::new(frame, self.formula.weights.clone(), self.products)
    }

    /// The scores on [`Self::board`] that depend on the events of `some` products, without folding
    /// the others: theirs and their parents'.
    pub fn scores(self, terms: &[Term], mut some: Vec<ProductKey>) -> Vec<Entry> {
        let parents: Vec<_> = some.iter().map(|&it| self.products.families.parent(it)).collect();
        some.extend(parents);
        some.sort_unstable();
        some.dedup();
        let some = Arc::new(some);
        let board =
            self.board_of(Frame::fold_some(self.formula, terms, self.products, some.clone()));
        some.iter().map(|&product| Entry { product, score: board.score(product) }).collect()
    }

    /// What each signal of a parent itself, and of each of its variants, adds to its score.
    pub fn parts_by_variant(
        self,
        terms: &[Term],
        parent: ProductKey,
    ) -> Vec<(ProductKey, BySignal<f64>)> {
        let parts = |member| {
            self.formula.weights.map(|signal, weight| {
                let measure = Measure::new(self.formula, signal);
                weight * measure.fold_some(&[member], terms, self.products)[0]
            })
        };
        self.products.families.members(parent).map(|member| (member, parts(member))).collect()
    }

    /// [`Self::board`], then that of each category, from one fold. They know scores, and not their parts.
    pub fn with_categories(
        self,
        terms: &[Term],
        categories: &'a [Members],
    ) -> impl Iterator<Item = Board> + use<'a> {
        // Categories are scattered over the rows, so one column is far quicker to cut up than several.
        let scores = Arc::new(self.board(terms).scores());
        let all = Board::of_scores(scores.clone(), None, self.products);
        std::iter::once(all).chain(categories.iter().map(move |members| {
            Board::of_scores(Arc::new(scores.select(members)), Some(members.clone()), self.products)
        }))
    }
}
