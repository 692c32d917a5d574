//! The integer totals of every active product in one day or hour. Blocks add up, in any order.

mod builder;
mod keys;
mod table;

use serde::{Deserialize, Serialize};

pub use self::builder::*;
pub(crate) use self::{keys::*, table::*};
use crate::{
    products::ProductKey,
    signals::{Metric, Signal},
};

/// One sparse table for each signal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Block {
    tables: [Table; 4],
}

/// What can be known of a block without loading it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockSummary {
    /// Events of each signal, undo events included.
    pub events: [i64; 4],
    /// No total in the block is larger.
    pub peak: i64,
}

impl Block {
    /// Adds blocks up. Totals saturate; ingest and import refuse what would overflow them.
    pub fn sum<'a>(blocks: impl IntoIterator<Item = &'a Self>) -> Self {
        let blocks: Vec<&Self> = blocks.into_iter().collect();
        let tables = Signal::ALL.map(|signal| {
            let parts = blocks.iter().map(|block| block.table(signal));
            Table::sum(signal.metrics().len(), parts.collect())
        });
        Self { tables }
    }

    pub(crate) fn table(&self, signal: Signal) -> &Table {
        &self.tables[signal as usize]
    }

    pub fn get(&self, product: ProductKey, metric: Metric) -> i64 {
        let table = self.table(metric.signal());
        table.keys.binary_search(&product).map_or(0, |row| table.columns[metric.column()].get(row))
    }

    /// The products with a total of `signal`, in key order.
    pub fn products(&self, signal: Signal) -> &[ProductKey] {
        &self.table(signal).keys
    }

    /// The products with any total, in key order.
    pub fn all_products(&self) -> Vec<ProductKey> {
        keys::Union::of(&self.tables.each_ref().map(|table| &table.keys[..])).keys
    }

    /// Each product's total of `metric` where it is not zero, in key order.
    pub fn values(&self, metric: Metric) -> impl Iterator<Item = (ProductKey, i64)> {
        let table = self.table(metric.signal());
        let column = &table.columns[metric.column()];
        let rows = if matches!(column, Integers::Zero) { &[] } else { &table.keys[..] };
        rows.iter().enumerate().map(|(row, &key)| (key, column.get(row))).filter(|row| row.1 != 0)
    }

    /// The sum of `metric` over all products.
    pub fn total(&self, metric: Metric) -> i64 {
        self.values(metric).fold(0, |sum, (_, value)| sum.saturating_add(value))
    }

    pub fn summary(&self) -> BlockSummary {
        let events = Signal::ALL.map(|signal| {
            let counter = signal.metrics()[0];
            let undone = counter.undone_by().map_or(0, |undo| self.total(undo));
            self.total(counter).saturating_add(undone)
        });
        let columns = self.tables.iter().flat_map(|table| &table.columns);
        BlockSummary { events, peak: columns.map(Integers::peak).max().unwrap_or(0) }
    }

    /// The same totals under other keys. No two products may get the same one.
    pub fn rekeyed(&self, key_of: impl Fn(ProductKey) -> ProductKey) -> Self {
        Self { tables: self.tables.each_ref().map(|table| table.rekeyed(&key_of)) }
    }

    pub fn bytes_in_memory(&self) -> usize {
        self.tables.iter().map(Table::bytes_in_memory).sum()
    }
}

impl Default for Block {
    fn default() -> Self {
        Self::sum([])
    }
}

impl BlockSummary {
    pub fn plus(self, other: Self) -> Self {
        Self {
            events: std::array::from_fn(|at| self.events[at].saturating_add(other.events[at])),
            peak: self.peak.saturating_add(other.peak),
        }
    }

    pub fn has_events(&self) -> bool {
        self.events != [0; 4]
    }
}
