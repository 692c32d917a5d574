//! Lifts with confidence sequences, which hold at every moment at once and so may be read at any time.

use libm::{expm1, log, log1p, sqrt};
use serde::Serialize;

use super::{Goal, Plan, Sums};

/// The chance that any arm's interval ever leaves out its true lift.
const ALPHA: f64 = 0.05;
/// The normal quantile of 80% power.
const POWER: f64 = 0.841_621_233_572_914;
/// An arm has no interval with fewer users, since the intervals rest on the normal approximation.
pub const MIN_USERS: u64 = 100;
/// Chi-squared at p = 0.001, for two arms and more.
const UNEVEN_SPLIT: [f64; Plan::MAX_ARMS - 1] = [10.828, 13.816, 16.266, 18.467];

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ExperimentAnalysis))]
pub struct Analysis {
    /// On the primary metric.
    pub verdict: Verdict,
    /// The arm that the verdict favours.
    pub winner: Option<String>,
    /// Exposed users, in all arms.
    pub users: u64,
    /// How many more give an 80% chance of finding `min_lift`. Null until the metric has a value.
    pub users_needed: Option<u64>,
    pub arms: Vec<ArmResult>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ExperimentVerdict))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The arms' sizes do not fit their weights, so something other than chance sorted the users.
    SampleRatioMismatch,
    /// An arm beats the control.
    Winner,
    /// Every other arm is worse than the control.
    ControlWins,
    /// No arm beats the control by `min_lift` or more.
    NoGain,
    Undecided,
    /// Some arm has too few users, or nothing to measure.
    TooEarly,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ArmResult {
    pub name: String,
    pub users: u64,
    pub impressions: u64,
    pub clicks: u64,
    pub buyers: u64,
    pub click_through: Outcome,
    pub conversion: Outcome,
    pub revenue: Outcome,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ArmOutcome))]
pub struct Outcome {
    pub value: f64,
    /// Over the control. Null for the control, and while it is too early.
    pub lift: Option<Interval>,
}

/// 0.1 is 10% more than the control.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Lift))]
pub struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl ArmResult {
    pub fn outcome(&self, goal: Goal) -> Outcome {
        [self.click_through, self.conversion, self.revenue][goal as usize]
    }
}

impl Analysis {
    /// `sums` has one entry for each of the plan's arms.
    pub fn new(plan: &Plan, sums: &[Sums]) -> Self {
        let result = |(place, own): (usize, &Sums)| {
            let [click_through, conversion, revenue] = Goal::ALL.map(|goal| Outcome {
                value: own.value(goal),
                lift: lift(plan, goal, &sums[0], own).filter(|_| place > 0),
            });
            let [users, impressions, clicks, buyers] =
                [own.users, own.impressions, own.clicks, own.buyers].map(|count| count as u64);
            let name = plan.arms[place].name.clone();
            ArmResult {
                name,
                users,
                impressions,
                clicks,
                buyers,
                click_through,
                conversion,
                revenue,
            }
        };
        let arms: Vec<ArmResult> = sums.iter().enumerate().map(result).collect();
        let users = arms.iter().map(|arm| arm.users).sum();
        let (verdict, winner) = judge(plan, &arms, users);
        let users_needed = sample_size(plan, sums).map(|size| size.saturating_sub(users));
        Self { verdict, winner: winner.map(|arm| arm.name.clone()), users, users_needed, arms }
    }
}

fn judge<'a>(plan: &Plan, arms: &'a [ArmResult], users: u64) -> (Verdict, Option<&'a ArmResult>) {
    let surprise = |(place, arm): (usize, &ArmResult)| {
        let expected = plan.share(place) * users as f64;
        // The test is not to be trusted on an arm that expects only a few users.
        if expected < 5.0 { 0.0 } else { (arm.users as f64 - expected).powi(2) / expected }
    };
    if arms.iter().enumerate().map(surprise).sum::<f64>() > UNEVEN_SPLIT[arms.len() - 2] {
        return (Verdict::SampleRatioMismatch, None);
    }
    let lifts: Vec<(&ArmResult, Interval)> =
        arms.iter().filter_map(|arm| Some((arm, arm.outcome(plan.metric).lift?))).collect();
    let better = lifts.iter().filter(|(_, lift)| lift.low > 0.0);
    let all_below = |bound: f64| lifts.iter().all(|(_, lift)| lift.high < bound);
    match better.max_by(|a, b| a.1.estimate.total_cmp(&b.1.estimate)) {
        Some(&(best, _)) => (Verdict::Winner, Some(best)),
        None if lifts.len() < arms.len() - 1 => (Verdict::TooEarly, None),
        None if all_below(0.0) => (Verdict::ControlWins, Some(&arms[0])),
        None if all_below(plan.min_lift) => (Verdict::NoGain, None),
        None => (Verdict::Undecided, None),
    }
}

/// Works on the logarithm of the ratio, whose variance is the sum of the two arms' relative ones.
fn lift(plan: &Plan, goal: Goal, control: &Sums, arm: &Sums) -> Option<Interval> {
    let variance = |sums: &Sums| {
        (sums.users >= MIN_USERS.into()).then_some(sums.spread(goal)? / sums.users as f64)
    };
    let variance = Some(variance(control)? + variance(arm)?).filter(|&sum| sum > 1e-14)?;
    let (centre, reach) = (log(arm.value(goal) / control.value(goal)), reach(plan, variance));
    let high = expm1(centre + reach).min(f64::MAX);
    Some(Interval { estimate: expm1(centre), low: expm1(centre - reach), high })
}

/// Half the width of Robbins's normal-mixture confidence sequence, around an estimate with this
/// `variance`. The mixture's spread is the lift that the plan looks for, and the arms share `ALPHA`.
fn reach(plan: &Plan, variance: f64) -> f64 {
    let (mixture, alpha) = (log1p(plan.min_lift).powi(2), ALPHA / (plan.arms.len() - 1) as f64);
    sqrt(variance * (1.0 + variance / mixture) * log((1.0 + mixture / variance) / (alpha * alpha)))
}

/// The users, in all arms, at which a true `min_lift` in the smallest arm shows four times in five.
fn sample_size(plan: &Plan, sums: &[Sums]) -> Option<u64> {
    let mut everyone = Sums::default();
    sums.iter().for_each(|arm| everyone.add(arm, 1));
    let spread = everyone.spread(plan.metric).filter(|_| everyone.users >= MIN_USERS.into())?;
    let smallest = (1..sums.len()).map(|arm| plan.share(arm)).fold(1.0, f64::min);

    let wanted = log1p(plan.min_lift);
    let (mut enough, mut too_noisy) = (0.0, wanted);
    for _ in 0..40 {
        let error = (enough + too_noisy) / 2.0;
        if reach(plan, error * error) + POWER * error <= wanted {
            enough = error;
        } else {
            too_noisy = error;
        }
    }
    let size = spread * (1.0 / plan.share(0) + 1.0 / smallest) / (enough * enough);
    Some(size.max(MIN_USERS as f64 / smallest.min(plan.share(0))).ceil() as u64)
}
