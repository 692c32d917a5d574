//! What shoppers do, who they are, and the totals that each event raises.

mod activity;
mod audience;
mod by_signal;
mod event_type;
mod metric;
mod money;
mod signal;

pub use self::{
    activity::*, audience::*, by_signal::*, event_type::*, metric::*, money::*, signal::*,
};
