//! From totals to a board.

mod arrange;
mod board;
mod contenders;
mod explain;
mod fold;
mod frame;
mod movement;
mod netting;
mod order;
mod pipeline;
mod plans;
mod rise;
mod round;
mod rulebook;
mod segment;
mod sieve;
mod sorted;
mod ties;
mod tops;
mod window;

pub use self::{
    board::*,
    contenders::*,
    explain::*,
    fold::*,
    frame::*,
    movement::*,
    order::Entry,
    pipeline::*,
    plans::*,
    rise::*,
    round::*,
    rulebook::*,
    segment::*,
    sieve::{PriceBand, price_code},
    sorted::Sorted,
    tops::*,
    window::*,
};
