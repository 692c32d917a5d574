//! The short-lived cache in front of the ranking API.

use std::{sync::Arc, time::Duration};

use axum::{body::Bytes, http::HeaderValue};
use engine::{Engine, Error, RankingPage, Served};
use jiff::Timestamp;

use crate::auth::Reader;

/// Finished pages. The key holds the position of the last decision, so that a publish or a hide on
/// any instance ends every earlier page at once. A catalog change ends the pages of its product.
#[derive(Clone)]
pub struct PageCache(Option<moka::future::Cache<PageKey, Rendered>>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PageKey {
    pub decided: i64,
    /// Everything in a [`engine::BoardQuery`], with the draft as its preview id.
    pub board: (String, Option<String>, scoring::Moment, engine::Segment),
    /// The arm, and never the user: all users of one arm share its pages.
    pub served: Served,
    pub reader: Reader,
    pub page: usize,
    pub size: usize,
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
                (512 + page.body.len() + key.board.3.category.as_ref().map_or(0, String::len))
                    as u32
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
        let json = |page: &RankingPage| reader.json(page);
        let (body, basis) = (json(&page).into(), page.basis.clone());
        // Weak, because pages that differ only in `as_of` share it.
        let content = xxhash_rust::xxh3::xxh3_64(&json(&RankingPage {
            as_of: Timestamp::UNIX_EPOCH,
            ..page
        }));
        Self { body, basis, etag: format!("W/\"{content:016x}\"").try_into().expect("plain ASCII") }
    }
}
