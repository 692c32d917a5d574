//! Boards from a snapshot, through caches.

mod boards;
mod counts;
mod segments;
mod totals;

pub(crate) use self::segments::*;
pub use self::{boards::*, counts::*};
