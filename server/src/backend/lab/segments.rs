//! The Segments tab.

use app::lab::{
    segments::{
        Footprint, SegmentStorage, StorageQuestion,
        grid::{Cell, Grid, is_pair},
    },
    sheet::Sheet,
};
use engine::{MIN_SEGMENT_EVENTS, Result};
use scoring::SegmentPlan;

use super::sheet::Case;
use crate::backend::handlers::Site;

pub async fn sheet(case: &Case<'_>) -> Result<Sheet> {
    let found = case
        .lab
        .in_turn(case.segments.grid(&case.spec, case.live.formula.clone(), case.top()))
        .await?;
    let columns = [("apart", "Gender, age", false), ("crossed", "Gender × age", true)];
    let cell = |cell: &engine::Cell| Cell {
        distance: cell.change.distance,
        new: cell.change.new,
        moved: cell.change.moved,
        events: cell.events,
    };
    let grid = Grid {
        moment: case.spec.moment,
        is_live: case.spec.formula == case.live.formula,
        is_crossed: found.audiences.iter().any(is_pair)
            && case.choose(("columns", "Columns"), "apart", columns),
        audiences: found.audiences.clone(),
        rows: found
            .rows
            .iter()
            .map(|(name, cells)| (name.clone(), cells.iter().map(cell).collect()))
            .collect(),
        categories_left_out: found.categories_left_out,
        fewest_events: MIN_SEGMENT_EVENTS,
    };
    Ok(case.draw(move |reader| grid.sections(reader)).await)
}

pub async fn storage(
    Site { context, .. }: Site,
    StorageQuestion(plan): StorageQuestion,
) -> Result<SegmentStorage> {
    let in_force = context.engine.settings().segment_plan.clone();
    let chosen = plan.unwrap_or_else(|| in_force.clone());
    let is_applied = chosen == in_force;
    let forecast = context.lab.in_turn(context.segments.forecast(chosen)).await?;
    let footprint = |engine::Footprint { keys, bytes }| Footprint { keys, bytes };
    Ok(SegmentStorage {
        plan: in_force,
        is_applied,
        forecast: footprint(forecast.footprint),
        found: context.segments.footprint().await?.map(footprint),
        boards: forecast.boards,
        audiences: forecast.audiences,
        categories: forecast.categories,
        categories_left_out: forecast.categories_left_out,
    })
}

pub async fn apply_plan(site: Site, plan: SegmentPlan) -> Result<String> {
    site.context.engine.plan_segments(&site.caller.name, plan).await?;
    Ok("Redis now follows this plan.".to_owned())
}
