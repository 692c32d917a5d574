//! A finished ranking: the order by score, under the head that pins and caps make of it.

use std::sync::{Arc, OnceLock};

use super::{
    arrange::{Head, arrange},
    order::Order,
};
use crate::{
    formula::Weights,
    products::{Members, ProductKey, ProductSet, Products},
    rank::{Column, Contenders, Entry, Facts, Frame, Rulebook},
    signals::{BySignal, Signal},
};

#[derive(Debug, Clone)]
pub struct Board {
    pub(crate) order: Order,
    pub(super) rules: Arc<Rulebook>,
    head: OnceLock<Arc<Head>>,
}

impl Board {
    /// `order` has had the rules' boosts and exclusions. A ranking comes from [`Pipeline`](crate::Pipeline).
    pub(crate) fn new(order: Order, rules: Arc<Rulebook>) -> Self {
        Self { order, rules, head: OnceLock::new() }
    }

    /// With no rules, for a question about scores alone.
    pub(crate) fn plain(frame: Frame, weights: Weights, products: &Products) -> Self {
        Self::new(Order::new(frame, weights, products), Arc::default())
    }

    /// The board of products whose boosted `scores` are known.
    pub(super) fn of_scores(
        scores: Vec<f64>,
        filter: Option<Members>,
        products: &Products,
        rules: Arc<Rulebook>,
    ) -> Self {
        let frame = Frame { filter, ..Frame::of_scores(Arc::new(Column::new(scores)), None) };
        Self::new(Order::new(frame, Weights::only(Signal::View), products), rules)
    }

    pub fn frame(&self) -> &Frame {
        &self.order.frame
    }

    pub fn rules(&self) -> &Rulebook {
        &self.rules
    }

    pub fn weights(&self) -> &Weights {
        &self.order.weights
    }

    /// A signal that the board's formula did not list counts as zero at any weight. A rise is not
    /// linear in the weights, so this says nothing true of a board that ranks by it.
    pub fn reweighted(&self, weights: Weights) -> Self {
        let order = Order::new(self.order.frame.clone(), weights, &self.order.products);
        Self::new(order, self.rules.clone())
    }

    /// The same before pins and caps.
    pub fn by_score(&self) -> Self {
        let mut rules = Rulebook::clone(&self.rules);
        rules.pins.clear();
        rules.caps.clear();
        Self::new(self.order.clone(), Arc::new(rules))
    }

    /// Whether any pin or cap applies.
    pub fn is_arranged(&self) -> bool {
        self.rules.arranges()
    }

    /// The same board, quicker to rank. Contenders of any other frame are left aside.
    pub fn with(mut self, contenders: Option<Arc<Contenders>>) -> Self {
        self.order.frame.contenders = contenders.filter(|it| it.are_of(&self.order.frame));
        self
    }

    pub(super) fn head(&self) -> &Head {
        self.head.get_or_init(|| Arc::new(arrange(&self.order, &self.rules)))
    }

    /// A product's unweighted signals; zeros if it is excluded.
    pub fn values(&self, product: ProductKey) -> BySignal<f64> {
        self.order.values(product)
    }

    /// What boosts multiply a product's score by.
    pub fn factor(&self, product: ProductKey) -> f64 {
        self.order.frame.factor(product)
    }

    /// A product's boosted score. It is on the board if that is above zero, or if it is pinned.
    pub fn score(&self, product: ProductKey) -> f64 {
        match self.order.score(product) {
            score if score < 0.0 && self.is_pinned(product) => 0.0,
            score => score,
        }
    }

    /// What each signal adds to a product's score.
    pub fn parts(&self, product: ProductKey) -> BySignal<f64> {
        let factor = self.factor(product);
        self.weights().parts(&self.values(product)).map(|_, part| factor * part)
    }

    pub fn pinned(&self) -> impl Iterator<Item = ProductKey> {
        self.head().pinned.iter().map(|pinned| pinned.product)
    }

