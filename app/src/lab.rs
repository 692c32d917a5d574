//! The Lab: the controls of one draft on the left, and its views as tabs on the right.

pub mod ab_test;
#[cfg(feature = "ssr")]
pub mod backtest;
#[cfg(feature = "ssr")]
pub mod carry_over;
#[cfg(feature = "ssr")]
pub mod compare;
mod controls;
mod draft;
pub mod hide;
pub mod overview;
pub mod publish;
pub mod ranking;
#[cfg(feature = "ssr")]
pub mod report;
#[cfg(feature = "ssr")]
pub mod saved;
#[cfg(feature = "ssr")]
pub mod scale;
mod segment_picker;
pub mod segments;
pub mod sheet;
mod slider;
mod toolbar;
#[cfg(feature = "ssr")]
pub mod tune;
mod url;
pub mod versions;
#[cfg(feature = "ssr")]
pub mod why;

pub(crate) use draft::{Draft, use_draft};
use leptos_router::components::Outlet;
use overview::Overview;
use sheet::{Follows, controls as own, saving};
pub use url::{LabUrl, Selection};

use crate::{address::Destination, prelude::*};

/// The views of the draft, which they find through [`use_draft`].
#[rustfmt::skip]
const TABS: &[Destination] = &[
    tab("", "Ranking", ranking::tab),
    tab("compare", "Compare", || sheet::tab("compare", Follows::Drag, own::none)),
    tab("scale", "Scale", || sheet::tab("scale", Follows::Drag, |_| own::lead("Does each signal count as much as its slider suggests?"))),
    tab("why", "Why", || sheet::tab("why", Follows::Drag, own::search)),
    tab("carry-over", "Carry-over", || sheet::tab("carry-over", Follows::Release, |_| own::lead("How soon does a new day replace the day before?"))),
    tab("backtest", "Backtest", || sheet::tab("backtest", Follows::Release, own::none)),
    tab("tune", "Tune", || sheet::tab("tune", Follows::LiveFormula, own::run_or_cancel)),
    tab("report", "Report", || sheet::tab("report", Follows::Release, |_| saving::report_form())),
    tab("saved", "Saved", || sheet::tab("saved", Follows::Release, |_| saving::draft_form())),
    tab("segments", "Segments", segments::tab),
    tab("ab-test", "A/B test", ab_test::tab),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Destination> {
    TABS.iter()
}

const fn tab(segment: &'static str, label: &'static str, view: fn() -> AnyView) -> Destination {
    Destination { segment, label, view }
}

/// `above_tab` goes between the toolbar and the tab, and `first_import` is for an empty store.
pub(crate) fn page(above_tab: fn() -> AnyView, first_import: fn() -> AnyView) -> AnyView {
    let draft = Draft::new();
    provide_context(draft);
    let nothing = |_| ().into_any();
    let ignored =
        |problem: &String| format!("Part of this link was ignored. {}", format::sentence(problem));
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
                {notices(Tone::Error, move || draft.problems.read().iter().map(ignored).collect())}
                {above_tab()}
                <Outlet />
            </div>
            {draft.overview.view_or(move |overview| first_steps(overview, first_import), nothing)}
        </div>
    }
    .into_any()
}

#[component]
fn Tabs() -> impl IntoView {
    let (draft, path) = (use_draft(), use_address().path);
    let tab = move |tab: &'static Destination| {
        let current = move || (tab.path() == *path.read()).then_some("page");
        view! { <a href=move || draft.url.read().at(&tab.path()) aria-current=current>{tab.label}</a> }
    };
    view! { <nav class="tabs" aria-label="Views">{TABS.iter().map(tab).collect_view()}</nav> }
        .into_any()
}

/// Takes the place of the whole Lab while the store is empty.
fn first_steps(overview: Memo<Arc<Overview>>, first_import: fn() -> AnyView) -> AnyView {
    let steps = move || {
        view! {
            <div class="lab-empty">
                <EmptyState title="There is nothing to rank yet">
                    {first_import()}
                    <p>"Or look around a generated shop first."</p>
                    <pre>"ranking-lab serve --demo"</pre>
                </EmptyState>
            </div>
        }
    };
    (move || overview.read().span.is_none().then(steps)).into_any()
}
