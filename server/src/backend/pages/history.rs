//! The recorded actions, in words and on the shop's wall clock.

use std::cmp::Reverse;

use app::{
    production::{Entry, Hidden, History, HistoryQuestion, Incidents, Signature, Version, Void},
    ui::format,
};
use engine::{Action, Experiment, Record, Result, Settings, Snapshot, VoidScope, Zone};
use jiff::{SignedDuration, Timestamp};

const ENTRIES_A_PAGE: usize = 50;
const MOST_HIDDEN_LISTED: usize = 200;

pub fn history(settings: &Settings, zone: &Zone, question: HistoryQuestion) -> Result<History> {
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

/// The version at `place` among a ranking's `versions`.
pub fn version(versions: &[engine::Version], place: usize, zone: &Zone) -> Version {
    let engine::Version { version, formula, author, note, published_at } = versions[place].clone();
    let time = published_at.map(|at| zone.wall_clock(at)).unwrap_or_default();
    Version {
        number: version,
        formula,
        signature: Signature { author, time },
        note,
        changes: versions[place.saturating_sub(1)].formula.changes_to(&formula),
    }
}

pub fn incidents(snapshot: &Snapshot, zone: &Zone, now: Timestamp) -> Incidents {
    let (settings, catalog) = (&snapshot.settings, &snapshot.catalog);
    let mut hidden: Vec<_> = settings.hidden.iter().collect();
    hidden.sort_by_key(|(_, record)| Reverse(record.position));
    let hidden = hidden.into_iter().take(MOST_HIDDEN_LISTED).map(|(id, record)| Hidden {
        id: id.clone(),
        name: catalog.key(id).and_then(|key| catalog.details(key).name).map(str::to_owned),
        signature: signature(record, zone),
    });
    let voids = settings.void_records().rev().map(|(void, record)| Void {
        id: void.id,
        subject: subject(&void.scope),
        range: range(&void.scope, zone),
        note: void.scope.note.clone(),
        events: void.events,
        signature: signature(record, zone),
    });
    let an_hour_ago = zone.tz().to_datetime(now - SignedDuration::from_hours(1));
    Incidents {
        zone: zone.name().to_owned(),
        an_hour_ago: an_hour_ago.strftime("%Y-%m-%dT%H:%M").to_string(),
        hidden: hidden.collect(),
        hidden_count: settings.hidden.len(),
        voids: voids.collect(),
    }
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

/// Whose events a void covers: `user bot-7 on product 42`.
pub fn subject(scope: &VoidScope) -> String {
    let user = scope.user_id.iter().map(|id| format!("user {id}"));
    let product = scope.product_id.iter().map(|id| format!("product {id}"));
    user.chain(product).collect::<Vec<_>>().join(" on ")
}

fn range(scope: &VoidScope, zone: &Zone) -> String {
    format!("from {} until {}", zone.wall_clock(scope.from), zone.wall_clock(scope.to))
}

fn noted(note: &str) -> String {
    if note.is_empty() { String::new() } else { format!(": {note}") }
}

fn signature(record: &Record, zone: &Zone) -> Signature {
    Signature { author: record.author.clone(), time: zone.wall_clock(record.at) }
}
