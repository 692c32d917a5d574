//! From format 1, which replayed every action at each start and had no checksums.

mod layouts;

use std::collections::BTreeMap;

use futures::TryStreamExt;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::{
    Connection, Error, Result, blocks, catalog, codec,
    documents::{self, Document, Record},
    events, experiments, history, log, product_ids,
    sql::{Sql, Value, values},
    table::Table,
};

pub(super) async fn migrate(connection: &mut Connection, schema: &'static str) -> Result<()> {
    let mut replay = Replay::default();
    let mut actions = connection
        .stream::<(i64, String)>("SELECT position, data FROM actions ORDER BY position", values![]);
    while let Some((position, data)) = actions.try_next().await? {
        let damaged =
            |cause: String| Error::Damaged(format!("the actions of commit {position}: {cause}"));
        let actions: Vec<Action> =
            serde_json::from_str(&data).map_err(|it| damaged(it.to_string()))?;
        for action in actions {
            replay.take(action).ok_or_else(|| damaged("one is of no known kind".to_owned()))?;
        }
    }
    drop(actions);
    let head: Vec<(i64, i64, Option<Vec<u8>>)> =
        connection.rows("SELECT position, checkpoint, feeds FROM head", values![]).await?;
    let shards = shard_users(connection).await?;

    connection.script(schema).await?;
    experiments::SHARDS.insert(connection, shards).await?;
    for (position, checkpoint, feeds) in head {
        log::name_commit(connection, position).await?;
        if let Some(feeds) = feeds {
            log::set_checkpoint(connection, checkpoint, layouts::feeds(&feeds)?).await?;
        }
    }
    documents::put(connection, replay.documents.into_values().collect()).await?;
    history::put(connection, replay.history).await?;
    let sum = format!("UPDATE log_head SET blocks_sum = ({})", blocks::SUM);
    connection.script(sum).await?;
    let tables: [(&Table, Option<Rewrite>); 6] = [
        (&blocks::LABELS, Some(layouts::summary)),
        (&blocks::DATA, Some(layouts::block)),
        (&catalog::PATCHES, Some(layouts::patches)),
        (&events::TABLE, Some(layouts::events)),
        (&experiments::LEDGERS, None),
        (&product_ids::TABLE, None),
    ];
    for (table, rewrite) in tables {
        rewrite_rows(connection, table, rewrite).await?;
    }
    Ok(())
}

/// The rows of shards that hold what each experiment's users had a row each for.
async fn shard_users(connection: &mut Connection) -> Result<Vec<Vec<Value>>> {
    let sql =
        "SELECT experiment, user_key, journey FROM experiment_users ORDER BY experiment, user_key";
    let (mut users, mut shards) =
        (connection.stream::<(i64, i64, Vec<u8>)>(sql, values![]), Vec::new());
    let mut next = users.try_next().await?;
    while let Some((id, first, _)) = next {
        let (shard, mut members) = (experiments::shard_of(first), Vec::new());
        let is_member = |it: &mut (i64, i64, _)| (it.0, experiments::shard_of(it.1)) == (id, shard);
        while let Some((_, user, journey)) = next.take_if(is_member) {
            members.push((user, journey));
            next = users.try_next().await?;
        }
        shards.push(values![id, shard, codec::SHARD.encode(&members)]);
    }
    Ok(shards)
}

type Rewrite = fn(&[u8]) -> Result<Vec<u8>>;

/// Gives each row its checksum, and its encoded column, which is the last, its new layout.
async fn rewrite_rows(
    connection: &mut Connection,
    table: &Table,
    rewrite: Option<Rewrite>,
) -> Result<()> {
    let (key, length) = (table.key.join(", "), table.key.len());
    let places = (1..=length).map(|place| format!("${place}")).collect::<Vec<_>>().join(", ");
    let next = format!("WHERE ({key}) > ({places}) ORDER BY {key} LIMIT 32");
    let (name, column) = (table.name, table.columns[table.columns.len() - 1]);
    let update = format!(
        "UPDATE {name} SET checksum = ${}, {column} = ${} WHERE ({key}) = ({places})",
        length + 1,
        length + 2
    );
    let mut last = vec![Value::Integer(i64::MIN); length];
    loop {
        let rows = table.stream(connection, Sql::reused(next.clone()), last.clone());
        let rows: Vec<_> = rows.try_collect().await?;
        if rows.is_empty() {
            return Ok(());
        }
        for mut row in rows {
            let encoded = length + table.columns.len() - 1;
            if let (Value::Bytes(bytes), Some(rewrite)) = (&mut row[encoded], rewrite) {
                *bytes = rewrite(bytes)?;
            }
            last = row[..length].to_vec();
            let mut values = last.clone();
            values.extend([table.checksum(&row).into(), row.swap_remove(encoded)]);
            connection.execute(Sql::reused(update.clone()), values).await?;
        }
    }
}

