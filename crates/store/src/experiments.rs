//! Each experiment's sums, and what each of its users did.

use crate::{
    Connection, Result, Store,
    sql::{list, values},
};

pub struct Counted<Ledger = Vec<u8>> {
    /// Events up to this log position are in the ledger.
    pub position: i64,
    pub is_closed: bool,
    pub ledger: Ledger,
}

/// The hash of a user's id, and their encoded journey.
pub type User = (i64, Vec<u8>);

pub async fn counted(connection: &mut Connection, id: i64) -> Result<Option<Counted>> {
    let sql = "SELECT position, closed, ledger FROM experiments WHERE id = $1";
    let row = connection.rows::<(i64, i64, Vec<u8>)>(sql, values![id]).await?.pop();
    Ok(row.map(|(position, closed, ledger)| Counted { position, is_closed: closed == 1, ledger }))
}

/// Changes nothing if the experiment has its row already.
pub async fn start(store: &Store, id: i64, position: i64, ledger: Vec<u8>) -> Result<()> {
    let sql = "INSERT INTO experiments (id, position, closed, ledger) VALUES ($1, $2, 0, $3)
               ON CONFLICT DO NOTHING";
    store.change(sql, values![id, position, ledger]).await.map(drop)
}

/// Stores one step of counting, unless the ledger has moved on from the step's start or is closed.
pub async fn advance(
    connection: &mut Connection,
    id: i64,
    step: std::ops::Range<i64>,
    ledger: Vec<u8>,
    users: Vec<User>,
) -> Result<()> {
    let sql = "UPDATE experiments SET position = $1, ledger = $2
               WHERE id = $3 AND position = $4 AND closed = 0";
    if connection.execute(sql, values![step.end, ledger, id, step.start]).await? == 0 {
        return Ok(());
    }
    let rows = users.into_iter().map(|(user, journey)| values![id, user, journey]).collect();
    let conflict = "ON CONFLICT (experiment, user_key) DO UPDATE SET journey = excluded.journey";
    connection.insert("experiment_users (experiment, user_key, journey)", rows, conflict).await
}

pub async fn users(connection: &mut Connection, id: i64, users: &[i64]) -> Result<Vec<User>> {
    let mut found = Vec::new();
    for some in users.chunks(500) {
        let sql = format!(
            "SELECT user_key, journey FROM experiment_users WHERE experiment = $1 AND user_key IN ({})",
            list(some)
        );
        found.extend(connection.rows::<User>(sql, values![id]).await?);
    }
    Ok(found)
}

pub async fn closed(connection: &mut Connection) -> Result<Vec<i64>> {
    connection.column("SELECT id FROM experiments WHERE closed = 1", values![]).await
}

pub async fn close(store: &Store, id: i64) -> Result<()> {
    store.change("UPDATE experiments SET closed = 1 WHERE id = $1", values![id]).await.map(drop)
}

/// Deletes the users of closed experiments, a few at a time.
pub async fn forget_closed_users(store: &Store) -> Result<()> {
    let sql = "SELECT id FROM experiments WHERE closed = 1
               AND EXISTS (SELECT 1 FROM experiment_users WHERE experiment = experiments.id)";
    let unforgotten: Vec<i64> = store.connect().await?.column(sql, values![]).await?;
    for id in unforgotten {
        let some = "DELETE FROM experiment_users WHERE experiment = $1 AND user_key IN
                    (SELECT user_key FROM experiment_users WHERE experiment = $1 LIMIT 5000)";
        while store.change(some, values![id]).await? > 0 {}
    }
    Ok(())
}
