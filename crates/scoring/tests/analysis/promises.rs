use proptest::prelude::*;
use scoring::{analysis::*, *};

use crate::shop::*;

const TODAY: i32 = 39;

fn naive(shop: &Shop, formula: &Formula) -> Vec<ProductKey> {
    shop.naive_board(formula, Moment::of_day(Day(TODAY)))
        .iter()
        .map(|entry| entry.product)
        .collect()
}

fn with_weight(formula: &Formula, signal: Signal, weight: f64) -> Formula {
    let mut changed = formula.clone();
    changed.weights[signal] = weight;
    changed
}

fn repeated(event: Event, times: usize) -> impl Iterator<Item = Event> {
    std::iter::repeat_n(event, times)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_flip_gives_the_promised_rank_and_less_does_not(shop in shops(60), formula in formulas(), pick in 0..60_usize) {
        let (board, before) = (shop.board(&formula, TODAY), naive(&shop, &formula));
        prop_assume!(before.len() >= 2);
        let place = 1 + pick % (before.len() - 1);
        let (product, rival) = (before[place], before[place - 1]);
        for signal in Signal::BUILT_IN {
            let passing_rank = |weight| {
                let after = naive(&shop, &with_weight(&formula, signal, weight));
                let rank = after.iter().position(|&other| other == product)?;
                (!after[..rank].contains(&rival)).then_some(rank as u32 + 1)
            };
            let now = formula.weights[signal];
            match flip(&board, product, rival, signal) {
                Some(Flip { weight, rank }) => {
                    prop_assert!(with_weight(&formula, signal, weight).check().is_ok());
                    prop_assert_eq!(passing_rank(weight), Some(rank));
                    let short = weight * if weight > now { 0.998 } else { 1.002 };
                    let is_between = (now.min(weight)..now.max(weight)).contains(&short);
                    let short_board = shop.board(&with_weight(&formula, signal, short), TODAY);
                    if is_between && weight > 1e-12 {
                        prop_assert!(short_board.score(product) <= short_board.score(rival) * (1.0 + 1e-10));
                    }
                }
                None => {
                    let [ours, theirs] = [product, rival].map(|key| board.values(key)[signal]);
                    if now >= 0.0 && ours > theirs && ours >= 0.0 {
                        prop_assert_eq!(passing_rank(Weights::MAX), None);
                    }
                }
            }
        }
    }

    #[test]
    fn the_top_holds_inside_its_range_and_not_beyond(shop in shops(80), formula in formulas(), top in 1..12_usize) {
        let board = shop.board(&formula, TODAY);
        for signal in Signal::BUILT_IN {
            let top_at = |weight| {
                let mut products = naive(&shop, &with_weight(&formula, signal, weight));
                products.truncate(top);
                products
            };
            let (now, (low, high)) = (formula.weights[signal], holding_range(&board, signal, top));
            prop_assert!(low <= now && now <= high);
            let held = top_at(now);
            prop_assert_eq!(&top_at(low), &held);
            prop_assert_eq!(&top_at(high), &held);
            // Where scores differ in their last digit only, ties come and go.
            let best = board.top(top + 1);
            let is_clear = |weight| {
                let board = board.reweighted(with_weight(&formula, signal, weight).weights);
                best.windows(2).all(|two| {
                    let [a, b] = [two[0].product, two[1].product];
                    board.values(a) == board.values(b)
                        || (board.score(a) - board.score(b)).abs() > 1e-10 * board.score(a).abs()
                })
            };
            if is_clear(low.midpoint(high)) {
                prop_assert_eq!(&top_at(low.midpoint(high)), &held);
            }
            for beyond in [low * 0.997, high * 1.003] {
                if (1e-11..Weights::MAX).contains(&beyond) && is_clear(beyond) {
                    prop_assert_ne!(&top_at(beyond), &held, "{} at {}", signal, beyond);
                }
            }
        }
    }

    #[test]
    fn the_events_needed_reach_the_top_and_one_fewer_does_not(
        shop in shops(50), formula in formulas(), pick in 0..50_u32, top in 1..11_usize, period in 0..3_usize,
    ) {
        let (history, product) = (shop.history(), pick % shop.size);
        let moment = Moment::new(Period::ALL[period], Day(TODAY).at(0));
        let (board, ledger) = (history.board(&formula, moment), Ledger::new(&history, &formula, moment, product));
        let kinds = [EventType::View, EventType::Like, EventType::Cart, EventType::Order];
        for (signal, kind) in Signal::BUILT_IN.into_iter().zip(kinds) {
            let UsualOrder { price, quantity } = ledger.usual_order();
            let one = Event { price, quantity, ..event(product, Window::new(&formula, moment).end, kind) };
            let is_in_top_after = |events: u64| {
                let mut after = shop.clone();
                after.events.extend(repeated(one, events as usize));
                after.naive_board(&formula, moment).iter().take(top).any(|entry| entry.product == product)
            };
            match ledger.events_needed(&board, signal, top) {
                Some(events @ ..=5000) => {
                    prop_assert!(is_in_top_after(events));
                    prop_assert!(events == 0 || !is_in_top_after(events - 1));
                }
                _ => prop_assert!(!is_in_top_after(5000)),
            }
        }
        if !shop.excluded.contains(&product) {
            prop_assert_eq!(ledger.score(), board.score(product));
            for (at, &part) in board.parts(product).iter() {
                let (carried, fresh) = (ledger.carried()[at], ledger.fresh()[at]);
                prop_assert!((carried + fresh - part).abs() <= 1e-12 * (carried.abs() + fresh.abs()));
            }
        }
    }
}

