//! The tree of categories. A product is in each of its paths, and in every level above them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use scoring::ProductKey;

use super::{Catalog, IdTable, LEVEL};

#[derive(Debug, Clone, Default)]
pub(super) struct Categories {
    /// Each list of paths that a product has had.
    lists: Arc<IdTable>,
    /// One more than each product's key in `lists`, or 0.
    of_product: Arc<Vec<u32>>,
}

impl Categories {
    /// Returns whether that is a change.
    pub fn set(&mut self, product: ProductKey, paths: Option<&str>) -> bool {
        let list = paths.map_or(0, |paths| {
            let known = self.lists.key(paths);
            1 + known.unwrap_or_else(|| Arc::make_mut(&mut self.lists).intern(paths))
        });
        let at = product as usize;
        let is_change = self.of_product.get(at).copied().unwrap_or(0) != list;
        if is_change {
            let all = Arc::make_mut(&mut self.of_product);
            all.resize(all.len().max(at + 1), 0);
            all[at] = list;
        }
        is_change
    }
}

/// Each of some paths, and every level above them.
fn levels(paths: &str) -> impl Iterator<Item = &str> {
    (paths.lines())
        .flat_map(|path| path.match_indices(LEVEL).map(|(at, _)| &path[..at]).chain([path]))
}

impl Catalog {
    /// Each category in use with its number of products, largest first. Variants do not count.
    pub fn categories(&self) -> Vec<(&str, usize)> {
        let Categories { lists, of_product } = &self.categories;
        let mut uses = vec![0; lists.len() + 1];
        of_product.iter().for_each(|&list| uses[list as usize] += 1);
        let mut sizes = BTreeMap::<&str, usize>::new();
        for (paths, &products) in lists.iter().zip(&uses[1..]).filter(|(_, uses)| **uses > 0) {
            for level in BTreeSet::from_iter(levels(paths)) {
                *sizes.entry(level).or_default() += products;
            }
        }
        let mut sizes = Vec::from_iter(sizes);
        sizes.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
        sizes
    }

    pub fn is_in_category(&self, product: ProductKey, path: &str) -> bool {
        let Categories { lists, of_product } = &self.categories;
        let list = of_product.get(product as usize).and_then(|list| list.checked_sub(1));
        list.is_some_and(|list| levels(lists.id(list)).any(|level| level == path))
    }

    /// The `most` largest categories whose paths hold `search`, and those above them, as a tree.
    pub fn category_tree(&self, search: &str, most: usize) -> Vec<(&str, usize)> {
        let (mut all, search) = (self.categories(), search.trim().to_lowercase());
        let found = all.iter().filter(|(path, _)| path.to_lowercase().contains(&search)).take(most);
        let shown: BTreeSet<&str> = found.flat_map(|(path, _)| levels(path)).collect();
        all.retain(|(path, _)| shown.contains(path));
        all.sort_by(|a, b| a.0.split(LEVEL).cmp(b.0.split(LEVEL)));
        all
    }

    /// The products in a category or below it, in key order.
    pub fn in_category(&self, path: &str) -> Vec<ProductKey> {
        let is_in = self.category_test(|level| level == path);
        (0..self.len() as ProductKey).filter(|&product| is_in(product)).collect()
    }

    /// Tells whether a product is in or below any of the categories that are `meant`.
    pub(super) fn category_test<Meant: Fn(&str) -> bool>(
        &self,
        meant: Meant,
    ) -> impl Fn(ProductKey) -> bool + use<'_, Meant> {
        let Categories { lists, of_product } = &self.categories;
        let has_it = lists.iter().map(|paths| levels(paths).any(&meant));
        let has_it: Vec<bool> = [false].into_iter().chain(has_it).collect();
        move |product| of_product.get(product as usize).is_some_and(|&list| has_it[list as usize])
    }
}
