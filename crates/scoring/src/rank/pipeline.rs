//! The one way to a board. The Lab, the API, Redis, segments, experiment arms, backtests and `rank`
//! all come through here, and a step that is added here reaches them all.
//!
//! ```text
//! totals ─► columns ─► filter ─► score ─► boost ─► order ─► arrange ─► page
//!           (repeats and cancels netted,                    (pins, caps)
//!            variants rolled up)
//! ```
//!
//! Callers may cache columns, or fold only some rows. The other steps they cannot do themselves,
//! since nothing else outside this crate makes a [`Board`].

use std::sync::Arc;

use super::order::Order;
use crate::{
    formula::{Filter, Formula, RankBy, Weights},
    products::{Members, ProductKey, Products},
    rank::{
        Board, Column, Entry, Facts, Frame, Measure, Rise, Rulebook, Segment, Sorted, Term, Trends,
        Window,
    },
    signals::{BySignal, Signal},
    time::{Moment, WallTime},
};

/// Everything that decides a board, given the data.
#[derive(Debug, Clone, PartialEq)]
pub struct BoardSpec {
    pub formula: Formula,
    pub moment: Moment,
    pub segment: Segment,
    pub filter: Filter,
    /// When its rules are judged.
    pub at: WallTime,
}

impl BoardSpec {
    /// The board as it is `now`, or as it ended.
    pub fn new(formula: Formula, moment: Moment, segment: Segment, now: WallTime) -> Self {
        Self { formula, moment, segment, filter: Filter::default(), at: moment.judged_at(now) }
    }

    /// The board of the day, or hour, before.
    pub fn previous(&self) -> Self {
        let moment = self.moment.shifted(-1);
        Self { moment, at: moment.judged_at(self.at), ..self.clone() }
    }

    /// The days or hours whose totals it needs.
    pub fn window(&self) -> Window {
        Window::new(&self.formula, self.moment)
    }
}

/// A board's spec over a catalog.
#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    pub spec: &'a BoardSpec,
    pub products: &'a Products,
    pub facts: &'a dyn Facts,
}

impl<'a> Pipeline<'a> {
    /// Every step, from the totals of the spec's window. `products` must exclude all that are outside
    /// its category.
    pub fn board(self, terms: &[Term]) -> Board {
        self.board_of(self.frame(terms))
    }

    fn frame(self, terms: &[Term]) -> Frame {
        let formula = &self.spec.formula;
        match formula.rank_by {
            RankBy::Score => Frame::fold(formula, terms, self.products),
            RankBy::Rise => {
                Trends::new(&self.signals(), terms, self.products).frame(&formula.weights, None)
            }
        }
    }

    fn signals(self) -> Vec<Signal> {
        self.spec.formula.weights.signals().collect()
    }

    /// The steps that follow the columns.
    pub fn board_of(self, frame: Frame) -> Board {
        self.under(frame, self.rules())
    }

    pub fn rules(self) -> Rulebook {
        Rulebook::new(self.spec, self.products, self.facts)
    }

    pub(super) fn under(self, frame: Frame, rules: Rulebook) -> Board {
        self.weighted(frame, self.spec.formula.weights.clone(), rules)
    }

    fn weighted(self, frame: Frame, weights: Weights, rules: Rulebook) -> Board {
        let frame = frame.boosted(&rules.boosts, self.products, self.facts);
        Board::new(Order::new(frame, weights, &rules.excluding(self.products)), Arc::new(rules))
    }

    /// The scores on [`Self::board`] of `some` products and their parents. Under a formula that ranks
    /// by score, no other's depends on their events, and no other is folded.
    pub fn scores(self, terms: &[Term], mut some: Vec<ProductKey>) -> Vec<Entry> {
        let parents: Vec<_> = some.iter().map(|&it| self.products.families.parent(it)).collect();
        some.extend(parents);
        some.sort_unstable();
        some.dedup();
        let (some, formula) = (Arc::new(some), &self.spec.formula);
        let board = self.board_of(match formula.rank_by {
            RankBy::Score => Frame::fold_some(formula, terms, self.products, some.clone()),
            RankBy::Rise => self.frame(terms),
        });
        some.iter().map(|&product| Entry { product, score: board.order.score(product) }).collect()
    }

    /// [`Self::board`] again, from each product's [score](Self::scores). It knows no parts.
    pub fn board_of_scores(self, mut scores: Vec<f64>) -> Board {
        let rules = self.rules();
        scores.resize(self.products.id_order.len(), 0.0);
        Board::of_scores(scores, None, &rules.excluding(self.products), Arc::new(rules))
    }

    /// The same from the [`Sorted`] of a board with the same scores and [sorting](Rulebook::sorting).
    /// `rules` are [`Self::rules`].
    pub fn board_of_sorted(self, sorted: Arc<Sorted>, rules: Rulebook) -> Board {
        Board::new(Order::of_sorted(sorted, &rules, self.products), Arc::new(rules))
    }

    /// What a product's rise is made of, whether or not it is on the board.
    pub fn rise(self, terms: &[Term], product: ProductKey) -> Rise {
        let trends = Trends::with(Some(product), &self.signals(), terms, self.products);
        trends.rise_of(product, &self.spec.formula.weights)
    }

    /// What each signal of a parent itself, and of each of its variants, adds to its score.
    pub fn parts_by_variant(
        self,
        terms: &[Term],
        parent: ProductKey,
    ) -> Vec<(ProductKey, BySignal<f64>)> {
        let parts = |member| {
            self.spec.formula.weights.map(|signal, weight| {
                let measure = Measure::new(&self.spec.formula, signal);
                weight * measure.fold_some(&[member], terms, self.products)[0]
            })
        };
        self.products.families.members(parent).map(|member| (member, parts(member))).collect()
    }

    /// [`Self::board`], then that of each category, from one fold. They know scores, and not their parts.
    pub fn with_categories(
        self,
        terms: &[Term],
        categories: &'a [(String, Members)],
    ) -> impl Iterator<Item = Board> + use<'a> {
        // Categories are scattered over the rows, so one column is far quicker to cut up than several.
        let unruled = self.under(self.frame(terms), Rulebook::default());
        let scores = Arc::new(Column::new(unruled.order.scores()));
        let board = |pipeline: Pipeline, scores, members| {
            let frame = Frame::of_scores(scores, members);
            pipeline.weighted(frame, Weights::only(Signal::View), pipeline.rules())
        };
        let all = board(self, scores.clone(), None);
        std::iter::once(all).chain(categories.iter().map(move |(name, members)| {
            let mut spec = self.spec.clone();
            spec.segment.category = Some(name.clone());
            let scores = Arc::new(scores.select(members));
            board(Pipeline { spec: &spec, ..self }, scores, Some(members.clone()))
        }))
    }
}
