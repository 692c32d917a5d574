//! The History page: the recorded actions, in words and on the shop's wall clock.

use app::{
    pages::history::{Entry, History, HistoryQuestion, RemoveRanking},
    ui::format,
};
use engine::{Action, Experiment, Record, Result, Settings, Zone};

use super::incidents::{range, signature, subject};
use crate::backend::{handlers::Site, lab::publish::version};

const ENTRIES_A_PAGE: usize = 50;

pub async fn remove_ranking(site: Site, RemoveRanking(ranking): RemoveRanking) -> Result<String> {
    site.context.engine.remove_ranking(&site.caller.name, &ranking).await?;
    Ok(format!("The ranking “{ranking}” is removed."))
}

pub async fn history(site: Site, question: HistoryQuestion) -> Result<History> {
    let settings = &*site.context.engine.settings();
    let zone = &site.context.engine.zone();
    let versions = settings.versions(&question.ranking)?;
    // The publications of a ranking that is still served are listed as its versions.
    let is_listed = |record: &Record| match &record.action {
        Action::Publish { ranking, .. } => (settings.rankings.get(ranking))
            .is_some_and(|all| all.iter().any(|it| it.published_at == Some(record.at))),
        action => action.is_bookkeeping(),
    };
    let others = settings.history.iter().rev().filter(|record| !is_listed(record));
    let mut others = others.skip(question.page.saturating_sub(1).saturating_mul(ENTRIES_A_PAGE));
    let record = others.by_ref().take(ENTRIES_A_PAGE).map(|record| Entry {
        signature: signature(record, zone),
        action: in_words(&record.action, settings, zone),
    });
    Ok(History {
        rankings: settings.rankings.keys().cloned().collect(),
        zone: zone.name().to_owned(),
        versions: (0..versions.len()).rev().map(|place| version(versions, place, zone)).collect(),
        record: record.collect(),
        has_older: others.next().is_some(),
        ranking: question.ranking,
    })
}

fn in_words(action: &Action, settings: &Settings, zone: &Zone) -> String {
    if let Some(Experiment { plan, stopped_at, published, .. }) = action.experiment() {
        let deed = match (published, stopped_at) {
            (Some(published), _) => format!("Published the arm “{}” of", published.arm),
            (None, Some(_)) => "Stopped".to_owned(),
            (None, None) => "Started".to_owned(),
        };
        return format!("{deed} the experiment “{}”", plan.name);
    }
    let mut actions = settings.history.iter().map(|record| &record.action);
    match action {
        Action::SetZone { name } => format!("Set the shop’s time zone to {name}"),
        Action::Publish { ranking, note, .. } => {
            format!("Published a version of “{ranking}”, since removed{}", noted(note))
        }
        Action::RemoveRanking { ranking } => format!("Removed the ranking “{ranking}”"),
        Action::Hide { product_id } => format!("Hid product {product_id}"),
        Action::Show { product_id } => format!("Showed product {product_id} again"),
        Action::Import(import) => format!("Imported {}{}", import.name, noted(&import.summary)),
        Action::UndoImport { id } => {
            let name = actions.find_map(|action| match action {
                Action::Import(import) if import.id == *id => Some(import.name.as_str()),
                _ => None,
            });
            format!("Undid the import of {}", name.unwrap_or_default())
        }
        Action::Void(engine::Void { scope, events, .. }) => {
            let events = format::counted(*events as i64, "event", "events");
            format!(
                "Voided {events} of {}, {}{}",
                subject(scope),
                range(scope, zone),
                noted(&scope.note)
            )
        }
        Action::ReverseVoid { id } | Action::EndVoid { id, .. } => {
            let subject = actions.find_map(|action| match action {
                Action::Void(void) if void.id == *id => Some(subject(&void.scope)),
                _ => None,
            });
            let deed = if matches!(action, Action::EndVoid { .. }) { "Ended" } else { "Reversed" };
            format!("{deed} the void of {}", subject.unwrap_or_default())
        }
        Action::AddKey(key) => format!("Added the {} key “{}”", key.role.name(), key.name),
        Action::RevokeKey { name } => format!("Revoked the key “{name}”"),
        Action::Put { collection, name, body: Some(_) } => {
            format!("Saved “{name}” in {collection}")
        }
        Action::Put { collection, name, body: None } => {
            format!("Deleted “{name}” from {collection}")
        }
    }
}

fn noted(note: &str) -> String {
    if note.is_empty() { String::new() } else { format!(": {note}") }
}
