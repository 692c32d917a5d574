//! Lifts with confidence sequences, which hold at every moment at once and so may be read at any time.

mod sequence;

use libm::sqrt;
use serde::Serialize;

use super::{Goal, Plan, Sums};
use crate::signals::MONEY_SCALE;

/// An arm has no interval with fewer users, since the intervals rest on the normal approximation.
pub const MIN_USERS: u64 = 100;
/// Nor has a pair of arms with fewer clicks or buyers between them.
pub const MIN_EVENTS: u64 = 10;
/// Chi-squared at p = 0.001, for two arms and more.
const UNEVEN_SPLIT: [f64; Plan::MAX_ARMS - 1] = [10.828, 13.816, 16.266, 18.467];

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ExperimentAnalysis))]
pub struct Analysis {
    /// On the primary metric.
    pub verdict: Verdict,
    /// The arm that the verdict favours.
    pub winner: Option<String>,
    /// The other metrics on which the winner is worse than the control, beyond chance.
    pub harmed: Vec<Goal>,
    /// Exposed users, in all arms.
    pub users: u64,
    /// How many more give an 80% chance of finding `min_lift`. Null until the metric has a value.
    pub users_needed: Option<u64>,
    /// The most that one user's revenue counts for in a lift. Null while nobody has spent more.
    pub spending_limit: Option<f64>,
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
    /// Some arm has too few users, or there is too little to measure.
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
    /// Revenue per user under the spending limit, which is what its lift compares.
    pub limited_revenue: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ArmOutcome))]
pub struct Outcome {
    pub value: f64,
    /// Over the control. Null for the control, and while it is too early.
    pub lift: Option<Interval>,
}

/// 0.1 is 10% more than the control. Over a control with nothing, it is the largest number.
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
        // One limit for all arms, from their users together, favours none of them.
        let limit = together(sums).spending_limit();
        let limited = |own: &Sums| limit.map_or_else(|| own.clone(), |limit| own.limited(limit));
        let limited: Vec<Sums> = sums.iter().map(limited).collect();
        let result = |(place, own): (usize, &Sums)| {
            let [click_through, conversion, revenue] = Goal::ALL.map(|goal| Outcome {
                value: own.value(goal),
                lift: lift(plan, goal, &limited[0], &limited[place]).filter(|_| place > 0),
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
                limited_revenue: limited[place].value(Goal::Revenue),
            }
        };
        let arms: Vec<ArmResult> = sums.iter().enumerate().map(result).collect();
        let users = arms.iter().map(|arm| arm.users).sum();
        let (verdict, winner) = judge(plan, &arms, users);
        let users_needed = sample_size(plan, &limited).map(|size| size.saturating_sub(users));
        let is_harmed = |goal: &Goal| {
            winner.and_then(|arm| arm.outcome(*goal).lift).is_some_and(|lift| lift.high < 0.0)
        };
        let harmed = Goal::ALL.into_iter().filter(is_harmed).collect();
        let winner = winner.map(|arm| arm.name.clone());
        let spending_limit = limit.map(|limit| limit as f64 / MONEY_SCALE);
        Self { verdict, winner, harmed, users, users_needed, spending_limit, arms }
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

/// Wilson's interval on the arm's part of both arms' events, as a ratio of their rates. Unlike one
/// on the logarithm of the ratio, it holds when an arm has next to no events.
fn lift(plan: &Plan, goal: Goal, control: &Sums, arm: &Sums) -> Option<Interval> {
    let both = together([control, arm]);
    let seen = if goal == Goal::ClickThrough { both.clicks } else { both.buyers };
    if control.users.min(arm.users) < MIN_USERS.into() || seen < MIN_EVENTS.into() {
        return None;
    }
    // What one independent event adds to an arm's total. A few events understate how much users
    // differ, so an arm is never taken to be steadier than both together.
    let own_size = |sums: &Sums| Some(sums.total(goal) * sums.spread(goal)? / sums.users as f64);
    let usual_size = own_size(&both).filter(|&size| size > 1e-12)?;
    let [(events_before, room_before), (events, room)] = [control, arm].map(|sums| {
        let size = own_size(sums).unwrap_or(0.0).max(usual_size);
        (sums.total(goal) / size, sums.base(goal) / size)
    });

    let all = events_before + events;
    let even = room / (room_before + room);
    let errors = sequence::critical_value(plan, 1.0 / (all * even * (1.0 - even)));
    let centre = events + errors * errors / 2.0;
    let reach = errors * sqrt(events * events_before / all + errors * errors / 4.0);
    let bound = |edge: f64| edge / (all + errors * errors);
    let lift_at = |part: f64| (part / (1.0 - part) * room_before / room - 1.0).min(f64::MAX);
    let found = events / all;
    Some(Interval {
        estimate: lift_at(found),
        low: lift_at(bound(centre - reach).clamp(0.0, found)),
        high: lift_at(bound(centre + reach).clamp(found, 1.0)),
    })
}

fn together<'a>(arms: impl IntoIterator<Item = &'a Sums>) -> Sums {
    let mut everyone = Sums::default();
    arms.into_iter().for_each(|arm| everyone.add(arm, 1));
    everyone
}

/// The users, in all arms, at which a true `min_lift` in the smallest arm shows four times in five.
fn sample_size(plan: &Plan, sums: &[Sums]) -> Option<u64> {
    let everyone = together(sums);
    let spread = everyone.spread(plan.metric).filter(|_| everyone.users >= MIN_USERS.into())?;
    let smallest = (1..sums.len()).map(|arm| plan.share(arm)).fold(1.0, f64::min);
    let error = sequence::error_needed(plan);
    let size = spread * (1.0 / plan.share(0) + 1.0 / smallest) / (error * error);
    Some(size.max(MIN_USERS as f64 / smallest.min(plan.share(0))).ceil() as u64)
}
