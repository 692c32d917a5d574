//! Events from shoppers' browsers, of which nothing is taken on trust.

use compact_str::CompactString;
use scoring::{EventType, ProductKey};
use serde_json::value::RawValue;

use super::{mapping::raw, parse::check_count};
use crate::{
    error::{Error, Result},
    ingest::{Batch, DropReason, NewEvent},
    log::{Engine, Snapshot},
};

pub const MAX_BROWSER_EVENTS: usize = 200;

/// A well-formed event about a product of the catalog, which is no sale.
pub struct Tracked<'a> {
    pub kind: EventType,
    /// A variant's parent, which is what ranks.
    pub product: ProductKey,
    /// Empty if unknown.
    pub user: &'a str,
}

/// What became of one event of a browser's.
pub struct Screened {
    pub outcome: Result<EventType, DropReason>,
    /// Its product's id, or what is wrong with it.
    pub example: CompactString,
}

impl Batch {
    /// Reads one event or a list of them, dated now, and keeps those that `admit` lets in.
    pub fn from_browser(
        engine: &Engine,
        snapshot: &Snapshot,
        json: &[u8],
        mut admit: impl FnMut(Tracked) -> Result<(), DropReason>,
    ) -> Result<(Self, Vec<Screened>)> {
        let events: Vec<&RawValue> = match json.trim_ascii_start() {
            [b'{', ..] => serde_json::from_slice(json).map(|event| vec![event]),
            _ => serde_json::from_slice(json),
        }
        .map_err(|error| {
            Error::invalid("body", format!("must be a JSON array of events ({error})"))
        })?;
        check_count(events.len(), MAX_BROWSER_EVENTS)?;
        let now = raw(engine.clock.now());
        let objects = events.into_iter().map(|event| event.get().as_bytes());
        let mut batch = Self::from_objects(engine, objects.collect(), Some(&now))?;

        let unreadable = batch.receipt.rejected.iter().map(|rejection| Screened {
            outcome: Err(DropReason::Invalid),
            example: rejection.reason.as_str().into(),
        });
        let mut screened: Vec<Screened> = unreadable.collect();
        for new in std::mem::take(&mut batch.events) {
            let NewEvent { index, product_id, event, .. } = &new;
            let kind = event.activity.kind();
            let catalog = &snapshot.catalog;
            let ranked = catalog.key(product_id).map(|key| catalog.parent(key));
            let outcome = match ranked.filter(|&product| catalog.is_listed(product)) {
                _ if kind.is_sale() => Err(DropReason::Sale),
                None => Err(DropReason::UnknownProduct),
                Some(product) => admit(Tracked { kind, product, user: &event.user }),
            };
            screened
                .push(Screened { outcome: outcome.map(|()| kind), example: product_id.clone() });
            match outcome {
                Ok(()) => batch.events.push(new),
                Err(reason) => batch.reject(*index, reason.to_string()),
            }
        }
        Ok((batch, screened))
    }
}
