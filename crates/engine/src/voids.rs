//! Voiding. A live event counts exactly while no void matches it, whenever it arrived; adding or
//! reversing a void appends the corrections that keep the totals so.

use std::ops::Range;

use compact_str::CompactString;
use jiff::Timestamp;
use scoring::ProductKey;
use serde::{Deserialize, Serialize};
use store::random_id;

use crate::{
    catalog::{IdTable, MAX_ID_BYTES},
    error::{Error, Result},
    log::{Effect, Engine, Event, Write, scan_originals},
    publishing::{check_note, product_id},
    settings::Action,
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
        let mut void = Void { id: random_id(), scope, events: 0, first_position: 0 };
        let (mut write, first_position, events) = self.correct(&void, Effect::Voids).await?;
        (void.events, void.first_position) = (events, first_position);
        write.record(author, Action::Void(void.clone()));
        write.commit().await?;
        Ok(void)
    }

    /// Makes a void's events count again, except those that another void covers.
    pub async fn reverse_void(&self, author: &str, id: i64) -> Result<()> {
        let void = self.void_in_force(id).await?;
        let (mut write, ..) = self.correct(&void, Effect::Restores).await?;
        check_unchanged(&write, &void)?;
        if void.first_position <= write.head.events_pruned {
            return Err(Error::Conflict(
                "This void's raw events are no longer kept, so it cannot be reversed. It can be \
                 ended, so that events from now on count."
                    .to_owned(),
            ));
        }
        write.record(author, Action::ReverseVoid { id });
        write.commit().await
    }

    /// Lets events count from now on, and leaves earlier ones void. A void that has ended stays as
    /// it is, and one that has not begun is reversed.
    pub async fn end_void(&self, author: &str, id: i64) -> Result<()> {
        let (void, now) = (self.void_in_force(id).await?, self.clock.now());
        if void.scope.to <= now {
            return Ok(());
        }
        // Events may be dated a little ahead, so some of the rest may have arrived already.
        let mut rest = void.clone();
        rest.scope.from = now.max(void.scope.from);
        let (mut write, ..) = self.correct(&rest, Effect::Restores).await?;
        check_unchanged(&write, &void)?;
        let has_begun = void.scope.from < now;
        write.record(
            author,
            if has_begun { Action::EndVoid { id, at: now } } else { Action::ReverseVoid { id } },
        );
        write.commit().await
    }

    async fn void_in_force(&self, id: i64) -> Result<Void> {
        self.refresh().await?;
        self.settings().voids.get(&id).cloned().ok_or_else(|| no_void(id))
    }

    /// A commit with a correction for each event that `void` matches and no other does, the position
    /// of the first that it matches, and the number of corrections.
    async fn correct(&self, void: &Void, effect: Effect) -> Result<(Write<'_>, i64, usize)> {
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
        scan_originals(&mut self.store.connect().await?, (0, scanned), &test.times, &mut collect)
            .await?;
        let mut write = self.write().await?;
        let head = write.head;
        scan_originals(write.side_sql(), (scanned, head.position), &test.times, &mut collect)
            .await?;
        if matched.len() > MAX_VOID_EVENTS {
            return Err(Error::invalid(
                "to",
                format!("covers more than {MAX_VOID_EVENTS} events; use shorter ranges"),
            ));
        }

        let others = write.settings.voids.values().filter(|other| other.id != void.id);
        let others: Vec<VoidTest> = others.map(|other| other.test(&self.ids.read())).collect();
        matched.retain(|event| !others.iter().any(|other| other.matches(event)));
        let (first_position, events) = (first_position.unwrap_or(write.position), matched.len());
        write.add_events(matched);
        Ok((write, first_position, events))
    }
}

fn check_unchanged(write: &Write, void: &Void) -> Result<()> {
    match write.settings.voids.get(&void.id) {
        None => Err(no_void(void.id)),
        Some(now) if now == void => Ok(()),
        Some(_) => Err(Error::Conflict("Somebody has just ended this void.".to_owned())),
    }
}

fn no_void(id: i64) -> Error {
    Error::NotFound(format!("There is no void {id} in force."))
}
