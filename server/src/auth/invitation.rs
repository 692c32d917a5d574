//! Accepting an invitation. Opening its link spends nothing, since chat programs open links too.

use axum::{
    extract::{Query, State},
    http::{HeaderMap, Method, StatusCode},
    response::{IntoResponse, Response},
};
use serde::Deserialize;

use super::{
    Access,
    page::{escaped, page},
    sign_in::session_cookie,
};
use crate::problem::Problem;

#[derive(Deserialize)]
pub struct Link {
    #[serde(default)]
    token: String,
}

pub async fn show(
    State(access): State<Access>,
    Query(link): Query<Link>,
) -> Result<Response, Problem> {
    let Some((invitation, author)) = access.0.engine.invitation(&link.token).await? else {
        return Ok(spent());
    };
    let content = format!(
        r#"<form class="sign-in" method="post">
        <h1>Ranking Lab</h1>
        <p>{} has invited you as <b>{}</b>, with the {} role.</p>
        <button type="submit">Accept the invitation</button>
      </form>"#,
        escaped(&author),
        escaped(&invitation.name),
        invitation.role.name()
    );
    Ok(page(StatusCode::OK, "Invitation", &content))
}

pub async fn accept(
    State(access): State<Access>,
    Query(link): Query<Link>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    access.check_origin(&Method::POST, &headers)?;
    let Some(key) = access.0.engine.accept_invitation(&link.token).await? else {
        return Ok(spent());
    };
    let cookie = session_cookie(&access, &access.0.engine.hash_secret(&key)).await?;
    let content = format!(
        r#"<div class="sign-in">
        <h1>You are signed in</h1>
        <p>Keep this key in your password manager. It signs you in next time, and is not shown again.</p>
        <label for="key">Your access key</label>
        <input id="key" readonly value="{key}" />
        <a class="button primary" href="/">Open the Lab</a>
      </div>"#
    );
    Ok((cookie, page(StatusCode::OK, "Welcome", &content)).into_response())
}

fn spent() -> Response {
    let content = r#"<div class="sign-in">
        <h1>Ranking Lab</h1>
        <p class="error" role="alert">This invitation was already accepted, has expired or was withdrawn. Without a key, ask for a new one.</p>
        <a class="button primary" href="/">Open the Lab</a>
      </div>"#;
    page(StatusCode::FORBIDDEN, "Invitation", content)
}
