//! Answers from Redis and the store together: rankings, previews, segments and health.

mod forecast;
mod grid;
mod health;
mod previews;
mod rankings;
mod segments;

pub use self::{forecast::*, grid::*, health::*, previews::*, rankings::*, segments::*};
