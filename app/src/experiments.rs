//! Segments and A/B experiments.
//!
//! Only their controls run in the browser. Tables, charts and verdicts arrive as HTML that the
//! server rendered with Leptos, which escapes users' text, so none of their code is in the WASM.

pub mod picker;
pub mod segments;

use crate::routes::Destination;

pub const TABS: &[Destination] =
    &[Destination { segment: "segments", label: "Segments", view: segments::tab }];
pub const PAGES: &[Destination] = &[];

#[cfg(feature = "ssr")]
pub trait ExperimentsBackend: segments::SegmentsBackend {}
