//! Overlaps, undo, trials, advice and export, on a real store.

use std::io::{Read, Seek};

use engine::{Engine, ProductPatch, Snapshot};
use import::{Advice, Format, OnOverlap, Staged};
use proptest::prelude::*;
use tempfile::TempDir;

use crate::*;

struct Store {
    engine: Engine,
    _folder: TempDir,
}

impl Store {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let options = engine::Options {
            folder: folder.path().into(),
            zone: Some(shop("UTC").zone),
            ..Default::default()
        };
        Self { engine: Engine::open(options).await.unwrap(), _folder: folder }
    }

    async fn stage(
        &self,
        file: impl AsRef<[u8]>,
        choice: Option<OnOverlap>,
    ) -> Result<Staged, ImportError> {
        read(file).stage(&self.engine, "test", choice).await
    }

    async fn import(&self, file: impl AsRef<[u8]>, choice: Option<OnOverlap>) -> u32 {
        self.stage(file, choice).await.unwrap().commit().await.unwrap().number
    }

    async fn undo(&self, number: u32) -> engine::Result<()> {
        self.engine.undo_import("test", number).await.map(drop)
    }

    /// Every stored total and detail, by product id.
    async fn state(&self) -> Vec<String> {
        let snapshot: &Snapshot = &self.engine.exact_snapshot().await.unwrap();
        let (catalog, mut lines) = (&snapshot.catalog, Vec::new());
        for (bucket, slot) in snapshot.slots(..) {
            let block = self.engine.load_parts(&slot.parts).await.unwrap();
            for metric in block.metrics() {
                lines.extend(block.values(metric).map(|(key, value)| {
                    format!("{bucket:?} {} {metric} {value}", catalog.id(key))
                }));
            }
        }
        let described =
            (0..catalog.len() as u32).filter(|&key| catalog.details(key) != Default::default());
        lines
            .extend(described.map(|key| format!("{} {:?}", catalog.id(key), catalog.details(key))));
        lines.extend(snapshot.settings.hidden.keys().map(|id| format!("{id} is hidden")));
        lines.sort();
        lines
    }

    async fn export(&self, format: Format) -> [Vec<u8>; 2] {
        let snapshot = self.engine.exact_snapshot().await.unwrap();
        let files = [(); 2].map(|()| tempfile::tempfile().unwrap());
        import::export_totals(&self.engine, &snapshot, true, format, files[0].try_clone().unwrap())
            .await
            .unwrap();
        import::export_catalog(&snapshot, format, files[1].try_clone().unwrap()).unwrap();
        files.map(|mut file| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
            bytes
        })
    }
}

/// `14 view A` is a view of A on 2026-03-14.
fn events(rows: &str) -> String {
    let row = |row: &str| {
        format!(
            "\n2026-03-{},5,female",
            row.replacen(' ', " 10:00,", 1).replace(" A", ",A").replace(" B", ",B")
        )
    };
    "time,event,sku,price,gender".to_owned() + &rows.split(", ").map(row).collect::<String>()
}

async fn state_of(rows: &str) -> Vec<String> {
    let store = Store::new().await;
    store.import(events(rows), None).await;
    store.state().await
}

const OLD: &str = "13 view A, 14 view A, 14 order A, 14 order B";
const NEW: &str = "14 view B, 15 view B";

#[tokio::test]
async fn each_answer_to_an_overlap_does_what_it_says_and_can_be_undone() {
    let store = Store::new().await;
    store.import(events(OLD), None).await;
    let asked = store.stage(events(NEW), None).await.unwrap_err().to_string();
    assert!(
        asked.contains("on 2026-03-14: it has 1 view there, and the store has 1 view"),
        "{asked}"
    );
    for (choice, result) in [
        (OnOverlap::Replace, "13 view A, 14 order A, 14 order B, 14 view B, 15 view B".to_owned()),
        (OnOverlap::Add, format!("{OLD}, {NEW}")),
        (OnOverlap::Keep, format!("{OLD}, 15 view B")),
    ] {
        let number = store.import(events(NEW), Some(choice)).await;
        assert_eq!(store.state().await, state_of(&result).await, "{choice:?}");
        store.undo(number).await.unwrap();
        assert_eq!(store.state().await, state_of(OLD).await, "{choice:?}");
    }
}

#[tokio::test]
async fn other_signals_of_the_same_day_are_no_overlap() {
    let store = Store::new().await;
    store.import(events("14 view A"), None).await;
    store.import(events("14 order A"), None).await;
    assert_eq!(store.state().await, state_of("14 view A, 14 order A").await);
}

