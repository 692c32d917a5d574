//! Orders the rows of a frame, without sorting more than is asked for.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{contenders::Shortcut, sorted::Present, ties::Ties};
use crate::{
    formula::Weights,
    products::{Members, ProductKey, ProductSet, Products, ones},
    rank::{Column, Frame, RUN, Rulebook, Sorted, bits_where, round_score, rounding_bounds},
    signals::BySignal,
    time::WallTime,
};

/// The smallest score above zero.
const ON_BOARD: f64 = f64::from_bits(1);

/// The products that score above zero and are not excluded: score descending, then id descending by bytes.
#[derive(Debug, Clone)]
pub(crate) struct Order {
    pub frame: Frame,
    pub weights: Weights,
    /// The columns whose weight is not zero, in order.
    weighted: Vec<(f64, Arc<Column>)>,
    pub products: Products,
    /// With it, the frame has no rows, and nothing is searched for.
    present: Option<Present>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub product: ProductKey,
    pub score: f64,
}

/// Score bits, id order and product in one number: a larger one ranks higher.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SortKey(u128);

impl SortKey {
    pub fn entry(self) -> Entry {
        Entry { product: self.0 as u32, score: f64::from_bits((self.0 >> 64) as u64) }
    }
}

impl Order {
    pub fn new(frame: Frame, weights: Weights, products: &Products) -> Self {
        let weighted = (frame.columns.iter())
            .map(|(signal, column)| (weights[signal], column.clone()))
            .filter(|(weight, _)| *weight != 0.0)
            .collect();
        Self { frame, weights, weighted, products: products.clone(), present: None }
    }

    pub fn of_sorted(sorted: Arc<Sorted>, rules: &Rulebook, products: &Products) -> Self {
        let no_rows = Frame::new(BySignal::default(), Some(Members::default()));
        let frame = Frame { filter: sorted.scope.category.clone(), ..no_rows };
        let present = Some(Present::new(sorted, rules, products));
        Self { present, ..Self::new(frame, Weights::built_in([0.0; 4]), products) }
    }

    /// Whether every row of a run is excluded, as most are under a narrow filter.
    fn is_out(&self, run: usize) -> bool {
        self.frame.selection.is_none() && self.products.excluded.word(run) == u32::MAX
    }

    /// Each product's score, not yet rounded; 0 if it is excluded.
    pub fn scores(&self) -> Vec<f64> {
        let runs: Vec<_> = (0..self.frame.runs()).map(|run| self.run_scores(run)).collect();
        let mut scores = runs.into_flattened();
        if let Some(products) = &self.frame.selection {
            let rows = std::mem::replace(&mut scores, vec![0.0; self.products.id_order.len()]);
            products
                .iter()
                .zip(rows)
                .for_each(|(&product, score)| scores[product as usize] = score);
        }
        let count = scores.len() as ProductKey;
        let excluded = self.products.excluded.iter().take_while(|&product| product < count);
        excluded.for_each(|product| scores[product as usize] = 0.0);
        scores
    }

    /// A product's unweighted signals; zeros if it is excluded.
    pub fn values(&self, product: ProductKey) -> BySignal<f64> {
        if self.products.excluded.contains(product) {
            BySignal::default()
        } else {
            self.frame.values(product)
        }
    }

    /// A product's score. It is on the board if that is above zero.
    pub fn score(&self, product: ProductKey) -> f64 {
        if let Some(present) = &self.present {
            return present.score(product);
        }
        round_score(self.frame.factor(product) * self.parts(product).fold(0.0, |sum, it| sum + it))
    }

    /// What each signal that has a weight adds to a product's score, before boosts.
    fn parts(&self, product: ProductKey) -> impl Iterator<Item = f64> {
        let value = self.frame.reader(product);
        let counted =
            if self.products.excluded.contains(product) { &[] } else { &self.weighted[..] };
        counted.iter().map(move |(weight, column)| weight * value(column))
    }

    /// How many products are on the board.
    pub fn count(&self) -> usize {
        if let Some(present) = &self.present {
            return present.count();
        }
        let mut count = 0;
        for run in (0..self.frame.runs()).filter(|&run| !self.is_out(run)) {
            if self.frame.selection.is_some() {
                self.each_from(run, ON_BOARD, |_, _| count += 1);
            } else {
                let scoring = bits_where(&self.run_scores(run), |score| score > 0.0);
                count += (scoring & !self.products.excluded.word(run)).count_ones() as usize;
            }
        }
        count
    }

    /// The products that are on the board.
    pub fn members(&self) -> ProductSet {
        match &self.present {
            Some(present) => present.entries().map(|entry| entry.product).collect(),
            None => (0..).zip(self.scores()).filter(|it| it.1 > 0.0).map(|it| it.0).collect(),
        }
    }

    /// The best `count` products, in order.
    pub fn top(&self, count: usize) -> Vec<Entry> {
        self.top_where(count, None, &|_| true)
    }

