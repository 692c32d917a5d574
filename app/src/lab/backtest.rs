//! A formula against the live one, on days that have passed.

use scoring::{
    Period,
    analysis::{Backtest, Difference, JudgedDay, Outcome, Verdict},
};

use super::sheet::{notice, parts::*};
use crate::{
    prelude::*,
    ui::{
        chart::Ink,
        format::{fine_percent, points},
        plot::{Axis, Chart, FULL, Series},
    },
};

/// Two backtests of the same days, of which there is at least one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Contest {
    /// What the challenger is called: `Draft` or `Tuned`.
    pub name: String,
    pub challenger: Backtest,
    pub live: Backtest,
    pub outcome: Outcome,
    pub top: usize,
    pub at: Option<u8>,
    #[serde(default)]
    pub period: Period,
}

impl Contest {
    pub fn sections(&self) -> Vec<AnyView> {
        vec![self.verdict(), self.headline(), self.over_time()]
    }

    pub(super) fn is_whole(&self) -> bool {
        let days = |backtest: &Backtest| backtest.days.iter().map(|it| it.day).collect::<Vec<_>>();
        !self.live.days.is_empty() && days(&self.live) == days(&self.challenger)
    }

    pub(super) fn verdict(&self) -> AnyView {
        let gain = self.gain();
        let size = points(gain.mean.abs()).replace('+', "");
        match gain.verdict() {
            _ if self.challenger.capture() == 0.0 && self.live.capture() == 0.0 => notice(
                Tone::Info,
                "Neither formula’s top held anything that was then sold, so they cannot be compared. Try a longer period or a wider segment.",
            ),
            _ if self.challenger == self.live => notice(
                Tone::Info,
                "The draft and the live formula do exactly as well on each of these days. Change the draft to compare them.",
            ),
            Verdict::Better => notice(
                Tone::Success,
                format!(
                    "The draft predicts {} better than the live formula, by {size} points.",
                    self.outcome
                ),
            ),
            Verdict::Worse => notice(
                Tone::Warning,
                format!(
                    "The draft predicts {} worse than the live formula, by {size} points.",
                    self.outcome
                ),
            ),
            Verdict::WithinNoise => notice(
                Tone::Info,
                "The difference between the draft and the live formula is within noise.",
            ),
            Verdict::TooFewDays => notice(
                Tone::Info,
                format!(
                    "It takes {} days to tell a difference from noise.",
                    Difference::FEWEST_DAYS
                ),
            ),
        }
    }

    pub(super) fn gain(&self) -> Difference {
        self.challenger.gain_over(&self.live)
    }

    pub(super) fn headline(&self) -> AnyView {
        let gain = self.gain();
        let side = |name: &str, backtest: &Backtest| {
            (
                format!("{name} captures"),
                fine_percent(backtest.capture()),
                format!("{} weighted by rank (NDCG)", fine_percent(backtest.ndcg())),
            )
        };
        let interval =
            gain.interval.map_or("too few days for an interval".to_owned(), |(low, high)| {
                format!("95% interval: {} to {}", points(low), points(high))
            });
        let days = &self.live.days;
        let span = format!("{} to {}", days[0].day, days[days.len() - 1].day);
        figures(vec![
            side(&self.name, &self.challenger),
            side("Live", &self.live),
            ("Difference".to_owned(), format!("{} points", points(gain.mean)), interval),
            ("Days judged".to_owned(), format::count(days.len() as i64), span),
        ])
    }

    fn over_time(&self) -> AnyView {
        let days = || self.challenger.days.iter().zip(&self.live.days);
        let x =
            || Axis::of_days(self.live.days[0].day, self.live.days[self.live.days.len() - 1].day);
        let series = |name: &str, ink, backtest: &Backtest| {
            let points =
                backtest.days.iter().map(|day| (day.day.0.into(), Some(day.capture))).collect();
            Series { name: name.to_owned(), ink, opacity: 1.0, points }
        };
        let both = days().flat_map(|(ours, live)| [ours.capture, live.capture]);
        let y = Axis::around(
            both.flat_map(|share| [(share - 0.05).max(0.0), (share + 0.05).min(1.0)]),
            |share| format!("{:.0}%", share * 100.0),
        );
        let captures = Chart {
            label: "The capture of both formulas on each day",
            size: (FULL, 250),
            left: 44,
            x: x(),
            y,
        };
        let mut body = vec![captures.lines(&[
            series(&self.name, Ink::Accent, &self.challenger),
            series("Live", Ink::Muted, &self.live),
        ])];

        if self.challenger != self.live {
            let (gain, gap) =
                (self.gain(), |(ours, live): (&JudgedDay, &JudgedDay)| ours.capture - live.capture);
            let reach = days().map(gap).chain(gain.interval.into_iter().flat_map(<[f64; 2]>::from));
            let y = Axis::around(reach.chain([0.0]), |difference| {
                points(difference).trim_end_matches(".0").to_owned()
            });
            let gaps = Chart {
                label: "The difference on each day, with the interval of its mean",
                size: (FULL, 160),
                left: 44,
                x: x(),
                y,
            };
            body.push(view! { <p class="hint chart-title">{format!("{} minus live, in points. The band is the 95% interval of the mean.", self.name)}</p> }.into_any());
            body.push(gaps.draw(|plot| {
                gain.interval.map_or(Ok(()), |interval| {
                    plot.shade((gaps.x.from, gaps.x.to), interval, Ink::Accent, 0.18)
                })?;
                days().try_for_each(|pair| {
                    let (day, gap) = (f64::from(pair.0.day.0), gap(pair));
                    let ink = if gap < 0.0 { Ink::Down } else { Ink::Up };
                    plot.shade((day - 0.3, day + 0.3), (gap.min(0.0), gap.max(0.0)), ink, 0.85)
                })
            }));
        }
        let row = |(ours, live): (&JudgedDay, &JudgedDay)| {
            [
                format::day(ours.day),
                fine_percent(ours.capture),
                fine_percent(live.capture),
                points(ours.capture - live.capture),
            ]
            .map(text)
            .into()
        };
        body.push(as_table(table(
            "Capture by day",
            &["Day", &format!(">{}", self.name), ">Live", ">Difference"],
            days().rev().map(row),
        )));
        body.push(footnote("A backtest measures prediction. Only an experiment measures what a ranking causes shoppers to do."));

        let board = format!("The {} board’s top {}", self.period, self.top);
        let judged = match self.at {
            None => {
                format!("{board} at the end of each day, against the next day’s {}.", self.outcome)
            }
            Some(hour) => format!(
                "{board} at {hour:02}:00, against the {} of the rest of that day.",
                self.outcome
            ),
        };
        card(
            "Capture, day by day",
            format!("{judged} 100% is the best possible {} products.", self.top),
            body,
        )
    }
}
