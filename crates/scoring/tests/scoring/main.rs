//! The rules of `docs/scoring.md`, as examples and as seeded properties.

mod examples;
mod experiments;
mod properties;
mod rising;
mod rules;
mod shop;
