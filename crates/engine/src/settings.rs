//! What people have decided and is still in force, read from the store's documents.

mod action;
mod documents;
mod shop;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::Timestamp;
use scoring::{BoardPlan, Formula, SegmentPlan};
use serde::{Serialize, de::DeserializeOwned};
use store::documents::{Document, Record};

pub use self::{action::*, documents::*, shop::*};
use crate::{
    clock::Zone,
    error::{Error, Result},
};

/// The ranking that every store starts with.
pub const DEFAULT_RANKING: &str = "all";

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
    pub shop: Shop,
    /// The versions of each ranking, oldest first; never empty.
    pub rankings: BTreeMap<String, Vec<Version>>,
    /// By product id.
    pub hidden: Arc<BTreeMap<String, Record>>,
    /// The imports that count, oldest first.
    pub imports: Arc<Vec<Import>>,
    /// The voids in force, by id.
    pub voids: BTreeMap<i64, Void>,
    /// Those that are not finished, in the order in which they are done.
    pub jobs: Vec<Job>,
    /// The keys in force, by hash.
    pub keys: BTreeMap<String, Key>,
    /// Those that run come first, then the newest.
    pub experiments: Vec<Experiment>,
    /// Of the rankings for which one has been chosen.
    board_plans: BTreeMap<String, BoardPlan>,
    pub segment_plan: SegmentPlan,
    /// By collection and name.
    documents: BTreeMap<String, Arc<BTreeMap<String, Arc<Document>>>>,
}

