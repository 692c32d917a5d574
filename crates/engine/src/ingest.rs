//! Live events: checked one by one, deduplicated, and committed in groups.

mod arrivals;
mod browser;
mod fields;
mod mapping;
mod parse;
mod segment;
mod streams;

use std::{
    collections::{BTreeMap, BTreeSet},
    panic::AssertUnwindSafe,
    sync::Arc,
};

use futures::FutureExt;
use jiff::SignedDuration;
use scoring::{Block, Day};
use serde::Serialize;
use tokio::sync::{mpsc, oneshot};

pub use self::{
    arrivals::*,
    browser::*,
    fields::*,
    mapping::{Mapping, MappingRules},
    parse::*,
};
use crate::{
    error::{Error, Result},
    log::{Bucket, Effect, Engine, OverflowGuard, Write},
};

/// Beyond this many requests waiting for a commit, the next is refused.
const MAX_WAITING: usize = 1024;
/// A commit takes waiting requests until it has this many events.
const GROUP_EVENTS: usize = 50_000;

/// Takes events in. Clones share one queue, whose task ends with the last of them.
#[derive(Clone)]
pub struct Ingest {
    queue: mpsc::Sender<(Batch, oneshot::Sender<Result<Receipt>>)>,
}

/// What became of a batch. Once it is given, the accepted events are on disk.
#[derive(Debug, Clone, Default, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Receipt {
    pub accepted: usize,
    /// Events that were already stored with the same id, type and product.
    pub duplicates: usize,
    /// Events with no product, and orders or cancels at a price of 0.
    pub ignored: usize,
    pub rejected: Vec<Rejection>,
    /// Fields that mean nothing here and were passed over, up to 20.
    pub unknown_fields: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Rejection {
    /// The event's place in the request, from 0.
    pub index: usize,
    pub reason: String,
}

impl Ingest {
    /// An event id is remembered for at least `id_memory`.
    pub fn start(engine: Engine, id_memory: SignedDuration) -> Self {
        let (queue, mut waiting) = mpsc::channel::<(Batch, oneshot::Sender<_>)>(MAX_WAITING);
        tokio::spawn(async move {
            while let Some(first) = waiting.recv().await {
                let mut events = first.0.len();
                let mut group = vec![first];
                while events < GROUP_EVENTS
                    && let Ok(next) = waiting.try_recv()
                {
                    events += next.0.len();
                    group.push(next);
                }
                let (batches, replies): (Vec<_>, Vec<_>) = group.into_iter().unzip();
                // A panic fails these requests only; ingest must go on.
                let outcome =
                    AssertUnwindSafe(commit(&engine, id_memory, batches)).catch_unwind().await;
                match outcome.unwrap_or_else(|_| Err(Error::Store("ingest failed".to_owned()))) {
                    Ok(receipts) => replies
                        .into_iter()
                        .zip(receipts)
                        .for_each(|(reply, it)| _ = reply.send(Ok(it))),
                    Err(error) => {
                        let error = engine.note_damage(error);
                        replies.into_iter().for_each(|reply| _ = reply.send(Err(error.clone())));
                    }
                }
            }
        });
        Self { queue }
    }

    pub async fn submit(&self, batch: Batch) -> Result<Receipt> {
        let (reply, receipt) = oneshot::channel();
        let busy =
            || Error::Busy("Events are arriving faster than they can be stored; send these again.");
        self.queue.try_send((batch, reply)).map_err(|_| busy())?;
        receipt.await.map_err(|_| busy())?
    }

    /// The same, without the wait for a commit where there is nothing to store.
    pub async fn submit_if_any(&self, mut batch: Batch) -> Result<Receipt> {
        if !batch.is_empty() {
            return self.submit(batch).await;
        }
        batch.receipt.rejected.sort_by_key(|rejection| rejection.index);
        Ok(batch.receipt)
    }
}

