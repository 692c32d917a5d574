//! The search for a better formula: its days, its progress and its result.

use plotters::style::text_anchor::HPos;
use scoring::{
    Day, Formula, Signal as Kind,
    analysis::{Coverage, Plan, Verdict},
};

use super::{
    backtest::Contest,
    sheet::{Reader, notice, parts::*},
    versions::Changes,
};
use crate::{
    prelude::*,
    ui::{
        chart::Ink,
        format::describe,
        plot::{Axis, Chart},
    },
};

pub struct Search {
    pub live: Formula,
    pub coverage: Coverage,
    pub plan: Plan,
}

pub enum Stage {
    Ready,
    /// The part done, from 0 to 1.
    Running(f64),
    /// The best formula of the search, and how it did on the held-out days.
    Done(Formula, Contest),
}

impl Search {
    pub fn sections(&self, reader: &Reader, stage: &Stage) -> Vec<AnyView> {
        let mut sections = match stage {
            Stage::Ready => vec![notice(
                Tone::Info,
                "Tuning tries modes, weights and, for a day board, carry-over on the earlier 70% of the finished days up to the chosen date. The best formula then meets the live one on the later 30%, which the search never saw.",
            )],
            Stage::Running(done) => {
                let (value, words) =
                    (format!("{done:.2}"), format!("Trying formulas: {:.0}%", done * 100.0));
                vec![view! { <label class="notice searching">{words}<progress value=value></progress></label> }.into_any()]
            }
            Stage::Done(formula, contest) => self.result(reader, formula, contest),
        };
        sections.push(self.days());
        sections
    }

    fn result(&self, reader: &Reader, formula: &Formula, contest: &Contest) -> Vec<AnyView> {
        let reason = match contest.gain().verdict() {
            Verdict::Better => {
                let href = reader.link("/", |url| {
                    url.selection.formula = Some(formula.clone());
                    url.extra.remove("run");
                });
                let title = format!(
                    "This formula’s {} board predicts {} better on the held-out days",
                    contest.period, contest.outcome
                );
                let body = vec![
                    view! { <Changes changes=self.live.changes_to(formula) /> }.into_any(),
                    actions(vec![primary_link(href, "Load as the draft")]),
                ];
                return vec![card(title, describe(formula), body), contest.headline()];
            }
            _ if *formula == self.live => "No formula beat the live one on the earlier days.",
            Verdict::WithinNoise => {
                "On the held-out days, the best formula’s gain is within noise."
            }
            Verdict::Worse => {
                "The best formula of the earlier days did worse than the live one on the held-out days."
            }
            Verdict::TooFewDays => "Too few held-out days have orders to tell a gain from noise.",
        };
        vec![
            notice(Tone::Info, format!("{reason} Nothing is recommended: keep the live formula.")),
            contest.headline(),
        ]
    }

    fn days(&self) -> AnyView {
        let ((first, last), Plan { search_days, holdout, tuned }) =
            (self.coverage.days(), &self.plan);
        let span = |(first, last): (Day, Day)| (f64::from(first.0) - 0.5, f64::from(last.0) + 0.5);
        let signals = self.coverage.signals();
        let rows = signals.len() as f64 + 0.5;
        let names = [String::new()]
            .into_iter()
            .chain(signals.iter().map(|signal| format::capitalised(&signal.plural())))
            .collect();
        let mut chart = Chart::of_rows(
            "The days on which each signal was collected",
            Axis::of_days(first, last),
            names,
        );
        chart.y.ticks.remove(0);
        chart.size.1 = 80 + 30 * signals.len() as u32;
        let chart = chart.draw(|plot| {
            for run in search_days.chunk_by(|a, b| *a + 1 == *b) {
                plot.shade(span((run[0], run[run.len() - 1])), (rows, -0.5), Ink::Muted, 0.1)?;
            }
            plot.shade(span(*holdout), (rows, -0.5), Ink::Accent, 0.16)?;
            let searched = search_days.first().copied().zip(search_days.last().copied());
            for (words, days) in
                searched.map(|days| ("Search", days)).into_iter().chain([("Held out", *holdout)])
            {
                let (left, right) = span(days);
                plot.canvas.draw_text(
                    words,
                    &Ink::Text.text(HPos::Center),
                    plot.at(left.midpoint(right), 0.0),
                )?;
            }
            (1..).map(f64::from).zip(signals.iter().copied()).try_for_each(|(row, signal)| {
                let mut stretches = self.coverage.stretches(signal).into_iter();
                stretches.try_for_each(|days| {
                    plot.shade(span(days), (row + 0.2, row - 0.2), Ink::of(signal), 1.0)
                })
            })
        });
        let row = |signal: Kind| {
            let stretches = self.coverage.stretches(signal);
            let days: i32 = stretches.iter().map(|(first, last)| last.0 - first.0 + 1).sum();
            let collected = match &stretches[..] {
                [] => "Never".to_owned(),
                [(from, to)] => format!("{from} to {to}"),
                [(from, _), .., (_, to)] => format!(
                    "{from} to {to}, with {}",
                    format::counted(stretches.len() as i64 - 1, "gap", "gaps")
                ),
            };
            let weight = match (tuned.contains(&signal), days) {
                (true, _) => text("Tuned"),
                (false, 0) => quiet("Left as it is"),
                (false, _) => quiet("Left as it is: too few days"),
            };
            vec![signal_name(signal), text(collected), text(format::count(days.into())), weight]
        };
        let table = table(
            "Days covered",
            &["Signal", "Collected", ">Days", ">Weight"],
            signals.into_iter().map(row),
        );
        let hint = format!(
            "The search uses the {} on which every tuned signal was collected.",
            format::counted(search_days.len() as i64, "earlier day", "earlier days")
        );
        card("The days that each signal covers", hint, vec![chart, table])
    }
}
