//! What people do, as the history tells it. Nothing is derived from this.

use scoring::Formula;
use serde::{Deserialize, Serialize};

use crate::settings::{Role, Shop, VoidScope};

/// Its JSON is part of the stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    SetZone { name: String },
    SetShop(Shop),
    Publish { ranking: String, formula: Formula, note: String },
    RemoveRanking { ranking: String },
    Hide { product_id: String },
    Show { product_id: String },
    Import { name: String, summary: String },
    UndoImport { name: String },
    Void(VoidScope),
    ReverseVoid(VoidScope),
    EndVoid(VoidScope),
    EraseShopper {},
    AddKey { name: String, role: Role },
    RevokeKey { name: String },
    Invite { name: String, role: Role },
    WithdrawInvitation { name: String },
    StartExperiment { name: String },
    StopExperiment { name: String },
    PublishArm { name: String, arm: String },
    Save { collection: String, name: String },
    Delete { collection: String, name: String },
}
