//! Sparse, narrow integer columns over sorted product keys.

use serde::{Deserialize, Serialize};

use super::keys::{Union, read_gaps, write_gaps};
use crate::{
    products::{ProductKey, ProductSet},
    signals::Metric,
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Table {
    /// Strictly ascending. Stored as gaps, which fit one or two bytes.
    #[serde(serialize_with = "write_gaps", deserialize_with = "read_gaps")]
    pub keys: Vec<ProductKey>,
    /// One value for each key. Those at the end that are all zero may be missing.
    pub columns: Vec<Integers>,
}

/// A column in the narrowest form that holds it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Integers {
    Zero,
    Short(Vec<i16>),
    Narrow(Vec<i32>),
    Wide(Vec<i64>),
}

impl Table {
    pub fn column(&self, metric: Metric) -> &Integers {
        self.columns.get(metric.column()).unwrap_or(&Integers::Zero)
    }

    pub fn sum(mut parts: Vec<&Self>) -> Self {
        parts.retain(|part| !part.keys.is_empty());
        if let [only] = parts[..] {
            return only.clone();
        }
        let union = Union::of(&parts.iter().map(|part| &part.keys[..]).collect::<Vec<_>>());
        let width = parts.iter().map(|part| part.columns.len()).max().unwrap_or(0);
        let mut sums = vec![Vec::new(); width];
        for part in parts {
            let rows = union.rows(&part.keys);
            for (sum, column) in sums.iter_mut().zip(&part.columns) {
                if *column != Integers::Zero {
                    sum.resize(union.keys.len(), 0_i64);
                    for (from, &to) in rows.iter().enumerate() {
                        sum[to as usize] = sum[to as usize].saturating_add(column.get(from));
                    }
                }
            }
        }
        Self { keys: union.keys, columns: sums.into_iter().map(Integers::new).collect() }
    }

    pub fn rekeyed(&self, key_of: impl Fn(ProductKey) -> ProductKey) -> Self {
        let mut rows: Vec<u64> = self
            .keys
            .iter()
            .zip(0..)
            .map(|(&key, row)| u64::from(key_of(key)) << 32 | row)
            .collect();
        rows.sort_unstable();
        self.gathered(&rows)
    }

    pub fn of_products(&self, some: &ProductSet) -> Self {
        let rows = self.keys.iter().zip(0..).filter(|(key, _)| some.contains(**key));
        self.gathered(&Vec::from_iter(rows.map(|(&key, row)| u64::from(key) << 32 | row)))
    }

    /// Each of `rows` has a new row's key in its high half, and the old row in its low one.
    fn gathered(&self, rows: &[u64]) -> Self {
        fn gather<T: Copy>(rows: &[u64], values: &[T]) -> Vec<T> {
            rows.iter().map(|&row| values[row as u32 as usize]).collect()
        }
        let columns = self.columns.iter().map(|column| match column {
            Integers::Zero => Integers::Zero,
            Integers::Short(values) => Integers::Short(gather(rows, values)),
            Integers::Narrow(values) => Integers::Narrow(gather(rows, values)),
            Integers::Wide(values) => Integers::Wide(gather(rows, values)),
        });
        Self {
            keys: rows.iter().map(|row| (row >> 32) as u32).collect(),
            columns: columns.collect(),
        }
    }

    pub fn bytes_in_memory(&self) -> usize {
        let widths = self.columns.iter().map(|column| match column {
            Integers::Zero => 0,
            Integers::Short(_) => 2,
            Integers::Narrow(_) => 4,
            Integers::Wide(_) => 8,
        });
        self.keys.len() * (4 + widths.sum::<usize>()) + self.columns.len() * size_of::<Integers>()
    }
}

impl Integers {
    pub fn new(mut values: Vec<i64>) -> Self {
        let bits = values.iter().fold(0, |bits, value| bits | value.unsigned_abs());
        if bits == 0 {
            Self::Zero
        } else if bits <= i16::MAX as u64 {
            Self::Short(values.iter().map(|&value| value as i16).collect())
        } else if bits <= i32::MAX as u64 {
            Self::Narrow(values.iter().map(|&value| value as i32).collect())
        } else {
            values.shrink_to_fit();
            Self::Wide(values)
        }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> i64 {
        match self {
            Self::Zero => 0,
            Self::Short(values) => values[row].into(),
            Self::Narrow(values) => values[row].into(),
            Self::Wide(values) => values[row],
        }
    }

    /// Adds `sign` times each value to its row of `sums`.
    pub fn add_to(&self, sums: &mut [f64], sign: f64) {
        fn add(sums: &mut [f64], values: impl Iterator<Item = f64>, sign: f64) {
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += sign * value);
        }
        match self {
            Self::Zero => {}
            Self::Short(values) => add(sums, values.iter().map(|&it| it.into()), sign),
            Self::Narrow(values) => add(sums, values.iter().map(|&it| it.into()), sign),
            Self::Wide(values) => add(sums, values.iter().map(|&it| it as f64), sign),
        }
    }

    pub fn sum(&self) -> i64 {
        match self {
            Self::Zero => 0,
            Self::Short(values) => values.iter().map(|&value| i64::from(value)).sum(),
            Self::Narrow(values) => values.iter().map(|&value| i64::from(value)).sum(),
            Self::Wide(values) => values.iter().copied().fold(0, i64::saturating_add),
        }
    }

    pub fn peak(&self) -> i64 {
        match self {
            Self::Zero => 0,
            Self::Short(values) => values.iter().copied().fold(0, i16::max).into(),
            Self::Narrow(values) => values.iter().copied().fold(0, i32::max).into(),
            Self::Wide(values) => values.iter().copied().fold(0, i64::max),
        }
    }
}
