//! What shoppers do, who they are, and the totals that each event raises.

mod activity;
mod audience;
mod metric;

pub use self::{activity::*, audience::*, metric::*};
