//! Segments and A/B experiments, with the HTML of everything on their pages that only shows.

mod chart;
mod grid;
mod report;
#[path = "../backend/lab/segments.rs"]
mod segments;
mod verdict;

use app::experiments::{
    ExperimentsBackend,
    results::WatchReport,
    segments::{WatchGrid, WatchStorage},
};
use axum::Router;

use super::{Site, socket::route};
use crate::context::Context;

/// The area's sockets and plain routes.
pub fn routes() -> Router<Context> {
    route::<WatchGrid, _, _>()
        .merge(route::<WatchStorage, _, _>())
        .merge(route::<WatchReport, _, _>())
}

impl ExperimentsBackend for Site {}
