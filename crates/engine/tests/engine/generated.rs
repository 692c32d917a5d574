use std::{collections::BTreeSet, sync::Arc};

use demo::{GeneratedShop, ShopPlan};
use engine::*;
use scoring::{Formula, Mode, Moment, Period};

use crate::fixture::*;

#[tokio::test]
async fn about_a_fifth_of_products_are_active_each_day_and_each_at_least_once() {
    let store = Store::sqlite();
    let engine = store.open().await.engine;
    demo::generate(&engine, ShopPlan::long_tailed(5000, 3), 30).await.unwrap();
    let (snapshot, mut seen) = (engine.snapshot().await.unwrap(), BTreeSet::new());
    for day in (engine.today() - 29).through(engine.today()) {
        let active =
            engine.block(&snapshot, Bucket::of_day(day)).await.unwrap().unwrap().all_products();
        assert!((850..1250).contains(&active.len()), "{} on {day}", active.len());
        seen.extend(active);
    }
    assert_eq!((seen.len(), snapshot.last_hour(engine.today())), (5000, Some(engine.this_hour())));
}

#[tokio::test]
async fn the_three_modes_crown_three_products_of_the_demo_on_any_day() {
    let store = Store::sqlite();
    let engine = store.open().await.engine;
    let shop = Arc::new(GeneratedShop::new(ShopPlan::DEMO));
    // The last day is cut short just after the time sale, when that weighs most.
    shop.import(&engine, (engine.today() - 20).at(0)..=engine.this_hour(), false).await.unwrap();
    let snapshot = engine.snapshot().await.unwrap();
    for day in (engine.today() - 20).through(engine.today()) {
        let mut crowned = BTreeSet::new();
        for mode in Mode::ALL {
            let spec = engine.whole_spec(
                Formula { mode, ..Formula::DEFAULT },
                Moment::new(Period::Day, day.at(0)),
            );
            crowned.insert(engine.board(&snapshot, &spec).await.unwrap().top(1)[0].product);
        }
        assert_eq!(crowned.len(), 3, "{day}");
    }
}
