//! Segments and A/B experiments, with the HTML of everything on their pages that only shows.

mod grid;
mod segments;

use app::experiments::{
    ExperimentsBackend,
    segments::{WatchGrid, WatchStorage},
};
use axum::Router;

use super::{Site, socket::route};
use crate::context::Context;

/// The area's sockets and plain routes.
pub fn routes() -> Router<Context> {
    route::<WatchGrid, _, _>().merge(route::<WatchStorage, _, _>())
}

impl ExperimentsBackend for Site {}
