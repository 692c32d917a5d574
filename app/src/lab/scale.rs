//! Whether the signals count as much as the sliders suggest.

use plotters::prelude::{Circle, Color};
use scoring::{
    Formula, Signal as Kind,
    analysis::{Aim, Balance, Scale, Spread, mismatch},
};

use super::{
    overview::Holding,
    sheet::{Reader, notice, parts::*},
};
use crate::{
    prelude::*,
    ui::{
        chart::Ink,
        format::listed,
        plot::{Axis, Chart},
    },
};

pub struct ScaleCheck {
    pub formula: Formula,
    /// The shares are of this many products' scores.
    pub top: usize,
    pub scale: Scale,
    pub swamped: Option<String>,
    pub aim: Aim,
    pub balance: Option<Balance>,
    pub spreads: BySignal<Option<Spread>>,
    pub ranges: BySignal<(f64, f64)>,
    /// The signals that the shop has.
    pub signals: Vec<Kind>,
}

/// Says which signal swamps the rest, and which sliders then change nothing from end to end.
pub fn swamped(scale: &Scale, ranges: &BySignal<(f64, f64)>) -> Option<String> {
    let loud = scale.swamping()?;
    let others = || scale.suggested.signals().filter(|&it| it != loud && scale.suggested[it] > 0.0);
    let idle = others().filter(|&other| matches!(ranges[other], (0.0, 1.0..)));
    let idle: Vec<_> = idle.map(|signal| signal.to_string()).collect();
    let consequence = match &idle[..] {
        [] => format!("{} hardly count", listed(&others().map(Kind::plural).collect::<Vec<_>>())),
        [only] => format!("the {only} slider changes nothing in the top {}", Holding::TOP),
        _ => format!("the {} sliders change nothing in the top {}", listed(&idle), Holding::TOP),
    };
    let share = format::percent_in_words(scale.actual[loud]);
    Some(format!(
        "{} make up {share} of these scores; {consequence}.",
        format::capitalised(&loud.plural())
    ))
}

impl ScaleCheck {
    /// The range of a signal is taken over this many products.
    pub const DEPTH: usize = 100;
    /// Shares this close to their aim are balanced.
    const CLOSE: f64 = 0.03;

    pub fn sections(&self, reader: &Reader) -> Vec<AnyView> {
        let aimed = &self.scale.aimed(self.aim);
        let gap = mismatch(&self.scale.actual, aimed);
        let helps = |it: &&Balance| gap > Self::CLOSE && mismatch(&it.shares, aimed) < gap - 0.01;
        let offer = self.balance.as_ref().filter(helps);
        let verdict = match (&self.swamped, &self.balance, offer) {
            (Some(words), ..) => notice(Tone::Warning, words),
            (None, None, _) => notice(
                Tone::Info,
                "Only one signal counts in this ranking, so there is nothing to balance.",
            ),
            _ if gap <= Self::CLOSE => notice(
                Tone::Success,
                "Balanced. On this board each signal has about the share that it should, whatever its slider suggests.",
            ),
            (None, _, None) => notice(
                Tone::Info,
                self.widest_gap(aimed) + " No weights come closer on this board.",
            ),
            (None, _, Some(_)) => notice(Tone::Info, self.widest_gap(aimed)),
        };
        vec![verdict, self.shares(reader, aimed, offer), self.ranges_chart()]
    }

    fn widest_gap(&self, aimed: &BySignal<f64>) -> String {
        let actual = &self.scale.actual;
        let excess = |signal: &Kind| actual[*signal] - aimed[*signal];
        let counted = actual.signals().filter(|&signal| aimed[signal] > 0.0);
        let loud = counted.max_by(|a, b| excess(a).total_cmp(&excess(b))).unwrap_or(Kind::Order);
        let [actual, aimed] = [actual, aimed].map(|shares| format::percent_in_words(shares[loud]));
        format!(
            "{} make up {actual} of these scores, where the aim is {aimed}.",
            format::capitalised(&loud.plural())
        )
    }

