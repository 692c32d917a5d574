//! Which products the catalog's latest changes were about. A change is no decision: it spoils only
//! the pages that show its product.

use std::collections::VecDeque;

use scoring::ProductKey;
use store::catalog::Row;

use crate::{catalog::read_patches, error::Result, log::Snapshot};

/// The changes that are kept name at most about this many products, each counting as a few.
const KEPT: usize = 100_000;

#[derive(Debug, Default)]
pub(crate) struct Edits {
    /// Each with the position by which it had happened, and its products in key order.
    recent: VecDeque<(i64, Vec<ProductKey>)>,
    /// `recent` has every change after this position.
    complete_after: i64,
    size: usize,
}

impl Edits {
    pub fn since(position: i64) -> Self {
        Self { complete_after: position, ..Self::default() }
    }

    /// Notes those of the API's patches that change anything, as far as `latest` can tell.
    pub fn note(&mut self, latest: &Snapshot, rows: &[Row], position: i64) -> Result<()> {
        let mut products = Vec::new();
        for (_, data) in rows {
            for (product, patch) in read_patches(data)? {
                let parent = patch.parent_id.and_then(|id| latest.catalog.key(id));
                if latest.catalog.is_changed_by(product, patch)
                    || self.touch(&[product], latest.position)
                {
                    products.extend(
                        [product, latest.catalog.parent(product)].into_iter().chain(parent),
                    );
                }
            }
        }
        if !products.is_empty() {
            products.sort_unstable();
            products.dedup();
            self.size += products.len() + 16;
            self.recent.push_back((position, products));
        }
        while self.size > KEPT
            && let Some((position, products)) = self.recent.pop_front()
        {
            (self.complete_after, self.size) = (position, self.size - products.len() - 16);
        }
        Ok(())
    }

    pub fn touch(&self, products: &[ProductKey], since: i64) -> bool {
        let mut later = self.recent.iter().rev().take_while(|(position, _)| *position > since);
        since < self.complete_after
            || later.any(|(_, edited)| products.iter().any(|it| edited.binary_search(it).is_ok()))
    }
}
