//! Whether the signals count as much as the sliders suggest.

use plotters::prelude::{Circle, Color};
use scoring::{
    Formula, Signal as Kind, Weights,
    analysis::{Balance, Scale, Spread},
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

/// Marks an address whose weights Balance gave, since balancing those again would undo it.
fn signature(formula: &Formula, weights: &Weights) -> String {
    let weights: Vec<_> = weights.values().map(|weight| format::exact(*weight)).collect();
    format!("{}_{}", formula.mode, weights.join("_"))
}

impl ScaleCheck {
    /// The range of a signal is taken over this many products.
    pub const DEPTH: usize = 100;

    pub fn sections(&self, reader: &Reader) -> Vec<AnyView> {
        let was_balanced = reader.url.extra.get("balanced")
            == Some(&signature(&self.formula, &self.formula.weights));
        let offer = self.balance.as_ref().filter(|_| !was_balanced && self.scale.mismatch() > 0.02);
        let verdict = match (&self.swamped, &self.balance, offer) {
            _ if was_balanced => notice(
                Tone::Success,
                "Balanced. The weights make up for the signals’ different sizes, so read the shares, not the sliders.",
            ),
            (Some(words), ..) => notice(Tone::Warning, words),
            (None, None, _) => notice(
                Tone::Info,
                "Only one signal counts in this ranking, so there is nothing to balance.",
            ),
            (None, _, None) => {
                notice(Tone::Success, "Each signal counts about as much as its slider suggests.")
            }
            (None, _, Some(_)) => notice(Tone::Info, self.widest_gap()),
        };
        vec![verdict, self.shares(reader, offer, was_balanced), self.ranges_chart()]
    }

    fn widest_gap(&self) -> String {
        let Scale { actual, suggested } = &self.scale;
        let excess = |signal: &Kind| actual[*signal] - suggested[*signal];
        let loud =
            actual.signals().max_by(|a, b| excess(a).total_cmp(&excess(b))).unwrap_or(Kind::Order);
        let [actual, suggested] = [actual, suggested].map(|shares| format::percent(shares[loud]));
        format!(
            "{} make up {actual} of these scores, where the sliders suggest {suggested}.",
            format::capitalised(&loud.plural())
        )
    }

    fn shares(&self, reader: &Reader, offer: Option<&Balance>, was_balanced: bool) -> AnyView {
        let mut headings = vec!["Signal", ">Weight", "Share of the scores"];
        headings.extend((!was_balanced).then_some("The sliders suggest"));
        headings.extend(offer.iter().flat_map(|_| [">Balanced weight", ">Share then"]));
        let row = |&signal: &Kind| {
            let share = |ink, shares: &BySignal<f64>| {
                bar(ink, shares[signal], format::percent(shares[signal]))
            };
            let mut cells = vec![
                signal_name(signal),
                text(format::exact(self.formula.weights[signal])),
                share(ink(signal), &self.scale.actual),
            ];
            cells.extend((!was_balanced).then(|| share("line-strong", &self.scale.suggested)));
            if let Some(Balance { weights, shares }) = offer {
                cells.extend([
                    text(format::exact(weights[signal])),
                    text(format::percent(shares[signal])),
                ]);
            }
            cells
        };
        let mut body = vec![table("Shares of the scores", &headings, self.signals.iter().map(row))];
        body.extend(offer.map(|Balance { weights, .. }| {
            let href = reader.link("/scale", |url| {
                url.selection.formula =
                    Some(Formula { weights: weights.clone(), ..self.formula.clone() });
                url.extra.insert("balanced".to_owned(), signature(&self.formula, weights));
            });
            actions(vec![
                primary_link(href, "Balance"),
                quiet("Sets the weights at which the shares are what the sliders suggest now."),
            ])
        }));
        card(
            "What each signal counts for",
            format!("Its share of the top {} scores, beside its share of the weights.", self.top),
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
