//! The pages of Ranking Lab, rendered on the server and then hydrated in the browser.
//!
//! This crate knows no engine. Each area is one module with its views, the types that cross the
//! wire, thin server functions and a backend trait, which `server/src/site/` implements. A new area
//! adds its views to [`routes`], its trait to `backend::Backend`, and a file to `style/`.
//!
//! A plain server function takes the prefix `/fn/view` if it changes nothing, and otherwise
//! `/fn/edit`, which the router keeps for editors. A streaming one only reads.
//!
//! Components end in `.into_any()`, which keeps their types shallow and builds short.

#![recursion_limit = "256"]

#[path = "lab/sheet.rs"]
pub mod answers;
#[cfg(feature = "ssr")]
pub mod backend;
pub mod experiments;
mod failure;
#[path = "pages/import.rs"]
pub mod import;
pub mod lab;
#[path = "socket.rs"]
pub mod live;
#[path = "pages.rs"]
pub mod production;
#[path = "lab/ranking.rs"]
pub mod ranking;
pub mod routes;
pub mod shell;
pub mod ui;

pub use failure::Failure;
