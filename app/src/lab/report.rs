//! What to know before publishing: the draft beside the live formula. It can be saved as it is.

use std::collections::BTreeMap;

use super::{
    backtest::Contest,
    compare::{Compared, Comparison},
    sheet::{Product, Reader, empty, notice, parts::*, render},
    versions::Changes,
};
use crate::{prelude::*, ui::format::describe};

/// The places of the two formulas in the comparison, and in each pair.
const LIVE: usize = 0;
const DRAFT: usize = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub ranking: String,
    pub live_version: u32,
    /// The category and audience, in words; empty for the whole shop.
    pub segment: String,
    pub is_generated: bool,
    /// Live, then the draft.
    pub comparison: Comparison,
    /// The part of each top that is still there one board later, over recent boards.
    pub stability: [Option<f64>; 2],
    /// `None` while it is running; an error says why there is none.
    pub backtest: Option<Result<Contest, String>>,
}

impl Report {
    pub const TOP: usize = 20;
    /// Stability is the mean of this many steps from one board to the next.
    pub const STEPS: i32 = 14;

    pub(super) fn draft(&self) -> &scoring::Formula {
        &self.comparison.formulas[DRAFT].1
    }

    /// Without a reader, nothing is a link.
    pub fn sections(&self, reader: Option<&Reader>) -> Vec<AnyView> {
        let (live, draft) = (self.comparison.formulas[LIVE].1.clone(), self.draft().clone());
        let changes = match live.changes_to(&draft) {
            none if none.is_empty() => notice(
                Tone::Info,
                "The draft is the same as the live formula. Change it to see what publishing would do.",
            ),
            changes => card(
                format!("Before publishing: what changes from version {}", self.live_version),
                describe(&draft),
                vec![view! { <Changes changes /> }.into_any()],
            ),
        };
        let mixes = vec![
            self.price_mix(),
            self.mix("Brand mix", "Brand", |product| product.brand.clone()),
            self.mix("Category mix", "Category", |product| product.category.clone()),
        ];
        let mut sections = vec![changes, self.headline()];
        sections.extend(match &self.backtest {
            None => vec![card("Backtest", "Running…", Vec::new())],
            Some(Err(reason)) => vec![empty("There is no backtest", reason)],
            Some(Ok(contest)) => vec![contest.verdict(), contest.headline()],
        });
        sections.extend([side_by_side(mixes), self.leaders(reader)]);
        sections
    }

    /// Whether it is finished and can be drawn, which one that comes from a browser may not be.
    pub fn is_whole(&self) -> bool {
        let Comparison { formulas, rows, .. } = &self.comparison;
        formulas.len() == 2
            && rows.iter().all(|row| row.ranks.len() == 2 && row.scores.len() == 2)
            && self.backtest.as_ref().is_some_and(|it| it.as_ref().map_or(true, Contest::is_whole))
    }

    fn leaders(&self, reader: Option<&Reader>) -> AnyView {
        let Comparison { rows, top, moment, .. } = &self.comparison;
        let mut rows: Vec<_> = rows.iter().collect();
        rows.sort_by_key(|row| row.ranks[DRAFT].unwrap_or(u32::MAX));
        let row = |row: &Compared| {
            let movement = Movement::of(row.ranks[DRAFT], row.ranks[LIVE], *top);
            vec![
                product(&row.product, reader.map(|reader| reader.url.explaining(&row.product.id))),
                text(format::rank(row.ranks[DRAFT])),
                view! { <span class=movement.class>{movement.mark}</span> }.into_any(),
            ]
        };
        let headings = ["Product", ">Draft", ">vs live"];
        card(
            format!("Top {top} for {}", format::moment(*moment)),
            "The draft’s top, then what drops out of the live one.",
            vec![table("The draft’s top", &headings, rows.into_iter().map(row))],
        )
    }

    fn products(&self, side: usize) -> impl Iterator<Item = &Product> {
        self.comparison.leaders(side).into_iter().map(|row| &row.1.product)
    }

    fn prices(&self, sides: &[usize]) -> Vec<f64> {
        let mut prices: Vec<f64> = sides
            .iter()
            .flat_map(|&side| self.products(side))
            .filter_map(|product| product.price)
            .collect();
        prices.sort_by(f64::total_cmp);
        prices
    }

    fn headline(&self) -> AnyView {
        let (size, kept) = (self.products(DRAFT).count(), self.comparison.shared(&[LIVE, DRAFT]));
        let known =
            |value: Option<f64>, write: fn(f64) -> String| value.map_or("–".to_owned(), write);
        let [live_stability, stability] = self.stability.map(|share| known(share, format::percent));
        let [live_price, price] = [LIVE, DRAFT].map(|side| {
            let prices = self.prices(&[side]);
            let middle = prices
                .len()
                .checked_sub(1)
                .map(|last| prices[last / 2].midpoint(prices[prices.len() / 2]));
            known(middle, format::number)
        });
        let step =
            if self.comparison.moment.hour().is_some() { "Hour-to-hour" } else { "Day-to-day" };
        figures(vec![
            (
                "Newcomers".to_owned(),
                format!("{} of {size}", size - kept),
                format!("products are new to the top {}", Self::TOP),
            ),
            (
                format!("{step} stability"),
                stability,
                format!("of the top stays; live {live_stability}"),
            ),
            ("Median price".to_owned(), price, format!("live {live_price}")),
        ])
    }

