//! Answers the pipeline's questions about every product at once. Each answer is kept, and when the
//! catalog changes, only the pages of products that were edited are looked at again.

use std::{fmt, hash::Hash, num::NonZeroUsize, sync::Arc};

use lru::LruCache;
use parking_lot::Mutex;
use rayon::prelude::*;
use scoring::{
    BoardSpec, Boosts, Column, Condition, Day, Facts, Filter, Grouping, Pipeline, ProductKey,
    ProductSet, WallTime, price_code,
};

use super::{Catalog, PAGE, conditions::Test};
use crate::work::stamp_of;

const WORDS: usize = PAGE / 32;
const PAGES_A_THREAD: usize = 16;

/// No lock is held while one is worked out, so a slow answer holds up no other.
pub(super) struct Answers {
    /// A bit a product each; by condition as JSON, and by day where that matters.
    sets: Kept<(String, Option<Day>), ProductSet>,
    /// Eight or sixteen bytes a product each.
    groups: Kept<Grouping<String>, Vec<u64>>,
    prices: Kept<(), Vec<u64>>,
    releases: Kept<(), Vec<Option<WallTime>>>,
    factors: Mutex<LruCache<u64, (Boosts, Arc<Column>)>>,
}

type Kept<Key, Value> = Mutex<LruCache<Key, Answer<Value>>>;

/// A value, and the state of the catalog that it is true of.
#[derive(Default, Clone)]
struct Answer<Value> {
    value: Arc<Value>,
    edits: Arc<Vec<u64>>,
    products: usize,
}

impl Catalog {
    pub fn pipeline<'a>(&'a self, spec: &'a BoardSpec) -> Pipeline<'a> {
        Pipeline { spec, products: self.products(), facts: self }
    }

    fn answer<Value>(&self, value: Arc<Value>) -> Answer<Value> {
        Answer { value, edits: self.edits.clone(), products: self.len() }
    }

    /// The pages on which `answer` may be wrong. It can be of a later snapshot as well as an earlier.
    fn stale_pages<Value>(&self, answer: &Answer<Value>) -> Vec<usize> {
        let (fewer, more) = (answer.products.min(self.len()), answer.products.max(self.len()));
        if fewer == more && Arc::ptr_eq(&answer.edits, &self.edits) {
            return Vec::new();
        }
        let has_grown = |page| fewer < more && page >= fewer / PAGE;
        let is_stale =
            |&page: &usize| has_grown(page) || answer.edits.get(page) != self.edits.get(page);
        (0..more.div_ceil(PAGE)).filter(is_stale).collect()
    }

    pub(super) fn is_ranked(&self, product: ProductKey) -> bool {
        (product as usize) < self.len() && self.parent(product) == product
    }

    /// Whether all that a filter asks is known already, so that no product need be looked at.
    pub(crate) fn knows(&self, filter: &Filter, today: Day) -> bool {
        let Answers { sets, prices, .. } = &*self.answers;
        filter.conditions.iter().all(|it| self.is_current(sets, &set_key(it, today)))
            && (filter.price.is_none() || self.is_current(prices, &()))
    }

    fn is_current<Key: Hash + Eq, Value>(&self, kept: &Kept<Key, Value>, key: &Key) -> bool {
        kept.lock().peek(key).is_some_and(|answer| self.stale_pages(answer).is_empty())
    }

    fn set(&self, condition: &Condition, today: Day) -> Arc<ProductSet> {
        let key = set_key(condition, today);
        let answer = self.answers.sets.lock().get(&key).cloned().unwrap_or_default();
        let (pages, mut set) = (self.stale_pages(&answer), answer.value);
        if pages.is_empty() {
            return set;
        }
        let test = Test::new(self, condition, today);
        let on_page =
            |&page: &usize| std::array::from_fn::<_, WORDS, _>(|at| test.word(page * WORDS + at));
        // Only reading records takes long enough to share out.
        let least = if condition.attributes.is_empty() { usize::MAX } else { PAGES_A_THREAD };
        let words: Vec<_> = pages.par_iter().with_min_len(least).map(on_page).collect();
        for (page, words) in pages.into_iter().zip(words).rev() {
            if (page * WORDS..).zip(words).any(|(word, bits)| set.word(word) != bits) {
                let set = Arc::make_mut(&mut set);
                (page * WORDS..).zip(words).for_each(|(word, bits)| set.set_word(word, bits));
            }
        }
        self.answers.sets.lock().put(key, self.answer(set.clone()));
        set
    }

