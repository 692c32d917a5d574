//! A whole order, written out, for a board that is read far down or very often.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::order::Order;
use crate::{
    products::{ProductKey, ProductSet, Products},
    rank::{Board, Boosts, Entry},
};

/// Every product that scores, whether or not it is excluded. So it outlasts changes of stock, serves
/// every filter, and needs no frame.
#[derive(Debug)]
pub struct Sorted {
    products: Vec<ProductKey>,
    scores: Vec<f64>,
    places: Places,
    /// Kept so that no others can get their identity.
    _boosts: Boosts,
    /// For the exclusions that were last asked about.
    last: Mutex<(Weak<ProductSet>, Arc<Remaining>)>,
}

#[derive(Debug)]
enum Places {
    /// By product; past the end of the order for one that does not score.
    Dense(Vec<u32>),
    /// In key order, for a board that has few of the shop's products.
    Sparse(Vec<(ProductKey, u32)>),
}

#[derive(Debug, Default)]
struct Remaining {
    places: ProductSet,
    /// For each 32 places, how many before them remain; and last, how many do in all.
    before: Vec<u32>,
}

/// A sorted order without those that one board excludes.
#[derive(Debug, Clone)]
pub(super) struct Present {
    sorted: Arc<Sorted>,
    remaining: Arc<Remaining>,
}

impl Sorted {
    pub fn of(board: &Board) -> Self {
        let Order { frame, weights, products, .. } = &board.order;
        let everyone = Products { excluded: Arc::default(), ..products.clone() };
        let entries = Order::new(frame.clone(), weights.clone(), &everyone).top(usize::MAX);
        let numbered = entries.iter().map(|entry| entry.product).zip(0..);
        let places = if 4 * entries.len() > products.id_order.len() {
            let mut places = vec![u32::MAX; products.id_order.len()];
            numbered.for_each(|(product, place)| places[product as usize] = place);
            Places::Dense(places)
        } else {
            let mut places = Vec::from_iter(numbered);
            places.sort_unstable();
            Places::Sparse(places)
        };
        Self {
            products: entries.iter().map(|entry| entry.product).collect(),
            scores: entries.iter().map(|entry| entry.score).collect(),
            places,
            _boosts: frame.boosts.clone(),
            last: Mutex::default(),
        }
    }

    pub fn bytes_in_memory(&self) -> usize {
        12 * self.products.len()
            + match &self.places {
                Places::Dense(places) => 4 * places.len(),
                Places::Sparse(places) => 8 * places.len(),
            }
    }

    fn place(&self, product: ProductKey) -> Option<u32> {
        match &self.places {
            Places::Dense(places) => {
                places.get(product as usize).copied().filter(|&it| it != u32::MAX)
            }
            Places::Sparse(places) => {
                Some(places[places.binary_search_by_key(&product, |it| it.0).ok()?].1)
            }
        }
    }

    /// It goes through the excluded, or the others, or its own products, whichever are fewest.
    fn without(&self, excluded: &ProductSet) -> Remaining {
        let scoring = self.products.len();
        let places_of =
            |some: &ProductSet| some.iter().filter_map(|it| self.place(it)).collect::<ProductSet>();
        let places = match &self.places {
            Places::Sparse(places) => {
                let out = places.iter().filter(|it| excluded.contains(it.0));
                out.map(|it| it.1).collect::<ProductSet>().complement(scoring)
            }
            Places::Dense(all) if 2 * excluded.count() < all.len() => {
                places_of(excluded).complement(scoring)
            }
            Places::Dense(all) => places_of(&excluded.complement(all.len())),
        };
        let counts = (0..scoring.div_ceil(32)).map(|word| places.word(word).count_ones());
        let before = [0].into_iter().chain(counts).scan(0, |sum, count| {
            *sum += count;
            Some(*sum)
        });
        Remaining { before: before.collect(), places }
    }
}

impl Present {
    pub fn new(sorted: Arc<Sorted>, excluded: &Arc<ProductSet>) -> Self {
        let last = || sorted.last.lock().unwrap_or_else(PoisonError::into_inner);
        let (of, mut remaining) = last().clone();
        if of.as_ptr() != Arc::as_ptr(excluded) {
            remaining = Arc::new(sorted.without(excluded));
            *last() = (Arc::downgrade(excluded), remaining.clone());
        }
        Self { sorted, remaining }
    }

    pub fn count(&self) -> usize {
        self.remaining.before.last().map_or(0, |&count| count as usize)
    }

    /// In order.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let Sorted { products, scores, .. } = &*self.sorted;
        let entry =
            |place: u32| Entry { product: products[place as usize], score: scores[place as usize] };
        self.remaining.places.iter().map(entry)
    }

    pub fn score(&self, product: ProductKey) -> f64 {
        self.place(product).map_or(0.0, |place| self.sorted.scores[place])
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
        let place = self.sorted.place(product)?;
        self.remaining.places.contains(place).then_some(place as usize)
    }

    fn ahead_of(&self, place: usize) -> u32 {
        let earlier = self.remaining.places.word(place / 32) & ((1 << (place % 32)) - 1);
        self.remaining.before[place / 32] + earlier.count_ones()
    }
}
