//! A generated shop: its catalog, its shoppers and its past.

mod details;

use std::{f64::consts::TAU, ops::RangeInclusive, sync::Arc};

use engine::{Bucket, Engine, Error, IdTable, Import, NewImport, Repeat, Result, Tally, compute};
use rand::{
    RngExt, SeedableRng, distr::weighted::WeightedIndex, rngs::Xoshiro256PlusPlus as Rng,
    seq::SliceRandom,
};
use rand_distr::{Distribution, Poisson};
use rayon::prelude::*;
use scoring::{Activity, AgeBand, Audience, Day, EventType, Gender, Hour, Metric, ProductKey};

use self::details::share;
use crate::departments::{DEPARTMENTS, Department};

/// Visits in each hour of the day: a quiet night, a lunch bump and an evening peak.
const RHYTHM: [f64; 24] = [
    3.0, 1.8, 1.1, 0.7, 0.6, 0.8, 1.5, 2.6, 3.6, 4.3, 4.9, 5.3, 5.9, 5.5, 5.0, 4.8, 4.7, 4.8, 5.1,
    5.9, 6.9, 7.6, 7.0, 4.9,
];
/// Every day one product is on sale in this hour, at this part of its price.
const SALE_HOUR: u8 = 12;
const SALE_PRICE: f64 = 0.6;

#[derive(Debug, Clone, Copy)]
pub struct ShopPlan {
    pub products: u32,
    pub seed: u64,
    /// Views a day of the most popular product; the n-th gets an n-th of that.
    pub top_views: f64,
    /// Whether it has variants, a tree of categories, attributes, repeats and a signal of its own.
    pub is_detailed: bool,
}

impl ShopPlan {
    const MAX_PRODUCTS: u32 = 20_000_000;

    /// A small, busy shop.
    pub const DEMO: Self = Self { products: 2400, seed: 1, top_views: 6000.0, is_detailed: true };

    /// A shop in which about a fifth of the products have an event on any day.
    pub fn long_tailed(products: u32, seed: u64) -> Self {
        Self { products, seed, top_views: 0.055 * f64::from(products), is_detailed: false }
    }
}

/// The same plan always gives the same shop and, on the same dates, the same days.
#[derive(Debug)]
pub struct GeneratedShop {
    plan: ShopPlan,
    products: Vec<Product>,
    /// Those that come in sizes, in key order. The sizes' keys follow all products'.
    sized: Vec<ProductKey>,
}

#[derive(Debug)]
struct Product {
    /// Its place in long-run popularity, from 0.
    place: u32,
    price: f32,
    /// Scales its department's chances of a like, a cart and an order.
    appeal: f32,
    /// Where in its cycle of fashion it stands, from 0 to 1.
    phase: f32,
}

/// One shopper's look at one product.
#[derive(Debug, Clone, Copy)]
pub struct Visit {
    pub product: ProductKey,
    pub hour: Hour,
    pub audience: Audience,
}

impl Product {
    fn department(&self) -> &'static Department {
        &DEPARTMENTS[self.place as usize % DEPARTMENTS.len()]
    }
}

impl GeneratedShop {
    pub fn new(plan: ShopPlan) -> Self {
        let mut rng = Rng::seed_from_u64(plan.seed);
        let mut places: Vec<u32> = (0..plan.products).collect();
        places.shuffle(&mut rng);
        let product = |place: u32| {
            // Best-sellers are typical of their department; the further down, the more products vary.
            let spread = 1.0 - 12.0 / (12.0 + place as f32);
            let mut vary = |range: f32| range.powf(spread * rng.random_range(-1.0..1.0));
            let price = DEPARTMENTS[place as usize % DEPARTMENTS.len()].price * vary(2.2);
            let step = if price < 100_000.0 { 100.0 } else { 1000.0 };
            Product {
                place,
                price: (price / step).round() * step,
                appeal: vary(2.0),
                phase: rng.random(),
            }
        };
        let products: Vec<Product> = places.into_iter().map(product).collect();
        let is_sized =
            |&key: &u32| plan.is_detailed && products[key as usize].department().has_sizes();
        Self { plan, sized: (0..plan.products).filter(is_sized).collect(), products }
    }

    /// The product at a place in long-run popularity, from 0.
    pub fn at_place(&self, place: usize) -> ProductKey {
        self.products.iter().position(|it| it.place as usize == place).unwrap_or(0) as ProductKey
    }

    pub(crate) fn price(&self, product: ProductKey) -> f32 {
        self.products[product as usize].price
    }

