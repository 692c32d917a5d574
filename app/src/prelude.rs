//! What every tab and page is written with.

pub use std::sync::Arc;

pub use leptos::prelude::*;
pub use scoring::BySignal;
pub use serde::{Deserialize, Serialize};

pub(crate) use crate::{
    Failure,
    action::{Action, Actions, use_actions},
    address::use_address,
    backend::{change, question, use_session},
    socket::{Latest, Live, use_latest, use_live},
    ui::*,
};
