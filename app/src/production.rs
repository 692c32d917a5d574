//! What the storefront serves: publishing, its history, live traffic and incidents.

use crate::routes::Destination;

pub const PAGES: &[Destination] = &[];

#[cfg(feature = "ssr")]
pub trait ProductionBackend {}

/// The publish button, under the draft's status.
pub fn publish_button() -> leptos::prelude::AnyView {
    leptos::prelude::IntoAny::into_any(())
}
