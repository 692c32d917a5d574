//! From totals to a board.

mod board;
mod contenders;
mod fold;
mod frame;
mod movement;
mod pipeline;
mod round;
mod segment;

pub use self::{
    board::*, contenders::*, fold::*, frame::*, movement::*, pipeline::*, round::*, segment::*,
};
