//! Why one product ranks where it does, and what would move it.

mod rise;
mod steps;

use scoring::{
    Formula, Freshness, Grain, Moment, Rise, Signal as Kind, Steps,
    analysis::{Flip, UsualOrder},
};

use super::{
    hide::{hide, show_again},
    rules::doing::Absence,
    sheet::{Product, Reader, empty, notice, parts::*},
};
use crate::{
    prelude::*,
    ui::{
        chart::Ink,
        format::rank,
        plot::{Axis, Chart, HALF, Series},
    },
};

/// Products to choose from, with their ranks: the matches of a search, or else the leaders.
pub struct Matches {
    pub search: String,
    pub total: usize,
    pub rows: Vec<(Product, Option<u32>, Option<Absence>)>,
}

#[derive(Clone)]
pub struct Explanation {
    pub product: Product,
    pub formula: Formula,
    /// The formula's name, unless it is the draft.
    pub under: Option<String>,
    pub moment: Moment,
    /// The board's newest day or hour.
    pub newest: Moment,
    pub absence: Option<Absence>,
    pub steps: Steps,
    /// Whether pins or caps apply to the board.
    pub is_arranged: bool,
    /// On a board that ranks by it.
    pub rise: Option<Rise>,
    pub rank: Option<u32>,
    pub live_rank: Option<u32>,
    pub on_board: usize,
    /// Before any boost.
    pub score: f64,
    /// The signals that the shop has.
    pub signals: Vec<Kind>,
    /// Points from the newest day or hour, and from those before it.
    pub fresh: BySignal<f64>,
    pub carried: BySignal<f64>,
    /// The points of the product itself and of each variant, the most first; empty without variants.
    pub variants: Vec<(Product, f64)>,
    /// Oldest first; the last is of `moment`.
    pub ranks: Vec<Option<u32>>,
    /// The top that `needs` would reach.
    pub goal: usize,
    pub needs: BySignal<Option<u64>>,
    pub usual_order: UsualOrder,
    /// The product just above, and each weight at which it is passed.
    pub neighbour: Option<(Product, BySignal<Option<Flip>>)>,
    /// Events in the board's period.
    pub events: BySignal<i64>,
    /// `None` while they are being counted.
    pub shoppers: Option<BySignal<Shoppers>>,
}

/// Who is behind one signal's events, as far as they name a shopper.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Shoppers {
    pub events: i64,
    pub distinct: i64,
    pub most_by_one: i64,
}

impl Matches {
    pub fn sections(&self, reader: &Reader) -> Vec<AnyView> {
        if self.rows.is_empty() && self.search.is_empty() {
            return vec![empty(
                "Choose a product",
                "Nothing scores here, but you can search for any product.",
            )];
        } else if self.rows.is_empty() {
            return vec![empty(
                "No product matches",
                format!("No name, brand or id holds “{}”. Try fewer words.", self.search),
            )];
        }
        let row = |(found, place, absence): &(Product, Option<u32>, Option<Absence>)| {
            let place = match (place, absence) {
                (Some(_), _) => text(rank(*place)),
                (None, Some(Absence::Hidden)) => quiet("Hidden"),
                (None, Some(Absence::Unavailable)) => quiet("Unavailable"),
                (None, Some(Absence::Excluded(_))) => quiet("Excluded"),
                (None, _) => quiet("Not on the board"),
            };
            vec![product(found, Some(reader.url.explaining(&found.id))), place]
        };
        let (title, hint) = match (self.search.is_empty(), self.total > self.rows.len()) {
            (true, _) => (
                "Why this rank? Choose a product".to_owned(),
                "One of the leaders, or search for any other, on the board or not.",
            ),
            (false, more) => (
                format::counted(self.total as i64, "product matches", "products match"),
                if more {
                    "These rank highest. Type more to narrow them down."
                } else {
                    "Choose one."
                },
            ),
        };
        vec![card(
            title,
            hint,
            vec![table("Products", &["Product", ">Rank"], self.rows.iter().map(row))],
        )]
    }
}

