//! What format 2 changes in the data of format 1.

use serde_json::Value;

use crate::{Connection, Error, Result, random_id, sql::values};

pub(super) async fn convert(connection: &mut Connection) -> Result<()> {
    let first_commit = "INSERT INTO commits (position, id) SELECT position, $1 FROM log_head";
    connection.execute(first_commit, values![random_id()]).await?;

    let sql = "SELECT position, data FROM actions WHERE data LIKE '%experiments%'";
    for (position, data) in connection.rows::<(i64, String)>(sql, values![]).await? {
        let mut records: Vec<Value> = serde_json::from_str(&data).map_err(|error| {
            Error::Damaged(format!("the actions of commit {position}: {error}"))
        })?;
        records.iter_mut().for_each(keep_assignment);
        let update = "UPDATE actions SET data = $1 WHERE position = $2";
        connection.execute(update, values![Value::from(records).to_string(), position]).await?;
    }
    Ok(())
}

/// An experiment of format 1 dealt its users to the arms in the order in which they are listed.
fn keep_assignment(record: &mut Value) {
    if let Some(body) = record.pointer_mut("/action/put/body")
        && let Some(arms) = body.pointer("/plan/arms").and_then(Value::as_array)
    {
        body["arm_order"] = (0..arms.len()).collect();
    }
}
