//! Collects events in any order and sums them into a block.

use super::{Block, Integers, Table};
use crate::{
    products::ProductKey,
    signals::{Activity, Metric, Signal},
};

#[derive(Debug, Clone, Default)]
pub struct BlockBuilder {
    metrics: [Additions; Metric::ALL.len()],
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
    #[inline]
    pub fn add(&mut self, product: ProductKey, metric: Metric, value: i64) {
        let additions = &mut self.metrics[metric as usize];
        match value {
            0 => {}
            1 => additions.ones.push(product),
            _ => additions.others.push((product, value)),
        }
    }

    /// Adds everything in `other`, with its products under the keys that `key_of` gives them.
    pub fn append(&mut self, other: &Self, key_of: impl Fn(ProductKey) -> ProductKey) {
        for (ours, theirs) in self.metrics.iter_mut().zip(&other.metrics) {
            ours.ones.extend(theirs.ones.iter().map(|&key| key_of(key)));
            ours.others.extend(theirs.others.iter().map(|&(key, value)| (key_of(key), value)));
        }
    }

    pub fn finish(mut self) -> Block {
        let tables = Signal::ALL.map(|signal| {
            let width = signal.metrics().len();
            let mut parts = Vec::new();
            for &metric in signal.metrics() {
                let Additions { mut ones, mut others } =
                    std::mem::take(&mut self.metrics[metric as usize]);
                ones.sort_unstable();
                others.sort_unstable_by_key(|addition| addition.0);
                let counted = ones.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as i64));
                let summed = others.chunk_by(|a, b| a.0 == b.0).map(|run| {
                    (
                        run[0].0,
                        run.iter().fold(0, |sum: i64, addition| sum.saturating_add(addition.1)),
                    )
                });
                for (keys, values) in [counted.unzip(), summed.unzip::<_, _, Vec<_>, Vec<_>>()] {
                    if !keys.is_empty() {
                        let mut columns = vec![Integers::Zero; width];
                        columns[metric.column()] = Integers::new(values);
                        parts.push(Table { keys, columns });
                    }
                }
            }
            Table::sum(width, parts.iter().collect())
        });
        Block { tables }
    }
}