    /// The views that a product can expect on `day`, apart from any sale.
    fn views(&self, product: &Product, day: Day) -> f64 {
        let place = f64::from(product.place);
        let cycle = f64::from(day.0) / (11.0 + place % 29.0) + f64::from(product.phase);
        let swing = 0.9 * place / (place + 10.0);
        let weekend = if matches!(day.0.rem_euclid(7), 2 | 3) { 1.15 } else { 0.94 };
        self.plan.top_views / (place + 1.0) * (swing * (TAU * cycle).sin()).exp() * weekend
            / (1.0 + swing * swing / 4.0)
    }

    fn is_on_sale(&self, product: &Product, hour: Hour) -> bool {
        // Everyday goods from the middle of the list, a different one each day.
        let turn = hour.day().0 as u32;
        hour.of_day() == SALE_HOUR
            && product.place == DEPARTMENTS.len() as u32 * (1 + turn % 3) + 3 + turn % 17
    }

    /// How many views each product can expect in `hour`, in key order.
    pub fn views_in(&self, hour: Hour) -> Vec<f64> {
        let share = RHYTHM[usize::from(hour.of_day())] / RHYTHM.iter().sum::<f64>();
        let in_hour =
            |product| self.views(product, hour.day()) * share + self.sale_views(product, hour);
        self.products.iter().map(in_hour).collect()
    }

    fn sale_views(&self, product: &Product, hour: Hour) -> f64 {
        if self.is_on_sale(product, hour) { self.plan.top_views * 0.07 } else { 0.0 }
    }

    /// A shopper of the kind that looks at `product`.
    pub fn shopper(&self, product: ProductKey, rng: &mut impl rand::Rng) -> Audience {
        let department = self.products[product as usize].department();
        let (signed_in, gender, [a, b]): (f32, f32, [f32; 2]) = rng.random();
        if signed_in > 0.7 {
            return Audience::ALL;
        }
        let gender = match gender {
            0.97.. => Gender::Other,
            draw if draw < department.women => Gender::Female,
            _ => Gender::Male,
        };
        let decade = (department.age + 28.0 * (a + b - 1.0)).clamp(10.0, 60.0) as usize / 10;
        Audience { gender: Some(gender), age: Some(AgeBand::ALL[decade - 1]) }
    }

    /// Plays out a visit: a view, and perhaps more.
    pub fn play(
        &self,
        visit: Visit,
        rng: &mut impl rand::Rng,
        mut happen: impl FnMut(ProductKey, Activity),
    ) {
        let product = &self.products[visit.product as usize];
        let (department, on_sale) = (product.department(), self.is_on_sale(product, visit.hour));
        let price = f64::from(product.price) * if on_sale { SALE_PRICE } else { 1.0 };
        let appeal = product.appeal * if on_sale { 2.5 } else { 1.0 };
        let size = self.some_size(visit.product, rng);
        let mut emit = |kind: EventType, quantity| {
            // A page shows the product, and a size goes into the cart.
            let is_sized =
                matches!(kind.signal(), Some(scoring::Signal::Cart | scoring::Signal::Order));
            let activity =
                Activity::new(kind, Some(price.round()), Some(quantity)).into_iter().flatten();
            activity.for_each(|it| happen(if is_sized { size } else { visit.product }, it));
        };
        emit(EventType::View, 1.0);
        let chances = [
            (department.likes, EventType::Like, EventType::Unlike, 0.08),
            (department.carts, EventType::Cart, EventType::Uncart, 0.15),
            (department.orders, EventType::Order, EventType::Cancel, 0.04),
        ];
        if self.plan.is_detailed && rng.random::<f32>() < department.likes * appeal / 4.0 {
            emit(EventType::Own(share()), 1.0);
        }
        for (chance, kind, undo, regret) in chances {
            if rng.random::<f32>() < chance * appeal {
                let quantity = if price < 50_000.0 && rng.random_bool(0.25) { 2.0 } else { 1.0 };
                emit(kind, quantity);
                if rng.random_bool(regret) {
                    emit(undo, quantity);
                }
            }
        }
    }