#[derive(Deserialize)]
struct Action {
    #[serde(flatten)]
    record: Record,
    /// One field, whose name is the kind.
    action: BTreeMap<String, Json>,
}

/// What the actions so far leave in force, and what the history says of them.
#[derive(Default)]
struct Replay {
    documents: BTreeMap<(String, String), Document>,
    history: Vec<history::Entry>,
    imports: u32,
}

impl Replay {
    fn take(&mut self, Action { record, action }: Action) -> Option<()> {
        let (kind, mut facts) = action.into_iter().next()?;
        let text = |field: &str| Some(facts[field].as_str()?.to_owned());
        let id = facts["id"].to_string();
        let mut kind = kind.as_str();
        match kind {
            "set_zone" => self.put(&record, "shop", "zone", facts["name"].clone()),
            "publish" => {
                let ranking = text("ranking")?;
                let version = self.versions(&ranking).len() + 1 + usize::from(ranking == "all");
                let body = json!({"formula": facts["formula"], "note": facts["note"]});
                self.put(&record, "formulas", &format!("{ranking}/{version:06}"), body);
            }
            "remove_ranking" => self
                .versions(&text("ranking")?)
                .iter()
                .for_each(|name| _ = self.delete("formulas", name)),
            "hide" => self.put(&record, "hidden", &text("product_id")?, Json::Null),
            "show" => _ = self.delete("hidden", &text("product_id")?),
            "import" => {
                self.imports += 1;
                self.put(&record, "shop", "imports", self.imports.into());
                self.put(&record, "imports", &id, facts.clone());
                facts = json!({"name": facts["name"], "summary": facts["summary"]});
            }
            "undo_import" => facts = json!({"name": self.delete("imports", &id)?["name"]}),
            "void" => {
                self.put(&record, "voids", &id, facts.clone());
                facts = scope(&facts);
            }
            "reverse_void" => facts = scope(&self.delete("voids", &id)?),
            "add_key" => {
                self.put(&record, "keys", &text("name")?, facts.clone());
                facts = json!({"name": facts["name"], "role": facts["role"]});
            }
            "revoke_key" => _ = self.delete("keys", &text("name")?),
            "put" => {
                let (collection, name) = (text("collection")?, text("name")?);
                match (collection.as_str(), facts["body"].take()) {
                    ("running experiments", Json::Null) => return Some(()),
                    ("running experiments" | "stopped experiments", experiment) => {
                        (kind, facts) = self.experiment(&record, experiment)?
                    }
                    (_, Json::Null) => (kind, _) = ("delete", self.delete(&collection, &name)),
                    (_, body) => (kind, ()) = ("save", self.put(&record, &collection, &name, body)),
                }
                facts.as_object_mut()?.remove("body");
            }
            _ => return None,
        }
        let before = self.history.last().filter(|it| it.record.position == record.position);
        let part = before.map_or(0, |before| before.part + 1);
        self.history.push(history::Entry { record, part, action: json!({kind: facts}) });
        Some(())
    }

    /// Keeps an experiment as it now stands, and returns what was done to it.
    fn experiment(
        &mut self,
        record: &Record,
        mut experiment: Json,
    ) -> Option<(&'static str, Json)> {
        // It dealt its users to the arms in the order in which they are listed.
        experiment["arm_order"] = (0..experiment["plan"]["arms"].as_array()?.len()).collect();
        let name = experiment["plan"]["name"].as_str()?.to_owned();
        let done = match (&experiment["published"]["arm"], &experiment["stopped_at"]) {
            (Json::String(arm), _) => ("publish_arm", json!({"name": name, "arm": arm})),
            (_, Json::String(_)) => ("stop_experiment", json!({"name": name})),
            _ => ("start_experiment", json!({"name": name})),
        };
        self.put(record, "experiments", &name, experiment);
        Some(done)
    }

    fn versions(&self, ranking: &str) -> Vec<String> {
        let [first, end] =
            ["/", "0"].map(|next| ("formulas".to_owned(), format!("{ranking}{next}")));
        self.documents.range(first..end).map(|(key, _)| key.1.clone()).collect()
    }

    fn put(&mut self, record: &Record, collection: &str, name: &str, body: Json) {
        let (collection, name) = (collection.to_owned(), name.to_owned());
        let key = (collection.clone(), name.clone());
        let document =
            Document { collection, name, position: record.position, record: record.clone(), body };
        self.documents.insert(key, document);
    }

    fn delete(&mut self, collection: &str, name: &str) -> Option<Json> {
        Some(self.documents.remove(&(collection.to_owned(), name.to_owned()))?.body)
    }
}

fn scope(void: &Json) -> Json {
    let fields = ["user_id", "product_id", "from", "to", "note"];
    fields.into_iter().map(|field| (field, void[field].clone())).collect()
}
