//! Where given products stand in a ranking.

use redis::{Pipeline, Value, from_redis_value};
use scoring::{Board, ProductKey};
use serde::Serialize;
use utoipa::ToSchema;

use super::rankings::{Mirrored, Reading};
use crate::{
    error::Result,
    log::Snapshot,
    serving::{BoardQuery, Rankings},
};

/// Rank and score are null off the board.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Place {
    pub product_id: String,
    pub rank: Option<u32>,
    pub score: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Standing {
    #[serde(flatten)]
    pub place: Place,
    /// From 0 to 1, the share of the board that scores no higher; 0 off the board.
    pub popularity: f64,
}

impl Rankings {
    /// Where each of `ids` stands, in their order. A variant stands where its parent does.
    pub async fn places(&self, query: &BoardQuery, ids: &[&str]) -> Result<Vec<Place>> {
        let (reading, products) = self.prepare_for(query, ids).await?;
        let Reading { snapshot, spec, key, .. } = &reading;
        let lookups = |pipeline: &mut Pipeline, key: &str| {
            for (&id, product) in ids.iter().zip(&products) {
                let id =
                    product.map_or_else(|| id.to_owned(), |product| snapshot.catalog.id(product));
                pipeline.zrevrank(key, &id).zscore(key, &id);
            }
        };
        let mirrored = self.read_redis(key.as_deref(), spec, lookups).await;
        let mirrored = mirrored.filter(|it| !self.is_edited(snapshot, ids, it.board.position));
        let mirrored = mirrored.and_then(|Mirrored { board, depth, answers }| {
            let found: Vec<(Option<u32>, Option<f64>)> =
                from_redis_value(Value::Array(answers)).ok()?;
            // A product that a segment's set lacks may be further down.
            (depth == board.count || found.iter().all(|place| place.0.is_some())).then_some(found)
        });
        Ok(match mirrored {
            Some(found) => {
                let place = |(id, (place, score)): (&&str, (Option<u32>, _))| {
                    Place::new(id, place.map(|it| it + 1), score)
                };
                ids.iter().zip(found).map(place).collect()
            }
            None => self.places_in_store(&reading, ids, &products, |_, _| ()).await?.0,
        })
    }

    /// Each of `ids` once, in the board's order. Those that are off it come last, as they were given.
    pub async fn rerank(&self, query: &BoardQuery, ids: &[&str]) -> Result<Vec<Standing>> {
        let mut seen = foldhash::HashSet::default();
        let ids: Vec<&str> = ids.iter().copied().filter(|id| seen.insert(*id)).collect();
        let (reading, products) = self.prepare_for(query, &ids).await?;
        let (places, shares) =
            self.places_in_store(&reading, &ids, &products, Board::popularities).await?;
        let mut standings: Vec<Standing> = places
            .into_iter()
            .zip(shares)
            .map(|(place, popularity)| Standing { place, popularity })
            .collect();
        standings.sort_by_key(|standing| standing.place.rank.unwrap_or(u32::MAX));
        Ok(standings)
    }

    /// Also gives the product that is ranked in each id's place, if the id is known.
    async fn prepare_for(
        &self,
        query: &BoardQuery,
        ids: &[&str],
    ) -> Result<(Reading, Vec<Option<ProductKey>>)> {
        let mut reading = self.prepare(query, false).await?;
        if self.is_edited(&reading.snapshot, ids, reading.snapshot.position) {
            reading = self.prepare(query, true).await?;
        }
        let catalog = &reading.snapshot.catalog;
        let ranked =
            |key: ProductKey| ((key as usize) < catalog.len()).then(|| catalog.parent(key));
        let products =
            catalog.with_ids(|known| ids.iter().map(|id| ranked(known.key(id)?)).collect());
        Ok((reading, products))
    }

    /// Whether the catalog may have changed any of them, or a parent of one, after `position`.
    fn is_edited(&self, snapshot: &Snapshot, ids: &[&str], position: i64) -> bool {
        let products = || -> Vec<ProductKey> {
            let known = self.engine.ids.read();
            ids.iter()
                .filter_map(|id| known.key(id))
                .flat_map(|key| [key, snapshot.catalog.parent(key)])
                .collect()
        };
        position < self.engine.position()
            && self.engine.unedited_until(&products(), position).is_none()
    }

    /// Their places on the store's board, and what else is `read` of them.
    async fn places_in_store<More: Send + 'static>(
        &self,
        Reading { snapshot, spec, .. }: &Reading,
        ids: &[&str],
        products: &[Option<ProductKey>],
        read: fn(&Board, &[ProductKey]) -> More,
    ) -> Result<(Vec<Place>, More)> {
        // No product has the last key, so an unknown id has no score.
        let products: Vec<_> = products.iter().map(|product| product.unwrap_or(u32::MAX)).collect();
        let work = move |board: &Board| {
            let scores: Vec<f64> = products.iter().map(|&product| board.score(product)).collect();
            (board.ranks(&products), scores, read(board, &products))
        };
        let (ranks, scores, more) =
            Box::pin(self.engine.read_board(&self.queues, (snapshot, spec), ids.len(), work))
                .await?;
        let place = |((id, rank), score): ((&&str, _), _)| Place::new(id, rank, Some(score));
        Ok((ids.iter().zip(ranks).zip(scores).map(place).collect(), more))
    }
}

impl Place {
    fn new(id: &str, rank: Option<u32>, score: Option<f64>) -> Self {
        let (rank, score) = rank.zip(score).unzip();
        Self { product_id: id.to_owned(), rank, score }
    }
}
