//! One commit to the log. Every change to the store that readers must learn of goes through here.

use std::sync::Arc;

use jiff::Timestamp;
use scoring::ProductKey;
use store::{
    Connection, Transaction, codec, events,
    log::{self, Head},
};
use tokio::sync::MutexGuard;

use crate::{
    catalog::{IdTable, ProductPatch, patch_rows},
    clock::Zone,
    error::{Error, Result},
    log::{Commit, Engine, Event},
    settings::{Action, Record, Settings},
};

/// Holds the store's write lock, with this process caught up. Dropping it changes nothing.
pub(crate) struct Write<'a> {
    engine: &'a Engine,
    _turn: MutexGuard<'a, ()>,
    transaction: Transaction,
    /// As the last commit left it.
    pub head: Head,
    /// The position that this commit takes.
    pub position: i64,
    pub settings: Arc<Settings>,
    pub now: Timestamp,
    known_products: usize,
    new_products: IdTable,
    records: Vec<Record>,
    events: Vec<Event>,
    /// Whether anything but events and ids was written, so that it must be read back.
    more_than_events: bool,
}

impl Engine {
    pub(crate) async fn write(&self) -> Result<Write<'_>> {
        let turn = self.turn.lock().await;
        let mut transaction = self.store.write().await?;
        let head = log::advance(&mut transaction).await?;
        self.catch_up(&mut transaction, head).await?;
        let known_products = self.ids.read().len();
        Ok(Write {
            engine: self,
            _turn: turn,
            transaction,
            head,
            position: head.position + 1,
            settings: self.settings(),
            now: self.clock.now(),
            known_products,
            new_products: IdTable::default(),
            records: Vec::new(),
            events: Vec::new(),
            more_than_events: false,
        })
    }
}

impl Write<'_> {
    /// For rows that other processes follow: blocks, and the head.
    pub fn sql(&mut self) -> &mut Connection {
        self.more_than_events = true;
        &mut self.transaction
    }

    /// For rows that no snapshot depends on.
    pub fn side_sql(&mut self) -> &mut Connection {
        &mut self.transaction
    }

    /// The key of each id, which is new if the id is.
    pub fn keys<'i>(&mut self, ids: impl Iterator<Item = &'i str>) -> Vec<ProductKey> {
        let known = self.engine.ids.read();
        let first_new = self.known_products as ProductKey;
        ids.map(|id| known.key(id).unwrap_or_else(|| first_new + self.new_products.intern(id)))
            .collect()
    }

    pub fn record(&mut self, author: &str, action: Action) {
        self.more_than_events = true;
        self.records.push(Record {
            position: self.position,
            at: self.now,
            author: author.to_owned(),
            action,
        });
    }

    /// Stores `zone` with the store's first data, and refuses any other afterwards.
    pub fn use_zone(&mut self, author: &str, zone: &Zone) -> Result<()> {
        if self.settings.zone.is_none() {
            Arc::make_mut(&mut self.settings).zone = Some(zone.clone());
            tracing::info!("This store's days now follow the time zone {}.", zone.name());
            self.record(author, Action::SetZone { name: zone.name().to_owned() });
        }
        self.settings.check_zone(zone)
    }

    pub fn add_events(&mut self, events: Vec<Event>) {
        self.events.extend(events);
    }

    pub async fn patch_catalog(
        &mut self,
        source: i64,
        fills: bool,
        patches: &[(ProductKey, ProductPatch)],
    ) -> Result<()> {
        let position = self.position;
        Ok(store::catalog::append(self.sql(), position, source, fills, patch_rows(patches)).await?)
    }

    pub async fn commit(mut self) -> Result<()> {
        let (engine, connection) = (self.engine, &mut *self.transaction);
        let (position, received_at) = (self.position, self.now.as_millisecond());
        let commit_id = log::name_commit(connection, position).await?;
        let new_ids: Vec<&str> = self.new_products.iter().collect();
        store::product_ids::append(connection, self.known_products, &new_ids).await?;
        if !self.records.is_empty() {
            let json = serde_json::to_string(&self.records).expect("records are plain data");
            log::append_actions(connection, position, json).await?;
        }
        let times = || self.events.iter().map(|event| event.at);
        if let Some((earliest, latest)) = times().min().zip(times().max()) {
            let batch =
                events::Batch { position, received_at, events: codec::encode(&self.events) };
            events::append(connection, batch, earliest..=latest).await?;
        }
        self.transaction.commit().await?;

        if self.more_than_events {
            // The commit stands either way, and the next refresh reads it if this cannot.
            if let Err(error) = engine.read_log().await {
                tracing::warn!(%error, "could not read a commit back");
            }
            return Ok(());
        }
        if !self.new_products.is_empty() {
            let mut ids = engine.ids.write();
            ids.reserve(self.new_products.len());
            self.new_products.iter().for_each(|id| _ = ids.intern(id));
        }
        let products = self.known_products + self.new_products.len();
        let commit = Commit { position, received_at, events: self.events };
        engine.seen.lock().committed(Head { position, ..self.head }, commit_id, products, &commit);
        engine.advanced.send_replace(self.position);
        Ok(())
    }
}

impl Settings {
    pub(crate) fn check_zone(&self, wanted: &Zone) -> Result<()> {
        match &self.zone {
            Some(zone) if zone.name() != wanted.name() => Err(Error::invalid(
                "timezone",
                format!(
                    "this store's days follow {}, and cannot be changed to {}",
                    zone.name(),
                    wanted.name()
                ),
            )),
            _ => Ok(()),
        }
    }
}
