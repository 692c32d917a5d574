//! Each arm's lift over time, inside its confidence sequence.

use plotters::prelude::{Circle, Color, PathElement, Polygon};
use scoring::experiment::{Analysis, Interval};

use super::results::Results;
use crate::{
    lab::sheet::parts,
    prelude::*,
    ui::{
        chart::Ink,
        plot::{Axis, Chart, HALF, Series},
    },
};

const MAX_POINTS: usize = 120;

pub fn card(results: &Results) -> AnyView {
    let plan = &results.experiment.plan;
    let history = results.ledger.history(plan.arms.len());
    let kept = history.iter().rev().step_by(history.len().div_ceil(MAX_POINTS).max(1)).rev();
    let analyses: Vec<(u32, Analysis)> =
        kept.map(|(hour, sums)| (*hour, Analysis::new(plan, sums))).collect();
    let chart = |arm: usize| {
        let lift = |(hour, analysis): &(u32, Analysis)| {
            Some((*hour, analysis.arms[arm].outcome(plan.metric).lift?))
        };
        let points: Vec<(u32, Interval)> = analyses.iter().filter_map(lift).collect();
        let name = &plan.arms[arm].name;
        let label = format!(
            "The lift of {name} over time, now {}",
            format::lift(points.last()?.1.estimate)
        );
        let heading = (plan.arms.len() > 2).then(|| view! { <h3>{name.clone()}</h3> });
        Some(view! { {heading}{draw(results, &label, &points)} }.into_any())
    };
    let mut charts: Vec<_> = (1..plan.arms.len()).filter_map(chart).collect();
    if charts.is_empty() {
        charts.push(
            view! { <p class="state">"The chart begins once the arms can be compared."</p> }
                .into_any(),
        );
    }
    parts::card(
        format!("Lift in {} over time", format::goal(plan.metric).to_lowercase()),
        "The band narrows as users come. Once it is clear of zero, the difference is real.",
        charts,
    )
}

/// The axis fits the latest interval with room to spare; the wide early ones run off it.
fn draw(results: &Results, label: &str, points: &[(u32, Interval)]) -> AnyView {
    let (first, opening) = points[0];
    let (last, now) = points[points.len() - 1];
    let (low, high) = (now.low.min(4.0), now.high.min(5.0));
    let room = (high - low).max(results.experiment.plan.min_lift / 2.0);
    let reach = [(low - room).min(-room / 4.0).max(-1.0), (high + room).max(room / 4.0)];
    let y = Axis::around(reach.into_iter(), |lift| {
        format::lift(lift).replace("+0.0", "0").replace(".0%", "%")
    });
    let (step, pattern) = if last - first < 48 { (1, "%H:%M") } else { (24, "%-d %b") };
    let ticks =
        (first..=last).step_by(step).map(|hour| (hour.into(), (results.time_after)(hour, pattern)));
    // A lone point is drawn across the whole width.
    let x = Axis { from: f64::from(first) - 0.01, to: last.into(), ticks: ticks.collect() };
    let start = x.from;
    let along = || {
        [(start, opening)].into_iter().chain(points.iter().map(|&(hour, lift)| (hour.into(), lift)))
    };
    let points = along().map(|(hour, lift)| (hour, Some(lift.estimate))).collect();
    let estimate = Series { name: String::new(), ink: Ink::Accent, opacity: 1.0, points };
    Chart { label, size: (HALF, 220), left: 52, x, y }.draw(|plot| {
        let highs = along().map(|(hour, lift)| plot.at(hour, lift.high));
        let lows = along().rev().map(|(hour, lift)| plot.at(hour, lift.low));
        let zero = [plot.at(start, 0.0), plot.at(last.into(), 0.0)];
        plot.canvas.draw(&PathElement::new(zero, Ink::Muted.color()))?;
        plot.canvas.draw(&Polygon::new(
            Vec::from_iter(highs.chain(lows)),
            Ink::Accent.color().mix(0.16),
        ))?;
        plot.line(&estimate)?;
        plot.canvas.draw(&Circle::new(
            plot.at(last.into(), now.estimate),
            4,
            Ink::Accent.color().filled(),
        ))
    })
}
