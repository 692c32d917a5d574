//! The manual's rules, position by position, and random ones to try them on.

use std::{collections::BTreeMap, sync::Arc};

use rand::{Rng, RngExt, seq::IndexedRandom};
use scoring::*;
use serde_json::{Value, json};

use super::Shop;

pub const BRANDS: [&str; 4] = ["Acme", "Acme", "Bolt", "코코"];
pub const CATEGORIES: [&str; 4] = ["Shoes", "Shoes > Boots", "Bags", "Sale"];
const COLOURS: [&str; 3] = ["red", "blue", "42"];

#[derive(Debug, Clone, Default)]
pub struct Details {
    pub brand: Option<&'static str>,
    pub categories: Vec<&'static str>,
    pub price: Option<f64>,
    pub released: Option<Day>,
    pub margin: Option<f64>,
    pub colours: Vec<&'static str>,
}

fn maybe<T>(rng: &mut impl Rng, chance: f64, make: impl FnOnce(&mut dyn Rng) -> T) -> Option<T> {
    rng.random_bool(chance).then(|| make(rng))
}

fn some_of(rng: &mut impl Rng, all: &[&'static str], least: usize) -> Vec<&'static str> {
    let count = rng.random_range(least..3);
    all.sample(rng, count).copied().collect()
}

impl Details {
    pub fn random(rng: &mut impl Rng, today: Day) -> Self {
        Self {
            brand: maybe(rng, 0.9, |rng| *BRANDS.choose(rng).unwrap()),
            categories: some_of(rng, &CATEGORIES, 0),
            price: maybe(rng, 0.8, |rng| f64::from(rng.random_range(0..6) * 10)),
            released: maybe(rng, 0.8, |rng| today - rng.random_range(-2..12)),
            margin: maybe(rng, 0.7, |rng| f64::from(rng.random_range(-1..5)) / 10.0),
            colours: some_of(rng, &COLOURS, 0),
        }
    }

    fn is_in(&self, path: &str) -> bool {
        self.categories.iter().any(|own| *own == path || own.starts_with(&format!("{path} > ")))
    }
}

/// Of products below `size`, and a few that do not exist.
pub fn random_condition(rng: &mut impl Rng, size: u32) -> Condition {
    let mut json = json!({});
    for _ in 0..rng.random_range(1..3) {
        let low = rng.random_range(0..5);
        match rng.random_range(0..9) {
            0 => json["product_id"] = (0..3).map(|_| rng.random_range(0..size + 2)).collect(),
            1 | 2 => json["brand"] = json!(some_of(rng, &BRANDS, 1)),
            3 => json["category"] = json!(some_of(rng, &CATEGORIES, 1)),
            4 => {
                json["price"] = [
                    json!({"min": 10 * low}),
                    json!({"max": 10 * low}),
                    json!({"min": 10, "max": 30}),
                ][low % 3]
                    .clone()
            }
            5 => json["released_within_days"] = json!(2 * low),
            6 => json["in_catalog"] = json!(low == 0),
            7 => json["attributes"]["margin"] = json!({"min": low as f64 / 10.0}),
            _ => json["attributes"]["colour"] = json!(some_of(rng, &COLOURS, 1)),
        }
    }
    serde_json::from_value(json).unwrap()
}

/// Some start or end within two hours of `now`.
pub fn random_rules(rng: &mut impl Rng, size: u32, now: WallTime) -> Vec<Rule> {
    let rule = |_| {
        let (condition, last) = (random_condition(rng, size), *[3, 12, 100].choose(rng).unwrap());
        let position = rng.random_range(1..=last);
        let mut json: Value = match rng.random_range(0..10) {
            0..=2 => {
                json!({"type": "pin", "position": position, "product_id": rng.random_range(0..size + 2)})
            }
            3 | 4 => json!({"type": "pin", "position": position, "where": condition}),
            5 | 6 => {
                json!({"type": "boost", "factor": ([0.01, 0.5, 1.5, 2.0, 100.0].choose(rng)), "where": condition})
            }
            7 => json!({"type": "exclude", "where": condition}),
            _ => {
                let by =
                    ["brand", "category", "attributes.colour", "attributes.margin"].choose(rng);
                json!({"type": "cap", "by": by, "most": rng.random_range(1..4), "within": position})
            }
        };
        let edge = WallTime(now.0 + 3600 * rng.random_range(-2..3));
        match rng.random_range(0..10) {
            0 | 1 => json["from"] = json!(edge),
            2 | 3 => json["until"] = json!(edge),
            4 => json["on"] = json!({"category": "Shoes"}),
            5 => json["on"] = json!({"gender": "female"}),
            _ => {}
        }
        serde_json::from_value(json).unwrap()
    };
    (0..10).map(rule).collect()
}

pub fn random_filter(rng: &mut impl Rng, size: u32) -> Filter {
    let conditions = (0..rng.random_range(0..2)).map(|_| random_condition(rng, size)).collect();
    let mut bound = || maybe(rng, 0.6, |rng| f64::from(rng.random_range(-1..12) * 5));
    let range = Range { min: bound(), max: bound() };
    Filter {
        conditions,
        price: range.min.or(range.max).map(|_| range),
        exclude: (0..3).map(|_| rng.random_range(0..size + 2).to_string()).collect(),
    }
}

impl Shop {
    fn parent(&self, product: ProductKey) -> ProductKey {
        *self.parents.get(&product).unwrap_or(&product)
    }

    fn shown(&self, product: ProductKey) -> Details {
        self.details.get(&product).cloned().unwrap_or_default()
    }

    fn named(&self, id: &str) -> Option<ProductKey> {
        self.key(id).map(|key| self.parent(key))
    }

    fn meets(&self, product: ProductKey, condition: &Condition, today: Day) -> bool {
        let shown = self.shown(product);
        let any = |texts: &Option<Texts>, test: &dyn Fn(&str) -> bool| {
            texts.as_ref().is_none_or(|texts| texts.0.iter().any(|text| test(text)))
        };
        let within = |range: Range, value: Option<f64>| {
            value.is_some_and(|it| it >= range.min.unwrap_or(it) && it <= range.max.unwrap_or(it))
        };
        let is_listed =
            self.details.contains_key(&product) || self.parents.values().any(|&it| it == product);
        self.parent(product) == product
            && any(&condition.product_id, &|id| self.named(id) == Some(product))
            && any(&condition.brand, &|brand| shown.brand == Some(brand))
            && any(&condition.category, &|path| shown.is_in(path))
            && condition.price.is_none_or(|range| within(range, shown.price))
            && condition.in_catalog.is_none_or(|wanted| wanted == is_listed)
            && condition.released_within_days.is_none_or(|days| {
                shown.released.is_some_and(|day| day <= today && day + days.into() >= today)
            })
            && condition.attributes.values().all(|wanted| match wanted {
                Wanted::Between(range) => within(*range, shown.margin),
                Wanted::OneOf(texts) => shown.colours.iter().any(|colour| texts.contains(colour)),
            })
    }

    fn group(&self, product: ProductKey, by: &str) -> Option<String> {
        let shown = self.shown(product);
        match by {
            "brand" => shown.brand.map(str::to_owned),
            "category" => shown.categories.first().map(|&it| it.to_owned()),
            "attributes.colour" => shown.colours.first().map(|&it| it.to_owned()),
            _ => shown.margin.map(|margin| margin.to_string()),
        }
    }

    pub fn in_category(&self, path: &str) -> Vec<ProductKey> {
        (0..self.size).filter(|&it| self.parent(it) == it && self.shown(it).is_in(path)).collect()
    }

    /// Each product with its score, and whether it is pinned. The events must be its audience's.
    pub fn naive_ruled(&self, spec: &BoardSpec) -> Vec<(Entry, bool)> {
        let (today, Segment { category, audience }) = (spec.at.day(), &spec.segment);
        let is_in_force = |rule: &&Rule| {
            rule.from.unwrap_or(spec.at) <= spec.at
                && rule.until.is_none_or(|until| spec.at < until)
                && [&None, category].contains(&&rule.on.category)
                && [None, audience.gender].contains(&rule.on.gender)
        };
        let of_kind =
            |kind| spec.formula.rules.iter().filter(is_in_force).filter(move |it| it.kind == kind);
        let matches =
            |rule: &Rule, product| self.meets(product, rule.condition.as_ref().unwrap(), today);
        let is_allowed = |&product: &ProductKey| {
            self.parent(product) == product
                && !self.excluded.contains(&product)
                && category.as_ref().is_none_or(|path| self.shown(product).is_in(path))
                && !of_kind(RuleType::Exclude).any(|rule| matches(rule, product))
                && spec.filter.conditions.iter().all(|it| self.meets(product, it, today))
                && self.meets(
                    product,
                    &Condition { price: spec.filter.price, ..Condition::default() },
                    today,
                )
                && !spec.filter.exclude.iter().any(|id| self.named(id) == Some(product))
        };
        let factor = |product| {
            of_kind(RuleType::Boost)
                .filter(|rule| matches(rule, product))
                .map(|it| it.factor.unwrap())
                .product()
        };
        let mut scored = self.naive_order(&spec.formula, spec.moment, factor);
        scored.retain(|entry| is_allowed(&entry.product));

        let mut pins: Vec<&Rule> = of_kind(RuleType::Pin).collect();
        pins.sort_by_key(|pin| pin.position);
        let mut reserved = BTreeMap::new();
        pins.retain(|pin| {
            let Some(id) = &pin.product_id else { return true };
            let free = self.named(id).filter(|it| is_allowed(it) && !reserved.contains_key(it));
            free.inspect(|&product| _ = reserved.insert(product, pin.position)).is_some()
        });
        let mut board: Vec<(ProductKey, bool)> = Vec::new();
        loop {
            let position = Some(board.len() as u16 + 1);
            let is_free = |product: &ProductKey| {
                !reserved.contains_key(product) && board.iter().all(|it| it.0 != *product)
            };
            let remaining: Vec<ProductKey> =
                scored.iter().map(|it| it.product).filter(is_free).collect();
            if pins.first().is_some_and(|pin| pin.position <= position || remaining.is_empty()) {
                let pin = pins.remove(0);
                let newest = || {
                    let unscored = (0..self.size)
                        .filter(is_allowed)
                        .filter(is_free)
                        .filter(|&it| matches(pin, it));
                    unscored.max_by_key(|&it| (self.shown(it).released, it.to_string()))
                };
                let product = match &pin.product_id {
                    Some(id) => self.named(id),
                    None => remaining.iter().copied().find(|&it| matches(pin, it)).or_else(newest),
                };
                board.extend(product.map(|product| (product, true)));
                continue;
            }
            let breaks = |product, cap: &Rule| {
                let group = |product| self.group(product, cap.by.as_deref().unwrap());
                let early = reserved
                    .iter()
                    .filter(|(_, at)| **at <= cap.within)
                    .map(|(&product, _)| product);
                let placed = board.iter().map(|it| it.0).filter(|it| !reserved.contains_key(it));
                let alike = early.chain(placed).filter(|&other| group(other) == group(product));
                position <= cap.within
                    && group(product).is_some()
                    && alike.count() >= cap.most.unwrap().into()
            };
            let fits =
                |&&product: &&ProductKey| !of_kind(RuleType::Cap).any(|cap| breaks(product, cap));
            let Some(&best) = remaining.iter().find(fits).or(remaining.first()) else { break };
            board.push((best, false));
        }
        let score =
            |product| scored.iter().find(|it| it.product == product).map_or(0.0, |it| it.score);
        board
            .into_iter()
            .map(|(product, is_pinned)| (Entry { product, score: score(product) }, is_pinned))
            .collect()
    }
}

impl Facts for Shop {
    fn key(&self, id: &str) -> Option<ProductKey> {
        id.parse().ok().filter(|&key| key < self.size)
    }

    fn matching(&self, conditions: &[&Condition], today: Day) -> Vec<Arc<ProductSet>> {
        let set = |condition: &&Condition| {
            (0..self.size).filter(|&it| self.meets(it, condition, today)).collect()
        };
        conditions.iter().map(set).map(Arc::new).collect()
    }

    fn groups(&self, by: Grouping<&str>) -> Arc<Vec<u64>> {
        let by = if matches!(by, Grouping::Attribute(_)) {
            format!("attributes.{}", by.noun())
        } else {
            by.noun().to_owned()
        };
        let groups: Vec<_> = (0..self.size).map(|product| self.group(product, &by)).collect();
        let number = |group: &Option<String>| {
            group
                .as_ref()
                .map_or(0, |_| 1 + groups.iter().position(|it| it == group).unwrap() as u64)
        };
        Arc::new(groups.iter().map(number).collect())
    }

    fn prices(&self) -> Arc<Vec<u64>> {
        let price = |product| self.shown(product).price.filter(|_| self.parent(product) == product);
        Arc::new((0..self.size).map(|product| price(product).map_or(0, price_code)).collect())
    }

    fn releases(&self) -> Arc<Vec<Option<WallTime>>> {
        Arc::new(
            (0..self.size)
                .map(|product| self.shown(product).released.map(WallTime::from))
                .collect(),
        )
    }
}
