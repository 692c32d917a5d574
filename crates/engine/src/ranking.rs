//! Boards from a snapshot, through caches.

mod boards;
mod counts;
mod reading;
mod segments;
mod totals;

pub(crate) use self::boards::*;
pub use self::counts::*;
