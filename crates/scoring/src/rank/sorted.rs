//! A whole order, written out, for a board that is read far down or very often.

use std::{
    borrow::Cow,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use super::{order::Order, sieve::Sieve};
use crate::{
    products::{Members, ProductKey, ProductSet, Products},
    rank::{Board, Boosts, Entry, Rulebook},
};

/// Every product that scores and meets the reader's conditions, whether or not it is excluded. So it
/// outlasts changes of stock, serves every range of prices, and needs no frame.
#[derive(Debug)]
pub struct Sorted {
    products: Vec<ProductKey>,
    scores: Vec<f64>,
    places: Places,
    pub(super) category: Option<Members>,
    /// Kept so that no others can get their identity.
    _sorting: (Boosts, Sieve),
    /// Without some sets of excluded products.
    remaining: Last<ProductSet, Remaining>,
    /// By place, from those by product.
    prices: Last<Vec<u64>, Vec<u64>>,
}

/// What was last made, with what it was made from.
#[derive(Debug, Default)]
struct Last<Source, Made>(Mutex<(Vec<Weak<Source>>, Arc<Made>)>);

impl<Source, Made> Last<Source, Made> {
    /// `sources` is not empty.
    fn get(&self, sources: &[Arc<Source>], make: impl FnOnce() -> Made) -> Arc<Made> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = Some(lock())
            .filter(|last| last.0.iter().map(Weak::as_ptr).eq(sources.iter().map(Arc::as_ptr)))
            .map(|last| last.1.clone());
        known.unwrap_or_else(|| {
            let made = Arc::new(make());
            *lock() = (sources.iter().map(Arc::downgrade).collect(), made.clone());
            made
        })
    }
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
    excluded: Vec<Arc<ProductSet>>,
    sieve: Sieve,
}

impl Sorted {
    pub fn of(board: &Board) -> Self {
        let Order { frame, weights, products, .. } = &board.order;
        let conditions = Sieve { matching: board.rules.sieve.matching.clone(), ..Sieve::default() };
        let excluded = Arc::new(conditions.out(products.id_order.len()).unwrap_or_default());
        let everyone = Products { excluded, ..products.clone() };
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
            category: frame.filter.clone(),
            _sorting: (frame.boosts.clone(), conditions),
            remaining: Last::default(),
            prices: Last::default(),
        }
    }

    pub fn bytes_in_memory(&self) -> usize {
        20 * self.products.len()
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
        Remaining::new(places, scoring)
    }
}

impl Remaining {
    fn new(places: ProductSet, scoring: usize) -> Self {
        let mut before = vec![0; scoring.div_ceil(32) + 1];
        for word in 1..before.len() {
            before[word] = before[word - 1] + places.word(word - 1).count_ones();
        }
        Self { places, before }
    }
}

impl Present {
    pub fn new(sorted: Arc<Sorted>, rules: &Rulebook, products: &Products) -> Self {
        let by_rules = rules.exclusions.iter().map(|matched| &matched.products);
        let excluded: Vec<_> = [&products.excluded].into_iter().chain(by_rules).cloned().collect();
        let mut remaining = sorted.remaining.get(&excluded, || {
            let mut all = Cow::Borrowed(&*excluded[0]);
            excluded[1..].iter().for_each(|some| all.to_mut().add(some));
            sorted.without(&all)
        });
        let sieve = rules.sieve.clone();
        if !sieve.recurs() {
            let mut places = remaining.places.clone();
            if let Some((band, by_product)) = &sieve.price {
                let price = |&product: &ProductKey| *by_product.get(product as usize).unwrap_or(&0);
                let by_place = || sorted.products.iter().map(price).collect();
                let prices = sorted.prices.get(std::slice::from_ref(by_product), by_place);
                places.keep(|word| band.word(&prices, word));
            }
            let named = sieve.named.iter().filter_map(|&product| sorted.place(product));
            named.for_each(|place| places.set(place, false));
            remaining = Arc::new(Remaining::new(places, sorted.products.len()));
        }
        Self { sorted, remaining, excluded, sieve }
    }

    /// Whether a product would be present if it scored.
    pub fn admits(&self, product: ProductKey) -> bool {
        self.sieve.passes(product) && !self.excluded.iter().any(|some| some.contains(product))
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
