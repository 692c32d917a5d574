//! The board as a table. Each row lives as long as its product is shown, and updates in place.

use scoring::Signal as Kind;

use super::{Ranking, Row};
use crate::{
    lab::{
        hide::hide,
        rules::{RuleForm, use_rule_form},
        use_draft,
    },
    prelude::*,
};

/// What all rows share.
#[derive(Clone, Copy)]
struct Columns {
    top: Memo<u32>,
    /// The signals that the data has.
    signals: Memo<Vec<Kind>>,
    /// The length of the longest bar.
    longest: Memo<f64>,
    actions: Actions,
    rule_form: RuleForm,
}

fn bar_length(row: &Row) -> f64 {
    row.parts.values().map(|part| part.max(0.0)).sum()
}

#[component]
pub fn RankingTable(ranking: Memo<Arc<Ranking>>) -> impl IntoView {
    let columns = Columns {
        top: Memo::new(move |_| ranking.read().top),
        signals: Memo::new(move |_| {
            ranking
                .read()
                .signals
                .iter()
                .filter(|(_, has)| **has)
                .map(|(signal, _)| signal)
                .collect()
        }),
        longest: Memo::new(move |_| {
            ranking.read().rows.iter().map(bar_length).fold(f64::MIN_POSITIVE, f64::max)
        }),
        actions: use_actions(),
        rule_form: use_rule_form(),
    };
    let rows = move |part: fn(&Ranking) -> &[Row]| {
        let rows = Memo::new(move |_| part(&ranking.read()).to_vec());
        sliding_rows(rows, |row| &row.id, move |row, element| product_row(row, element, columns))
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
                    <th scope="col" class="num score">{move || if ranking.read().is_rising { "Rise" } else { "Score" }}</th>
                    {move || columns.signals.get().into_iter().map(heading).collect_view()}
                    <th scope="col" class="num count revenue">"Revenue"<small>{move || ranking.read().currency.map(|it| format!(" {it}"))}</small></th>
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

/// A moving slider changes every score and little else. Each closure here is woken at each move, so
/// cells that change together share one. When it runs, it sets all their attributes again, so a
/// picture must not share one with figures.
fn product_row(row: Memo<Row>, element: NodeRef<leptos::html::Tr>, columns: Columns) -> AnyView {
    let (id, url) = (move || row.read_untracked().id.clone(), use_draft().url);
    let ranks = Memo::new(move |_| row.with(|row| (row.rank, row.live_rank)));
    let described = Memo::new(move |_| {
        row.with(|row| (row.title().to_owned(), details(row), row.mark(), row.image_url.clone()))
    });
    let counted =
        Memo::new(move |_| row.with(|row| (row.counts.clone(), row.undone.clone(), row.revenue)));
    let place = move || {
        let (rank, live_rank) = ranks.get();
        let Movement { class, mark, words } = Movement::of(rank, live_rank, columns.top.get());
        view! {
            <td class="num rank">{format::rank(rank)}</td>
            <td class="move"><span role="img" class=class title=words>{mark}</span></td>
        }
    };
    let product = move || {
        let (title, details, mark, image) = described.get();
        let picture =
            |url| view! { <img src=url alt="" loading="lazy" referrerpolicy="no-referrer" /> };
        let add_rule = move |_| columns.rule_form.open_for(&id(), row.read_untracked().rank);
        let hide =
            move |_| columns.actions.run(row.with_untracked(|row| hide(&row.id, row.title())));
        view! {
            <th scope="row" class="product">
                {image.map(picture)}
                <span><a href=move || url.read().explaining(&id()) title=title>{title.clone()}</a></span>
                <small data-mark=mark>{details}</small>
                <div class="row-buttons">
                    <button class="button" title="Pin, boost or exclude" on:click=add_rule>"Rule…"</button>
                    {columns.actions.can_edit.then(|| view! { <button class="button" on:click=hide>"Hide"</button> })}
                </div>
            </th>
        }
    };
    let counts = move || {
        let (counts, undone, revenue) = counted.get();
        let count = |signal: Kind| {
            let undone = undone[signal];
            let undone = (undone > 0).then(|| format!("{} taken back", format::count(undone)));
            view! { <td class="num count" title=undone>{format::count(counts[signal])}</td> }
        };
        view! {
            {columns.signals.get().into_iter().map(count).collect_view()}
            <td class="num count revenue" title=format::number(revenue)>{format::compact(revenue)}</td>
        }
    };
    let was_pointed_at = RwSignal::new(false);
    view! {
        <tr
            node_ref=element
            class:explained=move || url.read().extra.get("product") == Some(&id())
            data-product=id()
            data-score=move || format::exact(row.read().score)
        >
            {place}
            {product}
            <td
                class="num score"
                title=move || was_pointed_at.get().then(|| parts_in_words(&row.read()))
                on:pointerenter=move |_| was_pointed_at.set(true)
            >
                {move || format::number(row.read().score)}
                <div class="stack" style=move || bar(&row.read(), columns.longest.get())></div>
            </td>
            {counts}
        </tr>
    }
    .into_any()
}

/// A stripe for each signal that adds to the score. A hundredth of the bar is about a pixel.
fn bar(row: &Row, longest: f64) -> String {
    let mut length = 0.0;
    let stripes = row.parts.iter().filter(|(_, part)| **part > 0.0).map(|(signal, part)| {
        length += part;
        format!("var(--{}) 0 {}%,", ink(signal), (length / longest * 100.0).round() as u8)
    });
    format!(
        "background-image:linear-gradient(to right,{}transparent 0 100%)",
        String::from_iter(stripes)
    )
}

fn details(row: &Row) -> String {
    format::product_details(&row.id, [&row.name, &row.brand, &row.category])
}

fn parts_in_words(row: &Row) -> String {
    let parts = row.parts.iter().filter(|(_, part)| **part != 0.0);
    let words =
        parts.map(|(signal, part)| format!("{} from {}", format::number(*part), signal.plural()));
    words.collect::<Vec<_>>().join("\n")
}
