//! The board as a table. Each row lives as long as its product is shown, and updates in place.

use std::sync::Arc;

use leptos::prelude::*;
use scoring::Signal as Kind;

use super::{Ranking, Row, within};
use crate::{
    answers::why_link,
    lab::use_draft,
    production::Question,
    ui::{SignalName, Table, format, slide_between_places},
};

/// What all rows share.
#[derive(Clone, Copy)]
struct Columns {
    top: Memo<u32>,
    /// The signals that the data has.
    signals: Memo<Vec<Kind>>,
    /// The length of the longest bar.
    longest: Memo<f64>,
    /// Where a row puts its question, if the reader may hide products.
    hiding: Option<RwSignal<Option<Question>>>,
}

fn bar_length(row: &Row) -> f64 {
    row.parts.iter().map(|part| part.max(0.0)).sum()
}

#[component]
pub fn RankingTable(
    ranking: Memo<Arc<Ranking>>,
    hiding: Option<RwSignal<Option<Question>>>,
) -> impl IntoView {
    let columns = Columns {
        top: Memo::new(move |_| ranking.read().top),
        signals: Memo::new(move |_| {
            Kind::ALL
                .into_iter()
                .filter(|signal| ranking.read().signals[*signal as usize])
                .collect()
        }),
        longest: Memo::new(move |_| {
            ranking.read().rows.iter().map(bar_length).fold(f64::MIN_POSITIVE, f64::max)
        }),
        hiding,
    };
    let rows = move |part: fn(&Ranking) -> &[Row]| {
        let ids =
            move || part(&ranking.read()).iter().map(|row| row.id.clone()).collect::<Vec<_>>();
        let row = move |id: String| {
            // A row that is about to go keeps its last values.
            let placed = Memo::new(move |last: Option<&(usize, Row)>| {
                let ranking = ranking.read();
                let found = part(&ranking).iter().enumerate().find(|(_, row)| row.id == id);
                found
                    .map(|(place, row)| (place, row.clone()))
                    .or_else(|| last.cloned())
                    .unwrap_or_default()
            });
            view! { <ProductRow placed columns /> }
        };
        view! { <For each=ids key=String::clone children=row /> }.into_any()
    };
    let heading = |signal| view! { <th scope="col" class="num count"><SignalName signal /></th> };
    let long = move || columns.top.get() > 20;
    let any_dropped = move || !ranking.read().kept_and_dropped().1.is_empty();
    view! {
        <Table label="Ranking">
            <thead>
                <tr>
                    <th scope="col" class="num rank">"Rank"</th>
                    <th scope="col" class="move">"vs live"</th>
                    <th scope="col" class="product">"Product"</th>
                    <th scope="col" class="num score">"Score"</th>
                    {move || columns.signals.get().into_iter().map(heading).collect_view()}
                    <th scope="col" class="num count revenue">"Revenue"</th>
                </tr>
            </thead>
            <tbody class="kept" class:long=long>{rows(|ranking| ranking.kept_and_dropped().0)}</tbody>
            <tbody class="dropped" class:long=long hidden=move || !any_dropped()>
                <tr class="divider">
                    <th scope="rowgroup" colspan=move || columns.signals.read().len() + 5>
                        {move || format!("Dropped out of the top {}", columns.top.get())}
                    </th>
                </tr>
                {rows(|ranking| ranking.kept_and_dropped().1)}
            </tbody>
        </Table>
    }
    .into_any()
}

