//! One page of a ranking, with its products' details.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use jiff::Timestamp;
use redis::{Pipeline, from_redis_value};
use scoring::{Board, Currency, Day, Entry, Period, ProductKey, WallTime};
use serde::Serialize;
use utoipa::ToSchema;

use super::rankings::{Mirrored, Reading};
use crate::{
    error::Result,
    log::Engine,
    redis::mirror::Marker,
    serving::{BoardQuery, Cursor, Rankings, Served},
};

pub const MAX_PAGE_SIZE: usize = 1000;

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
    /// Products on the whole board, without any that `fill` adds.
    pub total: usize,
    pub page: usize,
    pub size: usize,
    pub items: Vec<Item>,
    /// The `cursor` of the next page; null on the last.
    pub next: Option<String>,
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
    /// When a rule next starts or ends.
    until: Option<WallTime>,
}

impl Basis {
    /// Whether none of them has been sold out or otherwise changed in the catalog since, and the
    /// same rules are in force.
    pub fn holds(&self, engine: &Engine) -> bool {
        if self.until.is_some_and(|until| until <= engine.wall_time()) {
            return false;
        }
        let until = engine.unedited_until(&self.products, self.position.load(Ordering::Relaxed));
        until.inspect(|&until| self.position.store(until, Ordering::Relaxed)).is_some()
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
    /// Only on a whole board: from 0 to 1, the share of it that scores no higher.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(ignore)]
    pub popularity: Option<f64>,
    /// Left out unless a rule put it here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// Left out unless it only keeps the shelf full. Its score is then 0.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub filled: bool,
}

/// Some consecutive places of a board.
struct Stretch {
    board: Marker,
    entries: Vec<Entry>,
    pinned: Vec<ProductKey>,
}

impl Rankings {
    /// The `page`-th `size` products, counting pages from 1.
    pub async fn page(&self, query: &BoardQuery, page: usize, size: usize) -> Result<RankingPage> {
        self.page_from(query, &Cursor::of_page(page, size)?, size).await
    }

    /// Every product, with its popularity.
    pub async fn whole(&self, query: &BoardQuery) -> Result<RankingPage> {
        let mut page = self.page(query, 1, usize::MAX).await?;
        let mut scores: Vec<f64> = page.items.iter().map(|item| item.score).collect();
        scores.sort_by(|a, b| b.total_cmp(a));
        for item in &mut page.items {
            let higher = scores.partition_point(|&score| score > item.score);
            item.popularity = Some(scoring::popularity(higher, scores.len()));
        }
        Ok(RankingPage { size: page.total, ..page })
    }

    pub async fn page_from(
        &self,
        query: &BoardQuery,
        cursor: &Cursor,
        size: usize,
    ) -> Result<RankingPage> {
        let quick = self.read_page(query, cursor, size, false).await?;
        if quick.basis.holds(&self.engine) {
            Ok(quick)
        } else {
            Box::pin(self.read_page(query, cursor, size, true)).await
        }
    }

    async fn read_page(
        &self,
        query: &BoardQuery,
        cursor: &Cursor,
        size: usize,
        is_exact: bool,
    ) -> Result<RankingPage> {
        let reading = self.prepare(query, is_exact).await?;
        let (engine, Reading { snapshot, spec, .. }) = (&self.engine, &reading);
        let places = cursor.places_to_read(size);
        let mirrored = self.stretch_in_redis(&reading, places.clone()).await;
        let mirrored = mirrored.filter(|it| !query.fill || it.board.count > places.end);
        let from_redis = mirrored.is_some();
        let Stretch { board, entries, pinned } = match mirrored {
            Some(stretch) => stretch,
            None => Box::pin(self.stretch_in_store(&reading, places.clone(), query.fill)).await?,
        };
        let (entries, next) = cursor.turn(entries, size, board.count > places.end);
        let (before, products): (_, Vec<_>) =
            (spec.previous(), entries.iter().map(|it| it.product).collect());
        let ranks = move |board: &Board| board.ranks(&products);
        let previous_ranks =
            Box::pin(engine.read_board(&self.queues, (snapshot, &before), entries.len(), ranks))
                .await?;
        let basis = Basis {
            products: entries.iter().map(|entry| entry.product).collect(),
            position: board.position.min(snapshot.position).into(),
            until: reading.until,
        };
        let item = |((rank, entry), previous_rank): ((usize, Entry), _)| {
            let (details, pinned) =
                (snapshot.catalog.shown(entry.product), pinned.contains(&entry.product));
            Item {
                rank: rank as u32,
                previous_rank,
                product_id: snapshot.catalog.id(entry.product),
                score: entry.score,
                name: details.name.map(str::to_owned),
                brand: details.brand.map(str::to_owned),
                category: details.category_paths().next().map(str::to_owned),
                price: details.price,
                image_url: details.image_url.map(str::to_owned),
                url: details.url.map(str::to_owned),
                popularity: None,
                pinned,
                filled: entry.score == 0.0 && !pinned,
            }
        };
        Ok(RankingPage {
            date: query.moment.day(),
            period: query.moment.period(),
            hour: query.moment.hour(),
            formula_version: reading.version,
            served: Served::new(query.arm.as_ref()),
            as_of: engine.as_of(board.position),
            currency: snapshot.settings.shop.currency,
            total: board.count,
            page: cursor.passed() / size.max(1) + 1,
            size,
            items: (cursor.passed() + 1..).zip(entries).zip(previous_ranks).map(item).collect(),
            next: next.map(|next| next.to_string()),
            from_redis,
            basis: Arc::new(basis),
        })
    }

    async fn stretch_in_redis(
        &self,
        reading: &Reading,
        places: std::ops::Range<usize>,
    ) -> Option<Stretch> {
        let range = |pipeline: &mut Pipeline, key: &str| {
            _ = pipeline.zrevrange_withscores(key, places.start as isize, places.end as isize - 1)
        };
        let Mirrored { board, depth, mut answers } =
            self.read_redis(reading.key.as_deref(), &reading.spec, range).await?;
        (depth >= places.end.min(board.count)).then_some(())?;
        let members: Vec<(String, f64)> = from_redis_value(answers.pop()?).ok()?;
        // Redis can be a moment ahead, with a product that this snapshot does not know.
        let entry = |(id, score): (String, f64)| {
            Some(Entry { product: reading.snapshot.catalog.key(&id)?, score })
        };
        Some(Stretch {
            board,
            entries: members.into_iter().map(entry).collect::<Option<_>>()?,
            pinned: Vec::new(),
        })
    }

    /// With `fill` it has one more than is asked for, where there is one, which tells of a next page.
    async fn stretch_in_store(
        &self,
        Reading { snapshot, spec, .. }: &Reading,
        places: std::ops::Range<usize>,
        fill: bool,
    ) -> Result<Stretch> {
        let (first, end, position) = (places.start, places.end, snapshot.position);
        let read = move |board: &Board| {
            let count = board.count();
            let entries = board.top(if first < count || fill { end } else { 0 });
            Stretch { board: Marker { position, count }, entries, pinned: board.pinned().collect() }
        };
        let mut stretch = self.engine.read_board(&self.queues, (snapshot, spec), end, read).await?;
        if fill && stretch.board.count <= end {
            let fillers = self.fillers(snapshot, spec, &stretch.entries, end + 1).await?;
            stretch
                .entries
                .extend(fillers.into_iter().map(|product| Entry { product, score: 0.0 }));
        }
        stretch.entries.drain(..first.min(stretch.entries.len()));
        Ok(stretch)
    }
}
