//! The width of a confidence sequence: Robbins's normal mixture, over lifts of several sizes.

use libm::{exp, log1p, sqrt};

use crate::experiment::Plan;

/// The chance that any arm's interval ever leaves out its true lift.
const ALPHA: f64 = 0.05;
/// The normal quantile of 80% power.
const POWER: f64 = 0.841_621_233_572_914;
/// Spreads of the log lift, each with its weight. The rest of the weight is on the plan's smallest
/// lift, which alone would be blind to a change many times its size.
const LARGER_LIFTS: [(f64, f64); 3] = [(0.1, 0.05), (0.3, 0.05), (1.0, 0.05)];

/// How many standard errors are beyond chance, for a log lift with this `variance`.
pub fn critical_value(plan: &Plan, variance: f64) -> f64 {
    largest(1000.0, chance_test(plan, variance))
}

/// The standard error at which a true `min_lift` shows four times in five.
pub fn error_needed(plan: &Plan) -> f64 {
    let wanted = log1p(plan.min_lift);
    largest(wanted, |error| !chance_test(plan, error * error)(wanted / error - POWER))
}

/// Tells whether a log lift of so many standard errors could still be chance.
fn chance_test(plan: &Plan, variance: f64) -> impl Fn(f64) -> bool {
    let part = |(spread, weight): (f64, f64)| {
        let noise = variance / (variance + spread * spread);
        (weight * sqrt(noise), (1.0 - noise) / 2.0)
    };
    let planned_weight = 1.0 - LARGER_LIFTS.iter().map(|(_, weight)| weight).sum::<f64>();
    let (planned, larger) = (part((log1p(plan.min_lift), planned_weight)), LARGER_LIFTS.map(part));
    // The arms share `ALPHA`.
    let enough = (plan.arms.len() - 1) as f64 / ALPHA;
    move |errors| {
        let evidence = |(start, growth): (f64, f64)| start * exp(growth * errors * errors);
        evidence(planned) + larger.map(evidence).iter().sum::<f64>() < enough
    }
}

/// The largest number from 0 to `most` that `fits`, as all below it do.
fn largest(most: f64, fits: impl Fn(f64) -> bool) -> f64 {
    let (mut low, mut high) = (0.0_f64, most);
    for _ in 0..36 {
        let middle = low.midpoint(high);
        if fits(middle) { low = middle } else { high = middle }
    }
    low
}
