//! Follows the log into an experiment's stored ledger. Each event is read once.
//!
//! Any instance may count. A step reads and computes without a lock, and its commit holds only if
//! the ledger is still at the position from which it started, and nobody has been erased.

use std::collections::BTreeMap;

use foldhash::HashMap;
use scoring::{
    EventType, ProductKey,
    experiment::{Analysis, Deed, FirstLedger, Journey, Ledger},
};
use store::{
    codec,
    events::Batches,
    experiments::{self, Shard, Users, shard_of},
};

use super::NO_VARIANT;
use crate::{
    catalog::Catalog,
    error::Result,
    log::{ERASED, Engine, Event, Shown, Snapshot, WHOLE_ORDER, next_commits},
    settings::Experiment,
    work::compute,
};

/// A step ends at about this many users or commits, which bounds its memory. Past some tens of
/// thousands of users it rewrites every shard, so a longer one costs ingest no longer a wait.
const STEP_USERS: usize = 250_000;
const STEP_COMMITS: i64 = 4096;
const LARGEST_AMOUNT: f64 = 1e12;

#[derive(Debug, Clone)]
pub struct Results {
    pub experiment: Experiment,
    pub analysis: Analysis,
    pub ledger: Ledger,
    /// Whether its users have been forgotten, so that no late event or void changes it any more.
    pub is_final: bool,
}

/// What some commits add to one user's journey.
#[derive(Default)]
struct News {
    deeds: Journey,
    /// These can be valued only beside the stored journey.
    unpriced: Vec<Unpriced>,
}

struct Unpriced {
    second: u32,
    deed: Deed,
    count: i64,
    product: ProductKey,
    quantity: f64,
    /// The catalog's price, or else that at which the whole line is worth 1.
    listed: f64,
}

type Counted = experiments::Counted<Ledger>;

impl Engine {
    /// An experiment's results, with every event that this process has seen.
    pub async fn results(&self, name: &str) -> Result<Results> {
        let snapshot = self.exact_snapshot().await?;
        let experiment = snapshot.settings.experiment(name)?.clone();
        let Counted { ledger, is_closed, .. } =
            Box::pin(self.count(&experiment, &snapshot)).await?;
        let analysis = Analysis::new(&experiment.plan, &ledger.totals(experiment.plan.arms.len()));
        Ok(Results { experiment, analysis, ledger, is_final: is_closed })
    }

    /// `experiment` is as `snapshot` has it, so that a stop is known before the events that follow it.
    async fn count(&self, experiment: &Experiment, snapshot: &Snapshot) -> Result<Counted> {
        let id = experiment.id;
        loop {
            let _turn = self.counting_turn.lock().await;
            let counted = self.counted(experiment, snapshot.position).await?;
            if counted.is_closed || counted.position >= snapshot.position {
                return Ok(counted);
            }
            let (position, news) = self
                .read_news(experiment, &snapshot.catalog, counted.position, snapshot.position)
                .await?;
            let mut wanted: Vec<i64> = news.keys().copied().map(shard_of).collect();
            wanted.sort_unstable();
            wanted.dedup();
            let stored = experiments::shards(&mut self.store.connect().await?, id, &wanted).await?;
            let ledger = counted.ledger.clone();
            let (ledger, shards) = compute(move || enter(ledger, stored, news)).await?;

            let mut transaction = self.store.write().await?;
            self.check_log(&mut transaction).await?;
            experiments::advance(&mut transaction, (id, &counted), position, ledger, shards)
                .await?;
            transaction.commit().await?;
        }
    }

    /// The experiment's row. A new one starts just before the first commit that can concern it.
    async fn counted(&self, experiment: &Experiment, through: i64) -> Result<Counted> {
        loop {
            let mut connection = self.store.connect().await?;
            if let Some(stored) = experiments::counted(&mut connection, experiment.id).await? {
                drop(connection);
                let ledger = match codec::FIRST_LEDGER.decode(&stored.ledger) {
                    Ok(first) => self.upgrade_ledger((experiment.id, &stored), first).await?,
                    Err(_) => codec::LEDGER.decode(&stored.ledger)?,
                };
                let experiments::Counted { position, is_closed, erasures, .. } = stored;
                return Ok(Counted { position, is_closed, erasures, ledger });
            }
            let mut batches = batches(experiment, 0, through);
            batches.skip_early(&mut connection).await?;
            drop(connection);
            let ledger = codec::LEDGER.encode(&Ledger::default());
            experiments::start(&self.store, experiment.id, batches.after, ledger).await?;
        }
    }

    /// Reads the sizes of users' spending from their journeys, and stores the ledger with them.
    async fn upgrade_ledger(
        &self,
        (id, stored): (i64, &experiments::Counted),
        first: FirstLedger,
    ) -> Result<Ledger> {
        let (mut recounted, mut next) = (Ledger::default(), Some(i64::MIN));
        while let Some(from) = next {
            let shards =
                experiments::shards_from(&mut self.store.connect().await?, id, from).await?;
            next = shards.last().map(|(shard, _)| shard + 1);
            for (_, users) in shards {
                for (_, journey) in codec::SHARD.decode::<Users>(&users)? {
                    recounted.replace(&Journey::default(), &codec::JOURNEY.decode(journey)?);
                }
            }
        }
        let ledger = first.upgraded(recounted);
        let (mut transaction, encoded) = (self.store.write().await?, codec::LEDGER.encode(&ledger));
        experiments::advance(&mut transaction, (id, stored), stored.position, encoded, Vec::new())
            .await?;
        transaction.commit().await?;
        Ok(ledger)
    }

