//! The Live page: the board that the storefront gets, beside the state of what feeds it.

pub mod health;
mod new_ranking;

use scoring::{Moment, Period, Segment};

use crate::{
    lab::{
        LabUrl, Selection,
        hide::hide,
        overview::{LittleDataQuestion, OverviewQuestion},
        segment_picker::segment_picker,
        versions::RunningTest,
    },
    prelude::*,
    ui::board::{BoardRow, BoardTable},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ServedQuestion {
    pub ranking: String,
    pub period: Period,
    pub segment: Segment,
}

/// The first page of a ranking, as the ranking API reads it now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Served {
    pub rankings: Vec<String>,
    pub moment: Moment,
    pub version: u32,
    pub test: Option<RunningTest>,
    /// Products on the whole board.
    pub total: usize,
    pub rows: Vec<BoardRow>,
    pub from_redis: bool,
    pub generated: bool,
}

question!("served", ServedQuestion => Served);

pub fn page() -> AnyView {
    let address = use_address();
    let (ranking, choose) = address.setting("ranking", Selection::default().ranking);
    let (period, choose_period) = address.setting("period", Period::Day);
    let url = Memo::new(move |_| LabUrl::parse(&address.query.read()).0);
    let segment = Memo::new(move |_| url.read().selection.segment.clone());
    let choose_segment = Callback::new(move |segment| {
        let mut url = url.get_untracked();
        url.selection.segment = segment;
        address.set_query(&url.query());
    });
    let overview = use_live(Memo::new(move |_| OverviewQuestion(ranking.get())));
    let little_data = use_latest(Memo::new(move |_| LittleDataQuestion(url.get().selection)));
    let picker = move |overview| segment_picker(overview, segment, choose_segment, little_data);
    let question = Memo::new(move |_| ServedQuestion {
        ranking: ranking.get(),
        period: period.get(),
        segment: segment.get(),
    });
    // Apart, so that the state of the store shows when a board cannot be read.
    let served = use_live(question);
    let health = use_live(Memo::new(|_| health::HealthQuestion));
    let (actions, hydrated) = (use_actions(), use_hydrated());
    let toolbar = move |served: Memo<Arc<Served>>| {
        view! {
            <span class="badge" hidden=move || !served.read().generated>"Generated data"</span>
            <RankingChoice names=Signal::derive(move || served.read().rankings.clone()) value=ranking on_choose=choose />
            <PeriodChoice value=period on_choose=choose_period />
        }
        .into_any()
    };
    let on_hide = actions
        .can_edit
        .then(|| Callback::new(move |row: BoardRow| actions.run(hide(&row.id, row.title()))));
    view! {
        <div class="page">
            <header class="page-head">
                <h1>"Live"</h1>
                <fieldset class="toolbar" disabled=move || !hydrated.get()>
                    {served.view_or_nothing(toolbar)}
                    {overview.view_or_nothing(picker)}
                    <new_ranking::NewRanking />
                </fieldset>
            </header>
            {health.view_or_nothing(health::warnings)}
            {served.view_or_nothing(|it| RunningTest::notice(move || it.read().test.clone()))}
            <div class="live-layout">
                <div class="live-boards">{served.view(move |served| view! { <Board served on_hide /> }.into_any())}</div>
                <div class="live-cards">{health.view(health::cards)}</div>
            </div>
        </div>
    }
    .into_any()
}

#[component]
fn Board(served: Memo<Arc<Served>>, on_hide: Option<Callback<BoardRow>>) -> impl IntoView {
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
