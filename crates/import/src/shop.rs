//! What reading needs to know of the store, and the corrections that it remembers.

use std::collections::BTreeMap;

use engine::{Engine, Zone};
use import_model::Options;
use scoring::Day;

/// The collection of remembered corrections, each under its [`header_name`].
pub(crate) const MAPPINGS: &str = "mappings";

#[derive(Debug, Clone)]
pub struct Shop {
    pub zone: Zone,
    pub today: Day,
    pub settings: engine::Shop,
    pub mappings: BTreeMap<String, Options>,
}

impl Shop {
    pub fn of(engine: &Engine) -> engine::Result<Self> {
        let settings = engine.settings();
        let mappings = settings.documents(MAPPINGS)?.into_iter();
        Ok(Self {
            zone: engine.zone(),
            today: engine.today(),
            settings: settings.shop.clone(),
            mappings: mappings.map(|(name, options, _)| (name.to_owned(), options)).collect(),
        })
    }

    pub(crate) fn mapping(&self, header: &[String]) -> Option<&Options> {
        self.mappings.get(&header_name(header))
    }
}

/// Its start, for people who read the history, and a hash of all of it.
pub(crate) fn header_name(header: &[String]) -> String {
    let whole = header.join(", ");
    let start: String = whole.chars().filter(|letter| !letter.is_control()).take(40).collect();
    format!("{start} ({:016x})", xxhash_rust::xxh3::xxh3_64(whole.as_bytes()))
}
