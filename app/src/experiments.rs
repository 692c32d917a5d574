//! Segments and A/B experiments.

use crate::routes::Destination;

pub const TABS: &[Destination] = &[];
pub const PAGES: &[Destination] = &[];

#[cfg(feature = "ssr")]
pub trait ExperimentsBackend {}
