//! The one way in which a page changes anything. It asks first where it should, sends changes in
//! order and each once, shows what came of them on screen, and refreshes the page's views.

mod dialog;
mod double_click;
mod focus;

use std::{collections::VecDeque, sync::Arc};

pub(crate) use dialog::{Modal, Overlay};
use leptos::{prelude::*, server_fn::codec::Json, task::spawn_local};
use serde::{Deserialize, Serialize};

use crate::{
    Failure,
    backend::{Change, Envelope, use_session},
    socket::Connection,
    ui::use_hydrated,
};

#[server(input = Json, prefix = "/fn/edit", endpoint = "change")]
pub async fn make_change(change: Envelope) -> Result<String, Failure> {
    crate::backend::backend()?.change(change).await
}

/// A change, as a button holds it. A button that the server drew holds it as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Action {
    change: Envelope,
    confirmation: Option<Confirmation>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Confirmation {
    title: String,
    consequence: String,
    button: String,
}

impl<C: Change> From<C> for Action {
    fn from(change: C) -> Self {
        Self { change: Envelope::new(C::NAME, &change), confirmation: None }
    }
}

impl Action {
    /// The same, once the user has pressed `button` in a dialog.
    pub fn confirmed(self, title: String, consequence: &str, button: &str) -> Self {
        let confirmation =
            Confirmation { title, consequence: consequence.to_owned(), button: button.to_owned() };
        Self { confirmation: Some(confirmation), ..self }
    }
}

/// The page's actions, as one view uses them.
#[derive(Clone, Copy)]
pub struct Actions {
    pub can_edit: bool,
    /// Disposed with the view.
    hydrated: ReadSignal<bool>,
    queue: Queue,
}

pub fn use_actions() -> Actions {
    Actions { can_edit: use_session().can_edit, hydrated: use_hydrated(), queue: expect_context() }
}

impl Actions {
    pub fn run(self, action: impl Into<Action>) {
        self.run_then(action, || ());
    }

    /// Calls `done` if the change is made and its view is still on show.
    pub fn run_then(self, action: impl Into<Action>, done: impl Fn() + Send + Sync + 'static) {
        self.send(action.into(), move |answer| {
            done();
            answer
        });
    }

    /// As [`Self::run_then`], for a change whose answer the view shows by itself.
    pub fn run_for_answer(
        self,
        action: impl Into<Action>,
        show: impl Fn(String) + Send + Sync + 'static,
    ) {
        self.send(action.into(), move |answer| {
            show(answer);
            String::new()
        });
    }

    /// A small button for a row of a table. `label` says which row it is on.
    pub fn row_button(self, text: &'static str, label: String, action: Action) -> AnyView {
        view! {
            <button class="button small" aria-label=label disabled=move || self.is_blocked() on:click=move |_| self.run(action.clone())>
                {text}
            </button>
        }
        .into_any()
    }

    fn send(self, action: Action, done: impl Fn(String) -> String + Send + Sync + 'static) {
        let Action { change, confirmation } = action;
        let done =
            Arc::new(move |answer| if self.hydrated.is_disposed() { answer } else { done(answer) });
        let pending = Pending { change, done };
        match confirmation {
            Some(confirmation) => self.queue.unconfirmed.set(Some((confirmation, pending))),
            None => self.queue.push(pending),
        }
    }

    /// Shows a fault that the page found by itself, where the server's would be shown.
    pub fn refuse(self, reason: impl ToString) {
        self.queue.outcome.set(Some(Err(Failure::new(reason))));
    }

    pub fn dismiss_outcome(self) {
        self.queue.outcome.set(None);
    }

    /// Whether controls that make changes should be disabled. Being busy is no reason: that would
    /// take the focus from them.
    pub fn is_blocked(self) -> bool {
        !self.can_edit || !self.hydrated.get()
    }

    pub fn is_busy(self) -> bool {
        !self.queue.pending.read().is_empty()
    }
}

#[derive(Clone)]
struct Pending {
    change: Envelope,
    /// Takes the server's answer, and gives what is left to show as the outcome.
    done: Arc<dyn Fn(String) -> String + Send + Sync>,
}

#[derive(Clone, Copy)]
struct Queue {
    unconfirmed: RwSignal<Option<(Confirmation, Pending)>>,
    /// The first is on its way to the server.
    pending: RwSignal<VecDeque<Pending>>,
    outcome: RwSignal<Option<Result<String, Failure>>>,
    open_dialogs: RwSignal<usize>,
    connection: Connection,
}

pub(crate) fn provide_actions(connection: Connection) {
    provide_context(Queue {
        unconfirmed: RwSignal::default(),
        pending: RwSignal::default(),
        outcome: RwSignal::default(),
        open_dialogs: RwSignal::default(),
        connection,
    });
    Effect::new(|| {
        double_click::ignore_second_clicks();
        focus::keep_focus();
    });
}

impl Queue {
    fn push(self, next: Pending) {
        let mut pending = self.pending.write();
        if pending.is_empty() {
            self.outcome.set(None);
            pending.push_back(next);
            spawn_local(self.send_all());
        } else if pending.back().is_some_and(|last| last.change != next.change) {
            pending.push_back(next);
        }
    }

    async fn send_all(self) {
        while let Some(Pending { change, done }) =
            self.pending.with_untracked(|all| all.front().cloned())
        {
            let outcome = make_change(change).await.map(&*done);
            // A later success must not hide a failure.
            if !matches!(*self.outcome.read_untracked(), Some(Err(_))) {
                self.outcome.set(Some(outcome));
            }
            self.connection.refreshes.notify();
            self.pending.write().pop_front();
        }
    }
}
