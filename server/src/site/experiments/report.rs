//! The backend of the Experiments page, and its parts as HTML.

use app::{
    Failure,
    experiments::{
        goal_label,
        picker::segment_label,
        results::{Report, ResultsBackend, address},
    },
    lab::{LabUrl, Selection},
    ui::format,
};
use engine::{Engine, Experiment, Results, Role, Version};
use jiff::Timestamp;
use leptos::prelude::*;
use scoring::experiment::{ArmResult, Goal, Interval, Plan};

use super::{Site, chart, verdict};

/// How many experiments the page lists. The API lists all.
const LISTED: usize = 50;

#[async_trait::async_trait]
impl ResultsBackend for Site {
    async fn report(&self, name: Option<String>) -> Result<Report, Failure> {
        self.as_role(Role::Viewer, async {
            let (engine, all) =
                (&self.context.engine, self.context.engine.settings().experiments());
            let Some(name) = name.or_else(|| Some(all.first()?.plan.name.clone())) else {
                return Ok(Report::default());
            };
            let results = self.context.lab.in_turn(engine.results(&name)).await?;
            let (settings, experiment) = (engine.settings(), &results.experiment);
            let (plan, live) = (&experiment.plan, settings.live(&experiment.plan.ranking).ok());
            let is_news = |arm: &String| {
                let formula = plan.arm_named(arm).map(|arm| plan.arms[arm].formula);
                experiment.published.is_none()
                    && live.is_some_and(|live| Some(live.formula) != formula)
            };
            Ok(Report {
                name,
                is_running: experiment.stopped_at.is_none(),
                winner: results.analysis.winner.clone().filter(is_news),
                base_version: live.map_or(0, |live| live.version),
                heading_html: heading(engine, experiment, self.context.demo),
                summary_html: summary(engine, &results, live),
                metrics_html: metrics(&results),
                setup_html: setup(engine, plan, &all),
            })
        })
        .await
    }

    async fn start_experiment(&self, plan: Plan) -> Result<(), Failure> {
        let start = self.context.engine.start_experiment(&self.caller.name, plan);
        self.as_role(Role::Editor, start).await.map(drop)
    }

    async fn end_experiment(
        &self,
        name: String,
        publish: Option<(String, u32)>,
    ) -> Result<(), Failure> {
        let (engine, author) = (&self.context.engine, &self.caller.name);
        self.as_role(Role::Editor, async {
            match publish {
                Some((arm, base)) => engine.publish_arm(author, &name, &arm, base).await.map(drop),
                None => engine.stop_experiment(author, &name).await,
            }
        })
        .await
    }
}

fn day(engine: &Engine, time: Timestamp) -> String {
    format::day(engine.zone().hour_of(time).day())
}

fn status(experiment: &Experiment) -> impl IntoView + use<> {
    let status = match (&experiment.published, experiment.stopped_at) {
        (Some(_), _) => "Published",
        (None, Some(_)) => "Stopped",
        (None, None) => "Running",
    };
    view! { <span class="run-state" data-state=status>{status}</span> }
}

