//! The one way in which these pages change production, and the parts that ask and report.

use leptos::{html::Dialog, prelude::*, server_fn::codec::Json, task::spawn_local};
use scoring::Formula;
use serde::{Deserialize, Serialize};

use super::Version;
use crate::{
    Failure,
    shell::use_session,
    ui::{Notice, Tone, format, use_hydrated},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// `base_version` is the live version that the person saw, or 0 to start a ranking.
    Publish {
        ranking: String,
        formula: Formula,
        base_version: u32,
        note: String,
    },
    RemoveRanking {
        ranking: String,
    },
    Hide {
        product_id: String,
    },
    Show {
        product_id: String,
    },
    Void(NewVoid),
    ReverseVoid {
        id: i64,
    },
}

/// As typed. Times are on the shop's wall clock, and an empty `to` is now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NewVoid {
    pub user_id: String,
    pub product_id: String,
    pub from: String,
    pub to: String,
    pub note: String,
}

/// Who did something, and when on the shop's wall clock.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub author: String,
    /// Empty for what was there from the start.
    pub time: String,
}

#[server(input = Json, prefix = "/fn/edit", endpoint = "production")]
async fn change_production(change: Change) -> Result<String, Failure> {
    crate::backend::backend()?.change(change).await
}

/// Sends changes, one at a time, and keeps what came of the last.
#[derive(Clone, Copy)]
pub struct Changer {
    pub can_edit: bool,
    pub busy: RwSignal<bool>,
    pub outcome: RwSignal<Option<Result<String, Failure>>>,
    hydrated: ReadSignal<bool>,
}

impl Changer {
    pub fn new() -> Self {
        Self {
            can_edit: use_session().can_edit,
            busy: RwSignal::new(false),
            outcome: RwSignal::new(None),
            hydrated: use_hydrated(),
        }
    }

    pub fn is_blocked(self) -> bool {
        !self.can_edit || !self.hydrated.get() || self.busy.get()
    }

    pub fn send(self, change: Change) {
        self.send_then(change, || ());
    }

    /// Runs `done` if the change is made and its view is still on show.
    pub fn send_then(self, change: Change, done: impl FnOnce() + 'static) {
        if self.busy.get_untracked() {
            return;
        }
        self.busy.set(true);
        self.outcome.set(None);
        spawn_local(async move {
            let outcome = change_production(change).await;
            if outcome.is_ok() && !self.busy.is_disposed() {
                done();
            }
            self.outcome.try_set(Some(outcome));
            self.busy.try_set(false);
        });
    }

    /// What came of the last change.
    pub fn report(self) -> AnyView {
        let notice = |outcome: Result<String, Failure>| {
            let (tone, text) = match outcome {
                Ok(text) => (Tone::Success, text),
                Err(failure) => (Tone::Error, format::sentence(&failure.message)),
            };
            view! { <Notice tone>{text}</Notice> }
        };
        (move || self.outcome.get().map(notice)).into_any()
    }
}

/// Tells a viewer why they cannot do `what`.
#[component]
pub fn EditorsOnly(what: &'static str) -> impl IntoView {
    let notice = || {
        view! {
            <Notice>
                {format!("Your key has the viewer role, so you can look but not {what}. That needs an editor’s key.")}
            </Notice>
        }
    };
    (!use_session().can_edit).then(notice).into_any()
}

/// The live version that the person has seen. Views refresh by themselves, so a newer version
/// does not count as seen until they say so.
#[derive(Clone, Copy)]
pub struct Base {
    pub seen: RwSignal<u32>,
    pub live: Memo<Version>,
    pub changer: Changer,
}

impl Base {
    pub fn is_overtaken(self) -> bool {
        !self.changer.busy.get() && self.live.read().number > self.seen.get()
    }

    pub fn publish(self, ranking: String, formula: Formula, note: String) {
        let base_version = self.seen.get_untracked();
        let change = Change::Publish { ranking, formula, base_version, note };
        self.changer.send_then(change, move || _ = self.seen.try_set(base_version + 1));
    }

    /// Who published meanwhile, or else what came of the last change.
    pub fn report(self) -> AnyView {
        let accept = move |_| {
            self.seen.set(self.live.read_untracked().number);
            self.changer.outcome.set(None);
        };
        let news = move || {
            let Version { number, signature, note, changes, .. } = self.live.get();
            view! {
                <div class="notice warning overtaken" role="alert">
                    <p>
                        <strong>{format!("{} published version {number} while you were here.", signature.author)}</strong>
                        " Nothing was overwritten."
                    </p>
                    <p hidden=note.is_empty()>{format!("“{note}”")}</p>
                    <Changes changes />
                    <button type="button" class="button" on:click=accept>{format!("Go on from version {number}")}</button>
                </div>
            }
        };
        view! { <Show when=move || self.is_overtaken() fallback=move || self.changer.report()>{news}</Show> }
            .into_any()
    }
}

#[component]
pub fn Changes(changes: Vec<String>) -> impl IntoView {
    let item = |change: String| view! { <li>{change}</li> };
    let empty = changes.is_empty();
    view! { <ul class="changes" hidden=empty>{changes.into_iter().map(item).collect_view()}</ul> }
        .into_any()
}

/// A dialog that opens when it is mounted. Escape or a form with the `dialog` method closes it,
/// and the browser then gives the focus back.
#[component]
pub fn Modal(
    #[prop(into)] title: String,
    #[prop(optional)] class: &'static str,
    #[prop(into)] on_close: Callback<()>,
    children: Children,
) -> impl IntoView {
    let dialog = NodeRef::<Dialog>::new();
    dialog.on_load(|dialog| drop(dialog.show_modal()));
    let label = title.clone();
    view! {
        <dialog node_ref=dialog class=format!("modal {class}") aria-label=label on:close=move |_| on_close.run(())>
            <header>
                <h2>{title}</h2>
                <form method="dialog"><button class="button quiet" aria-label="Close">"✕"</button></form>
            </header>
            {children()}
        </dialog>
    }
    .into_any()
}

/// A change that waits for a yes.
#[derive(Debug, Clone, PartialEq)]
pub struct Question {
    pub title: String,
    pub consequence: String,
    pub button: &'static str,
    pub change: Change,
}

impl Question {
    pub fn hiding(id: &str, title: &str) -> Self {
        Self {
            title: format!("Hide {}?", format::shortened(title, 80)),
            consequence: format!(
                "Product {id} leaves every ranking at once. You can show it again under Incidents."
            ),
            button: "Hide it",
            change: Change::Hide { product_id: id.to_owned() },
        }
    }
}

#[component]
pub fn Confirm(
    question: RwSignal<Option<Question>>,
    #[prop(into)] on_yes: Callback<Change>,
) -> impl IntoView {
    let dialog = move |Question { title, consequence, button, change }| {
        view! {
            <Modal title on_close=move |()| question.set(None)>
                <p>{consequence}</p>
                <form method="dialog" class="actions">
                    <button class="button">"Cancel"</button>
                    <button class="button primary" on:click=move |_| on_yes.run(change.clone())>{button}</button>
                </form>
            </Modal>
        }
    };
    (move || question.get().map(dialog)).into_any()
}

/// A labelled box of a form.
#[component]
pub fn Field(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(optional)] required: bool,
) -> impl IntoView {
    view! {
        <label class="entry">
            <span>{label}</span>
            <input
                type=kind
                placeholder=placeholder
                required=required
                autocomplete="off"
                value=value.get_untracked()
                bind:value=value
            />
        </label>
    }
    .into_any()
}
