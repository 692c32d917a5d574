//! A live event as the log keeps it.

use compact_str::CompactString;
use scoring::{Activity, Audience, Hour, ProductKey};
use serde::{Deserialize, Serialize};

use crate::log::{Bucket, Tally};

/// How the id starts that stands in for an erased shopper's.
pub(crate) const ERASED: &str = "erased-";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub product: ProductKey,
    /// When it happened, in milliseconds since 1970.
    pub at: i64,
    pub hour: Hour,
    pub activity: Activity,
    pub audience: Audience,
    /// Empty if unknown.
    pub user: CompactString,
    /// The experiment and arm that an impression or click came from, where the shop named them.
    pub shown: Option<Box<Shown>>,
    /// The hash of the event id.
    pub id: Option<[u8; 16]>,
    pub effect: Effect,
}

/// What the shop left out is empty.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub experiment: CompactString,
    pub arm: CompactString,
}

/// What a log entry does to the totals.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    Counts,
    /// It was already void when it arrived.
    ArrivedVoid,
    /// A copy of an earlier event, which takes that one back.
    Voids,
    /// A copy of an earlier event, which makes that one count after all.
    Restores,
}

impl Event {
    /// Whether a shopper did this, as opposed to it being a correction of the totals.
    pub fn is_original(&self) -> bool {
        matches!(self.effect, Effect::Counts | Effect::ArrivedVoid)
    }

    /// What a repeat of this event has in common with it: its id, type and product. The lines of an
    /// order and its cancel often share the order's id.
    pub(crate) fn identity(&self) -> Option<[u8; 16]> {
        let seed = u64::from(self.product) << 8 | self.activity.kind() as u64;
        Some(xxhash_rust::xxh3::xxh3_128_with_seed(&self.id?, seed).to_be_bytes())
    }

    pub(crate) fn add_to(&self, tally: &mut Tally) {
        match self.effect {
            Effect::Counts | Effect::Restores => {
                tally.record(self.product, self.hour, self.audience, self.activity)
            }
            Effect::Voids => self.activity.totals(|metric, value| {
                tally.builder(Bucket::of_hour(self.hour).of(self.audience)).add(
                    self.product,
                    metric,
                    -value,
                );
            }),
            Effect::ArrivedVoid => {}
        }
    }
}
