//! The stored journey of each user in each experiment, under a hash of their id.

use foldhash::HashMap;
use sqlx::{AnyConnection, AnyPool, AssertSqlSafe};

use crate::{Engine, Result, store::blocks::placeholders};

/// Rows to a statement.
const CHUNK: usize = 200;

/// A user's [`key`] and encoded journey.
pub(super) type Row = (i64, Vec<u8>);

pub(super) fn key(experiment: i64, user: &str) -> i64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(user.as_bytes(), experiment as u64) as i64
}

pub(super) async fn load(
    pool: &AnyPool,
    experiment: i64,
    users: Vec<i64>,
) -> Result<HashMap<i64, Vec<u8>>> {
    let mut found = HashMap::default();
    for some in users.chunks(CHUNK) {
        let sql = format!(
            "SELECT user_key, journey FROM experiment_users WHERE user_key IN {} AND experiment = ${}",
            placeholders(1, some.len()),
            some.len() + 1
        );
        let query = sqlx::query_as::<_, Row>(AssertSqlSafe(sql));
        let query = some.iter().fold(query, |query, &user| query.bind(user));
        found.extend(query.bind(experiment).fetch_all(pool).await?);
    }
    Ok(found)
}

pub(super) async fn save(
    connection: &mut AnyConnection,
    experiment: i64,
    rows: Vec<Row>,
) -> Result<()> {
    for some in rows.chunks(CHUNK) {
        let sql = format!(
            "INSERT INTO experiment_users (experiment, user_key, journey) VALUES {}
             ON CONFLICT (experiment, user_key) DO UPDATE SET journey = excluded.journey",
            placeholders(some.len(), 3)
        );
        let query = sqlx::query(AssertSqlSafe(sql));
        let query = some
            .iter()
            .fold(query, |query, row| query.bind(experiment).bind(row.0).bind(row.1.clone()));
        query.execute(&mut *connection).await?;
    }
    Ok(())
}

impl Engine {
    /// Deletes the users of closed experiments, a few at a time.
    pub(super) async fn forget_closed_users(&self) -> Result<()> {
        let unforgotten = sqlx::query_scalar::<_, i64>(
            "SELECT id FROM experiments WHERE closed = 1
             AND EXISTS (SELECT 1 FROM experiment_users WHERE experiment = experiments.id)",
        );
        for id in unforgotten.fetch_all(&self.store.pool).await? {
            let some = "DELETE FROM experiment_users WHERE experiment = $1 AND user_key IN
                        (SELECT user_key FROM experiment_users WHERE experiment = $1 LIMIT 5000)";
            let delete_some = || sqlx::query(some).bind(id).execute(&self.store.writer);
            while delete_some().await?.rows_affected() > 0 {}
        }
        Ok(())
    }
}
