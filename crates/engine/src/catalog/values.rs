//! The catalog's own brands and attributes, for a person to choose from.

use std::collections::BTreeMap;

use foldhash::HashMap;
use scoring::ProductKey;

use super::{Attribute, Catalog};

/// The values of one field, each with its number of products, the commonest first.
pub type Values = Vec<(String, usize)>;

impl Catalog {
    /// The commonest `most` brands, or values of an attribute, that hold `search`.
    pub fn values(&self, attribute: Option<&str>, search: &str, most: usize) -> Values {
        let mut counts = HashMap::<String, usize>::default();
        for shown in self.ranked().map(|product| self.shown(product)) {
            let texts = match attribute {
                Some(name) => shown.attribute(name).map(Attribute::texts),
                None => shown.brand.map(|brand| vec![brand.to_owned()]),
            };
            texts.into_iter().flatten().for_each(|text| *counts.entry(text).or_default() += 1);
        }
        let search = search.trim().to_lowercase();
        let mut values: Values = counts.into_iter().collect();
        values.retain(|(value, _)| value.to_lowercase().contains(&search));
        values.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        values.truncate(most);
        values
    }

    /// The name of each attribute, and whether all of its values are numbers.
    pub fn attribute_names(&self) -> BTreeMap<&str, bool> {
        let mut names = BTreeMap::new();
        for (name, value) in self.ranked().flat_map(|product| self.shown(product).attributes) {
            *names.entry(name).or_insert(true) &= matches!(value, Attribute::Number(_));
        }
        names
    }

    fn ranked(&self) -> impl Iterator<Item = ProductKey> {
        (0..self.len() as ProductKey).filter(|&product| self.parent(product) == product)
    }
}
