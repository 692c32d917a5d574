//! A board whose rows slide to their places, each beside its rank on another board.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::ui::{Table, format, slide_between_places};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub id: String,
    pub name: Option<String>,
    /// `None` is off the board.
    pub rank: Option<u32>,
    pub previous_rank: Option<u32>,
    pub score: f64,
}

impl Standing {
    pub fn title(&self) -> &str {
        self.name.as_deref().filter(|name| !name.is_empty()).unwrap_or(&self.id)
    }

    /// Its move from the other board, as a class and a mark.
    fn movement(&self) -> (&'static str, String) {
        let places = |count: u32| format::count(count.into());
        match (self.rank, self.previous_rank) {
            (_, None) => ("up", "new".to_owned()),
            (None, Some(before)) => ("down", format!("was {}", places(before))),
            (Some(now), Some(before)) if now < before => {
                ("up", format!("▲ {}", places(before - now)))
            }
            (Some(now), Some(before)) if now > before => {
                ("down", format!("▼ {}", places(now - before)))
            }
            _ => ("muted", "–".to_owned()),
        }
    }
}

#[component]
pub fn BoardTable(
    label: &'static str,
    /// The heading of the column of moves.
    #[prop(into)]
    against: Signal<&'static str>,
    rows: Memo<Vec<Standing>>,
    /// Gives each row a Hide button.
    #[prop(optional_no_strip)]
    on_hide: Option<Callback<Standing>>,
) -> impl IntoView {
    let ids = move || rows.read().iter().map(|row| row.id.clone()).collect::<Vec<_>>();
    let row = move |id: String| {
        let own = id.clone();
        // A row that is about to go keeps its last values.
        let placed = Memo::new(move |last: Option<&(usize, Standing)>| {
            let rows = rows.read();
            let place = rows.iter().position(|row| row.id == own);
            place
                .map(|place| (place, rows[place].clone()))
                .or_else(|| last.cloned())
                .unwrap_or_default()
        });
        let element = NodeRef::new();
        slide_between_places(element, Memo::new(move |_| placed.read().0));
        let text = move |of: fn(&Standing) -> String| move || of(&placed.read().1);
        let hide = move |on_hide: Callback<Standing>| {
            view! {
                <td class="act">
                    <button
                        class="button small"
                        aria-label=text(|row| format!("Hide {}", row.title()))
                        on:click=move |_| on_hide.run(placed.get_untracked().1)
                    >
                        "Hide"
                    </button>
                </td>
            }
        };
        view! {
            <tr node_ref=element data-product=id data-score=text(|row| format::exact(row.score))>
                <td class="num">{text(|row| row.rank.map_or("–".to_owned(), |rank| format::count(rank.into())))}</td>
                <td class="moved"><span class=move || placed.read().1.movement().0>{text(|row| row.movement().1)}</span></td>
                <th scope="row" title=text(|row| row.title().to_owned())>
                    <span>{text(|row| row.title().to_owned())}</span>
                    <small>{text(|row| if row.title() == row.id { String::new() } else { row.id.clone() })}</small>
                </th>
                <td class="num">{text(|row| format::number(row.score))}</td>
                {on_hide.map(hide)}
            </tr>
        }
        .into_any()
    };
    view! {
        <Table label>
            <thead class="standings">
                <tr>
                    <th scope="col" class="num place">"Rank"</th>
                    <th scope="col" class="moved">{against}</th>
                    <th scope="col">"Product"</th>
                    <th scope="col" class="num points">"Score"</th>
                    {on_hide.map(|_| view! { <th scope="col" class="act"><span class="visually-hidden">"Action"</span></th> })}
                </tr>
            </thead>
            <tbody class="standings"><For each=ids key=String::clone children=row /></tbody>
        </Table>
    }
    .into_any()
}
