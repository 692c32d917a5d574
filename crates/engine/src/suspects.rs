//! Products near the top whose rank looks gamed. `docs/catalog.md` has the method.

mod patterns;
mod survey;

use std::sync::Arc;

use jiff::Timestamp;
use scoring::{Block, BlockBuilder, Board, BoardSpec, ProductKey, RankBy, Term, Window};
use serde::Serialize;
use utoipa::ToSchema;

pub use self::patterns::Reason;
use self::{patterns::Finding, survey::Survey};
use crate::{
    error::Result,
    log::{Bucket, Circumstances, Engine, Event, Shoppers, Snapshot, Tally, id_hash},
    settings::VoidScope,
    work::compute,
};

/// How many of a board's products are looked at.
pub const SUSPECTS_TOP: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Suspects {
    /// The live events from this time on were read.
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
    /// How many those are. Imported events keep no shopper ids.
    pub events: usize,
    pub items: Vec<Suspect>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Suspect {
    pub product_id: String,
    pub name: Option<String>,
    pub rank: u32,
    /// Without the events in question. Null is off the board.
    pub rank_without: Option<u32>,
    pub reason: Reason,
    /// The busiest first, up to 10,000.
    pub user_ids: Vec<String>,
    /// The events in question, and those of them that name no shopper, are orders, or are cancels.
    pub events: usize,
    pub without_shopper: usize,
    pub orders: usize,
    pub cancels: usize,
    /// The voids that take those events back: one for the product, or for each variant.
    pub voids: Vec<VoidScope>,
}

impl Engine {
    pub async fn suspects(
        &self,
        snapshot: Arc<Snapshot>,
        formula: scoring::Formula,
        moment: scoring::Moment,
    ) -> Result<Suspects> {
        // Its reasons are about a score, and a rise cannot be worked out for one product alone.
        let spec = self.whole_spec(scoring::Formula { rank_by: RankBy::Score, ..formula }, moment);
        let board = self.board(&snapshot, &spec).await?;
        let (board, top) = compute(move || {
            let top: Vec<ProductKey> =
                board.top(SUSPECTS_TOP).iter().map(|it| it.product).collect();
            (board, top)
        })
        .await;
        let survey = self.survey(&snapshot, &spec.window(), &top).await?;
        let mut blocks = Vec::new();
        for bucket in crate::ranking::buckets(&spec.window(), spec.segment.audience) {
            blocks.push((bucket, self.block(&snapshot, bucket).await?));
        }
        let judge = Judge { snapshot, spec, board, blocks, survey };
        Ok(compute(move || Suspects {
            since: judge.survey.since,
            events: judge.survey.events,
            items: (1..)
                .zip(top)
                .filter_map(|(rank, product)| judge.suspect(rank, product))
                .collect(),
        })
        .await)
    }
}

struct Judge {
    snapshot: Arc<Snapshot>,
    spec: BoardSpec,
    board: Board,
    /// Those of the board's window.
    blocks: Vec<(Bucket, Option<Arc<Block>>)>,
    survey: Survey,
}

impl Judge {
    fn suspect(&self, rank: u32, product: ProductKey) -> Option<Suspect> {
        let (catalog, events) = (&self.snapshot.catalog, self.survey.of_product.get(&product)?);
        let findings = patterns::find(&self.survey, &self.spec.formula, product, events);
        findings.into_iter().find_map(|Finding { reason, users, times, score_left }| {
            let named: foldhash::HashSet<&str> = users.iter().copied().collect();
            let is_meant = |event: &Event| {
                times.contains(&event.at)
                    && (named.is_empty() || named.contains(event.user.as_str()))
            };
            let (meant, kept): (Vec<&Event>, Vec<&Event>) =
                events.iter().partition(|it| is_meant(it));
            let score = self.score_with(product, events, kept);
            (score <= score_left * self.board.score(product)).then_some(())?;

            let mut as_sent: Vec<ProductKey> = meant.iter().map(|event| event.product).collect();
            as_sent.sort_unstable();
            as_sent.dedup();
            let time = |at| Timestamp::from_millisecond(at).unwrap_or_default();
            let void = |product| VoidScope {
                user_id: None,
                user_ids: users.iter().map(|&id| id.to_owned()).collect(),
                product_id: Some(catalog.id(product)),
                from: time(times.start),
                to: time(times.end),
                note: "From Suspects".to_owned(),
            };
            let count = |test: fn(&Event) -> bool| meant.iter().filter(|event| test(event)).count();
            Some(Suspect {
                product_id: catalog.id(product),
                name: catalog.shown(product).name.map(str::to_owned),
                rank,
                rank_without: self.board.rank_at(product, score),
                reason,
                user_ids: patterns::busiest(meant.iter().copied())
                    .into_iter()
                    .map(|it| it.0.to_owned())
                    .collect(),
                events: meant.len(),
                without_shopper: count(|event| event.user.is_empty()),
                orders: count(|event| event.activity.kind() == scoring::EventType::Order),
                cancels: count(|event| event.activity.kind() == scoring::EventType::Cancel),
                voids: as_sent.into_iter().map(void).collect(),
            })
        })
    }

    /// A product's score if of its `events` only those that are `kept` counted.
    fn score_with(&self, product: ProductKey, events: &[Event], kept: Vec<&Event>) -> f64 {
        let (with, without) = (self.totals(events.iter().collect()), self.totals(kept));
        let (products, window) = (self.snapshot.catalog.products(), self.spec.window());
        let mut blocks = self.blocks.iter().map(|(bucket, stored)| {
            let of_bucket =
                |blocks: &'_ [(Bucket, Block)], sign: i64, totals: &mut BlockBuilder| {
                    for (_, block) in blocks.iter().filter(|(other, _)| other == bucket) {
                        for metric in block.metrics() {
                            block
                                .values(metric)
                                .for_each(|(key, value)| totals.add(key, metric, sign * value));
                        }
                    }
                };
            let (stored, mut totals) = (stored.as_ref()?, BlockBuilder::default());
            for member in products.families.members(product) {
                stored
                    .metrics()
                    .for_each(|metric| totals.add(member, metric, stored.get(member, metric)));
            }
            of_bucket(&with, -1, &mut totals);
            of_bucket(&without, 1, &mut totals);
            Some(Arc::new(totals.finish()))
        });
        let terms: Vec<Term> = Window::terms(&window, |_| blocks.next().flatten());
        self.snapshot.catalog.pipeline(&self.spec).scores(&terms, vec![product])[0].score.max(0.0)
    }

    fn totals(&self, events: Vec<&Event>) -> Vec<(Bucket, Block)> {
        let mut shoppers = Shoppers::new(&self.snapshot.settings.shop.signals);
        let mut tally = Tally::default();
        for event in events {
            let circumstances = Circumstances {
                bucket: event.bucket(),
                at: event.at,
                shopper: id_hash(&event.user),
                order: event.link().id,
                ordered_in: event
                    .link()
                    .placed
                    .map(|(_, hour)| Bucket::of_hour(hour).of(event.audience)),
            };
            shoppers.record(&mut tally, event.product, event.activity, circumstances);
        }
        shoppers.settle(|more| tally.append(more));
        tally.finish()
    }
}
