//! The changes that these tabs can make, and the parts that ask first and report afterwards.

use leptos::{
    ev::MouseEvent, prelude::*, server_fn::codec::Json, task::spawn_local, wasm_bindgen::JsCast,
    web_sys::Element,
};
use serde::{Deserialize, Serialize};

use crate::{
    Failure,
    production::{Change, Changer, Confirm, Modal, Question},
    ui::{Notice, Tone, format},
};

/// `query` is the Lab's state, as in its address.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Command {
    SaveDraft { name: String, query: String },
    SaveReport { name: String, query: String },
    DeleteDraft { name: String },
    DeleteReport { name: String },
}

/// What a button on a sheet does. It carries this as JSON, in `data-action`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Hide { id: String, title: String },
    Show { id: String },
    Delete { name: String, command: Command },
}

#[server(input = Json, prefix = "/fn/edit", endpoint = "answers-command")]
async fn obey(command: Command) -> Result<(), Failure> {
    crate::backend::backend()?.obey(command).await
}

/// Sends one tab's changes.
#[derive(Clone, Copy)]
pub struct Commands {
    /// Rises whenever the sheet should be drawn afresh.
    pub edition: RwSignal<u32>,
    changer: Changer,
    hiding: RwSignal<Option<Question>>,
    deleting: RwSignal<Option<(String, Command)>>,
}

impl Commands {
    pub fn new() -> Self {
        let (hiding, deleting) = (RwSignal::new(None), RwSignal::new(None));
        Self { edition: RwSignal::new(0), changer: Changer::new(), hiding, deleting }
    }

    pub fn redraw(self) {
        *self.edition.write() += 1;
    }

    /// Runs `done` if the command is obeyed and its tab is still on show.
    pub fn send(self, command: Command, done: impl FnOnce() + 'static) {
        let Changer { busy, outcome, .. } = self.changer;
        if busy.get_untracked() {
            return;
        }
        busy.set(true);
        spawn_local(async move {
            let refusal = obey(command).await.err();
            outcome.try_set(refusal.clone().map(Err));
            if busy.try_set(false).is_none() && refusal.is_none() {
                self.redraw();
                done();
            }
        });
    }

    fn change(self, change: Change) {
        self.changer.send_then(change, move || self.redraw());
    }

    /// Acts on a click anywhere in a sheet.
    pub fn click(self, event: &MouseEvent) {
        let button = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        let json = button.and_then(|button| button.get_attribute("data-action"));
        match json.and_then(|json| serde_json::from_str(&json).ok()) {
            Some(Action::Hide { id, title }) => {
                self.hiding.set(Some(Question::hiding(&id, &title)))
            }
            Some(Action::Show { id }) => self.change(Change::Show { product_id: id }),
            Some(Action::Delete { name, command }) => self.deleting.set(Some((name, command))),
            None => {}
        }
    }

    /// The open question, and the refusal of the last change. The sheet itself shows a success.
    pub fn view(self) -> AnyView {
        let refusal = move || {
            let failure = self.changer.outcome.get()?.err()?;
            Some(view! { <Notice tone=Tone::Error>{format::sentence(&failure.message)}</Notice> })
        };
        let deletion = move |(name, command): (String, Command)| {
            view! {
                <Modal title=format!("Delete “{name}”?") on_close=move |()| self.deleting.set(None)>
                    <p>"It is deleted for everyone, and cannot be brought back."</p>
                    <form method="dialog" class="actions">
                        <button class="button">"Cancel"</button>
                        <button class="button primary" on:click=move |_| self.send(command.clone(), || ())>"Delete it"</button>
                    </form>
                </Modal>
            }
        };
        view! {
            {refusal}
            <Confirm question=self.hiding on_yes=move |change| self.change(change) />
            {move || self.deleting.get().map(deletion)}
        }
        .into_any()
    }
}
