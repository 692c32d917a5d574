//! What a ranking means. Every surface gets its numbers here; `docs/scoring.md` states the rules.
//!
//! This crate does no I/O, reads no clock and starts no thread, so it also builds for the browser.
//! Data flows one way: [`Activity`] → [`Block`] (integer totals of a day or an hour) → [`Frame`]
//! (a window of blocks, folded) → [`Board`], which only a [`Pipeline`] makes.

pub mod analysis;
pub mod experiment;
mod formula;
mod names;
mod products;
mod rank;
mod signals;
mod time;
mod totals;

pub use self::{formula::*, names::*, products::*, rank::*, signals::*, time::*, totals::*};
