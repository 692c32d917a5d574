//! The Segments tab: where a draft changes most, and which segment boards Redis keeps.

use std::sync::Arc;

use leptos::{
    prelude::*,
    server_fn::{
        BoxedStream, Websocket,
        codec::{Json, JsonEncoding},
    },
    task::spawn_local,
};
use scoring::{Period, SegmentPlan};
use serde::{Deserialize, Serialize};

use crate::{
    Failure,
    lab::{Selection, use_draft},
    live::{Ask, Reply, Socket, use_live},
    shell::use_session,
    ui::{Card, Checkbox, Notice, Segmented, Tone, format, use_hydrated},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GridQuestion {
    pub selection: Selection,
    /// Whether the columns are pairs of gender and age band, rather than each alone.
    pub crossed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SegmentGrid {
    pub hint: String,
    /// Whether any events carry both a gender and an age.
    pub can_cross: bool,
    pub leaders_html: String,
    pub table_html: String,
    pub key_html: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SegmentStorage {
    /// The plan in force.
    pub plan: SegmentPlan,
    pub figures_html: String,
}

#[cfg(feature = "ssr")]
#[async_trait::async_trait]
pub trait SegmentsBackend {
    async fn segment_grid(&self, question: GridQuestion) -> Result<SegmentGrid, Failure>;
    /// With a forecast for `plan`, or else for the plan in force.
    async fn segment_storage(&self, plan: Option<SegmentPlan>) -> Result<SegmentStorage, Failure>;
    async fn plan_segments(&self, plan: SegmentPlan) -> Result<(), Failure>;
    async fn segment_warning(&self, selection: Selection) -> Result<Option<String>, Failure>;
}

#[server(protocol = Websocket<JsonEncoding, JsonEncoding>, client = Socket, prefix = "/fn", endpoint = "segment-grid")]
pub async fn watch_grid(
    asks: BoxedStream<Ask<GridQuestion>, Failure>,
) -> Result<BoxedStream<Reply<SegmentGrid>, Failure>, Failure> {
    crate::live::answer_each(asks, |backend, it| async move { backend.segment_grid(it).await })
}

#[server(protocol = Websocket<JsonEncoding, JsonEncoding>, client = Socket, prefix = "/fn", endpoint = "segment-storage")]
pub async fn watch_storage(
    asks: BoxedStream<Ask<Option<SegmentPlan>>, Failure>,
) -> Result<BoxedStream<Reply<SegmentStorage>, Failure>, Failure> {
    crate::live::answer_each(asks, |backend, it| async move { backend.segment_storage(it).await })
}

#[server(input = Json, prefix = "/fn/edit", endpoint = "plan-segments")]
pub async fn plan_segments(plan: SegmentPlan) -> Result<(), Failure> {
    crate::backend::backend()?.plan_segments(plan).await
}

/// Why the selected segment has too little data, if it has.
#[server(input = Json, prefix = "/fn/view", endpoint = "segment-warning")]
pub async fn segment_warning(selection: Selection) -> Result<Option<String>, Failure> {
    crate::backend::backend()?.segment_warning(selection).await
}

pub fn tab() -> AnyView {
    let draft = use_draft();
    let columns = draft.parameter("columns");
    let question = Memo::new(move |_| GridQuestion {
        selection: draft.url.read().selection.clone(),
        crossed: columns.read().as_deref() == Some("crossed"),
    });
    let edited = RwSignal::new(None);
    let grid = use_live(question, watch_grid);
    let storage = use_live(Memo::new(move |_| edited.get()), watch_storage);
    view! {
        <div class="segments" aria-busy=move || grid.is_busy().to_string()>
            {grid.view(move |grid| changes(grid, question))}
        </div>
        <div class="segments" aria-busy=move || storage.is_busy().to_string()>
            {storage.view(move |storage| in_redis(storage, edited))}
        </div>
    }
    .into_any()
}

fn changes(grid: Memo<Arc<SegmentGrid>>, question: Memo<GridQuestion>) -> AnyView {
    let draft = use_draft();
    let choose = move |place: usize| {
        draft.set_parameter("columns", (place == 1).then(|| "crossed".to_owned()));
    };
    view! {
        <Card title="Where the draft changes most".to_owned() hint=Signal::derive(move || grid.read().hint.clone())>
            <div inner_html=move || grid.read().leaders_html.clone()></div>
            <div class="grid-bar">
                <div inner_html=move || grid.read().key_html.clone()></div>
                <div hidden=move || !grid.read().can_cross>
                    <Segmented
                        label="Columns"
                        options=vec!["Gender, age".to_owned(), "Gender × age".to_owned()]
                        chosen=Signal::derive(move || Some(usize::from(question.read().crossed)))
                        on_choose=choose
                    />
                </div>
            </div>
            <div class="table-frame" inner_html=move || grid.read().table_html.clone()></div>
        </Card>
    }
    .into_any()
}

fn in_redis(storage: Memo<Arc<SegmentStorage>>, edited: RwSignal<Option<SegmentPlan>>) -> AnyView {
    const DEPTHS: [u16; 4] = [20, 100, 500, 1000];
    let (hydrated, can_edit) = (use_hydrated(), use_session().can_edit);
    let plan = Memo::new(move |_| edited.get().unwrap_or_else(|| storage.read().plan.clone()));
    let edit = move |change: &dyn Fn(&mut SegmentPlan)| {
        let mut next = plan.get_untracked();
        change(&mut next);
        edited.set(Some(next));
    };
    let dimension = move |label, flag: fn(&mut SegmentPlan) -> &mut bool| {
        let checked = Signal::derive(move || *flag(&mut plan.get()));
        view! { <Checkbox label checked on_toggle=move |on| edit(&|plan| *flag(plan) = on) /> }
    };
    let period = move |label, period: Period| {
        let checked = Signal::derive(move || plan.read().periods.contains(&period));
        let toggle = move |on| {
            edit(&|plan| {
                let is_on =
                    |it: &Period| if *it == period { on } else { plan.periods.contains(it) };
                plan.periods = Period::ALL.into_iter().filter(is_on).collect();
            });
        };
        view! { <Checkbox label checked on_toggle=toggle /> }
    };
    let problem = RwSignal::new(None::<Failure>);
    let save = move |_| {
        let plan = plan.get_untracked();
        spawn_local(async move { _ = problem.try_set(plan_segments(plan).await.err()) });
    };
    let hint = "For shops that read sorted sets themselves. The ranking API serves every segment either way.";
    view! {
        <Card title="Segment boards in Redis".to_owned() hint=Signal::stored(hint.to_owned())>
            <div class="storage">
                <fieldset disabled=move || !hydrated.get()>
                    <h3>"Split by"</h3>
                    <div>
                        {dimension("Category", |plan| &mut plan.category)}
                        {dimension("Gender", |plan| &mut plan.gender)}
                        {dimension("Age band", |plan| &mut plan.age)}
                    </div>
                    <h3>"Periods"</h3>
                    <div>
                        {period("Hour", Period::Hour)}
                        {period("Day", Period::Day)}
                        {period("Week", Period::Week)}
                        {period("Month", Period::Month)}
                    </div>
                    <h3>"Products each"</h3>
                    <div>
                        <Segmented
                            label="Products on each board"
                            options=DEPTHS.map(|depth| format::count(depth.into())).to_vec()
                            chosen=Signal::derive(move || DEPTHS.iter().position(|it| *it == plan.read().depth))
                            on_choose=move |place: usize| edit(&|plan| plan.depth = DEPTHS[place])
                        />
                        <button
                            class="button primary"
                            hidden=!can_edit
                            disabled=move || *plan.read() == storage.read().plan
                            on:click=save
                        >
                            "Apply"
                        </button>
                    </div>
                </fieldset>
                <div inner_html=move || storage.read().figures_html.clone()></div>
            </div>
            {move || problem.get().map(|it| view! { <Notice tone=Tone::Error>{it.message}</Notice> })}
        </Card>
    }
    .into_any()
}
