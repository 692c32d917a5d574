//! Saving a draft or a report under a name, and deleting it.

use super::controls::Shown;
use crate::{backend::Json, lab::use_draft, prelude::*};

/// What is saved is what the page shows, so it travels with the change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Saving {
    /// `query` is the Lab's state, as in its address.
    SaveDraft {
        name: String,
        query: String,
    },
    SaveReport {
        name: String,
        report: Json,
    },
    /// `position` tells the listed one from a later one of the same name.
    DeleteDraft {
        name: String,
        position: i64,
    },
    DeleteReport {
        name: String,
        position: i64,
    },
}
change!("saving", Saving);

pub fn draft_form() -> AnyView {
    let draft = use_draft();
    let saving = move |name| {
        let mut url = draft.url.get();
        url.selection.formula = Some(draft.settled_formula());
        Some(Saving::SaveDraft { name, query: url.query() })
    };
    form("Save this draft as", "Save draft", Signal::stored(false), saving)
}

pub fn report_form(Shown { sheet, is_busy }: Shown) -> AnyView {
    let saving = move |name| Some(Saving::SaveReport { name, report: sheet.read().facts.clone()? });
    let url = use_draft().url;
    view! {
        {form("Report name", "Save report", is_busy, saving)}
        <a href=move || url.read().at("/saved")>"Saved reports"</a>
    }
    .into_any()
}

fn form(
    label: &'static str,
    action: &'static str,
    must_wait: Signal<bool>,
    saving: impl Fn(String) -> Option<Saving> + 'static,
) -> AnyView {
    let actions = use_actions();
    if !actions.can_edit {
        return view! { <p class="hint">"Saving needs an editor key."</p> }.into_any();
    }
    let name = RwSignal::new(String::new());
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        match saving(name.get()).filter(|_| !must_wait.get()) {
            Some(saving) => actions.run_then(saving, move || name.set(String::new())),
            None => actions.refuse("The report is still being made. Save it once it is whole."),
        }
    };
    view! {
        <form class="sheet-save" on:submit=submit>
            <input type="text" aria-label=label placeholder=label required bind:value=name />
            <button class="button primary">{action}</button>
        </form>
    }
    .into_any()
}
