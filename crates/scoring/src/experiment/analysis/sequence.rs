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
    let planned = (log1p(plan.min_lift), 1.0 - LARGER_LIFTS.iter().map(|it| it.1).sum::<f64>());
    let evidence = |errors: f64| {
        let part = |(spread, weight): (f64, f64)| {
            let noise = variance / (variance + spread * spread);
            weight * sqrt(noise) * exp(errors * errors * (1.0 - noise) / 2.0)
        };
        part(planned) + LARGER_LIFTS.map(part).iter().sum::<f64>()
    };
    // The arms share `ALPHA`.
    let enough = (plan.arms.len() - 1) as f64 / ALPHA;
    largest(1000.0, |errors| evidence(errors) < enough)
}

/// The standard error at which a true `min_lift` shows four times in five.
pub fn error_needed(plan: &Plan) -> f64 {
    let wanted = log1p(plan.min_lift);
    largest(wanted, |error| (critical_value(plan, error * error) + POWER) * error <= wanted)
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
