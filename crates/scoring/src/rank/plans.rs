//! Which boards are kept in Redis.

use serde::{Deserialize, Serialize};

use crate::{signals::Audience, time::Period};

/// The boards that one ranking, and each arm of its experiment, keeps in Redis.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct BoardPlan {
    pub periods: Vec<Period>,
    /// The most products on each sorted set, from 10 to 10,000; null for all.
    pub depth: Option<u16>,
}

impl Default for BoardPlan {
    fn default() -> Self {
        Self { periods: Period::ALL.to_vec(), depth: None }
    }
}

impl BoardPlan {
    pub const DEPTHS: std::ops::RangeInclusive<u16> = 10..=10_000;
}

/// The dimensions and periods whose boards are kept in Redis. Any other segment is computed on request.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SegmentPlan {
    pub category: bool,
    pub gender: bool,
    pub age: bool,
    pub periods: Vec<Period>,
    /// The most products on a segment's sorted set, from 10 to 1,000.
    pub depth: u16,
}

impl Default for SegmentPlan {
    fn default() -> Self {
        Self { category: true, gender: true, age: true, periods: vec![Period::Day], depth: 100 }
    }
}

impl SegmentPlan {
    pub const DEPTHS: std::ops::RangeInclusive<u16> = 10..=1000;

    pub fn includes(&self, audience: Audience) -> bool {
        (self.gender || audience.gender.is_none()) && (self.age || audience.age.is_none())
    }
}
