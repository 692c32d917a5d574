//! A whole order, written out, for a board that is read far down or very often.

use std::sync::{Arc, Weak};

use super::order::Order;
use crate::{
    formula::Weights,
    products::{ProductKey, ProductSet, Products},
    rank::{Board, Boosts, Column, Entry},
    signals::BySignal,
};

/// Every product that scores, whether or not it is excluded. So it outlasts changes of stock, and
/// serves every filter.
#[derive(Debug)]
pub struct Sorted {
    products: Vec<ProductKey>,
    scores: Vec<f64>,
    /// By product, its place in those; past their end for one that does not score.
    places: Vec<u32>,
    columns: BySignal<Weak<Column>>,
    weights: Weights,
    boosts: Boosts,
}

/// A sorted order without those that one board excludes.
#[derive(Debug)]
pub(super) struct Present {
    sorted: Arc<Sorted>,
    places: ProductSet,
    /// For each 32 places, how many before them are present; and last, how many are in all.
    before: Vec<u32>,
}

impl Sorted {
    pub fn of(board: &Board) -> Self {
        let Order { frame, weights, products, .. } = &board.order;
        let everyone = Products { excluded: Arc::default(), ..products.clone() };
        let entries = Order::new(frame.clone(), weights.clone(), &everyone).top(usize::MAX);
        let mut places = vec![u32::MAX; products.id_order.len()];
        entries.iter().zip(0..).for_each(|(entry, place)| places[entry.product as usize] = place);
        Self {
            products: entries.iter().map(|entry| entry.product).collect(),
            scores: entries.iter().map(|entry| entry.score).collect(),
            places,
            columns: frame.columns.map(|_, column| Arc::downgrade(column)),
            weights: weights.clone(),
            boosts: frame.boosts.clone(),
        }
    }

    pub(super) fn is_of(&self, Order { frame, weights, .. }: &Order) -> bool {
        self.columns.values().map(Weak::as_ptr).eq(frame.columns.values().map(Arc::as_ptr))
            && self.weights == *weights
            && self.boosts.identity() == frame.boosts.identity()
    }

    pub fn bytes_in_memory(&self) -> usize {
        12 * self.products.len() + 4 * self.places.len()
    }
}

impl Present {
    /// Its cost follows the fewer of those that are excluded and those that are not.
    pub fn new(sorted: Arc<Sorted>, excluded: &ProductSet) -> Self {
        let (products, scoring) = (sorted.places.len(), sorted.products.len());
        let places_of = |some: &ProductSet| {
            let places =
                some.iter().filter_map(|product| sorted.places.get(product as usize).copied());
            places.filter(|&place| (place as usize) < scoring).collect::<ProductSet>()
        };
        let places = match 2 * excluded.count() < products {
            true => places_of(excluded).complement(scoring),
            false => places_of(&excluded.complement(products)),
        };
        let counts = (0..scoring.div_ceil(32)).map(|word| places.word(word).count_ones());
        let before = [0].into_iter().chain(counts).scan(0, |sum, count| {
            *sum += count;
            Some(*sum)
        });
        Self { before: before.collect(), places, sorted }
    }

    pub fn count(&self) -> usize {
        self.before[self.before.len() - 1] as usize
    }

    /// In order.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let Sorted { products, scores, .. } = &*self.sorted;
        self.places
            .iter()
            .map(|at| Entry { product: products[at as usize], score: scores[at as usize] })
    }

    pub fn score(&self, product: ProductKey) -> Option<f64> {
        self.place(product).map(|place| self.sorted.scores[place])
    }

    pub fn rank(&self, product: ProductKey) -> Option<u32> {
        self.place(product).map(|place| 1 + self.ahead_of(place))
    }

    /// How many products score more than this one, if it is present.
    pub fn outscoring(&self, product: ProductKey) -> Option<u32> {
        let (place, scores) = (self.place(product)?, &self.sorted.scores);
        let is_tied = place > 0 && scores[place - 1] == scores[place];
        Some(self.ahead_of(if is_tied {
            scores.partition_point(|&it| it > scores[place])
        } else {
            place
        }))
    }

    fn place(&self, product: ProductKey) -> Option<usize> {
        let place = *self.sorted.places.get(product as usize)?;
        self.places.contains(place).then_some(place as usize)
    }

    fn ahead_of(&self, place: usize) -> u32 {
        let earlier = self.places.word(place / 32) & ((1 << (place % 32)) - 1);
        self.before[place / 32] + earlier.count_ones()
    }
}
