//! Every address of the site, for the router and for the server.

use leptos::tachys::view::iterators::StaticVec;
use leptos_router::{MatchNestedRoutes, NestedRoute, StaticSegment};

use crate::{
    address::Destination,
    lab::{self, TABS},
    pages::{PAGES, import},
};

/// The paths at which the server renders a page.
pub fn paths() -> impl Iterator<Item = String> {
    TABS.iter().chain(PAGES).map(Destination::path)
}

pub(crate) fn definitions() -> impl MatchNestedRoutes + Clone + Send + 'static {
    let routes = |list: &[Destination]| {
        let route = |to: &Destination| NestedRoute::new(StaticSegment(to.segment), to.view);
        StaticVec::from(list.iter().map(route).collect::<Vec<_>>())
    };
    let lab = || lab::page(import::debrief, import::drop_zone);
    (routes(PAGES), NestedRoute::new(StaticSegment(""), lab).child(routes(TABS)))
}
