//! What a ranking means. Every surface gets its numbers here; `docs/scoring.md` states the rules.
//!
//! This crate does no I/O, reads no clock and starts no thread, so it also builds for the browser.
//! Data flows one way: [`Activity`] → [`Block`] (integer totals of a day or an hour) → [`Frame`]
//! (a window of blocks, folded) → [`Board`] (a frame under weights).

mod activity;
pub mod analysis;
mod audience;
mod block;
mod board;
mod contenders;
pub mod experiment;
mod fold;
mod formula;
mod frame;
mod metric;
mod movement;
mod round;
mod segment;
mod time;

pub use activity::{Activity, BadActivity, EventType};
pub use audience::{AgeBand, Audience, Gender};
pub use block::{Block, BlockBuilder, BlockSummary};
pub use board::{Board, Entry};
pub use contenders::Contenders;
pub use fold::{Folded, Measure, Term, Window};
pub use formula::{Formula, FormulaError, Freshness, Mode, PRESETS, Preset, Subtract, Weights};
pub use frame::{Column, Frame, Products};
pub use metric::{Metric, Signal};
pub use movement::{Movement, movements, shares};
pub use round::round_score;
pub use segment::{Change, Segment, SegmentPlan};
pub use time::{BadDate, Day, Grain, Hour, Moment, Period};

/// A product's dense number in one store. Ids are text; everything in here works on keys.
pub type ProductKey = u32;

/// The places of the ones in `bits`, lowest first.
#[inline(always)]
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(at)
    })
}

/// Declares a field-less enum whose variants have one public name each, for JSON, URLs and flags.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident, $what:literal { $($(#[$inner:meta])* $variant:ident = $text:literal),+ $(,)? }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        $(#[$meta])*
        pub enum $name { $($(#[$inner])* #[serde(rename = $text)] $variant),+ }

        impl $name {
            pub const ALL: [Self; [$($text),+].len()] = [$(Self::$variant),+];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::UnknownName;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => Err($crate::UnknownName { text: text.chars().take(40).collect(), what: $what, names: &[$($text),+] }),
                }
            }
        }
    };
}
pub(crate) use named_enum;

/// A word that names no mode, period, event type or the like.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{text:?} is not {what}; use {}", names.join(", "))]
pub struct UnknownName {
    text: String,
    what: &'static str,
    names: &'static [&'static str],
}