    fn shares(&self, reader: &Reader, aimed: &BySignal<f64>, offer: Option<&Balance>) -> AnyView {
        let mut headings = vec!["Signal", ">Weight", "Share of the scores", ">Aim"];
        headings.extend(offer.map(|_| ">Balanced weight"));
        let row = |&signal: &Kind| {
            let share = self.scale.actual[signal];
            let mut cells = vec![
                signal_name(signal),
                text(format::exact(self.formula.weights[signal])),
                bar(ink(signal), share, format::percent(share)),
                if aimed[signal] > 0.0 {
                    text(format::percent(aimed[signal]))
                } else {
                    quiet("–")
                },
            ];
            cells.extend(offer.map(|balance| text(format::exact(balance.weights[signal]))));
            cells
        };
        let mut body = vec![table("Shares of the scores", &headings, self.signals.iter().map(row))];
        body.extend(offer.map(|Balance { weights, .. }| {
            let balanced = Formula { weights: weights.clone(), ..self.formula.clone() };
            actions(vec![
                primary_link(reader.loading("/scale", balanced), "Balance"),
                quiet("Sets the weights at which the shares come closest to the aim."),
            ])
        }));
        card(
            "What each signal counts for",
            format!(
                "Its share of the top {} scores. A weight alone does not tell: signals differ in size.",
                self.top
            ),
            body,
        )
    }

    fn ranges_chart(&self) -> AnyView {
        let spreads: Vec<(Kind, Spread)> =
            self.spreads.iter().filter_map(|(signal, spread)| Some((signal, (*spread)?))).collect();
        let least = spreads.iter().map(|row| row.1.least).fold(f64::MAX, f64::min);
        let most = spreads.iter().map(|row| row.1.most).fold(f64::MIN_POSITIVE, f64::max);
        let names = spreads.iter().map(|row| format::capitalised(&row.0.plural())).collect();
        // Old carry-over leaves vanishing points, which would squeeze everything else to one side.
        let least = least
            .max(spreads.iter().map(|row| row.1.median).fold(f64::MAX, f64::min) / 1e3)
            .min(most);
        let chart = Chart::of_rows(
            "The range of points of each signal, on a logarithmic axis",
            Axis::logarithmic(least, most),
            names,
        );
        let chart = chart.draw(|plot| {
            (0..).map(f64::from).zip(&spreads).try_for_each(|(row, (signal, spread))| {
                plot.shade(
                    (spread.least.log10(), spread.most.log10()),
                    (row + 0.16, row - 0.16),
                    Ink::of(*signal),
                    0.9,
                )?;
                let middle = plot.at(spread.median.log10(), row);
                plot.canvas.draw(&Circle::new(middle, 6, Ink::Surface.color().filled()))?;
                plot.canvas.draw(&Circle::new(middle, 4, Ink::Text.color().filled()))
            })
        });
        let row = |&(signal, spread): &(Kind, Spread)| {
            let in_words = |points: f64| match points < spread.median / 1e6 {
                true => "almost 0".to_owned(),
                false => format::number(points),
            };
            let [least, median, most] =
                [spread.least, spread.median, spread.most].map(|points| text(in_words(points)));
            let holds = format::weight_range(self.ranges[signal]);
            vec![
                signal_name(signal),
                text(format::count(spread.products as i64)),
                least,
                median,
                most,
                text(holds),
            ]
        };
        let holds = format!(">Weights that keep the top {}", Holding::TOP);
        let headings = ["Signal", ">Products", ">Least", ">Middle", ">Most", &holds];
        let hint = format!(
            "From least to most among the top {} products; the dot is the middle one. The axis is logarithmic.",
            format::count(Self::DEPTH as i64)
        );
        card(
            "Points that each signal gives a product",
            hint,
            vec![chart, table("Points by signal", &headings, spreads.iter().map(row))],
        )
    }
}
