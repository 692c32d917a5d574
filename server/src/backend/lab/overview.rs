//! The facts behind the Lab's controls.

use app::lab::overview::{LittleDataQuestion, Overview, OverviewQuestion, Span};
use engine::{MAX_CATEGORIES, MIN_SEGMENT_EVENTS, Result};
use scoring::Segment;

use super::sheet::draft_spec;
use crate::backend::handlers::{Show, Site};

pub async fn overview(site: Site, OverviewQuestion(ranking): OverviewQuestion) -> Result<Overview> {
    let engine = &site.context.engine;
    let snapshot = engine.snapshot().await?;
    let live = snapshot.settings.live(&ranking)?;
    let mut audiences = snapshot.audiences(..);
    audiences.retain(|audience| audience.gender.is_none() || audience.age.is_none());
    Ok(Overview {
        rankings: snapshot.settings.rankings.keys().cloned().collect(),
        live: live.formula,
        version: live.version,
        span: snapshot.days().map(|(first, _)| Span { first, last: engine.latest_hour(&snapshot) }),
        signals: snapshot.events_by_signal().map(|events| events > 0),
        generated: site.context.demo || snapshot.settings.is_generated(),
        categories: snapshot.largest_categories(MAX_CATEGORIES).0,
        audiences,
        experiment: snapshot.settings.running_experiment(&ranking).map(|it| it.plan.name.clone()),
    })
}

pub async fn little_data(
    site: Site,
    LittleDataQuestion(selection): LittleDataQuestion,
    _: Show<Option<i64>>,
) -> Result<Option<i64>> {
    if selection.segment == Segment::default() {
        return Ok(None);
    }
    let context = &site.context;
    let spec = draft_spec(&site, &*context.engine.snapshot().await?, &selection)?;
    let events = context.lab.in_turn(context.segments.events(&spec)).await?;
    Ok((events < MIN_SEGMENT_EVENTS).then_some(events as i64))
}
