//! Which products the catalog's latest changes were about. A change is no decision: it spoils only
//! the pages that show its product.

use scoring::ProductKey;
use store::catalog::Row;

use super::recent::Recent;
use crate::{catalog::read_patches, error::Result, log::Snapshot};

/// The changes that are kept name at most about this many products, each counting as a few.
const KEPT: usize = 100_000;

/// Each has its products in key order.
pub(crate) type Edits = Recent<Vec<ProductKey>, KEPT>;

impl Edits {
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
            let size = products.len() + 16;
            self.push(position, products, size);
        }
        Ok(())
    }

    pub fn touch(&self, products: &[ProductKey], since: i64) -> bool {
        let Some(mut later) = self.later_than(since) else { return true };
        later.any(|edited| products.iter().any(|it| edited.binary_search(it).is_ok()))
    }
}