    /// What some commits after `position` add to each user's journey, and the position of the last.
    async fn read_news(
        &self,
        experiment: &Experiment,
        catalog: &Catalog,
        position: i64,
        through: i64,
    ) -> Result<(i64, HashMap<i64, News>)> {
        let mut batches = batches(experiment, position, through.min(position + STEP_COMMITS));
        let (mut news, mut connection) = (HashMap::default(), self.store.connect().await?);
        while let Some(some) = next_commits(&mut connection, &mut batches).await? {
            let (experiment, catalog) = (experiment.clone(), catalog.clone());
            let full_at;
            (full_at, news) = compute(move || {
                let filling = some.iter().find(|batch| {
                    batch.events.iter().for_each(|it| note(&experiment, &catalog, it, &mut news));
                    news.len() >= STEP_USERS
                });
                (filling.map(|batch| batch.position), news)
            })
            .await;
            if let Some(position) = full_at {
                return Ok((position, news));
            }
        }
        Ok((batches.through, news))
    }
}

/// The commits between two positions that may concern the experiment.
fn batches(experiment: &Experiment, after: i64, through: i64) -> Batches {
    let end = experiment.stopped_at.map_or(i64::MAX, |at| at.as_millisecond() + 1);
    Batches { after, through, times: experiment.started_at.as_millisecond()..end }
}

/// Adds an event to its user's journey, if it concerns the experiment. Voids and their reversals
/// reach the log as copies of the events that they cover, and are taken out or put back here.
fn note(experiment: &Experiment, catalog: &Catalog, event: &Event, news: &mut HashMap<i64, News>) {
    let (plan, activity) = (&experiment.plan, event.activity);
    let since = event.at - experiment.started_at.as_millisecond();
    let is_late = experiment.stopped_at.is_some_and(|at| event.at > at.as_millisecond());
    if since < 0 || is_late || event.user.is_empty() || event.user.starts_with(ERASED) {
        return;
    }
    let count = event.sign();
    let is_elsewhere = |shown: &Shown| match shown.experiment.as_str() {
        "" => !shown.ranking.is_empty() && shown.ranking != plan.ranking,
        named => named != plan.name,
    };
    let deed = match (activity.kind(), event.shown.as_deref()) {
        _ if count == 0 || event.product == WHOLE_ORDER => None,
        (EventType::Order, _) => Some(Deed::Order),
        (EventType::Cancel, _) if event.link().is_booking => Some(Deed::Refund),
        (EventType::Cancel, _) => Some(Deed::Cancel),
        (_, Some(shown)) if is_elsewhere(shown) => None,
        (EventType::Click, _) => Some(Deed::Click),
        (EventType::Impression, Some(shown)) if shown.arm == NO_VARIANT => None,
        (EventType::Impression, Some(shown)) if !shown.arm.is_empty() => {
            Some(plan.arm_named(&shown.arm).map_or(Deed::Stray, |arm| Deed::Shown(arm as u8)))
        }
        (EventType::Impression, _) => {
            experiment.assign(&event.user, event.audience).map(|arm| Deed::Assigned(arm as u8))
        }
        _ => None,
    };
    let Some(deed) = deed else { return };
    let (second, product) = ((since / 1000) as u32, event.product);
    let news = news.entry(experiment.user_key(&event.user)).or_default();
    match (activity.quantity(), activity.price()) {
        (None, _) => news.deeds.add(second, deed, count, 0.0),
        (Some(quantity), Some(price)) => {
            news.deeds.add(second, deed, count, (price * quantity).min(LARGEST_AMOUNT))
        }
        (Some(quantity), None) => {
            let listed = catalog.products().price(product).unwrap_or(1.0 / quantity);
            news.unpriced.push(Unpriced { second, deed, count, product, quantity, listed });
        }
    }
}

/// The ledger with `news` entered, and the shards that go with it, both encoded.
fn enter(
    mut ledger: Ledger,
    stored: Vec<Shard>,
    news: HashMap<i64, News>,
) -> Result<(Vec<u8>, Vec<Shard>)> {
    let (mut stored, mut news) = (HashMap::from_iter(stored), Vec::from_iter(news));
    news.sort_unstable_by_key(|(user, _)| *user);
    let mut shards = Vec::new();
    for news in news.chunk_by_mut(|a, b| shard_of(a.0) == shard_of(b.0)) {
        let shard = shard_of(news[0].0);
        let encoded = stored.remove(&shard);
        let before = encoded.as_deref().map(|it| codec::SHARD.decode::<Users>(it)).transpose()?;
        let mut users = BTreeMap::from_iter(before.unwrap_or_default());
        let mut journeys = Vec::new();
        for (user, new) in news {
            let before = users.get(user).map(|it| codec::JOURNEY.decode(it)).transpose()?;
            let before: Journey = before.unwrap_or_default();
            let now = std::mem::take(new).added_to(before.clone());
            ledger.replace(&before, &now);
            journeys.push((*user, codec::JOURNEY.encode(&now)));
        }
        users.extend(journeys.iter().map(|(user, journey)| (*user, &journey[..])));
        shards.push((shard, codec::SHARD.encode(&Users::from_iter(users))));
    }
    Ok((codec::LEDGER.encode(&ledger), shards))
}

impl News {
    fn added_to(self, mut journey: Journey) -> Journey {
        journey.merge(self.deeds);
        for Unpriced { second, deed, count, product, quantity, listed } in self.unpriced {
            let price = journey.valued_at(second, product, listed);
            journey.add(second, deed, count, (price * quantity).min(LARGEST_AMOUNT));
        }
        journey
    }
}
