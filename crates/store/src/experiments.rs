//! Each experiment's sums, and what each of its users did.

use crate::{
    Connection, Result, Store,
    sql::{list, values},
    table::Table,
};

pub(crate) const LEDGERS: Table = Table {
    name: "experiments",
    what: "an experiment's sums",
    key: &["id"],
    columns: &["position", "ledger"],
    changing: &["closed"],
};
pub(crate) const USERS: Table = Table {
    name: "experiment_users",
    what: "an experiment's user",
    key: &["experiment", "user_key"],
    columns: &["journey"],
    changing: &[],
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
    let row =
        LEDGERS.select::<(i64, _, _, i64)>(connection, "WHERE id = $1", values![id]).await?.pop();
    Ok(row.map(|(_, position, ledger, closed)| Counted {
        position,
        is_closed: closed == 1,
        ledger,
    }))
}

/// Changes nothing if the experiment has its row already.
pub async fn start(store: &Store, id: i64, position: i64, ledger: Vec<u8>) -> Result<()> {
    let mut transaction = store.write().await?;
    LEDGERS
        .write(&mut transaction, vec![values![id, position, ledger, 0]], "ON CONFLICT DO NOTHING")
        .await?;
    transaction.commit().await
}

/// Stores one step of counting, unless the ledger has moved on from the step's start or is closed.
pub async fn advance(
    connection: &mut Connection,
    id: i64,
    step: std::ops::Range<i64>,
    ledger: Vec<u8>,
    users: Vec<User>,
) -> Result<()> {
    let sql = "UPDATE experiments SET closed = 0 WHERE id = $1 AND position = $2 AND closed = 0";
    if connection.execute(sql, values![id, step.start]).await? == 0 {
        return Ok(());
    }
    LEDGERS.upsert(connection, vec![values![id, step.end, ledger, 0]]).await?;
    let rows = users.into_iter().map(|(user, journey)| values![id, user, journey]);
    USERS.upsert(connection, rows.collect()).await
}

pub async fn users(connection: &mut Connection, id: i64, users: &[i64]) -> Result<Vec<User>> {
    let mut found = Vec::new();
    for some in users.chunks(500) {
        let clause = format!("WHERE experiment = $1 AND user_key IN ({})", list(some));
        let rows: Vec<(i64, _, _)> = USERS.select(connection, clause, values![id]).await?;
        found.extend(rows.into_iter().map(|(_, user, journey)| (user, journey)));
    }
    Ok(found)
}

/// The next few users in the order of their keys, from `first` on.
pub async fn users_from(connection: &mut Connection, id: i64, first: i64) -> Result<Vec<User>> {
    let clause = "WHERE experiment = $1 AND user_key >= $2 ORDER BY user_key LIMIT 4000";
    let rows: Vec<(i64, _, _)> = USERS.select(connection, clause, values![id, first]).await?;
    Ok(rows.into_iter().map(|(_, user, journey)| (user, journey)).collect())
}

pub async fn forget_user(connection: &mut Connection, id: i64, user: i64) -> Result<()> {
    let sql = "DELETE FROM experiment_users WHERE experiment = $1 AND user_key = $2";
    connection.execute(sql, values![id, user]).await.map(drop)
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
