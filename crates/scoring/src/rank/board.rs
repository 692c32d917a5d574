//! Orders the rows of a frame, without sorting more than is asked for.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    formula::Weights,
    products::{Members, ProductKey, Products, ones},
    rank::{Column, Frame, RUN, bits_where, round_score, rounding_bounds},
    signals::{BySignal, Signal},
};

/// The smallest score above zero.
const ON_BOARD: f64 = f64::from_bits(1);

/// The products that score above zero and are not excluded: score descending, then id descending by bytes.
#[derive(Debug, Clone)]
pub struct Board {
    pub frame: Frame,
    weights: Weights,
    /// The columns whose weight is not zero, in order.
    weighted: Vec<(f64, Arc<Column>)>,
    pub(crate) products: Products,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub product: ProductKey,
    pub score: f64,
}

/// Score bits, id order and product in one number: a larger one ranks higher.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SortKey(u128);

impl SortKey {
    fn entry(self) -> Entry {
        Entry { product: self.0 as u32, score: f64::from_bits((self.0 >> 64) as u64) }
    }
}

impl Board {
    /// For a question about a board, such as what other weights would do. A ranking comes from
    /// [`Pipeline`](crate::Pipeline).
    pub(crate) fn new(frame: Frame, weights: Weights, products: &Products) -> Self {
        let weighted = (frame.columns.iter())
            .map(|(signal, column)| (weights[signal], column.clone()))
            .filter(|(weight, _)| *weight != 0.0)
            .collect();
        Self { frame, weights, weighted, products: products.clone() }
    }

    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// A signal that the board's formula did not list counts as zero at any weight.
    pub fn reweighted(&self, weights: Weights) -> Self {
        Self::new(self.frame.clone(), weights, &self.products)
    }

    /// The board on which each row scores its value in `scores`. `selection` is as in [`Frame::new`].
    pub(crate) fn of_scores(
        scores: Arc<Column>,
        selection: Option<Members>,
        products: &Products,
    ) -> Self {
        let frame = Frame::new([(Signal::View, scores)].into_iter().collect(), selection);
        Self::new(frame, Weights::only(Signal::View), products)
    }

    /// Each row's score, not yet rounded.
    pub(crate) fn scores(&self) -> Column {
        let runs: Vec<_> = (0..self.frame.runs()).map(|run| self.run_scores(run)).collect();
        Column::new(runs.into_flattened())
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
        round_score(self.weights.apply(&self.values(product)))
    }

    /// What each signal adds to a product's score.
    pub fn parts(&self, product: ProductKey) -> BySignal<f64> {
        self.weights.parts(&self.values(product))
    }

    /// How many products are on the board.
    pub fn count(&self) -> usize {
        let mut count = 0;
        for run in 0..self.frame.runs() {
            if self.frame.selection.is_some() {
                self.each_from(run, ON_BOARD, |_, _| count += 1);
            } else {
                let scoring = bits_where(&self.run_scores(run), |score| score > 0.0);
                count += (scoring & !self.products.excluded.word(run)).count_ones() as usize;
            }
        }
        count
    }

    /// The best `count` products, in order.
    pub fn top(&self, count: usize) -> Vec<Entry> {
        if count == 0 {
            return Vec::new();
        }
        if let Some((few, others)) = self.contest() {
            let top = few.top(count);
            if top.get(count - 1).is_some_and(|last| rounding_bounds(last.score).0 > others) {
                return top;
            }
        }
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
                if bound < floor || (bound >= promising) != first_pass {
                    continue;
                }
                self.each_from(run, floor, |product, score| {
                    let sort_key = self.sort_key(product, round.round(score));
                    if sort_key > worst {
                        best.push(sort_key);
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
        self.ranks_of(products.iter().map(|&product| (product, self.score(product))))
    }

    /// The rank that a product would have with another score, all else staying as it is.
    pub fn rank_at(&self, product: ProductKey, score: f64) -> Option<u32> {
        let rank = self.ranks_of([(product, score)].into_iter())[0]?;
        Some(rank - u32::from(self.score(product) > score))
    }

    fn ranks_of(&self, scores: impl Iterator<Item = (ProductKey, f64)>) -> Vec<Option<u32>> {
        let sort_key = |(product, score)| (score > 0.0).then(|| self.sort_key(product, score));
        let sort_keys: Vec<Option<SortKey>> = scores.map(sort_key).collect();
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
        let contenders = self.frame.contenders.as_ref()?;
        let few = Self::new(contenders.frame.clone(), self.weights.clone(), &self.products);
        Some((few, contenders.ceiling(&self.weights)))
    }

    /// For each run, a score that none of its rows exceeds, since floating-point multiplication and
    /// addition keep order.
    fn bounds(&self) -> Vec<f64> {
        let mut bounds = vec![0.0; self.frame.runs()];
        for (weight, column) in &self.weighted {
            let bests = bounds.iter_mut().zip(column.best(*weight));
            bests.for_each(|(bound, best)| *bound += weight * best);
        }
        bounds
    }

    /// [`Weights::apply`] for a run of rows.
    #[inline(always)]
    fn run_scores(&self, run: usize) -> [f64; RUN] {
        let mut scores = [0.0; RUN];
        for (weight, column) in &self.weighted {
            let values = scores.iter_mut().zip(column.run(run));
            values.for_each(|(score, value)| *score += weight * value);
        }
        scores
    }

    /// Visits the products of a run whose unrounded score reaches `floor`, which is above zero.
    #[inline(always)]
    fn each_from(&self, run: usize, floor: f64, mut visit: impl FnMut(ProductKey, f64)) {
        let scores = self.run_scores(run);
        for at in ones(bits_where(&scores, |score| score >= floor).into()) {
            let product = self.frame.product_at(run * RUN + at);
            if !self.products.excluded.contains(product) {
                visit(product, scores[at]);
            }
        }
    }

    #[inline(always)]
    fn sort_key(&self, product: ProductKey, rounded: f64) -> SortKey {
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
