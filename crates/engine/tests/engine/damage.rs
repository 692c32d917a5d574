//! A store in which bits have flipped.

use demo::ShopPlan;
use engine::*;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use scoring::Period;
use sqlx::AssertSqlSafe;

use crate::{fixture::*, reference::*};

/// What is stored, and what says where it belongs.
const PLACES: [(&str, &str); 14] = [
    ("block_data", "data"),
    ("blocks", "day"),
    ("blocks", "source"),
    ("events", "data"),
    ("events", "earliest"),
    ("catalog", "data"),
    ("catalog", "fills"),
    ("product_ids", "data"),
    ("documents", "body"),
    ("documents", "name"),
    ("history", "action"),
    ("checkpoints", "feeds"),
    ("log_head", "checkpoint"),
    ("log_head", "blocks_sum"),
];

async fn shop() -> Store {
    let store = Store::sqlite();
    let instance = store.open().await;
    demo::generate(&instance.engine, ShopPlan::long_tailed(60, 1), 2).await.unwrap();
    instance.publish("all", formula(r#"{"mode": "linear"}"#)).await;
    instance.engine.hide("tester", "3", true).await.unwrap();
    for seed in 0..2 {
        instance.tidy().await;
        instance.send(&traffic(seed, 200, 30, store.now(), 20)).await;
    }
    store
}

async fn boards(store: &Store) -> Result<Vec<Scores>> {
    let engine = Engine::open(store.options.clone()).await?;
    let (rankings, mut boards) = (Rankings::new(engine.clone(), &Redis::absent()), Vec::new());
    for period in Period::ALL {
        let moment = scoring::Moment::new(period, engine.this_hour());
        boards.push(scores(&rankings.page(&BoardQuery::live("all", moment), 1, 1000).await?));
    }
    Ok(boards)
}

/// Flips one bit of a value. The same seed flips it back.
async fn flip(store: &Store, (table, column): (&str, &str), seed: u64) {
    let (mut rng, mut connection) =
        (Xoshiro256PlusPlus::seed_from_u64(seed), store.connect().await);
    let offset = rng.random_range(0..store.count(table).await);
    let select = format!(
        "SELECT rowid, typeof({column}), CAST({column} AS BLOB) FROM {table} ORDER BY rowid LIMIT 1 OFFSET {offset}"
    );
    let (row, kind, mut bytes): (i64, String, Vec<u8>) =
        sqlx::query_as(AssertSqlSafe(select)).fetch_one(&mut connection).await.unwrap();
    if kind == "integer" {
        let number: i64 = String::from_utf8(bytes).unwrap().parse().unwrap();
        bytes = (number ^ (1 << rng.random_range(0..3))).to_string().into();
    } else {
        let at = rng.random_range(0..bytes.len());
        bytes[at] ^= 1 << rng.random_range(0..if kind == "text" { 4 } else { 8 });
    }
    let update = format!("UPDATE {table} SET {column} = CAST($1 AS {kind}) WHERE rowid = {row}");
    sqlx::query(AssertSqlSafe(update)).bind(bytes).execute(&mut connection).await.unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_flipped_bit_is_found_by_check_and_changes_no_board() {
    let store = shop().await;
    let (location, expected) = (store.options.location(), boards(&store).await.unwrap());
    let mut refused = 0;
    for (seed, place) in (0..84).zip(PLACES.into_iter().cycle()) {
        assert_eq!(::store::check(&location).await.unwrap(), [""; 0], "before {place:?}");
        flip(&store, place, seed).await;
        assert_ne!(::store::check(&location).await.unwrap(), [""; 0], "{place:?} {seed}");
        match boards(&store).await {
            Ok(boards) => assert_eq!(boards, expected, "{place:?} {seed}"),
            Err(Error::Damaged(_)) => refused += 1,
            Err(other) => panic!("{place:?} {seed}: {other}"),
        }
        flip(&store, place, seed).await;
    }
    assert!(refused > 30, "{refused}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn damage_is_named_in_health_and_is_not_backed_up() {
    let store = shop().await;
    let damage = "UPDATE block_data SET checksum = ~checksum";
    sqlx::query(damage).execute(&mut store.connect().await).await.unwrap();
    let instance = store.open().await;
    let query = BoardQuery::live("all", instance.now(Period::Day));
    let error = instance.rankings.page(&query, 1, 20).await.unwrap_err().to_string();
    assert!(error.contains("fails its checksum (block_data"), "{error}");
    let problem = instance.rankings.health().await.unwrap().store_problem.unwrap();
    assert!(problem.contains("ranking-lab check"), "{problem}");

    let folder = tempfile::tempdir().unwrap();
    let backup = Location::Folder(folder.path().join("backup"));
    let error = ::store::copy(&store.options.location(), &backup).await.unwrap_err().to_string();
    assert!(error.contains("fails its checksum (block_data"), "{error}");
    assert!(!folder.path().join("backup/store.sqlite").exists());
}