#[tokio::test]
async fn undo_in_any_order_leaves_what_the_other_imports_would_have() {
    let store = Store::new().await;
    for rows in [OLD, NEW, "14 view A, 14 view A"] {
        store.import(events(rows), Some(OnOverlap::Replace)).await;
    }
    assert!(
        store
            .undo(2)
            .await
            .unwrap_err()
            .to_string()
            .contains("Import 3 (file) replaced these days again")
    );
    store.undo(1).await.unwrap();
    assert_eq!(store.state().await, state_of("14 view A, 14 view A, 15 view B").await);
    store.undo(3).await.unwrap();
    assert_eq!(store.state().await, state_of(NEW).await);
    store.undo(2).await.unwrap();
    assert_eq!(store.state().await, [""; 0]);
}

#[tokio::test]
async fn two_imports_of_one_day_at_once_cannot_both_count_unasked() {
    let store = Store::new().await;
    let (first, second) =
        (store.stage(events(OLD), None).await, store.stage(events(NEW), None).await);
    first.unwrap().commit().await.unwrap();
    assert!(
        second.unwrap().commit().await.unwrap_err().to_string().contains("came or went meanwhile")
    );
    assert_eq!(store.state().await, state_of(OLD).await);
}

#[tokio::test]
async fn names_in_events_fill_a_catalog_and_never_overwrite_it() {
    let store = Store::new().await;
    let catalog = store.import("sku,name\nA1,Proper name", None).await;
    store.import("date,sku,name,price\n2026-03-14,A1,OLD NAME,5", None).await;
    let details = async || {
        let snapshot = store.engine.exact_snapshot().await.unwrap();
        let details = snapshot.catalog.details(0);
        (details.name.unwrap().to_owned(), details.price)
    };
    assert_eq!(details().await, ("Proper name".to_owned(), Some(5.0)));
    store.undo(catalog).await.unwrap();
    assert_eq!(details().await, ("OLD NAME".to_owned(), Some(5.0)));
}

#[tokio::test]
async fn a_trial_shows_the_new_top_and_changes_nothing() {
    let store = Store::new().await;
    assert_eq!(store.stage(events("14 view A"), None).await.unwrap().trial().await.unwrap(), None);
    store.import(events("14 view A, 14 view A, 14 view B"), None).await;
    let before = store.state().await;
    let staged = store.stage(events("14 view B"), Some(OnOverlap::Replace)).await.unwrap();
    let trial = staged.trial().await.unwrap().unwrap();
    let rows: Vec<_> =
        trial.rows.iter().map(|row| (row.product.id.as_str(), row.before, row.after)).collect();
    assert_eq!(rows, [("B", Some(2), Some(1)), ("A", Some(1), None)]);
    drop(staged);
    assert_eq!(store.state().await, before);
}

#[tokio::test]
async fn advice_points_out_split_ids_and_postage() {
    let file = "date,event,sku,name,price\n2026-03-14,view,mug,Mug,\n2026-03-14,order,mug-red,Mug,5\n\
        2026-03-14,order,mug-blue,Mug,5\n2026-03-14,order,S1,Shipping,3";
    let store = Store::new().await;
    store.import(file, None).await;
    let advice = import::advice(&store.engine, &read(file).report).await;
    let [Advice::UnviewedOrders { unviewed: 3, links: 2, .. }, Advice::Fees { products }] =
        &advice[..]
    else {
        panic!("{advice:?}")
    };
    assert_eq!((products.len(), &*products[0].id), (1, "S1"));
}

#[tokio::test]
async fn variants_are_linked_across_files_by_an_import_that_can_be_undone() {
    let store = Store::new().await;
    store
        .import("date,event,sku,name\n2026-03-13,view,P1,Mug\n2026-03-13,view,P2,Vase", None)
        .await;
    let orders = "date,sku,name,price\n2026-03-14,P1-red,Red mug,5\n2026-03-14,77,Vase - Large,9";
    store.import(orders, None).await;
    let (before, report) = (store.state().await, read(orders).report);
    assert!(matches!(
        import::advice(&store.engine, &report).await[..],
        [Advice::UnviewedOrders { links: 2, .. }]
    ));

    let linked =
        import::link_variants(&store.engine, "test", report.days.unwrap().1).await.unwrap();
    let catalog = store.engine.exact_snapshot().await.unwrap().catalog.clone();
    let parents = ["P1-red", "77"].map(|id| catalog.id(catalog.parent(catalog.key(id).unwrap())));
    assert_eq!(parents, ["P1", "P2"]);
    assert_eq!(import::advice(&store.engine, &report).await, []);
    store.undo(linked.number).await.unwrap();
    assert_eq!(store.state().await, before);
}

