//! The grid of segments as HTML: categories down, audiences across.

use app::{
    experiments::{
        picker::{gender_label, segment_label},
        segments::{GridQuestion, SegmentGrid},
    },
    lab::{LabUrl, Selection},
    ui::format,
};
use engine::{Cell, Grid, MIN_SEGMENT_EVENTS};
use leptos::prelude::*;
use scoring::{AgeBand, Audience, Moment, Segment};

/// How many of the most changed segments are named above the grid.
const LEADERS: usize = 4;

pub fn render(grid: &Grid, question: &GridQuestion, moment: Moment, is_live: bool) -> SegmentGrid {
    let selection = &question.selection;
    let is_pair = |audience: &Audience| audience.gender.is_some() && audience.age.is_some();
    let can_cross = grid.audiences.iter().any(is_pair);
    let crossed = question.crossed && can_cross;
    let columns: Vec<usize> =
        (0..grid.audiences.len()).filter(|&at| is_pair(&grid.audiences[at]) == crossed).collect();
    let advice = if grid.rows.len() == 1 && grid.audiences.len() == 1 {
        Some(
            "This data has no segments. Import a catalog with categories, or send events with a gender or an age.",
        )
    } else {
        is_live.then_some(
            "The draft is the live formula. Move a slider to see which segments it changes.",
        )
    };
    let left_out = (grid.categories_left_out > 0)
        .then(|| format!("The {} largest categories", grid.rows.len() - 1));
    SegmentGrid {
        hint: format!(
            "How much of each segment’s top {} differs from the live formula’s, for {}.",
            selection.top,
            format::moment(moment)
        ),
        can_cross,
        leaders_html: match advice {
            Some(advice) => view! { <p class="notice" role="note">{advice}</p> }.to_html(),
            None => leaders(grid, selection),
        },
        table_html: table(grid, &columns, selection),
        key_html: view! {
            <p class="grid-key">
                <span>"Same order"<i class="ramp"></i>"All new"</span>
                <span><i class="thin"></i>{format!("Little data: under {MIN_SEGMENT_EVENTS} events")}</span>
                {left_out.map(|text| view! { <span>{text}</span> })}
            </p>
        }
        .to_html(),
    }
}

fn link(selection: &Selection, segment: Segment) -> String {
    LabUrl { selection: Selection { segment, ..selection.clone() }, ..LabUrl::default() }.at("/")
}

fn name(segment: &Segment) -> String {
    let label = segment_label(segment.category.as_deref(), segment.audience);
    if label.is_empty() { "All segments".to_owned() } else { label }
}

fn share(cell: &Cell) -> String {
    let percent = cell.change.distance * 100.0;
    if percent > 0.0 && percent < 1.0 { "<1%".to_owned() } else { format!("{percent:.0}%") }
}

fn moves(cell: &Cell) -> String {
    format!("{} new, {} moved", cell.change.new, cell.change.moved)
}

fn leaders(grid: &Grid, selection: &Selection) -> String {
    let mut changed: Vec<(Segment, &Cell)> = (grid.rows.iter())
        .flat_map(|(category, cells)| {
            let segment = |&audience| Segment { category: category.clone(), audience };
            grid.audiences.iter().map(segment).zip(cells)
        })
        .filter(|(_, cell)| !cell.has_little_data() && cell.change.distance > 0.0)
        .collect();
    if changed.is_empty() {
        return view! { <p class="notice" role="note">"The draft changes no segment that has enough data."</p> }
            .to_html();
    }
    changed.sort_by(|a, b| b.1.change.distance.total_cmp(&a.1.change.distance));
    let leader = |(segment, cell): (Segment, &Cell)| {
        let (name, href) = (name(&segment), link(selection, segment));
        view! { <li><a href=href><span>{name}</span><strong>{share(cell)}</strong><small>{moves(cell)}</small></a></li> }
    };
    let items = changed.into_iter().take(LEADERS).map(leader).collect_view();
    view! { <ol class="leaders" aria-label="Most changed segments">{items}</ol> }.to_html()
}

fn table(grid: &Grid, columns: &[usize], selection: &Selection) -> String {
    // A rule sets the ages off from the genders, and one gender's ages from the next one's.
    let group = |at: usize| grid.audiences[at].age.map(|_| grid.audiences[at].gender);
    let starts_group = |at: usize| at > columns[0] && (at == 1 || group(at) != group(at - 1));
    let heading = |&at: &usize| {
        let Audience { gender, age } = grid.audiences[at];
        let (gender, age) = (gender.map(gender_label), age.map(AgeBand::name));
        view! {
            <th scope="col" class:group=starts_group(at)>
                {age.and(gender).map(|gender| view! { <small>{gender}</small> })}
                {age.or(gender).unwrap_or("Everyone")}
            </th>
        }
    };
    let row = |(category, cells): &(Option<String>, Vec<Cell>)| {
        let cell = |&at: &usize| {
            let (cell, audience) = (&cells[at], grid.audiences[at]);
            let segment = Segment { category: category.clone(), audience };
            let thin = cell.has_little_data();
            let title = format!(
                "{}: {}, from {}{}",
                name(&segment),
                moves(cell),
                format::counted(cell.events as i64, "event", "events"),
                if thin { " (little data)" } else { "" }
            );
            let is_chosen = segment == selection.segment && segment != Segment::default();
            view! {
                <td class:group=starts_group(at)>
                    <a
                        aria-current=is_chosen.then_some("true")
                        href=link(selection, segment)
                        title=title
                        class:thin=thin
                        style=format!("--change:{:.2}", cell.change.distance)
                    >
                        {if cell.events > 0.0 { share(cell) } else { "–".to_owned() }}
                    </a>
                </td>
            }
        };
        let label = category.clone().unwrap_or_else(|| "All products".to_owned());
        view! { <tr><th scope="row">{label}</th>{columns.iter().map(cell).collect_view()}</tr> }
    };
    view! {
        <table class="segment-grid" aria-label="Change by segment">
            <thead><tr><th scope="col">"Category"</th>{columns.iter().map(heading).collect_view()}</tr></thead>
            <tbody>{grid.rows.iter().map(row).collect_view()}</tbody>
        </table>
    }
    .to_html()
}
