//! Every address of the site, for the router and for the server.

use leptos::tachys::view::iterators::StaticVec;
use leptos_router::{MatchNestedRoutes, NestedRoute, StaticSegment};

use crate::{
    address::Destination,
    lab,
    pages::{self, import},
};

/// The paths at which the server renders a page.
pub fn paths() -> impl Iterator<Item = String> {
    lab::all().chain(pages::all()).map(Destination::path)
}

pub(crate) fn definitions() -> impl MatchNestedRoutes + Clone + Send + 'static {
    let routes = |list: Vec<&Destination>| {
        let route = |to: &Destination| NestedRoute::new(StaticSegment(to.segment), to.view);
        StaticVec::from(list.into_iter().map(route).collect::<Vec<_>>())
    };
    let lab = || lab::page(import::debrief, import::drop_zone);
    let lab = NestedRoute::new(StaticSegment(""), lab).child(routes(lab::all().collect()));
    (routes(pages::all().collect()), lab)
}
