//! A reader's filter, with the catalog's answers to it.

use std::sync::Arc;

use crate::{
    formula::Range,
    products::{ProductKey, ProductSet, Products},
    rank::{BoardSpec, Facts},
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
            price: filter.price.map(|range| (PriceBand::new(range), facts.prices())),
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

/// A number in the order of prices, which is above 0, the code of no price.
pub fn price_code(price: f64) -> u64 {
    1 + (price.max(0.0) + 0.0).to_bits()
}

/// A range of prices, as [codes](price_code).
#[derive(Debug, Clone, Copy)]
pub struct PriceBand {
    least: u64,
    width: u64,
}

impl PriceBand {
    pub fn new(Range { min, max }: Range) -> Self {
        let least = price_code(min.unwrap_or(0.0));
        let most = max.map_or(u64::MAX, |max| if max < 0.0 { 0 } else { price_code(max) });
        let empty = Self { least: u64::MAX, width: 0 };
        most.checked_sub(least).map_or(empty, |width| Self { least, width })
    }

    #[inline(always)]
    fn contains(self, price: u64) -> bool {
        price.wrapping_sub(self.least) <= self.width
    }

    /// A bit for each of the `word`-th 32 `prices` that is within it.
    #[inline]
    pub fn word(self, prices: &[u64], word: usize) -> u32 {
        let push = |bits: u32, &price: &u64| 2 * bits + u32::from(self.contains(price));
        match prices.as_chunks::<32>() {
            (whole, _) if word < whole.len() => whole[word].iter().rfold(0, push),
            (whole, rest) if word == whole.len() => rest.iter().rfold(0, push),
            _ => 0,
        }
    }
}
