//! Products as of one snapshot: ids, details, prices, categories and who is off the boards.

mod categories;
mod conditions;
mod facts;
mod families;
mod fields;
mod ids;
mod patch;
mod search;
mod values;

use std::{collections::BTreeSet, sync::Arc};

use parking_lot::RwLock;
use rayon::prelude::*;
use scoring::{ProductKey, ProductSet, Products};
use store::catalog::{Level, Row};

use self::{categories::Categories, facts::Answers};
pub use self::{ids::*, patch::*, values::*};
use crate::{clock::Zone, error::Result, work::new_stamp};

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
    categories: Categories,
    /// The parent that each product names, or its own key. Those past the end name none.
    named_parents: Arc<Vec<ProductKey>>,
    hidden: Arc<BTreeSet<ProductKey>>,
    /// Those that a catalog file or the API has named.
    listed: Arc<ProductSet>,
    pub(crate) stamps: Stamps,
    /// For each page, a stamp that changes with anything that its products show.
    edits: Arc<Vec<u64>>,
    /// The newest of those.
    pub(crate) last_edit: u64,
    /// Release times are read in it.
    zone: Zone,
    /// Shared with the snapshots before and after.
    answers: Arc<Answers>,
}

/// Each changes whenever its part of the catalog does.
#[derive(Debug, Clone, Copy, Default, Hash)]
pub(crate) struct Stamps {
    pub prices: u64,
    pub categories: u64,
    pub excluded: u64,
    pub families: u64,
}

/// What some patches have changed so far.
#[derive(Default)]
pub(crate) struct Changed {
    /// Those whose score or segment may differ.
    products: Vec<ProductKey>,
    /// Those that have a family, or are about to, whose standing is then worked out together.
    relatives: Vec<ProductKey>,
    is_regrouped: bool,
}

impl Catalog {
    pub(crate) fn new(ids: Arc<RwLock<IdTable>>) -> Self {
        Self {
            ids,
            by_id: Arc::default(),
            products: Products::default(),
            records: Arc::default(),
            categories: Categories::default(),
            named_parents: Arc::default(),
            hidden: Arc::default(),
            listed: Arc::default(),
            stamps: Stamps::default(),
            edits: Arc::default(),
            last_edit: new_stamp(),
            zone: Zone::default(),
            answers: Arc::default(),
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

    /// What has been said of this very product. Shoppers see [`Self::shown`].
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

    pub(crate) fn use_zone(&mut self, zone: &Zone) {
        if zone.name() != self.zone.name() {
            (self.zone, self.answers) = (zone.clone(), Arc::default());
        }
    }

    fn note_edit(&mut self, product: ProductKey) {
        let (page, edits) = (product as usize / PAGE, Arc::make_mut(&mut self.edits));
        edits.resize(edits.len().max(page + 1), 0);
        self.last_edit = new_stamp();
        edits[page] = self.last_edit;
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
        let [prices, categories, excluded, families] = [(); 4].map(|()| new_stamp());
        let stamps = Stamps { prices, categories, excluded, families };
        *self = Self { by_id: self.by_id.clone(), products, stamps, ..Self::new(self.ids.clone()) };
    }

    /// Applies stored patches. [`Self::settle`] must follow.
    pub(crate) fn patch(&mut self, (layer, encoded): &Row, changed: &mut Changed) -> Result<()> {
        let mut record = Vec::new();
        let pages = self.len().div_ceil(PAGE);
        Arc::make_mut(&mut self.records).resize(pages, Arc::new(vec![Box::default(); PAGE]));
        for (product, patch) in read_patches(encoded)? {
            self.note_edit(product);
            self.note_edit(self.parent(product));
            if layer.level == Level::Sets && !self.listed.contains(product) {
                Arc::make_mut(&mut self.listed).set(product, true);
            }
            let at = product as usize;
            let page = &mut Arc::make_mut(&mut self.records)[at / PAGE];
            let before = std::mem::take(&mut Arc::make_mut(page)[at % PAGE]);
            let old: ProductPatch<&str> = postcard::from_bytes(&before).unwrap_or_default();
            let old_standing = (old.price, old.categories, old.available, old.parent_id);
            let new = patch.applied_to(old);
            record.clear();
            record = postcard::to_extend(&new, record).expect("a vector takes any length");
            Arc::make_mut(page)[at % PAGE] = record[..].into();
            if old_standing == (new.price, new.categories, new.available, new.parent_id) {
                continue;
            }
            if old_standing.3 != new.parent_id {
                self.name_parent(product, new.parent_id);
                changed.is_regrouped = true;
            }
            if new.parent_id.is_some() || self.has_family(product) {
                changed.relatives.push(product);
            } else if self.place(product, new.price, new.categories, new.available != Some(false)) {
                changed.products.push(product);
            }
        }
        Ok(())
    }

    /// Hides these products and no others. [`Self::settle`] must follow.
    pub(crate) fn hide<'a>(&mut self, ids: impl Iterator<Item = &'a str>, changed: &mut Changed) {
        let hidden: BTreeSet<ProductKey> = ids.filter_map(|id| self.key(id)).collect();
        for &product in hidden.symmetric_difference(&self.hidden) {
            changed.is_regrouped |= self.parent(product) != product;
            changed.products.push(product);
            changed.relatives.push(product);
        }
        self.hidden = Arc::new(hidden);
    }

    /// Sets what boards know of a product. Returns whether that is a change.
    fn place(
        &mut self,
        product: ProductKey,
        price: Option<f64>,
        categories: Option<&str>,
        is_available: bool,
    ) -> bool {
        let (at, count, price) = (product as usize, self.len(), price.unwrap_or(f64::NAN));
        let is_repriced =
            self.products.prices.get(at).unwrap_or(&f64::NAN).to_bits() != price.to_bits();
        if is_repriced {
            let prices = Arc::make_mut(&mut self.products.prices);
            prices.resize(count, f64::NAN);
            (prices[at], self.stamps.prices) = (price, new_stamp());
        }
        let is_moved = self.categories.set(product, categories);
        if is_moved {
            self.stamps.categories = new_stamp();
        }
        let is_out = !is_available || self.hidden.contains(&product);
        let is_restocked = is_out != self.is_excluded(product);
        if is_restocked {
            Arc::make_mut(&mut self.products.excluded).set(product, is_out);
            self.stamps.excluded = new_stamp();
        }
        is_repriced || is_moved || is_restocked
    }
}