async fn commit(
    engine: &Engine,
    id_memory: SignedDuration,
    mut batches: Vec<Batch>,
) -> Result<Vec<Receipt>> {
    let mut write = engine.write().await?;
    for zone in batches.iter().filter(|batch| !batch.events.is_empty()).map(|batch| &batch.zone) {
        write.use_zone("ingest", zone)?;
    }
    write.catch_up_recall().await?;
    let mut shop = write.settings.shop.clone();
    for batch in &mut batches {
        if let Some(origin) = &batch.origin {
            // Another consumer, or this one before a failed answer, may have stored some already.
            let first_new = origin.advance(write.side_sql()).await?;
            batch.events.retain(|new| new.index >= first_new);
            batch.receipt.rejected.retain(|rejection| rejection.index >= first_new);
        }
        batch.convert_prices(&mut shop);
        give_keys(engine, &mut write, batch);
        batch.events.iter_mut().for_each(|new| new.identity = new.event.identity());
    }
    let identities = batches.iter().flat_map(|batch| &batch.events).filter_map(|new| new.identity);
    let identities: Vec<_> = identities.collect();
    let older = write.among_older_ids(identities.into_iter(), id_memory).await?;
    let large_days = large_days(engine, &batches).await?;

    let voids = write.settings.void_tests(&engine.ids.read());
    let mut guard = OverflowGuard::default();
    let mut receipts = Vec::new();
    for batch in &mut batches {
        let mut receipt = std::mem::take(&mut batch.receipt);
        let mut accepted = Vec::with_capacity(batch.events.len());
        for NewEvent { index, identity, mut event, .. } in batch.events.drain(..) {
            let product = event.product;
            if identity.is_some_and(|it| older.contains(&it) || !write.recall.remember(it)) {
                receipt.duplicates += 1;
                continue;
            }
            let day = event.hour.day();
            let stored =
                |metric| large_days.get(&day).map_or(0, |block| block.get(product, metric));
            if let Err(overflow) = guard.admit(product, day, event.activity, stored) {
                identity.into_iter().for_each(|it| write.recall.forget(it));
                receipt.rejected.push(Rejection { index, reason: overflow.to_string() });
                continue;
            }
            if voids.iter().any(|void| void.matches(&event)) {
                event.effect = Effect::ArrivedVoid;
            }
            accepted.push(event);
        }
        receipt.accepted = accepted.len();
        receipt.rejected.sort_by_key(|rejection| rejection.index);
        if let Some(origin) = &batch.origin {
            origin.keep_dead_letters(&mut write, &receipt.rejected).await?;
        }
        receipts.push(receipt);
        write.add_events(accepted);
    }

    if write.recall.is_ahead()
        || receipts.iter().any(|receipt| receipt.accepted > 0)
        || batches.iter().any(|batch| batch.origin.is_some())
    {
        write.set_shop("ingest", shop);
        let new_products = write.new_products();
        write.commit().await?;
        engine.note_newcomers(new_products);
    }
    Ok(receipts)
}

/// Gives each event its product's key, or rejects it if that would be one new product too many.
fn give_keys(engine: &Engine, write: &mut Write, batch: &mut Batch) {
    let (count, limit) = engine.newcomers();
    // A sale is worth too much to turn away, and real ones are few.
    let room = |new: &NewEvent| match new.event.activity.kind().is_sale() {
        true => usize::MAX,
        false => limit.saturating_sub(count),
    };
    let is_named = |new: &NewEvent| !new.product_id.is_empty();
    let named = batch.events.iter().filter(|new| is_named(new));
    let mut keys =
        write.keys_within(named.map(|new| (new.product_id.as_str(), room(new)))).into_iter();
    batch.events.retain_mut(|new| {
        let key = if is_named(new) { keys.next().flatten() } else { Some(new.event.product) };
        let Some(key) = key else {
            let reason = format!(
                "events have brought {limit} new product ids today, which is the limit; \
                 add the product to the catalog, or raise --new-products-a-day"
            );
            batch.receipt.rejected.push(Rejection { index: new.index, reason });
            return false;
        };
        new.event.product = key;
        true
    });
}

/// The totals of the days on which these batches could overflow something that is stored.
async fn large_days(engine: &Engine, batches: &[Batch]) -> Result<BTreeMap<Day, Arc<Block>>> {
    /// The guard's own limit leaves this much room.
    const HARMLESS: i64 = 100_000_000_000_000_000;
    let events = batches.iter().flat_map(|batch| &batch.events).map(|new| &new.event);
    let days: BTreeSet<Day> =
        events.filter(|it| OverflowGuard::tracks(it.activity)).map(|it| it.hour.day()).collect();
    let mut blocks = BTreeMap::new();
    for day in days {
        let (snapshot, bucket) = (engine.exact_snapshot().await?, Bucket::of_day(day));
        if snapshot.summary(bucket).peak > HARMLESS {
            blocks.extend(engine.block(&snapshot, bucket).await?.map(|block| (day, block)));
        }
    }
    Ok(blocks)
}
