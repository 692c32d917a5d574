//! Assignment against Unleash's published cases, and the statistics on seeded simulations.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Rng, seq::SliceRandom};
use rand_distr::{Binomial, Distribution, LogNormal};
use scoring::{Audience, Formula, Gender, experiment::*};

fn plan(name: &str, weights: &[u32], metric: Goal) -> Plan {
    let arm =
        |(place, &weight)| Arm { name: format!("{place}"), formula: Formula::DEFAULT, weight };
    Plan {
        name: name.to_owned(),
        ranking: "all".to_owned(),
        arms: weights.iter().enumerate().map(arm).collect(),
        traffic: 100,
        gender: None,
        age: None,
        metric,
        min_lift: 0.1,
    }
}

/// The expected arms are those of `08-variants.json` in Unleash's client specification.
#[test]
fn users_get_the_variants_of_the_unleash_specification() {
    let check = |name, weights: &[u32], users: &[&str]| {
        let plan = plan(name, weights, Goal::Conversion);
        for (arm, user) in users.iter().enumerate() {
            assert_eq!(
                plan.assign(&plan.unleash_order(), user, Audience::ALL),
                Some(arm),
                "{name} {user}"
            );
        }
    };
    check("Feature.Variants.B", &[1, 1], &["0", "2"]);
    check("Feature.Variants.C", &[33, 33, 33], &["232", "607", "656"]);
    check("Feature.Variants.D", &[1, 49, 50], &["712", "525", "537"]);
}

#[test]
fn only_the_audience_and_the_traffic_share_take_part() {
    let whole = plan("gr1", &[1, 1], Goal::Conversion);
    let takes_part = |plan: Plan, shopper| plan.assign(&[0, 1], "123", shopper).is_some();
    assert!(takes_part(Plan { traffic: 73, ..whole.clone() }, Audience::ALL));
    assert!(!takes_part(Plan { traffic: 72, ..whole.clone() }, Audience::ALL));
    let women = Plan { gender: Some(Gender::Female), ..whole.clone() };
    assert!(takes_part(women.clone(), women.audience()) && !takes_part(women, Audience::ALL));
    assert_eq!(whole.assign(&[0, 1], "", Audience::ALL), None);
}

/// Adds users of whom `rate` buy, split at random by the plan's weights.
fn add_users(plan: &Plan, sums: &mut [Sums], users: u64, rates: &[f64], rng: &mut Rng) {
    let (mut left, mut share_left) = (users, 1.0);
    for (arm, sums) in sums.iter_mut().enumerate() {
        let own = Binomial::new(left, (plan.share(arm) / share_left).min(1.0)).unwrap().sample(rng);
        let buyers = Binomial::new(own, rates[arm]).unwrap().sample(rng);
        sums.add(&Sums::of_user(1, 0, true, 0), buyers.into());
        sums.add(&Sums::of_user(1, 0, false, 0), (own - buyers).into());
        (left, share_left) = (left - own, share_left - plan.share(arm));
    }
}

/// Of `runs` A/A experiments that are looked at on each of `days`, how many ever name a winner.
fn false_winners(plan: &Plan, runs: u64, days: u32, day: impl Fn(&mut [Sums], &mut Rng)) -> usize {
    let names_one = |seed: &u64| {
        let (mut rng, mut sums) =
            (Rng::seed_from_u64(*seed), vec![Sums::default(); plan.arms.len()]);
        (0..days).any(|_| {
            day(&mut sums, &mut rng);
            Analysis::new(plan, &sums).winner.is_some()
        })
    };
    (0..runs).filter(names_one).count()
}

#[test]
fn daily_peeking_at_equal_arms_seldom_names_a_winner() {
    for (weights, users, rate, min_lift) in [
        (&[1, 1][..], 500, 0.05, 0.1),
        (&[1, 1], 20_000, 0.05, 0.1),
        (&[9, 1], 5000, 0.05, 0.1),
        (&[1; 4], 8000, 0.05, 0.1),
        (&[1, 1], 20_000, 0.05, 0.01),
        (&[19, 1], 500, 0.003, 1.0),
    ] {
        let plan = Plan { min_lift, ..plan("aa", weights, Goal::Conversion) };
        let day = |sums: &mut [Sums], rng: &mut Rng| add_users(&plan, sums, users, &[rate; 4], rng);
        let found = false_winners(&plan, 1000, 90, day);
        println!("A/A, {weights:?}, {users} users a day, {rate} buy, {min_lift}: {found} of 1,000");
        assert!(found < 50, "{weights:?} {users}: {found}");
    }
}

