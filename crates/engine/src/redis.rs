//! Keeps copies of the boards in Redis. Redis never holds anything else.

mod audit;
mod client;
mod connect;
mod faults;
mod flood;
mod index;
mod layout;
pub(crate) mod mirror;
mod private;
pub(crate) mod projector;
pub(crate) mod schedule;
pub(crate) mod segment_mirror;
mod segment_projector;
mod written;

pub use self::{client::*, layout::*, private::*};
