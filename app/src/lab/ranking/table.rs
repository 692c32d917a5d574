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

fn product_row(row: Memo<Row>, element: NodeRef<leptos::html::Tr>, columns: Columns) -> AnyView {
    let text = move |of: fn(&Row) -> String| move || of(&row.read());
    let movement = Memo::new(move |_| {
        row.with(|row| Movement::of(row.rank, row.live_rank, columns.top.get()))
    });
    let image = Memo::new(move |_| row.read().image_url.clone());
    let title = Memo::new(move |_| row.read().title().to_owned());
    let (id, url) = (move || row.read_untracked().id.clone(), use_draft().url);
    let explanation = move || url.read().explaining(&id());
    let is_explained = move || url.read().extra.get("product") == Some(&id());
    let hide_button = move || {
        let ask = move |_| columns.actions.run(hide(&id(), &title.get_untracked()));
        view! { <button class="button" on:click=ask>"Hide"</button> }
    };
    let part = move |signal: Kind| {
        let width = move || row.read().parts[signal].max(0.0) / columns.longest.get() * 100.0;
        view! { <i data-signal=ink(signal) style=move || format!("width:{:.1}%", width())></i> }
    };
    let count = move |signal: Kind| {
        let counts = Memo::new(move |_| {
            let row = row.read();
            (row.counts[signal], row.undone[signal])
        });
        let undone = move || {
            let undone = counts.get().1;
            (undone > 0).then(|| format!("{} taken back", format::count(undone)))
        };
        view! { <td class="num count" title=undone>{move || format::count(counts.get().0)}</td> }
    };
    view! {
        <tr node_ref=element class:explained=is_explained data-product=id() data-score=text(|row| format::exact(row.score))>
            <td class="num rank">{text(|row| format::rank(row.rank))}</td>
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
                <small data-mark=move || row.read().mark()>{text(details)}</small>
                <div class="row-buttons">
                    <button class="button" title="Pin, boost or exclude" on:click=move |_| columns.rule_form.open_for(&id(), row.read_untracked().rank)>"Rule…"</button>
                    {columns.actions.can_edit.then(hide_button)}
                </div>
            </th>
            <td class="num score" title=text(parts_in_words)>
                <span>{text(|row| format::number(row.score))}</span>
                <div class="stack">{move || columns.signals.get().into_iter().map(part).collect_view()}</div>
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
    let parts = row.parts.iter().filter(|(_, part)| **part != 0.0);
    let words =
        parts.map(|(signal, part)| format!("{} from {}", format::number(*part), signal.plural()));
    words.collect::<Vec<_>>().join("\n")
}
