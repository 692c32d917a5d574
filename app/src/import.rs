//! Importing a shop's files.

use crate::routes::Destination;

pub const PAGES: &[Destination] = &[];

#[cfg(feature = "ssr")]
pub trait ImportBackend {}
