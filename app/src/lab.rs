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
pub mod rules;
#[cfg(feature = "ssr")]
pub mod saved;
pub mod saved_menu;
#[cfg(feature = "ssr")]
pub mod scale;
mod search;
pub(crate) mod segment_picker;
#[cfg(feature = "ssr")]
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

use crate::{
    address::{Destination, Group},
    prelude::*,
};

/// The views of the draft, which they find through [`use_draft`].
#[rustfmt::skip]
const TABS: &[Group] = &[
    Group { label: "Ranking", destinations: &[
        at("", "Ranking", ranking::tab),
        at("why", "Why", ranking::tab),
    ] },
    Group { label: "Compare", destinations: &[
        at("compare", "Formulas", || sheet::tab("compare", Follows::Drag, own::none)),
        at("scale", "Scale", || sheet::tab("scale", Follows::Drag, own::none)),
    ] },
    Group { label: "Rules", destinations: &[at("rules", "Rules", rules::tab)] },
    Group { label: "Check", destinations: &[
        at("report", "Report", || sheet::tab("report", Follows::Release, saving::report_form)),
        at("backtest", "Backtest", || sheet::tab("backtest", Follows::Release, own::none)),
        at("tune", "Tune", || sheet::tab("tune", Follows::LiveFormula, own::run_or_cancel)),
        at("carry-over", "Carry-over", || sheet::tab("carry-over", Follows::Release, own::none)),
        at("segments", "Segments", || sheet::tab("segments", Follows::Release, own::none)),
    ] },
];

/// These are reached from the draft's own buttons, and show no board.
const OFF_THE_TABS: &[Destination] = &[
    at("saved", "Saved", || sheet::tab("saved", Follows::Release, own::none)),
    at("ab-test", "A/B test", ab_test::tab),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Destination> {
    TABS.iter().flat_map(|tab| tab.destinations).chain(OFF_THE_TABS)
}

const fn at(segment: &'static str, label: &'static str, view: fn() -> AnyView) -> Destination {
    Destination { segment, label, view }
}

/// `above_tab` goes between the toolbar and the tab, and `first_import` is for an empty store.
pub(crate) fn page(above_tab: fn() -> AnyView, first_import: fn() -> AnyView) -> AnyView {
    let draft = Draft::new();
    provide_context(draft);
    let rule_form = rules::provide_form();
    let ignored =
        |problem: &String| format!("Part of this link was ignored. {}", format::sentence(problem));
    // On a phone the controls are a sheet at the foot of the window.
    let is_open = RwSignal::new(false);
    let path = use_address().path;
    let shows_board = Memo::new(move |_| TABS.iter().any(|tab| tab.holds(&path.read())));
    view! {
        <div class="lab" class:adjusting=is_open>
            <h1 class="visually-hidden">"Lab"</h1>
            <section class="lab-controls" aria-label="Formula">
                {draft.overview.view_or_nothing(move |overview| controls::controls(overview, is_open))}
            </section>
            <div class="lab-views">
                <div class="lab-bar"><Tabs /><search::Search /></div>
                {draft.overview.view_or_nothing(move |overview| toolbar::toolbar(overview, shows_board))}
                {notices(Tone::Error, move || draft.problems.read().iter().map(ignored).collect())}
                {above_tab()}
                <Outlet />
            </div>
            {rule_form}
            {draft.overview.view_or_nothing(move |overview| first_steps(overview, first_import))}
        </div>
    }
    .into_any()
}

#[component]
fn Tabs() -> impl IntoView {
    let (draft, path) = (use_draft(), use_address().path);
    let tab = move |tab: &'static Group| {
        let current = move || tab.holds(&path.read()).then_some("page");
        view! { <a href=move || draft.url.read().at(&tab.path()) aria-current=current>{tab.label}</a> }
    };
    let link = move |to: &'static Destination| {
        let current = move || (to.path() == *path.read()).then_some("page");
        view! { <a href=move || draft.url.read().at(&to.path()) aria-current=current>{to.label}</a> }
    };
    let views = move |tab: &'static Group| {
        view! {
            <nav class="views" aria-label=tab.label hidden=move || !tab.holds(&path.read())>
                {tab.destinations.iter().map(link).collect_view()}
            </nav>
        }
    };
    // The first tab is one view: Why opens beside the ranking.
    view! {
        <nav class="tabs" aria-label="Tabs">{TABS.iter().map(tab).collect_view()}</nav>
        {TABS[1..].iter().filter(|tab| tab.destinations.len() > 1).map(views).collect_view()}
    }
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
