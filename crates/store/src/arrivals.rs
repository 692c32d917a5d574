//! Daily counts of the events that were taken or dropped at the door.

use jiff::Timestamp;

use crate::{
    Result, Store,
    sql::{time, values},
};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Heading {
    pub day: i32,
    pub source: String,
    pub is_dropped: bool,
    /// The type that was taken, or the reason for the drop.
    pub what: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Count {
    pub events: i64,
    pub last_at: Timestamp,
    /// Something that tells the last of them from others, such as its product.
    pub example: String,
}

/// Adds to the stored counts, and forgets the days before `first_kept`. `counts` must be in order,
/// so that two instances lock rows in the same one.
pub async fn add(store: &Store, counts: Vec<(Heading, Count)>, first_kept: i32) -> Result<()> {
    let row = |(Heading { day, source, is_dropped, what }, count): (Heading, Count)| {
        let Count { events, last_at, example } = count;
        values![i64::from(day), source, i64::from(is_dropped), what, events, last_at, example]
    };
    let into = "arrivals (day, source, dropped, what, events, last_at, example)";
    let conflict = "ON CONFLICT (day, source, dropped, what) DO UPDATE SET
        events = arrivals.events + excluded.events, last_at = excluded.last_at, example = excluded.example";
    let mut transaction = store.write().await?;
    transaction.insert(into, counts.into_iter().map(row).collect(), conflict).await?;
    transaction
        .execute("DELETE FROM arrivals WHERE day < $1", values![i64::from(first_kept)])
        .await?;
    transaction.commit().await
}

/// Oldest first.
pub async fn since(store: &Store, day: i32) -> Result<Vec<(Heading, Count)>> {
    let sql = "SELECT day, source, dropped, what, events, last_at, example FROM arrivals
               WHERE day >= $1 ORDER BY last_at";
    let read =
        |(day, source, dropped, what, events, last_at, example): (i64, _, i64, _, _, _, _)| {
            let heading = Heading { day: day as i32, source, is_dropped: dropped == 1, what };
            (heading, Count { events, last_at: time(last_at), example })
        };
    let rows = store.connect().await?.rows(sql, values![i64::from(day)]).await?;
    Ok(rows.into_iter().map(read).collect())
}
