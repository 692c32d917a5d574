//! A board whose rows slide to their places, each beside its rank on another board.

use leptos::{html::Tr, prelude::*};
use serde::{Deserialize, Serialize};

use super::{Movement, Table, format, sliding_rows};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BoardRow {
    pub id: String,
    pub name: Option<String>,
    /// `None` is off the board.
    pub rank: Option<u32>,
    pub previous_rank: Option<u32>,
    pub score: f64,
}

impl BoardRow {
    pub fn title(&self) -> &str {
        self.name.as_deref().filter(|name| !name.is_empty()).unwrap_or(&self.id)
    }
}

#[component]
pub fn BoardTable(
    label: &'static str,
    /// The heading of the column of moves.
    #[prop(into)]
    against: Signal<&'static str>,
    rows: Memo<Vec<BoardRow>>,
    /// Gives each row a Hide button.
    #[prop(optional_no_strip)]
    on_hide: Option<Callback<BoardRow>>,
) -> impl IntoView {
    let row = move |row: Memo<BoardRow>, element: NodeRef<Tr>| {
        let text = move |of: fn(&BoardRow) -> String| move || of(&row.read());
        let movement = move || row.with(|row| Movement::of(row.rank, row.previous_rank, u32::MAX));
        let hide = move |on_hide: Callback<BoardRow>| {
            view! {
                <td class="act">
                    <button
                        class="button small"
                        aria-label=text(|row| format!("Hide {}", row.title()))
                        on:click=move |_| on_hide.run(row.get_untracked())
                    >
                        "Hide"
                    </button>
                </td>
            }
        };
        view! {
            <tr node_ref=element data-product=row.get_untracked().id data-score=text(|row| format::exact(row.score))>
                <td class="num">{text(|row| format::rank(row.rank))}</td>
                <td class="moved"><span class=move || movement().class>{move || movement().mark}</span></td>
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
            <tbody class="standings">{sliding_rows(rows, |row| &row.id, row)}</tbody>
        </Table>
    }
    .into_any()
}
