//! What else to know before an arm is published: the other metrics, the money, and whom it was
//! tried on.

use scoring::experiment::{ArmResult, Goal, Interval};

use super::results::{Results, range};
use crate::prelude::*;

const HOURS_A_MONTH: f64 = 30.0 * 24.0;
/// Less than a day says nothing of a month.
const FEWEST_HOURS: f64 = 24.0;

/// The winner, unless that is the control.
fn challenger<'a>(results: &Results<'a>) -> Option<&'a ArmResult> {
    let winner = results.analysis.winner.as_ref()?;
    results.analysis.arms[1..].iter().find(|arm| arm.name == *winner)
}

/// `conversion and revenue per user`, if the winner is worse on any.
pub fn harmed(results: &Results) -> Option<String> {
    let goals: Vec<&str> = results.analysis.harmed.iter().map(|&goal| format::goal(goal)).collect();
    (!goals.is_empty()).then(|| format::listed(&goals).to_lowercase())
}

/// Says so if the winner was tried on one audience alone.
pub fn untried(results: &Results) -> Option<String> {
    let arm = challenger(results)?;
    let audience = format::audience(results.experiment.plan.audience())?;
    Some(format!(
        "“{}” was tried only on one audience ({audience}), but publishing gives it to every shopper.",
        arm.name
    ))
}

/// Reasons to think twice before publishing the winner.
pub fn cautions(results: &Results) -> Vec<String> {
    let harm = harmed(results).map(|goals| format!("It is worse than the control on {goals}."));
    harm.into_iter().chain(untried(results)).collect()
}

pub fn tiles(results: &Results) -> Option<AnyView> {
    let (arm, plan) = (challenger(results)?, &results.experiment.plan);
    let guardrail = |goal: Goal| match arm.outcome(goal).lift {
        None => tile(format::goal(goal), "", "–".to_owned(), "too little to compare".to_owned()),
        Some(lift) => {
            let (tone, reading) = match lift {
                Interval { high: ..0.0, .. } => ("worse", "Worse"),
                Interval { low, .. } if low > 0.0 => ("better", "Better"),
                _ => ("", "Not settled"),
            };
            let note = format!("{reading}: {}", range(lift));
            tile(format::goal(goal), tone, format::lift(lift.estimate), note)
        }
    };
    let others = Goal::ALL.into_iter().filter(|&goal| goal != plan.metric);
    let tiles: Vec<_> = others.map(guardrail).chain([money(results, arm)]).collect();
    Some(view! { <h3>"If you publish it"</h3><dl class="tiles guardrails">{tiles}</dl> }.into_any())
}

/// The lift in revenue, on what all of the audience would spend under the control at this pace.
fn money(results: &Results, arm: &ArmResult) -> AnyView {
    const LABEL: &str = "Revenue a month";
    let (analysis, plan) = (results.analysis, &results.experiment.plan);
    let unknown = |note: &str| tile(LABEL, "", "–".to_owned(), note.to_owned());
    let Some(lift) = arm.revenue.lift.filter(|lift| lift.high < 10.0) else {
        return unknown("too few orders to say");
    };
    if results.hours < FEWEST_HOURS {
        return unknown("known after the first day");
    }
    let users = analysis.users as f64 * 100.0 / f64::from(plan.traffic);
    let usual = analysis.arms[0].limited_revenue * users * HOURS_A_MONTH / results.hours;
    let [estimate, low, high] = [lift.estimate, lift.low, lift.high].map(|lift| {
        let sign = if lift < 0.0 { '−' } else { '+' };
        format!("{sign}{}", format::compact(lift.abs() * usual))
    });
    let currency = results.currency.map(|currency| format!(" {currency}")).unwrap_or_default();
    tile(LABEL, "", estimate, format!("{low} to {high}{currency}"))
}

pub fn tile(label: &'static str, tone: &'static str, value: String, note: String) -> AnyView {
    view! { <div><dt>{label}</dt><dd><strong class=tone>{value}</strong><span>{note}</span></dd></div> }
        .into_any()
}
