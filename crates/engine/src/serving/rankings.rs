//! Reads a ranking: from Redis while its marker vouches for a current board, else from the store.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use jiff::Timestamp;
use redis::{Pipeline, Value, from_redis_value};
use scoring::{BoardSpec, Currency, Day, Entry, Formula, Moment, Period, ProductKey, Segment};

use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    error::{Error, Result},
    experiments::ServedArm,
    log::{Engine, Snapshot},
    redis::{Redis, mirror, schedule, segment_mirror},
    work::{Turns, compute},
};

pub const MAX_PAGE_SIZE: usize = 1000;
/// A board in Redis that has missed events for longer than this is passed over.
const MAX_LAG: Duration = Duration::from_millis(700);
/// The same for a segment's board, which is written less often.
const MAX_SEGMENT_LAG: Duration = Duration::from_secs(5);

pub struct Rankings {
    pub(super) engine: Engine,
    pub(super) redis: Redis,
    turns: Turns,
}

/// Which board to read.
#[derive(Debug, Clone)]
pub struct BoardQuery {
    pub ranking: String,
    /// A formula to use in place of the ranking's live one.
    pub draft: Option<Formula>,
    /// An experiment's arm to use in its place, unless there is a draft.
    pub arm: Option<ServedArm>,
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
    /// Null for a draft, and for an experiment's arm.
    pub formula_version: Option<u32>,
    #[serde(flatten)]
    pub served: Served,
    /// Everything acknowledged before this time is included.
    #[schema(value_type = String, format = DateTime)]
    pub as_of: Timestamp,
    /// Of the prices. Null if the shop has named none.
    #[schema(value_type = Option<String>)]
    pub currency: Option<Currency>,
    /// Products on the whole board.
    pub total: usize,
    pub page: usize,
    pub size: usize,
    pub items: Vec<Item>,
    #[serde(skip)]
    pub from_redis: bool,
    #[serde(skip)]
    pub basis: Arc<Basis>,
}

/// The products that a page shows, and a log position at which it was right about them.
#[derive(Debug)]
pub struct Basis {
    products: Vec<ProductKey>,
    position: AtomicI64,
}

impl Basis {
    /// Whether none of them has been sold out or otherwise changed in the catalog since.
    pub fn holds(&self, engine: &Engine) -> bool {
        let until = engine.unedited_until(&self.products, self.position.load(Ordering::Relaxed));
        until.inspect(|&until| self.position.store(until, Ordering::Relaxed)).is_some()
    }
}

/// Both are left out unless the answer is from an experiment's arm.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, ToSchema)]
pub struct Served {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub experiment: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arm: Option<String>,
}

impl Served {
    pub fn new(arm: Option<&ServedArm>) -> Self {
        let (experiment, arm) = arm.map(|it| (it.experiment.clone(), it.arm.clone())).unzip();
        Self { experiment, arm }
    }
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
    /// The first of its paths.
    pub category: Option<String>,
    pub price: Option<f64>,
    pub image_url: Option<String>,
    pub url: Option<String>,
}

/// Rank and score are null off the board.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Place {
    pub product_id: String,
    pub rank: Option<u32>,
    pub score: Option<f64>,
}

/// A board that is about to be read.
struct Reading {
    snapshot: Arc<Snapshot>,
    spec: BoardSpec,
    /// `None` for a draft or an arm.
    version: Option<u32>,
    /// The key of its whole board, if it is due to be in Redis.
    key: Option<String>,
}

/// A board as Redis has it.
struct Mirrored {
    board: mirror::Marker,
    /// How many of its products the sorted set holds.
    depth: usize,
    answers: Vec<Value>,
}

impl Rankings {
    pub fn new(engine: Engine, redis: &Redis) -> Self {
        let turns =
            Turns::new(1024, "Too many different rankings are being asked for at once; try again.");
        Self { engine, redis: redis.lane(Duration::from_millis(250)), turns }
    }

    /// Reads from the store alone.
    pub fn from_store(engine: Engine) -> Self {
        Self::new(engine, &Redis::absent())
    }

