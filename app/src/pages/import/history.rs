//! The imports that count, each of which can be undone.

use import_model::Listed;
use leptos::{prelude::*, task::spawn_local};

use super::{imports, undo_import};
use crate::{
    Failure,
    shell::use_session,
    ui::{Card, Notice, Table, Tone, format::sentence},
};

pub(super) fn history() -> AnyView {
    let (list, failure) = (RwSignal::new(Vec::<Listed>::new()), RwSignal::new(None::<Failure>));
    let (doubted, can_edit) = (RwSignal::new(None), use_session().can_edit);
    let load = move |undo: Option<u32>| {
        let fetch = async move {
            if let Some(number) = undo {
                undo_import(number).await?;
            }
            imports().await.map(|found| list.try_set(found))
        };
        spawn_local(async move {
            failure.try_set(fetch.await.err());
            doubted.try_set(None);
        });
    };
    Effect::new(move || load(None));
    let row = move |Listed { number, name, summary, author, at }| {
        let is_doubted = move || doubted.get() == Some(number);
        let label = move || if is_doubted() { "Yes, take it out" } else { "Undo" };
        let click =
            move |_| if is_doubted() { load(Some(number)) } else { doubted.set(Some(number)) };
        view! {
            <tr>
                <td class="num muted">{number}</td>
                <th scope="row">{name}</th>
                <td>{summary}</td>
                <td class="muted">{at}", "{author}</td>
                <td class="num">
                    {can_edit.then(|| view! { <button class="button" class:danger=is_doubted on:click=click>{label}</button> })}
                </td>
            </tr>
        }
    };
    let card = move || {
        view! {
            <Card title="Imports" hint="Undoing one gives the rankings that there would be without it." class="import-history">
                <Table label="Imports">
                    <thead><tr><th class="num">"No."</th><th>"File"</th><th>"Holds"</th><th>"Imported"</th><th><span class="visually-hidden">"Undo"</span></th></tr></thead>
                    <tbody>{list.get().into_iter().rev().map(row).collect_view()}</tbody>
                </Table>
            </Card>
        }
    };
    view! {
        {move || failure.get().map(|it| view! { <Notice tone=Tone::Error>{sentence(&it.message)}</Notice> })}
        {move || (!list.read().is_empty()).then(card)}
    }
    .into_any()
}
