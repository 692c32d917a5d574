//! Why a product has its rank, and which formula is better.

use app::answers::AnswersBackend;
use axum::Router;

use super::Site;
use crate::context::Context;

/// The area's sockets and plain routes.
pub fn routes() -> Router<Context> {
    Router::new()
}

impl AnswersBackend for Site {}
