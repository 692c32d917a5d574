//! The pages of Ranking Lab, rendered on the server and then hydrated in the browser.
//!
//! This crate knows no engine. A view reads by asking a [`backend::Question`] through [`socket`],
//! and writes by sending a [`backend::Change`] through [`action`]. The server handles each in the
//! file of the same name under `server/src/backend`.
//!
//! A module imports only from those before it in this list: `failure`, `backend`, `ui`, `address`,
//! `socket`, `action`, `prelude`, `lab`, `pages`, `routes`, `shell`.
//!
//! Components end in `.into_any()`, which keeps their types shallow and builds short.

#![recursion_limit = "256"]

pub mod action;
mod address;
pub mod backend;
mod failure;
pub mod lab;
pub mod pages;
mod prelude;
pub mod routes;
pub mod shell;
pub mod socket;
pub mod ui;

pub use failure::Failure;
