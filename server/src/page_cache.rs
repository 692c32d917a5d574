//! The short-lived cache in front of the ranking API.

use std::{sync::Arc, time::Duration};

use axum::{body::Bytes, http::HeaderValue};
use engine::{BoardQuery, Cursor, Engine, Error, RankingPage, Segment, Served};
use scoring::Moment;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::auth::Reader;

/// Finished pages. The key holds the position of the last decision, so that a publish or a hide on
/// any instance ends every earlier page at once. A catalog change ends the pages of its product.
#[derive(Clone)]
pub struct PageCache(Option<moka::future::Cache<PageKey, Rendered>>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PageKey {
    decided: i64,
    ranking: String,
    /// Stands for the draft.
    preview: Option<String>,
    moment: Moment,
    segment: Segment,
    /// As JSON; empty for none.
    filter: String,
    fill: bool,
    /// The arm, and never the user: all users of one arm share its pages.
    served: Served,
    reader: Reader,
    cursor: Cursor,
    size: usize,
}

impl PageKey {
    pub fn new(
        engine: &Engine,
        query: &BoardQuery,
        preview: Option<String>,
        reader: Reader,
        cursor: Cursor,
        size: usize,
    ) -> Self {
        let filter = Some(&query.filter).filter(|filter| !filter.is_empty());
        Self {
            decided: engine.decided(),
            ranking: query.ranking.clone(),
            preview,
            moment: query.moment,
            segment: query.segment.clone(),
            filter: filter
                .and_then(|filter| serde_json::to_string(filter).ok())
                .unwrap_or_default(),
            fill: query.fill,
            served: Served::new(query.arm.as_ref()),
            reader,
            cursor,
            size,
        }
    }

    fn bytes_in_memory(&self) -> usize {
        let texts = [self.preview.as_ref(), self.segment.category.as_ref(), Some(&self.filter)];
        512 + texts.into_iter().flatten().map(String::len).sum::<usize>()
            + 4 * self.cursor.passed().min(1000)
    }
}

#[derive(Clone)]
pub struct Rendered {
    pub body: Bytes,
    pub etag: HeaderValue,
    basis: Arc<engine::Basis>,
}

impl PageCache {
    pub fn new(lifetime: Duration) -> Self {
        let cache = moka::future::Cache::builder()
            .max_capacity(32 << 20)
            .weigher(|key: &PageKey, page: &Rendered| {
                (key.bytes_in_memory() + page.body.len()) as u32
            })
            .time_to_live(lifetime);
        Self((!lifetime.is_zero()).then(|| cache.build()))
    }

    /// The future that renders is large, so it is made only for a page that is not there.
    pub async fn get<Rendering: Future<Output = engine::Result<Rendered>>>(
        &self,
        engine: &Engine,
        key: PageKey,
        render: impl FnOnce() -> Rendering,
    ) -> engine::Result<Rendered> {
        let Some(cache) = &self.0 else { return Box::pin(render()).await };
        match cache.get(&key).await {
            Some(page) if page.basis.holds(engine) => return Ok(page),
            Some(_) => cache.invalidate(&key).await,
            None => {}
        }
        let mut render = Some(render);
        let own = async { render.take().expect("awaited once")().await };
        let page = Box::pin(cache.try_get_with(key, own)).await.map_err(|it| Error::clone(&it))?;
        match render {
            // Another request made it, and may have begun before the change.
            Some(render) if !page.basis.holds(engine) => Box::pin(render()).await,
            _ => Ok(page),
        }
    }
}

impl Rendered {
    pub fn new(page: RankingPage, reader: Reader) -> Self {
        let body = Bytes::from(reader.json(&page));
        // Weak, because pages that differ only in `as_of` share it. No text can hold its bare quotes.
        let field = format!(r#""as_of":"{}""#, page.as_of);
        let at = body.windows(field.len()).position(|bytes| bytes == field.as_bytes());
        let (before, after) = body.split_at(at.expect("a page has its time"));
        let content = xxh3_64_with_seed(&after[field.len()..], xxh3_64(before));
        let etag = format!("W/\"{content:016x}\"").try_into().expect("plain ASCII");
        Self { body, basis: page.basis, etag }
    }
}