    /// The events of some hours of one day. With `whole`, those hours get the whole day's visits.
    fn day(
        &self,
        day: Day,
        hours: RangeInclusive<u8>,
        whole: bool,
        first_seen: impl Fn(ProductKey) -> bool,
    ) -> Tally {
        let mut rng = Rng::seed_from_u64(self.plan.seed ^ (day.at(*hours.start()).0 as u64) << 20);
        let rhythm = &RHYTHM[usize::from(*hours.start())..=usize::from(*hours.end())];
        let share =
            if whole { 1.0 } else { rhythm.iter().sum::<f64>() / RHYTHM.iter().sum::<f64>() };
        let usual_hour = WeightedIndex::new(rhythm).expect("every hour has visits");
        let mut tally = Tally::default();
        for (key, product) in (0..).zip(&self.products) {
            let mut draw = |mean: f64| {
                Poisson::new(mean).map_or(0, |poisson| poisson.sample(&mut rng) as usize)
            };
            let usual = draw(self.views(product, day) * share).max(first_seen(key).into());
            let on_sale = if hours.contains(&SALE_HOUR) {
                draw(self.sale_views(product, day.at(SALE_HOUR)))
            } else {
                0
            };
            for number in 0..usual + on_sale {
                let hour = if number < usual {
                    hours.start() + usual_hour.sample(&mut rng) as u8
                } else {
                    SALE_HOUR
                };
                let visit = Visit {
                    product: key,
                    hour: day.at(hour),
                    audience: self.shopper(key, &mut rng),
                };
                let bucket = Bucket::of_hour(visit.hour).of(visit.audience);
                let is_known = self.plan.is_detailed && rng.random_bool(0.92);
                let is_back = is_known && rng.random_bool(0.15);
                self.play(visit, &mut rng, |product, activity| {
                    let (kind, totals) = (activity.kind(), tally.builder(bucket));
                    totals.record(product, activity);
                    totals.add(product, Metric::TRACED_CANCELS, (kind == EventType::Cancel).into());
                    if is_known {
                        tally.record_shopper(product, bucket, kind, Repeat::default(), 1);
                    }
                    if is_back && kind == EventType::View {
                        tally.builder(bucket).record(product, activity);
                        let repeat = Repeat::among(bucket, [bucket].into_iter());
                        tally.record_shopper(product, bucket, kind, repeat, 1);
                    }
                });
            }
        }
        tally
    }

    /// Imports the shop's events of `hours`. With `whole_days`, a day that is cut short still gets
    /// all of its visits. Each product has at least one event in the store's first import.
    pub async fn import(
        self: &Arc<Self>,
        engine: &Engine,
        hours: RangeInclusive<Hour>,
        whole_days: bool,
    ) -> Result<Import> {
        let (first, last, is_first) =
            (*hours.start(), *hours.end(), engine.settings().imports.is_empty());
        let shop = self.clone();
        let ids = compute(move || {
            let mut ids = IdTable::default();
            (0..shop.ids()).for_each(|key| _ = ids.intern(&shop.id(key)));
            ids
        });
        let mut staging = engine.stage(&ids.await).await?;
        let days: Vec<Day> = first.day().through(last.day()).collect();
        for some in days.chunks(rayon::current_num_threads()) {
            let (shop, some, count) = (self.clone(), some.to_vec(), days.len() as u32);
            let play_day = move |day: Day| {
                let hours = first.max(day.at(0)).of_day()..=last.min(day.at(23)).of_day();
                shop.day(day, hours, whole_days, |key| {
                    is_first && key % count == (day.0 - first.day().0) as u32
                })
            };
            for tally in
                compute(move || some.into_par_iter().map(play_day).collect::<Vec<_>>()).await
            {
                staging.add(tally).await?;
            }
        }
        let catalog = engine.exact_snapshot().await?.catalog.clone();
        let is_listed = catalog.key(&self.id(0)).is_some_and(|first| catalog.is_listed(first));
        let (shop, described) = (self.clone(), if is_listed { 0 } else { self.ids() });
        let ShopPlan { products, seed, .. } = self.plan;
        let new = NewImport {
            name: format!("Generated shop ({products} products, seed {seed})"),
            digest: format!("generated {products} {seed} {} {}", first.0, last.0),
            author: "generator".to_owned(),
            zone: engine.zone(),
            shop: self.settings(),
            catalog: compute(move || {
                (0..described)
                    .into_par_iter()
                    .map(|key| (key, shop.details(key, first.day())))
                    .collect()
            })
            .await,
            summary: format!("generated, {} to {}", first.day(), last.day()),
            hidden: Vec::new(),
            generated: true,
        };
        staging.commit(new).await
    }
}

/// Fills an empty store with `days` days of a generated shop, ending today.
pub async fn generate(engine: &Engine, plan: ShopPlan, days: u16) -> Result<Import> {
    if !(1..=ShopPlan::MAX_PRODUCTS).contains(&plan.products) {
        return Err(Error::invalid(
            "products",
            format!("must be from 1 to {}", ShopPlan::MAX_PRODUCTS),
        ));
    }
    if !(1..=3660).contains(&days) {
        return Err(Error::invalid("days", "must be from 1 to 3660"));
    }
    let snapshot = engine.exact_snapshot().await?;
    if snapshot.days().is_some() || !snapshot.settings.imports.is_empty() {
        let message = "This store already holds data, and generated data is never mixed with it; use another folder.";
        return Err(Error::Conflict(message.to_owned()));
    }
    let (shop, now) =
        (Arc::new(compute(move || GeneratedShop::new(plan)).await), engine.this_hour());
    shop.import(engine, (now.day() - i32::from(days - 1)).at(0)..=now, true).await
}
