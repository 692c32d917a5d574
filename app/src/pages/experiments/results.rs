//! The parts of the Experiments page that only show.

use scoring::{
    Currency, Day,
    experiment::{Analysis, ArmResult, Goal, Interval, Ledger, Plan},
};

use super::{chart, guardrails, verdict};
use crate::{
    lab::{Selection, ab_test::results_link},
    prelude::*,
};

pub struct Experiment {
    pub plan: Plan,
    pub author: String,
    pub started: Day,
    pub stopped: Option<Day>,
    /// The arm, and the version that it became.
    pub published: Option<(String, u32)>,
}

pub struct Results<'a> {
    pub experiment: Experiment,
    pub analysis: &'a Analysis,
    pub ledger: &'a Ledger,
    /// How long it has run.
    pub hours: f64,
    /// Who has published since it started, and which version.
    pub overtaken_by: Option<(&'a str, u32)>,
    /// Writes the shop's time so many hours after the start, by a `strftime` pattern.
    pub time_after: &'a dyn Fn(u32, &str) -> String,
    pub currency: Option<Currency>,
}

fn status(experiment: &Experiment) -> impl IntoView + use<> {
    let status = match (&experiment.published, experiment.stopped) {
        (Some(_), _) => "Published",
        (None, Some(_)) => "Stopped",
        (None, None) => "Running",
    };
    view! { <span class="run-state" data-state=status>{status}</span> }
}

pub fn heading(experiment: &Experiment, is_simulated: bool) -> String {
    let Experiment { plan, author, started, stopped, .. } = experiment;
    let audience = format::audience(plan.audience());
    let facts = format!(
        "Ranking {} · {}% of {} · Started by {author} on {}{}",
        plan.ranking,
        plan.traffic,
        audience.map_or("users".to_owned(), |it| format!("users ({it})")),
        format::day(*started),
        stopped.map_or(String::new(), |at| format!(" · Stopped on {}", format::day(at))),
    );
    let simulated = || {
        let title = "These shoppers are made up, and so is any difference between the arms.";
        view! { <span class="badge" title=title>"Simulated shoppers"</span> }
    };
    view! {
        <div class="title"><h1>{plan.name.clone()}</h1>{status(experiment)}{is_simulated.then(simulated)}</div>
        <p class="muted">{facts}</p>
    }
    .to_html()
}

pub fn summary(results: &Results) -> String {
    let published = results.experiment.published.as_ref().map(|(arm, version)| {
        let text = format!("“{arm}” was published as version {version}.");
        view! { <p class="notice success" role="status">{text}</p> }
    });
    let overtaken = results.overtaken_by.filter(|_| published.is_none()).map(|(author, version)| {
        format!(
            "{author} has published version {version} since this started. The arms kept their own formulas, and \
             publishing one replaces that version."
        )
    });
    let mixed = (results.ledger.mixed_users > 0).then(|| {
        let users = format::counted(results.ledger.mixed_users, "user was", "users were");
        format!("{users} shown more than one arm, and so left out. Check that your shop keeps each user in one.")
    });
    let stray = (results.ledger.stray_impressions > 0).then(|| {
        let impressions =
            format::counted(results.ledger.stray_impressions, "impression", "impressions");
        let arms: Vec<&str> = results.analysis.arms.iter().map(|arm| &*arm.name).collect();
        format!(
            "{impressions} named an arm that this experiment does not have, and did not count. Its arms are {}.",
            format::listed(&arms)
        )
    });
    let warning = |text: String| view! { <p class="notice warning">{text}</p> };
    view! {
        {published}
        {overtaken.map(warning)}
        {mixed.map(warning)}
        {stray.map(warning)}
        {guardrails::untried(results).filter(|_| results.experiment.published.is_none()).map(warning)}
        {verdict::card(results)}
        {chart::card(results)}
    }
    .to_html()
}

