//! The parts that every page builds from. Their styles are in `style/components.css`, which also
//! has the plain classes `button` (with `primary`, `danger` or `quiet`), `field`, `badge` and `num`.

pub mod board;
pub mod chart;
mod copyable;
pub(crate) mod events;
pub mod format;
mod inputs;
mod movement;
#[cfg(feature = "ssr")]
pub(crate) mod plot;
mod slide;

pub use copyable::Copyable;
pub use inputs::{Checkbox, Field, PeriodChoice, PeriodChoices, RankingChoice, Segmented, Select};
use leptos::prelude::*;
pub use movement::Movement;
use scoring::Signal as Kind;
pub use slide::sliding_rows;

use crate::{Failure, backend::use_session};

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

/// A heading that starts with `>` marks a column of figures, and an empty one a column of buttons.
pub fn table_head(headings: &[impl AsRef<str>]) -> AnyView {
    let heading = |heading: &str| {
        let words = match heading.trim_start_matches('>') {
            "" => view! { <span class="visually-hidden">"Action"</span> }.into_any(),
            words => words.to_owned().into_any(),
        };
        view! { <th scope="col" class:num=heading.starts_with('>')>{words}</th> }
    };
    view! { <thead><tr>{headings.iter().map(|it| heading(it.as_ref())).collect_view()}</tr></thead> }.into_any()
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

/// A notice for each of `texts`.
pub fn notices(tone: Tone, texts: impl Fn() -> Vec<String> + Send + Sync + 'static) -> AnyView {
    let texts = Memo::new(move |_| texts());
    let notice = move |text: String| view! { <Notice tone>{text}</Notice> };
    (move || texts.get().into_iter().map(notice).collect_view()).into_any()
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

/// The name of a signal's colour in `style/tokens.css`.
pub fn ink(signal: Kind) -> &'static str {
    chart::Ink::of(signal).variable()
}

/// A signal's name beside its colour.
#[component]
pub fn SignalName(signal: Kind) -> impl IntoView {
    let name = if matches!(signal, Kind::Own(_)) { signal.to_string() } else { signal.plural() };
    let name = format::capitalised(&name);
    view! { <span class="signal-name" data-signal=ink(signal) title=name>{name.clone()}</span> }
        .into_any()
}

/// HTML that the server drew. It is replaced only when it changes, so a reader keeps their place.
pub fn drawn(class: &'static str, html: impl Fn() -> String + Send + Sync + 'static) -> AnyView {
    let html = Memo::new(move |_| html());
    view! { <div class=class inner_html=move || html.get()></div> }.into_any()
}

/// False on the server and until the page can react, so that controls are never silently dead.
pub fn use_hydrated() -> ReadSignal<bool> {
    let (hydrated, set_hydrated) = signal(false);
    Effect::new(move || set_hydrated.set(true));
    hydrated
}
