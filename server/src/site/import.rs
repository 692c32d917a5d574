//! Importing a shop's files.

use app::import::ImportBackend;
use axum::Router;

use super::Site;
use crate::context::Context;

/// The area's sockets and plain routes.
pub fn routes() -> Router<Context> {
    Router::new()
}

impl ImportBackend for Site {}
