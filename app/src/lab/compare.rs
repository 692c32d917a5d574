//! Several formulas on the same data, side by side.

use std::cmp::Ordering;

use plotters::prelude::{Color, PathElement};
use scoring::{Formula, Mode, Moment, Signal as Kind};

use super::sheet::{Product, Reader, nothing_scores, parts::*};
use crate::{
    prelude::*,
    ui::{
        chart::Ink,
        format::{describe, rank, short},
    },
};

/// The height of a row and the width of the gap between columns, as in `style/answers.css`.
const ROW: i32 = 32;
const GAP: i32 = 72;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub moment: Moment,
    pub top: u32,
    /// Each with its name.
    pub formulas: Vec<(String, Formula)>,
    /// The first formula's top in order, then what the others add.
    pub rows: Vec<Compared>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    pub product: Product,
    /// Under each formula; `None` is off the board.
    pub ranks: Vec<Option<u32>>,
    pub scores: Vec<f64>,
}

impl Comparison {
    fn place(&self, row: &Compared, column: usize) -> Option<u32> {
        row.ranks[column].filter(|&rank| rank <= self.top)
    }

    /// The top of one formula in order, each with its number among all rows.
    pub fn leaders(&self, column: usize) -> Vec<(usize, &Compared)> {
        let mut rows: Vec<_> = self
            .rows
            .iter()
            .enumerate()
            .filter(|row| self.place(row.1, column).is_some())
            .collect();
        rows.sort_by_key(|row| row.1.ranks[column]);
        rows
    }

    pub(super) fn shared(&self, columns: &[usize]) -> usize {
        self.rows
            .iter()
            .filter(|row| columns.iter().all(|&column| self.place(row, column).is_some()))
            .count()
    }

    pub fn file_name(&self, what: &str) -> String {
        format!("{what}-{}.csv", self.moment.day())
    }

    /// `keys` name the formulas in an address.
    pub fn sections(&self, reader: &Reader, keys: &[String], csv: &[u8]) -> Vec<AnyView> {
        if self.rows.is_empty() {
            return vec![nothing_scores()];
        }
        let all: Vec<usize> = (0..self.formulas.len()).collect();
        let overlap = |label: String, columns: &[usize]| {
            let most = columns.iter().map(|&column| self.leaders(column).len()).max().unwrap_or(0);
            (
                label,
                format!("{} of {most}", self.shared(columns)),
                format!("top {} products in common", self.top),
            )
        };
        let pairs = all
            .iter()
            .flat_map(|&first| all[first + 1..].iter().map(move |&second| [first, second]));
        let name = |column: usize| &self.formulas[column].0;
        let mut overlaps: Vec<_> = pairs
            .map(|pair| overlap(format!("{} and {}", name(pair[0]), name(pair[1])), &pair))
            .collect();
        if all.len() > 2 {
            overlaps.push(overlap("All three".to_owned(), &all));
        }
        let body = vec![
            self.joined_columns(reader, keys),
            as_table(self.table()),
            actions(vec![download(self.file_name("comparison"), csv)]),
        ];
        let hint = "A line joins the same product. Point at one to follow it; choose it to see why it ranks there.";
        vec![
            figures(overlaps),
            card(format!("Top {} for {}", self.top, format::moment(self.moment)), hint, body),
        ]
    }

    fn table(&self) -> AnyView {
        let mut headings = vec!["Product".to_owned()];
        headings.extend(
            self.formulas
                .iter()
                .flat_map(|(name, _)| [format!(">{name} rank"), format!(">{name} score")]),
        );
        let row = |row: &Compared| {
            let cells = row
                .ranks
                .iter()
                .zip(&row.scores)
                .flat_map(|(&place, &score)| [text(rank(place)), quiet(format::number(score))]);
            [product(&row.product, None)].into_iter().chain(cells).collect()
        };
        table("Ranks under each formula", &headings, self.rows.iter().map(row))
    }

