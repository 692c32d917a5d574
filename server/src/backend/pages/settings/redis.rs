//! Which segment boards Redis keeps.

use app::pages::settings::redis::{Footprint, SegmentStorage, StorageQuestion};
use engine::Result;
use scoring::SegmentPlan;

use crate::backend::handlers::Site;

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
