//! One commit to the log. Every change to the store that readers must learn of goes through here.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use scoring::ProductKey;
use serde::Serialize;
use store::{
    Connection, Transaction,
    documents::{self, Document, Record},
    events, history,
    log::{self, Head, Marks},
};
use tokio::sync::MutexGuard;

use crate::{
    catalog::IdTable,
    clock::Zone,
    error::{Error, Result},
    log::{Engine, Event, Recall, encode_commit, new_commit},
    settings::{Action, Settings, Shop, collections},
};

/// Holds the store's write lock, with this process caught up. Dropping it changes nothing.
pub(crate) struct Write<'a> {
    engine: &'a Engine,
    /// Holding it is this process's turn at the log.
    pub recall: MutexGuard<'a, Recall>,
    pub(super) transaction: Transaction,
    /// As the last commit left it.
    pub head: Head,
    /// The position that this commit takes.
    pub position: i64,
    pub settings: Arc<Settings>,
    pub now: Timestamp,
    known_products: usize,
    new_products: IdTable,
    pub marks: Marks,
    /// By collection and name; `None` deletes.
    documents: BTreeMap<(String, String), Option<Document>>,
    history: Vec<history::Entry>,
    events: Vec<Event>,
    /// Whether anything but events and ids was written, so that it must be read back.
    more_than_events: bool,
}

impl Engine {
    pub(crate) async fn write(&self) -> Result<Write<'_>> {
        let mut recall = self.turn.lock().await;
        recall.begin();
        let mut transaction = self.store.write().await?;
        let head = log::advance(&mut transaction).await?;
        self.catch_up(&mut transaction, head).await?;
        let known_products = self.ids.read().len();
        Ok(Write {
            engine: self,
            recall,
            transaction,
            head,
            position: head.position + 1,
            settings: self.settings(),
            now: self.clock.now(),
            known_products,
            new_products: IdTable::default(),
            marks: head.marks,
            documents: BTreeMap::new(),
            history: Vec::new(),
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

    /// For a commit that computes between its statements for longer than a stalled instance may.
    pub async fn take_time(&mut self) -> Result<()> {
        Ok(self.transaction.allow_pauses().await?)
    }

    /// The key of each id, which is new if the id is.
    pub fn keys<'i>(&mut self, ids: impl Iterator<Item = &'i str>) -> Vec<ProductKey> {
        self.keys_within(ids.map(|id| (id, usize::MAX))).into_iter().flatten().collect()
    }

    /// The same, but a new id gets none once this commit has as many new ones as its own limit.
    pub fn keys_within<'i>(
        &mut self,
        ids: impl Iterator<Item = (&'i str, usize)>,
    ) -> Vec<Option<ProductKey>> {
        let (known, new) = (self.engine.ids.read(), &mut self.new_products);
        let mut add =
            |id, limit| if new.len() < limit { Some(new.intern(id)) } else { new.key(id) };
        let first_new = self.known_products as ProductKey;
        ids.map(|(id, limit)| known.key(id).or_else(|| Some(first_new + add(id, limit)?))).collect()
    }

    /// How many ids have got their keys from this commit.
    pub fn new_products(&self) -> usize {
        self.new_products.len()
    }

    /// Adds to the history. It makes this commit a decision, which every answer must then reflect.
    pub fn record(&mut self, author: &str, action: Action) {
        self.marks.decided = self.position;
        let (record, part) = (self.signed(author), self.history.len() as i64);
        self.history.push(history::Entry { record, part, action: json(&action) });
    }

    pub fn put(
        &mut self,
        author: &str,
        collection: &str,
        name: impl ToString,
        body: &impl Serialize,
    ) {
        self.put_as(self.signed(author), collection, name.to_string(), body);
    }

    /// Changes the body of a document, if there is one, and leaves it its author's.
    pub fn amend(&mut self, collection: &str, name: impl ToString, body: &impl Serialize) {
        if let Some(record) = self.settings.record(collection, &name.to_string()) {
            self.put_as(record.clone(), collection, name.to_string(), body);
        }
    }

    pub fn delete(&mut self, collection: &str, name: impl ToString) {
        self.marks.documents_deleted = self.position;
        self.documents.insert((collection.to_owned(), name.to_string()), None);
    }

    fn put_as(&mut self, record: Record, collection: &str, name: String, body: &impl Serialize) {
        let key = (collection.to_owned(), name);
        let (collection, name) = key.clone();
        let document =
            Document { collection, name, position: self.position, record, body: json(body) };
        self.documents.insert(key, Some(document));
    }

    pub fn signed(&self, author: &str) -> Record {
        Record { position: self.position, at: self.now, author: author.to_owned() }
    }

    /// Stores `zone` with the store's first data, and refuses any other afterwards.
    pub fn use_zone(&mut self, author: &str, zone: &Zone) -> Result<()> {
        if self.settings.zone.is_none() {
            Arc::make_mut(&mut self.settings).zone = Some(zone.clone());
            tracing::info!("This store's days now follow the time zone {}.", zone.name());
            self.put(author, collections::SHOP, "zone", &zone.name());
            self.record(author, Action::SetZone { name: zone.name().to_owned() });
        }
        self.settings.check_zone(zone)
    }

    pub fn set_shop(&mut self, author: &str, shop: Shop) {
        if shop != self.settings.shop {
            self.put(author, collections::SHOP, "settings", &shop);
            self.record(author, Action::SetShop(shop.clone()));
            Arc::make_mut(&mut self.settings).shop = shop;
        }
    }

    /// The commit finds the repeats among them, and books their cancels.
    pub fn add_events(&mut self, events: Vec<Event>) {
        self.events.extend(events);
    }

    pub async fn commit(mut self) -> Result<()> {
        let mut new_events = std::mem::take(&mut self.events);
        if !new_events.is_empty() {
            Box::pin(self.find_repeats(&mut new_events)).await?;
            let corrections = Box::pin(self.book_cancels(&new_events)).await?;
            new_events.extend(corrections);
            Box::pin(self.seal_if_due()).await?;
        }
        Box::pin(self.count_exposure(&new_events)).await?;
        let (engine, connection) = (self.engine, &mut *self.transaction);
        let (position, received_at) = (self.position, self.now.as_millisecond());
        let commit_id = log::name_commit(connection, position).await?;
        let new_ids: Vec<&str> = self.new_products.iter().collect();
        store::product_ids::append(connection, self.known_products, &new_ids).await?;
        let is_read_back =
            self.more_than_events || !self.documents.is_empty() || self.marks != self.head.marks;
        if self.marks != self.head.marks {
            log::set_marks(connection, self.marks).await?;
        }
        for ((collection, name), _) in self.documents.iter().filter(|(_, it)| it.is_none()) {
            documents::delete(connection, collection, name).await?;
        }
        documents::put(connection, self.documents.into_values().flatten().collect()).await?;
        history::put(connection, self.history).await?;
        let commit = new_commit(position, received_at, new_events);
        if !commit.events.is_empty() {
            events::append(connection, encode_commit(&commit)).await?;
        }
        self.transaction.commit().await?;
        self.recall.committed(position);

        if is_read_back {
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
        engine.seen.lock().committed(Head { position, ..self.head }, commit_id, products, &commit);
        engine.advanced.send_replace(self.position);
        Ok(())
    }
}

fn json(value: &impl Serialize) -> serde_json::Value {
    serde_json::to_value(value).expect("documents and actions are plain data")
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