fn heading(engine: &Engine, experiment: &Experiment, is_simulated: bool) -> String {
    let Experiment { plan, author, started_at, stopped_at, .. } = experiment;
    let audience = segment_label(None, plan.audience());
    let facts = format!(
        "Ranking {} · {}% of {} · Started by {author} on {}{}",
        plan.ranking,
        plan.traffic,
        if audience.is_empty() { "users".to_owned() } else { format!("users ({audience})") },
        day(engine, *started_at),
        stopped_at.map_or(String::new(), |at| format!(" · Stopped on {}", day(engine, at))),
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

fn summary(engine: &Engine, results: &Results, live: Option<&Version>) -> String {
    let (experiment, now) = (&results.experiment, engine.clock.now());
    let published = experiment.published.as_ref().map(|it| {
        let text = format!("“{}” was published as version {}.", it.arm, it.version);
        view! { <p class="notice success" role="status">{text}</p> }
    });
    let overtaken = live.filter(|it| published.is_none() && it.version != experiment.base_version).map(|it| {
        format!(
            "{} has published version {} since this started. The arms kept their own formulas, and \
             publishing one replaces that version.",
            it.author, it.version
        )
    });
    let mixed = (results.ledger.mixed_users > 0).then(|| {
        let users = format::counted(results.ledger.mixed_users, "user was", "users were");
        format!("{users} shown more than one arm, and so left out. Check that your shop keeps each user in one.")
    });
    let warning = |text: String| view! { <p class="notice warning">{text}</p> };
    view! {
        {published}
        {overtaken.map(warning)}
        {mixed.map(warning)}
        {verdict::card(results, now)}
        {chart::card(results, &engine.zone())}
    }
    .to_html()
}

/// `+4.2%`, `−12%`.
pub fn signed(lift: f64) -> String {
    let (sign, percent) = (if lift < 0.0 { '−' } else { '+' }, lift.abs() * 100.0);
    match percent {
        ..99.95 => format!("{sign}{percent:.1}%"),
        ..999.5 => format!("{sign}{percent:.0}%"),
        _ => "over +999%".to_owned(),
    }
}

fn metrics(results: &Results) -> String {
    let (plan, arms) = (&results.experiment.plan, &results.analysis.arms);
    let mut goals = Goal::ALL;
    goals.sort_by_key(|&goal| goal != plan.metric);
    let heading = |goal: Goal| {
        let decides =
            (goal == plan.metric).then(|| view! { <span class="decides">"Decides"</span> });
        view! { <th scope="col">{goal_label(goal)}{decides}</th> }
    };
    let row = |(place, arm): (usize, &ArmResult)| {
        let cell = |goal: Goal| {
            let outcome = arm.outcome(goal);
            let value = match goal {
                _ if arm.users == 0 => "–".to_owned(),
                Goal::Revenue => format::number(outcome.value),
                _ => format!("{:.2}%", outcome.value * 100.0),
            };
            let count = |count: u64| format::count(count as i64);
            let basis = match goal {
                Goal::ClickThrough => {
                    format!("{} of {} impressions", count(arm.clicks), count(arm.impressions))
                }
                Goal::Conversion => format!("{} of {} users", count(arm.buyers), count(arm.users)),
                Goal::Revenue => "orders less cancels".to_owned(),
            };
            // The arms of one metric share a scale.
            let lifts = arms.iter().filter_map(|arm| arm.outcome(goal).lift);
            let scale =
                lifts.fold(plan.min_lift, |most, it| most.max(-it.low).max(it.high)).min(1.0);
            let too_early = place > 0 && outcome.lift.is_none();
            view! {
                <td data-label=goal_label(goal)>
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
    }
    .to_html()
}

fn lift(lift: Interval, scale: f64) -> impl IntoView {
    let (class, arrow) = match lift {
        Interval { low, .. } if low > 0.0 => ("lift better", "▲ "),
        Interval { high, .. } if high < 0.0 => ("lift worse", "▼ "),
        _ => ("lift", ""),
    };
    let range = match lift {
        Interval { low: ..0.0, high: 3.0.., .. } => "far too uncertain to go by".to_owned(),
        _ => format!("{} to {}", signed(lift.low), signed(lift.high)),
    };
    let [low, at, high] =
        [lift.low, lift.estimate, lift.high].map(|it| 50.0 + 48.0 * (it / scale).clamp(-1.0, 1.0));
    view! {
        <div class=class>
            <p>
                <b>{format!("{arrow}{}", signed(lift.estimate))}</b>
                <small>{range}</small>
            </p>
            <div class="range" style=format!("--low:{low:.1}%;--at:{at:.1}%;--high:{high:.1}%")></div>
        </div>
    }
}

fn setup(engine: &Engine, plan: &Plan, all: &[Experiment]) -> String {
    let arm = |(place, arm): (usize, &scoring::experiment::Arm)| {
        let changes = match plan.arms[0].formula.changes_to(&arm.formula) {
            _ if place == 0 => "The control.".to_owned(),
            changes if changes.is_empty() => "The same formula as the control.".to_owned(),
            changes => changes.join(". ") + ".",
        };
        let selection = Selection {
            ranking: plan.ranking.clone(),
            formula: Some(arm.formula),
            ..Selection::default()
        };
        view! {
            <li>
                <p><strong>{arm.name.clone()}</strong><small>{format::percent(plan.share(place))}</small></p>
                <a href={LabUrl { selection, ..LabUrl::default() }.at("/")}>"Open in the Lab"</a>
                <small>{changes}</small>
            </li>
        }
    };
    let listed = |experiment: &Experiment| {
        let Plan { name, ranking, metric, .. } = &experiment.plan;
        let facts = format!(
            "Ranking {ranking} · {} · {}",
            goal_label(*metric),
            day(engine, experiment.started_at)
        );
        view! {
            <li>
                <p><a href=address(name) aria-current={(*name == plan.name).then_some("true")}>{name.clone()}</a></p>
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
            <ul>{all.iter().take(LISTED).map(listed).collect_view()}</ul>
        </section>
    }
    .to_html()
}
