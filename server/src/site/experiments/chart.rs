//! Each arm's lift over time, inside its confidence sequence.

use app::{
    experiments::goal_label,
    ui::{
        chart::{Ink, svg},
        format,
    },
};
use engine::{Results, Zone};
use jiff::SignedDuration;
use leptos::prelude::*;
use plotters::{
    prelude::{Circle, Color, PathElement, Polygon},
    style::text_anchor::HPos,
};
use scoring::experiment::{Analysis, Interval};

use super::report::signed;

const SIZE: (u32, u32) = (540, 230);
/// The plot's left, top, right and bottom edges.
const PLOT: [f64; 4] = [52.0, 10.0, 532.0, 202.0];
const MAX_POINTS: usize = 120;

pub fn card(results: &Results, zone: &Zone) -> impl IntoView + use<> {
    let (plan, started_at) = (&results.experiment.plan, results.experiment.started_at);
    let history = results.ledger.history(plan.arms.len());
    let kept = history.iter().rev().step_by(history.len().div_ceil(MAX_POINTS).max(1)).rev();
    let analyses: Vec<(u32, Analysis)> =
        kept.map(|(hour, sums)| (*hour, Analysis::new(plan, sums))).collect();
    let date = |hour: u32, span: u32| {
        let time = zone.tz().to_datetime(started_at + SignedDuration::from_hours(hour.into()));
        time.strftime(if span < 96 { "%-d %b %H:%M" } else { "%-d %b" }).to_string()
    };
    let chart = |arm: usize| {
        let lift = |(hour, analysis): &(u32, Analysis)| {
            Some((*hour, analysis.arms[arm].outcome(plan.metric).lift?))
        };
        let points: Vec<(u32, Interval)> = analyses.iter().filter_map(lift).collect();
        let (name, now) = (&plan.arms[arm].name, points.last()?.1);
        let label = format!("The lift of {name} over time, now {}", signed(now.estimate));
        Some(view! {
            {(plan.arms.len() > 2).then(|| view! { <h3>{name.clone()}</h3> })}
            <div class="chart" role="img" aria-label=label inner_html=draw(&points, plan.min_lift, date)></div>
        })
    };
    let charts: Vec<_> = (1..plan.arms.len()).filter_map(chart).collect();
    let none = charts
        .is_empty()
        .then(|| view! { <p class="state">"The chart begins once the arms can be compared."</p> });
    view! {
        <section class="card">
            <header>
                <h2>{format!("Lift in {} over time", goal_label(plan.metric).to_lowercase())}</h2>
                <p class="muted">"The band narrows as users come. Once it is clear of zero, the difference is real."</p>
            </header>
            {charts}
            {none}
        </section>
    }
}

/// The axis fits the latest interval with room to spare; the wide early ones run off it.
fn draw(points: &[(u32, Interval)], min_lift: f64, date: impl Fn(u32, u32) -> String) -> String {
    let [left, top, right, bottom] = PLOT;
    let (first, (last, now)) = (points[0].0, points[points.len() - 1]);
    let room = (now.high.min(5.0) - now.low).max(min_lift / 2.0);
    let low = (now.low - room).min(-room / 4.0).max(-1.0);
    let high = (now.high.min(5.0) + room).max(room / 4.0);
    let steps = [0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0];
    let step = steps.into_iter().find(|step| (high - low) / step <= 7.0).unwrap_or(2.0);
    let y =
        |lift: f64| (bottom - (lift.clamp(low, high) - low) / (high - low) * (bottom - top)) as i32;
    let span = last - first;
    let x = |hour: u32| if span == 0 { right } else { left + f64::from(hour - first) / f64::from(span) * (right - left) } as i32;
    // A lone point is drawn across the whole width.
    let line = |of: fn(&Interval) -> f64| -> Vec<(i32, i32)> {
        let start = (left as i32, y(of(&points[0].1)));
        [start]
            .into_iter()
            .chain(points.iter().map(|(hour, lift)| (x(*hour), y(of(lift)))))
            .collect()
    };
    svg(SIZE, |canvas| {
        for tick in (low / step).ceil() as i32..=(high / step).floor() as i32 {
            let (lift, ink) =
                (f64::from(tick) * step, if tick == 0 { Ink::Muted } else { Ink::Line });
            let rule = [(left as i32, y(lift)), (right as i32, y(lift))];
            canvas.draw(&PathElement::new(
                rule,
                ink.color().mix(if tick == 0 { 1.0 } else { 0.4 }),
            ))?;
            let label =
                if tick == 0 { format::percent(0.0) } else { signed(lift).replace(".0%", "%") };
            canvas.draw_text(&label, &Ink::Muted.text(HPos::Right), (left as i32 - 8, y(lift)))?;
        }
        let band: Vec<_> =
            line(|it| it.high).into_iter().chain(line(|it| it.low).into_iter().rev()).collect();
        canvas.draw(&Polygon::new(band, Ink::Accent.color().mix(0.16)))?;
        canvas
            .draw(&PathElement::new(line(|it| it.estimate), Ink::Accent.color().stroke_width(2)))?;
        canvas.draw(&Circle::new((x(last), y(now.estimate)), 4, Ink::Accent.color().filled()))?;
        let ticks = [(last, HPos::Right), (first, HPos::Left), (first + span / 2, HPos::Center)];
        for (hour, align) in
            ticks.into_iter().take(1 + usize::from(span > 0) + usize::from(span > 3))
        {
            canvas.draw_text(
                &date(hour, span),
                &Ink::Muted.text(align),
                (x(hour), bottom as i32 + 18),
            )?;
        }
        Ok(())
    })
}
