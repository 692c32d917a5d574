//! Serves `/shelf.js`, which needs no key.

use axum::{Router, http::header, routing::get};
use tower_http::compression::CompressionLayer;

pub fn script() -> Router {
    let headers = [
        (header::CONTENT_TYPE, "text/javascript; charset=utf-8"),
        (header::CACHE_CONTROL, "public, max-age=3600, stale-if-error=604800"),
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    let script = get((headers, include_str!("shelf.js")));
    Router::new().route("/shelf.js", script.layer(CompressionLayer::new()))
}
