//! What people have decided, as the sum of their recorded actions.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use scoring::Formula;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    clock::Zone,
    error::{Error, Result},
    imports::Import,
    keys::Key,
    voids::Void,
};

/// The ranking that every store starts with.
pub const DEFAULT_RANKING: &str = "all";

/// An action with its author, as stored.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    /// Its place in the log.
    pub position: i64,
    pub at: Timestamp,
    pub author: String,
    pub action: Action,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    SetZone {
        name: String,
    },
    Publish {
        ranking: String,
        formula: Formula,
        note: String,
    },
    RemoveRanking {
        ranking: String,
    },
    Hide {
        product_id: String,
    },
    Show {
        product_id: String,
    },
    Import(Import),
    UndoImport {
        id: i64,
    },
    Void(Void),
    ReverseVoid {
        id: i64,
    },
    /// Moves a void's end forward to `at`.
    EndVoid {
        id: i64,
        at: Timestamp,
    },
    AddKey(Key),
    RevokeKey {
        name: String,
    },
    /// Saves a small JSON document under a name, or with no body deletes it.
    Put {
        collection: String,
        name: String,
        body: Option<serde_json::Value>,
    },
}

/// One published formula of a ranking.
#[derive(Debug, Clone, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Version {
    pub version: u32,
    pub formula: Formula,
    pub author: String,
    pub note: String,
    /// Null for the default formula that `all` starts on.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub published_at: Option<Timestamp>,
}

#[derive(Debug, Clone)]
pub struct Settings {
    /// Fixed by the first data that is stored.
    pub zone: Option<Zone>,
    /// The versions of each ranking, oldest first; never empty.
    pub rankings: BTreeMap<String, Vec<Version>>,
    /// By product id, with the action that hid it.
    pub hidden: BTreeMap<String, Arc<Record>>,
    /// The imports that count, oldest first.
    pub imports: Vec<Import>,
    /// The voids in force, by id.
    pub voids: BTreeMap<i64, Void>,
    /// The keys in force, by hash.
    pub keys: BTreeMap<String, Key>,
    /// Every action, oldest first.
    pub history: Vec<Arc<Record>>,
    /// The latest [`Action::Put`] of each collection and name.
    documents: BTreeMap<(String, String), Arc<Record>>,
}

impl Default for Settings {
    fn default() -> Self {
        let first = Version {
            version: 1,
            formula: Formula::DEFAULT,
            author: "Ranking Lab".to_owned(),
            note: "The default formula".to_owned(),
            published_at: None,
        };
        Self {
            zone: None,
            rankings: BTreeMap::from([(DEFAULT_RANKING.to_owned(), vec![first])]),
            hidden: BTreeMap::new(),
            imports: Vec::new(),
            voids: BTreeMap::new(),
            keys: BTreeMap::new(),
            history: Vec::new(),
            documents: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// A ranking's versions, oldest first.
    pub fn versions(&self, ranking: &str) -> Result<&[Version]> {
        self.rankings.get(ranking).map(Vec::as_slice).ok_or_else(|| {
            let names: Vec<&str> = self.rankings.keys().map(String::as_str).collect();
            Error::NotFound(format!(
                "There is no ranking {ranking:?}; there is {}.",
                names.join(", ")
            ))
        })
    }

    /// The version that a ranking serves.
    pub fn live(&self, ranking: &str) -> Result<&Version> {
        Ok(self.versions(ranking)?.last().expect("a ranking has a version"))
    }

    /// The voids in force as they now stand, oldest first, each with the action that made it.
    pub fn void_records(&self) -> impl DoubleEndedIterator<Item = (&Void, &Record)> {
        self.history.iter().filter_map(|record| match &record.action {
            Action::Void(void) => Some((self.voids.get(&void.id)?, &**record)),
            _ => None,
        })
    }

    /// Whether any of the data is generated.
    pub fn is_generated(&self) -> bool {
        self.imports.iter().any(|import| import.generated)
    }

    /// A saved document, with the action that last saved it.
    pub fn document<T: DeserializeOwned>(
        &self,
        collection: &str,
        name: &str,
    ) -> Option<(T, &Record)> {
        read_document(self.documents.get(&(collection.to_owned(), name.to_owned()))?)
    }

    /// The documents of a collection, by name.
    pub fn documents<T: DeserializeOwned>(
        &self,
        collection: &str,
    ) -> impl Iterator<Item = (&str, T, &Record)> {
        let saved = self.documents.iter().filter(move |(key, _)| key.0 == collection);
        saved.filter_map(|(key, record)| {
            read_document(record).map(|(body, record)| (key.1.as_str(), body, record))
        })
    }

    pub(crate) fn apply(&mut self, record: Record) -> Result<()> {
        let record = Arc::new(record);
        match record.action.clone() {
            Action::SetZone { name } => self.zone = Some(Zone::named(&name)?),
            Action::Publish { ranking, formula, note } => {
                let versions = self.rankings.entry(ranking).or_default();
                let (version, author) = (versions.len() as u32 + 1, record.author.clone());
                versions.push(Version {
                    version,
                    formula,
                    author,
                    note,
                    published_at: Some(record.at),
                });
            }
            Action::RemoveRanking { ranking } => drop(self.rankings.remove(&ranking)),
            Action::Hide { product_id } => drop(self.hidden.insert(product_id, record.clone())),
            Action::Show { product_id } => drop(self.hidden.remove(&product_id)),
            Action::Import(import) => self.imports.push(import),
            Action::UndoImport { id } => self.imports.retain(|import| import.id != id),
            Action::Void(void) => drop(self.voids.insert(void.id, void)),
            Action::ReverseVoid { id } => drop(self.voids.remove(&id)),
            Action::EndVoid { id, at } => {
                self.voids.entry(id).and_modify(|it| it.scope.to = at);
            }
            Action::AddKey(key) => drop(self.keys.insert(key.hash.clone(), key)),
            Action::RevokeKey { name } => self.keys.retain(|_, key| key.name != name),
            Action::Put { collection, name, body: None } => {
                drop(self.documents.remove(&(collection, name)))
            }
            Action::Put { collection, name, .. } => {
                drop(self.documents.insert((collection, name), record.clone()))
            }
        }
        self.history.push(record);
        Ok(())
    }
}

fn read_document<T: DeserializeOwned>(record: &Record) -> Option<(T, &Record)> {
    let Action::Put { body: Some(body), .. } = &record.action else { return None };
    Some((T::deserialize(body).ok()?, record))
}
