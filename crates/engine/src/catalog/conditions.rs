//! Whether a product meets a condition, and which group it is in, by what shoppers see of it.

use scoring::{
    Condition, Day, Facts, Grouping, PriceBand, ProductKey, ProductSet, WallTime, Wanted,
    bits_where,
};
use xxhash_rust::xxh3::xxh3_64;

use super::{Attribute, Catalog, ProductPatch};

/// A condition, ready to be tried on 32 products at a time. Only attributes need a product's
/// record, and only of those that meet the other parts.
pub(super) struct Test<'a> {
    catalog: &'a Catalog,
    condition: &'a Condition,
    parts: Vec<Box<dyn Fn(usize) -> u32 + Sync + 'a>>,
}

impl<'a> Test<'a> {
    pub fn new(catalog: &'a Catalog, condition: &'a Condition, today: Day) -> Self {
        let mut parts: Vec<Box<dyn Fn(usize) -> u32 + Sync>> = Vec::new();
        if let Some(ids) = &condition.product_id {
            let named: ProductSet =
                ids.0.iter().filter_map(|id| Some(catalog.parent(catalog.key(id)?))).collect();
            parts.push(Box::new(move |word| named.word(word)));
        }
        if let Some(brands) = &condition.brand {
            let groups = catalog.groups(Grouping::Brand);
            let wanted: Vec<u64> = brands.0.iter().map(|brand| group_of(brand)).collect();
            let of_brand = move |word, brand: u64| bits_of(&groups, word, |group| group == brand);
            parts.push(Box::new(move |word| {
                wanted.iter().fold(0, |bits, &brand| bits | of_brand(word, brand))
            }));
        }
        if let Some(range) = condition.price {
            let (band, prices) = (PriceBand(range), catalog.prices());
            parts.push(Box::new(move |word| band.word(&prices, word)));
        }
        if let Some(days) = condition.released_within_days {
            let (releases, recent) = (catalog.releases(), today - days.into()..=today);
            let is_recent =
                move |time: Option<WallTime>| time.is_some_and(|it| recent.contains(&it.day()));
            parts.push(Box::new(move |word| bits_of(&releases, word, &is_recent)));
        }
        if let Some(paths) = &condition.category {
            let is_in = catalog.category_test(|path| paths.contains(path));
            parts.push(Box::new(move |word| keeping(u32::MAX, word, &is_in)));
        }
        Self { catalog, condition, parts }
    }

    /// A bit for each of the `word`-th 32 products that meets it.
    pub fn word(&self, word: usize) -> u32 {
        let (catalog, Condition { in_catalog, attributes, .. }) = (self.catalog, self.condition);
        let bits = self
            .parts
            .iter()
            .fold(u32::MAX, |bits, part| if bits == 0 { 0 } else { bits & part(word) });
        // No other part lets a variant pass.
        if in_catalog.is_none() && attributes.is_empty() && !self.parts.is_empty() {
            return bits;
        }
        let has_attributes = |shown: ProductPatch<&str>| {
            attributes
                .iter()
                .all(|(name, wanted)| shown.attribute(name).is_some_and(|it| it.meets(wanted)))
        };
        keeping(bits, word, |product| {
            catalog.is_ranked(product)
                && in_catalog.is_none_or(|wanted| wanted == catalog.is_listed(product))
                && (attributes.is_empty() || has_attributes(catalog.shown(product)))
        })
    }
}

/// A bit for each of the `word`-th 32 values that passes.
#[inline(always)]
fn bits_of<Value: Copy>(values: &[Value], word: usize, test: impl Fn(Value) -> bool) -> u32 {
    values.as_chunks().0.get(word).map_or(0, |values| bits_where(values, test))
}

/// Those of `bits` whose products pass.
fn keeping(bits: u32, word: usize, test: impl Fn(ProductKey) -> bool) -> u32 {
    let passes = |&at: &u32| bits >> at & 1 == 1 && test(32 * word as ProductKey + at);
    (0..32).filter(passes).fold(0, |bits, at| bits | 1 << at)
}

fn group_of(text: &str) -> u64 {
    xxh3_64(text.as_bytes()).max(1)
}

impl Catalog {
    /// Whether a catalog file or the API has named the product or one of its variants.
    pub fn is_listed(&self, product: ProductKey) -> bool {
        self.variants(product).iter().chain([&product]).any(|&member| self.listed.contains(member))
    }

    /// Of several categories or texts, the first counts.
    pub(super) fn group(&self, product: ProductKey, by: Grouping<&str>) -> u64 {
        let shown = self.shown(product);
        let group = match by {
            Grouping::Brand => shown.brand.map(group_of),
            Grouping::Category => shown.category_paths().next().map(group_of),
            Grouping::Attribute(name) => {
                shown.attribute(name).and_then(|it| Some(group_of(it.texts().first()?)))
            }
        };
        group.unwrap_or(0)
    }

    pub(super) fn release(&self, product: ProductKey) -> Option<WallTime> {
        let text = self.shown(product).released_at?;
        let instant = text.parse().map(|time| self.zone.wall_time(time));
        instant.or_else(|_| text.parse().map(WallTime::from_datetime)).ok()
    }
}

impl<'a> ProductPatch<&'a str> {
    pub(super) fn attribute(&self, name: &str) -> Option<&Attribute<&'a str>> {
        self.attributes.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }
}

impl Attribute<&str> {
    fn meets(&self, wanted: &Wanted) -> bool {
        match self {
            Self::Removed => false,
            Self::Number(number) => wanted.takes_number(*number),
            Self::Text(text) => wanted.takes_text(text),
            Self::Texts(texts) => texts.iter().any(|text| wanted.takes_text(text)),
        }
    }

    pub(super) fn texts(&self) -> Vec<String> {
        match self {
            Self::Removed => Vec::new(),
            Self::Number(number) => vec![number.to_string()],
            Self::Text(text) => vec![(*text).to_owned()],
            Self::Texts(texts) => texts.iter().map(|&text| text.to_owned()).collect(),
        }
    }
}
