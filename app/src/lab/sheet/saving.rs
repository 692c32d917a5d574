//! Saving a draft or a report under a name, and deleting it.

use crate::{lab::use_draft, prelude::*};

/// `query` is the Lab's state, as in its address.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Saving {
    SaveDraft { name: String, query: String },
    SaveReport { name: String, query: String },
    DeleteDraft { name: String },
    DeleteReport { name: String },
}
change!("saving", Saving);

pub fn draft_form() -> AnyView {
    form("Draft name", "Save draft", |name, query| Saving::SaveDraft { name, query })
}

pub fn report_form() -> AnyView {
    form("Report name", "Save report", |name, query| Saving::SaveReport { name, query })
}

fn form(
    label: &'static str,
    action: &'static str,
    saving: fn(String, String) -> Saving,
) -> AnyView {
    let actions = use_actions();
    if !actions.can_edit {
        return view! { <p class="hint">"Saving needs an editor key."</p> }.into_any();
    }
    let (draft, name, saved) = (use_draft(), RwSignal::new(String::new()), RwSignal::new(false));
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let query = draft.url.read_untracked().query();
        actions.run_then(saving(name.get_untracked(), query), move || {
            name.set(String::new());
            saved.set(true);
        });
    };
    view! {
        <form class="sheet-save" on:submit=submit>
            <input
                type="text"
                aria-label=label
                placeholder=label
                required
                prop:value=move || name.get()
                on:input=move |event| {
                    name.set(event_target_value(&event));
                    saved.set(false);
                }
            />
            <button class="button primary">{action}</button>
            <a href=move || draft.url.read().at("/saved") hidden=move || !saved.get()>"Saved"</a>
        </form>
    }
    .into_any()
}
