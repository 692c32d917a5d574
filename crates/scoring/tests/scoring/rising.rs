//! Each promise of a board that ranks by rise.

use std::sync::Arc;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::{Distribution, LogNormal, Poisson};
use scoring::{analysis::leaders, *};

use crate::shop::*;

const TODAY: i32 = 39;
const SIZE: u32 = 2000;

/// Daily totals of a long-tailed shop, in which each product's rate also wanders from day to day.
struct Totals(Vec<Arc<Block>>);

fn usual_views(product: ProductKey) -> f64 {
    6000.0 / f64::from(product + 1)
}

fn rising() -> Formula {
    Formula { rank_by: RankBy::Rise, ..Formula::DEFAULT }
}

impl Totals {
    /// `times` multiplies a product's usual rate on a day.
    fn new(seed: u64, times: impl Fn(ProductKey, i32) -> f64) -> Self {
        let day = |day: i32| {
            let mut builder = BlockBuilder::default();
            for product in 0..SIZE {
                let mut rng = Xoshiro256PlusPlus::seed_from_u64(
                    seed << 32 | (day as u64) << 16 | u64::from(product),
                );
                let views = usual_views(product)
                    * times(product, day)
                    * LogNormal::new(0.0, 0.15).unwrap().sample(&mut rng);
                let mut draw = |share: f64| {
                    Poisson::new(views * share).map_or(0, |it| it.sample(&mut rng) as i64)
                };
                builder.add(product, Metric::VIEWS, draw(1.0));
                builder.add(product, Metric::CARTS, draw(0.06));
                (0..draw(0.02)).for_each(|_| {
                    builder.record(
                        product,
                        Activity::new(EventType::Order, Some(30.0), None).unwrap().unwrap(),
                    )
                });
            }
            Arc::new(builder.finish())
        };
        Self((0..=TODAY + 1).map(day).collect())
    }

    fn board(&self, formula: &Formula, moment: Moment) -> Board {
        let (spec, shop) = (spec_of(formula, moment), Shop { size: SIZE, ..Shop::default() });
        let terms = spec.window().terms(|day| self.0.get(day as usize).cloned());
        Pipeline { spec: &spec, products: &shop.products(), facts: &shop }.board(&terms)
    }

    fn risers(&self, day: i32) -> Vec<ProductKey> {
        leaders(&self.board(&rising(), Moment::of_day(Day(day))), usize::MAX)
    }
}

#[test]
fn a_steady_best_seller_is_absent_and_five_times_the_usual_rate_leads() {
    for (seed, riser) in [(1, 3), (2, 60), (3, 400)] {
        let totals = Totals::new(seed, |product, day| match product {
            _ if product == riser && day >= TODAY - 1 => 5.0,
            1 if day >= TODAY - 1 => 1.5,
            _ => 1.0,
        });
        let risers = totals.risers(TODAY);
        assert!(risers[0] == riser && !risers.contains(&0) && risers.len() < 10, "{risers:?}");
        assert!(!totals.risers(TODAY - 2).contains(&riser));
    }
}

#[test]
fn a_riser_shows_on_its_first_day_and_in_each_period() {
    let totals = Totals::new(4, |product, day| match product {
        100 if day == TODAY => 5.0,
        101 if day > TODAY - 7 => 5.0,
        _ => 1.0,
    });
    assert!(totals.risers(TODAY).contains(&100));
    for period in [Period::Week, Period::Month] {
        assert_eq!(
            leaders(&totals.board(&rising(), Moment::new(period, Day(TODAY).at(0))), 1),
            [101]
        );
    }
}

#[test]
fn it_is_so_in_a_shop_of_two_products() {
    let views = |product, day| {
        vec![
            event(product, day, EventType::View);
            if (product, day) == (1, TODAY) { 100 } else { 20 }
        ]
    };
    let shop =
        Shop::of((10..=TODAY).flat_map(|day| [views(0, day), views(1, day)].concat()).collect());
    assert_eq!(leaders(&shop.board(&rising(), TODAY), 9), [1]);
}