    /// The `page`-th `size` products, counting pages from 1.
    pub async fn page(&self, query: &BoardQuery, page: usize, size: usize) -> Result<RankingPage> {
        let quick = self.read_page(query, page, size, false).await?;
        if quick.basis.holds(&self.engine) {
            Ok(quick)
        } else {
            Box::pin(self.read_page(query, page, size, true)).await
        }
    }

    async fn read_page(
        &self,
        query: &BoardQuery,
        page: usize,
        size: usize,
        is_exact: bool,
    ) -> Result<RankingPage> {
        let pages_before =
            page.checked_sub(1).ok_or_else(|| Error::invalid("page", "counts from 1"))?;
        let skipped = pages_before.saturating_mul(size).min(u32::MAX as usize);
        let end = skipped.saturating_add(size).min(i64::MAX as usize);
        let Reading { snapshot, spec, version, key } = self.prepare(query, is_exact).await?;
        let (engine, catalog) = (&self.engine, &snapshot.catalog);

        let range = |pipeline: &mut Pipeline, key: &str| {
            _ = pipeline.zrevrange_withscores(key, skipped as isize, end as isize - 1)
        };
        let mirrored = self.read_redis(key.as_deref(), &spec, range).await.and_then(|mirrored| {
            let Mirrored { board, depth, mut answers } = mirrored;
            (depth >= end.min(board.count)).then_some(())?;
            let members: Vec<(String, f64)> = from_redis_value(answers.pop()?).ok()?;
            // Redis can be a moment ahead, with a product that this snapshot does not know.
            let entry =
                |(id, score): (String, f64)| Some(Entry { product: catalog.key(&id)?, score });
            Some((board, members.into_iter().map(entry).collect::<Option<Vec<_>>>()?))
        });
        let from_redis = mirrored.is_some();
        let read = async {
            let (board, entries) = match mirrored {
                Some(mirrored) => mirrored,
                None => {
                    let (board, position) =
                        (engine.board(&snapshot, &spec).await?, snapshot.position);
                    compute(move || {
                        let count = board.count();
                        let entries = board
                            .top(if skipped < count { end } else { 0 })
                            .into_iter()
                            .skip(skipped);
                        (mirror::Marker { position, count }, entries.collect())
                    })
                    .await
                }
            };
            let before = engine
                .board(&snapshot, &BoardSpec { moment: spec.moment.shifted(-1), ..spec.clone() })
                .await?;
            let products: Vec<_> = entries.iter().map(|entry| entry.product).collect();
            Ok((board, entries, compute(move || before.ranks(&products)).await))
        };
        let (board, entries, previous_ranks) = self.turns.take(Box::pin(read)).await?;
        let products = entries.iter().map(|entry| entry.product).collect();
        let basis = Basis { products, position: board.position.min(snapshot.position).into() };

        let items = (skipped + 1..).zip(entries).zip(previous_ranks).map(
            |((rank, entry), previous_rank)| {
                let details = catalog.shown(entry.product);
                Item {
                    rank: rank as u32,
                    previous_rank,
                    product_id: catalog.id(entry.product),
                    score: entry.score,
                    name: details.name.map(str::to_owned),
                    brand: details.brand.map(str::to_owned),
                    category: details.category_paths().next().map(str::to_owned),
                    price: details.price,
                    image_url: details.image_url.map(str::to_owned),
                    url: details.url.map(str::to_owned),
                }
            },
        );
        Ok(RankingPage {
            date: query.moment.day(),
            period: query.moment.period(),
            hour: query.moment.hour(),
            formula_version: version,
            served: Served::new(query.arm.as_ref()),
            as_of: engine.as_of(board.position),
            currency: snapshot.settings.shop.currency,
            total: board.count,
            page,
            size,
            items: items.collect(),
            from_redis,
            basis: Arc::new(basis),
        })
    }

