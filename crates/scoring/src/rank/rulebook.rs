//! The rules that are in force on one board, with the catalog's answers to them.

use std::{fmt::Debug, hash::Hash, sync::Arc};

use super::sieve::Sieve;
use crate::{
    formula::{Condition, Effect, Grouping, Rule},
    products::{ProductKey, ProductSet, Products},
    rank::{BoardSpec, Column},
    time::{Day, WallTime},
};

/// What rules ask of the catalog. It answers of products as shoppers see them, so never of a
/// variant. An answer that has not changed should be the same `Arc`, or caches above it start over.
pub trait Facts: Debug + Send + Sync {
    fn key(&self, id: &str) -> Option<ProductKey>;

    /// The products that meet each condition on `today`.
    fn matching(&self, conditions: &[&Condition], today: Day) -> Vec<Arc<ProductSet>>;

    /// By product, a number that those of one group share, or 0 for one without the value.
    fn groups(&self, by: Grouping<&str>) -> Arc<Vec<u64>>;

    /// By product, the [`price_code`](crate::price_code) of its price, or 0.
    fn prices(&self) -> Arc<Vec<u64>>;

    /// By product, when it was released.
    fn releases(&self) -> Arc<Vec<Option<WallTime>>>;

    /// [`Boosts::column`] for `count` products, which may come from a cache.
    fn factors(&self, boosts: &Boosts, count: usize) -> Arc<Column> {
        Arc::new(boosts.column(count))
    }
}

/// Each part knows the place of its `rule` in the formula.
#[derive(Debug, Clone, Default)]
pub struct Rulebook {
    pub(super) sieve: Sieve,
    pub(super) exclusions: Vec<Matched>,
    pub(super) boosts: Boosts,
    /// By position, and then as listed.
    pub(super) pins: Vec<Pin>,
    pub(super) caps: Vec<Cap>,
    /// Empty unless a pin has a condition.
    pub(super) releases: Arc<Vec<Option<WallTime>>>,
}

#[derive(Debug, Clone)]
pub(super) struct Matched {
    pub rule: usize,
    pub products: Arc<ProductSet>,
}

/// Factors, each for some products.
#[derive(Debug, Clone, Default)]
pub struct Boosts(pub(super) Vec<(f64, Matched)>);

#[derive(Debug, Clone)]
pub(super) struct Pin {
    pub rule: usize,
    pub position: usize,
    pub what: Pinning,
}

#[derive(Debug, Clone)]
pub(super) enum Pinning {
    Product(ProductKey),
    BestOf(Arc<ProductSet>),
}

#[derive(Debug, Clone)]
pub(super) struct Cap {
    pub rule: usize,
    pub most: usize,
    pub within: usize,
    groups: Arc<Vec<u64>>,
}

impl BoardSpec {
    /// The rules that hold at its time and on its segment, each with its place in the formula.
    pub fn rules_in_force(&self) -> impl Iterator<Item = (usize, &Rule)> {
        let (category, audience) = (self.segment.category.as_deref(), self.segment.audience);
        let rules = self.formula.rules.iter().enumerate();
        rules.filter(move |(_, rule)| rule.holds_at(self.at) && rule.on.covers(category, audience))
    }
}

impl Rulebook {
    pub(super) fn new(spec: &BoardSpec, products: &Products, facts: &dyn Facts) -> Self {
        let sound = |(place, rule)| Some((place, Rule::effect(rule).ok()?));
        let effects: Vec<(usize, Effect)> = spec.rules_in_force().filter_map(sound).collect();
        let conditions: Vec<&Condition> = effects
            .iter()
            .filter_map(|(rule, _)| spec.formula.rules[*rule].condition.as_ref())
            .collect();
        let mut sets = facts.matching(&conditions, spec.at.day()).into_iter();
        let mut book = Self { sieve: Sieve::new(spec, products, facts), ..Self::default() };
        for (rule, effect) in effects {
            let mut matched = || Matched { rule, products: sets.next().unwrap_or_default() };
            match effect {
                Effect::Exclude { .. } => book.exclusions.push(matched()),
                Effect::Boost { factor, .. } => book.boosts.0.push((factor, matched())),
                Effect::Pin { position, id } => {
                    let what =
                        facts.key(id).map(|key| Pinning::Product(products.families.parent(key)));
                    book.pins.extend(what.map(|what| Pin { rule, position, what }));
                }
                Effect::Slot { position, .. } => {
                    book.pins.push(Pin {
                        rule,
                        position,
                        what: Pinning::BestOf(matched().products),
                    });
                    book.releases = facts.releases();
                }
                Effect::Cap { by, most, within } => {
                    book.caps.push(Cap { rule, most, within, groups: facts.groups(by) })
                }
            }
        }
        book.pins.sort_by_key(|pin| pin.position);
        book
    }

