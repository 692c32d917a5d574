//! Which segment boards Redis keeps.

use scoring::{Period, SegmentPlan};

use crate::prelude::*;

/// With a forecast for this plan, or else for the plan in force.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StorageQuestion(pub Option<SegmentPlan>);
question!("segment-storage", StorageQuestion => SegmentStorage);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SegmentStorage {
    /// The plan in force.
    pub plan: SegmentPlan,
    /// Whether the forecast is for that plan.
    pub is_applied: bool,
    pub forecast: Footprint,
    /// `None` while Redis is not answering.
    pub found: Option<Footprint>,
    /// What the forecast splits, and by how many.
    pub boards: usize,
    pub audiences: usize,
    pub categories: usize,
    pub categories_left_out: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Footprint {
    pub keys: usize,
    pub bytes: usize,
}

change!("plan-segments", SegmentPlan);

pub fn section() -> AnyView {
    let edited = RwSignal::new(None);
    let storage = use_live(Memo::new(move |_| StorageQuestion(edited.get())));
    view! {
        <div class="redis-plan" aria-busy=move || storage.is_busy().to_string()>
            {storage.view(move |storage| in_redis(storage, edited))}
        </div>
    }
    .into_any()
}

fn in_redis(storage: Memo<Arc<SegmentStorage>>, edited: RwSignal<Option<SegmentPlan>>) -> AnyView {
    const DEPTHS: [u16; 4] = [20, 100, 500, 1000];
    let (hydrated, actions) = (use_hydrated(), use_actions());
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
    let choose_periods = move |periods: Vec<Period>| edit(&|plan| plan.periods = periods.clone());
    let hint = "For shops that read sorted sets themselves. The ranking API serves every segment either way.";
    view! {
        <Card title="Segment boards in Redis" hint>
            <div class="storage">
                <fieldset disabled=move || !hydrated.get()>
                    <h3>"Split by"</h3>
                    <div>
                        {dimension("Category", |plan| &mut plan.category)}
                        {dimension("Gender", |plan| &mut plan.gender)}
                        {dimension("Age band", |plan| &mut plan.age)}
                    </div>
                    <h3>"Periods"</h3>
                    <PeriodChoices
                        value=Signal::derive(move || plan.read().periods.clone())
                        on_change=choose_periods
                    />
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
                            hidden=!actions.can_edit
                            disabled=move || *plan.read() == storage.read().plan
                            on:click=move |_| actions.run(plan.get_untracked())
                        >
                            "Apply"
                        </button>
                    </div>
                </fieldset>
                <div>{move || figures(&storage.read())}</div>
            </div>
        </Card>
    }
    .into_any()
}

fn figures(storage: &SegmentStorage) -> AnyView {
    let figure = |label: &'static str, footprint: Option<Footprint>| {
        let [memory, keys] = footprint
            .map_or(["–".into(), "Redis is not answering".into()], |it| {
                [format::bytes(it.bytes), format::counted(it.keys as i64, "key", "keys")]
            });
        view! { <div><dt>{label}</dt><dd><strong>{memory}</strong><span>{keys}</span></dd></div> }
    };
    let counted = |count: usize, one, many| format::counted(count as i64, one, many);
    let mut sum = if storage.forecast.keys == 0 {
        "Nothing is split: no dimension is chosen, or the data of these days has none.".to_owned()
    } else {
        format!(
            "{} split by {} and {}. A segment in which nothing scores has no key.",
            counted(storage.boards, "board", "boards"),
            counted(storage.audiences, "audience", "audiences"),
            counted(storage.categories, "category", "categories"),
        )
    };
    if storage.categories_left_out > 0 {
        let others = counted(storage.categories_left_out, "category is", "categories are");
        sum += &format!(" Another {others} past the limit, and served by the API only.");
    }
    view! {
        <dl class="tiles">
            {figure(if storage.is_applied { "Forecast" } else { "Forecast, once applied" }, Some(storage.forecast))}
            {figure("Redis reports now", storage.found)}
        </dl>
        <p class="hint">{sum}</p>
    }
    .into_any()
}
