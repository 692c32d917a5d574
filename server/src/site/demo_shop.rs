//! Serves the demo's storefront.

use axum::{
    extract::State,
    http::{StatusCode, header},
    response::{Html, IntoResponse},
};

use crate::{context::Context, problem::Problem};

pub async fn page(State(context): State<Context>) -> Result<impl IntoResponse, Problem> {
    let nonce = engine::random_token();
    let page = context.demo.then(|| demo::storefront_page(&context.engine, &nonce)).flatten();
    let missing = "This page needs `serve --demo`, and the key that each start of it makes.";
    let page = page.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, missing))?;
    let policy = format!(
        "default-src 'none'; script-src 'self' 'nonce-{nonce}'; style-src 'unsafe-inline'; \
         img-src 'self' data:; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    Ok(([(header::CONTENT_SECURITY_POLICY, policy)], Html(page)))
}
