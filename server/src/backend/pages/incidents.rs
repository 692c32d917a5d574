//! Makes the changes that the production pages ask for, and words their outcome.

use app::{
    production::{Change, NewVoid},
    ui::format,
};
use engine::{Engine, Error, Publication, Result, VoidScope, Zone};
use jiff::{Timestamp, civil::DateTime, tz::Disambiguation};

use super::record;

pub async fn make(engine: &Engine, author: &str, change: Change) -> Result<String> {
    match change {
        Change::Publish { ranking, formula, base_version, note } => {
            if base_version == 0 && engine.settings().live(&ranking).is_ok() {
                return Err(Error::Conflict(format!(
                    "There is a ranking “{ranking}” already. Choose another name."
                )));
            }
            let note = note.trim().to_owned();
            let publication = Publication { ranking: ranking.clone(), formula, base_version, note };
            let version = engine.publish(author, publication).await?;
            Ok(format!("Version {version} of “{ranking}” is live."))
        }
        Change::RemoveRanking { ranking } => {
            engine.remove_ranking(author, &ranking).await?;
            Ok(format!("The ranking “{ranking}” is removed."))
        }
        Change::Hide { product_id } => {
            let id = product_id.trim();
            let is_known = engine.snapshot().await?.catalog.key(id).is_some();
            engine.hide(author, id, true).await?;
            let doubt = " The shop has no product with this id so far, so check its spelling.";
            Ok(format!("Product {id} is hidden.{}", if is_known { "" } else { doubt }))
        }
        Change::Show { product_id } => {
            engine.hide(author, &product_id, false).await?;
            Ok(format!("Product {} is no longer hidden.", product_id.trim()))
        }
        Change::Void(new) => {
            let scope = scope(new, &engine.zone(), engine.clock.now())?;
            let void = engine.void(author, scope).await?;
            let subject = record::subject(&void.scope);
            Ok(match void.events {
                0 => format!(
                    "The void is in force, but found no event of {subject} to take back. Check the id and the times."
                ),
                events => {
                    let events = format::counted(events as i64, "event", "events");
                    format!("Voided {events} of {subject}.")
                }
            })
        }
        Change::ReverseVoid { id } => {
            engine.reverse_void(author, id).await?;
            Ok("The void is reversed. Its events count again, unless another void covers them."
                .to_owned())
        }
    }
}

/// Calls a wrong field what the form calls it.
pub fn in_the_form(error: Error) -> Error {
    let Error::Invalid { field, problem } = error else { return error };
    let label = match field.as_str() {
        "ranking" => "name",
        "product_id" => "product",
        "user_id" => "user",
        "to" => "until",
        other => other,
    };
    Error::invalid(label, problem)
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
        product_id,
        from: time("from", &new.from, Disambiguation::Compatible)?,
        to: given(&new.to).map_or(Ok(now), |to| time("to", &to, Disambiguation::Later))?,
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
