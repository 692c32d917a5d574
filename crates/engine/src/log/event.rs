//! A live event as the log keeps it.

use compact_str::CompactString;
use scoring::{Activity, Audience, Hour, Metric, ProductKey};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128_with_seed};

use crate::log::{Bucket, Repeat, Tally, WHOLE_ORDER};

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
    /// The ranking, experiment and arm that an impression or click came from, where the shop named them.
    pub shown: Option<Box<Shown>>,
    /// The hash of the event id.
    pub id: Option<[u8; 16]>,
    pub effect: Effect,
    /// `None` unless it is compared with its shopper's other events.
    pub repeat: Option<Repeat>,
    pub order: Option<Box<OrderLink>>,
}

/// What an order line or a cancel says of its order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct OrderLink {
    /// An [`id_hash`](crate::id_hash).
    pub id: u64,
    /// When a cancel's order was placed.
    pub placed: Option<(i64, Hour)>,
    /// Whether this is a copy of a cancel, at the time and in the audience of its order.
    pub is_booking: bool,
}

/// What the shop left out is empty.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub experiment: CompactString,
    pub arm: CompactString,
    pub ranking: CompactString,
}

/// What a log entry does to the totals.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    Counts,
    /// It was already void when it arrived.
    ArrivedVoid,
    /// A copy of an earlier event, which takes that one back.
    Voids,
    /// A copy of an earlier event, which makes that one count after all, or at another time.
    Restores,
}

impl Event {
    /// Whether a shopper did this, as opposed to it being a correction of the totals.
    pub fn is_original(&self) -> bool {
        matches!(self.effect, Effect::Counts | Effect::ArrivedVoid)
    }

    /// 1 if this entry makes the event count, -1 if it takes it back, and 0 if neither.
    pub fn sign(&self) -> i64 {
        match self.effect {
            Effect::Counts | Effect::Restores => 1,
            Effect::Voids => -1,
            Effect::ArrivedVoid => 0,
        }
    }

    pub fn bucket(&self) -> Bucket {
        Bucket::of_hour(self.hour).of(self.audience)
    }

    pub fn link(&self) -> OrderLink {
        self.order.as_deref().copied().unwrap_or_default()
    }

    fn product_and_type(&self) -> u64 {
        xxh3_64_with_seed(self.activity.kind().name().as_bytes(), self.product.into())
    }

    /// What a duplicate of this event has in common with it: its id, type and product. The lines of
    /// an order and its cancel often share the order's id.
    pub(crate) fn identity(&self) -> Option<[u8; 16]> {
        Some(xxh3_128_with_seed(&self.id?, self.product_and_type()).to_be_bytes())
    }

    /// What a repeat has in common with it, apart from the day: its shopper, type and product.
    pub(crate) fn likeness(&self) -> u64 {
        xxh3_64_with_seed(self.user.as_bytes(), self.product_and_type())
    }

    pub(crate) fn add_to(&self, tally: &mut Tally) {
        let (product, sign, kind) = (self.product, self.sign(), self.activity.kind());
        if sign == 0 || product == WHOLE_ORDER || kind.signal().is_none() {
            return;
        }
        let builder = tally.builder(self.bucket());
        self.activity.totals(|metric, value| builder.add(product, metric, sign * value));
        if self.link().is_booking {
            builder.add(product, Metric::TRACED_CANCELS, sign);
        }
        if let Some(repeat) = self.repeat {
            tally.record_shopper(product, self.bucket(), kind, repeat, sign);
        }
    }
}
