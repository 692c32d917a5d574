//! The integer totals of every active product in one day or hour. Blocks add up, in any order.

mod builder;
mod keys;
mod table;

use serde::{Deserialize, Serialize};

pub use self::builder::*;
pub(crate) use self::{keys::*, table::*};
use crate::{
    products::{ProductKey, ProductSet},
    signals::{BySignal, Metric, Signal, Total},
};

/// One sparse table for each signal.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    tables: BySignal<Table>,
}

/// What can be known of a block without loading it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BlockSummary {
    /// Events of each signal, undo events included.
    pub events: BySignal<i64>,
    /// No total in the block is larger.
    pub peak: i64,
}

impl Block {
    /// Adds blocks up. Totals saturate; ingest and import refuse what would overflow them.
    pub fn sum<'a>(blocks: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut parts = BySignal::<Vec<&Table>>::default();
        for (signal, table) in blocks.into_iter().flat_map(|block| block.tables.iter()) {
            parts[signal].push(table);
        }
        Self { tables: parts.map(|_, parts| Table::sum(parts.clone())) }
    }

    pub(crate) fn table(&self, signal: Signal) -> &Table {
        &self.tables[signal]
    }

    /// The built-in signals, and those of the shop's own that it may have totals of.
    pub fn signals(&self) -> impl Iterator<Item = Signal> + Clone {
        self.tables.signals()
    }

    pub fn metrics(&self) -> impl Iterator<Item = Metric> {
        self.signals().flat_map(Signal::metrics)
    }

    /// The totals of some signals only.
    pub fn only(&self, keeps: impl Fn(Signal) -> bool) -> Self {
        let kept = self.tables.iter().filter(|(signal, _)| keeps(*signal));
        Self { tables: kept.map(|(signal, table)| (signal, table.clone())).collect() }
    }

    /// The totals of some products only.
    pub fn of_products(&self, some: &ProductSet) -> Self {
        Self { tables: self.tables.map(|_, table| table.of_products(some)) }
    }

    pub fn get(&self, product: ProductKey, metric: Metric) -> i64 {
        let table = self.table(metric.signal);
        table.keys.binary_search(&product).map_or(0, |row| table.column(metric).get(row))
    }

    /// The products with a total of `signal`, in key order.
    pub fn products(&self, signal: Signal) -> &[ProductKey] {
        &self.table(signal).keys
    }

    /// The products with any total, in key order.
    pub fn all_products(&self) -> Vec<ProductKey> {
        keys::Union::of(&self.tables.values().map(|table| &table.keys[..]).collect::<Vec<_>>()).keys
    }

    /// Each product's total of `metric` where it is not zero, in key order.
    pub fn values(&self, metric: Metric) -> impl Iterator<Item = (ProductKey, i64)> {
        let table = self.table(metric.signal);
        let column = table.column(metric);
        let rows = if matches!(column, Integers::Zero) { &[] } else { &table.keys[..] };
        rows.iter().enumerate().map(|(row, &key)| (key, column.get(row))).filter(|row| row.1 != 0)
    }

    /// The sum of `metric` over all products.
    pub fn total(&self, metric: Metric) -> i64 {
        self.table(metric.signal).column(metric).sum()
    }

    pub fn summary(&self) -> BlockSummary {
        let events = self.tables.map(|signal, _| {
            let [done, undone] =
                [Total::Events, Total::Undone].map(|total| self.total(signal.total(total)));
            done.saturating_add(undone)
        });
        let columns = self.tables.values().flat_map(|table| &table.columns);
        BlockSummary { events, peak: columns.map(Integers::peak).max().unwrap_or(0) }
    }

    /// The same totals under other keys. No two products may get the same one.
    pub fn rekeyed(&self, key_of: impl Fn(ProductKey) -> ProductKey) -> Self {
        Self { tables: self.tables.map(|_, table| table.rekeyed(&key_of)) }
    }

    pub fn bytes_in_memory(&self) -> usize {
        self.tables.values().map(Table::bytes_in_memory).sum()
    }
}

impl BlockSummary {
    pub fn plus(mut self, other: &Self) -> Self {
        self.events.add(&other.events);
        Self { peak: self.peak.saturating_add(other.peak), ..self }
    }

    pub fn has_events(&self) -> bool {
        !self.events.is_zero()
    }
}
