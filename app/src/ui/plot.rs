//! Charts with axes, which the server draws. Each is drawn at two widths, so that its text is legible on a phone.

use leptos::prelude::*;
use plotters::{
    prelude::{Circle, Color, PathElement, Rectangle},
    style::text_anchor::HPos,
};
use scoring::Day;

use super::{
    chart::{self, Canvas, Drawn, Ink},
    format,
};

pub const FULL: u32 = 1000;
pub const HALF: u32 = 490;
const NARROW: u32 = 336;
const TOP: i32 = 12;
const BOTTOM: i32 = 28;

/// Runs from `from` to `to`, left to right or bottom to top.
pub struct Axis {
    pub from: f64,
    pub to: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Round steps that hold all `values`, of which there is at least one.
    pub fn around(values: impl Iterator<Item = f64>, label: impl Fn(f64) -> String) -> Self {
        let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let (low, high) = values.fold((f64::MAX, f64::MIN), widen);
        let high = high.max(low + 0.01);
        let unit = 10_f64.powf(((high - low) / 5.0).log10().floor());
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|step| step * unit);
        let step = steps.find(|step| (high - low) / step <= 5.0).unwrap_or(10.0 * unit);
        let (first, last) =
            ((low / step + 1e-9).floor() as i32, (high / step - 1e-9).ceil() as i32);
        let ticks = (first..=last)
            .map(|at| f64::from(at) * step)
            .map(|value| (value, label(value)))
            .collect();
        Self { from: f64::from(first) * step, to: f64::from(last) * step, ticks }
    }

    /// The powers of ten around some numbers above zero. Its values are logarithms.
    pub fn logarithmic(least: f64, most: f64) -> Self {
        let first = least.log10().floor() as i32;
        let last = (most.log10().ceil() as i32).max(first + 1);
        let label = |power: i32| match power {
            -3..0 => format!("{:.*}", -power as usize, 10_f64.powi(power)),
            0..=3 => format::count(10_i64.pow(power as u32)),
            4..=11 => format!(
                "{}{}",
                10_i32.pow(power as u32 % 3),
                ["k", "M", "B"][power as usize / 3 - 1]
            ),
            _ => format!("1e{power}"),
        };
        let ticks = (first..=last).map(|power| (power.into(), label(power))).collect();
        Self { from: first.into(), to: last.into(), ticks }
    }

    pub fn of_days(first: Day, last: Day) -> Self {
        let label =
            |day: Day| format::day(day).split(' ').skip(1).take(2).collect::<Vec<_>>().join(" ");
        let ticks = first.through(last).map(|day| (day.0.into(), label(day))).collect();
        Self { from: f64::from(first.0) - 0.5, to: f64::from(last.0) + 0.5, ticks }
    }

    pub fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }

    fn part(&self, value: f64) -> f64 {
        ((value - self.from) / (self.to - self.from)).clamp(0.0, 1.0)
    }
}

/// Places values between two axes.
pub struct Plot<'a, 'svg> {
    pub canvas: &'a Canvas<'svg>,
    chart: &'a Chart<'a>,
}

impl Plot<'_, '_> {
    pub fn at(&self, x: f64, y: f64) -> (i32, i32) {
        let (width, height) = self.canvas.dim_in_pixel();
        let (across, down) = (width as i32 - self.chart.left - 20, height as i32 - TOP - BOTTOM);
        (
            self.chart.left + (self.chart.x.part(x) * f64::from(across)).round() as i32,
            TOP + ((1.0 - self.chart.y.part(y)) * f64::from(down)).round() as i32,
        )
    }

    pub fn shade(
        &self,
        (left, right): (f64, f64),
        (low, high): (f64, f64),
        ink: Ink,
        opacity: f64,
    ) -> Drawn {
        self.canvas.draw(&Rectangle::new(
            [self.at(left, high), self.at(right, low)],
            ink.color().mix(opacity).filled(),
        ))
    }

    /// A line, broken where it has no value.
    pub fn line(&self, series: &Series) -> Drawn {
        let (color, width) =
            (series.ink.color().mix(series.opacity), if series.ink == Ink::Accent { 3 } else { 2 });
        for run in series.points.split(|point| point.1.is_none()) {
            let points: Vec<_> = run.iter().filter_map(|&(x, y)| Some(self.at(x, y?))).collect();
            match points[..] {
                [] => {}
                [only] => self.canvas.draw(&Circle::new(only, 3, color.filled()))?,
                _ => self.canvas.draw(&PathElement::new(
                    points,
                    color.stroke_width(width - u32::from(run.len() > 100)),
                ))?,
            }
        }
        Ok(())
    }

    fn axes(&self) -> Drawn {
        let Chart { x, y, .. } = self.chart;
        let faint = Ink::Line.color().mix(0.45);
        for (value, label) in &y.ticks {
            let (start, end) = (self.at(x.from, *value), self.at(x.to, *value));
            self.canvas.draw(&PathElement::new([start, end], faint))?;
            self.canvas.draw_text(label, &Ink::Muted.text(HPos::Right), (start.0 - 8, start.1))?;
        }
        let room = (self.at(x.to, 0.0).0 - self.chart.left) as usize / 64;
        for (value, label) in x.ticks.iter().step_by(x.ticks.len().div_ceil(room).max(1)) {
            let (across, down) = self.at(*value, y.from);
            self.canvas
                .draw(&PathElement::new([(across, down), (across, down + 4)], Ink::Line.color()))?;
            self.canvas.draw_text(label, &Ink::Muted.text(HPos::Center), (across, down + 16))?;
        }
        Ok(())
    }
}

pub struct Series {
    pub name: String,
    pub ink: Ink,
    pub opacity: f64,
    pub points: Vec<(f64, Option<f64>)>,
}

pub struct Chart<'a> {
    /// What it shows, for someone who cannot see it.
    pub label: &'a str,
    pub size: (u32, u32),
    /// The room for the labels of `y`.
    pub left: i32,
    pub x: Axis,
    pub y: Axis,
}

impl<'a> Chart<'a> {
    /// One row for each name, the first on top at `y` = 0.
    pub fn of_rows(label: &'a str, x: Axis, names: Vec<String>) -> Self {
        let size = (FULL, 44 * names.len() as u32 + (TOP + BOTTOM) as u32);
        let y = Axis {
            from: names.len() as f64 - 0.5,
            to: -0.5,
            ticks: (0..).map(f64::from).zip(names).collect(),
        };
        Self { label, size, left: 58, x, y }
    }

    pub fn draw(&self, marks: impl Fn(&Plot) -> Drawn) -> AnyView {
        let at_width = |width| {
            chart::svg((width, self.size.1), |canvas| {
                let plot = Plot { canvas, chart: self };
                plot.axes().and_then(|()| marks(&plot))
            })
        };
        let class = if self.size.0 == FULL { "chart sized full" } else { "chart sized" };
        view! {
            <div class=class role="img" aria-label=self.label.to_owned()>
                <div class="wide" inner_html=at_width(self.size.0)></div>
                <div class="narrow" inner_html=at_width(NARROW)></div>
            </div>
        }
        .into_any()
    }

    /// Lines under a legend.
    pub fn lines(&self, series: &[Series]) -> AnyView {
        let key = |series: &Series| {
            let style =
                format!("--ink:var(--{});--opacity:{}", series.ink.variable(), series.opacity);
            view! { <li style=style>{series.name.clone()}</li> }
        };
        let chart = self.draw(|plot| series.iter().rev().try_for_each(|series| plot.line(series)));
        view! { <ul class="legend">{series.iter().map(key).collect_view()}</ul>{chart} }.into_any()
    }
}
