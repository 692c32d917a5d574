//! Starting a ranking that is served beside the others.

use leptos::ev::SubmitEvent;
use scoring::starters;

use crate::{
    action::Modal,
    lab::{Selection, versions::Publish},
    prelude::*,
};

#[component]
pub fn NewRanking() -> impl IntoView {
    let (actions, address) = (use_actions(), use_address());
    let (is_open, name) = (RwSignal::new(false), RwSignal::new(String::new()));
    let preset = RwSignal::new(starters()[0].name.to_owned());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let Some(chosen) = starters().into_iter().find(|it| it.name == *preset.read()) else {
            return;
        };
        let ranking = name.read().trim().to_owned();
        let in_lab = Selection::of(&ranking, None).at("/");
        let note = format!("Started from {}", chosen.name);
        let publish = Publish { ranking, formula: chosen.formula, base_version: 0, note };
        actions.run_then(publish, move || address.open(in_lab.clone()));
    };
    let options =
        || starters().map(|preset| (preset.name.to_owned(), preset.name.to_owned())).to_vec();
    view! {
        <button class="button" hidden=!actions.can_edit on:click=move |_| is_open.set(true)>"New ranking…"</button>
        <Show when=move || is_open.get()>
            <Modal title="Start a ranking" on_close=move |()| is_open.set(false)>
                <form class="decision" on:submit=submit>
                    <p>"It is served beside the others, to a storefront that asks for it by name."</p>
                    <Field label="Name" value=name placeholder="best-selling" required=true />
                    <Select label="Start from" options=options() value=preset on_choose=move |it| preset.set(it) />
                    <button class="button primary">"Start it, and open it in the Lab"</button>
                </form>
            </Modal>
        </Show>
    }
    .into_any()
}
