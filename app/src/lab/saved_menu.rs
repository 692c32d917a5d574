//! The menu on the draft, which saves it under a name or opens a saved one.

use leptos::{ev::MouseEvent, html::Div};

use super::{Selection, sheet::saving::draft_form, use_draft};
use crate::{prelude::*, ui::events::around_target};

/// Each with its name, newest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DraftsQuestion;
question!("drafts", DraftsQuestion => Vec<(String, Selection)>);

#[component]
pub(super) fn SavedMenu() -> impl IntoView {
    let (draft, menu) = (use_draft(), NodeRef::<Div>::new());
    let drafts = move || {
        let all = draft.saved.get().unwrap_or_default();
        all.iter().map(|(name, saved)| (name.clone(), saved.clone().at("/"))).collect::<Vec<_>>()
    };
    let entry = |(name, href): (String, String)| view! { <li><a href=href>{name}</a></li> };
    let close_on_link = move |click: MouseEvent| {
        if around_target(&click, "a").is_some() {
            menu.get().inspect(|menu| _ = menu.hide_popover());
        }
    };
    view! {
        <button class="button menu" popovertarget="saved-drafts">"Drafts"</button>
        <div id="saved-drafts" popover="auto" node_ref=menu on:click=close_on_link>
            {draft_form()}
            <ul aria-label="Saved drafts"><For each=drafts key=Clone::clone children=entry /></ul>
            <a href=move || draft.url.read().at("/saved")>"All saved drafts and reports"</a>
        </div>
    }
    .into_any()
}