#[test]
fn three_views_against_one_cart_flip_just_past_a_third() {
    let mut events: Vec<_> = repeated(event(1, TODAY, EventType::View), 3).collect();
    events.push(event(2, TODAY, EventType::Cart));
    let formula = with_weight(&Formula::DEFAULT, Signal::Cart, 1.0);
    let board = Shop::of(events).board(&formula, TODAY);
    assert_eq!(flip(&board, 1, 2, Signal::View), Some(Flip { weight: 0.3334, rank: 1 }));
    assert_eq!(flip(&board, 1, 2, Signal::Cart), Some(Flip { weight: 0.2999, rank: 1 }));
    assert_eq!(flip(&board, 1, 2, Signal::Like), None);
    assert_eq!(holding_range(&board, Signal::View, 10), (1e-12, 0.3333));
    assert_eq!(holding_range(&board, Signal::Like, 10), (0.0, Weights::MAX));
}

#[test]
fn revenue_swamps_views_until_it_is_balanced() {
    let product = |key: u32| {
        let views = repeated(event(key, TODAY, EventType::View), 5 + (key * 37 % 90) as usize);
        views.chain([order(key, TODAY, f64::from(10_000 + key * key * 8000))])
    };
    let shop = Shop::of((0..20).flat_map(product).collect());
    let formula = Formula { mode: Mode::Linear, ..Formula::DEFAULT };
    let board = shop.board(&formula, TODAY);
    let scale = Scale::of(&board, 10);
    assert_eq!(scale.swamping(), Some(Signal::Order));
    assert!((scale.suggested[Signal::View] - 0.125).abs() < 1e-12, "likes and carts have no data");
    assert_eq!(spread(&board, Signal::Order, 20).map(|spread| spread.least), Some(7000.0));
    assert_eq!(spread(&board, Signal::Like, 20), None);

    let weights = balance(&board, 10, Aim::Usual).unwrap().weights;
    let after =
        Scale::of(&shop.board(&Formula { weights: weights.clone(), ..formula.clone() }, TODAY), 10);
    assert!((after.actual[Signal::View] - 0.125).abs() < 0.01, "{after:?}");
    assert!(weights[Signal::Order] < 1e-3 && weights[Signal::Like] == 0.2, "{weights:?}");
    assert_eq!(after.swamping(), None);

    let balanced = Formula { weights: weights.clone(), ..formula.clone() };
    let mut nudged = balanced.clone();
    nudged.weights[Signal::Order] *= 1.5;
    let again = balance(&shop.board(&nudged, TODAY), 10, Aim::Usual).unwrap();
    let change = again.weights[Signal::Order] / weights[Signal::Order];
    assert!((0.9..1.1).contains(&change), "balancing twice is balancing once: {again:?}");

    let in_count = |formula: &Formula| {
        let count = Formula { mode: Mode::Count, ..formula.clone() };
        order_weight_in(&shop.board(&count, TODAY), &shop.board(formula, TODAY), 10)
    };
    assert_eq!(in_count(&formula), 0.7);
    assert!(in_count(&balanced) > 10.0, "orders keep their say in another mode");

    let orders_only = Shop::of(vec![order(1, TODAY, 5.0)]).board(&formula, TODAY);
    assert_eq!(
        (Scale::of(&orders_only, 10).swamping(), balance(&orders_only, 10, Aim::Even)),
        (None, None)
    );
}

#[test]
fn a_replay_shows_when_today_takes_over() {
    let shop = Shop::of(repeated(event(1, TODAY - 1, EventType::View), 100).collect());
    let hourly: Vec<_> = repeated(event(2, TODAY, EventType::View), 4).collect();
    let hours: Vec<_> = (0..24).map(|hour| (hour > 0).then(|| block_of(&hourly).into())).collect();
    let runs = replay(&shop.history(), &Formula::DEFAULT, Day(TODAY), &hours, &[0.0, 0.1, 1.0], 1);
    let summary: Vec<_> = runs.iter().map(|run| (run.products_at_one, run.takeover())).collect();
    assert_eq!(summary, [(0, Some(2)), (1, Some(4)), (1, None)]);
    let yesterdays: Vec<_> = runs[1].hours[..6].iter().map(|hour| hour.yesterdays).collect();
    assert_eq!(yesterdays, [1, 1, 1, 1, 0, 0]);
    assert_eq!([half_life(0.0), half_life(0.5), half_life(1.0)], [Some(0.0), Some(1.0), None]);
}
