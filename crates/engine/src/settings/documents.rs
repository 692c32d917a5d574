//! The bodies of the engine's own documents. Their JSON is part of the stored format.

use jiff::Timestamp;
use scoring::{Day, Formula, experiment::Plan};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The collections, each with what names its documents.
pub(crate) mod collections {
    /// `zone`, `settings`, and `imports` for how many there have been.
    pub const SHOP: &str = "shop";
    /// The ranking and the version: `all/000002`.
    pub const FORMULAS: &str = "formulas";
    /// The product's id.
    pub const HIDDEN: &str = "hidden";
    /// Its id.
    pub const IMPORTS: &str = "imports";
    /// Its id.
    pub const VOIDS: &str = "voids";
    /// The log position at which it was asked for.
    pub const JOBS: &str = "jobs";
    /// Its name.
    pub const KEYS: &str = "keys";
    /// The name of the key that it will make.
    pub const INVITATIONS: &str = "invitations";
    /// Its name.
    pub const EXPERIMENTS: &str = "experiments";
    /// The ranking.
    pub const BOARDS: &str = "boards";
    /// `plan`.
    pub const SEGMENTS: &str = "segments";
    /// The incident's id.
    pub const ALERTS: &str = "alerts";
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Published {
    pub formula: Formula,
    pub note: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Public: current rankings without their scores, and what shoppers do short of ordering.
    Storefront,
    /// Rankings.
    Read,
    /// Events and products.
    Ingest,
    /// The Lab and previews, and so rankings too.
    Viewer,
    /// Everything but keys.
    Editor,
    /// Everything.
    Admin,
}

impl Role {
    pub const ALL: [Self; 6] =
        [Self::Storefront, Self::Read, Self::Ingest, Self::Viewer, Self::Editor, Self::Admin];

    pub fn name(self) -> &'static str {
        match self {
            Self::Storefront => "storefront",
            Self::Read => "read",
            Self::Ingest => "ingest",
            Self::Viewer => "viewer",
            Self::Editor => "editor",
            Self::Admin => "admin",
        }
    }

    pub fn allows(self, needed: Self) -> bool {
        match self {
            Self::Admin => true,
            Self::Editor => needed != Self::Admin,
            Self::Viewer => matches!(needed, Self::Viewer | Self::Read),
            Self::Storefront | Self::Read | Self::Ingest => needed == self,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub name: String,
    pub role: Role,
    pub hash: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub public: Option<PublicKey>,
}

/// What only a storefront key has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PublicKey {
    /// The key itself, which is in every page of the shop anyway.
    pub text: String,
    /// The sites whose pages may use it, as browsers write them.
    pub origins: Vec<String>,
}

/// An import that counts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Import {
    /// The source of its blocks and catalog patches.
    pub id: i64,
    /// What people call it: 1 for a store's first.
    pub number: u32,
    pub name: String,
    /// What it held, in words.
    pub summary: String,
    /// Of its content; the same digest is not imported twice.
    pub digest: String,
    /// Its first and last day, unless it is only a catalog.
    pub days: Option<(Day, Day)>,
    pub generated: bool,
    pub replaced: Vec<Replaced>,
    #[serde(default)]
    pub(crate) held: Vec<Held>,
    /// The products that it hides, apart from those that a person had hidden.
    #[serde(default)]
    pub(crate) hidden: Vec<String>,
}

/// Blocks of an import that do not count while the store has other data for their day and signal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Held {
    pub day: Day,
    pub signal: scoring::Signal,
    pub parts: Vec<i64>,
}

/// What an import took out of one earlier import.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Replaced {
    pub source: i64,
    /// The blocks that ceased to count.
    pub(crate) parts: Vec<i64>,
    /// The blocks that stand in for the rest of them.
    pub(crate) remains: Vec<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Void {
    pub id: i64,
    #[serde(flatten)]
    pub scope: VoidScope,
    /// How many stored events it has taken back.
    pub events: usize,
    /// The log position of the first event that it covers; reversing needs the log from there on.
    pub first_position: i64,
}

/// Which events: a user's, a product's, or with both a user's on one product.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct VoidScope {
    pub user_id: Option<String>,
    /// Narrows a product's void to these users. An empty id stands for events that name none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub user_ids: Vec<String>,
    pub product_id: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub from: Timestamp,
    /// Not included. It may lie ahead, which voids events as they arrive.
    #[schema(value_type = String, format = DateTime)]
    pub to: Timestamp,
    pub note: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Experiment {
    pub id: i64,
    pub plan: Plan,
    /// The places of the plan's arms, in the order in which users are dealt to them.
    pub arm_order: Vec<usize>,
    pub author: String,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Timestamp,
    /// The ranking's live version at the start.
    pub base_version: u32,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub stopped_at: Option<Timestamp>,
    pub published: Option<PublishedArm>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PublishedArm {
    pub arm: String,
    pub version: u32,
}

/// Work on the raw events that has been asked for, and is done a step at a time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The commit that asked for it. Events after that were judged as they arrived.
    pub position: i64,
    /// The commits that it has read so far: those after the start, through the end.
    pub read: Option<std::ops::Range<i64>>,
    pub task: Task,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// Takes back the events in `scope`, or restores them, except those in one of `others`: the
    /// other voids that were in force when this was asked for.
    Correct { void: i64, scope: VoidScope, restores: bool, others: Vec<VoidScope> },
    /// Gives a shopper's events another id.
    Erase { user_id: String, stand_in: String },
}

impl Job {
    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        let part = |read: &std::ops::Range<i64>| {
            (read.end - read.start) as f64 / (self.position - read.start) as f64
        };
        self.read.as_ref().map_or(0.0, part).min(0.99)
    }
}