    /// A value for each product of whole pages; the default for a variant.
    fn column<Key: Hash + Eq, Value: Default + Copy + PartialEq + Send + Sync>(
        &self,
        kept: &Kept<Key, Vec<Value>>,
        key: Key,
        value_of: impl Fn(ProductKey) -> Value + Sync,
    ) -> Arc<Vec<Value>> {
        let answer = kept.lock().get(&key).cloned().unwrap_or_default();
        let change = |product: usize| {
            let key = product as ProductKey;
            let value = if self.is_ranked(key) { value_of(key) } else { Value::default() };
            (value != answer.value.get(product).copied().unwrap_or_default())
                .then_some((product, value))
        };
        let pages = self.stale_pages(&answer);
        if pages.is_empty() {
            return answer.value;
        }
        let changes: Vec<_> = (pages.into_par_iter().with_min_len(PAGES_A_THREAD))
            .flat_map_iter(|page| (page * PAGE..(page + 1) * PAGE).filter_map(change))
            .collect();
        let mut values = answer.value;
        if !changes.is_empty() {
            let values = Arc::make_mut(&mut values);
            values.resize(values.len().max(self.len().next_multiple_of(PAGE)), Value::default());
            changes.into_iter().for_each(|(product, value)| values[product] = value);
        }
        kept.lock().put(key, self.answer(values.clone()));
        values
    }
}

fn set_key(condition: &Condition, today: Day) -> (String, Option<Day>) {
    let json = serde_json::to_string(condition).expect("a condition is plain data");
    (json, condition.released_within_days.map(|_| today))
}

impl Facts for Catalog {
    fn key(&self, id: &str) -> Option<ProductKey> {
        self.key(id)
    }

    fn matching(&self, conditions: &[&Condition], today: Day) -> Vec<Arc<ProductSet>> {
        conditions.iter().map(|condition| self.set(condition, today)).collect()
    }

    fn groups(&self, by: Grouping<&str>) -> Arc<Vec<u64>> {
        let key = match by {
            Grouping::Brand => Grouping::Brand,
            Grouping::Category => Grouping::Category,
            Grouping::Attribute(name) => Grouping::Attribute(name.to_owned()),
        };
        self.column(&self.answers.groups, key, |product| self.group(product, by))
    }

    fn prices(&self) -> Arc<Vec<u64>> {
        let price = |product| self.shown(product).price.map_or(0, price_code);
        self.column(&self.answers.prices, (), price)
    }

    fn releases(&self) -> Arc<Vec<Option<WallTime>>> {
        self.column(&self.answers.releases, (), |product| self.release(product))
    }

    fn factors(&self, boosts: &Boosts, count: usize) -> Arc<Column> {
        let (key, kept) = (stamp_of((boosts.identity(), count)), &self.answers.factors);
        let known = kept.lock().get(&key).map(|(_, column)| column.clone());
        known.unwrap_or_else(|| {
            let column = Arc::new(boosts.column(count));
            // The boosts are kept too, so that no others can get their identity.
            kept.lock().put(key, (boosts.clone(), column.clone()));
            column
        })
    }
}

impl Default for Answers {
    fn default() -> Self {
        fn kept<Key: Hash + Eq, Value>(most: usize) -> Mutex<LruCache<Key, Value>> {
            Mutex::new(LruCache::new(NonZeroUsize::new(most).unwrap_or(NonZeroUsize::MIN)))
        }
        Self {
            sets: kept(1024),
            groups: kept(12),
            prices: kept(1),
            releases: kept(1),
            factors: kept(6),
        }
    }
}

impl fmt::Debug for Answers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Answers").finish_non_exhaustive()
    }
}
