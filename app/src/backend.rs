//! All that the pages need from the server, as one trait made of one trait per area.

use std::sync::Arc;

use leptos::prelude::use_context;

use crate::Failure;

/// Stands for one caller during one request or socket. Each method checks that caller's role.
pub trait Backend:
    Send
    + Sync
    + crate::answers::AnswersBackend
    + crate::experiments::ExperimentsBackend
    + crate::import::ImportBackend
    + crate::production::ProductionBackend
    + crate::lab::OverviewBackend
    + crate::live::LiveBackend
    + crate::ranking::RankingBackend
    + crate::shell::ShellBackend
{
}

/// The backend of the current request. Call it before a server function's first `await`.
pub fn backend() -> Result<Arc<dyn Backend>, Failure> {
    use_context().ok_or_else(|| Failure::new("This request did not come through sign-in."))
}
