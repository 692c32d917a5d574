//! The History page: the recorded actions, in words and on the shop's wall clock.

use app::pages::history::{Entry, History, HistoryQuestion, RemoveRanking};
use engine::{Action, Result, Zone};

use super::incidents::{range, signature, subject};
use crate::backend::{
    handlers::Site,
    lab::publish::{running_test, version},
};

const ENTRIES_A_PAGE: usize = 50;

pub async fn remove_ranking(site: Site, RemoveRanking(ranking): RemoveRanking) -> Result<String> {
    site.context.engine.remove_ranking(&site.caller.name, &ranking).await?;
    Ok(format!("The ranking “{ranking}” is removed."))
}

pub async fn history(site: Site, question: HistoryQuestion) -> Result<History> {
    let settings = &*site.context.engine.settings();
    let zone = &site.context.engine.zone();
    let versions = settings.versions(&question.ranking)?;
    let skip = question.page.saturating_sub(1).saturating_mul(ENTRIES_A_PAGE);
    let entries = site.context.engine.history(skip, ENTRIES_A_PAGE + 1).await?;
    let record = entries.iter().take(ENTRIES_A_PAGE).map(|(record, action)| Entry {
        signature: signature(record, zone),
        action: in_words(action, zone),
    });
    Ok(History {
        rankings: settings.rankings.keys().cloned().collect(),
        test: running_test(settings, &question.ranking),
        zone: zone.name().to_owned(),
        versions: (0..versions.len()).rev().map(|place| version(versions, place, zone)).collect(),
        record: record.collect(),
        has_older: entries.len() > ENTRIES_A_PAGE,
        ranking: question.ranking,
    })
}

fn in_words(action: &Action, zone: &Zone) -> String {
    match action {
        Action::SetZone { name } => format!("Set the shop’s time zone to {name}"),
        Action::SetShop(shop) => {
            let currency = shop.currency.iter().map(|currency| format!("currency {currency}"));
            let rates = shop.rates.iter().map(|(currency, rate)| format!("{currency} at {rate}"));
            let signals = shop.signals.iter().map(|name| format!("signal {name}"));
            format!(
                "Changed the shop{}",
                noted(&currency.chain(rates).chain(signals).collect::<Vec<_>>().join(", "))
            )
        }
        Action::Publish { ranking, note, .. } => {
            format!("Published a version of “{ranking}”, since removed{}", noted(note))
        }
        Action::RemoveRanking { ranking } => format!("Removed the ranking “{ranking}”"),
        Action::Hide { product_id } => format!("Hid product {product_id}"),
        Action::Show { product_id } => format!("Showed product {product_id} again"),
        Action::Import { name, summary } => format!("Imported {name}{}", noted(summary)),
        Action::UndoImport { name } => format!("Undid the import of {name}"),
        Action::Void(scope) => {
            format!(
                "Voided the events of {}, {}{}",
                subject(scope),
                range(scope, zone),
                noted(&scope.note)
            )
        }
        Action::ReverseVoid(scope) => format!("Reversed the void of {}", subject(scope)),
        Action::EndVoid(scope) => format!("Ended the void of {}", subject(scope)),
        Action::EraseShopper {} => "Erased a shopper’s id".to_owned(),
        Action::AddKey { name, role } => format!("Added the {} key “{name}”", role.name()),
        Action::RevokeKey { name } => format!("Revoked the key “{name}”"),
        Action::Invite { name, role } => format!("Invited “{name}” as {}", role.name()),
        Action::WithdrawInvitation { name } => format!("Withdrew the invitation of “{name}”"),
        Action::StartExperiment { name } => format!("Started the experiment “{name}”"),
        Action::StopExperiment { name } => format!("Stopped the experiment “{name}”"),
        Action::PublishArm { name, arm } => {
            format!("Published the arm “{arm}” of the experiment “{name}”")
        }
        Action::Save { collection, name } => format!("Saved “{name}” in {collection}"),
        Action::Delete { collection, name } => format!("Deleted “{name}” from {collection}"),
    }
}

fn noted(note: &str) -> String {
    if note.is_empty() { String::new() } else { format!(": {note}") }
}