    pub fn is_pinned(&self, product: ProductKey) -> bool {
        self.pinned().any(|pinned| pinned == product)
    }

    /// How many products are on the board.
    pub fn count(&self) -> usize {
        self.order.count() + self.head().entries.iter().filter(|entry| entry.score == 0.0).count()
    }

    /// The first `count` products, in order.
    pub fn top(&self, count: usize) -> Vec<Entry> {
        let head = self.head();
        if head.entries.is_empty() {
            return self.order.top(count);
        }
        let mut top: Vec<Entry> = head.entries.iter().take(count).copied().collect();
        let is_below = |product| !head.ranks.contains_key(&product);
        top.extend(self.order.top_where(count - top.len(), None, &is_below));
        top
    }

    /// The first products, as far as pins and caps have put them out of the order by score. Each has
    /// a key in place of its score, above any score, that sorts it to its place.
    pub fn sort_keys(&self) -> Vec<Entry> {
        let head = self.head();
        let keyed = |(entry, place): (&Entry, u32)| Entry {
            score: f64::from(1000 - place) * 1e297,
            ..*entry
        };
        head.entries[..head.reordered].iter().zip(0..).map(keyed).collect()
    }

    /// A [`Self::top`] as a sorted set must hold it.
    pub fn as_sorted_set(&self, mut top: Vec<Entry>) -> Vec<Entry> {
        top.iter_mut().zip(self.sort_keys()).for_each(|(entry, keyed)| *entry = keyed);
        top
    }

    /// The exact rank of each product, or `None` off the board, from one counting pass.
    pub fn ranks(&self, products: &[ProductKey]) -> Vec<Option<u32>> {
        let (head, order) = (self.head(), &self.order);
        if head.entries.is_empty() {
            return order.ranks(products);
        }
        // One that is pinned from far down need not be counted to.
        let below: Vec<_> =
            products.iter().copied().filter(|it| !head.ranks.contains_key(it)).collect();
        let mut by_score = order.ranks(&below).into_iter();
        let rank = |&product: &ProductKey| {
            if let Some(&rank) = head.ranks.get(&product) {
                return Some(rank);
            }
            let rank = by_score.next().flatten()?;
            let own = order.sort_key(product, order.score(product));
            let passing =
                head.entries.iter().filter(|it| order.sort_key(it.product, it.score) < own);
            Some(rank + passing.count() as u32)
        };
        products.iter().map(rank).collect()
    }

    /// For each product, the share of the board that scores no higher; 0 off the board.
    pub fn popularities(&self, products: &[ProductKey]) -> Vec<f64> {
        let (count, scoring) = (self.count(), self.order.count() as u32);
        let share = |(&product, outscoring): (&ProductKey, Option<u32>)| {
            let outscoring = outscoring.or_else(|| self.is_pinned(product).then_some(scoring));
            outscoring.map_or(0.0, |higher| popularity(higher as usize, count))
        };
        products.iter().zip(self.order.outscoring(products)).map(share).collect()
    }

    /// Up to `count` of `some` products that would be on the board if they scored, newest first.
    pub fn unscored(&self, some: &ProductSet, facts: &dyn Facts, count: usize) -> Vec<ProductKey> {
        let scored = self.order.members();
        let unscored = some.iter().filter(|&product| !scored.contains(product));
        self.order.newest(unscored, &facts.releases(), count)
    }

    /// The rank that a product would have with another score, all else staying as it is.
    pub fn rank_at(&self, product: ProductKey, score: f64) -> Option<u32> {
        if !self.is_arranged() {
            return self.order.rank_at(product, score);
        }
        let (mut scores, filter) = (self.order.scores(), self.order.frame.filter.clone());
        scores[product as usize] = score;
        Self::of_scores(scores, filter, &self.order.products, self.rules.clone()).ranks(&[product])
            [0]
    }
}

/// The share of a board of `count` products that scores no higher than one which so many outscore.
pub fn popularity(outscoring: usize, count: usize) -> f64 {
    (count - outscoring) as f64 / count as f64
}
