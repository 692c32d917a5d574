//! The one row that says which instance writes boards.

use crate::{Error, Result, Store, sql::values};

pub struct State {
    pub is_held: bool,
    /// Raised by each new holder.
    pub token: i64,
    /// Raised by the holder as a sign of life.
    pub beat: i64,
}

pub async fn state(store: &Store) -> Result<State> {
    let sql = "SELECT held, token, beat FROM lease";
    let row = store.connect().await?.rows::<(i64, i64, i64)>(sql, values![]).await?.pop();
    let (held, token, beat) =
        row.ok_or_else(|| Error::Damaged("the lease row is missing".to_owned()))?;
    Ok(State { is_held: held == 1, token, beat })
}

/// Takes the lease if it is still as it was `seen`, and returns the new token.
pub async fn take(store: &Store, seen: &State) -> Result<Option<i64>> {
    let sql = "UPDATE lease SET held = 1, token = token + 1, beat = beat + 1 WHERE beat = $1";
    Ok((store.change(sql, values![seen.beat]).await? == 1).then_some(seen.token + 1))
}

/// Returns whether `token` still holds the lease.
pub async fn beat(store: &Store, token: i64) -> Result<bool> {
    Ok(store.change("UPDATE lease SET beat = beat + 1 WHERE token = $1", values![token]).await?
        == 1)
}

pub async fn release(store: &Store, token: i64) -> Result<()> {
    let sql = "UPDATE lease SET held = 0, beat = beat + 1 WHERE token = $1";
    store.change(sql, values![token]).await.map(drop)
}
