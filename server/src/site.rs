//! The pages, their server functions and their assets.

use axum::Router;

use crate::context::Context;

pub fn pages(_context: Context) -> Router {
    Router::new().route("/", axum::routing::get("Ranking Lab"))
}

pub fn assets() -> Router {
    Router::new()
}
