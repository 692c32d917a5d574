//! Segments and A/B experiments.

use app::experiments::ExperimentsBackend;
use axum::Router;

use super::Site;
use crate::context::Context;

/// The area's sockets and plain routes.
pub fn routes() -> Router<Context> {
    Router::new()
}

impl ExperimentsBackend for Site {}
