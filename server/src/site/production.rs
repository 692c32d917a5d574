//! What the storefront serves: publishing, its history, live traffic and incidents.

use app::production::ProductionBackend;
use axum::Router;

use super::Site;
use crate::context::Context;

/// The area's sockets and plain routes.
pub fn routes() -> Router<Context> {
    Router::new()
}

impl ProductionBackend for Site {}
