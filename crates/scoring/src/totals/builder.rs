//! Collects events in any order and sums them into a block.

use super::{Block, Integers, Table};
use crate::{
    products::ProductKey,
    signals::{Activity, BySignal, Metric},
};

#[derive(Debug, Clone, Default)]
pub struct BlockBuilder {
    /// For each column of the signal's table.
    signals: BySignal<[Additions; Metric::COLUMNS]>,
}

#[derive(Debug, Clone, Default)]
struct Additions {
    /// Most additions are a count of one, which needs only its product.
    ones: Vec<ProductKey>,
    others: Vec<(ProductKey, i64)>,
}

impl BlockBuilder {
    #[inline]
    pub fn record(&mut self, product: ProductKey, activity: Activity) {
        activity.totals(|metric, value| self.add(product, metric, value));
    }

    /// Adds to one total. A negative value takes an event back.
    #[inline(always)]
    pub fn add(&mut self, product: ProductKey, metric: Metric, value: i64) {
        let additions = &mut self.signals[metric.signal][metric.column()];
        match value {
            0 => {}
            1 => additions.ones.push(product),
            _ => additions.others.push((product, value)),
        }
    }

    pub fn append(&mut self, other: &Self) {
        for (signal, columns) in other.signals.iter() {
            for (ours, theirs) in self.signals[signal].iter_mut().zip(columns) {
                ours.ones.extend(&theirs.ones);
                ours.others.extend(&theirs.others);
            }
        }
    }

    pub fn finish(mut self) -> Block {
        let signals: Vec<_> = self.signals.signals().collect();
        let table = |signal| {
            let columns = std::mem::take(&mut self.signals[signal]).into_iter().enumerate();
            let parts: Vec<Table> = columns.flat_map(|(column, it)| it.tables(column)).collect();
            (signal, Table::sum(parts.iter().collect()))
        };
        Block { tables: signals.into_iter().map(table).collect() }
    }
}

impl Additions {
    /// Tables that have only this `column`, and add up to its totals.
    fn tables(self, column: usize) -> impl Iterator<Item = Table> {
        let Self { mut ones, mut others } = self;
        ones.sort_unstable();
        others.sort_unstable_by_key(|addition| addition.0);
        let counted = ones.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as i64));
        let summed = others.chunk_by(|a, b| a.0 == b.0).map(|run| {
            (run[0].0, run.iter().fold(0, |sum: i64, addition| sum.saturating_add(addition.1)))
        });
        let lists: [(Vec<_>, Vec<_>); 2] = [counted.unzip(), summed.unzip()];
        lists.into_iter().filter(|(keys, _)| !keys.is_empty()).map(move |(keys, values)| {
            let mut columns = vec![Integers::Zero; column];
            columns.push(Integers::new(values));
            Table { keys, columns }
        })
    }
}
