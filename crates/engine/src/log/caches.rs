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
    /// What they may hold together, in bytes.
    room: usize,
    /// By bucket, and whether it is only the stored parts of exactly that bucket.
    pub blocks: Memo<(Bucket, bool), Block>,
    pub columns: Memo<ColumnKey, Column>,
    /// A window without its newest day, kept while that day is taking events.
    pub pasts: Memo<ColumnKey, Folded>,
    /// By columns, and a stamp of the boosts.
    pub contenders: Memo<(Vec<ColumnKey>, u64), Option<Arc<Contenders>>>,
    /// By columns, and a stamp of the weights, boosts and reader's conditions.
    pub sorted: Memo<(Vec<ColumnKey>, u64), Sorted>,
    /// How much searching each board has cost that is not sorted.
    pub searches: Memo<(Vec<ColumnKey>, u64), AtomicUsize>,
    pub trends: Memo<(Vec<Signal>, WindowKey, Audience), Trends>,
    pub categories: Memo<String, Vec<ProductKey>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ColumnKey {
    pub measure: Measure,
    pub window: WindowKey,
    pub segment: Segment,
}

/// Grain, end, length, how much of that is recent, and the bits of the carry.
pub(crate) type WindowKey = (Grain, i32, i32, i32, u64);

impl Caches {
    /// They get a third of the process's `memory`. The catalog, ingest and work in progress need the rest.
    pub fn new(memory: Option<usize>) -> Self {
        Self {
            room: memory.map_or(usize::MAX, |bytes| bytes / 3),
            blocks: Memo::new(Block::bytes_in_memory),
            columns: Memo::new(Column::bytes_in_memory),
            pasts: Memo::new(|folded| 8 * folded.values.len()),
            contenders: Memo::new(|few| few.as_deref().map_or(0, Contenders::bytes_in_memory)),
            sorted: Memo::new(Sorted::bytes_in_memory),
            searches: Memo::new(|_| 0),
            trends: Memo::new(Trends::bytes_in_memory),
            categories: Memo::new(|products| 4 * products.len()),
        }
    }

    /// A cache's size: so many bytes a product, and on a small store what 400,000 products would get.
    /// It grows with the shop's own signals, and all shrink alike where there is no room.
    pub fn budget(&self, snapshot: &Snapshot, bytes_per_product: usize) -> usize {
        let eighths = 8 + snapshot.settings.shop.signals.len();
        let products = snapshot.catalog.len().max(400_000) * eighths / 8;
        bytes_per_product * products.min(self.room / ALL_BYTES)
    }
}

// What each cache may hold for each product. A frame of the built-in signals takes 33 bytes.
pub(crate) const BLOCK_BYTES: usize = 190;
pub(crate) const COLUMN_BYTES: usize = 135;
pub(crate) const PAST_BYTES: usize = 70;
pub(crate) const CONTENDER_BYTES: usize = 20;
pub(crate) const SORTED_BYTES: usize = 200;
pub(crate) const TREND_BYTES: usize = 30;
pub(crate) const CATEGORY_BYTES: usize = 8;
const ALL_BYTES: usize = BLOCK_BYTES
    + COLUMN_BYTES
    + PAST_BYTES
    + CONTENDER_BYTES
    + SORTED_BYTES
    + TREND_BYTES
    + CATEGORY_BYTES;
