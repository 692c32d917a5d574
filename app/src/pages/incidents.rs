//! The Incidents page: hiding products and voiding events, and taking either back.

use std::sync::Arc;

use leptos::{
    ev::SubmitEvent,
    prelude::*,
    server_fn::{BoxedStream, Websocket, codec::JsonEncoding},
};
use leptos_meta::Title;
use serde::{Deserialize, Serialize};

use super::{
    Change, NewVoid, Signature,
    change::{Changer, EditorsOnly, Field},
};
use crate::{
    Failure,
    live::{Ask, Reply, Socket, use_live},
    ui::{Card, Table, format},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Incidents {
    pub zone: String,
    /// On the shop's wall clock, as a date-time box takes it.
    pub an_hour_ago: String,
    /// The most recently hidden of `hidden_count` products.
    pub hidden: Vec<Hidden>,
    pub hidden_count: usize,
    /// Those in force, newest first.
    pub voids: Vec<Void>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Hidden {
    pub id: String,
    pub name: Option<String>,
    pub signature: Signature,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Void {
    pub id: i64,
    /// Whose events, and from when to when, in words.
    pub subject: String,
    pub range: String,
    pub note: String,
    /// How many stored events it took back when it was made.
    pub events: usize,
    pub signature: Signature,
}

#[server(protocol = Websocket<JsonEncoding, JsonEncoding>, client = Socket, prefix = "/fn", endpoint = "incidents")]
pub async fn watch_incidents(
    asks: BoxedStream<Ask<()>, Failure>,
) -> Result<BoxedStream<Reply<Incidents>, Failure>, Failure> {
    crate::live::answer_each(asks, |backend, ()| async move { backend.incidents().await })
}

pub fn page() -> AnyView {
    let live = use_live(Memo::new(|_| ()), watch_incidents);
    view! {
        <Title text="Incidents · Ranking Lab" />
        <div class="page">
            <header class="page-head"><h1>"Incidents"</h1></header>
            <EditorsOnly what="hide products or void events" />
            {live.view(|incidents| view! { <Hiding incidents /><Voiding incidents /> }.into_any())}
        </div>
    }
    .into_any()
}

fn signed(signature: Signature) -> AnyView {
    view! { <td class="when">{signature.author}<small>{signature.time}</small></td> }.into_any()
}

/// The last cell of a row, whose button takes the row's action back.
fn undo(changer: Changer, text: &'static str, label: String, change: Change) -> AnyView {
    view! {
        <td class="num">
            <button
                class="button small"
                aria-label=label
                disabled=move || changer.is_blocked()
                on:click=move |_| changer.send(change.clone())
            >
                {text}
            </button>
        </td>
    }
    .into_any()
}

#[component]
fn Hiding(incidents: Memo<Arc<Incidents>>) -> impl IntoView {
    let (changer, id) = (Changer::new(), RwSignal::new(String::new()));
    let send = move |change| changer.send_then(change, move || id.set(String::new()));
    let hide = move |event: SubmitEvent| {
        event.prevent_default();
        send(Change::Hide { product_id: id.get() });
    };
    let row = move |Hidden { id, name, signature }| {
        let title = name.clone().unwrap_or_else(|| id.clone());
        let show = Change::Show { product_id: id.clone() };
        view! {
            <tr>
                <th scope="row" class="words">{title.clone()}<small>{name.map(|_| id)}</small></th>
                {signed(signature)}
                {undo(changer, "Show again", format!("Show again: {title}"), show)}
            </tr>
        }
    };
    let is_cut = move || incidents.with(|it| it.hidden_count > it.hidden.len());
    let cut = move || {
        let (listed, all) =
            incidents.with(|it| (it.hidden.len(), format::count(it.hidden_count as i64)));
        format!("These are the latest {listed} of {all}. Show any other again by its id, above.")
    };
    let nothing = || view! { <p class="muted">"No product is hidden."</p> };
    view! {
        <Card title="Hidden products" hint="A hidden product is on no board, under any formula. Its events are kept." class="incident">
            <form on:submit=hide>
                <fieldset disabled=move || changer.is_blocked()>
                    <Field label="Product id" value=id required=true />
                    <button class="button primary">"Hide"</button>
                    <button type="button" class="button" hidden=move || !is_cut() on:click=move |_| send(Change::Show { product_id: id.get() })>
                        "Show again"
                    </button>
                </fieldset>
            </form>
            {changer.report()}
            <Show when=move || !incidents.read().hidden.is_empty() fallback=nothing>
                <Table label="Hidden products">
                    <thead>
                        <tr>
                            <th scope="col">"Product"</th>
                            <th scope="col">"Hidden by"</th>
                            <th scope="col"><span class="visually-hidden">"Action"</span></th>
                        </tr>
                    </thead>
                    <tbody><For each=move || incidents.read().hidden.clone() key=Hidden::clone children=row /></tbody>
                </Table>
            </Show>
            <Show when=is_cut><p class="hint">{cut}</p></Show>
        </Card>
    }
    .into_any()
}

#[component]
fn Voiding(incidents: Memo<Arc<Incidents>>) -> impl IntoView {
    let changer = Changer::new();
    let [user, product, to, note] = [(); 4].map(|()| RwSignal::new(String::new()));
    let opening = incidents.get_untracked();
    let from = RwSignal::new(opening.an_hour_ago.clone());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let void = NewVoid {
            user_id: user.get(),
            product_id: product.get(),
            from: from.get(),
            to: to.get(),
            note: note.get(),
        };
        let clear = move || [user, product, note].iter().for_each(|text| text.set(String::new()));
        changer.send_then(Change::Void(void), clear);
    };
    let row = move |Void { id, subject, range, note, events, signature }| {
        let label = format!("Reverse the void of {subject}");
        view! {
            <tr>
                <th scope="row" class="words">{format::capitalised(&subject)}<small>{range}</small><small>{note}</small></th>
                <td class="num">{format::count(events as i64)}</td>
                {signed(signature)}
                {undo(changer, "Reverse", label, Change::ReverseVoid { id })}
            </tr>
        }
    };
    let rule = format!(
        "Give a user, a product or both. Times are in {}. With no end it stops now; with an end ahead it also voids events as they arrive.",
        opening.zone
    );
    let nothing = || view! { <p class="muted">"No void is in force."</p> };
    view! {
        <Card title="Voided events" hint="Takes a bot’s or a faulty feed’s live events out of every ranking. Imported files are not touched." class="incident">
            <form on:submit=submit>
                <fieldset disabled=move || changer.is_blocked()>
                    <Field label="User" value=user placeholder="User id" />
                    <Field label="Product" value=product placeholder="Product id" />
                    <Field label="From" value=from kind="datetime-local" required=true />
                    <Field label="Until" value=to kind="datetime-local" />
                    <Field label="Note" value=note placeholder="Why" />
                    <button class="button primary">"Void events"</button>
                </fieldset>
                <p class="hint">{rule}</p>
            </form>
            {changer.report()}
            <Show when=move || !incidents.read().voids.is_empty() fallback=nothing>
                <Table label="Voids">
                    <thead>
                        <tr>
                            <th scope="col">"Events of"</th>
                            <th scope="col" class="num">"Voided"</th>
                            <th scope="col">"By"</th>
                            <th scope="col"><span class="visually-hidden">"Action"</span></th>
                        </tr>
                    </thead>
                    <tbody><For each=move || incidents.read().voids.clone() key=|void| void.id children=row /></tbody>
                </Table>
            </Show>
        </Card>
    }
    .into_any()
}
