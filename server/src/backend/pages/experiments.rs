//! The Experiments page.

use app::pages::experiments::{
    EndExperiment, ExperimentQuestion, Report, guardrails,
    results::{self, Experiment, Results},
};
use engine::{Result, Zone};
use jiff::SignedDuration;

use crate::backend::handlers::Site;

/// How many experiments the page lists. The API lists all.
const LISTED: usize = 50;

pub async fn report(
    Site { context, .. }: Site,
    ExperimentQuestion(name): ExperimentQuestion,
) -> Result<Report> {
    let engine = &context.engine;
    let all = engine.settings().experiments.clone();
    let Some(name) = name.or_else(|| Some(all.first()?.plan.name.clone())) else {
        return Ok(Report::default());
    };
    let engine::Results { experiment, analysis, ledger, .. } =
        context.lab.in_turn(engine.results(&name)).await?;
    let settings = engine.settings();
    let zone = engine.zone();
    let plan = &experiment.plan;
    let live = settings.live(&plan.ranking).ok();
    let is_news = |arm: &String| {
        let formula = plan.arm_named(arm).map(|arm| plan.arms[arm].formula.clone());
        experiment.published.is_none()
            && live.is_some_and(|live| Some(live.formula.clone()) != formula)
    };
    let ended_at = experiment.stopped_at.unwrap_or(engine.clock.now());
    let facts = Results {
        experiment: described(&experiment, &zone),
        analysis: &analysis,
        ledger: &ledger,
        hours: ended_at.duration_since(experiment.started_at).as_secs_f64() / 3600.0,
        overtaken_by: live
            .filter(|live| live.version != experiment.base_version)
            .map(|live| (&*live.author, live.version)),
        time_after: &|hours, pattern| {
            let time = experiment.started_at + SignedDuration::from_hours(hours.into());
            zone.tz().to_datetime(time).strftime(pattern).to_string()
        },
        currency: settings.shop.currency,
    };
    let listed: Vec<_> = all.iter().take(LISTED).map(|it| described(it, &zone)).collect();
    Ok(Report {
        name,
        is_running: experiment.stopped_at.is_none(),
        winner: analysis.winner.clone().filter(is_news),
        cautions: guardrails::cautions(&facts),
        base_version: live.map_or(0, |live| live.version),
        heading_html: results::heading(&facts.experiment, context.demo),
        summary_html: results::summary(&facts),
        metrics_html: results::metrics(&facts),
        setup_html: results::setup(plan, &listed),
    })
}

pub async fn end(site: Site, EndExperiment { name, publish }: EndExperiment) -> Result<String> {
    let engine = &site.context.engine;
    match publish {
        Some((arm, base)) => _ = engine.publish_arm(&site.caller.name, &name, &arm, base).await?,
        None => engine.stop_experiment(&site.caller.name, &name).await?,
    }
    Ok(format!("The experiment “{name}” has ended."))
}

fn described(experiment: &engine::Experiment, zone: &Zone) -> Experiment {
    Experiment {
        plan: experiment.plan.clone(),
        author: experiment.author.clone(),
        started: zone.hour_of(experiment.started_at).day(),
        stopped: experiment.stopped_at.map(|time| zone.hour_of(time).day()),
        published: experiment.published.as_ref().map(|it| (it.arm.clone(), it.version)),
    }
}