#[tokio::test]
async fn what_keep_left_out_counts_once_nothing_is_left_to_yield_to() {
    let store = Store::new().await;
    store.import(events(OLD), None).await;
    store.import(events("14 view A"), Some(OnOverlap::Add)).await;
    let staged = store.stage(events(NEW), Some(OnOverlap::Keep)).await.unwrap();
    assert_eq!(staged.report.summary(), "1 view, 1 product, 2026-03-15");
    staged.commit().await.unwrap();
    store.undo(1).await.unwrap();
    assert_eq!(store.state().await, state_of("14 view A, 15 view B").await);
    store.undo(2).await.unwrap();
    assert_eq!(store.state().await, state_of(NEW).await);
    store.undo(3).await.unwrap();
    assert_eq!(store.state().await, [""; 0]);
}

#[tokio::test]
async fn undoing_a_catalog_shows_what_only_it_hid() {
    let store = Store::new().await;
    store.engine.hide("test", "C", true).await.unwrap();
    store.import("sku,hidden\nA,yes\nB,yes\nC,yes", None).await;
    store.import("sku,hidden\nB,yes", None).await;
    store.undo(1).await.unwrap();
    assert_eq!(store.state().await, ["B is hidden", "C is hidden"]);
    store.undo(2).await.unwrap();
    assert_eq!(store.state().await, ["C is hidden"]);
}

#[tokio::test]
async fn a_trial_looks_at_the_file_s_own_days_and_marks_new_names() {
    let store = Store::new().await;
    store
        .import(
            "date,sku,name,price\n2026-01-05,A,Mug,5\n2026-01-05,A,Mug,5\n2026-03-14,C,Pen,2",
            None,
        )
        .await;
    let staged =
        store.stage("date,sku,price\n2026-01-05,B,5", Some(OnOverlap::Replace)).await.unwrap();
    assert_eq!(
        staged.trial().await.unwrap().unwrap().summary(),
        "In the top 20 of 2026-01-05, 1 product would enter, 1 would leave and 0 would move. The top would \
         change on 1 of 1 day tried before the latest. On the file's days, 2 orders would become 1."
    );
    let trial = store
        .stage("sku,name\nC,Fountain pen", None)
        .await
        .unwrap()
        .trial()
        .await
        .unwrap()
        .unwrap();
    assert_eq!(trial.rows[0].old_name.as_deref(), Some("Pen"));
}

#[tokio::test]
async fn attributes_that_are_long_together_come_back_from_parquet() {
    let (store, copy) = (Store::new().await, Store::new().await);
    let text = "z".repeat(1500);
    let file = format!("sku,name,attributes.care,attributes.story\nA1,Mug,{text},{text}");
    store.import(file, None).await;
    let [_, catalog] = store.export(Format::Parquet).await;
    copy.import(catalog, None).await;
    assert_eq!(copy.state().await, store.state().await);
}

prop_compose! {
    fn event()(
        time in "2026-03-1[34]( 0[89]:30)?", event in "view|like|unlike|cart|uncart|order|order|cancel",
        id in "A|007|=1\\+1|-5|''=x|'1\\.0|'1,001|상품", price in "|[1-9][0-9]{0,8}\\.[0-9]{2}|0\\.125",
        quantity in "|3|-2|0\\.5", audience in "(f|m)?,(23|41)?",
    ) -> String {
        format!("\n{time},{event},\"{id}\",{price},{quantity},{audience}")
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(8))]

    #[test]
    fn an_export_imports_as_the_same_store(rows in prop::collection::vec(event(), 1..60)) {
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let store = Store::new().await;
            store.import("time,event,sku,price,quantity,gender,age".to_owned() + &rows.concat(), None).await;
            let patch = ProductPatch { name: Some("=cmd|' /C calc'!A0".into()), price: Some(1.125), available: Some(false), ..Default::default() };
            store.engine.update_products(vec![("@home".into(), patch)]).await.unwrap();
            store.engine.hide("test", "recalled", true).await.unwrap();
            for format in [Format::Csv, Format::Parquet] {
                let copy = Store::new().await;
                for file in store.export(format).await {
                    if format == Format::Csv {
                        let mut cells = csv::Reader::from_reader(&file[..]).into_records().flatten();
                        assert!(cells.all(|row| row.iter().all(|cell| !cell.starts_with(['=', '@', '-']))));
                    }
                    copy.import(file, None).await;
                }
                assert_eq!(copy.state().await, store.state().await, "{format:?}");
            }
        });
    }
}
