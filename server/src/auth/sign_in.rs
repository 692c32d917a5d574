//! Signing in and out. Plain forms, so that they work before any script is served.

use axum::{
    Form, Json, Router,
    extract::{Query, State},
    http::{HeaderMap, Method, StatusCode, header},
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use axum_extra::extract::{
    CookieJar,
    cookie::{Cookie, SameSite},
};
use engine::{Pass, Role};
use serde::Deserialize;

use super::{Access, invitation, origin, page::page};
use crate::problem::Problem;

pub fn routes(access: &Access) -> Router {
    Router::new()
        .route("/sign-in", get(show).post(submit))
        .route("/invitation", get(invitation::show).post(invitation::accept))
        .route("/signed-in", get(is_signed_in))
        .route("/sign-out", post(sign_out))
        .with_state(access.clone())
}

/// Sends the browser to sign in, and then on to `wanted`.
pub(super) fn redirect(wanted: &str) -> Response {
    let query = serde_urlencoded::to_string([("next", wanted)]).unwrap_or_default();
    Redirect::to(&format!("/sign-in?{query}")).into_response()
}

#[derive(Deserialize)]
struct Destination {
    token: Option<String>,
    next: Option<String>,
}

impl Destination {
    fn go(&self) -> Redirect {
        let is_on_this_site = |path: &&str| {
            path.starts_with('/')
                && !path[1..].starts_with(['/', '\\'])
                && path.bytes().all(|byte| byte.is_ascii_graphic())
        };
        Redirect::to(self.next.as_deref().filter(is_on_this_site).unwrap_or("/"))
    }
}

#[derive(Deserialize)]
struct Submitted {
    key: String,
}

async fn show(
    State(access): State<Access>,
    Query(destination): Query<Destination>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let Some(token) = &destination.token else {
        // Signing in once serves every tab that was sent here.
        let may_return = destination.next.is_some()
            && access.admit(&Method::GET, &headers, Role::Viewer).await.is_ok();
        return Ok(if may_return {
            destination.go().into_response()
        } else {
            form(StatusCode::OK, "")
        });
    };
    match access.0.engine.check_pass(Pass::Link, token, true).await? {
        Some(key_hash) => start_session(&access, &key_hash, &destination).await,
        None => Ok(form(
            StatusCode::FORBIDDEN,
            "This link was already used, or has expired. Each start prints a new one.",
        )),
    }
}

async fn submit(
    State(access): State<Access>,
    Query(destination): Query<Destination>,
    headers: HeaderMap,
    Form(submitted): Form<Submitted>,
) -> Result<Response, Problem> {
    if !origin::is_ours(&headers, access.public_origin()) {
        return Ok(form(StatusCode::FORBIDDEN, origin::FOREIGN));
    }
    match access.caller_with_key(&submitted.key).await {
        Some(caller) if caller.role.allows(Role::Viewer) => {
            start_session(&access, &caller.key_hash, &destination).await
        }
        Some(_) => Ok(form(
            StatusCode::FORBIDDEN,
            "This key is for the API. The Lab needs a viewer, editor or admin key.",
        )),
        None => Ok(form(StatusCode::FORBIDDEN, "This key is unknown, or was revoked.")),
    }
}

async fn start_session(
    access: &Access,
    key_hash: &str,
    destination: &Destination,
) -> Result<Response, Problem> {
    Ok((session_cookie(access, key_hash).await?, destination.go()).into_response())
}

pub(super) async fn session_cookie(access: &Access, key_hash: &str) -> Result<CookieJar, Problem> {
    let cookie = Cookie::build((
        access.0.cookie.clone(),
        access.0.engine.issue_pass(Pass::Session, key_hash).await?,
    ))
    .path("/")
    .http_only(true)
    .same_site(SameSite::Lax)
    .secure(access.public_origin().is_some_and(|origin| origin.starts_with("https:")))
    .max_age(Pass::Session.lifetime().unsigned_abs().try_into().unwrap_or_default());
    Ok(CookieJar::new().add(cookie))
}

async fn sign_out(
    State(access): State<Access>,
    headers: HeaderMap,
    jar: CookieJar,
) -> Result<Response, Problem> {
    access.check_origin(&Method::POST, &headers)?;
    if let Some(cookie) = jar.get(&access.0.cookie) {
        access.0.engine.check_pass(Pass::Session, cookie.value(), true).await?;
    }
    Ok((jar.remove(Cookie::build(access.0.cookie.clone()).path("/")), Redirect::to("/sign-in"))
        .into_response())
}

/// A page asks this when it cannot open its socket, since browsers do not tell it why.
async fn is_signed_in(State(access): State<Access>, headers: HeaderMap) -> impl IntoResponse {
    let admitted = access.admit(&Method::GET, &headers, Role::Viewer).await;
    let is_refused = admitted.is_err_and(|problem| problem.status() == StatusCode::UNAUTHORIZED);
    ([(header::CACHE_CONTROL, "no-store")], Json(!is_refused))
}

/// `error` is our own text, never the visitor's.
fn form(status: StatusCode, error: &'static str) -> Response {
    let error = if error.is_empty() {
        String::new()
    } else {
        format!(r#"<p class="error" role="alert">{error}</p>"#)
    };
    let content = format!(
        r#"<form class="sign-in" method="post">
        <h1>Ranking Lab</h1>
        <p>Sign in with your access key, or open an invitation or the link that the server printed when it started.</p>
        {error}
        <label for="key">Access key</label>
        <input id="key" name="key" type="password" autocomplete="current-password" required autofocus />
        <button type="submit">Sign in</button>
      </form>"#
    );
    page(status, "Sign in", &content)
}
