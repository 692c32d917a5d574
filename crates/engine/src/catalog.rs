//! Products as of one snapshot: ids, details, prices, categories and who is off the boards.

mod ids;
mod patch;

use std::{collections::BTreeSet, sync::Arc};

use parking_lot::RwLock;
use rayon::prelude::*;
use scoring::{ProductKey, ProductSet, Products};

pub use self::{ids::*, patch::*};
use crate::{error::Result, work::new_stamp};

/// Records are shared between snapshots in pages of this many.
const PAGE: usize = 256;
type Page = Vec<Box<[u8]>>;

/// Cheap to clone; a change copies only what it touches.
#[derive(Debug, Clone)]
pub struct Catalog {
    /// Shared by all snapshots and only ever appended to, so it may know newer products.
    ids: Arc<RwLock<IdTable>>,
    /// Keys, ascending by the bytes of their ids.
    by_id: Arc<Vec<ProductKey>>,
    products: Products,
    /// Encoded [`ProductPatch`]es; empty for a product without details.
    records: Arc<Vec<Arc<Page>>>,
    category_names: Arc<IdTable>,
    /// One more than each product's key in `category_names`, or 0.
    categories: Arc<Vec<u32>>,
    hidden: Arc<BTreeSet<ProductKey>>,
    pub(crate) stamps: Stamps,
}

/// Each changes whenever its part of the catalog does.
#[derive(Debug, Clone, Copy, Default, Hash)]
pub(crate) struct Stamps {
    pub prices: u64,
    pub categories: u64,
    pub excluded: u64,
}

