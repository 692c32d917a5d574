//! What the controls need to know of the shop, whatever the draft is.

use leptos::{
    prelude::*,
    server_fn::{BoxedStream, Websocket, codec::JsonEncoding},
};
use scoring::{Audience, Day, Formula, Hour};
use serde::{Deserialize, Serialize};

use crate::{
    Failure,
    live::{Ask, Reply, Socket},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// The names of all the shop's rankings.
    pub rankings: Vec<String>,
    /// The chosen ranking's published formula.
    pub live: Formula,
    pub version: u32,
    /// `None` while the store is empty.
    pub span: Option<Span>,
    /// Whether the data has any views, likes, carts and orders.
    pub signals: [bool; 4],
    pub generated: bool,
    /// The largest categories, by name.
    pub categories: Vec<String>,
    /// Everyone, and each gender and age band that has events.
    pub audiences: Vec<Audience>,
    /// The experiment that is running on the chosen ranking.
    pub experiment: Option<String>,
}

/// The time that has data.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub first: Day,
    pub last: Hour,
}

#[cfg(feature = "ssr")]
#[async_trait::async_trait]
pub trait OverviewBackend {
    async fn overview(&self, ranking: String) -> Result<Overview, Failure>;
}

#[server(protocol = Websocket<JsonEncoding, JsonEncoding>, client = Socket, prefix = "/fn", endpoint = "overview")]
pub async fn watch_overview(
    asks: BoxedStream<Ask<String>, Failure>,
) -> Result<BoxedStream<Reply<Overview>, Failure>, Failure> {
    crate::live::answer_each(
        asks,
        |backend, ranking| async move { backend.overview(ranking).await },
    )
}
