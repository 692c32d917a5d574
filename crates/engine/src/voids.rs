//! Voiding. A live event counts exactly while no void matches it, whenever it arrived; adding or
//! reversing a void appends the corrections that keep the totals so.

use std::ops::Range;

use compact_str::CompactString;
use jiff::Timestamp;
use scoring::ProductKey;
use serde::{Deserialize, Serialize};

use crate::{
    Action, Effect, Engine, Error, Event, IdTable, MAX_ID_BYTES, Result,
    decisions::{check_note, product_id},
    scan::scan,
    store::blocks::random_id,
};

/// One void corrects at most this many events; a larger one is made in several ranges.
pub const MAX_VOID_EVENTS: usize = 5_000_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Void {
    pub id: i64,
    #[serde(flatten)]
    pub scope: VoidScope,
    /// How many stored events it took back when it was made.
    pub events: usize,
    /// The log position of the first event that it covers; reversing needs the log from there on.
    pub first_position: i64,
}

/// Which events: a user's, a product's, or with both a user's on one product.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct VoidScope {
    pub user_id: Option<String>,
    pub product_id: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub from: Timestamp,
    /// Not included. It may lie ahead, which voids events as they arrive.
    #[schema(value_type = String, format = DateTime)]
    pub to: Timestamp,
    pub note: String,
}

/// A void, ready to test many events.
pub(crate) struct VoidTest {
    user: Option<CompactString>,
    product: Option<ProductKey>,
    times: Range<i64>,
}

impl Void {
    pub(crate) fn test(&self, ids: &IdTable) -> VoidTest {
        let VoidScope { user_id, product_id, from, to, .. } = &self.scope;
        VoidTest {
            user: user_id.as_deref().map(Into::into),
            product: product_id.as_deref().map(|id| ids.key(id).unwrap_or(ProductKey::MAX)),
            times: from.as_millisecond()..to.as_millisecond(),
        }
    }
}

impl VoidTest {
    pub fn matches(&self, event: &Event) -> bool {
        self.times.contains(&event.at)
            && self.product.is_none_or(|product| product == event.product)
            && self.user.as_ref().is_none_or(|user| *user == event.user)
    }
}

impl Engine {
    pub async fn void(&self, author: &str, mut scope: VoidScope) -> Result<Void> {
        check_note(&scope.note)?;
        if scope.user_id.as_ref().is_some_and(|user| !(1..=MAX_ID_BYTES).contains(&user.len())) {
            return Err(Error::invalid("user_id", format!("must be 1 to {MAX_ID_BYTES} bytes")));
        }
        if scope.to <= scope.from {
            return Err(Error::invalid("to", "must be later than from"));
        }
        self.refresh().await?;
        if let Some(id) = &mut scope.product_id {
            *id = product_id(id)?.to_owned();
            self.ids
                .read()
                .key(id)
                .ok_or_else(|| Error::invalid("product_id", "is not a product of this shop"))?;
        } else if scope.user_id.is_none() {
            return Err(Error::invalid("user_id", "or product_id is needed"));
        }
        self.correct(
            author,
            Void { id: random_id(), scope, events: 0, first_position: 0 },
            Effect::Voids,
        )
        .await
    }

    /// Makes a void's events count again, except those that another void covers.
    pub async fn reverse_void(&self, author: &str, id: i64) -> Result<()> {
        self.refresh().await?;
        let void = self.settings().voids.get(&id).cloned().ok_or_else(|| no_void(id))?;
        self.correct(author, void, Effect::Restores).await.map(drop)
    }

    async fn correct(&self, author: &str, mut void: Void, effect: Effect) -> Result<Void> {
        let test = void.test(&self.ids.read());
        let (mut matched, mut first_position) = (Vec::new(), None);
        let mut collect = |position, event: Event| {
            if test.matches(&event) && matched.len() <= MAX_VOID_EVENTS {
                first_position.get_or_insert(position);
                matched.push(Event { id: None, effect, ..event });
            }
        };
        // The long scan holds no lock. Only what arrived meanwhile is read with ingest waiting.
        let scanned = self.position();
        scan(&mut *self.store.pool.acquire().await?, (0, scanned), &test.times, &mut collect)
            .await?;
        let mut write = self.write().await?;
        let head = write.head;
        scan(write.side_sql(), (scanned, head.position), &test.times, &mut collect).await?;
        if matched.len() > MAX_VOID_EVENTS {
            return Err(Error::invalid(
                "to",
                format!("covers more than {MAX_VOID_EVENTS} events; use shorter ranges"),
            ));
        }

        let others = write.settings.voids.values().filter(|other| other.id != void.id);
        let others: Vec<VoidTest> = others.map(|other| other.test(&self.ids.read())).collect();
        matched.retain(|event| !others.iter().any(|other| other.matches(event)));
        if effect == Effect::Voids {
            (void.events, void.first_position) =
                (matched.len(), first_position.unwrap_or(write.position));
            write.record(author, Action::Void(void.clone()));
        } else if !write.settings.voids.contains_key(&void.id) {
            return Err(no_void(void.id));
        } else if void.first_position <= head.events_pruned {
            return Err(Error::Conflict(
                "This void's raw events are no longer kept, so it cannot be reversed.".to_owned(),
            ));
        } else {
            write.record(author, Action::ReverseVoid { id: void.id });
        }
        write.add_events(matched);
        write.commit().await?;
        Ok(void)
    }
}

fn no_void(id: i64) -> Error {
    Error::NotFound(format!("There is no void {id} in force."))
}
