//! Pins, slots, boosts, exclusions and caps.

use proptest::prelude::*;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use scoring::*;
use serde_json::{Value, json};

use crate::shop::{rules::*, *};

const TODAY: Day = Day(39);

/// Products 0 to 5 score in that order, and 0, 1 and 2 are Acme's. 6 and 7 are new, and unscored.
fn shelf() -> Shop {
    let views = (0..6)
        .flat_map(|product| vec![event(product, TODAY.0, EventType::View); 6 - product as usize]);
    let details = |product: u32| Details {
        brand: Some(if product < 3 { "Acme" } else { "Bolt" }),
        released: (product > 5).then(|| TODAY - product as i32 + 6),
        ..Details::default()
    };
    Shop {
        size: 9,
        excluded: vec![8],
        details: (0..9).map(|it| (it, details(it))).collect(),
        ..Shop::of(views.collect())
    }
}

fn ruled(rules: Value) -> Formula {
    serde_json::from_value(json!({"rules": rules})).unwrap()
}

fn pin(position: u16, id: u32) -> Value {
    json!({"type": "pin", "position": position, "product_id": id})
}

fn cap(most: u16, within: u16) -> Value {
    json!({"type": "cap", "by": "brand", "most": most, "within": within})
}

#[track_caller]
fn check(rules: Value, expected: &[ProductKey]) {
    assert_eq!(analysis::leaders(&shelf().board(&ruled(rules), TODAY.0), 99), expected);
}

#[test]
fn positions_go_to_pins_then_to_the_best_that_breaks_no_cap() {
    let new = json!({"released_within_days": 7});
    check(json!([pin(1, 4), pin(3, 0)]), &[4, 1, 0, 2, 3, 5]);
    check(json!([pin(2, 5), pin(2, 4), pin(4, 5)]), &[0, 5, 4, 1, 2, 3]);
    check(json!([pin(50, 7), pin(1, 8), pin(1, 99)]), &[0, 1, 2, 3, 4, 5, 7]);
    check(json!([{"type": "pin", "position": 2, "where": {"brand": "Bolt"}}]), &[0, 3, 1, 2, 4, 5]);
    check(json!([{"type": "pin", "position": 2, "where": new}]), &[0, 6, 1, 2, 3, 4, 5]);
    check(json!([cap(1, 2)]), &[0, 3, 1, 2, 4, 5]);
    check(json!([cap(1, 4)]), &[0, 3, 1, 2, 4, 5]);
    check(json!([cap(2, 4), pin(4, 2)]), &[0, 3, 4, 2, 1, 5]);
    check(json!([pin(1, 1), {"type": "exclude", "where": {"brand": ["Acme"]}}]), &[3, 4, 5]);
    check(
        json!([{"type": "boost", "factor": 2.5, "where": {"product_id": [3, 7]}}]),
        &[3, 0, 1, 2, 4, 5],
    );
}

#[test]
fn each_rule_says_what_it_does_and_each_product_its_steps() {
    let (shop, boost) =
        (shelf(), json!({"type": "boost", "factor": 1.4, "where": {"product_id": 2}}));
    let mut rules = json!([
        boost,
        cap(1, 3),
        pin(1, 8),
        pin(1, 99),
        pin(3, 5),
        pin(3, 7),
        pin(5, 5),
        pin(1, 1),
        pin(1, 1),
        pin(1, 1)
    ]);
    (rules[7]["until"], rules[8]["from"], rules[9]["on"]) =
        (json!("1970-02-09"), json!("1970-02-10"), json!({"age": "20s"}));
    let spec = spec_of(&ruled(rules), Moment::of_day(TODAY));
    let pipeline = Pipeline { spec: &spec, products: &shop.products(), facts: &shop };
    let board = pipeline.board(&shop.terms(&spec.formula, spec.moment));
    assert_eq!(analysis::leaders(&board, 99), [0, 2, 5, 7, 1, 3, 4]);
    let shift = |product, without, rank| Shift { product, without, rank: Some(rank) };
    let expected = [
        Doing::Moves(vec![shift(2, Some(5), 2)]),
        Doing::Moves(Vec::new()),
        Doing::Absent(8),
        Doing::NoMatch,
        Doing::Pins(shift(5, Some(5), 3)),
        Doing::Pins(shift(7, None, 4)),
        Doing::PinnedAlready(4),
        Doing::Over,
        Doing::NotYet,
        Doing::OtherBoards,
    ];
    assert_eq!(pipeline.doings(&board, 10), expected);

    let steps = shop.board(&ruled(json!([boost, cap(1, 2)])), TODAY.0).steps(2);
    let ranks = [steps.by_score, steps.boosted, steps.rank].map(Option::unwrap);
    assert_eq!((ranks, steps.boosted_by, steps.held_by), ([3, 2, 3], vec![0], Some(1)));
}

