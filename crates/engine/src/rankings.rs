//! Reads a ranking, as the API and `rank` give it.

use jiff::Timestamp;
use scoring::{Day, Entry, Formula, Moment, Period};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{BoardSpec, Engine, Error, Result, Segment, Snapshot, compute};

pub const MAX_PAGE_SIZE: usize = 1000;

pub struct Rankings {
    engine: Engine,
}

/// Which board to read.
#[derive(Debug, Clone)]
pub struct BoardQuery {
    pub ranking: String,
    /// A formula to use in place of the ranking's live one.
    pub draft: Option<Formula>,
    pub moment: Moment,
    pub segment: Segment,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct RankingPage {
    #[schema(value_type = String, format = Date)]
    pub date: Day,
    pub period: Period,
    /// Only for the hour period.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hour: Option<u8>,
    /// Null for a draft.
    pub formula_version: Option<u32>,
    /// When the server last took in a change.
    #[schema(value_type = String, format = DateTime)]
    pub as_of: Timestamp,
    /// Products on the whole board.
    pub total: usize,
    pub page: usize,
    pub size: usize,
    pub items: Vec<Item>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Item {
    pub rank: u32,
    /// On the board of the day, or hour, before.
    pub previous_rank: Option<u32>,
    pub product_id: String,
    pub score: f64,
    pub name: Option<String>,
    pub brand: Option<String>,
    pub category: Option<String>,
    pub price: Option<f64>,
    pub image_url: Option<String>,
}

/// Rank and score are null off the board.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Place {
    pub product_id: String,
    pub rank: Option<u32>,
    pub score: Option<f64>,
}

impl BoardQuery {
    /// The board's definition, and its formula's version unless it is a draft.
    fn resolve(&self, snapshot: &Snapshot) -> Result<(BoardSpec, Option<u32>)> {
        let live = snapshot.settings.live(&self.ranking)?;
        let formula = self.draft.unwrap_or(live.formula);
        let spec = BoardSpec { formula, moment: self.moment, segment: self.segment.clone() };
        Ok((spec, self.draft.is_none().then_some(live.version)))
    }
}

impl Rankings {
    /// Reads from the store alone.
    pub fn from_store(engine: Engine) -> Self {
        Self { engine }
    }

    /// The `page`-th `size` products, counting pages from 1.
    pub async fn page(&self, query: &BoardQuery, page: usize, size: usize) -> Result<RankingPage> {
        let skipped = page
            .checked_sub(1)
            .ok_or_else(|| Error::invalid("page", "counts from 1"))?
            .saturating_mul(size);
        let snapshot = self.engine.snapshot().await?;
        let (spec, formula_version) = query.resolve(&snapshot)?;
        let board = self.engine.board(&snapshot, &spec).await?;
        let (total, entries): (usize, Vec<Entry>) = compute(move || {
            let total = board.count();
            let depth = if skipped < total { skipped.saturating_add(size) } else { 0 };
            (total, board.top(depth).into_iter().skip(skipped).collect())
        })
        .await;

        let before = self
            .engine
            .board(&snapshot, &BoardSpec { moment: spec.moment.shifted(-1), ..spec })
            .await?;
        let products: Vec<_> = entries.iter().map(|entry| entry.product).collect();
        let previous_ranks = compute(move || before.ranks(&products)).await;
        let items = entries.into_iter().zip(previous_ranks).enumerate().map(
            |(row, (entry, previous_rank))| {
                let details = snapshot.catalog.details(entry.product);
                Item {
                    rank: (skipped + row + 1) as u32,
                    previous_rank,
                    product_id: snapshot.catalog.id(entry.product),
                    score: entry.score,
                    name: details.name.map(str::to_owned),
                    brand: details.brand.map(str::to_owned),
                    category: details.category.map(str::to_owned),
                    price: details.price,
                    image_url: details.image_url.map(str::to_owned),
                }
            },
        );
        Ok(RankingPage {
            date: query.moment.day(),
            period: query.moment.period(),
            hour: query.moment.hour(),
            formula_version,
            as_of: snapshot.as_of,
            total,
            page,
            size,
            items: items.collect(),
        })
    }
}
