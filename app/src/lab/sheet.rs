//! The tabs that explain a draft and judge it.
//!
//! They are for reading, so the server draws them, charts included, and the browser only shows
//! the resulting [`Sheet`]. That keeps their mathematics and their views out of the WASM.

#[cfg(feature = "ssr")]
#[path = "sheet/answering.rs"]
mod answering;
#[path = "sheet/saving.rs"]
mod commands;
#[path = "holding.rs"]
mod holding;
#[cfg(feature = "ssr")]
#[path = "sheet/drawing.rs"]
pub mod sheets;
#[path = "sheet/tab.rs"]
mod tab;

#[cfg(feature = "ssr")]
pub use answering::{AnswersBackend, Show};
pub use commands::{Action, Command};
pub use holding::{Holding, ScaleWarning, WatchHolding, watch_holding};
use leptos::{
    prelude::*,
    server_fn::{BoxedStream, Websocket, codec::JsonEncoding},
};
use serde::{Deserialize, Serialize};
use tab::tab;

use crate::{
    Failure,
    lab::LabUrl,
    live::{Ask, Reply, Socket},
    routes::Destination,
};

pub const TABS: &[Destination] = &[
    Destination { segment: "compare", label: "Compare", view: || tab(Topic::Compare) },
    Destination { segment: "scale", label: "Scale", view: || tab(Topic::Scale) },
    Destination { segment: "why", label: "Why", view: || tab(Topic::Why) },
    Destination { segment: "carry-over", label: "Carry-over", view: || tab(Topic::Carry) },
    Destination { segment: "backtest", label: "Backtest", view: || tab(Topic::Backtest) },
    Destination { segment: "tune", label: "Tune", view: || tab(Topic::Tune) },
    Destination { segment: "report", label: "Report", view: || tab(Topic::Review) },
    Destination { segment: "saved", label: "Saved", view: || tab(Topic::Saved) },
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Topic {
    Compare,
    Scale,
    Why,
    Carry,
    Backtest,
    Tune,
    Review,
    Saved,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub topic: Topic,
    /// The Lab's state, as [`crate::lab::LabUrl::parse`] reads it.
    pub query: String,
    /// A sheet stands still while it is read. It is drawn again when this changes.
    pub edition: u32,
}

/// One state of a tab. A slow answer comes as several, each more complete.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sheet {
    pub choices: Vec<Choice>,
    /// HTML, in pieces, so that a piece that did not change is left alone.
    pub sections: Vec<String>,
    /// Whether a more complete sheet will follow.
    pub is_partial: bool,
    /// The shop's time when its data were read.
    pub as_of: String,
}

/// A parameter of the address that the reader can set.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub setting: Setting,
    /// Values with their labels.
    pub options: Vec<(String, String)>,
    pub usual: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Setting {
    Compare,
    First,
    Second,
    Outcome,
    Depth,
    At,
    Days,
}

impl Setting {
    /// Its name in the address, and its label.
    pub const fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Compare => ("compare", "Compare"),
            Self::First => ("a", "First"),
            Self::Second => ("b", "Second"),
            Self::Outcome => ("outcome", "Predict"),
            Self::Depth => ("k", "Top"),
            Self::At => ("at", "Board"),
            Self::Days => ("days", "Days"),
        }
    }
}

/// The address at which a product's rank is explained.
pub fn why_link(url: &LabUrl, id: &str) -> String {
    let mut url = url.clone();
    url.extra.remove("q");
    url.extra.insert("product".to_owned(), id.to_owned());
    url.at("/why")
}

#[server(protocol = Websocket<JsonEncoding, JsonEncoding>, client = Socket, prefix = "/fn", endpoint = "answers")]
pub async fn watch_answers(
    asks: BoxedStream<Ask<Question>, Failure>,
) -> Result<BoxedStream<Reply<Sheet>, Failure>, Failure> {
    answering::answer(asks)
}
