//! Why a product has its rank, and which formula is better.

use crate::routes::Destination;

pub const TABS: &[Destination] = &[];

#[cfg(feature = "ssr")]
pub trait AnswersBackend {}