/// Users differ widely in how much they look, click and spend, which fools a test on impressions.
#[test]
fn so_does_peeking_at_clicks_and_revenue_of_unequal_users() {
    let spending = LogNormal::new(12.0, 1.0).unwrap();
    for metric in [Goal::ClickThrough, Goal::Revenue] {
        let day = |sums: &mut [Sums], rng: &mut Rng| {
            for _ in 0..100 {
                let (impressions, keenness) = (1 << rng.random_range(0..7), rng.random::<f64>());
                let clicks = (f64::from(impressions) * keenness * keenness) as i64;
                let bought = rng.random_bool(0.5);
                let revenue = if bought { spending.sample(rng) as i64 } else { 0 };
                let user = Sums::of_user(impressions.into(), clicks, bought, revenue);
                sums[rng.random_range(0..2)].add(&user, 1);
            }
        };
        let found = false_winners(&plan("aa", &[1, 1], metric), 200, 30, day);
        println!("A/A on {metric}: {found} of 200");
        assert!(found < 10, "{metric}: {found} of 200");
    }
}

#[test]
fn a_true_lift_is_found_at_the_forecast_size() {
    for weights in [[1, 1], [4, 1]] {
        let (plan, rates) = (plan("ab", &weights, Goal::Conversion), [0.05, 0.055]);
        let finds_it = |seed: &u64| {
            let (mut rng, mut sums) = (Rng::seed_from_u64(*seed), vec![Sums::default(); 2]);
            add_users(&plan, &mut sums, 5000, &rates, &mut rng);
            let needed = Analysis::new(&plan, &sums).users_needed.unwrap();
            add_users(&plan, &mut sums, needed, &rates, &mut rng);
            Analysis::new(&plan, &sums).verdict == Verdict::Winner
        };
        let found = (0..1000).filter(finds_it).count();
        println!("A 10% lift, weights {weights:?}: found in {found} of 1,000");
        // Far above 80% would mean that the forecast asks for too many users.
        assert!((750..=870).contains(&found), "{weights:?}: {found}");
    }
}

/// An arm in which each of `buyers` spends 20.
fn arm(users: i128, buyers: i128) -> Sums {
    let mut sums = Sums::default();
    sums.add(&Sums::of_user(1, 0, true, 200_000), buyers);
    sums.add(&Sums::of_user(1, 0, false, 0), users - buyers);
    sums
}

#[test]
fn plain_harm_keeps_the_control_whatever_lift_was_planned_for() {
    for min_lift in [0.005, 0.01, 0.1, 1.0] {
        for metric in [Goal::Conversion, Goal::Revenue] {
            let plan = Plan { min_lift, ..plan("ab", &[1, 1], metric) };
            for arms in [[arm(3000, 300), arm(3000, 0)], [arm(10_000, 1000), arm(10_000, 510)]] {
                let verdict = Analysis::new(&plan, &arms).verdict;
                assert_eq!(verdict, Verdict::ControlWins, "{min_lift} {metric}");
                let [better, worse] = arms;
                assert_eq!(Analysis::new(&plan, &[worse, better]).verdict, Verdict::Winner);
            }
        }
    }
}

#[test]
fn one_huge_order_overturns_no_revenue_verdict() {
    for whale_in in [0, 1] {
        let mut arms = [arm(10_000, 1000), arm(10_000, 510)];
        arms[whale_in].add(&Sums::of_user(1, 0, true, 500_000_000), 1);
        let analysis = Analysis::new(&plan("ab", &[1, 1], Goal::Revenue), &arms);
        assert_eq!((analysis.verdict, analysis.spending_limit), (Verdict::ControlWins, Some(20.0)));
        let whales = &analysis.arms[whale_in];
        assert!(whales.revenue.value > 6.0 && whales.limited_revenue < 2.01, "{whales:?}");
    }
}

#[test]
fn rare_and_wildly_unequal_baskets_seldom_name_a_winner() {
    let spending = LogNormal::new(12.0, 2.0).unwrap();
    for weights in [[1, 1], [9, 1]] {
        let plan = plan("aa", &weights, Goal::Revenue);
        let day = |sums: &mut [Sums], rng: &mut Rng| {
            add_users(&plan, sums, 1000, &[0.0; 2], rng);
            for _ in 0..20 {
                let buyer = Sums::of_user(1, 0, true, spending.sample(rng) as i64);
                sums[usize::from(rng.random_bool(plan.share(1)))].add(&buyer, 1);
            }
        };
        let found = false_winners(&plan, 500, 60, day);
        println!("A/A on heavy-tailed revenue, {weights:?}: {found} of 500");
        assert!(found < 25, "{weights:?}: {found} of 500");
    }
}

