//! What the tabs that explain a draft and judge it have in common.
//!
//! They are for reading, so the server draws them, charts included, and the browser only shows
//! the resulting [`Sheet`]. That keeps their mathematics and their views out of the WASM.

pub(super) mod controls;
#[cfg(feature = "ssr")]
mod drawing;
#[cfg(feature = "ssr")]
pub(crate) mod parts;
pub mod saving;
mod tab;

#[cfg(feature = "ssr")]
pub use drawing::{Product, Reader, empty, nothing_scores, notice, render};
pub(super) use tab::{Follows, tab};

use crate::{backend::Json, prelude::*};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SheetQuestion {
    pub tab: String,
    /// The Lab's state, as [`super::LabUrl::parse`] reads it.
    pub query: String,
}
question!("sheet", SheetQuestion => Sheet);

/// One state of a tab. A slow answer comes as several, each more complete.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sheet {
    pub choices: Vec<Choice>,
    /// HTML, in pieces, so that a piece that did not change is left alone.
    pub sections: Vec<String>,
    /// What the sections were drawn from, if they can be saved.
    pub facts: Option<Json>,
    /// Whether a more complete sheet will follow.
    pub is_partial: bool,
    /// The shop's time when its data were read.
    pub as_of: String,
}

/// A parameter of the address that the reader can set.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub parameter: String,
    pub label: String,
    /// Values with their labels.
    pub options: Vec<(String, String)>,
    pub usual: String,
}
