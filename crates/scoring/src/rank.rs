//! From totals to a board.

mod board;
mod contenders;
mod fold;
mod frame;
mod movement;
mod netting;
mod pipeline;
mod round;
mod segment;
mod window;

pub use self::{
    board::*, contenders::*, fold::*, frame::*, movement::*, pipeline::*, round::*, segment::*,
    window::*,
};
