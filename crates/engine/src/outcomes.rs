//! What a ranking earned, day by day.

use foldhash::HashSet;
use jiff::Timestamp;
use scoring::{Day, Formula, Freshness, Metric, Moment};
use serde::Serialize;
use store::exposure;
use utoipa::ToSchema;

use crate::{
    error::{Error, Result},
    log::{Bucket, Engine, Snapshot},
    work::compute,
};

/// Orders are counted as held by this many of a board's products.
pub const OUTCOME_TOP: usize = 20;
const MOST_DAYS: u16 = 90;

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct DayOutcome {
    #[schema(value_type = String, format = Date)]
    pub date: Day,
    pub impressions: i64,
    pub clicks: i64,
    /// The whole shop's order lines, less cancels.
    pub orders: i64,
    /// Those of them for the top 20 with which the day opened, under the formula that was live at
    /// its end. Null before the ranking existed.
    pub orders_in_top: Option<i64>,
    /// The versions that were published on this day.
    pub published: Vec<u32>,
    /// The experiments that ran on it.
    pub experiments: Vec<String>,
}

impl Engine {
    /// The last `days` days, oldest first.
    pub async fn outcomes(&self, ranking: &str, days: u16) -> Result<Vec<DayOutcome>> {
        if !(1..=MOST_DAYS).contains(&days) {
            return Err(Error::invalid("days", format!("must be from 1 to {MOST_DAYS}")));
        }
        let (snapshot, zone, today) = (self.exact_snapshot().await?, self.zone(), self.today());
        let (settings, first) = (&snapshot.settings, today - i32::from(days - 1));
        let versions = settings.versions(ranking)?;
        let seen = exposure::since(&mut self.store.connect().await?, ranking, first.0).await?;
        let day_of = |time: Timestamp| zone.hour_of(time).day();
        let mut outcomes = Vec::new();
        for day in first.through(today) {
            let live =
                versions.iter().rfind(|it| it.published_at.is_none_or(|at| day_of(at) <= day));
            let (orders, orders_in_top) =
                self.orders(&snapshot, day, live.map(|it| &it.formula)).await?;
            let exposure = seen.get(&day.0).copied().unwrap_or_default();
            let published = versions.iter().filter(|it| it.published_at.map(day_of) == Some(day));
            let experiments = settings.experiments.iter().filter(|it| {
                let span = day_of(it.started_at)..=it.stopped_at.map_or(today, day_of);
                it.plan.ranking == ranking && span.contains(&day)
            });
            outcomes.push(DayOutcome {
                date: day,
                impressions: exposure.impressions,
                clicks: exposure.clicks,
                orders,
                orders_in_top: live.map(|_| orders_in_top),
                published: published.map(|it| it.version).collect(),
                experiments: experiments.map(|it| it.plan.name.clone()).collect(),
            });
        }
        Ok(outcomes)
    }

    /// A day's orders, and those of them that its opening top held. The day's own board would be
    /// judged by the orders that made it.
    async fn orders(
        &self,
        snapshot: &Snapshot,
        day: Day,
        formula: Option<&Formula>,
    ) -> Result<(i64, i64)> {
        let Some(block) = self.block(snapshot, Bucket::of_day(day)).await? else {
            return Ok((0, 0));
        };
        let mut top = HashSet::default();
        if let Some(formula) = formula.filter(|_| block.total(Metric::ORDERS) > 0) {
            let opening = if formula.freshness == Freshness::Daily { day } else { day - 1 };
            let spec = self.whole_spec(formula.clone(), Moment::of_day(opening));
            let entries =
                self.rank_once(snapshot, &spec, |it, terms| it.board(terms).top(OUTCOME_TOP));
            top.extend(entries.await?.iter().map(|entry| entry.product));
        }
        let catalog = snapshot.catalog.clone();
        Ok(compute(move || {
            let (mut all, mut held) = (0, 0);
            for (product, orders) in block.values(Metric::ORDERS) {
                let kept = (orders - block.get(product, Metric::CANCELS)).max(0);
                all += kept;
                held += if top.contains(&catalog.parent(product)) { kept } else { 0 };
            }
            (all, held)
        })
        .await)
    }
}
