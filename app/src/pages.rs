//! What the storefront serves: publishing, its history, live traffic and incidents.

#[path = "ui/board.rs"]
mod board;
#[path = "action.rs"]
mod change;
#[path = "pages/live/health.rs"]
mod health;
#[path = "pages/history.rs"]
mod history;
#[path = "pages/incidents.rs"]
mod incidents;
#[path = "pages/live/kafka.rs"]
mod kafka;
#[path = "lab/publish.rs"]
mod publish;
#[path = "pages/live.rs"]
mod traffic;

pub use board::Standing;
pub use change::{Change, NewVoid, Signature};
pub(crate) use change::{Changer, Confirm, Modal, Question};
pub use health::{Feed, Health, WatchHealth};
pub use history::{Entry, History, HistoryQuestion, Version, WatchHistory};
pub use incidents::{Hidden, Incidents, Void, WatchIncidents};
pub use kafka::{DeadLetter, Kafka};
use leptos::prelude::*;
use leptos_router::{NavigateOptions, hooks::query_signal_with_options};
pub use publish::{Review, ReviewQuestion, WatchReview, publish_button};
pub use traffic::{Served, ServedQuestion, WatchServed};

#[cfg(feature = "ssr")]
use crate::Failure;
use crate::{
    lab::{LabUrl, Selection},
    routes::Destination,
    ui::Select,
};

pub const PAGES: &[Destination] = &[
    Destination { segment: "live", label: "Live", view: traffic::page },
    Destination { segment: "history", label: "History", view: history::page },
    Destination { segment: "incidents", label: "Incidents", view: incidents::page },
];

#[cfg(feature = "ssr")]
#[async_trait::async_trait]
pub trait ProductionBackend {
    async fn review(&self, question: ReviewQuestion) -> Result<Review, Failure>;
    async fn history(&self, question: HistoryQuestion) -> Result<History, Failure>;
    async fn served(&self, question: ServedQuestion) -> Result<Served, Failure>;
    async fn health(&self) -> Result<Health, Failure>;
    async fn incidents(&self) -> Result<Incidents, Failure>;
    /// Makes a change, and says in a sentence what came of it.
    async fn change(&self, change: Change) -> Result<String, Failure>;
}

/// A parameter of the page's address, and the way to set it.
fn use_parameter<T>(name: &'static str, usual: T) -> (Memo<T>, Callback<T>)
where
    T: std::str::FromStr + ToString + Clone + PartialEq + Send + Sync + 'static,
{
    let options = NavigateOptions { scroll: false, ..Default::default() };
    let (given, set) = query_signal_with_options::<T>(name, options);
    let left_out = usual.clone();
    (
        Memo::new(move |_| given.get().unwrap_or_else(|| usual.clone())),
        Callback::new(move |value: T| set.set((value != left_out).then_some(value))),
    )
}

fn use_ranking() -> (Memo<String>, Callback<String>) {
    use_parameter("ranking", Selection::default().ranking)
}

#[component]
fn RankingChoice(
    #[prop(into)] names: Signal<Vec<String>>,
    value: Memo<String>,
    on_choose: Callback<String>,
) -> impl IntoView {
    let options = Memo::new(move |_| {
        names.get().into_iter().map(|name| (name.clone(), name)).collect::<Vec<_>>()
    });
    view! { <Select label="Ranking" options value on_choose /> }.into_any()
}

/// The address of `path` for a named ranking, and in the Lab for a formula.
fn address(path: &str, ranking: &str, formula: Option<scoring::Formula>) -> String {
    let selection = Selection { ranking: ranking.to_owned(), formula, ..Selection::default() };
    LabUrl { selection, ..LabUrl::default() }.at(path)
}
