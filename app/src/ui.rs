//! The parts that every area builds from. Their styles are in `style/components.css`, which also
//! has the plain classes `button` (with `primary`, `danger` or `quiet`), `field`, `badge` and `num`.

pub mod chart;
pub mod format;
mod slide;

use leptos::prelude::*;
use scoring::Signal as Kind;
pub use slide::slide_between_places;

use crate::Failure;

#[component]
pub fn Card(
    #[prop(into)] title: Signal<String>,
    /// A line under the title that says what the card shows.
    #[prop(optional, into)]
    hint: Option<Signal<String>>,
    #[prop(optional)] class: &'static str,
    children: Children,
) -> impl IntoView {
    view! {
        <section class=format!("card {class}")>
            <header>
                <h2>{title}</h2>
                {hint.map(|hint| view! { <p class="muted">{hint}</p> })}
            </header>
            {children()}
        </section>
    }
    .into_any()
}

/// A table that scrolls sideways where it must. Its children are a `thead` and a `tbody`.
#[component]
pub fn Table(label: &'static str, children: Children) -> impl IntoView {
    view! {
        <div class="table-frame" role="group" aria-label=label tabindex="0">
            <table class="table" aria-label=label>{children()}</table>
        </div>
    }
    .into_any()
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Tone {
    #[default]
    Info,
    Success,
    Warning,
    Error,
}

#[component]
pub fn Notice(#[prop(optional)] tone: Tone, children: Children) -> impl IntoView {
    let (class, role) = match tone {
        Tone::Info => ("notice", "note"),
        Tone::Success => ("notice success", "status"),
        Tone::Warning => ("notice warning", "status"),
        Tone::Error => ("notice error", "alert"),
    };
    view! { <div class=class role=role>{children()}</div> }.into_any()
}

/// Says that there is nothing to show; its children say what to do next.
#[component]
pub fn EmptyState(#[prop(into)] title: String, children: Children) -> impl IntoView {
    view! { <div class="state"><h2>{title}</h2><div>{children()}</div></div> }.into_any()
}

#[component]
pub fn Loading() -> impl IntoView {
    view! { <div class="state loading" role="status">"Loading…"</div> }.into_any()
}

#[component]
pub fn ErrorState(failure: Failure) -> impl IntoView {
    view! {
        <div class="state" role="alert">
            <h2>"This cannot be shown"</h2>
            <p>{format::sentence(&failure.message)}</p>
            <a class="button" href="/">"Open the live ranking"</a>
        </div>
    }
    .into_any()
}

/// One choice among a few, side by side. These are radio buttons, so the arrow keys work.
#[component]
pub fn Segmented(
    label: &'static str,
    options: Vec<String>,
    /// The place of the chosen option, if it is among them.
    #[prop(into)]
    chosen: Signal<Option<usize>>,
    #[prop(into)] on_choose: Callback<usize>,
) -> impl IntoView {
    let option = move |(place, text): (usize, String)| {
        let checked = move || chosen.get() == Some(place);
        view! {
            <label>
                <input
                    type="radio"
                    name=label
                    checked=untrack(checked)
                    prop:checked=checked
                    on:change=move |_| on_choose.run(place)
                />
                <span>{text}</span>
            </label>
        }
    };
    view! {
        <div class="segmented" role="radiogroup" aria-label=label>
            {options.into_iter().enumerate().map(option).collect_view()}
        </div>
    }
    .into_any()
}

/// A labelled drop-down list of `(value, text)` options.
#[component]
pub fn Select(
    label: &'static str,
    #[prop(into)] options: Signal<Vec<(String, String)>>,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] on_choose: Callback<String>,
) -> impl IntoView {
    let option = move |(key, text): (String, String)| {
        let own = key.clone();
        let selected = move || *value.read() == own;
        view! { <option value=key selected=untrack(&selected) prop:selected=selected>{text}</option> }
    };
    view! {
        <label class="field">
            <span>{label}</span>
            <select aria-label=label on:change=move |event| on_choose.run(event_target_value(&event))>
                <For each=move || options.get() key=Clone::clone children=option />
            </select>
        </label>
    }
    .into_any()
}

#[component]
pub fn Checkbox(
    label: &'static str,
    #[prop(into)] checked: Signal<bool>,
    #[prop(into)] on_toggle: Callback<bool>,
) -> impl IntoView {
    view! {
        <label class="checkbox">
            <input
                type="checkbox"
                checked=checked.get_untracked()
                prop:checked=checked
                on:change=move |event| on_toggle.run(event_target_checked(&event))
            />
            {label}
        </label>
    }
    .into_any()
}

/// A signal's name beside its colour.
#[component]
pub fn SignalName(signal: Kind) -> impl IntoView {
    view! { <span class="signal-name" data-signal=signal.name()>{format::capitalised(signal.plural())}</span> }
        .into_any()
}

/// False on the server and until the page can react, so that controls are never silently dead.
pub fn use_hydrated() -> ReadSignal<bool> {
    let (hydrated, set_hydrated) = signal(false);
    Effect::new(move || set_hydrated.set(true));
    hydrated
}