#[test]
fn two_shoppers_cannot_put_a_product_on_it_and_real_traffic_can() {
    let mut shop = Shop {
        size: 40,
        parents: (20..40).map(|size| (size, 2 + size % 2)).collect(),
        ..Shop::default()
    };
    for day in 10..=TODAY {
        for (product, shoppers) in [(0, 300), (1, 40), (2, 6)] {
            shop.events.extend(
                (10..10 + shoppers)
                    .map(|user| Event { user, ..event(product, day, EventType::View) }),
            );
        }
        shop.events.extend((10..20).flat_map(|user| {
            [EventType::Like, EventType::Cart, EventType::Order]
                .map(|kind| Event { user, ..event(0, day, kind) })
        }));
    }
    for (product, day, user) in [1, 2, 3, 4]
        .into_iter()
        .chain(20..40)
        .flat_map(|it| [(it, TODAY, 1), (it, TODAY, 2), (it, TODAY - 1, 1), (it, TODAY - 1, 2)])
    {
        for kind in [EventType::View, EventType::Like, EventType::Cart, EventType::Order] {
            shop.events
                .extend([Event { user, price: Some(9000.0), ..event(product, day, kind) }; 60]);
        }
    }
    shop.events.extend((10..40).map(|user| Event { user, ..event(5, TODAY, EventType::View) }));
    let gullible = Formula { mode: Mode::Linear, repeats: Repeats::All, ..rising() };
    for formula in [rising(), gullible] {
        assert_eq!(leaders(&shop.board(&formula, TODAY), 9), [5]);
    }
}

#[test]
fn it_neither_empties_nor_fills_at_midnight() {
    for share_of_the_new_day in [0.0, 0.01, 0.3] {
        let totals = Totals::new(5, |product, day| {
            let trend = if (50..60).contains(&product) && day >= TODAY - 1 { 4.0 } else { 1.0 };
            trend * if day > TODAY { share_of_the_new_day } else { 1.0 }
        });
        let (before, after) = (totals.risers(TODAY), totals.risers(TODAY + 1));
        assert!(
            (50..60).all(|product| before.contains(&product) && after.contains(&product)),
            "{after:?}"
        );
        assert!(after.len() <= before.len() + 5, "{before:?} became {after:?}");
    }
}

#[test]
fn a_shop_wide_sale_lifts_nobody() {
    let views = |product: u32, day| {
        vec![
            event(product, day, EventType::View);
            (product as usize + 1) * if day == TODAY { 40 } else { 5 }
        ]
    };
    let shop = Shop::of(
        (10..=TODAY).flat_map(|day| (0..20).flat_map(move |product| views(product, day))).collect(),
    );
    assert_eq!(shop.board(&rising(), TODAY).count(), 0);
    let by_chance = Totals::new(6, |_, day| if day >= TODAY - 1 { 4.0 } else { 1.0 }).risers(TODAY);
    assert!(by_chance.len() <= SIZE as usize / 200, "{by_chance:?}");
}

#[test]
fn a_shop_or_a_signal_without_a_past_has_no_risers() {
    let new_shop = Totals::new(7, |_, day| f64::from(u8::from(day >= TODAY - 1)));
    assert_eq!(new_shop.risers(TODAY), [0; 0]);
    let mut shop =
        Shop::of((10..=TODAY).flat_map(|day| [event(0, day, EventType::View); 50]).collect());
    shop.events.extend([event(0, TODAY, EventType::Like); 500]);
    assert_eq!(shop.board(&rising(), TODAY).count(), 0);
}

#[test]
fn planted_trends_fill_the_top_and_rank_gained_finds_fewer() {
    for seed in 0..8 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let plant = |_| {
            (
                (1000_f64.powf(rng.random())) as ProductKey,
                rng.random_range(3.0..6.0),
                TODAY - rng.random_range(0..3),
            )
        };
        let planted: Vec<(ProductKey, f64, i32)> = (0..14).map(plant).collect();
        let trend = |product, day| {
            planted.iter().find(|it| it.0 == product && day >= it.2).map_or(1.0, |it| it.1)
        };
        let totals = Totals::new(seed, trend);
        let found =
            |top: &[ProductKey]| top.iter().take(10).filter(|&&it| trend(it, TODAY) > 1.0).count();

        let mut by_gain: Vec<ProductKey> = (0..SIZE).collect();
        let ranks = |day| {
            totals
                .board(&Formula::DEFAULT, Moment::of_day(Day(day)))
                .ranks(&Vec::from_iter(0..SIZE))
        };
        let (now, before) = (ranks(TODAY), ranks(TODAY - 3));
        by_gain.sort_by_key(|&it| {
            i64::from(now[it as usize].unwrap_or(SIZE))
                - i64::from(before[it as usize].unwrap_or(SIZE))
        });
        let (by_rise, by_gain) = (found(&totals.risers(TODAY)), found(&by_gain));
        assert!(by_rise >= 8 && by_rise > by_gain, "seed {seed}: {by_rise} against {by_gain}");
    }
}