    /// Where each of `ids` stands, in their order. A variant stands where its parent does.
    pub async fn places(&self, query: &BoardQuery, ids: &[&str]) -> Result<Vec<Place>> {
        let latest = self.engine.snapshot().await?;
        let products: Vec<ProductKey> = {
            let known = self.engine.ids.read();
            let keys = ids.iter().filter_map(|id| known.key(id));
            keys.flat_map(|key| [key, latest.catalog.parent(key)]).collect()
        };
        let is_edited = |position| self.engine.unedited_until(&products, position).is_none();
        let is_exact = is_edited(latest.position);
        let Reading { snapshot, spec, key, .. } = self.prepare(query, is_exact).await?;
        let catalog = &snapshot.catalog;
        let ranked: Vec<_> = ids.iter().map(|id| Some(catalog.parent(catalog.key(id)?))).collect();
        let lookups = |pipeline: &mut Pipeline, key: &str| {
            for (&id, product) in ids.iter().zip(&ranked) {
                let id = product.map_or_else(|| id.to_owned(), |product| catalog.id(product));
                pipeline.zrevrank(key, &id).zscore(key, &id);
            }
        };
        let mirrored = self.read_redis(key.as_deref(), &spec, lookups).await;
        let mirrored = mirrored.filter(|it| !is_edited(it.board.position));
        let mirrored = mirrored.and_then(|Mirrored { board, depth, answers }| {
            let found: Vec<(Option<u32>, Option<f64>)> =
                from_redis_value(Value::Array(answers)).ok()?;
            // A product that a segment's set lacks may be further down.
            (depth == board.count || found.iter().all(|place| place.0.is_some())).then_some(found)
        });
        let standings: Vec<Option<(u32, f64)>> = match mirrored {
            Some(found) => {
                found.into_iter().map(|(place, score)| Some((place? + 1, score?))).collect()
            }
            None => {
                // No product has the last key, so an unknown id has no score.
                let products: Vec<_> =
                    ranked.iter().map(|product| product.unwrap_or(u32::MAX)).collect();
                let read = async {
                    let board = self.engine.board(&snapshot, &spec).await?;
                    Ok(compute(move || {
                        let ranks = board.ranks(&products).into_iter().zip(products);
                        ranks.map(|(rank, product)| Some((rank?, board.score(product)))).collect()
                    })
                    .await)
                };
                self.turns.take(Box::pin(read)).await?
            }
        };
        let place = |(id, standing): (&&str, Option<(u32, f64)>)| {
            let (rank, score) = standing.unzip();
            Place { product_id: (*id).to_owned(), rank, score }
        };
        Ok(ids.iter().zip(standings).map(place).collect())
    }

    /// With `is_exact`, from the store and with every commit that this process has seen.
    async fn prepare(&self, query: &BoardQuery, is_exact: bool) -> Result<Reading> {
        let (engine, arm) = (&self.engine, query.arm.as_ref());
        let snapshot =
            if is_exact { engine.exact_snapshot().await } else { engine.snapshot().await }?;
        let live = snapshot.settings.live(&query.ranking)?;
        let formula =
            query.draft.as_ref().or(arm.map(|arm| &arm.formula)).unwrap_or(&live.formula).clone();
        let version = (query.draft.is_none() && arm.is_none()).then_some(live.version);
        let is_mirrored = !is_exact
            && query.draft.is_none()
            && (arm.is_none() || query.segment == Segment::default())
            && snapshot.settings.mirrors(&query.segment, query.moment.period())
            && schedule::expiry(query.moment, &engine.zone(), engine.clock.now()).is_some();
        let key = is_mirrored
            .then(|| schedule::board_key(self.redis.prefix(), &query.ranking, arm, query.moment));
        let spec = BoardSpec { formula, moment: query.moment, segment: query.segment.clone() };
        Ok(Reading { snapshot, spec, version, key })
    }

    /// Redis's answers to `reads`, if its board is whole and has every decision and nearly every event.
    async fn read_redis(
        &self,
        key: Option<&str>,
        spec: &BoardSpec,
        reads: impl FnOnce(&mut Pipeline, &str),
    ) -> Option<Mirrored> {
        let (engine, redis, key) = (&self.engine, &self.redis, key?);
        let (found, most_lag) = if spec.segment == Segment::default() {
            let read = mirror::read(engine, redis, key, &spec.formula, |pipe| reads(pipe, key));
            (read.await.ok()?.map(|(board, answers)| (board, board.count, answers)), MAX_LAG)
        } else {
            (segment_mirror::read(engine, redis, key, spec, reads).await, MAX_SEGMENT_LAG)
        };
        let (board, depth, answers) = found?;
        (board.position >= engine.decided() && engine.age_of(board.position) < most_lag)
            .then_some(Mirrored { board, depth, answers })
    }
}
