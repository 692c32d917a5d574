//! Live orders and cancels, by what ties a cancel to its order.

use std::ops::RangeInclusive;

use crate::{
    Connection, Result, Store,
    sql::{list, values},
    table::Table,
};

pub(crate) const ORDER_LINES: Table = Table {
    name: "order_lines",
    what: "an order line",
    key: &["id"],
    columns: &["shopper_key", "order_key", "since", "data"],
    changing: &[],
};
pub(crate) const CANCEL_LINES: Table =
    Table { name: "cancel_lines", what: "a cancel", ..ORDER_LINES };

#[derive(Debug, Clone, Copy)]
pub enum Lines {
    Orders,
    Cancels,
}

/// The schema explains each field.
pub struct Row {
    pub id: i64,
    pub shopper_key: i64,
    pub order_key: i64,
    pub since: i64,
    pub data: Vec<u8>,
}

impl Lines {
    fn table(self) -> &'static Table {
        match self {
            Self::Orders => &ORDER_LINES,
            Self::Cancels => &CANCEL_LINES,
        }
    }

    /// Adds rows, or replaces those with the same ids.
    pub async fn put(self, connection: &mut Connection, rows: Vec<Row>) -> Result<()> {
        let row = |it: Row| values![it.id, it.shopper_key, it.order_key, it.since, it.data];
        self.table().upsert(connection, rows.into_iter().map(row).collect()).await
    }

    pub async fn delete(self, connection: &mut Connection, ids: &[i64]) -> Result<()> {
        for some in ids.chunks(2000) {
            let sql = format!("DELETE FROM {} WHERE id IN ({})", self.table().name, list(some));
            connection.execute(sql, values![]).await?;
        }
        Ok(())
    }

    async fn select(self, connection: &mut Connection, clause: String) -> Result<Vec<Row>> {
        let row = |(id, shopper_key, order_key, since, data)| Row {
            id,
            shopper_key,
            order_key,
            since,
            data,
        };
        Ok(self.table().select(connection, clause, values![]).await?.into_iter().map(row).collect())
    }
}

/// The order lines with these ids, of those that there still are.
pub async fn orders(connection: &mut Connection, ids: &[i64]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for some in ids.chunks(2000) {
        let clause = format!("WHERE id IN ({}) ORDER BY id", list(some));
        rows.extend(Lines::Orders.select(connection, clause).await?);
    }
    Ok(rows)
}

/// The id and both keys of each order line from the id `first` on.
pub async fn order_keys(connection: &mut Connection, first: i64) -> Result<Vec<(i64, i64, i64)>> {
    let sql = "SELECT id, shopper_key, order_key FROM order_lines WHERE id >= $1";
    connection.rows(sql, values![first]).await
}

/// The cancels with any of these keys, by id.
pub async fn cancels(
    connection: &mut Connection,
    shopper_keys: &[i64],
    order_keys: &[i64],
) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (column, keys) in [("shopper_key", shopper_keys), ("order_key", order_keys)] {
        for some in keys.chunks(2000) {
            let clause = format!("WHERE {column} <> 0 AND {column} IN ({})", list(some));
            rows.extend(Lines::Cancels.select(connection, clause).await?);
        }
    }
    rows.sort_unstable_by_key(|row| row.id);
    rows.dedup_by_key(|row| row.id);
    Ok(rows)
}

pub async fn cancels_between(
    connection: &mut Connection,
    shopper_keys: RangeInclusive<i64>,
) -> Result<Vec<Row>> {
    let (first, last) = shopper_keys.into_inner();
    let clause = format!("WHERE shopper_key <> 0 AND shopper_key BETWEEN {first} AND {last}");
    Lines::Cancels.select(connection, clause).await
}

/// Deletes some rows from `before`, and returns whether there were any.
pub async fn prune(store: &Store, before: i64) -> Result<bool> {
    let cancels = "DELETE FROM cancel_lines WHERE id IN
                   (SELECT id FROM cancel_lines WHERE since < $1 LIMIT 5000)";
    let orders = "DELETE FROM order_lines WHERE since < $1 AND id IN
                  (SELECT id FROM order_lines ORDER BY id LIMIT 5000)";
    Ok(store.change(cancels, values![before]).await? > 0
        || store.change(orders, values![before]).await? > 0)
}
