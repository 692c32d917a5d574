//! Serves the site: its pages, their socket, their changes and their assets.

mod assets;
mod demo_shop;
mod socket;
#[cfg(not(feature = "embed"))]
mod style;

use std::sync::LazyLock;

use app::{action::MakeChange, socket::Watch};
pub use assets::assets;
use axum::{
    Extension, Router,
    body::to_bytes,
    extract::Request,
    http::{HeaderValue, StatusCode, header},
    middleware::{Next, from_fn},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use engine::Role;
use leptos::{
    config::LeptosOptions, nonce::use_nonce, prelude::expect_context, server_fn::ServerFn,
};
use leptos_axum::ResponseOptions;
use tokio_util::task::{AbortOnDropHandle, LocalPoolHandle};
use tower_http::{
    compression::CompressionLayer, limit::RequestBodyLimitLayer, set_header::SetResponseHeaderLayer,
};

use crate::{
    auth::Caller,
    backend::{self, Site},
    context::Context,
    problem::Problem,
};

/// The largest body that a server function takes. Uploads need a route of their own.
const MAX_CALL_BYTES: usize = 1 << 20;

/// A page is drawn wholly on one of these threads. Its views share signals and memos, and Leptos
/// panics when one thread reads what another is writing. It also keeps drawing off the API's threads.
static RENDERERS: LazyLock<LocalPoolHandle> = LazyLock::new(|| {
    LocalPoolHandle::new(std::thread::available_parallelism().map_or(1, usize::from).min(4))
});

/// Pages and server functions. The caller of each request must be in its extensions.
pub fn pages(context: Context) -> Router {
    // Leptos spawns through a global executor, which an earlier router may have set.
    _ = any_spawner::Executor::init_tokio();
    let calls = post(call).layer(RequestBodyLimitLayer::new(MAX_CALL_BYTES));
    let header =
        |name, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
    // Compressed sizes can betray a secret that a page repeats. These pages hold no secret key or lasting
    // token, and the session cookie is not sent with what another site's page fetches.
    let compressed = get(page).layer(CompressionLayer::new());
    app::routes::paths()
        .fold(backend::routes(), |router, path| router.route(&path, compressed.clone()))
        .route("/demo-shop", get(demo_shop::page))
        .route(Watch::PATH, get(socket::open))
        .route(MakeChange::PATH, calls)
        .fallback(not_found)
        .layer(from_fn(keep_changes_for_editors))
        .layer(header(header::CACHE_CONTROL, "no-store"))
        .layer(header(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .with_state(context)
}

/// Viewers may only read, so a route that forgets its role is still safe.
async fn keep_changes_for_editors(
    Extension(caller): Extension<Caller>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if !request.method().is_safe() {
        caller.require(Role::Editor)?;
    }
    Ok(next.run(request).await)
}

/// The router of the pages has a view for a path that it does not know.
async fn not_found(site: Site, request: Request) -> impl IntoResponse {
    (StatusCode::NOT_FOUND, page(site, request).await)
}

async fn page(site: Site, request: Request) -> Response {
    let provide = move || {
        backend::provide(site.clone());
        expect_context::<ResponseOptions>()
            .insert_header(header::CONTENT_SECURITY_POLICY, policy());
    };
    // The whole page in one piece, so that it reads without any script.
    let render =
        leptos_axum::render_app_async_with_context(provide, || app::shell::document(options()));
    let whole = async move || {
        let (head, body) = render(request).await.into_parts();
        to_bytes(body, usize::MAX).await.map(|body| Response::from_parts(head, body.into()))
    };
    match AbortOnDropHandle::new(RENDERERS.spawn_pinned(whole)).await {
        Ok(Ok(page)) => page,
        _ => Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "This page could not be drawn.")
            .into_response(),
    }
}

async fn call(site: Site, request: Request) -> Response {
    let provide = move || backend::provide(site.clone());
    leptos_axum::handle_server_fns_with_context(provide, request).await.into_response()
}

fn options() -> LeptosOptions {
    LeptosOptions::builder().output_name("ranking_lab").build()
}

/// Inline styles size the score bars. Product images come from wherever the shop keeps them.
fn policy() -> HeaderValue {
    let nonce = use_nonce().expect("Leptos gives each page a nonce");
    // `cargo leptos watch` announces reloads on a port of its own.
    let reloads = if cfg!(feature = "embed") { "" } else { " ws:" };
    let policy = format!(
        "default-src 'none'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; \
         style-src 'self' 'unsafe-inline'; img-src 'self' data: https: http:; \
         connect-src 'self'{reloads}; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    HeaderValue::try_from(policy).expect("a nonce is base64")
}
