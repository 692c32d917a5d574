//! The JSON API: one module a resource, each route behind its role.

mod extract;
mod previews;
mod problem;

use axum::{Router, http::StatusCode, middleware::from_fn_with_state, routing::any};
use engine::Role;
use utoipa_axum::{router::OpenApiRouter, routes};

pub use self::problem::Problem;
use crate::{access::guard, context::Context};

pub fn router(context: &Context) -> Router {
    let needing = |role: Role, routes: OpenApiRouter<Context>| {
        routes.route_layer(from_fn_with_state((context.access.clone(), role), guard))
    };
    let (router, _) = OpenApiRouter::new()
        .merge(needing(Role::Viewer, OpenApiRouter::new().routes(routes!(previews::create))))
        .split_for_parts();
    router
        .route(
            "/api/{*rest}",
            any(async || Problem::new(StatusCode::NOT_FOUND, "There is no such route.")),
        )
        .with_state(context.clone())
}
