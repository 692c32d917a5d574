//! The review of a draft, and its publication.

use app::{
    lab::{
        publish::{Review, ReviewQuestion},
        versions::{Publish, RunningTest, Signature, Version},
    },
    ui::board::BoardRow,
};
use engine::{Error, PreviewRequest, Previewed, Publication, Result, Settings, Zone};
use scoring::{Moment, Movement};

use crate::{
    backend::handlers::{Site, relabel},
    context::Duty,
};

pub async fn review(
    site: Site,
    ReviewQuestion { ranking, formula }: ReviewQuestion,
) -> Result<Review> {
    let engine = &site.context.engine;
    let day = engine.latest_hour(&*engine.snapshot().await?).day();
    let (moment, is_today) = (Moment::of_day(day), day == engine.today());
    let request = PreviewRequest {
        scratch: None,
        ranking: ranking.clone(),
        spec: engine.whole_spec(formula.clone(), moment),
        top: Review::TOP as usize,
    };
    let preview = site.context.lab.preview(request).await?;
    let (catalog, settings) = (&preview.snapshot.catalog, &preview.snapshot.settings);
    let row = |movement: &Movement| BoardRow {
        id: catalog.id(movement.product),
        name: catalog.details(movement.product).name.map(str::to_owned),
        rank: movement.rank,
        previous_rank: movement.previous_rank,
        score: movement.score,
    };
    // A link to today's board follows the calendar; one to an earlier day stays on it.
    let moment = (!is_today).then_some(moment);
    let id = engine.preview_id(&Previewed { formula: formula.clone(), moment, at: None });
    let versions = settings.versions(&ranking)?;
    let today = engine.whole_spec(formula, Moment::of_day(engine.today()));
    let today = site.context.lab.in_turn(engine.board(&preview.snapshot, &today)).await?;
    Ok(Review {
        is_empty_today: today.top(1).is_empty(),
        test: running_test(settings, &ranking),
        live: version(versions, versions.len() - 1, &engine.zone()),
        day,
        is_today,
        rows: preview.movements.iter().map(row).collect(),
        staging: format!("/api/v1/rankings?ranking={ranking}&preview={id}"),
        serves_api: site.context.has(Duty::Api),
    })
}

pub async fn publish(
    site: Site,
    Publish { ranking, formula, base_version, note }: Publish,
) -> Result<String> {
    let engine = &site.context.engine;
    if base_version == 0 && engine.settings().live(&ranking).is_ok() {
        return Err(Error::Conflict(format!(
            "There is a ranking “{ranking}” already. Choose another name."
        )));
    }
    let note = note.trim().to_owned();
    let publication = Publication { ranking: ranking.clone(), formula, base_version, note };
    let published = engine.publish(&site.caller.name, publication).await;
    let version = published.map_err(|error| relabel(error, &[("ranking", "name")]))?;
    Ok(format!("Version {version} of “{ranking}” is live."))
}

pub fn running_test(settings: &Settings, ranking: &str) -> Option<RunningTest> {
    settings.running_experiment(ranking).map(|experiment| (&experiment.plan).into())
}

/// The version at `place` among a ranking's `versions`.
pub fn version(versions: &[engine::Version], place: usize, zone: &Zone) -> Version {
    let engine::Version { version, formula, author, note, published_at } = versions[place].clone();
    let time = published_at.map(|at| zone.wall_clock(at)).unwrap_or_default();
    Version {
        number: version,
        changes: versions[place.saturating_sub(1)].formula.changes_to(&formula),
        formula,
        signature: Signature { author, time },
        note,
    }
}
