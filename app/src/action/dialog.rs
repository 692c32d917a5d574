//! What floats over the page: dialogs, and the outcome of the last action.

use leptos::{html::Dialog, prelude::*};

use super::{Confirmation, Pending, Queue};
use crate::{
    address::use_address,
    ui::{Notice, Tone, format},
};

/// Goes once on every page. Its children are other notices that must stay in view.
#[component]
pub fn Overlay(children: Children) -> impl IntoView {
    let queue: Queue = expect_context();
    let path = use_address().path;
    let forget = move |_: &(), _: Option<&()>, _: Option<()>| {
        queue.outcome.set(None);
        queue.unconfirmed.set(None);
    };
    Effect::watch(move || path.track(), forget, false);
    let confirm = move |(Confirmation { title, consequence, button }, pending): (_, Pending)| {
        view! {
            <Modal title on_close=move |()| queue.unconfirmed.set(None)>
                <p>{consequence}</p>
                <form method="dialog" class="actions">
                    <button class="button">"Cancel"</button>
                    <button class="button primary" on:click=move |_| queue.push(pending.clone())>{button}</button>
                </form>
            </Modal>
        }
    };
    view! {
        {move || queue.unconfirmed.get().map(confirm)}
        <aside class="toasts" aria-label="Messages">
            <Show when=move || queue.open_dialogs.get() == 0>{outcome(queue)}</Show>
            {children()}
        </aside>
    }
    .into_any()
}

/// A dialog that opens when it is mounted. Escape or a form with the `dialog` method closes it.
/// Meanwhile the rest of the page is inert, so outcomes are shown from within it.
#[component]
pub fn Modal(
    #[prop(into)] title: String,
    #[prop(optional)] class: &'static str,
    #[prop(into)] on_close: Callback<()>,
    children: Children,
) -> impl IntoView {
    let queue: Queue = expect_context();
    queue.outcome.set(None);
    *queue.open_dialogs.write() += 1;
    on_cleanup(move || *queue.open_dialogs.write() -= 1);
    let dialog = NodeRef::<Dialog>::new();
    dialog.on_load(|dialog| drop(dialog.show_modal()));
    let label = title.clone();
    view! {
        <dialog node_ref=dialog class=format!("modal {class}") aria-label=label on:close=move |_| on_close.run(())>
            <header>
                <h2>{title}</h2>
                <form method="dialog"><button class="button quiet" aria-label="Close">"✕"</button></form>
            </header>
            <div class="toasts">{outcome(queue)}</div>
            {children()}
        </dialog>
    }
    .into_any()
}

fn outcome(queue: Queue) -> AnyView {
    let notice = move || {
        if !queue.pending.read().is_empty() {
            return Some(view! { <p class="toast working">"Working…"</p> }.into_any());
        }
        let (tone, text) = match queue.outcome.get()? {
            Ok(text) if text.is_empty() => return None,
            Ok(text) => (Tone::Success, text),
            Err(failure) => (Tone::Error, format::sentence(&failure.message)),
        };
        let notice = view! {
            <div class="outcome">
                <Notice tone>{text}</Notice>
                <button class="button quiet" aria-label="Dismiss" on:click=move |_| queue.outcome.set(None)>"✕"</button>
            </div>
        };
        Some(notice.into_any())
    };
    view! { <div aria-live="polite">{notice}</div> }.into_any()
}
