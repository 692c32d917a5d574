//! Hides and voids: hiding products and voiding events, and taking either back.

use leptos::ev::SubmitEvent;

use crate::{
    lab::{
        hide::{Hide, show_again},
        versions::Signature,
    },
    prelude::*,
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
    /// How many stored events it has taken back, and how far it has come through them.
    pub events: usize,
    pub percent_applied: u8,
    pub ends_later: bool,
    pub signature: Signature,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct IncidentsQuestion;
question!("incidents", IncidentsQuestion => Incidents);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum VoidChange {
    Start(NewVoid),
    End(i64),
    Reverse(i64),
}
change!("void", VoidChange);

/// As typed. Times are on the shop's wall clock, and an empty `to` is now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NewVoid {
    pub user_id: String,
    pub product_id: String,
    pub from: String,
    pub to: String,
    pub note: String,
}

pub fn page() -> AnyView {
    let live = use_live(Memo::new(|_| IncidentsQuestion));
    view! {
        <div class="page">
            <header class="page-head"><h1>"Hides and voids"</h1></header>
            <EditorsOnly what="hide products or void events" />
            {live.view(|incidents| view! { <Hiding incidents /><Voiding incidents /> }.into_any())}
        </div>
    }
    .into_any()
}

#[component]
fn Hiding(incidents: Memo<Arc<Incidents>>) -> impl IntoView {
    let (actions, id) = (use_actions(), RwSignal::new(String::new()));
    let send = move |hidden| {
        actions.run_then(Hide { product_id: id.get(), hidden }, move || id.set(String::new()))
    };
    let hide = move |event: SubmitEvent| {
        event.prevent_default();
        send(true);
    };
    let row = move |Hidden { id, name, signature }| {
        let title = name.clone().unwrap_or_else(|| id.clone());
        let show = show_again(&id);
        view! {
            <tr>
                <th scope="row" class="words">{title.clone()}<small>{name.map(|_| id)}</small></th>
                {signature.cell()}
                <td class="num">{actions.row_button("Show again", format!("Show again: {title}"), show)}</td>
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
        <Card title="Hidden products" hint="A hidden product is on no board, under any formula. Its events are kept." class="form-card">
            <form on:submit=hide>
                <fieldset disabled=move || actions.is_blocked()>
                    <Field label="Product id" value=id required=true />
                    <button class="button primary">"Hide"</button>
                    <button type="button" class="button" hidden=move || !is_cut() on:click=move |_| send(false)>
                        "Show again"
                    </button>
                </fieldset>
            </form>
            <Show when=move || !incidents.read().hidden.is_empty() fallback=nothing>
                <Table label="Hidden products">
                    {table_head(&["Product", "Hidden by", ""])}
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
    let actions = use_actions();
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
        let clear = move || {
            [user, product, to, note].iter().for_each(|text| text.set(String::new()));
            from.set(incidents.read_untracked().an_hour_ago.clone());
        };
        actions.run_then(VoidChange::Start(void), clear);
    };
    let row = move |Void { id, subject, range, note, ends_later, signature, .. }| {
        let voided = move || {
            let Void { events, percent_applied, .. } =
                *incidents.read().voids.iter().find(|it| it.id == id)?;
            let progress =
                (percent_applied < 100).then(|| format!("so far, {percent_applied}% done"));
            Some(view! { {format::count(events as i64)}<small>{progress}</small> })
        };
        let end = actions.row_button(
            "End now",
            format!("End now: the void of {subject}"),
            VoidChange::End(id).into(),
        );
        let label = format!("Reverse the void of {subject}");
        view! {
            <tr>
                <th scope="row" class="words">{format::capitalised(&subject)}<small>{range}</small><small>{note}</small></th>
                <td class="num">{voided}</td>
                {signature.cell()}
                <td class="num">{ends_later.then_some(end)}{actions.row_button("Reverse", label, VoidChange::Reverse(id).into())}</td>
            </tr>
        }
    };
    let rule = format!(
        "Give a user, a product or both. Times are in {}. With no end it stops now; with an end ahead it also voids events as they arrive.",
        opening.zone
    );
    let nothing = || view! { <p class="muted">"No void is in force."</p> };
    view! {
        <Card title="Voided events" hint="Takes a bot’s or a faulty feed’s live events out of every ranking. Imported files are not touched." class="form-card">
            <form on:submit=submit>
                <fieldset disabled=move || actions.is_blocked()>
                    <Field label="User" value=user placeholder="User id" />
                    <Field label="Product" value=product placeholder="Product id" />
                    <Field label="From" value=from kind="datetime-local" required=true />
                    <Field label="Until" value=to kind="datetime-local" />
                    <Field label="Note" value=note placeholder="Why" />
                    <button class="button primary">"Void events"</button>
                </fieldset>
                <p class="hint">{rule}</p>
            </form>
            <Show when=move || !incidents.read().voids.is_empty() fallback=nothing>
                <Table label="Voids">
                    {table_head(&["Events of", ">Voided", "By", ""])}
                    <tbody><For each=move || incidents.read().voids.clone() key=|void| (void.id, void.ends_later) children=row /></tbody>
                </Table>
            </Show>
        </Card>
    }
    .into_any()
}
