//! Boards from a snapshot, through caches.

mod boards;
mod counts;
mod reading;
mod segments;
mod sorting;
mod totals;

pub use self::counts::*;
pub(crate) use self::{boards::*, reading::Queues};
