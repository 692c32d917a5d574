//! The Incidents page: hidden products and voids.

use std::cmp::Reverse;

use app::{
    lab::versions::Signature,
    pages::incidents::{Hidden, Incidents, IncidentsQuestion, NewVoid, Void, VoidChange},
    ui::format,
};
use engine::{Error, Record, Result, VoidScope, Zone};
use jiff::{SignedDuration, Timestamp, civil::DateTime, tz::Disambiguation};

use crate::backend::handlers::{Site, relabel};

const MOST_HIDDEN_LISTED: usize = 200;
const LABELS: &[(&str, &str)] = &[("product_id", "product"), ("user_id", "user"), ("to", "until")];

pub async fn incidents(site: Site, _: IncidentsQuestion) -> Result<Incidents> {
    let engine = &site.context.engine;
    let snapshot = engine.snapshot().await?;
    let zone = &engine.zone();
    let now = engine.clock.now();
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
        percent_applied: (100.0 * settings.void_progress(void.id)) as u8,
        ends_later: void.scope.to > now,
        signature: signature(record, zone),
    });
    let an_hour_ago = zone.tz().to_datetime(now - SignedDuration::from_hours(1));
    Ok(Incidents {
        zone: zone.name().to_owned(),
        an_hour_ago: an_hour_ago.strftime("%Y-%m-%dT%H:%M").to_string(),
        hidden: hidden.collect(),
        hidden_count: settings.hidden.len(),
        voids: voids.collect(),
    })
}

pub async fn change_void(site: Site, change: VoidChange) -> Result<String> {
    let engine = &site.context.engine;
    let author = &site.caller.name;
    match change {
        VoidChange::Start(new) => {
            let scope = scope(new, &engine.zone(), engine.clock.now())?;
            let void = engine.void(author, scope).await.map_err(|error| relabel(error, LABELS))?;
            let subject = subject(&void.scope);
            let is_covered =
                engine.settings().voids.values().any(|other| covers_some(other, &void.scope));
            Ok(match void.events {
                _ if engine.settings().void_progress(void.id) < 1.0 => format!(
                    "The void is in force. The earlier events of {subject} are being taken back."
                ),
                0 if is_covered => format!(
                    "The void is in force, and took back nothing more. Another void already covers events of {subject} in this range."
                ),
                0 => format!(
                    "The void is in force, but found no event of {subject} to take back. Check the id and the times."
                ),
                events => {
                    let events = format::counted(events as i64, "event", "events");
                    format!("Voided {events} of {subject}.")
                }
            })
        }
        VoidChange::End(id) => {
            engine.end_void(author, id).await?;
            Ok("The void has ended. Events count again from now on.".to_owned())
        }
        VoidChange::Reverse(id) => {
            engine.reverse_void(author, id).await?;
            Ok("The void is reversed. Its events count again, unless another void covers them."
                .to_owned())
        }
    }
}

/// Whether `void` may have taken back events in `scope`.
fn covers_some(void: &engine::Void, scope: &VoidScope) -> bool {
    let users = &void.scope.user_ids;
    let has_user = users.is_empty() || scope.user_id.as_ref().is_none_or(|id| users.contains(id));
    void.events > 0 && has_user && void.scope.meets(scope)
}

/// Whose events a void covers: `user bot-7 on product 42`.
pub fn subject(scope: &VoidScope) -> String {
    let user = scope.user_id.iter().map(|id| format!("user {id}"));
    let product = scope.product_id.iter().map(|id| format!("product {id}"));
    let several = match &scope.user_ids[..] {
        [] => None,
        [only] if only.is_empty() => Some("unnamed shoppers".to_owned()),
        [only] => Some(format!("user {only}")),
        ids => Some(format!("{} users", format::count(ids.len() as i64))),
    };
    user.chain(several).chain(product).collect::<Vec<_>>().join(" on ")
}

pub fn range(scope: &VoidScope, zone: &Zone) -> String {
    format!("from {} until {}", zone.wall_clock(scope.from), zone.wall_clock(scope.to))
}

pub fn signature(record: &Record, zone: &Zone) -> Signature {
    Signature { author: record.author.clone(), time: zone.wall_clock(record.at) }
}

/// Where daylight saving repeats an hour, the range covers both.
fn scope(new: NewVoid, zone: &Zone, now: Timestamp) -> Result<VoidScope> {
    let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    let time = |field, text: &str, choice| {
        let written = text.parse::<DateTime>();
        written
            .and_then(|written| zone.tz().to_ambiguous_timestamp(written).disambiguate(choice))
            .map_err(|_| Error::invalid(field, "must be a date and time such as 2026-04-10 09:30"))
    };
    let (user_id, product_id) = (given(&new.user_id), given(&new.product_id));
    if user_id.is_none() && product_id.is_none() {
        return Err(Error::invalid("user or product", "give at least one of them"));
    }
    Ok(VoidScope {
        user_id,
        user_ids: Vec::new(),
        product_id,
        from: time("from", &new.from, Disambiguation::Compatible)?,
        to: given(&new.to).map_or(Ok(now), |to| time("until", &to, Disambiguation::Later))?,
        note: new.note.trim().to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_read_on_the_shops_clock() {
        let check = |zone, from: &str, to: &str, expected: [&str; 2]| {
            let [user_id, product_id, from, to, note] =
                ["bot", "", from, to, ""].map(str::to_owned);
            let new = NewVoid { user_id, product_id, from, to, note };
            let now = "2026-12-01T00:00:00Z".parse().unwrap();
            let scope = scope(new, &Zone::named(zone).unwrap(), now).unwrap();
            assert_eq!([scope.from, scope.to].map(|time| time.to_string()), expected);
        };
        check(
            "Asia/Seoul",
            "2026-04-10T08:30",
            "",
            ["2026-04-09T23:30:00Z", "2026-12-01T00:00:00Z"],
        );
        let both = ["2026-10-25T00:10:00Z", "2026-10-25T01:20:00Z"];
        check("Europe/London", "2026-10-25T01:10", "2026-10-25T01:20", both);
    }
}
