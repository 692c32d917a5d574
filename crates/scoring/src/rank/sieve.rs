//! A reader's filter, with the catalog's answers to it.

use std::sync::Arc;

use crate::{
    formula::Range,
    products::{ProductKey, ProductSet, Products},
    rank::{BoardSpec, Facts, bits_where},
};

/// Conditions recur, so their sets are worth keeping. Prices and ids differ from one reader to the next.
#[derive(Debug, Clone, Default)]
pub(super) struct Sieve {
    /// A product must be in each.
    pub matching: Vec<Arc<ProductSet>>,
    /// With [`Facts::prices`].
    pub price: Option<(PriceBand, Arc<Vec<u64>>)>,
    /// Those that are left out by id.
    pub named: Vec<ProductKey>,
}

impl Sieve {
    pub fn new(spec: &BoardSpec, products: &Products, facts: &dyn Facts) -> Self {
        let filter = &spec.filter;
        let named = filter.exclude.iter().filter_map(|id| facts.key(id));
        let mut named: Vec<_> = named.map(|product| products.families.parent(product)).collect();
        named.sort_unstable();
        Self {
            matching: facts.matching(&Vec::from_iter(&filter.conditions), spec.at.day()),
            price: filter.price.map(|range| (PriceBand(range), facts.prices())),
            named,
        }
    }

    /// Whether it has nothing but conditions.
    pub fn recurs(&self) -> bool {
        self.price.is_none() && self.named.is_empty()
    }

    pub fn passes(&self, product: ProductKey) -> bool {
        self.matching.iter().all(|set| set.contains(product))
            && self.named.binary_search(&product).is_err()
            && self.price.as_ref().is_none_or(|(band, prices)| {
                prices.get(product as usize).is_some_and(|&price| band.contains(price))
            })
    }

    /// Those of `count` products that do not pass, unless all do for want of a filter.
    pub fn out(&self, count: usize) -> Option<ProductSet> {
        (!self.matching.is_empty() || !self.recurs()).then_some(())?;
        let mut passing = ProductSet::default().complement(count);
        self.matching.iter().for_each(|set| passing.keep(|word| set.word(word)));
        if let Some((band, prices)) = &self.price {
            passing.keep(|word| band.word(prices, word));
        }
        self.named.iter().for_each(|&product| passing.set(product, false));
        Some(passing.complement(count))
    }
}

/// A price as a number that is never 0, which stands for no price.
pub fn price_code(price: f64) -> u64 {
    1 + price.max(0.0).to_bits()
}

/// A range of prices, to try on their [codes](price_code).
#[derive(Debug, Clone, Copy)]
pub struct PriceBand(pub Range);

impl PriceBand {
    /// No price turns into NaN, which is in no range.
    #[inline(always)]
    fn contains(self, code: u64) -> bool {
        self.0.contains(f64::from_bits(code.wrapping_sub(1)))
    }

    /// A bit for each of the `word`-th 32 `prices` that is within it.
    #[inline]
    pub fn word(self, prices: &[u64], word: usize) -> u32 {
        match prices.as_chunks() {
            (whole, _) if word < whole.len() => bits_where(&whole[word], |it| self.contains(it)),
            (whole, rest) if word == whole.len() => {
                rest.iter().rfold(0, |bits, &price| 2 * bits + u32::from(self.contains(price)))
            }
            _ => 0,
        }
    }
}
