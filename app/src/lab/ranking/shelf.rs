//! The board as shoppers see it: a grid of pictures and prices, the draft's beside the live one.

use leptos::{
    ev::{DragEvent, KeyboardEvent},
    html::Li,
};

use scoring::Rule;

use super::{Ranking, Row, within};
use crate::{lab::use_draft, prelude::*};

/// The id of the product that is being dragged.
type Dragged = StoredValue<Option<String>>;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Draft,
    Live,
}

impl Side {
    fn rank(self, row: &Row) -> Option<u32> {
        if self == Self::Draft { row.rank } else { row.live_rank }
    }
}

#[component]
pub fn Shelves(ranking: Memo<Arc<Ranking>>) -> impl IntoView {
    let has_no_pictures = move || ranking.read().rows.iter().all(|row| row.image_url.is_none());
    let dragged = StoredValue::new(None);
    view! {
        <div class="shelves">
            <Shelf ranking side=Side::Draft dragged />
            <Shelf ranking side=Side::Live dragged />
        </div>
        <p class="hint pinning">"To pin a product, drag it to a place on the draft, or focus it there and press Shift with ← or →."</p>
        <p class="hint" hidden=move || !has_no_pictures()>"These products have no pictures. Import a catalog with their image addresses."</p>
    }
    .into_any()
}

#[component]
fn Shelf(ranking: Memo<Arc<Ranking>>, side: Side, dragged: Dragged) -> impl IntoView {
    let rows = Memo::new(move |_| {
        let ranking = ranking.read();
        let shown = ranking.rows.iter().filter(|row| within(side.rank(row), ranking.top));
        let mut rows: Vec<Row> = shown.cloned().collect();
        rows.sort_by_key(|row| side.rank(row));
        rows
    });
    let (title, label) = match side {
        Side::Draft => ("Draft", "Draft shelf"),
        Side::Live => ("Live", "Live shelf"),
    };
    view! {
        <div class="shelf">
            <h3>{title}</h3>
            <p class="muted" hidden=move || !rows.read().is_empty()>"Nothing scores, so this shelf is empty."</p>
            <ol aria-label=label>
                {sliding_rows(rows, |row| &row.id, move |row, element| tile(row, element, side, ranking, dragged))}
            </ol>
        </div>
    }
    .into_any()
}

fn tile(
    row: Memo<Row>,
    element: NodeRef<Li>,
    side: Side,
    ranking: Memo<Arc<Ranking>>,
    dragged: Dragged,
) -> AnyView {
    let draft = use_draft();
    let id = move || row.read_untracked().id.clone();
    let title = Memo::new(move |_| row.read().title().to_owned());
    let image = Memo::new(move |_| row.read().image_url.clone());
    let picture =
        move |url| view! { <img src=url alt="" loading="lazy" referrerpolicy="no-referrer" /> };
    let movement = Memo::new(move |_| {
        let (row, top) = (row.read(), ranking.read().top);
        let movement = Movement::of(row.rank, row.live_rank, top);
        match side {
            Side::Draft => Some(movement).filter(|_| row.rank != row.live_rank),
            Side::Live => {
                (!within(row.rank, top)).then(|| Movement { mark: "leaves".into(), ..movement })
            }
        }
    });
    let mark = |Movement { class, mark, words }| view! { <span role="img" class=class title=words>{mark}</span> };
    let price = move || row.read().price.map(|price| format::money(price, ranking.read().currency));
    let place = move || row.read_untracked().rank.filter(|_| side == Side::Draft);
    let can_take = move || {
        place().filter(|&rank| dragged.read_value().is_some() && rank <= Rule::LAST_POSITION.into())
    };
    let on_drop = move |event: DragEvent| {
        if let Some((rank, moved)) = can_take().zip(dragged.get_value()).filter(|it| it.1 != id()) {
            draft.pin(&moved, rank);
        }
        event.prevent_default();
    };
    let on_key = move |event: KeyboardEvent| {
        let step = match event.key().as_str() {
            "ArrowLeft" => -1,
            "ArrowRight" => 1,
            _ => return,
        };
        if let Some(rank) = place().filter(|_| event.shift_key()) {
            event.prevent_default();
            draft.pin(&id(), rank.saturating_add_signed(step).min(ranking.read_untracked().top));
        }
    };
    let ruled = move || row.read().mark().filter(|_| side == Side::Draft);
    view! {
        <li
            node_ref=element
            data-product=id()
            on:dragstart=move |_| dragged.set_value(Some(id()))
            on:dragend=move |_| dragged.set_value(None)
            on:dragover=move |event: DragEvent| can_take().into_iter().for_each(|_| event.prevent_default())
            on:drop=on_drop
            on:keydown=on_key
        >
            <a href=move || draft.url.read().explaining(&id()) title=title data-mark=ruled>
                <div class="picture" data-initial=move || title.read().chars().next().map(String::from)>
                    {move || image.get().map(picture)}
                    <b>{move || format::rank(side.rank(&row.read()))}</b>
                    {move || movement.get().map(mark)}
                </div>
                <span class="name">{title}</span>
                <span class="price">{price}</span>
            </a>
        </li>
    }
    .into_any()
}