    fn joined_columns(&self, reader: &Reader, keys: &[String]) -> AnyView {
        let mut pieces = Vec::new();
        for (column, (name, formula)) in self.formulas.iter().enumerate() {
            if column > 0 {
                pieces.push(view! { <div class="joins" aria-hidden="true" inner_html=self.joins(column)></div> }.into_any());
            }
            let entry = |(number, row): (usize, &Compared)| {
                let is_alone = (0..self.formulas.len())
                    .all(|other| other == column || self.place(row, other).is_none());
                let ranks = self
                    .formulas
                    .iter()
                    .zip(&row.ranks)
                    .map(|((name, _), &place)| format!("\n{name}: rank {}", rank(place)));
                let title = row.product.title() + &ranks.collect::<String>();
                let why = reader.url.explaining_under(&row.product.id, &keys[column]);
                let name = link(why, row.product.title());
                view! {
                    <li class=format!("p{number}") title=title data-product=row.product.id.clone()>
                        <b>{rank(row.ranks[column])}</b>
                        {name}
                        {is_alone.then(|| view! { <em>"only here"</em> })}
                        <small>{short(row.scores[column])}</small>
                    </li>
                }
            };
            let entries = self.leaders(column).into_iter().map(entry).collect_view();
            let heading = view! { <header><h3>{name.clone()}</h3><p class="hint" title=describe(formula)>{self.caption(formula)}</p></header> };
            pieces.push(view! { <div class="column">{heading}<ol aria-label=name.clone()>{entries}</ol></div> }.into_any());
        }
        // Pointing at a product lights it up in every column, without any script.
        let follow = |number| {
            format!(".joined:has(.p{number}:is(:hover,:focus-within)) .p{number}{{--lit:1}}")
        };
        let style: String = (0..self.rows.len()).map(follow).collect();
        view! {
            <div class="joined" role="group" aria-label="Rankings side by side">
                <style inner_html=style></style>
                {pieces}
            </div>
        }
        .into_any()
    }

    fn caption(&self, formula: &Formula) -> String {
        let worth = match (self.formulas.len(), formula.mode) {
            (3, Mode::Linear) => "An order is worth its amount",
            (3, Mode::Log) => "An order is worth the log of its amount",
            (3, _) if formula.count_units => "A unit sold is worth 1",
            (3, _) => "An order is worth 1",
            _ => return describe(formula),
        };
        let weight = |formula: &Formula| formula.weights[Kind::Order];
        if self.formulas.iter().all(|(_, other)| weight(other) == weight(formula)) {
            return worth.to_owned();
        }
        format!("{worth}, at a weight of {}", format::exact(weight(formula)))
    }

    /// The lines from the column before `column` to it.
    fn joins(&self, column: usize) -> String {
        let ends = |(number, row): (usize, &Compared)| {
            Some((number, self.place(row, column - 1)?, self.place(row, column)?))
        };
        let lines: Vec<_> = self.rows.iter().enumerate().filter_map(ends).collect();
        let depth = lines.iter().map(|line| line.1.max(line.2)).max().unwrap_or(1);
        let svg = chart::svg((GAP as u32, depth * ROW as u32), |canvas| {
            lines.iter().try_for_each(|&(_, from, to)| {
                let ink = match to.cmp(&from) {
                    Ordering::Less => Ink::Up,
                    Ordering::Equal => Ink::Line,
                    Ordering::Greater => Ink::Down,
                };
                let height = |rank: u32| rank as i32 * ROW - ROW / 2;
                canvas.draw(&PathElement::new(
                    [(2, height(from)), (GAP - 2, height(to))],
                    ink.color().stroke_width(2),
                ))
            })
        });
        let mut pieces = svg.split("<polyline");
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.zip(lines).fold(start, |svg, (piece, (number, ..))| {
            format!("{svg}<polyline class=\"p{number}\"{piece}")
        })
    }
}
