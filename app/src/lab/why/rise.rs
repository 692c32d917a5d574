//! What a product's rise is made of.

use scoring::{Grain, LEAST_RISE, Rise, SPARED_SHOPPERS, Signal as Kind, Window};

use super::Explanation;
use crate::{lab::sheet::parts::*, prelude::*};

impl Explanation {
    pub(super) fn rise(&self, rise: &Rise) -> AnyView {
        let window = Window::new(&self.formula, self.moment);
        let unit = if window.grain == Grain::Hour { "hour" } else { "day" };
        let row = |&signal: &Kind| {
            let (trend, weight) = (rise.trends[signal], self.formula.weights[signal]);
            let figures =
                [trend.recent, trend.counted, trend.expected, weight * trend.excess(weight) + 0.0];
            [signal_name(signal)].into_iter().chain(figures.map(format::number).map(text)).collect()
        };
        let headings = ["Signal", ">Shoppers", ">Counted", ">Expected", ">Points over"];
        let outcome = match rise.value >= LEAST_RISE {
            true => String::new(),
            false => format!(" It takes {LEAST_RISE} to be on the board."),
        };
        let sum = format!(
            "{} points over, divided by a noise of {}, is a rise of {}.{outcome} {SPARED_SHOPPERS} shoppers each {unit} are not counted, so that a few cannot make a trend.",
            format::number(rise.value * rise.noise),
            format::number(rise.noise),
            format::number(rise.value),
        );
        let hint = format!(
            "The last {} {unit}s, against what its {} {unit}s before predict at the pace of the rest of the shop.",
            window.recent,
            window.length - window.recent,
        );
        card(
            "Rise by signal",
            hint,
            vec![table("Rise by signal", &headings, self.signals.iter().map(row)), footnote(sum)],
        )
    }
}
