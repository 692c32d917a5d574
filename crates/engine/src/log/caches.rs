//! What an open store keeps in memory between boards, and how much of it.

use std::sync::{Arc, atomic::AtomicUsize};

use scoring::{
    Audience, Block, Column, Contenders, Folded, Grain, Measure, ProductKey, Segment, Signal,
    Sorted, Trends,
};

use crate::{
    log::{Bucket, Snapshot},
    work::Memo,
};

pub(crate) struct Caches {
    /// The bytes that the process may take.
    memory: usize,
    /// By bucket, and whether it is only the stored parts of exactly that bucket.
    pub blocks: Memo<(Bucket, bool), Block>,
    pub columns: Memo<ColumnKey, Column>,
    /// A window without its newest day, kept while that day is taking events.
    pub pasts: Memo<ColumnKey, Folded>,
    /// By columns, and a stamp of the boosts.
    pub contenders: Memo<(Vec<ColumnKey>, u64), Option<Arc<Contenders>>>,
    pub sorted: Memo<SortedKey, KeptSorted>,
    pub demands: Memo<SortedKey, Demand>,
    pub trends: Memo<(Vec<Signal>, WindowKey, Audience), Trends>,
    pub categories: Memo<String, Vec<ProductKey>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ColumnKey {
    pub measure: Measure,
    pub window: WindowKey,
    pub segment: Segment,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct SortedKey {
    pub window: WindowKey,
    pub segment: Segment,
    /// A stamp of the measures, weights and boosts.
    pub scoring: u64,
    /// The identities of the reader's conditions.
    pub conditions: Vec<usize>,
}

/// A sorted board, and the state of the store that it is true of.
pub(crate) struct KeptSorted {
    pub sorted: Arc<Sorted>,
    pub position: i64,
    /// A stamp of the totals and prices behind it.
    pub data: u64,
    /// How many products the shop had.
    pub products: usize,
}

/// What readers have asked of a board that is not sorted, or is behind.
#[derive(Default)]
pub(crate) struct Demand {
    /// How much searching it has cost.
    pub searches: AtomicUsize,
    /// Held by whoever is sorting it.
    pub sorting: tokio::sync::Mutex<()>,
}

/// Grain, end, length, how much of that is recent, and the bits of the carry.
pub(crate) type WindowKey = (Grain, i32, i32, i32, u64);

impl Caches {
    pub fn new(memory: Option<usize>) -> Self {
        Self {
            memory: memory.unwrap_or(usize::MAX),
            blocks: Memo::new(Block::bytes_in_memory),
            columns: Memo::new(Column::bytes_in_memory),
            pasts: Memo::new(|folded| 8 * folded.values.len()),
            contenders: Memo::new(|few| few.as_deref().map_or(0, Contenders::bytes_in_memory)),
            sorted: Memo::new(|kept| kept.sorted.bytes_in_memory()),
            demands: Memo::new(|_| 0),
            trends: Memo::new(Trends::bytes_in_memory),
            categories: Memo::new(|products| 4 * products.len()),
        }
    }

    /// A cache's size: so many bytes a product, and on a small store what 400,000 products would get.
    /// It grows with the shop's own signals, and all shrink alike where there is no room.
    pub fn budget(&self, snapshot: &Snapshot, bytes_per_product: usize) -> usize {
        let eighths = 8 + snapshot.settings.shop.signals.len();
        let products = snapshot.catalog.len().max(400_000) * eighths / 8;
        // They get a third of what the catalog leaves. Ingest and work in progress need the rest.
        let left = self.memory.saturating_sub(CATALOG_BYTES * snapshot.catalog.len());
        bytes_per_product * products.min((left / 3).max(self.memory / 10) / ALL_BYTES)
    }
}

/// About what a product with details takes outside the caches.
const CATALOG_BYTES: usize = 450;

// What each cache may hold for each product. A frame of the built-in signals takes 33 bytes.
pub(crate) const BLOCK_BYTES: usize = 190;
pub(crate) const COLUMN_BYTES: usize = 135;
pub(crate) const PAST_BYTES: usize = 70;
pub(crate) const CONTENDER_BYTES: usize = 20;
pub(crate) const SORTED_BYTES: usize = 300;
pub(crate) const TREND_BYTES: usize = 30;
pub(crate) const CATEGORY_BYTES: usize = 8;
const ALL_BYTES: usize = BLOCK_BYTES
    + COLUMN_BYTES
    + PAST_BYTES
    + CONTENDER_BYTES
    + SORTED_BYTES
    + TREND_BYTES
    + CATEGORY_BYTES;
