//! Every address of the site. The router, the navigation and the server all read these two lists.

use leptos::{prelude::*, tachys::view::iterators::StaticVec};
use leptos_router::{MatchNestedRoutes, NestedRoute, StaticSegment};

use crate::{answers, experiments, import, production, ranking};

/// A view at `/{segment}`. Whatever else it needs to know goes in the query string.
#[derive(Clone, Copy)]
pub struct Destination {
    pub segment: &'static str,
    pub label: &'static str,
    pub view: fn() -> AnyView,
}

/// The views of the draft: tabs beside the controls, which find it through `lab::use_draft`.
pub fn tabs() -> impl Iterator<Item = &'static Destination> {
    const RANKING: &[Destination] =
        &[Destination { segment: "", label: "Ranking", view: ranking::tab }];
    [RANKING, answers::TABS, experiments::TABS].into_iter().flatten()
}

/// The whole pages that follow the Lab in the top navigation.
pub fn pages() -> impl Iterator<Item = &'static Destination> {
    [production::PAGES, experiments::PAGES, import::PAGES].into_iter().flatten()
}

impl Destination {
    pub fn path(&self) -> String {
        format!("/{}", self.segment)
    }
}

/// The paths at which the server renders a page.
pub fn paths() -> impl Iterator<Item = String> {
    tabs().chain(pages()).map(Destination::path)
}

pub(crate) fn definitions() -> impl MatchNestedRoutes + Clone + Send + 'static {
    let routes = |list: &mut dyn Iterator<Item = &Destination>| {
        let route = |to: &Destination| NestedRoute::new(StaticSegment(to.segment), to.view);
        StaticVec::from(list.map(route).collect::<Vec<_>>())
    };
    (
        routes(&mut pages()),
        NestedRoute::new(StaticSegment(""), crate::lab::page).child(routes(&mut tabs())),
    )
}
