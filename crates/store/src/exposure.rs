//! Each ranking's impressions and clicks, by day.

use std::collections::BTreeMap;

use crate::{Connection, Result, sql::values};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Exposure {
    pub impressions: i64,
    pub clicks: i64,
}

/// Adds to the counts of each ranking and day.
pub async fn add(connection: &mut Connection, more: BTreeMap<(&str, i32), Exposure>) -> Result<()> {
    let row = |((ranking, day), it): ((&str, i32), Exposure)| {
        values![ranking, i64::from(day), it.impressions, it.clicks]
    };
    let into = "exposure (ranking, day, impressions, clicks)";
    let conflict = "ON CONFLICT (ranking, day) DO UPDATE SET
        impressions = exposure.impressions + excluded.impressions, clicks = exposure.clicks + excluded.clicks";
    connection.insert(into, more.into_iter().map(row).collect(), conflict).await
}

/// By day, from `first` on. A void of events that were never counted here takes none below zero.
pub async fn since(
    connection: &mut Connection,
    ranking: &str,
    first: i32,
) -> Result<BTreeMap<i32, Exposure>> {
    let sql = "SELECT day, impressions, clicks FROM exposure WHERE ranking = $1 AND day >= $2";
    let read = |(day, impressions, clicks): (i64, i64, i64)| {
        (day as i32, Exposure { impressions: impressions.max(0), clicks: clicks.max(0) })
    };
    Ok(connection
        .rows(sql, values![ranking, i64::from(first)])
        .await?
        .into_iter()
        .map(read)
        .collect())
}