#[test]
fn a_bad_rule_is_named_with_its_field() {
    let check = |rule: Value, expected: &str| {
        let message = ruled(json!([cap(1, 1), rule])).check().unwrap_err().to_string();
        assert!(message.starts_with(&format!("rules[1].{expected}")), "{message}");
    };
    let boost =
        |factor: f64, condition| json!({"type": "boost", "factor": factor, "where": condition});
    check(pin(0, 1), "position must be from 1 to 100");
    check(pin(101, 1), "position must be from 1 to 100");
    check(json!({"type": "pin", "position": 1}), "product_id or where is needed");
    check(
        json!({"type": "pin", "position": 1, "product_id": "a", "where": {"brand": "b"}}),
        "product_id or where",
    );
    check(json!({"type": "exclude", "product_id": "a"}), "product_id does not go with");
    check(json!({"type": "exclude"}), "where is needed");
    check(boost(0.0, json!({"brand": "a"})), "factor must be from 0.01 to 100");
    check(boost(2.0, json!({})), "where must have at least one part");
    check(boost(2.0, json!({"brand": []})), "where.brand must list");
    check(boost(2.0, json!({"price": {"min": 2, "max": 1}})), "where.price has a min above");
    check(boost(2.0, json!({"attributes": {"margin": {}}})), "where.attributes.margin must have");
    check(json!({"type": "cap", "by": "colour", "most": 1, "within": 1}), "by must be");
    check(cap(0, 5), "most must be from 1");
    check(
        json!({"type": "exclude", "where": {"brand": "a"}, "from": "2026-04-10", "until": "2026-04-10"}),
        "until must be later",
    );
    assert!(ruled(vec![cap(1, 1); 200].into()).check().is_ok());
    assert_eq!(ruled(vec![cap(1, 1); 201].into()).check().unwrap_err().field, "rules");
}

#[test]
fn changes_of_rules_are_told_in_words() {
    let mut weekend = pin(1, 7);
    (weekend["from"], weekend["note"], weekend["on"]) =
        (json!("2026-04-10T18:00"), json!("Sale"), json!({"category": "Shoes"}));
    let (before, after) =
        (ruled(json!([cap(2, 10), pin(2, 1)])), ruled(json!([pin(2, 1), weekend])));
    let expected = [
        "Rule removed: At most 2 of a brand in the top 10",
        "Rule added: Pin product 7 at position 1, on boards for Shoes, from Fri 10 Apr 2026, 18:00 (“Sale”)",
    ];
    assert_eq!(before.changes_to(&after), expected);
    assert_eq!(
        before.changes_to(&ruled(json!([pin(2, 1), cap(2, 10)]))),
        ["The rules are in another order"]
    );
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn random_rules_and_filters_give_the_naive_board(
        mut shop in shops(260), formula in formulas(), seed in any::<u64>(), top in 1..30_usize,
    ) {
        let (mut rng, now) = (Xoshiro256PlusPlus::seed_from_u64(seed), WallTime(WallTime::from(TODAY).0 + 40_000));
        let listed: Vec<_> = (0..shop.size).filter(|it| !shop.parents.contains_key(it) && it % 7 != 3).collect();
        shop.details = listed.into_iter().map(|product| (product, Details::random(&mut rng, TODAY))).collect();
        let formula = Formula { rules: random_rules(&mut rng, shop.size, now), ..formula };
        let category = rng.random_bool(0.3).then(|| "Shoes".to_owned());
        let mut spec = BoardSpec::new(formula, Moment::of_day(TODAY), Segment { category, ..Segment::default() }, now);
        if rng.random() {
            spec.filter = random_filter(&mut rng, shop.size);
        }
        let (expected, pinned): (Vec<Entry>, Vec<bool>) = shop.naive_ruled(&spec).into_iter().unzip();

        let (products, terms) = (shop.products(), shop.terms(&spec.formula, spec.moment));
        let whole = BoardSpec { segment: Segment::default(), ..spec.clone() };
        let shoes = [("Shoes".to_owned(), std::sync::Arc::new(shop.in_category("Shoes")))];
        let pipeline = Pipeline { spec: &whole, products: &products, facts: &shop };
        let cut = pipeline.with_categories(&terms, &shoes).nth(spec.segment.category.is_some().into()).unwrap();
        let folded = match spec.segment.category {
            Some(_) => Pipeline { spec: &spec, products: &products.within(&shoes[0].1), ..pipeline }.board(&terms),
            None => pipeline.board(&terms),
        };
        for board in [cut, folded] {
            prop_assert_eq!((&board.top(usize::MAX), board.count()), (&expected, expected.len()));
            prop_assert_eq!(&board.top(top)[..], &expected[..top.min(expected.len())]);
            prop_assert_eq!(&Vec::from_iter(expected.iter().map(|it| board.is_pinned(it.product))), &pinned);
            let all: Vec<ProductKey> = (0..shop.size).collect();
            let place = |&product: &ProductKey| expected.iter().position(|it| it.product == product);
            prop_assert_eq!(board.ranks(&all), Vec::from_iter(all.iter().map(|it| Some(place(it)? as u32 + 1))));
            let share = |product| place(product).map_or(0.0, |own| {
                expected.iter().filter(|it| it.score <= expected[own].score).count() as f64 / expected.len() as f64
            });
            prop_assert_eq!(board.popularities(&all), Vec::from_iter(all.iter().map(share)));
            let keys = board.as_sorted_set(expected.clone());
            prop_assert!(keys.is_sorted_by_key(|it| std::cmp::Reverse((it.score.to_bits(), it.product.to_string()))));
            prop_assert!(keys.iter().all(|it| it.score > 0.0));
        }
    }
}