pub fn metrics(results: &Results) -> String {
    let (plan, arms) = (&results.experiment.plan, &results.analysis.arms);
    let mut goals = Goal::ALL;
    goals.sort_by_key(|&goal| goal != plan.metric);
    let heading = |goal: Goal| {
        let decides =
            (goal == plan.metric).then(|| view! { <span class="decides">"Decides"</span> });
        view! { <th scope="col">{format::goal(goal)}{decides}</th> }
    };
    let row = |(place, arm): (usize, &ArmResult)| {
        let cell = |goal: Goal| {
            let outcome = arm.outcome(goal);
            let value = match goal {
                _ if arm.users == 0 => "–".to_owned(),
                Goal::Revenue => format::money(arm.limited_revenue, results.currency),
                _ => format!("{:.2}%", outcome.value * 100.0),
            };
            let count = |count: u64| format::count(count as i64);
            let basis = match goal {
                Goal::ClickThrough => {
                    format!("{} of {} impressions", count(arm.clicks), count(arm.impressions))
                }
                Goal::Conversion => format!("{} of {} users", count(arm.buyers), count(arm.users)),
                Goal::Revenue if arm.limited_revenue < outcome.value => {
                    format!("{} without the limit", format::number(outcome.value))
                }
                Goal::Revenue => "orders less cancels".to_owned(),
            };
            // The arms of one metric share a scale.
            let lifts = arms.iter().filter_map(|arm| arm.outcome(goal).lift);
            let scale =
                lifts.fold(plan.min_lift, |most, it| most.max(-it.low).max(it.high)).min(1.0);
            let too_early = place > 0 && outcome.lift.is_none();
            view! {
                <td data-label=format::goal(goal)>
                    <p><strong>{value}</strong><small>{basis}</small></p>
                    {outcome.lift.map(|it| lift(it, scale))}
                    {too_early.then(|| view! { <small>"Too early to compare"</small> })}
                </td>
            }
        };
        view! {
            <tr>
                <th scope="row"><strong>{arm.name.clone()}</strong></th>
                <td class="num">{format::count(arm.users as i64)}</td>
                {goals.map(cell).into_iter().collect_view()}
            </tr>
        }
    };
    let limit = |limit: f64| {
        let words = format!(
            "A user’s revenue counts up to {}, in every arm, so that a few huge baskets decide nothing.",
            format::money(limit, results.currency)
        );
        view! { <p class="hint footnote">{words}</p> }
    };
    view! {
        <table class="table arm-results" aria-label="Results by arm">
            <thead>
                <tr>
                    <th scope="col">"Arm"</th>
                    <th scope="col" class="num">"Users"</th>
                    {goals.map(heading).into_iter().collect_view()}
                </tr>
            </thead>
            <tbody>{arms.iter().enumerate().map(row).collect_view()}</tbody>
        </table>
        {results.analysis.spending_limit.map(limit)}
    }
    .to_html()
}

pub(super) fn range(lift: Interval) -> String {
    match lift {
        Interval { low: ..0.0, high: 3.0.., .. } => "far too uncertain to go by".to_owned(),
        _ => format!("{} to {}", format::lift(lift.low), format::lift(lift.high)),
    }
}

fn lift(lift: Interval, scale: f64) -> impl IntoView {
    let (class, arrow) = match lift {
        Interval { low, .. } if low > 0.0 => ("lift better", "▲ "),
        Interval { high, .. } if high < 0.0 => ("lift worse", "▼ "),
        _ => ("lift", ""),
    };
    let [low, at, high] =
        [lift.low, lift.estimate, lift.high].map(|it| 50.0 + 48.0 * (it / scale).clamp(-1.0, 1.0));
    view! {
        <div class=class>
            <p>
                <b>{format!("{arrow}{}", format::lift(lift.estimate))}</b>
                <small>{range(lift)}</small>
            </p>
            <div class="range" style=format!("--low:{low:.1}%;--at:{at:.1}%;--high:{high:.1}%")></div>
        </div>
    }
}

pub fn setup(plan: &Plan, all: &[Experiment]) -> String {
    let arm = |(place, arm): (usize, &scoring::experiment::Arm)| {
        let changes = match plan.arms[0].formula.changes_to(&arm.formula) {
            _ if place == 0 => "The control.".to_owned(),
            changes if changes.is_empty() => "The same formula as the control.".to_owned(),
            changes => changes.join(". ") + ".",
        };
        view! {
            <li>
                <p><strong>{arm.name.clone()}</strong><small>{format::percent(plan.share(place))}</small></p>
                <a href=Selection::of(&plan.ranking, Some(arm.formula.clone())).at("/")>"Open in the Lab"</a>
                <small>{changes}</small>
            </li>
        }
    };
    let listed = |experiment: &Experiment| {
        let Plan { name, ranking, metric, .. } = &experiment.plan;
        let facts = format!(
            "Ranking {ranking} · {} · {}",
            format::goal(*metric),
            format::day(experiment.started)
        );
        view! {
            <li>
                <p><a href=results_link(name) aria-current={(*name == plan.name).then_some("true")}>{name.clone()}</a></p>
                {status(experiment)}
                <small>{facts}</small>
            </li>
        }
    };
    view! {
        <section class="card">
            <header><h2>"Formulas"</h2></header>
            <ul>{plan.arms.iter().enumerate().map(arm).collect_view()}</ul>
        </section>
        <section class="card">
            <header><h2>"All experiments"</h2><a href="/ab-test">"Set up another"</a></header>
            <ul>{all.iter().map(listed).collect_view()}</ul>
        </section>
    }
    .to_html()
}
