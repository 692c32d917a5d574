use std::sync::Arc;

use proptest::prelude::*;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use scoring::*;

use crate::shop::*;

fn rank_in(board: &[Entry], product: ProductKey) -> Option<u32> {
    board.iter().position(|entry| entry.product == product).map(|place| place as u32 + 1)
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn arrival_order_and_batching_change_nothing(
        (events, shuffled) in prop::collection::vec(events(50, 1), 0..300)
            .prop_flat_map(|events| (Just(events.clone()), Just(events).prop_shuffle())),
        batch in 1..60_usize, spread in prop::sample::select(vec![1, 7, 64, 1000, 100_000]),
    ) {
        let batches: Vec<Block> = shuffled.chunks(batch).map(block_of).collect();
        let one_by_one = batches.iter().fold(Block::default(), |sum, next| Block::sum([&sum, next]));
        prop_assert_eq!(&Block::sum(&batches), &block_of(&events));
        prop_assert_eq!(&one_by_one, &block_of(&events));
        let apart: Vec<Block> = batches.iter().map(|block| block.rekeyed(|key| key * spread)).collect();
        prop_assert_eq!(Block::sum(&apart), one_by_one.rekeyed(|key| key * spread));
        prop_assert_eq!(one_by_one.rekeyed(|key| 99 - key).rekeyed(|key| 99 - key), one_by_one);
    }

    #[test]
    fn the_fast_path_equals_the_naive_one(
        shop in shops(1500), formula in formulas(), period in 0..3_usize, top in 1..40_usize,
    ) {
        let moment = Moment::new(Period::ALL[period], Day(39).at(0));
        let (board, naive) = (shop.board_at(&formula, moment), shop.naive_board(&formula, moment));
        prop_assert_eq!(&board.top(usize::MAX), &naive);
        prop_assert_eq!(&board.top(top)[..], &naive[..top.min(naive.len())]);
        prop_assert_eq!(board.count(), naive.len());
        let some: Vec<ProductKey> = (0..shop.size).step_by(top).chain([0]).collect();
        let ranks: Vec<_> = some.iter().map(|&product| rank_in(&naive, product)).collect();
        prop_assert_eq!(board.ranks(&some), ranks);
    }

    #[test]
    fn contenders_and_sorting_change_no_answer(
        tail in 0.0..2.0_f64, seed in any::<u64>(), top in 1..60_usize, step in 1..6_usize,
        weights in prop::array::uniform5(prop_oneof![Just(0.0), Just(0.5), -0.5..1.0_f64]),
    ) {
        let excluded = (0..6000).step_by(top + 1).collect();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let details = (0..6000).map(|product| (product, rules::Details::random(&mut rng, Day(39)))).collect();
        let shop = Shop { size: 6000, excluded, details, ..Shop::default() };
        let mut state = seed;
        // Whole numbers, for ties; some below zero; from flat to very long-tailed.
        let mut draw = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let value = (f64::from((state >> 40) as u32 + 1) / f64::from(1 << 24)).powf(-tail).floor() - 2.0;
            // Only two values leave few different rows.
            if seed % 7 < 3 && value >= 0.0 { 1.0 } else { value }
        };
        let weights = Weights(Signal::all(&[share()]).zip(weights).collect());
        let columns = weights.map(|_, _| Arc::new(Column::new((0..6000).map(|_| draw()).collect())));
        let rows: Vec<u32> = (0..6000).step_by(step).collect();
        let (all, category) = (Frame::new(columns.clone(), None), (step > 1).then(|| Arc::new(rows)));
        let frame = match &category {
            None => all.clone(),
            Some(rows) => Frame::new(columns.map(|_, column| Arc::new(column.select(rows))), category.clone()),
        };
        let rules = if seed % 3 != 0 { Vec::new() } else { rules::random_rules(&mut rng, 6000, Day(39).into()) };
        let mut spec = spec_of(&Formula { weights, rules, ..Formula::DEFAULT }, Moment::of_day(Day(39)));
        if seed % 5 < 3 {
            spec.filter = rules::random_filter(&mut rng, 6000);
        }
        let pipeline = Pipeline { spec: &spec, products: &shop.products(), facts: &shop };
        let plain = pipeline.board_of(frame);
        let quick = match seed % 2 {
            0 => plain.clone().with(Contenders::of(plain.frame(), pipeline.products).map(Arc::new)),
            _ => {
                let rules = pipeline.rules();
                let sorted = pipeline.sort(all, &rules).narrowed(category, &rules, pipeline.products);
                pipeline.board_of_sorted(Arc::new(sorted), rules)
            }
        };
        let (whole, some): (_, Vec<_>) = (plain.top(usize::MAX), (0..6001).step_by(97).collect());
        prop_assert_eq!((quick.count(), quick.popularities(&some)), (whole.len(), plain.popularities(&some)));
        prop_assert_eq!(&quick.top(usize::MAX), &whole);
        prop_assert_eq!(&quick.top(top)[..], &whole[..top.min(whole.len())]);
        for (place, entry) in (1..).zip(&whole).step_by(top).take(20) {
            prop_assert_eq!(quick.ranks(&[entry.product, whole[0].product]), [Some(place), Some(1)]);
        }
    }

    #[test]
    fn a_sorted_board_follows_events(mut shop in shops(300), formula in formulas(), seed in any::<u64>(), step in 1..40_usize) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let ranked: Vec<_> = (0..shop.size).filter(|it| !shop.parents.contains_key(it)).collect();
        shop.details = ranked.into_iter().map(|it| (it, rules::Details::random(&mut rng, Day(39)))).collect();
        let rules = rules::random_rules(&mut rng, shop.size, Day(39).into());
        let mut spec = spec_of(&Formula { rules, ..formula }, Moment::of_day(Day(39)));
        if seed % 2 == 0 {
            spec.filter = rules::random_filter(&mut rng, shop.size);
        }
        let (products, terms) = (shop.products(), shop.terms(&spec.formula, spec.moment));
        let (earlier, changed) = with_other_events(&shop, step);
        let before = Frame::fold(&spec.formula, &earlier.terms(&spec.formula, spec.moment), &products);

        let category = (seed % 3 == 0).then(|| Arc::new(shop.in_category("Shoes")));
        let pipeline = Pipeline { spec: &spec, products: &products, facts: &shop };
        let rules = pipeline.rules();
        let sorted = pipeline.sort(before, &rules).narrowed(category.clone(), &rules, &products);
        let sorted = pipeline.resort(&sorted, &terms, &changed).unwrap_or(sorted);
        prop_assert!(pipeline.resort(&sorted, &terms, &changed).is_none());
        let within = category.map_or(products.clone(), |members| products.within(&members));
        let expected = Pipeline { products: &within, ..pipeline }.board(&terms);
        let (found, all) = (pipeline.board_of_sorted(Arc::new(sorted), rules), Vec::from_iter(0..shop.size));
        prop_assert_eq!((found.top(usize::MAX), found.ranks(&all)), (expected.top(usize::MAX), expected.ranks(&all)));
    }

    #[test]
    fn tops_follow_events_and_stock(shop in shops(300), formula in formulas(), step in 1..200_usize, depth in 1..30_usize) {
        let (earlier, mut changed) = with_other_events(&shop, step);
        changed.extend(&shop.excluded);
        let (products, spec) = (shop.products(), spec_of(&formula, Moment::of_day(Day(39))));
        let every = |step| (format!("every {step}"), Arc::new(Vec::from_iter((0..shop.size).step_by(step))));
        let (categories, terms) = ([2, 3, 50].map(every), shop.terms(&formula, spec.moment));
        let pipeline = Pipeline { spec: &spec, products: &products, facts: &shop };
        let in_stock = Pipeline { products: &products.unexcluded(), ..pipeline };
        let before = Tops::new(in_stock, &earlier.terms(&formula, spec.moment), &categories, depth);
        let cut = |board: Board| Cut { entries: board.top(depth), total: board.count() };
        let expected = Vec::from_iter(pipeline.with_categories(&terms, &categories).map(cut));
        let fresh = Tops::new(pipeline, &terms, &categories, depth);
        // Where no score differs, nothing falls out of reach.
        let unmoved = fresh.after(pipeline, &terms, &categories, changed.clone()).unwrap();
        let behind = products.families.behind(&changed);
        let of_changed = |it: &Term| Term { block: Arc::new(it.block.of_products(&behind)), ..*it };
        let terms = Vec::from_iter(terms.iter().map(of_changed));
        for tops in before.after(pipeline, &terms, &categories, changed).into_iter().chain([unmoved]) {
            prop_assert_eq!(&Vec::from_iter(tops.cuts()), &expected);
        }
    }

    #[test]
    fn every_way_to_fold_gives_the_same_bits(shop in shops(200), formula in formulas(), cut in 0..30_usize) {
        let products = shop.products().unexcluded();
        let terms = shop.terms(&formula, Moment::of_day(Day(39)));
        let some: Vec<ProductKey> = (0..shop.size).step_by(cut + 1).collect();
        for signal in formula.weights.signals() {
            let measure = Measure::new(&formula, signal);
            let (whole, cut) = (Column::fold(measure, &terms, &products), cut.min(terms.len()));
            let mut start = Folded::default();
            measure.fold_onto(&mut start, &terms[..cut], 0, &products);
            let first = if terms[cut..].iter().any(|term| measure.passes_on(term)) { 0 } else { cut };
            let in_two_steps = Column::fold_onto(measure, &start, &terms[first..], cut - first, &products);
            prop_assert_eq!(in_two_steps.values(), whole.values());
            let selected = whole.select(&some);
            prop_assert_eq!(&measure.fold_families(&some, &terms, &products)[..], &selected.values()[..some.len()]);
        }
    }

    #[test]
    fn every_shortcut_of_the_pipeline_gives_its_board(shop in shops(300), formula in formulas(), step in 1..9_usize) {
        let (products, terms) = (shop.products(), shop.terms(&formula, Moment::of_day(Day(39))));
        let spec = spec_of(&formula, Moment::of_day(Day(39)));
        let pipeline = Pipeline { spec: &spec, products: &products, facts: &shop };
        let whole = pipeline.board(&terms).top(usize::MAX);
        let some: Members = Arc::new((0..shop.size).step_by(step).collect());
        let expected: Vec<Entry> = whole.iter().copied().filter(|it| some.contains(&it.product)).collect();

        let mut scored = pipeline.scores(&terms, some.to_vec());
        scored.retain(|entry| entry.score > 0.0 && some.contains(&entry.product));
        prop_assert!(scored.len() == expected.len() && scored.iter().all(|it| expected.contains(it)));
        let categories = [("Shoes".to_owned(), some.clone())];
        let mut boards: Vec<Board> = pipeline.with_categories(&terms, &categories).collect();
        prop_assert_eq!(boards.remove(0).top(usize::MAX), whole);
        boards.push(pipeline.board_of(Frame::fold_some(&formula, &terms, &products, some.clone())));
        boards.push(Pipeline { products: &products.within(&some), ..pipeline }.board(&terms));
        for board in boards {
            prop_assert_eq!((&board.top(usize::MAX), board.count()), (&expected, expected.len()));
        }
    }

    #[test]
    fn an_order_and_its_full_cancel_leave_nothing(formula in formulas(), line in events(1, 40), later in 0..9) {
        let formula = Formula { subtract: Subtract { cancel: true, ..formula.subtract }, ..formula };
        let order = Event { kind: EventType::Order, quantity: line.quantity.abs(), ..line };
        let cancel = Event { kind: EventType::Cancel, day: order.day + later, ..order };
        prop_assert_eq!(Shop::of(vec![order, cancel]).board(&formula, cancel.day + 1).top(9), []);
    }

    #[test]
    fn movements_have_exact_ranks_on_both_sides(
        shop in shops(300), draft in formulas(), live in formulas(), top in 1..20_usize, extra in 0..9_usize,
    ) {
        let [after, before] = [draft.clone(), live.clone()].map(|formula| shop.naive_board(&formula, Moment::of_day(Day(39))));
        let mut listed: Vec<ProductKey> = after.iter().take(top).map(|entry| entry.product).collect();
        for entry in before.iter().take(top) {
            if !listed.contains(&entry.product) {
                listed.push(entry.product);
            }
        }
        let expected: Vec<_> = listed.iter().map(|&key| (key, rank_in(&after, key), rank_in(&before, key))).collect();
        let board = shop.board(&draft, 39);
        let found = movements(&board, &board.top(top + extra), &shop.board(&live, 39), top);
        let found: Vec<_> = found.iter().map(|moved| (moved.product, moved.rank, moved.previous_rank)).collect();
        prop_assert_eq!(found, expected);
    }
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn rounding_equals_writing_twelve_digits(
        digits in prop_oneof![1..10_000_000_000_000_u64, 999_999_999_980..1_000_000_000_020_u64],
        exponent in -40..15_i32,
        nudge in -2..3_i64,
        sign in prop::sample::select(vec![1.0, 1.0, -1.0]),
    ) {
        let near: f64 = format!("{digits}e{exponent}").parse().unwrap();
        let score = sign * f64::from_bits(near.to_bits().wrapping_add_signed(nudge));
        prop_assert_eq!(round_score(score), format!("{score:.11e}").parse::<f64>().unwrap());
    }
}

/// The same events with every `step`-th on another product, and the products that this changes.
fn with_other_events(shop: &Shop, step: usize) -> (Shop, Vec<ProductKey>) {
    let (mut other, mut changed) = (Shop::of(shop.events.clone()), Vec::new());
    for event in other.events.iter_mut().step_by(step) {
        let next = (event.product + 1) % shop.size;
        changed.extend([std::mem::replace(&mut event.product, next), next]);
    }
    (other, changed)
}
