//! The binary as its users run it: real processes, real sockets and a real Redis.

mod access;
mod alerts;
mod app;
mod commands;
mod connections;
mod crashes;
mod experiments;
mod machines;
mod moving;
mod rankings;
mod real_orders;
#[path = "../../../crates/engine/tests/engine/reference.rs"]
mod reference;
mod refusals;
mod results;
mod segment;
mod shelves;
mod storefront;
mod stores;
mod structure;
