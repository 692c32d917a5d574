//! How far each weight can move before the top changes, and the warning when that is all the way.

use leptos::{
    prelude::*,
    server_fn::{BoxedStream, Websocket, codec::JsonEncoding},
};
use serde::{Deserialize, Serialize};

use crate::{
    Failure,
    lab::{Selection, use_draft},
    live::{Ask, Reply, Socket},
    ui::{Notice, Tone},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Holding {
    /// For each signal, the weights between which the top keeps its products and their order.
    /// `None` for an empty board.
    pub ranges: Option<[(f64, f64); 4]>,
    /// In words, if one signal swamps the rest.
    pub swamped: Option<String>,
}

impl Holding {
    pub const TOP: usize = 10;
}

#[server(protocol = Websocket<JsonEncoding, JsonEncoding>, client = Socket, prefix = "/fn", endpoint = "holding")]
pub async fn watch_holding(
    asks: BoxedStream<Ask<Selection>, Failure>,
) -> Result<BoxedStream<Reply<Holding>, Failure>, Failure> {
    crate::live::answer_each(
        asks,
        |backend, selection| async move { backend.holding(selection).await },
    )
}

#[component]
pub fn ScaleWarning() -> impl IntoView {
    let draft = use_draft();
    let warning = move |words: String| {
        view! {
            <Notice tone=Tone::Warning>
                {words}" "<a href=move || draft.url.read().at("/scale")>"Balance the weights"</a>
            </Notice>
        }
    };
    let follow = move |holding: Memo<std::sync::Arc<Holding>>| {
        let swamped = Memo::new(move |_| holding.read().swamped.clone());
        (move || swamped.get().map(warning)).into_any()
    };
    draft.holding.view_or(follow, |_| ().into_any())
}
