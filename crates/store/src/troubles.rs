//! What instances find wrong, and the write by which they test the store itself.

use crate::{Result, Store, log, sql::values};

/// An empty `problem` is an all-clear.
pub async fn report(store: &Store, part: &str, problem: &str, now: i64) -> Result<()> {
    let sql = "INSERT INTO troubles (part, problem, at) VALUES ($1, $2, $3)
               ON CONFLICT (part) DO UPDATE SET problem = $2, at = $3";
    store.change(sql, values![part, problem, now]).await.map(drop)
}

/// Each part with the problem that was reported of it at `time` or later.
pub async fn since(store: &Store, time: i64) -> Result<Vec<(String, String)>> {
    let sql = "SELECT part, problem FROM troubles WHERE at >= $1 AND problem <> ''";
    store.connect().await?.rows(sql, values![time]).await
}

/// Takes the lock that every commit needs, and writes so many random bytes.
pub async fn probe(store: &Store, bytes: usize) -> Result<()> {
    let mut data = vec![0; bytes];
    rand::fill(&mut data[..]);
    let mut transaction = store.write().await?;
    log::lock(&mut transaction).await?;
    let sql =
        "INSERT INTO probe (one, data) VALUES (1, $1) ON CONFLICT (one) DO UPDATE SET data = $1";
    transaction.execute(sql, values![data]).await?;
    transaction.commit().await
}
