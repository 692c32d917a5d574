use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};
use scoring::{analysis::*, *};

use crate::shop::*;

#[test]
fn capture_and_ndcg_follow_the_worked_example() {
    // The board is 1, 2. Next day 2 sells three, 3 sells two, 1 nets below zero and 4 is hidden.
    let mut events = vec![order(1, 0, 100.0), order(2, 0, 10.0)];
    events.extend([2, 2, 2, 3, 3, 4, 4, 4, 4].map(|product| order(product, 1, 5.0)));
    events.push(Event { kind: EventType::Cancel, ..order(1, 1, 100.0) });
    let shop = Shop { excluded: vec![4], ..Shop::of(events) };
    let outcomes =
        |day| Outcomes::new(Day(day), shop.block(day), Outcome::Orders, 2, &shop.products());
    let judged = outcomes(1).unwrap().judge(&shop.board(&Formula::DEFAULT, 0));
    let second = 1.0 / 3_f64.log2();
    assert_eq!(judged.capture, 3.0 / 5.0);
    assert!((judged.ndcg - 3.0 * second / (3.0 + 2.0 * second)).abs() < 1e-12);
    assert!(outcomes(2).is_none());
}

#[test]
fn the_interval_keeps_its_promise_when_days_resemble_each_other() {
    let mut runner = TestRunner::new(seeded(1));
    for memory in [0.0, 0.6] {
        let mut misses = 0;
        for _ in 0..2000 {
            let noise =
                prop::collection::vec(-0.05..0.05, 27).new_tree(&mut runner).unwrap().current();
            let mut last = 0.0;
            let daily: Vec<f64> = noise
                .iter()
                .map(|noise| {
                    last = memory * last + noise;
                    last
                })
                .collect();
            misses += usize::from(Difference::of(&daily).verdict() != Verdict::WithinNoise);
        }
        assert!((20..130).contains(&misses), "{misses} of 2000 at {memory}");
    }
    assert_eq!(Difference::of(&[0.5; 4]).verdict(), Verdict::TooFewDays);
    assert_eq!(Difference::of(&[0.1, 0.12, 0.09, 0.11, 0.1]).verdict(), Verdict::Better);
    assert_eq!(Difference::of(&[0.0; 30]).verdict(), Verdict::WithinNoise);
}

#[test]
fn a_weight_is_tuned_only_on_days_with_its_signal() {
    // Views start on day 20 and fail on days 40 and 41; likes are rare; carts start too late.
    let events: Vec<[i64; 4]> = (0..100)
        .map(|day| match day {
            50..55 => [0; 4],
            _ => [
                500 * i64::from(day >= 20 && !(40..42).contains(&day)),
                i64::from(day % 4 == 0),
                30 * i64::from(day >= 66),
                50,
            ],
        })
        .collect();
    let coverage = coverage_of(&events);
    assert_eq!(coverage.stretches(Signal::View), [(Day(20), Day(39)), (Day(42), Day(99))]);
    assert_eq!(coverage.stretches(Signal::Like), [(Day(0), Day(99))]);

    let plan = Plan::new(&coverage, &Formula::DEFAULT).unwrap();
    assert_eq!(plan.tuned, [Signal::View, Signal::Like, Signal::Order]);
    assert_eq!(plan.holdout, (Day(70), Day(99)));
    assert_eq!(plan.search_days, (21..=40).chain(43..70).map(Day).collect::<Vec<_>>());
    assert_eq!(Plan::new(&coverage_of(&events[..9]), &Formula::DEFAULT), Err(TooFewDays(9)));
}

#[test]
fn stability_is_the_mean_part_of_a_top_that_stays() {
    assert_eq!(stability(&[vec![], vec![1, 2], vec![2, 3], vec![3, 2]]), Some(0.75));
    assert_eq!(stability(&[vec![], vec![1]]), None);
}

#[test]
fn a_stray_order_long_ago_does_not_move_the_split() {
    let events: Vec<_> = (0..500).map(|day| [0, 0, 0, i64::from(day == 0 || day > 400)]).collect();
    let plan = Plan::new(&coverage_of(&events), &Formula::DEFAULT).unwrap();
    assert_eq!(plan.holdout, (Day(470), Day(499)));
}

fn coverage_of(events: &[[i64; 4]]) -> Coverage {
    let by_signal = |day: &[i64; 4]| Signal::BUILT_IN.into_iter().zip(*day).collect();
    Coverage::new(Day(0), &events.iter().map(by_signal).collect::<Vec<_>>())
}
