//! The Live page: the board that the storefront gets, beside the state of what feeds it.

use std::sync::Arc;

use leptos::{
    prelude::*,
    server_fn::{BoxedStream, Websocket, codec::JsonEncoding},
};
use leptos_meta::Title;
use scoring::{Moment, Period};
use serde::{Deserialize, Serialize};

use super::{
    RankingChoice, Standing,
    board::BoardTable,
    change::{Changer, Confirm, Question},
    health::{self, watch_health},
    use_parameter, use_ranking,
};
use crate::{
    Failure,
    live::{Ask, Reply, Socket, use_live},
    ui::{Card, EmptyState, Segmented, format, use_hydrated},
};

const PERIODS: [Period; 4] = [Period::Hour, Period::Day, Period::Week, Period::Month];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ServedQuestion {
    pub ranking: String,
    pub period: Period,
}

/// The first page of a ranking, as the ranking API reads it now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Served {
    pub rankings: Vec<String>,
    pub moment: Moment,
    pub version: u32,
    /// Products on the whole board.
    pub total: usize,
    pub rows: Vec<Standing>,
    pub from_redis: bool,
    pub generated: bool,
}

#[server(protocol = Websocket<JsonEncoding, JsonEncoding>, client = Socket, prefix = "/fn", endpoint = "served")]
pub async fn watch_served(
    asks: BoxedStream<Ask<ServedQuestion>, Failure>,
) -> Result<BoxedStream<Reply<Served>, Failure>, Failure> {
    crate::live::answer_each(
        asks,
        |backend, question| async move { backend.served(question).await },
    )
}

pub fn page() -> AnyView {
    let (ranking, choose) = use_ranking();
    let (period, choose_period) = use_parameter("period", Period::Day);
    let question =
        Memo::new(move |_| ServedQuestion { ranking: ranking.get(), period: period.get() });
    // Apart, so that the state of the store shows when a board cannot be read.
    let (served, health) =
        (use_live(question, watch_served), use_live(Memo::new(|_| ()), watch_health));
    let (changer, asking, hydrated) = (Changer::new(), RwSignal::new(None), use_hydrated());
    let toolbar = move |served: Memo<Arc<Served>>| {
        view! {
            <fieldset class="toolbar" disabled=move || !hydrated.get()>
                <span class="badge" hidden=move || !served.read().generated>"Generated data"</span>
                <RankingChoice names=Signal::derive(move || served.read().rankings.clone()) value=ranking on_choose=choose />
                <Segmented
                    label="Period"
                    options=PERIODS.map(|period| format::capitalised(period.name())).to_vec()
                    chosen=Signal::derive(move || PERIODS.iter().position(|it| *it == period.get()))
                    on_choose=move |place: usize| choose_period.run(PERIODS[place])
                />
            </fieldset>
        }
        .into_any()
    };
    // Rows move under the pointer, so the product is named once more before it goes.
    let on_hide = changer.can_edit.then(|| {
        Callback::new(move |row: Standing| asking.set(Some(Question::hiding(&row.id, row.title()))))
    });
    let nothing = |_| ().into_any();
    view! {
        <Title text="Live · Ranking Lab" />
        <div class="page">
            <header class="page-head"><h1>"Live"</h1>{served.view_or(toolbar, nothing)}</header>
            {health.view_or(health::warnings, nothing)}
            {changer.report()}
            <div class="live-layout">
                <div class="live-boards">
                    {served.view(move |served| view! { <Board served on_hide /> }.into_any())}
                    {health.view_or(super::kafka::dead_letters, nothing)}
                </div>
                <div class="live-cards">{health.view(health::cards)}</div>
            </div>
            <Confirm question=asking on_yes=move |change| changer.send(change) />
        </div>
    }
    .into_any()
}

#[component]
fn Board(served: Memo<Arc<Served>>, on_hide: Option<Callback<Standing>>) -> impl IntoView {
    let rows = Memo::new(move |_| served.read().rows.clone());
    let title =
        Signal::derive(move || format!("Serving now: {}", format::moment(served.read().moment)));
    let hint = Signal::derive(move || {
        let served = served.read();
        let products = format::counted(served.total as i64, "product", "products");
        let source = if served.from_redis { "Redis" } else { "the store" };
        format!("Version {}, with {products} on the board. Read from {source}.", served.version)
    });
    let against = Signal::derive(move || match served.read().moment.period() {
        Period::Hour => "vs last hour",
        _ => "vs yesterday",
    });
    let nothing = || {
        view! {
            <EmptyState title="Nothing scores in this period yet">
                <p>"Products appear as the shop sends events to "<code>"POST /api/v1/events"</code>". Earlier days are in the Lab."</p>
            </EmptyState>
        }
    };
    view! {
        <Card title hint class="served">
            <Show when=move || !rows.read().is_empty() fallback=nothing>
                <BoardTable label="Live ranking" against rows on_hide />
            </Show>
        </Card>
    }
    .into_any()
}