    /// The same of those that are `among` some, and that `allows` lets in.
    pub fn top_where(
        &self,
        count: usize,
        among: Option<&ProductSet>,
        allows: &impl Fn(ProductKey) -> bool,
    ) -> Vec<Entry> {
        if count == 0 {
            return Vec::new();
        }
        let is_among = |product| among.is_none_or(|among| among.contains(product));
        if let Some(present) = &self.present {
            return present
                .entries()
                .filter(|it| is_among(it.product) && allows(it.product))
                .take(count)
                .collect();
        }
        if let Some(ties) = self.ties() {
            let top = ties.top(self, count, |product| is_among(product) && allows(product));
            return top.into_iter().map(SortKey::entry).collect();
        }
        if let Some((few, others)) = self.contest() {
            let top = few.top_where(count, among, allows);
            if top.get(count - 1).is_some_and(|last| rounding_bounds(last.score).0 > others) {
                return top;
            }
        }
        let by_runs = among.filter(|_| self.frame.selection.is_none());
        // The runs with the highest bounds go first, which raises the floor over most others.
        let bounds = self.bounds();
        let mut sample: Vec<f64> = bounds.iter().step_by(8).copied().collect();
        let promising = match (count / 8).saturating_add(2) {
            place if place < sample.len() => {
                *sample.select_nth_unstable_by(place, |a, b| b.total_cmp(a)).1
            }
            _ => 0.0,
        };

        let mut best = Vec::new();
        let (mut floor, mut worst) = (ON_BOARD, SortKey(0));
        let mut round = Rounder::default();
        for first_pass in [true, false] {
            for (run, &bound) in bounds.iter().enumerate() {
                if bound < floor
                    || (bound >= promising) != first_pass
                    || by_runs.is_some_and(|among| among.word(run) == 0)
                {
                    continue;
                }
                self.each_from(run, floor, |product, score| {
                    if is_among(product) && allows(product) {
                        let sort_key = self.sort_key(product, round.round(score));
                        best.extend((sort_key > worst).then_some(sort_key));
                    }
                });
                if best.len() >= count.saturating_mul(2) {
                    worst = *best.select_nth_unstable_by(count - 1, |a, b| b.cmp(a)).1;
                    best.truncate(count);
                    floor = rounding_bounds(worst.entry().score).0.max(ON_BOARD);
                }
            }
        }
        best.sort_unstable_by(|a, b| b.cmp(a));
        best.into_iter().take(count).map(SortKey::entry).collect()
    }

    /// The exact rank of each product, or `None` off the board, from one counting pass.
    pub fn ranks(&self, products: &[ProductKey]) -> Vec<Option<u32>> {
        if let Some(present) = &self.present {
            return products.iter().map(|&product| present.rank(product)).collect();
        }
        self.ranks_of(
            products.iter().map(|&product| self.place_of(product, self.score(product))).collect(),
        )
    }

    /// How many products score more than each, or `None` off the board.
    pub fn outscoring(&self, products: &[ProductKey]) -> Vec<Option<u32>> {
        if let Some(present) = &self.present {
            return products.iter().map(|&product| present.outscoring(product)).collect();
        }
        let first_of_ties = |&product: &ProductKey| {
            self.place_of(product, self.score(product))
                .map(|key| SortKey(key.0 | u128::from(u64::MAX)))
        };
        let ranks = self.ranks_of(products.iter().map(first_of_ties).collect());
        ranks.into_iter().map(|rank| Some(rank? - 1)).collect()
    }

    /// The rank that a product would have with another score, all else staying as it is.
    pub fn rank_at(&self, product: ProductKey, score: f64) -> Option<u32> {
        let rank = self.ranks_of(vec![self.place_of(product, score)])[0]?;
        Some(rank - u32::from(self.score(product) > score))
    }

    /// Up to `count` of `some` products that could be on the board, the latest release first.
    pub fn newest(
        &self,
        some: impl Iterator<Item = ProductKey>,
        releases: &[Option<WallTime>],
        count: usize,
    ) -> Vec<ProductKey> {
        let age = |product: ProductKey| {
            let release = releases.get(product as usize).copied().flatten();
            std::cmp::Reverse((release, self.products.id_order[product as usize], product))
        };
        let mut ages: Vec<_> = some.filter(|&product| self.admits(product)).map(age).collect();
        if count < ages.len() {
            ages.select_nth_unstable(count);
            ages.truncate(count);
        }
        ages.sort_unstable();
        ages.into_iter().map(|age| age.0.2).collect()
    }

    /// Whether a product would be on the board if it scored.
    pub fn admits(&self, product: ProductKey) -> bool {
        self.frame.admits(product)
            && match &self.present {
                Some(present) => present.admits(product),
                None => !self.products.excluded.contains(product),
            }
    }

    pub(super) fn place_of(&self, product: ProductKey, score: f64) -> Option<SortKey> {
        (score > 0.0).then(|| self.sort_key(product, score))
    }

