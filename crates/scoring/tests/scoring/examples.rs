use std::sync::Arc;

use scoring::*;

use crate::shop::*;

fn formula(json: &str) -> Formula {
    serde_json::from_str(json).unwrap()
}

#[track_caller]
fn check(shop: &Shop, json: &str, day: i32, expected: &[(ProductKey, f64)]) {
    let top = shop.board(&formula(json), day).top(10);
    assert_eq!(top.len(), expected.len(), "{top:?}");
    for (entry, &(product, score)) in top.iter().zip(expected) {
        assert!(entry.product == product && (entry.score - score).abs() < 1e-6, "{top:?}");
    }
}

#[test]
fn one_large_order_in_each_mode() {
    let shop = Shop::of(vec![order(1, 0, 2_890_000.0)]);
    check(&shop, r#"{"mode": "linear", "weights": {"order": 0.5}}"#, 0, &[(1, 1_445_000.0)]);
    check(&shop, r#"{"mode": "log", "weights": {"order": 0.5}}"#, 0, &[(1, 3.230449)]);
    check(&shop, r#"{"mode": "count", "weights": {"order": 0.5}}"#, 0, &[(1, 0.5)]);
}

#[test]
fn many_small_orders_beat_one_large_in_log_only() {
    let shop = Shop::of([vec![order(1, 0, 1000.0); 100], vec![order(2, 0, 1e6)]].concat());
    check(&shop, r#"{"mode": "linear", "weights": {"order": 1}}"#, 0, &[(2, 1e6), (1, 1e5)]);
    check(&shop, r#"{"mode": "log", "weights": {"order": 1}}"#, 0, &[(1, 300.0), (2, 6.0)]);
}

#[test]
fn carry_over_live_and_nightly() {
    let shop = Shop::of(vec![order(1, 0, 100.0), order(1, 2, 10.0)]);
    let live = r#"{"mode": "linear", "weights": {"order": 1}}"#;
    let nightly =
        r#"{"mode": "linear", "weights": {"order": 1}, "carry": 0.3, "freshness": "daily"}"#;
    for (day, (today, next_day)) in (0..).zip([(100.0, 100.0), (10.0, 30.0), (11.0, 19.0)]) {
        check(&shop, live, day, &[(1, today)]);
        check(&shop, nightly, day + 1, &[(1, next_day)]);
    }
    check(&shop, nightly, 0, &[]);
    check(&shop, live, 31, &[(1, 0.0)]);
    check(&shop, live, 32, &[]);
}

#[test]
fn totals_outgrow_each_width_of_column_whole() {
    let views = |count| {
        let mut builder = BlockBuilder::default();
        builder.add(0, Metric::VIEWS, count);
        builder.finish()
    };
    for edge in [i64::from(i16::MAX), i32::MAX.into(), i16::MIN.into(), i32::MIN.into()] {
        for count in [edge - 1, edge, edge + 1] {
            let block = Arc::new(Block::sum([&views(count - 1), &views(1)]));
            assert_eq!(block.get(0, Metric::VIEWS), count);
            let terms = [Term { factor: 0.5, block }];
            let frame = Frame::fold(&Formula::DEFAULT, &terms, &Shop::of(Vec::new()).products());
            assert_eq!(frame.values(0), BySignal::built_in([count as f64 / 2.0, 0.0, 0.0, 0.0]));
        }
    }
}

#[test]
fn ties_go_to_the_larger_id_by_bytes() {
    let shop = Shop::of(
        [vec![event(9, 0, EventType::View); 3], vec![event(10, 0, EventType::Cart)]].concat(),
    );
    let expected = [Entry { product: 9, score: 0.3 }, Entry { product: 10, score: 0.3 }];
    assert_eq!(shop.board(&Formula::DEFAULT, 0).top(2), expected);
}

#[test]
fn orders_without_a_price_use_the_catalog_or_count_as_one() {
    let three = |product| Event { quantity: 3.0, ..event(product, 0, EventType::Order) };
    let shop = Shop { prices: vec![100.0], ..Shop::of(vec![three(0), three(1)]) };
    check(&shop, r#"{"mode": "linear", "weights": {"order": 1}}"#, 0, &[(0, 300.0), (1, 1.0)]);
    check(&shop, r#"{"mode": "log", "weights": {"order": 1}}"#, 0, &[(0, 2.0), (1, 1.0)]);
    assert_eq!(shop.board(&Formula::DEFAULT, 0).frame().unvalued_orders(), 1);
}

#[test]
fn a_cancel_takes_no_more_than_its_units_are_worth() {
    let line = |quantity| Event { quantity, ..order(1, 0, 10.0) };
    let (log, count) =
        (r#"{"weights": {"order": 1}}"#, r#"{"mode": "count", "weights": {"order": 1}}"#);
    check(&Shop::of(vec![line(10.0), line(-1.0), line(-1.0)]), log, 0, &[(1, 1.6)]);
    check(&Shop::of([vec![line(1.0); 20], vec![line(-20.0)]].concat()), count, 0, &[]);
    let one_large = [vec![line(1.0); 10], vec![line(1000.0), line(-1000.0)]].concat();
    check(&Shop::of(one_large), count, 0, &[(1, 10.0)]);
}

#[test]
fn a_day_passes_on_the_cancels_that_it_cannot_hold() {
    let line = |day, quantity| Event { quantity, ..order(1, day, 10.0) };
    let shop = Shop::of(vec![line(0, 5.0), line(2, 1.0), line(2, -3.0)]);
    check(&shop, r#"{"mode": "linear", "weights": {"order": 1}, "carry": 0.5}"#, 2, &[(1, 15.0)]);
    check(&shop, r#"{"mode": "linear", "weights": {"order": 1}, "carry": 0}"#, 2, &[(1, 10.0)]);
}

#[test]
fn a_variant_of_a_variant_belongs_to_the_top_and_a_circle_to_nobody() {
    let views = (0..6).map(|product| event(product, 0, EventType::View)).collect();
    let shop = Shop { parents: [(1, 0), (2, 1), (3, 4), (4, 3)].into(), ..Shop::of(views) };
    check(&shop, "{}", 0, &[(0, 0.3), (5, 0.1), (4, 0.1), (3, 0.1)]);
}

#[test]
fn bad_events_are_named_and_gifts_ignored() {
    let order = |price, quantity| Activity::new(EventType::Order, Some(price), Some(quantity));
    assert_eq!(order(-1.0, 1.0), Err(BadActivity::NegativePrice));
    assert_eq!(order(1.0, 0.0), Err(BadActivity::ZeroQuantity));
    assert_eq!(order(1e12, 1.5), Err(BadActivity::TooLarge));
    assert_eq!(order(f64::NAN, 1.0), Err(BadActivity::NotFinite));
    assert_eq!(order(0.0, 5.0), Ok(None));
    assert_eq!(order(2.0, -3.0), Activity::new(EventType::Cancel, Some(2.0), Some(3.0)));
}

#[test]
fn bad_formulas_name_their_field() {
    let field = |json| formula(json).validate(&[]).unwrap_err().field;
    assert_eq!(field(r#"{"weights": {"like": -1001}}"#), "weights.like");
    assert_eq!(field(r#"{"weights": {"share": 1}}"#), "weights.share");
    assert_eq!(field(r#"{"weights": {"order": 1000.5}}"#), "weights.order");
    assert_eq!(field(r#"{"weights": {"view": -1, "like": 0, "cart": 0, "order": 0}}"#), "weights");
    assert_eq!(field(r#"{"carry": 1.1}"#), "carry");
    for json in [r#"{"wieghts": {}}"#, r#"{"weights": {"views": 1}}"#, r#"{"subtract": ["view"]}"#]
    {
        assert!(serde_json::from_str::<Formula>(json).is_err(), "{json}");
    }
    assert_eq!(formula("{}"), Formula::DEFAULT);
}

#[test]
fn a_change_is_told_in_words() {
    assert_eq!(
        Formula::DEFAULT.changes_to(&formula(
            r#"{"mode": "count", "carry": 0, "subtract": ["unlike", "uncart"]}"#
        )),
        [
            "Mode changes from LOG to COUNT",
            "Carry-over falls from 0.1 to 0",
            "Cancels are no longer subtracted"
        ]
    );
}