impl Explanation {
    pub fn sections(&self, reader: &Reader) -> Vec<AnyView> {
        let mut sections = vec![self.heading(reader)];
        sections.extend(self.under.clone().map(|name| {
            let draft = link(reader.url.explaining(&self.product.id), "Explain the draft");
            view! { <Notice>{format!("This is under {name}, not under your draft. ")}{draft}</Notice> }.into_any()
        }));
        sections.extend(self.absence.map(|absence| {
            let words = match absence {
                Absence::Excluded(place) => &format!(
                    "Rule {} keeps this product off the board: {}.",
                    place + 1,
                    self.formula.rules[place].words()
                ),
                Absence::Hidden => {
                    "This product is hidden, so it is on no board, whatever it scores."
                }
                Absence::Unavailable => {
                    "The catalog marks this product unavailable, so it is on no board."
                }
                Absence::OtherCategory => {
                    "This product is outside the chosen category, so it is not on this board."
                }
            };
            notice(Tone::Warning, words)
        }));
        sections.push(self.headline());
        sections.extend(self.through_the_rules());
        if let Some(rise) = &self.rise {
            sections.extend([self.rise(rise), self.over_time(), self.shoppers()]);
            return sections;
        }
        sections.push(side_by_side(vec![self.by_signal(), self.over_time()]));
        sections.extend((!self.variants.is_empty()).then(|| self.by_variant()));
        if self.absence.is_none() && self.steps.boosted != Some(1) && self.steps.pinned_by.is_none()
        {
            let flips = self
                .neighbour
                .as_ref()
                .map(|(neighbour, flips)| self.flips(reader, neighbour, flips));
            sections.push(side_by_side([self.needs()].into_iter().chain(flips).collect()));
        }
        sections.push(self.shoppers());
        sections
    }

    fn heading(&self, reader: &Reader) -> AnyView {
        let (id, title) = (self.product.id.clone(), self.product.title());
        let button = reader.can_edit.then(|| match self.absence {
            Some(Absence::Hidden) => button("Show again", &show_again(&id)),
            _ => button("Hide from every ranking", &hide(&id, &title)),
        });
        view! {
            <div class="sheet-heading">
                <div><h2>{self.product.title()}</h2><p class="muted">{self.product.details()}</p></div>
                <div class="actions"><button class="button" data-rule-for=id>"Pin, boost or exclude…"</button>{button}</div>
            </div>
        }
        .into_any()
    }

    /// The names of the newest day or hour, and of what came before it.
    fn times(&self) -> (&'static str, &'static str) {
        match self.moment.period() {
            scoring::Period::Hour => ("This hour", "Carry-over"),
            scoring::Period::Day if self.newest == self.moment => ("This day", "Carry-over"),
            scoring::Period::Day => ("Day before", "Carry-over"),
            _ => ("Last day", "Earlier days"),
        }
    }

    fn headline(&self) -> AnyView {
        let [fresh, carried] =
            [&self.fresh, &self.carried].map(|points| points.values().sum::<f64>().max(0.0));
        let share = if fresh + carried > 0.0 {
            format::percent(carried / (fresh + carried))
        } else {
            "–".to_owned()
        };
        let among = match self.rank {
            Some(_) => {
                format!("of {}", format::counted(self.on_board as i64, "product", "products"))
            }
            None => "not on the board".to_owned(),
        };
        let label = self.under.as_ref().map(|name| format!("Rank under {name}"));
        let [score, last] = match &self.rise {
            Some(rise) => [
                (
                    "Rise",
                    format::number(self.steps.factor * rise.value),
                    format::moment(self.moment),
                ),
                ("Noise", format::number(rise.noise), "points, by chance and drift".to_owned()),
            ],
            None => [
                (
                    "Score",
                    format::number(self.steps.factor * self.score),
                    format::moment(self.moment),
                ),
                (self.times().1, share, "of its score".to_owned()),
            ],
        };
        figures(vec![
            (label.as_deref().unwrap_or("Rank in the draft"), rank(self.rank), among),
            ("Live rank", rank(self.live_rank), "under the published formula".to_owned()),
            score,
            last,
        ])
    }

