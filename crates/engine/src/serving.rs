//! Answers from Redis and the store together: rankings, previews, segments and health.

mod cursor;
mod fill;
mod forecast;
mod grid;
mod health;
mod pages;
mod places;
mod plans;
mod previews;
mod rankings;
mod segments;

pub use self::{
    cursor::*, forecast::*, grid::*, health::*, pages::*, places::*, previews::*, rankings::*,
    segments::*,
};