    /// Tell apart the boosts, and the reader's conditions, that one [`Sorted`](crate::Sorted) cannot
    /// both serve.
    pub fn sorting(&self) -> (impl Hash + use<>, Vec<usize>) {
        let matching = self.sieve.matching.iter().map(|set| Arc::as_ptr(set) as usize);
        (self.boosts.identity(), matching.collect())
    }

    /// Whether any pin or cap applies.
    pub fn arranges(&self) -> bool {
        !self.pins.is_empty() || !self.caps.is_empty()
    }

    /// `products`, with those that the rules exclude and the reader has filtered out.
    pub(super) fn excluding(&self, products: &Products) -> Products {
        let mut products = products.clone();
        let filtered = self.sieve.out(products.id_order.len());
        for out in self.exclusions.iter().map(|it| &*it.products).chain(&filtered) {
            Arc::make_mut(&mut products.excluded).add(out);
        }
        products
    }

    pub(super) fn without(&self, rule: usize) -> Self {
        let mut book = self.clone();
        book.exclusions.retain(|it| it.rule != rule);
        book.boosts.0.retain(|(_, it)| it.rule != rule);
        book.pins.retain(|it| it.rule != rule);
        book.caps.retain(|it| it.rule != rule);
        book
    }

    /// Its boosts and exclusions.
    pub(super) fn matched(&self) -> impl Iterator<Item = &Matched> {
        self.exclusions.iter().chain(self.boosts.0.iter().map(|(_, matched)| matched))
    }

    /// The products whose score may differ under `other`, which is of the same formula.
    pub fn rescored_under(&self, other: &Self) -> ProductSet {
        let mut rescored = ProductSet::default();
        for rule in self.matched().chain(other.matched()).map(|it| it.rule) {
            let [ours, theirs] =
                [self, other].map(|book| book.matched().find(|it| it.rule == rule));
            match ours.zip(theirs) {
                Some((ours, theirs)) if Arc::ptr_eq(&ours.products, &theirs.products) => {}
                Some((ours, theirs)) => {
                    rescored.add(&ProductSet::clone(&ours.products).differing(&theirs.products))
                }
                None => ours.or(theirs).into_iter().for_each(|only| rescored.add(&only.products)),
            }
        }
        rescored
    }
}

impl Boosts {
    /// Keeps a score a finite number above zero under any number of boosts.
    fn bounded(factor: f64) -> f64 {
        factor.clamp(1e-100, 1e100)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A product's factors, multiplied as they are listed.
    pub(super) fn factor(&self, product: ProductKey) -> f64 {
        let own = |(factor, it): &(f64, Matched)| {
            if it.products.contains(product) { *factor } else { 1.0 }
        };
        Self::bounded(self.0.iter().map(own).product())
    }

    /// The factor of each of `count` products.
    pub fn column(&self, count: usize) -> Column {
        let mut factors = vec![1.0; count];
        for (factor, matched) in &self.0 {
            matched.products.iter().for_each(|product| factors[product as usize] *= factor);
        }
        Column::new(factors.into_iter().map(Self::bounded).collect())
    }

    /// Tells these very boosts from all others that exist.
    pub fn identity(&self) -> impl Hash + Eq + use<> {
        let of =
            |(factor, it): &(f64, Matched)| (factor.to_bits(), Arc::as_ptr(&it.products) as usize);
        self.0.iter().map(of).collect::<Vec<_>>()
    }
}

impl Cap {
    pub fn group(&self, product: ProductKey) -> Option<u64> {
        self.groups.get(product as usize).copied().filter(|&group| group != 0)
    }
}
