//! The figures, charts and table of the Results page.

use plotters::{
    prelude::{Circle, Color, PathElement},
    style::text_anchor::HPos,
};
use scoring::Day;

use crate::{
    lab::sheet::parts,
    prelude::*,
    ui::{
        chart::Ink,
        plot::{Axis, Chart, HALF, Series},
    },
};

pub struct DayResult {
    pub day: Day,
    pub impressions: i64,
    pub clicks: i64,
    pub orders: i64,
    /// `None` before the ranking existed.
    pub orders_in_top: Option<i64>,
    pub published: Vec<u32>,
    pub experiments: Vec<String>,
}

/// A part and its whole.
type Ratio = fn(&DayResult) -> (i64, i64);
const CLICK_THROUGH: Ratio = |day| (day.clicks, day.impressions);
const ORDERS_HELD: Ratio = |day| day.orders_in_top.map_or((0, 0), |held| (held, day.orders));

fn share((part, whole): (i64, i64)) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

fn percent(ratio: (i64, i64)) -> String {
    share(ratio).map_or_else(|| "–".to_owned(), format::fine_percent)
}

/// `days` are consecutive, oldest first. `top` is how many products count as the top.
pub fn html(days: &[DayResult], top: usize) -> String {
    let sum =
        |ratio: Ratio| days.iter().map(ratio).fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    let ((clicks, impressions), (held, orders)) = (sum(CLICK_THROUGH), sum(ORDERS_HELD));
    let held_title = format!("Orders in the top {top}");
    let figures = parts::figures(vec![
        ("Impressions", format::count(impressions), "products seen on a shelf".to_owned()),
        ("Clicks", format::count(clicks), "on those products".to_owned()),
        ("Click-through", percent((clicks, impressions)), "clicks per impression".to_owned()),
        (
            &format!("In the top {top}"),
            percent((held, orders)),
            format!("{} of {}", format::count(held), format::counted(orders, "order", "orders")),
        ),
    ]);
    let no_impressions = "No impressions yet. The storefront snippet in Settings reports them.";
    let charts = parts::side_by_side(vec![
        parts::card(
            "Click-through",
            "Clicks per impression, by day.",
            vec![chart(days, CLICK_THROUGH, "Click-through by day", no_impressions)],
        ),
        parts::card(
            held_title.clone(),
            "The share of orders that went to the top with which the day opened.",
            vec![chart(
                days,
                ORDERS_HELD,
                "The share of orders by day",
                "No orders in these days.",
            )],
        ),
    ]);
    let headings = [
        "Day",
        ">Impressions",
        ">Clicks",
        ">Click-through",
        ">Orders",
        &format!(">In the top {top}"),
        "Changes",
    ];
    let table = parts::table("Results by day", &headings, days.iter().rev().map(row));
    let hint = "A rise after a publish may have other causes. Only an experiment can tell.";
    [figures, charts, parts::card("By day", hint, vec![table])]
        .into_iter()
        .map(RenderHtml::to_html)
        .collect()
}

fn row(day: &DayResult) -> Vec<AnyView> {
    let published = day.published.iter().map(|version| format!("Published version {version}"));
    let experiments = day.experiments.iter().map(|name| format!("Experiment “{name}”"));
    let cells = [
        format::day(day.day),
        format::count(day.impressions),
        format::count(day.clicks),
        percent(CLICK_THROUGH(day)),
        format::count(day.orders),
        percent(ORDERS_HELD(day)),
        published.chain(experiments).collect::<Vec<_>>().join(" · "),
    ];
    cells.into_iter().map(parts::text).collect()
}

fn chart(days: &[DayResult], ratio: Ratio, label: &str, nothing: &'static str) -> AnyView {
    let at = |day: &DayResult| f64::from(day.day.0);
    let points: Vec<_> = days.iter().map(|day| (at(day), share(ratio(day)))).collect();
    let Some(highest) = points.iter().filter_map(|point| point.1).reduce(f64::max) else {
        return view! { <p class="state">{nothing}</p> }.into_any();
    };
    let y = Axis::around([0.0, highest * 1.15].into_iter(), |it| {
        format::fine_percent(it).replace(".0%", "%")
    });
    let (x, ceiling) = (Axis::of_days(days[0].day, days[days.len() - 1].day), y.to);
    let series = Series { name: String::new(), ink: Ink::Accent, opacity: 1.0, points };
    let chart = Chart { label, size: (HALF, 220), left: 52, x, y }.draw(|plot| {
        let runs = days.chunk_by(|a, b| a.experiments.is_empty() == b.experiments.is_empty());
        for run in runs.filter(|run| !run[0].experiments.is_empty()) {
            let span = (at(&run[0]) - 0.5, at(&run[run.len() - 1]) + 0.5);
            plot.shade(span, (0.0, ceiling), Ink::Accent, 0.1)?;
        }
        // From the newest back, so that where labels would collide the newer one stays.
        let mut labelled = i32::MAX;
        for (day, version) in days.iter().rev().filter_map(|day| Some((day, day.published.last()?)))
        {
            let (foot, head) = (plot.at(at(day), 0.0), plot.at(at(day), ceiling));
            plot.canvas.draw(&PathElement::new([foot, head], Ink::Muted.color()))?;
            plot.canvas.draw(&Circle::new(head, 3, Ink::Muted.color().filled()))?;
            if head.0 + 36 < labelled {
                labelled = head.0;
                plot.canvas.draw_text(
                    &format!("v{version}"),
                    &Ink::Muted.text(HPos::Right),
                    (head.0 - 5, head.1 + 11),
                )?;
            }
        }
        plot.line(&series)
    });
    let key = parts::footnote("Upright lines mark publishes. Days of an experiment are shaded.");
    view! { {chart}{key} }.into_any()
}
