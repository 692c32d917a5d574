//! Errors as RFC 9457 problem JSON. Internals are logged and never returned.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use engine::Error;
use serde::Serialize;

#[derive(Debug, Clone, Serialize, utoipa::ToSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// What is wrong, in words.
    detail: String,
    /// The parameter or JSON path that is wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl ToString) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self {
            r#type: "about:blank",
            title,
            status: status.as_u16(),
            detail: detail.to_string(),
            field: None,
        }
    }

    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match &error {
            Error::Invalid { field, .. } => {
                Self { field: Some(field.clone()), ..Self::new(StatusCode::BAD_REQUEST, &error) }
            }
            Error::NotFound(_) => Self::new(StatusCode::NOT_FOUND, error),
            Error::Conflict(_) => Self::new(StatusCode::CONFLICT, error),
            Error::Busy(_) => Self::new(StatusCode::TOO_MANY_REQUESTS, error),
            Error::Store(_) => {
                tracing::warn!(%error, "a request failed");
                Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "The store is not answering, or takes no writes; try again in a moment.",
                )
            }
            Error::Damaged(_) => {
                tracing::error!(%error, "a request failed");
                Self::new(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "Stored data cannot be read; the server's log says more.",
                )
            }
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = self.status();
        let mut response =
            (status, [(header::CONTENT_TYPE, "application/problem+json")], Json(self))
                .into_response();
        let (name, value) = match status {
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                (header::RETRY_AFTER, "1")
            }
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}