fn first_rankings() -> BTreeMap<String, Vec<Version>> {
    let first = Version {
        version: 1,
        formula: Formula::DEFAULT,
        author: "Ranking Lab".to_owned(),
        note: "The default formula".to_owned(),
        published_at: None,
    };
    BTreeMap::from([(DEFAULT_RANKING.to_owned(), vec![first])])
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            zone: None,
            shop: Shop::default(),
            rankings: first_rankings(),
            hidden: Arc::default(),
            imports: Arc::default(),
            voids: BTreeMap::new(),
            jobs: Vec::new(),
            keys: BTreeMap::new(),
            experiments: Vec::new(),
            board_plans: BTreeMap::new(),
            segment_plan: SegmentPlan::default(),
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

    pub fn board_plan(&self, ranking: &str) -> BoardPlan {
        self.board_plans.get(ranking).cloned().unwrap_or_default()
    }

    pub fn check_formula(&self, formula: &Formula) -> Result<()> {
        Ok(formula.validate(&self.shop.signals)?)
    }

    /// Whether any of the data is generated.
    pub fn is_generated(&self) -> bool {
        self.imports.iter().any(|import| import.generated)
    }

    /// The imports that count, oldest first, each with who made it.
    pub fn import_records(&self) -> impl Iterator<Item = (&Import, &Record)> {
        self.imports
            .iter()
            .filter_map(|it| Some((it, self.record(collections::IMPORTS, &it.id.to_string())?)))
    }

    /// The same of the voids in force.
    pub fn void_records(&self) -> impl DoubleEndedIterator<Item = (&Void, &Record)> {
        let record = |id: i64| self.record(collections::VOIDS, &id.to_string());
        let mut voids: Vec<_> =
            self.voids.values().filter_map(|it| Some((it, record(it.id)?))).collect();
        voids.sort_by_key(|(_, record)| record.position);
        voids.into_iter()
    }

    /// Who saved a document, if there is one.
    pub fn record(&self, collection: &str, name: &str) -> Option<&Record> {
        Some(&self.documents.get(collection)?.get(name)?.record)
    }

    pub fn document<T: DeserializeOwned>(
        &self,
        collection: &str,
        name: &str,
    ) -> Result<Option<(T, &Record)>> {
        let found = self.documents.get(collection).and_then(|documents| documents.get(name));
        found.map(|document| Ok((document.read()?, &document.record))).transpose()
    }

    /// The documents of a collection, by name.
    pub fn documents<T: DeserializeOwned>(
        &self,
        collection: &str,
    ) -> Result<Vec<(&str, T, &Record)>> {
        let documents = self.documents.get(collection).into_iter().flat_map(|all| all.values());
        documents.map(|it| Ok((it.name.as_str(), it.read()?, &it.record))).collect()
    }

    fn bodies<T: DeserializeOwned, All: FromIterator<T>>(&self, collection: &str) -> Result<All> {
        Ok(self.documents(collection)?.into_iter().map(|(_, body, _)| body).collect())
    }

    /// Takes in documents that were `written`. With `remaining`, forgets all that it does not name.
    pub(crate) fn update(
        &mut self,
        written: Vec<Document>,
        remaining: Option<BTreeSet<(String, String)>>,
    ) -> Result<()> {
        let mut changed = BTreeSet::new();
        if let Some(remaining) = remaining {
            for (collection, documents) in &mut self.documents {
                let stays = |name: &String| remaining.contains(&(collection.clone(), name.clone()));
                if !documents.keys().all(stays) {
                    Arc::make_mut(documents).retain(|name, _| stays(name));
                    changed.insert(collection.clone());
                }
            }
        }
        for document in written {
            changed.insert(document.collection.clone());
            let documents = self.documents.entry(document.collection.clone()).or_default();
            Arc::make_mut(documents).insert(document.name.clone(), Arc::new(document));
        }
        changed.iter().try_for_each(|collection| self.read(collection))
    }

    /// Derives the field that stands for a collection, if one does.
    fn read(&mut self, collection: &str) -> Result<()> {
        match collection {
            collections::SHOP => {
                let zone = self.document::<String>(collection, "zone")?;
                self.zone = zone.map(|(name, _)| Zone::named(&name)).transpose()?;
                self.shop =
                    self.document(collection, "settings")?.map(|it| it.0).unwrap_or_default();
            }
            collections::FORMULAS => {
                let mut rankings = first_rankings();
                for (name, Published { formula, note }, record) in self.documents(collection)? {
                    let ranking = name.split('/').next().unwrap_or_default();
                    let versions = rankings.entry(ranking.to_owned()).or_default();
                    let (version, author) = (versions.len() as u32 + 1, record.author.clone());
                    versions.push(Version {
                        version,
                        formula,
                        author,
                        note,
                        published_at: Some(record.at),
                    });
                }
                self.rankings = rankings;
            }
            collections::HIDDEN => {
                let hidden = self.documents(collection)?.into_iter();
                self.hidden = Arc::new(
                    hidden.map(|(id, (), record)| (id.to_owned(), record.clone())).collect(),
                );
            }
            collections::IMPORTS => {
                let mut imports: Vec<Import> = self.bodies(collection)?;
                imports.sort_by_key(|import| import.number);
                self.imports = Arc::new(imports);
            }
            collections::VOIDS => {
                let voids: Vec<Void> = self.bodies(collection)?;
                self.voids = voids.into_iter().map(|void| (void.id, void)).collect();
            }
            collections::JOBS => {
                self.jobs = self.bodies(collection)?;
                self.jobs.sort_by_key(|job| job.position);
            }
            collections::KEYS => {
                let keys: Vec<Key> = self.bodies(collection)?;
                self.keys = keys.into_iter().map(|key| (key.hash.clone(), key)).collect();
            }
            collections::EXPERIMENTS => {
                self.experiments = self.bodies(collection)?;
                self.experiments
                    .sort_by_key(|it| (it.stopped_at.is_some(), std::cmp::Reverse(it.started_at)));
            }
            collections::BOARDS => {
                let plans = self.documents(collection)?.into_iter();
                self.board_plans = plans.map(|(name, plan, _)| (name.to_owned(), plan)).collect();
            }
            collections::SEGMENTS => {
                self.segment_plan =
                    self.document(collection, "plan")?.map(|(plan, _)| plan).unwrap_or_default()
            }
            _ => {}
        }
        Ok(())
    }
}
