//! The facts behind the Lab's controls.

use app::lab::overview::{
    CategoriesQuestion, LittleDataQuestion, Overview, OverviewQuestion, Provenance,
    ProvenanceQuestion, Span,
};
use engine::{MAX_CATEGORIES, MIN_SEGMENT_EVENTS, Result, compute};
use scoring::{Segment, Signal};

use super::sheet::draft_spec;
use crate::backend::handlers::Site;

pub async fn overview(site: Site, OverviewQuestion(ranking): OverviewQuestion) -> Result<Overview> {
    let engine = &site.context.engine;
    let snapshot = engine.snapshot().await?;
    let live = snapshot.settings.live(&ranking)?;
    let mut audiences = snapshot.audiences(..);
    audiences.retain(|audience| audience.gender.is_none() || audience.age.is_none());
    let events = snapshot.events_by_signal();
    Ok(Overview {
        rankings: snapshot.settings.rankings.keys().cloned().collect(),
        live: live.formula.clone(),
        version: live.version,
        span: snapshot.days().map(|(first, _)| Span { first, last: engine.latest_hour(&snapshot) }),
        signals: Signal::all(&snapshot.settings.shop.signals)
            .map(|it| (it, events[it] > 0 || it.own().is_some()))
            .collect(),
        generated: site.context.demo || snapshot.settings.is_generated(),
        has_categories: !snapshot.catalog.categories().is_empty(),
        audiences,
        experiment: snapshot.settings.running_experiment(&ranking).map(|it| it.plan.name.clone()),
    })
}

pub async fn little_data(
    site: Site,
    LittleDataQuestion(selection): LittleDataQuestion,
) -> Result<Option<i64>> {
    if selection.segment == Segment::default() {
        return Ok(None);
    }
    let context = &site.context;
    let spec = draft_spec(&site, &*context.engine.snapshot().await?, &selection)?;
    let events = context.lab.in_turn(context.segments.events(&spec)).await?;
    Ok((events < MIN_SEGMENT_EVENTS).then_some(events as i64))
}

pub async fn categories(
    site: Site,
    CategoriesQuestion(search): CategoriesQuestion,
) -> Result<Vec<(String, usize)>> {
    let snapshot = site.context.engine.snapshot().await?;
    Ok(compute(move || {
        let tree = snapshot.catalog.category_tree(&search, MAX_CATEGORIES);
        tree.into_iter().map(|(path, products)| (path.to_owned(), products)).collect()
    })
    .await)
}

pub async fn provenance(
    site: Site,
    ProvenanceQuestion(selection): ProvenanceQuestion,
) -> Result<Provenance> {
    let (context, snapshot) = (&site.context, site.context.engine.snapshot().await?);
    let spec = draft_spec(&site, &snapshot, &selection)?;
    let engine::Provenance { events, repeats, without_shopper, cancels, untraced_cancels } =
        context.lab.in_turn(context.engine.provenance(&snapshot, &spec)).await?;
    Ok(Provenance { events, repeats, without_shopper, cancels, untraced_cancels })
}
