//! A whole order, written out, for a board that is read far down or very often.

use std::{
    borrow::Cow,
    cmp::Reverse,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use super::{order::Order, sieve::Sieve};
use crate::{
    products::{Members, ProductKey, ProductSet, Products},
    rank::{Boosts, Entry, Frame, Pipeline, Rulebook, Term},
};

/// Every product in its scope that scores, whether or not it is excluded. So it outlasts changes of
/// stock, serves every range of prices, and needs no frame.
#[derive(Debug)]
pub struct Sorted {
    products: Vec<ProductKey>,
    scores: Vec<f64>,
    places: Places,
    pub(super) scope: Scope,
    /// Without some sets of excluded products.
    remaining: Last<ProductSet, Remaining>,
    /// By place, from those by product.
    prices: Last<Vec<u64>, Vec<u64>>,
}

/// Holding its boosts and conditions keeps any others from getting their identity.
#[derive(Debug, Clone, Default)]
pub(super) struct Scope {
    boosts: Boosts,
    pub category: Option<Members>,
    conditions: Vec<Arc<ProductSet>>,
}

impl Scope {
    fn includes(&self, product: ProductKey) -> bool {
        self.conditions.iter().all(|set| set.contains(product))
            && self.category.as_ref().is_none_or(|members| members.binary_search(&product).is_ok())
    }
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

impl Pipeline<'_> {
    /// Sorts a frame of the whole shop under the boosts of `rules`, which are [`Self::rules`].
    pub fn sort(self, frame: Frame, rules: &Rulebook) -> Sorted {
        let scope = Scope { boosts: rules.boosts.clone(), ..Scope::default() };
        let entries = self.order_of_all(frame, &scope).top(usize::MAX);
        Sorted::new(entries.into_iter(), scope, self.products)
    }

    /// `sorted` with the present scores of the `changed` products, or `None` if it has those already.
    /// The formula must rank by score.
    pub fn resort(self, sorted: &Sorted, terms: &[Term], changed: &[ProductKey]) -> Option<Sorted> {
        let parents = changed.iter().map(|&product| self.products.families.parent(product));
        let mut some: Vec<_> = parents.filter(|&it| sorted.scope.includes(it)).collect();
        some.sort_unstable();
        some.dedup();
        let some = Arc::new(some);
        let frame = Frame::fold_some(&self.spec.formula, terms, self.products, some.clone());
        let order = self.order_of_all(frame, &sorted.scope);
        let rescored =
            some.iter().map(|&it| Entry { product: it, score: order.score(it).max(0.0) });
        let score_at = |place: u32| sorted.scores[place as usize];
        let mut moved: Vec<Entry> = rescored
            .filter(|entry| entry.score != sorted.place(entry.product).map_or(0.0, score_at))
            .collect();
        if moved.is_empty() {
            return None;
        }
        let left: ProductSet = moved.iter().filter_map(|it| sorted.place(it.product)).collect();
        let sort_key = |entry: &Entry| order.sort_key(entry.product, entry.score);
        moved.retain(|entry| entry.score > 0.0);
        moved.sort_unstable_by_key(|entry| Reverse(sort_key(entry)));

        let staying = sorted.entries().zip(0..).filter(|(_, place)| !left.contains(*place));
        let mut staying = staying.map(|(entry, _)| entry).peekable();
        let mut moved = moved.into_iter().peekable();
        let merged = std::iter::from_fn(|| {
            // Most are told apart by their scores, which spares a look at the order of ids.
            let leads =
                |new: &Entry, old: &Entry| new.score >= old.score && sort_key(new) > sort_key(old);
            moved
                .next_if(|new| staying.peek().is_none_or(|old| leads(new, old)))
                .or_else(|| staying.next())
        });
        Some(Sorted::new(merged, sorted.scope.clone(), self.products))
    }

    fn order_of_all(self, frame: Frame, scope: &Scope) -> Order {
        let frame = frame.boosted(&scope.boosts, self.products, self.facts);
        Order::new(frame, self.spec.formula.weights.clone(), &self.products.unexcluded())
    }
}

impl Sorted {
    fn new(entries: impl Iterator<Item = Entry>, scope: Scope, shop: &Products) -> Self {
        let (mut products, mut scores): (Vec<_>, Vec<_>) =
            entries.map(|entry| (entry.product, entry.score)).unzip();
        products.shrink_to_fit();
        scores.shrink_to_fit();
        let numbered = products.iter().copied().zip(0..);
        let places = if 8 * products.len() > shop.id_order.len() {
            let mut places = vec![u32::MAX; shop.id_order.len()];
            numbered.for_each(|(product, place)| places[product as usize] = place);
            Places::Dense(places)
        } else {
            let mut places = Vec::from_iter(numbered);
            places.sort_unstable_by_key(|&(product, _)| product);
            Places::Sparse(places)
        };
        Self {
            products,
            scores,
            places,
            scope,
            remaining: Last::default(),
            prices: Last::default(),
        }
    }

    /// The part of the whole shop's that is in a `category` and meets the reader's conditions.
    pub fn narrowed(&self, category: Option<Members>, rules: &Rulebook, shop: &Products) -> Self {
        let conditions = rules.sieve.matching.clone();
        let mut within = match &category {
            Some(members) => members.iter().copied().collect(),
            None => ProductSet::default().complement(shop.id_order.len()),
        };
        conditions.iter().for_each(|set| within.keep(|word| set.word(word)));
        let products = (0..).zip(&self.products).filter(|(_, product)| within.contains(**product));
        let places: Vec<usize> = products.map(|(place, _)| place).collect();
        let entry =
            |place: usize| Entry { product: self.products[place], score: self.scores[place] };
        let scope = Scope { category, conditions, ..self.scope.clone() };
        Self::new(places.into_iter().map(entry), scope, shop)
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        self.products.iter().zip(&self.scores).map(|(&product, &score)| Entry { product, score })
    }

    /// Without its prices, which only a reader's range of them adds.
    pub fn bytes_in_memory(&self) -> usize {
        13 * self.products.len()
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
