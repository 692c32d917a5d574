//! The demo's experiment. Its shoppers are simulated, and one arm's advantage is built into them.

use engine::{Engine, Experiment, Result};
use jiff::{SignedDuration, Timestamp};
use rand::{
    Rng, RngExt, SeedableRng,
    distr::{Distribution, weighted::WeightedIndex},
    rngs::Xoshiro256PlusPlus,
};
use scoring::{
    Activity, Audience, EventType, Formula,
    experiment::{Arm, Goal, Plan},
};

use crate::{
    GeneratedShop, Visit,
    traffic::{self, Event, SHOPPERS},
};

const PAST_HOURS: i64 = 9 * 24;
const PAST_PAIRS_PER_HOUR: usize = 30;
/// The chance that a shopper opens the product that they are shown, in general and in the favoured arm.
const CLICKS: [f64; 2] = [0.30, 0.34];
/// A single laptop would outweigh all that the arms differ by.
const DEAREST_SHOWN: f32 = 60_000.0;
const FAVOURED: &str = "steady";

fn plan() -> Plan {
    let arm = |name: &str, carry| Arm {
        name: name.to_owned(),
        formula: Formula { carry, ..Formula::DEFAULT },
        weight: 500,
    };
    Plan {
        name: "longer-memory".to_owned(),
        ranking: engine::DEFAULT_RANKING.to_owned(),
        arms: vec![arm("control", Formula::DEFAULT.carry), arm(FAVOURED, 0.8)],
        traffic: 100,
        gender: None,
        age: None,
        metric: Goal::ClickThrough,
        min_lift: 0.1,
    }
}

/// Starts the experiment some days ago, unless the store has had one, and ingests those days' visits.
pub async fn start(engine: &Engine, shop: &GeneratedShop) -> Result<()> {
    if !engine.settings().experiments.is_empty() {
        return Ok(());
    }
    let since = engine.clock.now() - SignedDuration::from_hours(PAST_HOURS);
    let experiment = engine.start_experiment_at("the demo", plan(), since).await?;
    let (mut rng, mut events) = (Xoshiro256PlusPlus::seed_from_u64(1), Vec::new());
    for hour in 0..PAST_HOURS {
        let start = since + SignedDuration::from_hours(hour);
        let popularity = traffic::popularity(shop, engine.zone().hour_of(start));
        for _ in 0..PAST_PAIRS_PER_HOUR {
            let at = start + SignedDuration::from_secs(rng.random_range(0..3600));
            // Each arm gets a shopper with the same luck, so the arms differ only as they are meant to.
            let luck: u64 = rng.random();
            for arm in 0..experiment.plan.arms.len() {
                let users = std::iter::repeat_with(|| traffic::user(rng.random_range(0..SHOPPERS)));
                let is_in_arm = |user: &String| experiment.assign(user, Audience::ALL) == Some(arm);
                for user in users.filter(is_in_arm).take(1) {
                    let mut luck = Xoshiro256PlusPlus::seed_from_u64(luck);
                    visit(
                        engine,
                        shop,
                        &experiment,
                        &popularity,
                        (&user, at),
                        &mut luck,
                        &mut events,
                    );
                }
            }
        }
    }
    traffic::send_at_start(engine, &events).await
}

/// A shopper is shown a product on the ranking, and may open it.
pub fn visit(
    engine: &Engine,
    shop: &GeneratedShop,
    experiment: &Experiment,
    popularity: &WeightedIndex<f64>,
    (user, at): (&str, Timestamp),
    rng: &mut impl Rng,
    events: &mut Vec<Event>,
) {
    let mut shown = std::iter::repeat_with(|| popularity.sample(rng) as u32);
    let Some(product) = shown.find(|&product| shop.price(product) <= DEAREST_SHOWN) else { return };
    let visit =
        Visit { product, hour: engine.zone().hour_of(at), audience: shop.shopper(product, rng) };
    let Some(arm) = experiment.assign(user, visit.audience) else { return };
    let mut happen = |key, activity| {
        events.push(Event::new(shop, Visit { product: key, ..visit }, user, at, activity))
    };
    let plain = |kind| Activity::new(kind, None, None).into_iter().flatten();
    plain(EventType::Impression).for_each(|it| happen(product, it));
    if rng.random::<f64>() < CLICKS[usize::from(experiment.plan.arms[arm].name == FAVOURED)] {
        plain(EventType::Click).for_each(|it| happen(product, it));
        shop.play(visit, rng, happen);
    }
}
