//! Backtests, tuning and the Lab's answers, through the real binary.

#[path = "../product/app.rs"]
mod app;
mod commands;
mod files;
