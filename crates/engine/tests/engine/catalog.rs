//! The catalog, as imports and the API change it.

use engine::*;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use scoring::Period;

use crate::{fixture::*, reference::*};

on_both_stores!(
    many_small_changes_survive_compaction,
    a_catalog_of_several_rows_keeps_its_order,
    daily_imports_of_one_catalog_store_it_once,
    any_imports_patches_and_undos_leave_the_last_word_on_each_product,
    a_stock_update_spoils_only_the_pages_of_its_product,
);

/// Imports the prices of products 0, 1 and so on.
async fn import(engine: &Engine, prices: impl Iterator<Item = Option<f64>>) -> u32 {
    let mut ids = IdTable::default();
    let patch =
        |(id, price): (usize, Option<f64>)| Some((ids.intern(&id.to_string()), priced(price?)));
    let catalog = prices.enumerate().filter_map(patch).collect();
    let new = NewImport {
        shop: Shop::default(),
        name: "catalog.csv".to_owned(),
        summary: String::new(),
        digest: random_token(),
        author: "tester".to_owned(),
        zone: engine.zone(),
        catalog,
        hidden: Vec::new(),
        generated: false,
    };
    engine.stage(&ids).await.unwrap().commit(new).await.unwrap().number
}

async fn prices(instance: &Instance, count: usize) -> Vec<Option<f64>> {
    instance.engine.refresh().await.unwrap();
    let catalog = &instance.engine.exact_snapshot().await.unwrap().catalog;
    (0..count).map(|id| catalog.details(catalog.key(&id.to_string())?).price).collect()
}

async fn daily_imports_of_one_catalog_store_it_once(store: Store) {
    let instance = store.open().await;
    let expected: Vec<_> =
        (0..2000).map(|id| Some(f64::from(id * 7919 % 10_007) / 100.0)).collect();
    let size = async || store.number("SELECT SUM(LENGTH(data)) FROM catalog").await;
    import(&instance.engine, expected.iter().copied()).await;
    let once = size().await;
    for _ in 0..5 {
        import(&instance.engine, expected.iter().copied()).await;
    }
    assert_eq!(size().await, once);
    for number in 1..=5 {
        instance.engine.undo_import("tester", number).await.unwrap();
        assert_eq!(prices(&store.open().await, 2000).await, expected, "after undoing {number}");
    }
    instance.engine.undo_import("tester", 6).await.unwrap();
    assert_eq!(prices(&instance, 2000).await, [None; 2000]);
}

async fn any_imports_patches_and_undos_leave_the_last_word_on_each_product(store: Store) {
    const PRODUCTS: usize = 12;
    let (writer, follower) = (store.open().await, store.open().await);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut layers: Vec<(Option<u32>, Vec<Option<f64>>)> = Vec::new();
    let mut checkpoints = 0;
    for step in 0..330 {
        // Few prices, so that most patches repeat an earlier one. The undos come after a checkpoint too.
        let mut price = || rng.random_bool(0.6).then(|| f64::from(rng.random_range(1..3)));
        let said: Vec<_> = (0..PRODUCTS).map(|_| price()).collect();
        let imports: Vec<u32> = layers.iter().filter_map(|layer| layer.0).collect();
        match rng.random_range(0..10) {
            0..3 if !imports.is_empty() && !(60..290).contains(&step) => {
                let number = imports[rng.random_range(0..imports.len())];
                writer.engine.undo_import("tester", number).await.unwrap();
                layers.retain(|layer| layer.0 != Some(number));
            }
            3..6 => {
                let patch =
                    |(id, price): (usize, &Option<f64>)| Some((id.to_string(), priced((*price)?)));
                let patches = said.iter().enumerate().filter_map(patch).collect();
                writer.engine.update_products(patches).await.unwrap();
                layers.push((None, said));
            }
            _ => layers.push((Some(import(&writer.engine, said.iter().copied()).await), said)),
        }
        let last_word = |id: usize| layers.iter().rev().find_map(|layer| layer.1[id]);
        let expected: Vec<_> = (0..PRODUCTS).map(last_word).collect();
        assert_eq!(prices(&follower, PRODUCTS).await, expected, "step {step}");
        if step % 11 == 0 {
            writer.tidy().await;
            checkpoints += store.count("catalog_checkpoint").await;
            assert_eq!(prices(&store.open().await, PRODUCTS).await, expected, "step {step}");
        }
    }
    assert!(checkpoints > 0);
}

async fn a_stock_update_spoils_only_the_pages_of_its_product(store: Store) {
    let (instance, other) = (store.open().await, store.open().await);
    let mut reference = Reference::of(&traffic(1, 500, 30, store.now(), 2));
    instance.send(&reference.events).await;
    let stock = async |id: &str, available| {
        let patch = ProductPatch { available: Some(available), ..ProductPatch::default() };
        other.engine.update_products(vec![(id.to_owned(), patch)]).await.unwrap();
        instance.engine.refresh().await.unwrap();
    };
    instance.check(&reference).await;
    let (today, decided) = (instance.now(Period::Day), instance.engine.decided());
    let page = instance.page("all", today).await;
    stock("on no board", false).await;
    assert!(page.basis.holds(&instance.engine));

    stock("0", false).await;
    assert!(!page.basis.holds(&instance.engine));
    reference.excluded.push(0);
    let expected = reference.board(&instance.engine.zone(), &scoring::Formula::DEFAULT, today);
    assert_eq!(scores(&instance.page("all", today).await), expected);
    assert_eq!(instance.engine.decided(), decided);
}

async fn many_small_changes_survive_compaction(store: Store) {
    let (writer, follower) = (store.open().await, store.open().await);
    for number in 0..230 {
        let name = ProductPatch { name: Some(format!("Name {number}")), ..ProductPatch::default() };
        let patches =
            vec![(number.to_string(), name), ((number / 2).to_string(), priced(number.into()))];
        writer.engine.update_products(patches).await.unwrap();
        if number == 100 {
            follower.engine.refresh().await.unwrap();
        }
    }
    writer.tidy().await;
    if let Some(postgres) = &store.postgres {
        assert_eq!(
            postgres.run("SELECT (SELECT COUNT(*) FROM catalog), COUNT(*) FROM product_ids"),
            "1|1\n"
        );
    }
    for instance in [follower, store.open().await] {
        instance.engine.refresh().await.unwrap();
        let catalog = &instance.engine.exact_snapshot().await.unwrap().catalog;
        assert_eq!(catalog.len(), 230);
        for number in 0..230 {
            let details = catalog.details(catalog.key(&number.to_string()).unwrap());
            assert_eq!(details.name.unwrap(), format!("Name {number}"));
            assert_eq!(details.price, (number < 115).then(|| f64::from(2 * number + 1)));
        }
    }
}

async fn a_catalog_of_several_rows_keeps_its_order(store: Store) {
    let instance = store.open().await;
    // Each product is patched twice in one commit, and the later price stands.
    let patches = |from: u32| {
        let patch = |at: u32| ((at % 12_000).to_string(), priced((from + at).into()));
        (0..24_000).map(patch).collect()
    };
    for from in [0, 100_000] {
        instance.engine.update_products(patches(from)).await.unwrap();
        instance.tidy().await;
        let catalog = &store.open().await.engine.exact_snapshot().await.unwrap().catalog;
        for id in 0..12_000 {
            let price = catalog.details(catalog.key(&id.to_string()).unwrap()).price;
            assert_eq!(price, Some(f64::from(from + 12_000 + id)));
        }
    }
}
