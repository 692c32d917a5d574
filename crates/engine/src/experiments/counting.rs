//! Follows the log into an experiment's stored ledger. Each event is read once.
//!
//! Any instance may count. A step reads and computes without a lock, and its commit holds only if
//! the ledger is still at the position from which it started.

use foldhash::HashMap;
use scoring::{
    EventType,
    experiment::{Analysis, Deed, Journey, Ledger},
};

use super::{Experiment, users};
use crate::{
    Catalog, Effect, Engine, Event, Result, Snapshot, compute,
    store::{codec, events::Batches},
};

/// A step ends at about this many users or commits, so that ingest never waits long for its write.
const STEP_USERS: usize = 4000;
const STEP_COMMITS: i64 = 4096;

#[derive(Debug, Clone)]
pub struct Results {
    pub experiment: Experiment,
    pub analysis: Analysis,
    pub ledger: Ledger,
    /// Whether its users have been forgotten, so that no late event or void changes it any more.
    pub is_final: bool,
}

/// An experiment's row in the store.
struct Counted {
    /// Events up to this log position are in the ledger.
    position: i64,
    is_closed: bool,
    ledger: Ledger,
}

impl Engine {
    /// An experiment's results, with every event that this process has seen.
    pub async fn results(&self, name: &str) -> Result<Results> {
        let snapshot = self.exact_snapshot().await?;
        let experiment = snapshot.settings.experiment(name)?;
        let Counted { ledger, is_closed, .. } =
            Box::pin(self.count(&experiment, &snapshot)).await?;
        let analysis = Analysis::new(&experiment.plan, &ledger.totals(experiment.plan.arms.len()));
        Ok(Results { experiment, analysis, ledger, is_final: is_closed })
    }

    /// `experiment` is as `snapshot` has it, so that a stop is known before the events that follow it.
    async fn count(&self, experiment: &Experiment, snapshot: &Snapshot) -> Result<Counted> {
        loop {
            let counted = self.counted(experiment, snapshot.position).await?;
            if counted.is_closed || counted.position >= snapshot.position {
                return Ok(counted);
            }
            let (position, news) = self
                .read_news(experiment, &snapshot.catalog, counted.position, snapshot.position)
                .await?;
            let stored =
                users::load(&self.store.pool, experiment.id, news.keys().copied().collect())
                    .await?;
            let (ledger, journeys) = compute(move || enter(counted.ledger, stored, news)).await?;

            let mut transaction = self.store.write().await?;
            let advance = sqlx::query(
                "UPDATE experiments SET position = $1, ledger = $2 WHERE id = $3 AND position = $4 AND closed = 0",
            );
            let advance =
                advance.bind(position).bind(ledger).bind(experiment.id).bind(counted.position);
            if advance.execute(&mut *transaction).await?.rows_affected() == 1 {
                users::save(&mut transaction, experiment.id, journeys).await?;
                transaction.commit().await?;
            }
        }
    }

    /// The experiment's row. A new one starts just before the first commit that can concern it.
    async fn counted(&self, experiment: &Experiment, through: i64) -> Result<Counted> {
        let pool = &self.store.pool;
        loop {
            let row =
                sqlx::query_as("SELECT position, closed, ledger FROM experiments WHERE id = $1");
            let row: Option<(i64, i64, Vec<u8>)> =
                row.bind(experiment.id).fetch_optional(pool).await?;
            if let Some((position, closed, ledger)) = row {
                return Ok(Counted {
                    position,
                    is_closed: closed == 1,
                    ledger: codec::decode(&ledger)?,
                });
            }
            let mut batches = batches(experiment, 0, through);
            batches.skip_early(&mut *pool.acquire().await?).await?;
            sqlx::query("INSERT INTO experiments (id, position, closed, ledger) VALUES ($1, $2, 0, $3) ON CONFLICT DO NOTHING")
                .bind(experiment.id)
                .bind(batches.after)
                .bind(codec::encode(&Ledger::default()))
                .execute(&self.store.writer)
                .await?;
        }
    }

