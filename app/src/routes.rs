//! Every address of the site. The router, the navigation and the server all read these two lists.

use leptos::{prelude::*, tachys::view::iterators::StaticVec};
use leptos_router::{MatchNestedRoutes, NestedRoute, StaticSegment};

/// A view at `/{segment}`. Whatever else it needs to know goes in the query string.
#[derive(Clone, Copy)]
pub struct Destination {
    pub segment: &'static str,
    pub label: &'static str,
    pub view: fn() -> AnyView,
}

/// The views of the draft: tabs beside the controls, which find it through `lab::use_draft`.
#[rustfmt::skip]
pub const TABS: &[Destination] = &[
    Destination { segment: "", label: "Ranking", view: crate::ranking::tab },
];

/// The whole pages that follow the Lab in the top navigation.
#[rustfmt::skip]
pub const PAGES: &[Destination] = &[
];

impl Destination {
    pub fn path(&self) -> String {
        format!("/{}", self.segment)
    }
}

/// The paths at which the server renders a page.
pub fn paths() -> impl Iterator<Item = String> {
    TABS.iter().chain(PAGES).map(Destination::path)
}

pub(crate) fn definitions() -> impl MatchNestedRoutes + Clone + Send + 'static {
    let routes = |list: &[Destination]| {
        let route = |to: &Destination| NestedRoute::new(StaticSegment(to.segment), to.view);
        StaticVec::from(list.iter().map(route).collect::<Vec<_>>())
    };
    (routes(PAGES), NestedRoute::new(StaticSegment(""), crate::lab::page).child(routes(TABS)))
}
