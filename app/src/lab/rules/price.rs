//! The price of a rule: the sales that its shelf would have held, beside the variety that it buys.

use scoring::{
    Formula, Rule,
    analysis::{Backtest, Verdict},
};

use crate::{
    lab::sheet::{Reader, notice, parts::*},
    prelude::*,
    ui::format::{fine_percent, points},
};

/// Each pair is with the rule, then without it.
pub struct RulePrice {
    pub number: usize,
    pub rule: Rule,
    pub top: usize,
    pub orders: [Backtest; 2],
    pub revenue: [Backtest; 2],
    pub variety: [Variety; 2],
    /// Whether the published formula has this rule.
    pub is_live: bool,
    /// The draft that an experiment would hold against the published formula.
    pub to_test: Formula,
}

pub struct Variety {
    /// In one top, on average.
    pub brands: f64,
    pub categories: f64,
    /// In any of the tops.
    pub products: f64,
}

impl RulePrice {
    pub fn sections(&self, reader: &Reader) -> Vec<AnyView> {
        let captured = |name: &str, [with, without]: &[Backtest; 2]| {
            let gain = with.gain_over(without);
            let range = gain
                .interval
                .map(|(low, high)| quiet(format!(" ({} to {})", points(low), points(high))));
            let difference = view! { {format!("{} points", points(gain.mean))}{range} }.into_any();
            let [with, without] = [with, without].map(|it| text(fine_percent(it.capture())));
            vec![text(name), with, without, difference]
        };
        let variety = |name: String, digits: usize, of: fn(&Variety) -> f64| {
            let unit = 10_f64.powi(digits as i32);
            let [with, without] = self.variety.each_ref().map(|it| (of(it) * unit).round() / unit);
            let figures = [
                format!("{with:.digits$}"),
                format!("{without:.digits$}"),
                format!("{:+.digits$}", with - without).replace('-', "−"),
            ];
            (with + without > 0.0).then(|| [name].into_iter().chain(figures).map(text).collect())
        };
        let (top, days) = (self.top, &self.orders[0].days);
        let rows = [
            Some(captured("Orders captured", &self.orders)),
            Some(captured("Revenue captured", &self.revenue)),
            variety(format!("Brands in the top {top}"), 1, |it| it.brands),
            variety(format!("Categories in the top {top}"), 1, |it| it.categories),
            variety("Products shown over all days".to_owned(), 0, |it| it.products),
        ];
        let headings = ["Measure", ">With the rule", ">Without", ">Difference (95% range)"];
        let method = format!(
            "Each day’s top {top} against the next day’s sales, over {}{}, with today’s catalog. This measures \
             prediction: those shoppers never saw the rule, and what is shown higher sells more. Only an A/B test measures that.",
            format::counted(days.len() as i64, "day", "days"),
            if self.rule.from.or(self.rule.until).is_some() {
                " as if the rule had always held"
            } else {
                ""
            },
        );
        let test = if self.is_live {
            "A/B test the draft without this rule"
        } else {
            "A/B test the draft with this rule"
        };
        let body = vec![
            self.verdict(),
            table("Price of the rule", &headings, rows.into_iter().flatten()),
            footnote(method),
            actions(vec![primary_link(reader.loading("/ab-test", self.to_test.clone()), test)]),
        ];
        vec![card(format!("The price of rule {}", self.number), self.rule.words(), body)]
    }

    fn verdict(&self) -> AnyView {
        let [orders, revenue] =
            [&self.orders, &self.revenue].map(|[with, without]| with.gain_over(without));
        if [&self.orders, &self.revenue]
            .iter()
            .all(|[with, without]| with.capture() == without.capture())
        {
            return notice(
                Tone::Info,
                format!("The top {} would have held the same sales without it.", self.top),
            );
        }
        let told = |name: &str, gain: scoring::analysis::Difference| {
            let size = points(gain.mean.abs()).replace('+', "");
            match gain.verdict() {
                Verdict::Better => format!("It gains {size} points of {name}."),
                Verdict::Worse => format!("It costs {size} points of {name}."),
                Verdict::WithinNoise => format!("Its effect on {name} is within noise."),
                Verdict::TooFewDays => {
                    format!("There are too few days to tell its effect on {name}.")
                }
            }
        };
        let costs = [orders.verdict(), revenue.verdict()].contains(&Verdict::Worse);
        let words = format!("{} {}", told("orders", orders), told("revenue", revenue));
        notice(if costs { Tone::Warning } else { Tone::Info }, words)
    }
}
