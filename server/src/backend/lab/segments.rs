//! The backend of the Segments tab and the segment picker.

use app::{
    Failure,
    experiments::segments::{GridQuestion, SegmentGrid, SegmentStorage, SegmentsBackend},
    lab::Selection,
    ui::format,
};
use engine::{Error, Footprint, Forecast, MIN_SEGMENT_EVENTS, Role};
use leptos::prelude::*;
use scoring::SegmentPlan;

use super::{Site, grid};

#[async_trait::async_trait]
impl SegmentsBackend for Site {
    async fn segment_grid(&self, question: GridQuestion) -> Result<SegmentGrid, Failure> {
        self.as_role(Role::Viewer, async {
            let (context, selection) = (&self.context, &question.selection);
            if !Selection::TOP.contains(&selection.top) {
                let most = Selection::TOP.end();
                return Err(Error::invalid("top", format!("must be from 1 to {most}")));
            }
            let snapshot = context.engine.snapshot().await?;
            let spec = self.draft_spec(&snapshot, selection)?;
            let live = snapshot.settings.live(&selection.ranking)?.formula;
            let cells =
                context.lab.in_turn(context.segments.grid(&spec, live, selection.top.into()));
            Ok(grid::render(&*cells.await?, &question, spec.moment, spec.formula == live))
        })
        .await
    }

    async fn segment_storage(&self, plan: Option<SegmentPlan>) -> Result<SegmentStorage, Failure> {
        self.as_role(Role::Viewer, async {
            let (context, in_force) =
                (&self.context, self.context.engine.settings().segment_plan());
            let chosen = plan.unwrap_or_else(|| in_force.clone());
            let is_applied = chosen == in_force;
            let forecast = context.lab.in_turn(context.segments.forecast(chosen)).await?;
            let figures_html = figures(&forecast, context.segments.footprint().await?, is_applied);
            Ok(SegmentStorage { plan: in_force, figures_html })
        })
        .await
    }

    async fn plan_segments(&self, plan: SegmentPlan) -> Result<(), Failure> {
        self.as_role(Role::Editor, self.context.engine.plan_segments(&self.caller.name, plan)).await
    }

    async fn segment_warning(&self, selection: Selection) -> Result<Option<String>, Failure> {
        self.as_role(Role::Viewer, async {
            let context = &self.context;
            let spec = self.draft_spec(&*context.engine.snapshot().await?, &selection)?;
            let events = context.lab.in_turn(context.segments.events(&spec)).await?;
            Ok((events < MIN_SEGMENT_EVENTS).then(|| {
                format!(
                    "This board rests on about {}, so its order is mostly chance. Try a longer period \
                     or a wider segment.",
                    format::counted(events as i64, "event", "events")
                )
            }))
        })
        .await
    }
}

fn figures(forecast: &Forecast, found: Option<Footprint>, is_applied: bool) -> String {
    let figure = |label: &'static str, footprint: Option<Footprint>| {
        let [memory, keys] = footprint
            .map_or(["–".into(), "Redis is not answering".into()], |it| {
                [bytes(it.bytes), format::counted(it.keys as i64, "key", "keys")]
            });
        view! { <div><dt>{label}</dt><dd><strong>{memory}</strong><span>{keys}</span></dd></div> }
    };
    let counted = |count: usize, one, many| format::counted(count as i64, one, many);
    let mut sum = if forecast.footprint.keys == 0 {
        "Nothing is split: no dimension is chosen, or the data of these days has none.".to_owned()
    } else {
        format!(
            "{} split by {} and {}. A segment in which nothing scores has no key.",
            counted(forecast.boards, "board", "boards"),
            counted(forecast.audiences, "audience", "audiences"),
            counted(forecast.categories, "category", "categories"),
        )
    };
    if forecast.categories_left_out > 0 {
        let others = counted(forecast.categories_left_out, "category is", "categories are");
        sum += &format!(" Another {others} past the limit, and served by the API only.");
    }
    view! {
        <dl class="tiles">
            {figure(if is_applied { "Forecast" } else { "Forecast, once applied" }, Some(forecast.footprint))}
            {figure("Redis reports now", found)}
        </dl>
        <p class="hint">{sum}</p>
    }
    .to_html()
}

fn bytes(count: usize) -> String {
    match count as f64 {
        count @ ..1e6 => format!("{:.0} kB", count / 1e3),
        count @ ..1e9 => format!("{:.1} MB", count / 1e6),
        count => format!("{:.2} GB", count / 1e9),
    }
}
