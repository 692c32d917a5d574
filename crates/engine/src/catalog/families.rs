//! Parents and their variants: what each takes from the other.

use std::sync::Arc;

use scoring::{Families, ProductKey};

use super::{Catalog, Changed, ProductPatch};
use crate::work::new_stamp;

impl Catalog {
    /// The product that is ranked in this one's place: its parent, or itself.
    pub fn parent(&self, product: ProductKey) -> ProductKey {
        self.products.families.parent(product)
    }

    /// In the order of their ids.
    pub fn variants(&self, parent: ProductKey) -> &[ProductKey] {
        self.products.families.variants(parent)
    }

    /// The details that a shopper sees. Where a parent has none of its own, it shows its first
    /// available variant's, and its lowest available price.
    pub fn shown(&self, product: ProductKey) -> ProductPatch<&str> {
        let own = self.details(product);
        let variants = self.variants(product).iter().filter(|it| !self.hidden.contains(it));
        let mut variants: Vec<_> = variants.map(|&variant| self.details(variant)).collect();
        let is_available = |variant: &ProductPatch<_>| variant.available != Some(false);
        if variants.iter().any(is_available) {
            variants.retain(is_available);
        }
        let price = variants.iter().filter_map(|variant| variant.price).reduce(f64::min);
        match variants.into_iter().next() {
            Some(first) => own.over(ProductPatch { price, parent_id: None, ..first }),
            None => own,
        }
    }

    pub(super) fn has_family(&self, product: ProductKey) -> bool {
        self.parent(product) != product || !self.variants(product).is_empty()
    }

    pub(super) fn name_parent(&mut self, product: ProductKey, parent_id: Option<&str>) {
        let (parent, count) = (parent_id.and_then(|id| self.key(id)), self.len() as ProductKey);
        let named = Arc::make_mut(&mut self.named_parents);
        named.extend(named.len() as ProductKey..count);
        named[product as usize] = parent.unwrap_or(product);
    }

    /// Finishes some changes. Returns the products whose score or segment may differ.
    pub(crate) fn settle(&mut self, changed: Changed) -> Vec<ProductKey> {
        let Changed { mut products, mut relatives, is_regrouped } = changed;
        if is_regrouped {
            let mut families = Families::new(&self.named_parents, &self.by_id);
            families.hidden = self.hidden.iter().copied().collect();
            for product in 0..self.len() as ProductKey {
                let (before, now) = (self.parent(product), families.parent(product));
                if before != now {
                    products.extend([product, before]);
                    relatives.extend([product, before]);
                }
            }
            (self.products.families, self.stamps.families) = (Arc::new(families), new_stamp());
        }
        relatives.iter_mut().for_each(|product| *product = self.parent(*product));
        relatives.sort_unstable();
        relatives.dedup();
        products.iter().chain(&relatives).for_each(|&product| self.note_edit(product));
        let reading =
            Self { products: Default::default(), categories: Default::default(), ..self.clone() };
        let families = self.products.families.clone();
        for parent in relatives {
            let own = reading.details(parent);
            let variants: Vec<_> =
                families.variants(parent).iter().map(|&it| (it, reading.details(it))).collect();
            let details = || variants.iter().map(|(_, details)| details);
            let price = own.price.or_else(|| details().filter_map(|it| it.price).reduce(f64::min));
            let categories = own.categories.or_else(|| details().find_map(|it| it.categories));
            let is_available = own.available.unwrap_or_else(|| {
                variants.is_empty() || details().any(|it| it.available != Some(false))
            });
            let mut is_changed = self.place(parent, price, categories, is_available);
            for (variant, details) in &variants {
                is_changed |= self.place(*variant, details.price.or(own.price), None, true);
            }
            products.extend(is_changed.then_some(parent));
        }
        products
    }
}
