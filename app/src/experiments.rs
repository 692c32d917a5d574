//! Segments and A/B experiments.
//!
//! Only their controls run in the browser. Tables, charts and verdicts arrive as HTML that the
//! server rendered with Leptos, which escapes users' text, so none of their code is in the WASM.

#[path = "lab/segment_picker.rs"]
pub mod picker;
#[path = "pages/experiments.rs"]
pub mod results;
#[path = "lab/segments.rs"]
pub mod segments;
#[path = "lab/ab_test.rs"]
mod start;

use scoring::experiment::Goal;

use crate::routes::Destination;

pub const TABS: &[Destination] = &[
    Destination { segment: "segments", label: "Segments", view: segments::tab },
    Destination { segment: "ab-test", label: "A/B test", view: start::tab },
];
pub const PAGES: &[Destination] =
    &[Destination { segment: "experiments", label: "Experiments", view: results::page }];

#[cfg(feature = "ssr")]
pub trait ExperimentsBackend: segments::SegmentsBackend + results::ResultsBackend {}

pub fn goal_label(goal: Goal) -> &'static str {
    ["Click-through", "Conversion", "Revenue per user"][goal as usize]
}
