//! The frame of the pages that come before a session, which need no script.

use axum::{
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
};

/// `content` is HTML. `status` is never 401, which would make a browser forget the password of a
/// proxy in front.
pub fn page(status: StatusCode, title: &'static str, content: &str) -> Response {
    let policy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'";
    let headers = [(header::CONTENT_SECURITY_POLICY, policy), (header::CACHE_CONTROL, "no-store")];
    let html = include_str!("page.html").replace("<!-- title -->", title);
    (status, headers, Html(html.replace("<!-- content -->", content))).into_response()
}

/// Text that is safe between tags.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