#[test]
fn a_winner_is_told_with_the_metrics_that_it_harms() {
    let with_clicks = |mut sums: Sums, clicks: i128| {
        sums.add(&Sums::of_user(1, 0, false, 0), -clicks);
        sums.add(&Sums::of_user(1, 1, false, 0), clicks);
        sums
    };
    let harmed = |buyers| {
        let arms = [with_clicks(arm(10_000, 1000), 3000), with_clicks(arm(10_000, buyers), 3600)];
        let analysis = Analysis::new(&plan("ab", &[1, 1], Goal::ClickThrough), &arms);
        assert_eq!(analysis.verdict, Verdict::Winner);
        analysis.harmed
    };
    assert_eq!(harmed(980), []);
    assert_eq!(harmed(590), [Goal::Conversion, Goal::Revenue]);
}

#[test]
fn a_range_holds_the_true_lift_at_every_look() {
    for rates in [[0.05, 0.055], [0.1, 0.02], [0.002, 0.006]] {
        let (plan, truth) = (plan("ab", &[1, 1], Goal::Conversion), rates[1] / rates[0] - 1.0);
        let ever_misses = |seed: &u64| {
            let (mut rng, mut sums) = (Rng::seed_from_u64(*seed), vec![Sums::default(); 2]);
            (0..30).any(|_| {
                add_users(&plan, &mut sums, 2000, &rates, &mut rng);
                let lift = Analysis::new(&plan, &sums).arms[1].conversion.lift;
                lift.is_some_and(|lift| !(lift.low..=lift.high).contains(&truth))
            })
        };
        let missed = (0..400).filter(ever_misses).count();
        assert!(missed < 20, "{rates:?}: {missed} of 400");
    }
}

#[test]
fn each_verdict_follows_from_its_numbers() {
    let check = |arms: &[(i128, i128)], verdict, winner: Option<&str>| {
        let plan = plan("ab", &vec![1; arms.len()], Goal::Conversion);
        let sums: Vec<_> = arms.iter().map(|&(users, buyers)| arm(users, buyers)).collect();
        let analysis = Analysis::new(&plan, &sums);
        assert_eq!((analysis.verdict, analysis.winner.as_deref()), (verdict, winner), "{arms:?}");
    };
    check(&[(0, 0), (0, 0)], Verdict::TooEarly, None);
    check(&[(99, 10), (99, 90)], Verdict::TooEarly, None);
    check(&[(500, 0), (500, 3)], Verdict::TooEarly, None);
    check(&[(500, 25), (500, 35)], Verdict::Undecided, None);
    check(&[(52_000, 2600), (48_000, 4000)], Verdict::SampleRatioMismatch, None);
    check(&[(50_200, 2500), (49_800, 3000)], Verdict::Winner, Some("1"));
    check(&[(50_000, 2500), (50_000, 3000), (50_000, 3300)], Verdict::Winner, Some("2"));
    check(&[(50_000, 3000), (50_000, 2500)], Verdict::ControlWins, Some("0"));
    check(&[(500_000, 25_000), (500_000, 25_100)], Verdict::NoGain, None);
}

#[test]
fn a_ledger_does_not_depend_on_arrival_order_or_on_what_was_taken_back() {
    let kinds = [Deed::Shown(0), Deed::Assigned(1), Deed::Click, Deed::Order, Deed::Cancel];
    for seed in 0..200 {
        let mut rng = Rng::seed_from_u64(seed);
        let mut deed = |count| {
            let (second, kind) = (rng.random_range(0..12) * 1000, kinds[rng.random_range(0..5)]);
            (second, kind, count, f64::from(rng.random_range(1..9999)) / 100.0)
        };
        let kept: Vec<_> = (0..8).map(|_| deed(1)).collect();
        let voided = deed(1);
        let mut all = [&kept[..], &[voided, (voided.0, voided.1, -1, voided.3)]].concat();
        all.shuffle(&mut rng);

        let (mut at_once, mut whole) = (Ledger::default(), Journey::default());
        kept.iter().for_each(|it| whole.add(it.0, it.1, it.2, it.3));
        at_once.replace(&Journey::default(), &whole);
        let (mut one_by_one, mut journey) = (Ledger::default(), Journey::default());
        for (second, kind, count, amount) in all {
            let before = journey.clone();
            journey.add(second, kind, count, amount);
            one_by_one.replace(&before, &journey);
        }
        assert_eq!(one_by_one, at_once, "seed {seed}");
    }
}
