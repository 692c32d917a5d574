//! One day, hour by hour, under several carry-over ratios.

use scoring::{
    Day, Formula, Freshness,
    analysis::{Replay, ReplayedHour},
};

use super::sheet::{Reader, notice, parts::*};
use crate::{
    prelude::*,
    ui::{
        chart::Ink,
        format::clock,
        plot::{Axis, Chart, HALF, Series},
    },
};

pub struct CarryCheck {
    pub formula: Formula,
    pub day: Day,
    pub top: usize,
    /// By rising ratio; the draft's is among them.
    pub replays: Vec<Replay>,
    /// The day's events that are ready-made totals, and so are in no hour.
    pub untimed_events: i64,
}

fn takeover(replay: &Replay) -> String {
    replay
        .takeover()
        .map_or(if replay.hours.len() > 24 { "Never" } else { "Not yet" }.to_owned(), clock)
}

impl CarryCheck {
    pub fn sections(&self, reader: &Reader) -> Vec<AnyView> {
        let mut sections = Vec::new();
        if self.formula.freshness == Freshness::Daily {
            let words = "This draft counts finished days only, so its board stands still all day. The replay shows it with events counted as they arrive.";
            sections.push(notice(Tone::Info, words));
        }
        if self.formula.rules.iter().any(scoring::Rule::arranges) {
            sections.push(notice(Tone::Info, "The replay ranks by score, before pins and caps."));
        }
        if self.untimed_events > 0 {
            let events = format::counted(
                self.untimed_events,
                "event of this day is",
                "events of this day are",
            );
            sections.push(notice(Tone::Warning, format!("{events} from ready-made daily totals, which have no hours. The replay leaves them out.")));
        }
        sections.extend(
            self.replays
                .iter()
                .find(|replay| self.is_draft(replay))
                .map(|draft| self.headline(draft)),
        );

        let top = self.top as f64;
        let share = Axis::around([0.0, 1.0].into_iter(), |share| format!("{:.0}%", share * 100.0));
        let count = Axis::around([0.0, top.max(5.0)].into_iter(), |count| format!("{count:.0}"));
        let fresh = self.by_hour(
            "The new day’s share of the scores, by hour",
            share,
            |hour| hour.fresh_share,
            format::percent,
        );
        let stale = self.by_hour(
            "Products left from the day before, by hour",
            count,
            |hour| hour.yesterdays as f64,
            |count| count.to_string(),
        );
        sections.push(side_by_side(vec![
            card(
                "When the new day takes over",
                format!("The part of the top {top} scores that was earned since midnight."),
                fresh,
            ),
            card(
                "What is left of yesterday",
                format!("How many of the top {top} were in the day before’s final top {top}."),
                stale,
            ),
        ]));
        sections.push(self.ratios(reader));
        sections
    }

    fn is_draft(&self, replay: &Replay) -> bool {
        replay.carry == self.formula.carry
    }

    fn name(&self, replay: &Replay) -> String {
        format::exact(replay.carry) + if self.is_draft(replay) { " (draft)" } else { "" }
    }

    fn headline(&self, draft: &Replay) -> AnyView {
        let (one, top) = (draft.hours[1], self.top);
        figures(vec![
            (
                "Half-life",
                format::half_life(draft.carry, scoring::Grain::Day),
                format!("at a carry-over of {}", format::exact(draft.carry)),
            ),
            (
                "On the board at 01:00",
                format::count(draft.products_at_one as i64),
                format!("products; {} of the top {top} places filled", one.filled),
            ),
            (
                "Still yesterday’s at 01:00",
                format!("{} of {top}", one.yesterdays),
                format!("were in the day before’s top {top}"),
            ),
            ("The new day takes over", takeover(draft), format!("on {}", format::day(self.day))),
        ])
    }

    fn by_hour(
        &self,
        label: &'static str,
        y: Axis,
        read: fn(&ReplayedHour) -> f64,
        write: fn(f64) -> String,
    ) -> Vec<AnyView> {
        let series = |replay: &Replay| Series {
            name: self.name(replay),
            ink: if self.is_draft(replay) { Ink::Accent } else { Ink::Text },
            opacity: if self.is_draft(replay) { 1.0 } else { 0.3 + 0.7 * replay.carry },
            points: (0..)
                .map(f64::from)
                .zip(replay.hours.iter().map(|hour| Some(read(hour))))
                .collect(),
        };
        let x = Axis {
            from: 0.0,
            to: 24.0,
            ticks: (0..=24).step_by(3).map(|hour| (hour as f64, clock(hour))).collect(),
        };
        let chart = Chart { label, size: (HALF, 230), left: 44, x, y }
            .lines(&self.replays.iter().map(series).collect::<Vec<_>>());
        let headings: Vec<_> = ["Time".to_owned()]
            .into_iter()
            .chain(self.replays.iter().map(|replay| format!(">{}", self.name(replay))))
            .collect();
        let row = |hour: usize| {
            [clock(hour)]
                .into_iter()
                .chain(self.replays.iter().map(|replay| write(read(&replay.hours[hour]))))
                .map(text)
                .collect()
        };
        vec![chart, as_table(table(label, &headings, (0..self.replays[0].hours.len()).map(row)))]
    }

    fn ratios(&self, reader: &Reader) -> AnyView {
        let row = |replay: &Replay| {
            let name = match self.is_draft(replay) {
                true => view! { <b>{self.name(replay)}</b> }.into_any(),
                false => link(
                    reader.loading(
                        "/carry-over",
                        Formula { carry: replay.carry, ..self.formula.clone() },
                    ),
                    format!("Try {}", self.name(replay)),
                ),
            };
            let left_at = |hour: usize| {
                replay
                    .hours
                    .get(hour)
                    .map_or("–".to_owned(), |hour| format!("{} of {}", hour.yesterdays, self.top))
            };
            let cells = [
                format::half_life(replay.carry, scoring::Grain::Day),
                format::count(replay.products_at_one as i64),
                left_at(1),
                left_at(12),
                takeover(replay),
            ];
            [name].into_iter().chain(cells.map(text)).collect()
        };
        let headings = [
            "Carry-over",
            ">Half-life",
            ">Products at 01:00",
            ">Yesterday’s at 01:00",
            ">Yesterday’s at noon",
            ">New day takes over",
        ];
        let hint = "More carry-over keeps the board full at night, and makes it slower to notice what is new.";
        card(
            format!("{} under each ratio", format::day(self.day)),
            hint,
            vec![table("Carry-over ratios", &headings, self.replays.iter().map(row))],
        )
    }
}