    fn ranks_of(&self, sort_keys: Vec<Option<SortKey>>) -> Vec<Option<u32>> {
        if let Some(ties) = self.ties() {
            let above = ties.counter(self);
            return sort_keys.into_iter().map(|key| Some(1 + above(key?))).collect();
        }
        let mut targets: Vec<SortKey> = sort_keys.iter().flatten().copied().collect();
        targets.sort_unstable();
        let (lows, highs): (Vec<f64>, Vec<f64>) =
            targets.iter().map(|target| rounding_bounds(target.entry().score)).unzip();
        let Some(floor) = lows.first().map(|low| low.max(ON_BOARD)) else {
            return vec![None; sort_keys.len()];
        };

        // `beating[n]` counts the products that rank above exactly the lowest n targets.
        let mut beating = vec![0_u32; targets.len() + 1];
        let mut round = Rounder::default();
        let few = self.contest().filter(|&(_, others)| floor > others);
        let rivals = few.as_ref().map_or(self, |(few, _)| few);
        for (run, bound) in rivals.bounds().into_iter().enumerate() {
            if bound >= floor {
                rivals.each_from(run, floor, |product, score| {
                    let mut beaten = lows.partition_point(|&low| low <= score);
                    // Only a score that may tie with a target needs rounding and its id.
                    if score <= highs[beaten - 1] {
                        let sort_key = self.sort_key(product, round.round(score));
                        beaten = targets[..beaten].partition_point(|&target| target < sort_key);
                    }
                    beating[beaten] += 1;
                });
            }
        }
        for beaten in (0..targets.len()).rev() {
            beating[beaten] += beating[beaten + 1];
        }
        let rank = |sort_key| 1 + beating[targets.partition_point(|&target| target < sort_key) + 1];
        sort_keys.into_iter().map(|sort_key| sort_key.map(rank)).collect()
    }

    /// The board of the frame's contenders alone, and a score that no other product reaches.
    fn contest(&self) -> Option<(Self, f64)> {
        let Shortcut::Strong(strong) = &self.frame.contenders.as_ref()?.shortcut else {
            return None;
        };
        let few = Self::new(strong.frame.clone(), self.weights.clone(), &self.products);
        Some((few, strong.ceiling(&self.frame, &self.weights)))
    }

    /// The frame's classes, unless so many products are excluded that taking them out is no quicker.
    fn ties(&self) -> Option<&Ties> {
        let Shortcut::Ties(ties) = &self.frame.contenders.as_ref()?.shortcut else { return None };
        (self.products.excluded.count() < self.frame.runs() * RUN / 8).then_some(ties)
    }

    /// For each run, a score that none of its rows exceeds, since floating-point multiplication and
    /// addition keep order.
    fn bounds(&self) -> Vec<f64> {
        let mut bounds = vec![0.0; self.frame.runs()];
        for (weight, column) in &self.weighted {
            let bests = bounds.iter_mut().zip(column.best(*weight));
            bests.for_each(|(bound, best)| *bound += weight * best);
        }
        if let Some(factors) = &self.frame.factors {
            bounds.iter_mut().zip(factors.peaks()).for_each(|(bound, factor)| *bound *= factor);
        }
        bounds
    }

    /// [`Weights::apply`] and the boosts, for a run of rows.
    #[inline(always)]
    fn run_scores(&self, run: usize) -> [f64; RUN] {
        let mut scores = [0.0; RUN];
        for (weight, column) in &self.weighted {
            let values = scores.iter_mut().zip(column.run(run));
            values.for_each(|(score, value)| *score += weight * value);
        }
        if let Some(factors) = &self.frame.factors {
            scores.iter_mut().zip(factors.run(run)).for_each(|(score, factor)| *score *= factor);
        }
        scores
    }

    /// Visits the products of a run whose unrounded score reaches `floor`, which is above zero.
    #[inline(always)]
    fn each_from(&self, run: usize, floor: f64, mut visit: impl FnMut(ProductKey, f64)) {
        if self.is_out(run) {
            return;
        }
        let scores = self.run_scores(run);
        for at in ones(bits_where(&scores, |score| score >= floor).into()) {
            let product = self.frame.product_at(run * RUN + at);
            if !self.products.excluded.contains(product) {
                visit(product, scores[at]);
            }
        }
    }

    #[inline(always)]
    pub(super) fn sort_key(&self, product: ProductKey, rounded: f64) -> SortKey {
        let order = self.products.id_order[product as usize];
        SortKey(u128::from(rounded.to_bits()) << 64 | u128::from(order) << 32 | u128::from(product))
    }
}

/// Remembers its last answer, since boards with many ties ask the same thing over and over.
#[derive(Default)]
struct Rounder {
    score: f64,
    rounded: f64,
}

impl Rounder {
    #[inline(always)]
    fn round(&mut self, score: f64) -> f64 {
        if score != self.score {
            *self = Self { score, rounded: round_score(score) };
        }
        self.rounded
    }
}
