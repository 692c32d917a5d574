//! The grid of segments: categories down, audiences across.

use scoring::{AgeBand, Audience, Moment, Segment};

use crate::{
    lab::{
        Selection,
        sheet::{Reader, notice, parts::card},
    },
    prelude::*,
};

/// How many of the most changed segments are named above the grid.
const LEADERS: usize = 4;

pub struct Grid {
    pub moment: Moment,
    /// Whether the draft is the live formula.
    pub is_live: bool,
    /// Whether the columns are pairs of gender and age band, rather than each alone.
    pub is_crossed: bool,
    /// The first is everyone.
    pub audiences: Vec<Audience>,
    /// All products, then the largest categories, each with a cell for every audience.
    pub rows: Vec<(Option<String>, Vec<Cell>)>,
    pub categories_left_out: usize,
    /// A cell with fewer has little data.
    pub fewest_events: f64,
}

pub struct Cell {
    /// From 0 for the same order to 1 for all new.
    pub distance: f64,
    pub new: usize,
    pub moved: usize,
    pub events: f64,
}

pub fn is_pair(audience: &Audience) -> bool {
    audience.gender.is_some() && audience.age.is_some()
}

impl Grid {
    pub fn sections(&self, reader: &Reader) -> Vec<AnyView> {
        let selection = &reader.url.selection;
        let columns: Vec<usize> = (0..self.audiences.len())
            .filter(|&at| is_pair(&self.audiences[at]) == self.is_crossed)
            .collect();
        let lead = if self.rows.len() == 1 && self.audiences.len() == 1 {
            notice(
                Tone::Info,
                "This data has no segments. Import a catalog with categories, or send events with a gender or an age.",
            )
        } else if self.is_live {
            notice(
                Tone::Info,
                "The draft is the live formula. Move a slider to see which segments it changes.",
            )
        } else {
            leaders(self, selection)
        };
        let left_out = (self.categories_left_out > 0)
            .then(|| format!("The {} largest categories", self.rows.len() - 1));
        let key = view! {
            <p class="grid-key">
                <span>"Same order"<i class="ramp"></i>"All new"</span>
                <span><i class="thin"></i>{format!("Little data: under {} events", self.fewest_events)}</span>
                {left_out.map(|text| view! { <span>{text}</span> })}
            </p>
        };
        let hint = format!(
            "How much of each segment’s top {} differs from the live formula’s, for {}.",
            selection.top,
            format::moment(self.moment)
        );
        vec![card(
            "Where the draft changes most",
            hint,
            vec![lead, key.into_any(), table(self, &columns, selection)],
        )]
    }
}

fn link(selection: &Selection, segment: Segment) -> String {
    Selection { segment, ..selection.clone() }.at("/")
}

fn moves(cell: &Cell) -> String {
    format!("{} new, {} moved", cell.new, cell.moved)
}

fn leaders(grid: &Grid, selection: &Selection) -> AnyView {
    let mut changed: Vec<(Segment, &Cell)> = (grid.rows.iter())
        .flat_map(|(category, cells)| {
            let segment = |&audience| Segment { category: category.clone(), audience };
            grid.audiences.iter().map(segment).zip(cells)
        })
        .filter(|(_, cell)| cell.events >= grid.fewest_events && cell.distance > 0.0)
        .collect();
    if changed.is_empty() {
        return notice(Tone::Info, "The draft changes no segment that has enough data.");
    }
    changed.sort_by(|a, b| b.1.distance.total_cmp(&a.1.distance));
    let leader = |(segment, cell): (Segment, &Cell)| {
        let (name, href) = (format::segment(&segment), link(selection, segment));
        view! { <li><a href=href><span>{name}</span><strong>{format::percent(cell.distance)}</strong><small>{moves(cell)}</small></a></li> }
    };
    let items = changed.into_iter().take(LEADERS).map(leader).collect_view();
    view! { <ol class="leaders" aria-label="Most changed segments">{items}</ol> }.into_any()
}

fn table(grid: &Grid, columns: &[usize], selection: &Selection) -> AnyView {
    // A rule sets the ages off from the genders, and one gender's ages from the next one's.
    let group = |at: usize| grid.audiences[at].age.map(|_| grid.audiences[at].gender);
    let starts_group = |at: usize| at > columns[0] && (at == 1 || group(at) != group(at - 1));
    let heading = |&at: &usize| {
        let Audience { gender, age } = grid.audiences[at];
        let (gender, age) = (gender.map(format::gender), age.map(AgeBand::name));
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
            let thin = cell.events < grid.fewest_events;
            let title = format!(
                "{}: {}, from {}{}",
                format::segment(&segment),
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
                        style=format!("--change:{:.2}", cell.distance)
                    >
                        {if cell.events > 0.0 { format::percent(cell.distance) } else { "–".to_owned() }}
                    </a>
                </td>
            }
        };
        // Paths differ at their ends, so the last level is the one that is never cut short.
        let path = category.as_deref().unwrap_or("All products");
        let (above, name) = path.rsplit_once(" > ").unwrap_or(("", path));
        let above = (!above.is_empty()).then(|| view! { <small>{above.to_owned()}</small> });
        view! { <tr><th scope="row" title=path.to_owned()>{above}{name.to_owned()}</th>{columns.iter().map(cell).collect_view()}</tr> }
    };
    view! {
        <div class="table-frame"><table class="segment-grid" aria-label="Change by segment">
            <thead><tr><th scope="col">"Category"</th>{columns.iter().map(heading).collect_view()}</tr></thead>
            <tbody>{grid.rows.iter().map(row).collect_view()}</tbody>
        </table></div>
    }
    .into_any()
}