#[component]
fn ProductRow(placed: Memo<(usize, Row)>, columns: Columns) -> impl IntoView {
    let element = NodeRef::new();
    slide_between_places(element, Memo::new(move |_| placed.read().0));
    let text = move |of: fn(&Row) -> String| move || of(&placed.read().1);
    let movement = Memo::new(move |_| Movement::of(&placed.read().1, columns.top.get()));
    let image = Memo::new(move |_| placed.read().1.image_url.clone());
    let title = Memo::new(move |_| placed.read().1.title().to_owned());
    let (id, url) = (move || placed.read_untracked().1.id.clone(), use_draft().url);
    let explanation = move || why_link(&url.read(), &id());
    let hide_button = move |hiding: RwSignal<_>| {
        let ask = move |_| hiding.set(Some(Question::hiding(&id(), &title.get_untracked())));
        view! { <button class="button hide" on:click=ask>"Hide"</button> }
    };
    let bar = move || {
        let widths =
            placed.read().1.parts.map(|part| part.max(0.0) / columns.longest.get() * 100.0);
        let [view, like, cart, order] = widths;
        format!("--a:{view:.1}%;--b:{like:.1}%;--c:{cart:.1}%;--d:{order:.1}%")
    };
    let count = move |signal: Kind| {
        let counts = Memo::new(move |_| {
            let row = &placed.read().1;
            (row.counts[signal as usize], row.undone[signal as usize])
        });
        let undone = move || {
            let undone = counts.get().1;
            (undone > 0).then(|| format!("{} taken back", format::count(undone)))
        };
        view! { <td class="num count" title=undone>{move || format::count(counts.get().0)}</td> }
    };
    view! {
        <tr node_ref=element data-product=id() data-score=text(|row| format::exact(row.score))>
            <td class="num rank">{text(|row| row.rank.map_or("–".to_owned(), |rank| format::count(rank.into())))}</td>
            <td class="move">
                <span
                    role="img"
                    class=move || movement.read().class
                    title=move || movement.read().words.clone()
                >
                    {move || movement.read().mark.clone()}
                </span>
            </td>
            <th scope="row" class="product">
                {move || image.get().map(|url| view! { <img src=url alt="" loading="lazy" referrerpolicy="no-referrer" /> })}
                <span><a href=explanation title=title>{title}</a></span>
                <small>{text(details)}</small>
                {columns.hiding.map(hide_button)}
            </th>
            <td class="num score" title=text(parts_in_words)>
                <span>{text(|row| format::number(row.score))}</span>
                <div class="stack" style=bar><i></i><i></i><i></i><i></i></div>
            </td>
            {move || columns.signals.get().into_iter().map(count).collect_view()}
            <td class="num count revenue" title=text(|row| format::number(row.revenue))>
                {text(|row| format::compact(row.revenue))}
            </td>
        </tr>
    }
    .into_any()
}

fn details(row: &Row) -> String {
    format::product_details(&row.id, [&row.name, &row.brand, &row.category])
}

fn parts_in_words(row: &Row) -> String {
    let parts = Kind::ALL.into_iter().zip(row.parts).filter(|(_, part)| *part != 0.0);
    let words =
        parts.map(|(signal, part)| format!("{} from {}", format::number(part), signal.plural()));
    words.collect::<Vec<_>>().join("\n")
}

/// A row's place against the live board, as a colour, a mark and words.
#[derive(Debug, PartialEq)]
struct Movement {
    class: &'static str,
    mark: String,
    words: String,
}

impl Movement {
    fn of(row: &Row, top: u32) -> Self {
        let count = |number: u32| format::count(number.into());
        let (class, mark, words) = match (row.rank, row.live_rank) {
            (_, None) => ("new", "new".into(), "New: not on the live board".into()),
            (rank, Some(live)) if !within(rank, top) => {
                ("down", format!("was {}", count(live)), format!("Dropped out, from rank {live}"))
            }
            (_, Some(live)) if live > top => {
                ("new", "new".into(), format!("New in the top {top}, from rank {}", count(live)))
            }
            (Some(rank), Some(live)) if rank < live => (
                "up",
                format!("▲ {}", live - rank),
                format!("Up {}, from rank {live}", live - rank),
            ),
            (Some(rank), Some(live)) if rank > live => {
                let fall = rank - live;
                ("down", format!("▼ {fall}"), format!("Down {fall}, from rank {live}"))
            }
            _ => ("same", "–".into(), "No change".into()),
        };
        Self { class, mark, words }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_movement_has_its_words() {
        let check = |rank, live_rank, words: &str| {
            assert_eq!(Movement::of(&Row { rank, live_rank, ..Row::default() }, 20).words, words);
        };
        check(Some(3), Some(3), "No change");
        check(Some(1), Some(20), "Up 19, from rank 20");
        check(Some(20), Some(1), "Down 19, from rank 1");
        check(Some(20), Some(21), "New in the top 20, from rank 21");
        check(Some(5), None, "New: not on the live board");
        check(Some(21), Some(20), "Dropped out, from rank 20");
        check(None, Some(2), "Dropped out, from rank 2");
    }
}
