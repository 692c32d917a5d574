//! An experiment's verdict in plain words, with how far it has come.

use scoring::experiment::{Goal, MIN_EVENTS, MIN_USERS, Verdict};

use super::{
    guardrails::{self, tile},
    results::Results,
};
use crate::prelude::*;

pub fn card(results: &Results) -> impl IntoView + use<> {
    let (experiment, analysis) = (&results.experiment, &results.analysis);
    let (tone, title, text) = words(results);
    let hours = results.hours;
    let is_open = matches!(analysis.verdict, Verdict::Undecided | Verdict::TooEarly);
    let (needed, outlook) = match analysis.users_needed {
        _ if analysis.verdict == Verdict::SampleRatioMismatch => {
            ("–".to_owned(), "fix the split first".to_owned())
        }
        _ if !is_open => ("None".to_owned(), "the answer is clear".to_owned()),
        None => ("–".to_owned(), "known after the first results".to_owned()),
        Some(0) => ("None".to_owned(), "the planned size is reached".to_owned()),
        Some(needed) => {
            let pace = match format::duration(hours * needed as f64 / analysis.users as f64) {
                _ if experiment.stopped.is_some() => "when it was stopped".to_owned(),
                span => format!("{span} at the pace so far"),
            };
            (format::count(needed as i64), pace)
        }
    };
    let progress = analysis.users_needed.filter(|&needed| is_open && needed > 0).map(|needed| {
        let (planned, lift) = (analysis.users + needed, format::percent(experiment.plan.min_lift));
        let text = format!("{} users give an 80% chance of finding a lift of {lift}.", format::count(planned as i64));
        view! { <label class="hint"><progress value=analysis.users max=planned></progress>{text}</label> }
    });
    let users = format::count(analysis.users as i64);
    let progress_tiles = || {
        view! {
            <dl class="tiles">
                {tile("Users exposed", "", users, format!("in {}", format::duration(hours)))}
                {tile("Users still needed", "", needed, outlook)}
            </dl>
        }
        .into_any()
    };
    view! {
        <section class="card verdict" data-tone=tone>
            <h2>{title}</h2>
            <p>{text}</p>
            {guardrails::tiles(results).unwrap_or_else(progress_tiles)}
            {progress}
        </section>
    }
}

/// The tone, the headline and the reason.
fn words(results: &Results) -> (&'static str, String, String) {
    let (plan, analysis) = (&results.experiment.plan, &results.analysis);
    let (control, metric) = (&plan.arms[0].name, format::goal(plan.metric).to_lowercase());
    let is_running = results.experiment.stopped.is_none();
    let lifts =
        analysis.arms.iter().filter_map(|arm| Some((&arm.name, arm.outcome(plan.metric).lift?)));
    let leads = |name: &String| {
        analysis.winner.as_ref().filter(|it| *it != control).is_none_or(|it| it == name)
    };
    let best = lifts.filter(|it| leads(it.0)).max_by(|a, b| a.1.estimate.total_cmp(&b.1.estimate));
    let (name, standing) = best.map_or_else(Default::default, |(name, lift)| {
        let [estimate, low, high] = [lift.estimate, lift.low, lift.high].map(format::lift);
        let standing = format!(
            "On {metric}, “{name}” stands at {estimate} against “{control}”, and the true lift lies between {low} and {high}."
        );
        (name.clone(), standing)
    });
    match analysis.verdict {
        Verdict::SampleRatioMismatch => {
            let share = |(place, arm): (usize, &scoring::experiment::ArmResult)| {
                let (found, planned) =
                    (100.0 * arm.users as f64 / analysis.users as f64, 100.0 * plan.share(place));
                format!("“{}” has {found:.1}% of the users, not {planned:.1}%", arm.name)
            };
            let shares: Vec<String> = analysis.arms.iter().enumerate().map(share).collect();
            let text = format!(
                "{}. Chance does that less than once in 1,000 times. Look for impressions that one arm \
                 loses, for bots, or for other shares in your own assignment.",
                shares.join("; ")
            );
            ("bad", "The split is uneven, so do not trust these results".to_owned(), text)
        }
        Verdict::Winner => {
            let text = format!("{standing} That is more than chance.");
            match guardrails::harmed(results) {
                None => ("good", format!("“{name}” wins on {metric}"), text),
                Some(goals) => {
                    ("bad", format!("“{name}” wins on {metric}, but loses on {goals}"), text)
                }
            }
        }
        Verdict::ControlWins => {
            ("bad", format!("Keep “{control}”"), format!("No other arm does as well. {standing}"))
        }
        Verdict::NoGain => {
            let lift = format::percent(plan.min_lift);
            (
                "",
                "No gain worth having".to_owned(),
                format!("No arm is {lift} better, or more. {standing}"),
            )
        }
        Verdict::Undecided if is_running => (
            "",
            "No winner yet".to_owned(),
            format!("{standing} That could still be chance, so let it run."),
        ),
        Verdict::Undecided => (
            "",
            "It ended without a winner".to_owned(),
            format!("{standing} That could be chance."),
        ),
        Verdict::TooEarly if analysis.users == 0 && is_running => {
            let text = "Add user=… to your shop’s ranking requests, and send an impression event with that \
                        user_id whenever the ranking is shown. Results appear here as they arrive.";
            ("", "Waiting for the first shoppers".to_owned(), text.to_owned())
        }
        Verdict::TooEarly => {
            let title = if is_running { "Too early to tell" } else { "It ended too early to tell" };
            let deeds = if plan.metric == Goal::ClickThrough { "clicks" } else { "buyers" };
            (
                "",
                title.to_owned(),
                format!(
                    "Each arm needs at least {MIN_USERS} users, and it and the control {MIN_EVENTS} {deeds} between them."
                ),
            )
        }
    }
}