    /// Bands at about the quartiles of both tops together.
    fn price_mix(&self) -> AnyView {
        let prices = self.prices(&[LIVE, DRAFT]);
        let round = |price: &f64| format!("{price:.1e}").parse().unwrap_or(*price);
        let mut edges: Vec<f64> = (1..4)
            .filter_map(|quarter| prices.get(prices.len() * quarter / 4))
            .map(round)
            .collect();
        edges.dedup();
        let edge = |at: usize| format::compact(edges[at]);
        let name = |band: usize| match band {
            0 => format!("Under {}", edge(0)),
            last if last == edges.len() => format!("{} and over", edge(last - 1)),
            _ => format!("{} to {}", edge(band - 1), edge(band)),
        };
        let bands = self.tally(|product| {
            product.price.map(|price| edges.partition_point(|&edge| edge <= price))
        });
        self.mix_card(
            "Price mix",
            "Price",
            bands.into_iter().map(|(band, counts)| (name(band), counts)).collect(),
        )
    }

    fn mix(&self, title: &'static str, what: &str, of: fn(&Product) -> Option<String>) -> AnyView {
        const SHOWN: usize = 6;
        let mut groups: Vec<_> = self.tally(of).into_iter().collect();
        // The largest, and those that change most.
        groups.sort_by_key(|&(_, [live, draft])| {
            std::cmp::Reverse(live.max(draft) + live.abs_diff(draft))
        });
        if groups.len() > SHOWN + 1 {
            let rest = groups.split_off(SHOWN);
            let counts = [LIVE, DRAFT].map(|side| rest.iter().map(|group| group.1[side]).sum());
            groups.push((format!("{} others", rest.len()), counts));
        }
        self.mix_card(title, what, groups)
    }

    fn tally<Group: Ord>(
        &self,
        of: impl Fn(&Product) -> Option<Group>,
    ) -> BTreeMap<Group, [usize; 2]> {
        let mut groups = BTreeMap::<Group, [usize; 2]>::new();
        for side in [LIVE, DRAFT] {
            self.products(side)
                .filter_map(&of)
                .for_each(|group| groups.entry(group).or_default()[side] += 1);
        }
        groups
    }

    fn mix_card(
        &self,
        title: &'static str,
        what: &str,
        mut groups: Vec<(String, [usize; 2])>,
    ) -> AnyView {
        if groups.is_empty() {
            return card(
                title,
                format!(
                    "These products have no {}. Import a catalog that has it.",
                    what.to_lowercase()
                ),
                Vec::new(),
            );
        }
        let unknown = [LIVE, DRAFT].map(|side| {
            self.products(side).count() - groups.iter().map(|group| group.1[side]).sum::<usize>()
        });
        groups.extend((unknown != [0; 2]).then(|| ("Not known".to_owned(), unknown)));
        let most = groups.iter().flat_map(|group| group.1).max().unwrap_or(1) as f64;
        let row = |(name, counts): (String, [usize; 2])| {
            let count =
                |ink, side: usize| bar(ink, counts[side] as f64 / most, counts[side].to_string());
            vec![text(name), count("muted", LIVE), count("accent", DRAFT)]
        };
        card(
            title,
            format!("Products in the top {}.", Self::TOP),
            vec![table(title, &[what, "Live", "Draft"], groups.into_iter().map(row))],
        )
    }

    /// A page of its own, for printing. `byline` says who saved it and when; `nonce` lets its
    /// Print button run.
    pub fn document(&self, name: &str, byline: &str, nonce: &str) -> String {
        let ranking = format!("Ranking “{}”", self.ranking);
        let about = [
            ranking.as_str(),
            &self.segment,
            byline,
            if self.is_generated { "Generated data" } else { "" },
        ];
        let about =
            about.into_iter().filter(|words| !words.is_empty()).collect::<Vec<_>>().join(" · ");
        let content = || {
            let section = |section| view! { <div class="sheet-section">{section}</div> };
            view! {
                <div class="sheet-heading">
                    <div><h1>{name.to_owned()}</h1><p class="muted">{about}</p></div>
                    <div class="actions">
                        <a class="button" href="/saved">"All reports"</a>
                        <button class="button primary" id="print">"Print"</button>
                    </div>
                </div>
                {self.sections(None).into_iter().map(section).collect_view()}
                <script nonce=nonce.to_owned() inner_html="document.getElementById('print').onclick = () => print()"></script>
            }
            .into_any()
        };
        document(name, content)
    }

    /// The page for a report that is not there.
    pub fn missing() -> String {
        document("No such report", || {
            view! {
                <h1 class="visually-hidden">"Not found"</h1>
                <EmptyState title="There is no such report">
                    <p>"It may have been deleted, or its link cut short."</p>
                    <p><a class="button primary" href="/saved">"All reports"</a></p>
                </EmptyState>
            }
            .into_any()
        })
    }
}

fn document(title: &str, content: impl FnOnce() -> AnyView) -> String {
    let page = || {
        view! {
            <html lang="en">
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <title>{format!("{title} · Ranking Lab")}</title>
                    <link rel="icon" href="/favicon.svg" type="image/svg+xml" />
                    <link rel="stylesheet" href="/pkg/ranking_lab.css" />
                </head>
                <body><main class="page sheet report">{content()}</main></body>
            </html>
        }
        .into_any()
    };
    format!("<!DOCTYPE html>{}", render(|| vec![page()]).concat())
}
