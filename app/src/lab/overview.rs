//! What the controls need to know of the shop.

use scoring::{Audience, Day, Formula, Hour};

use super::Selection;
use crate::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// The names of all the shop's rankings.
    pub rankings: Vec<String>,
    /// The chosen ranking's published formula.
    pub live: Formula,
    pub version: u32,
    /// `None` while the store is empty.
    pub span: Option<Span>,
    /// For each of the shop's signals, whether it has a slider: a built-in one needs events for that.
    pub signals: BySignal<bool>,
    pub generated: bool,
    pub has_categories: bool,
    /// Everyone, and each gender and age band that has events.
    pub audiences: Vec<Audience>,
    /// The experiment that is running on the chosen ranking.
    pub experiment: Option<String>,
}

/// The time that has data.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub first: Day,
    pub last: Hour,
}

/// About the named ranking.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OverviewQuestion(pub String);
question!("overview", OverviewQuestion => Overview);

/// How many events a segment rests on, if they are too few.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LittleDataQuestion(pub Selection);
question!("little-data", LittleDataQuestion => Option<i64>);

/// How far each weight can move before the top changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Holding {
    /// For each signal, the weights between which the top keeps its products and their order.
    /// `None` for an empty board.
    pub ranges: Option<BySignal<(f64, f64)>>,
    /// In words, if one signal swamps the rest.
    pub swamped: Option<String>,
}

impl Holding {
    pub const TOP: usize = 10;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HoldingQuestion(pub Selection);
question!("holding", HoldingQuestion => Holding);

/// The largest categories whose paths hold a text, with those above them and their numbers of
/// products, in the order of a tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CategoriesQuestion(pub String);
question!("categories", CategoriesQuestion => Vec<(String, usize)>);

/// What is known of the events behind a board, in its own period.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// All but orders and cancels.
    pub events: i64,
    pub repeats: i64,
    pub without_shopper: i64,
    pub cancels: i64,
    pub untraced_cancels: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProvenanceQuestion(pub Selection);
question!("provenance", ProvenanceQuestion => Provenance);
