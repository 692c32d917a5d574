//! The Lab: the controls of one draft on the left, and its views as tabs on the right.

mod controls;
mod draft;
mod overview;
mod slider;
mod toolbar;
mod url;

pub use draft::{Draft, use_draft};
use leptos::prelude::*;
use leptos_router::{components::Outlet, hooks::use_location};
#[cfg(feature = "ssr")]
pub use overview::OverviewBackend;
pub use overview::{Overview, Span, WatchOverview};
pub use url::{LabUrl, Selection};

use crate::{
    routes::{self, Destination},
    ui::{EmptyState, Notice, Tone, format},
};

pub fn page() -> AnyView {
    let draft = Draft::new();
    provide_context(draft);
    let nothing = |_| ().into_any();
    view! {
        <div class="lab">
            <h1 class="visually-hidden">"Lab"</h1>
            <section class="lab-controls" aria-label="Formula">
                {draft.overview.view_or(controls::controls, nothing)}
            </section>
            <div class="lab-views">
                <div class="lab-bar">
                    <Tabs />
                    {draft.overview.view_or(toolbar::toolbar, nothing)}
                </div>
                <LinkProblems />
                {crate::import::debrief()}
                <Outlet />
            </div>
            {draft.overview.view_or(first_steps, nothing)}
        </div>
    }
    .into_any()
}

#[component]
fn Tabs() -> impl IntoView {
    let (draft, path) = (use_draft(), use_location().pathname);
    let tab = move |tab: &'static Destination| {
        let current = move || (tab.path() == *path.read()).then_some("page");
        view! { <a href=move || draft.url.read().at(&tab.path()) aria-current=current>{tab.label}</a> }
    };
    view! { <nav class="tabs" aria-label="Views">{routes::tabs().map(tab).collect_view()}</nav> }
        .into_any()
}

#[component]
fn LinkProblems() -> impl IntoView {
    let problems = use_draft().problems;
    let notice = |problem: String| {
        view! { <Notice tone=Tone::Error>"Part of this link was ignored. "{format::sentence(&problem)}</Notice> }
    };
    (move || problems.get().into_iter().map(notice).collect_view()).into_any()
}

/// Takes the place of the whole Lab while the store is empty.
fn first_steps(overview: Memo<std::sync::Arc<Overview>>) -> AnyView {
    let steps = || {
        view! {
            <div class="lab-empty">
                <EmptyState title="There is nothing to rank yet">
                    {crate::import::drop_zone()}
                    <p>"Or look around a generated shop first."</p>
                    <pre>"ranking-lab serve --demo"</pre>
                </EmptyState>
            </div>
        }
    };
    (move || overview.read().span.is_none().then(steps)).into_any()
}
