//! One-time sign-in links and browser sessions, by the hash of their token.

use crate::{Result, Store, sql::values};

pub async fn add(
    store: &Store,
    hash: &str,
    kind: &str,
    key_hash: &str,
    expires_at: i64,
) -> Result<()> {
    let sql = "INSERT INTO sessions (hash, kind, key_hash, expires_at) VALUES ($1, $2, $3, $4)";
    store.change(sql, values![hash, kind, key_hash, expires_at]).await.map(drop)
}

/// The hash of the key that a token stands for.
pub async fn find(store: &Store, hash: &str, kind: &str, now: i64) -> Result<Option<String>> {
    let sql = "SELECT key_hash FROM sessions WHERE hash = $1 AND kind = $2 AND expires_at > $3";
    store.connect().await?.value(sql, values![hash, kind, now]).await
}

/// Returns whether this call was the one that ended it.
pub async fn end(store: &Store, hash: &str) -> Result<bool> {
    Ok(store.change("DELETE FROM sessions WHERE hash = $1", values![hash]).await? == 1)
}

pub async fn prune(store: &Store, now: i64) -> Result<()> {
    store.change("DELETE FROM sessions WHERE expires_at < $1", values![now]).await.map(drop)
}