    /// What some commits after `position` add to each user's journey, and the position of the last.
    async fn read_news(
        &self,
        experiment: &Experiment,
        catalog: &Catalog,
        position: i64,
        through: i64,
    ) -> Result<(i64, HashMap<i64, Journey>)> {
        let mut batches = batches(experiment, position, through.min(position + STEP_COMMITS));
        let (mut news, mut connection) = (HashMap::default(), self.store.pool.acquire().await?);
        while let Some(some) = batches.next(&mut connection).await? {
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

    pub(super) async fn closed_experiments(&self) -> Result<Vec<i64>> {
        let closed = sqlx::query_scalar("SELECT id FROM experiments WHERE closed = 1");
        Ok(closed.fetch_all(&self.store.pool).await?)
    }

    pub(super) async fn close_experiment(&self, id: i64) -> Result<()> {
        let close = sqlx::query("UPDATE experiments SET closed = 1 WHERE id = $1");
        close.bind(id).execute(&self.store.writer).await?;
        Ok(())
    }
}

/// The commits between two positions that may concern the experiment.
fn batches(experiment: &Experiment, after: i64, through: i64) -> Batches {
    let end = experiment.stopped_at.map_or(i64::MAX, |at| at.as_millisecond() + 1);
    Batches { after, through, times: experiment.started_at.as_millisecond()..end }
}

/// Adds an event to its user's journey, if it concerns the experiment. Voids and their reversals
/// reach the log as copies of the events that they cover, and are taken out or put back here.
fn note(
    experiment: &Experiment,
    catalog: &Catalog,
    event: &Event,
    news: &mut HashMap<i64, Journey>,
) {
    let (plan, activity) = (&experiment.plan, event.activity);
    let since = event.at - experiment.started_at.as_millisecond();
    let is_late = experiment.stopped_at.is_some_and(|at| event.at > at.as_millisecond());
    if since < 0 || is_late || event.user.is_empty() {
        return;
    }
    let count = match event.effect {
        Effect::Counts | Effect::Restores => 1,
        Effect::Voids => -1,
        Effect::ArrivedVoid => return,
    };
    let deed = match (activity.kind(), event.shown.as_deref()) {
        (EventType::Order, _) => Some(Deed::Order),
        (EventType::Cancel, _) => Some(Deed::Cancel),
        (_, Some(shown)) if shown.experiment != plan.name => None,
        (EventType::Click, _) => Some(Deed::Click),
        (EventType::Impression, Some(shown)) => {
            plan.arm_named(&shown.arm).map(|arm| Deed::Shown(arm as u8))
        }
        (EventType::Impression, None) => {
            plan.assign(&event.user, event.audience).map(|arm| Deed::Assigned(arm as u8))
        }
        _ => None,
    };
    let Some(deed) = deed else { return };
    let amount = activity.quantity().map_or(0.0, |quantity| {
        let price = activity.price().or_else(|| catalog.details(event.product).price);
        price.map_or(1.0, |price| (price * quantity).min(1e12))
    });
    let journey = news.entry(users::key(experiment.id, &event.user)).or_default();
    journey.add((since / 1000) as u32, deed, count, amount);
}

/// The ledger with `news` entered, and the journeys that go with it, both encoded.
fn enter(
    mut ledger: Ledger,
    stored: HashMap<i64, Vec<u8>>,
    news: HashMap<i64, Journey>,
) -> Result<(Vec<u8>, Vec<users::Row>)> {
    let mut journeys = Vec::new();
    for (user, new) in news {
        let before: Journey =
            stored.get(&user).map_or_else(|| Ok(Journey::default()), |it| codec::decode(it))?;
        let mut now = before.clone();
        now.merge(new);
        ledger.replace(&before, &now);
        journeys.push((user, codec::encode(&now)));
    }
    journeys.sort_unstable_by_key(|row| row.0);
    Ok((codec::encode(&ledger), journeys))
}