    /// For a sentence about ranks that pins and caps have no part in.
    fn by_score(&self) -> &'static str {
        if self.is_arranged { " by score, before pins and caps" } else { "" }
    }

    fn by_signal(&self) -> AnyView {
        let total = |signal: Kind| self.fresh[signal] + self.carried[signal];
        let largest = self.signals.iter().copied().map(total).fold(f64::MIN_POSITIVE, f64::max);
        let row = |&signal: &Kind| {
            let [fresh, carried] =
                [&self.fresh, &self.carried].map(|points| text(format::number(points[signal])));
            vec![
                signal_name(signal),
                fresh,
                carried,
                bar(ink(signal), total(signal) / largest, format::number(total(signal))),
            ]
        };
        let [fresh, carried] =
            [&self.fresh, &self.carried].map(|points| points.values().sum::<f64>());
        let sum = [
            "All".to_owned(),
            format::number(fresh),
            format::number(carried),
            format::number(self.score),
        ];
        let rows = self
            .signals
            .iter()
            .map(row)
            .chain([sum.map(|words| view! { <b>{words}</b> }.into_any()).into()]);
        let headings = [
            "Signal".to_owned(),
            format!(">{}", self.times().0),
            format!(">{}", self.times().1),
            ">Points".to_owned(),
        ];
        card(
            "Score by signal",
            format!(
                "Each weight times what shoppers did{}.",
                if self.steps.factor == 1.0 { "" } else { ", before its boost" }
            ),
            vec![table("Score by signal", &headings, rows)],
        )
    }

    fn by_variant(&self) -> AnyView {
        let largest = self.variants.iter().map(|it| it.1).fold(f64::MIN_POSITIVE, f64::max);
        let row = |(variant, points): &(Product, f64)| {
            let name = match variant.id == self.product.id {
                true => text("The product itself"),
                false => product(variant, None),
            };
            vec![name, bar("accent", points / largest, format::number(*points))]
        };
        let table =
            table("Score by variant", &["Events of", ">Points"], self.variants.iter().map(row));
        card("Score by variant", "A variant’s events count for its product.", vec![table])
    }

    fn over_time(&self) -> AnyView {
        let by_hour = self.moment.grain() == Grain::Hour;
        let (step, steps) = if by_hour { ("hour", "hours") } else { ("day", "days") };
        let title = format!("Rank over {} {steps}", self.ranks.len());
        let first = self.moment.shifted(1 - self.ranks.len() as i32);
        let boards =
            || self.ranks.iter().enumerate().map(|(at, &it)| (first.shifted(at as i32), it));
        let ranks = || self.ranks.iter().flatten().copied();
        let (Some(best), Some(worst)) = (ranks().min(), ranks().max()) else {
            return card(
                title,
                format!("It was on the board in none of these {steps}."),
                Vec::new(),
            );
        };
        let points = boards()
            .map(|(board, rank)| (board.index().into(), rank.map(|rank| f64::from(rank).log10())))
            .collect();
        let series = Series { name: String::new(), ink: Ink::Accent, opacity: 1.0, points };
        let x = if by_hour {
            let tick = |(board, _): (Moment, _)| {
                (board.index().into(), format::clock(board.start().of_day().into()))
            };
            let ticks = boards().map(tick).collect();
            Axis { from: first.index().into(), to: self.moment.index().into(), ticks }
        } else {
            Axis::of_days(first.day(), self.moment.day())
        };
        let y = Axis::logarithmic(best.into(), worst.into()).reversed();
        let chart =
            Chart { label: "The product’s rank over time", size: (HALF, 190), left: 46, x, y };
        let rows = boards()
            .rev()
            .map(|(board, place)| vec![text(format::moment(board)), text(rank(place))]);
        let hint = format!(
            "Best {}, worst {}. The line breaks for each {step} off the board.",
            rank(Some(best)),
            rank(Some(worst))
        );
        card(
            title,
            hint,
            vec![
                chart.draw(|plot| plot.line(&series)),
                as_table(table("Rank over time", &["Board", ">Rank"], rows)),
            ],
        )
    }

    fn needs(&self) -> AnyView {
        let row = |&signal: &Kind| {
            let order = Some(self.usual_order).filter(|_| signal == Kind::Order);
            let need =
                match (self.needs[signal], order.and_then(|it| Some((it.quantity, it.price?)))) {
                    (None, _) if self.formula.weights[signal] == 0.0 => {
                        quiet("Never: their weight is 0")
                    }
                    (None, _) if self.formula.weights[signal] < 0.0 => {
                        quiet("Never: they take points off")
                    }
                    (None, _) => quiet("Out of reach"),
                    (Some(events), None) => text(format::count(events as i64)),
                    (Some(events), Some((quantity, price))) => {
                        let usual = format!("of {quantity} at {}: ", format::number(price));
                        view! { {quiet(usual)}{format::count(events as i64)} }.into_any()
                    }
                };
            vec![signal_name(signal), need]
        };
        let mut body = vec![table(
            "Events needed",
            &["Any one of these", ">How many more"],
            self.signals.iter().map(row),
        )];
        if let Some(views) = self.needs[Kind::View].filter(|_| self.signals.contains(&Kind::View)) {
            body.push(footnote(format!(
                "So {} would do it too{}.",
                format::counted(views as i64, "fake view", "fake views"),
                if self.formula.repeats == scoring::Repeats::Once {
                    ", each under another shopper id or none"
                } else {
                    ""
                }
            )));
        }
        let goal = if self.goal == 1 {
            "first place".to_owned()
        } else {
            format!("the top {}", self.goal)
        };
        let when = match self.newest.grain() {
            Grain::Hour => "in this hour".to_owned(),
            Grain::Day if self.formula.freshness == Freshness::Daily => {
                format!("on {}, the last finished day", format::day(self.newest.day()))
            }
            Grain::Day => format!("on {}", format::day(self.newest.day())),
        };
        card(
            format!("What would take it to {goal}{}", self.by_score()),
            format!("More events {when}, with all else as it is."),
            body,
        )
    }

    fn flips(
        &self,
        reader: &Reader,
        neighbour: &Product,
        flips: &BySignal<Option<Flip>>,
    ) -> AnyView {
        let row = |&signal: &Kind| {
            let now = self.formula.weights[signal];
            let mut cells = vec![signal_name(signal), quiet(format::exact(now))];
            cells.extend(match flips[signal] {
                None if now < 0.0 => [quiet("Not below 0"), quiet("–")],
                None => [quiet("Never"), quiet("–")],
                Some(Flip { weight, rank: place }) => {
                    let mut formula = self.formula.clone();
                    formula.weights[signal] = weight;
                    let words = format!(
                        "{} to {}",
                        if weight > now { "Raise" } else { "Lower" },
                        format::exact(weight)
                    );
                    [link(reader.loading("/", formula), words), text(rank(Some(place)))]
                }
            });
            cells
        };
        let table = table(
            "Weights that pass the neighbour",
            &["Weight of", ">Now", ">Passes at", ">Rank then"],
            self.signals.iter().map(row),
        );
        let hint = format!(
            "{} is one place ahead{}. Choose a weight to try it.",
            neighbour.title(),
            self.by_score()
        );
        card("The weight at which it passes its neighbour", hint, vec![table])
    }

    fn shoppers(&self) -> AnyView {
        const TITLE: &str = "Distinct shoppers";
        let Some(shoppers) = &self.shoppers else { return card(TITLE, "Counting…", Vec::new()) };
        if shoppers.values().all(|signal| signal.events == 0) {
            let hint = "Not known for this period. Shoppers are counted from recent live events that carry a user id; imported files keep totals only.";
            return card(TITLE, hint, Vec::new());
        }
        let row = |&signal: &Kind| {
            let Shoppers { events, distinct, most_by_one } = shoppers[signal];
            let counts = [self.events[signal], events, distinct, most_by_one]
                .map(|count| text(format::count(count)));
            [signal_name(signal)].into_iter().chain(counts).collect()
        };
        let headings =
            ["Signal", ">Events", ">With a user id", ">Shoppers", ">Most by one shopper"];
        let hint = format!(
            "For {}. Many events from few shoppers can be a bot; Suspects names them.",
            format::moment(self.newest)
        );
        card(TITLE, hint, vec![table("Distinct shoppers", &headings, self.signals.iter().map(row))])
    }
}
