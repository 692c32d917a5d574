//! The JSON API: one module a resource, each route behind its role.

mod board;
mod boards;
mod events;
mod experiments;
mod extract;
mod formulas;
mod incidents;
mod operations;
mod previews;
mod products;
mod public;
mod rankings;
mod rerank;
mod results;
mod segment_events;
mod segments;
mod shop;
mod suspects;
mod track;

use axum::{
    Json, Router,
    http::StatusCode,
    middleware::{from_fn, from_fn_with_state},
    routing::{any, get},
};
use engine::Role;
use utoipa::openapi::{
    self, ContentBuilder, Ref, ResponseBuilder,
    security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
};
use utoipa_axum::{
    router::{OpenApiRouter, UtoipaMethodRouter},
    routes,
};

pub use self::extract::BODY_STALL;
use crate::{
    auth::guard,
    context::{Context, Duty},
    problem::Problem,
};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Ranking Lab",
        description = "Each operation's tags are the roles, one of which its key needs."
    ),
    components(schemas(Problem))
)]
struct Description;

pub fn router(context: &Context) -> Router {
    let mut api = OpenApiRouter::with_openapi(<Description as utoipa::OpenApi>::openapi());
    for (duty, role, routes) in [
        (Duty::Api, Role::Read, routes!(rankings::place)),
        (Duty::Api, Role::Read, routes!(rankings::places, rankings::many_places)),
        (Duty::Ingest, Role::Ingest, routes!(events::post)),
        (Duty::Ingest, Role::Ingest, routes!(products::put)),
        (Duty::Lab, Role::Viewer, routes!(previews::create)),
        (Duty::Lab, Role::Viewer, routes!(formulas::list)),
        (Duty::Lab, Role::Editor, routes!(formulas::publish, formulas::remove)),
        (Duty::Lab, Role::Viewer, routes!(incidents::hidden)),
        (Duty::Lab, Role::Editor, routes!(incidents::hide, incidents::show)),
        (Duty::Lab, Role::Viewer, routes!(incidents::voids)),
        (Duty::Lab, Role::Editor, routes!(incidents::void)),
        (Duty::Lab, Role::Editor, routes!(incidents::erase)),
        (Duty::Lab, Role::Editor, routes!(incidents::reverse)),
        (Duty::Lab, Role::Editor, routes!(incidents::end)),
        (Duty::Lab, Role::Viewer, routes!(experiments::list)),
        (Duty::Lab, Role::Viewer, routes!(experiments::show)),
        (Duty::Lab, Role::Editor, routes!(experiments::start)),
        (Duty::Lab, Role::Editor, routes!(experiments::stop)),
        (Duty::Lab, Role::Editor, routes!(experiments::publish)),
        (Duty::Lab, Role::Viewer, routes!(boards::show)),
        (Duty::Lab, Role::Editor, routes!(boards::choose)),
        (Duty::Lab, Role::Viewer, routes!(segments::show)),
        (Duty::Lab, Role::Editor, routes!(segments::choose)),
        (Duty::Lab, Role::Viewer, routes!(shop::show)),
        (Duty::Lab, Role::Editor, routes!(shop::change)),
        (Duty::Lab, Role::Viewer, routes!(suspects::list)),
        (Duty::Lab, Role::Viewer, routes!(results::list)),
        (Duty::All, Role::Viewer, routes!(operations::status)),
        (Duty::All, Role::Read, routes!(operations::metrics)),
    ] {
        if context.has(duty) {
            api = api.merge(guarded(context, role, routes));
        }
    }
    if context.has(Duty::Ingest) {
        let segment = guarded(context, Role::Ingest, routes!(segment_events::post));
        api = api.merge(segment.route_layer(from_fn(segment_events::find_key)));
    }
    let (public, public_description) = public_routes(context).split_for_parts();
    let public = public
        .method_not_allowed_fallback(wrong_method)
        .layer(public::cors(context.access.clone()));
    let (router, mut description) =
        api.routes(routes!(operations::live)).routes(routes!(operations::ready)).split_for_parts();
    description.merge(public_description);
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("key", bearer);
    description.info.license = None;
    let description = get(Json(description))
        .route_layer(from_fn_with_state((context.access.clone(), Role::Read), guard));
    router
        .merge(public)
        .route("/api/openapi.json", description)
        .route(
            "/api/{*rest}",
            any(async || Problem::new(StatusCode::NOT_FOUND, "This instance has no such route.")),
        )
        .method_not_allowed_fallback(wrong_method)
        .with_state(context.clone())
}

/// Those that a storefront key may call too, from a shop's pages.
fn public_routes(context: &Context) -> OpenApiRouter<Context> {
    let mut api = OpenApiRouter::new();
    for (duty, role, routes) in [
        (Duty::Api, Role::Read, routes!(rankings::page)),
        (Duty::Api, Role::Read, routes!(rerank::rerank)),
        (Duty::Ingest, Role::Storefront, routes!(track::post)),
    ] {
        if context.has(duty) {
            let guard = from_fn_with_state((context.clone(), role), public::guard);
            let mut guarded = OpenApiRouter::new().routes(routes).route_layer(guard);
            describe_access(guarded.get_openapi_mut(), &[role, Role::Storefront]);
            api = api.merge(guarded);
        }
    }
    api
}

fn guarded(
    context: &Context,
    role: Role,
    routes: UtoipaMethodRouter<Context>,
) -> OpenApiRouter<Context> {
    let guard = from_fn_with_state((context.access.clone(), role), guard);
    let mut guarded = OpenApiRouter::new().routes(routes).route_layer(guard);
    describe_access(guarded.get_openapi_mut(), &[role]);
    guarded
}

async fn wrong_method() -> Problem {
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, "This route takes another method.")
}

/// Writes into the description what the guard enforces, and the form of every error.
fn describe_access(description: &mut openapi::OpenApi, roles: &[Role]) {
    let mut tags: Vec<String> = roles.iter().map(|role| role.name().to_owned()).collect();
    tags.dedup();
    let problem = ContentBuilder::new().schema(Some(Ref::from_schema_name("Problem"))).build();
    let error = ResponseBuilder::new()
        .description("An error")
        .content("application/problem+json", problem)
        .build();
    for path in description.paths.paths.values_mut() {
        for operation in
            [&mut path.get, &mut path.put, &mut path.post, &mut path.delete].into_iter().flatten()
        {
            operation.tags = Some(tags.clone());
            operation.security = Some(vec![SecurityRequirement::new("key", [""; 0])]);
            operation.responses.responses.insert("default".to_owned(), error.clone().into());
        }
    }
}
