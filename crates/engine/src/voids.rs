//! Voiding: live events of a user or a product in a time range stop counting, reversibly.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Void {
    pub id: i64,
    pub from: Timestamp,
}
