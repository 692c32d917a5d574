//! Each experiment's sums, and what each of its users did.

use crate::{
    Connection, Result, Store, codec,
    sql::{list, values},
    table::Table,
};

pub(crate) const LEDGERS: Table = Table {
    name: "experiments",
    what: "an experiment's sums",
    key: &["id"],
    columns: &["position", "ledger"],
    changing: &["closed", "erasures"],
};
pub(crate) const SHARDS: Table = Table {
    name: "experiment_shards",
    what: "a list of an experiment's users",
    key: &["experiment", "shard"],
    columns: &["journeys"],
    changing: &[],
};

pub struct Counted<Ledger = Vec<u8>> {
    /// Events up to this log position are in the ledger.
    pub position: i64,
    pub is_closed: bool,
    /// How many users have been erased from it.
    pub erasures: i64,
    pub ledger: Ledger,
}

/// A shard's number, and its encoded [`Users`].
pub type Shard = (i64, Vec<u8>);
/// The hash of each user's id, and their encoded journey, in the order of the hashes.
pub type Users<'a> = Vec<(i64, &'a [u8])>;

/// There are 16,384, so that counting any number of users takes no more rows than that.
pub fn shard_of(user: i64) -> i64 {
    user >> 50
}

pub async fn counted(connection: &mut Connection, id: i64) -> Result<Option<Counted>> {
    let rows = LEDGERS.select::<(i64, _, _, i64, _)>(connection, "WHERE id = $1", values![id]);
    Ok(rows.await?.pop().map(|(_, position, ledger, closed, erasures)| Counted {
        position,
        is_closed: closed == 1,
        erasures,
        ledger,
    }))
}

/// Changes nothing if the experiment has its row already.
pub async fn start(store: &Store, id: i64, position: i64, ledger: Vec<u8>) -> Result<()> {
    let mut transaction = store.write().await?;
    LEDGERS
        .write(
            &mut transaction,
            vec![values![id, position, ledger, 0, 0]],
            "ON CONFLICT DO NOTHING",
        )
        .await?;
    transaction.commit().await
}

/// Stores one step of counting up to `position`, unless the experiment has changed `since`.
pub async fn advance<Ledger>(
    connection: &mut Connection,
    (id, since): (i64, &Counted<Ledger>),
    position: i64,
    ledger: Vec<u8>,
    shards: Vec<Shard>,
) -> Result<()> {
    let sql = "UPDATE experiments SET closed = 0
               WHERE id = $1 AND position = $2 AND erasures = $3 AND closed = 0";
    if connection.execute(sql, values![id, since.position, since.erasures]).await? == 0 {
        return Ok(());
    }
    LEDGERS.upsert(connection, vec![values![id, position, ledger, 0, 0]]).await?;
    let rows = shards.into_iter().map(|(shard, users)| values![id, shard, users]);
    SHARDS.upsert(connection, rows.collect()).await
}

/// Those of `shards` that have any user.
pub async fn shards(connection: &mut Connection, id: i64, shards: &[i64]) -> Result<Vec<Shard>> {
    let mut found = Vec::new();
    for some in shards.chunks(500) {
        let clause = format!("WHERE experiment = $1 AND shard IN ({})", list(some));
        let rows: Vec<(i64, _, _)> = SHARDS.select(connection, clause, values![id]).await?;
        found.extend(rows.into_iter().map(|(_, shard, users)| (shard, users)));
    }
    Ok(found)
}

/// The next few shards, from `first` on.
pub async fn shards_from(connection: &mut Connection, id: i64, first: i64) -> Result<Vec<Shard>> {
    let clause = "WHERE experiment = $1 AND shard >= $2 ORDER BY shard LIMIT 500";
    let rows: Vec<(i64, _, _)> = SHARDS.select(connection, clause, values![id, first]).await?;
    Ok(rows.into_iter().map(|(_, shard, users)| (shard, users)).collect())
}

/// It voids any step of counting in progress, which would write the user's shard back.
pub async fn forget_user(connection: &mut Connection, id: i64, user: i64) -> Result<()> {
    let sql = "UPDATE experiments SET erasures = erasures + 1 WHERE id = $1";
    connection.execute(sql, values![id]).await?;
    for (shard, encoded) in shards(connection, id, &[shard_of(user)]).await? {
        let mut users: Users = codec::SHARD.decode(&encoded)?;
        users.retain(|(other, _)| *other != user);
        if users.is_empty() {
            let sql = "DELETE FROM experiment_shards WHERE experiment = $1 AND shard = $2";
            connection.execute(sql, values![id, shard]).await?;
        } else {
            SHARDS
                .upsert(connection, vec![values![id, shard, codec::SHARD.encode(&users)]])
                .await?;
        }
    }
    Ok(())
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
               AND EXISTS (SELECT 1 FROM experiment_shards WHERE experiment = experiments.id)";
    let unforgotten: Vec<i64> = store.connect().await?.column(sql, values![]).await?;
    for id in unforgotten {
        let some = "DELETE FROM experiment_shards WHERE experiment = $1 AND shard IN
                    (SELECT shard FROM experiment_shards WHERE experiment = $1 LIMIT 1000)";
        while store.change(some, values![id]).await? > 0 {}
    }
    Ok(())
}