impl Catalog {
    pub(crate) fn new(ids: Arc<RwLock<IdTable>>) -> Self {
        Self {
            ids,
            by_id: Arc::default(),
            products: Products::default(),
            records: Arc::default(),
            category_names: Arc::default(),
            categories: Arc::default(),
            hidden: Arc::default(),
            stamps: Stamps::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub fn id(&self, product: ProductKey) -> String {
        self.with_ids(|ids| ids.id(product).to_owned())
    }

    pub fn key(&self, id: &str) -> Option<ProductKey> {
        self.with_ids(|ids| ids.key(id)).filter(|&key| (key as usize) < self.len())
    }

    /// Lends the ids. New products wait meanwhile, so keep `read` to a few milliseconds.
    pub fn with_ids<T>(&self, read: impl FnOnce(&IdTable) -> T) -> T {
        read(&self.ids.read_recursive())
    }

    pub fn details(&self, product: ProductKey) -> ProductPatch<&str> {
        let page = self.records.get(product as usize / PAGE);
        let record = page.map_or(&[][..], |page| &page[product as usize % PAGE]);
        postcard::from_bytes(record).unwrap_or_default()
    }

    /// What scoring needs.
    pub fn products(&self) -> &Products {
        &self.products
    }

    /// Whether the product is hidden or unavailable.
    pub fn is_excluded(&self, product: ProductKey) -> bool {
        self.products.excluded.contains(product)
    }

    pub(crate) fn is_changed_by(&self, product: ProductKey, patch: ProductPatch<&str>) -> bool {
        let shown = |details: ProductPatch<_>| ProductPatch {
            available: details.available.or(Some(true)),
            ..details
        };
        shown(patch.applied_to(self.details(product))) != shown(self.details(product))
    }

    /// Each category in use with its number of products, largest first.
    pub fn categories(&self) -> Vec<(&str, usize)> {
        let mut sizes = vec![0; self.category_names.len() + 1];
        self.categories.iter().for_each(|&category| sizes[category as usize] += 1);
        let mut named: Vec<_> = self
            .category_names
            .iter()
            .zip(sizes[1..].iter().copied())
            .filter(|named| named.1 > 0)
            .collect();
        named.sort_by_key(|&(name, size)| (std::cmp::Reverse(size), name));
        named
    }

    /// The products of a category, in key order.
    pub fn in_category(&self, name: &str) -> Vec<ProductKey> {
        let Some(wanted) = self.category_names.key(name) else { return Vec::new() };
        (0..)
            .zip(self.categories.iter())
            .filter(|row| *row.1 == wanted + 1)
            .map(|row| row.0)
            .collect()
    }

    /// Takes in the products that were added to the shared ids, up to `count` in all.
    pub(crate) fn grow(&mut self, count: usize) {
        if count <= self.len() {
            return;
        }
        let ids = self.ids.read_recursive();
        let mut added: Vec<(&str, ProductKey)> =
            (self.len() as u32..count as u32).map(|key| (ids.id(key), key)).collect();
        added.par_sort_unstable();
        let mut by_id = Vec::with_capacity(count);
        let mut rest = &self.by_id[..];
        for (id, key) in added {
            let (before, after) = rest.split_at(rest.partition_point(|&other| ids.id(other) < id));
            by_id.extend_from_slice(before);
            by_id.push(key);
            rest = after;
        }
        by_id.extend_from_slice(rest);
        let mut id_order = vec![0; count];
        (0..).zip(&by_id).for_each(|(place, &key)| id_order[key as usize] = place);
        (self.by_id, self.products.id_order) = (Arc::new(by_id), Arc::new(id_order));
    }

    /// Forgets every detail and who is hidden, ready for all of that to be applied afresh.
    pub(crate) fn clear_details(&mut self) {
        let products = Products { id_order: self.products.id_order.clone(), ..Products::default() };
        let stamps = Stamps { prices: new_stamp(), categories: new_stamp(), excluded: new_stamp() };
        *self = Self { by_id: self.by_id.clone(), products, stamps, ..Self::new(self.ids.clone()) };
    }

    /// Applies stored patches. Returns the products whose score or segment may have changed.
    pub(crate) fn patch(&mut self, encoded: &[u8]) -> Result<Vec<ProductKey>> {
        let (mut changed, mut record, count) = (Vec::new(), Vec::new(), self.len());
        Arc::make_mut(&mut self.records)
            .resize(count.div_ceil(PAGE), Arc::new(vec![Box::default(); PAGE]));
        for (product, patch) in read_patches(encoded)? {
            let at = product as usize;
            let old = self.details(product);
            let new = patch.clone().applied_to(old.clone());
            let (repriced, moved) = (new.price != old.price, new.category != old.category);
            let restocked = new.available.unwrap_or(true) != old.available.unwrap_or(true);
            record.clear();
            record = postcard::to_extend(&new, record).expect("a vector takes any length");
            Arc::make_mut(&mut Arc::make_mut(&mut self.records)[at / PAGE])[at % PAGE] =
                record[..].into();

            if repriced {
                let prices = Arc::make_mut(&mut self.products.prices);
                prices.resize(count, f64::NAN);
                (prices[at], self.stamps.prices) = (patch.price.unwrap_or(f64::NAN), new_stamp());
            }
            if moved {
                let category = patch.category.filter(|name| !name.is_empty()).map_or(0, |name| {
                    let known = self.category_names.key(name);
                    1 + known
                        .unwrap_or_else(|| Arc::make_mut(&mut self.category_names).intern(name))
                });
                let categories = Arc::make_mut(&mut self.categories);
                categories.resize(count, 0);
                (categories[at], self.stamps.categories) = (category, new_stamp());
            }
            if restocked {
                self.judge(product);
            }
            if repriced || moved || restocked {
                changed.push(product);
            }
        }
        Ok(changed)
    }

    /// Hides these products and no others. Returns those for which that is a change.
    pub(crate) fn hide<'a>(&mut self, ids: impl Iterator<Item = &'a str>) -> Vec<ProductKey> {
        let hidden: BTreeSet<ProductKey> = ids.filter_map(|id| self.key(id)).collect();
        let changed: Vec<ProductKey> = hidden.symmetric_difference(&self.hidden).copied().collect();
        self.hidden = Arc::new(hidden);
        changed.iter().for_each(|&product| self.judge(product));
        changed
    }

    /// Excludes a product while it is hidden or unavailable.
    fn judge(&mut self, product: ProductKey) {
        let is_out =
            self.hidden.contains(&product) || self.details(product).available == Some(false);
        ProductSet::set(Arc::make_mut(&mut self.products.excluded), product, is_out);
        self.stamps.excluded = new_stamp();
    }
}
