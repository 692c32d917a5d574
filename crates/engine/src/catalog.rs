//! Products as of one snapshot: ids, details, prices, categories and who is off the boards.

mod ids;

use std::{collections::BTreeSet, sync::Arc};

use parking_lot::RwLock;
use rayon::prelude::*;
use scoring::{ProductKey, Products};
use serde::{Deserialize, Serialize};
use store::codec;

pub use self::ids::*;
use crate::{
    error::{Error, Result},
    work::new_stamp,
};

/// Records are shared between snapshots in pages of this many.
const PAGE: usize = 256;
type Page = Vec<Box<[u8]>>;

/// A product's details. As a patch, `None` leaves a field alone and empty text clears it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ProductPatch<Text = String> {
    pub name: Option<Text>,
    pub brand: Option<Text>,
    pub category: Option<Text>,
    pub price: Option<f64>,
    pub image_url: Option<Text>,
    pub available: Option<bool>,
}

impl<Text> ProductPatch<Text> {
    /// This patch, with `older` showing through where it says nothing.
    pub fn over(self, older: Self) -> Self {
        Self {
            name: self.name.or(older.name),
            brand: self.brand.or(older.brand),
            category: self.category.or(older.category),
            price: self.price.or(older.price),
            image_url: self.image_url.or(older.image_url),
            available: self.available.or(older.available),
        }
    }
}

/// Patches as the rows that hold them. Both databases limit a row to 1 GB.
pub(crate) fn patch_rows(patches: &[(ProductKey, impl Serialize)]) -> Vec<Vec<u8>> {
    patches.chunks(10_000).map(codec::encode).collect()
}

impl ProductPatch {
    /// The longest name, brand, category or image address, in bytes.
    pub const MAX_TEXT_BYTES: usize = 2048;

    pub fn validate(&self) -> Result<()> {
        let texts = [
            ("name", &self.name),
            ("brand", &self.brand),
            ("category", &self.category),
            ("image_url", &self.image_url),
        ];
        for (field, text) in texts {
            if text.as_ref().is_some_and(|text| text.len() > Self::MAX_TEXT_BYTES) {
                return Err(Error::invalid(
                    field,
                    format!("is longer than {} bytes", Self::MAX_TEXT_BYTES),
                ));
            }
        }
        match self.price {
            Some(price) if !(0.0..=1e12).contains(&price) => {
                Err(Error::invalid("price", "must be from 0 to 1,000,000,000,000"))
            }
            _ => Ok(()),
        }
    }
}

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
    unavailable: Arc<BTreeSet<ProductKey>>,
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
            unavailable: Arc::default(),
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
        self.products.excluded.binary_search(&product).is_ok()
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

    /// Forgets every detail, ready for the patches to be applied afresh.
    pub(crate) fn clear_details(&mut self) {
        let products = Products { prices: Arc::default(), ..self.products.clone() };
        let stamps = Stamps { prices: new_stamp(), categories: new_stamp(), ..self.stamps };
        *self = Self { by_id: self.by_id.clone(), products, stamps, ..Self::new(self.ids.clone()) };
    }

    /// Applies stored patches. Returns the products whose score or segment may have changed.
    pub(crate) fn patch(&mut self, encoded: &[u8]) -> Result<Vec<ProductKey>> {
        let patches: Vec<(ProductKey, ProductPatch<&str>)> = codec::decode(encoded)?;
        let (mut changed, mut record, count) = (Vec::new(), Vec::new(), self.len());
        Arc::make_mut(&mut self.records)
            .resize(count.div_ceil(PAGE), Arc::new(vec![Box::default(); PAGE]));
        for (product, patch) in patches {
            let at = product as usize;
            let old = self.details(product);
            let mut new = patch.clone().over(old.clone());
            for text in [&mut new.name, &mut new.brand, &mut new.category, &mut new.image_url] {
                text.take_if(|text| text.is_empty());
            }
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
            if restocked && !Arc::make_mut(&mut self.unavailable).remove(&product) {
                Arc::make_mut(&mut self.unavailable).insert(product);
            }
            if repriced || moved || restocked {
                changed.push(product);
            }
        }
        Ok(changed)
    }

    /// Takes `hidden` and unavailable products off the boards. Returns those that came or went.
    pub(crate) fn exclude<'a>(&mut self, hidden: impl Iterator<Item = &'a str>) -> Vec<ProductKey> {
        let mut excluded: BTreeSet<ProductKey> = hidden.filter_map(|id| self.key(id)).collect();
        excluded.extend(self.unavailable.iter());
        let before: BTreeSet<ProductKey> = self.products.excluded.iter().copied().collect();
        let changed: Vec<ProductKey> = excluded.symmetric_difference(&before).copied().collect();
        if !changed.is_empty() {
            self.products.excluded = Arc::new(excluded.into_iter().collect());
            self.stamps.excluded = new_stamp();
        }
        changed
    }
}
