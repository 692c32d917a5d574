//! Turns what checks find into incidents, and says which alert is due.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

const FIRST_RETRY: SignedDuration = SignedDuration::from_secs(1);
const SLOWEST_RETRY: SignedDuration = SignedDuration::from_mins(5);
/// An incident that has been over for this long is no longer worth telling of.
const GIVE_UP: SignedDuration = SignedDuration::from_hours(24);

/// Something that is wrong now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Finding {
    /// Tells it from the others of its kind: a signal, a ranking, a product.
    pub subject: String,
    pub text: String,
    /// What to say once it is over, if anything.
    pub all_clear: Option<String>,
}

/// Its JSON is part of the stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Incident {
    id: String,
    kind: String,
    finding: Finding,
    began_at: Timestamp,
    is_told: bool,
    /// Since when its check has not found it.
    missing_since: Option<Timestamp>,
    is_over: bool,
}

/// One message: that an incident has begun, or that it is over.
#[derive(Debug, Clone, PartialEq)]
pub struct Alert {
    pub incident: String,
    pub kind: String,
    pub subject: String,
    pub is_over: bool,
    pub at: Timestamp,
    pub text: String,
}

/// By id; `None` deletes.
type Changes = Vec<(String, Option<Incident>)>;

#[derive(Default)]
pub(super) struct Incidents {
    /// Oldest first, but for those whose alert failed, which go to the back.
    all: Vec<Incident>,
    /// As the store has them, by id.
    saved: BTreeMap<String, Incident>,
    /// After a failure: the last pause, and when it ends.
    pause: Option<(SignedDuration, Timestamp)>,
}

impl Incident {
    fn due(&self) -> Option<Alert> {
        let (at, text) = match self.missing_since {
            _ if !self.is_told => (self.began_at, &self.finding.text),
            Some(at) if self.is_over => (at, self.finding.all_clear.as_ref()?),
            _ => return None,
        };
        Some(Alert {
            incident: self.id.clone(),
            kind: self.kind.clone(),
            subject: self.finding.subject.clone(),
            is_over: self.is_told,
            at,
            text: text.clone(),
        })
    }
}

impl Incidents {
    /// Takes on those of the `stored` that another instance wrote.
    pub fn adopt(&mut self, stored: impl Iterator<Item = Incident>) {
        let mut new: Vec<_> =
            stored.filter(|it| !self.saved.contains_key(&it.id) && !self.has(&it.id)).collect();
        new.sort_by_key(|incident| incident.began_at);
        self.saved.extend(new.iter().map(|it| (it.id.clone(), it.clone())));
        self.all.extend(new);
    }

    pub fn unsaved(&self) -> Changes {
        let changed = self.all.iter().filter(|it| self.saved.get(&it.id) != Some(it));
        let gone = self.saved.keys().filter(|id| !self.has(id)).map(|id| (id.clone(), None));
        changed.map(|it| (it.id.clone(), Some(it.clone()))).chain(gone).collect()
    }

    pub fn note_saved(&mut self, changes: Changes) {
        for (id, incident) in changes {
            match incident {
                Some(incident) => self.saved.insert(id, incident),
                None => self.saved.remove(&id),
            };
        }
    }

    fn has(&self, id: &str) -> bool {
        self.all.iter().any(|incident| incident.id == id)
    }

    /// Takes in all that is `found` of a kind. An incident ends once it has been missing for `settle`.
    pub fn update(
        &mut self,
        kind: &str,
        settle: SignedDuration,
        found: Vec<Finding>,
        now: Timestamp,
    ) {
        let is_open = |incident: &Incident| incident.kind == kind && !incident.is_over;
        for incident in self.all.iter_mut().filter(|it| is_open(it)) {
            let lasts = found.iter().any(|it| it.subject == incident.finding.subject);
            incident.missing_since = (!lasts).then(|| incident.missing_since.unwrap_or(now));
            incident.is_over =
                incident.missing_since.is_some_and(|at| now.duration_since(at) >= settle);
        }
        for finding in found {
            if !self.all.iter().any(|it| is_open(it) && it.finding.subject == finding.subject) {
                self.all.push(Incident {
                    id: store::random_token(),
                    kind: kind.to_owned(),
                    finding,
                    began_at: now,
                    is_told: false,
                    missing_since: None,
                    is_over: false,
                });
            }
        }
    }

    pub fn next_due(&mut self, now: Timestamp) -> Option<Alert> {
        let is_stale =
            |it: &Incident| it.missing_since.is_some_and(|at| now.duration_since(at) > GIVE_UP);
        self.all.retain(|it| !it.is_over || (it.due().is_some() && !is_stale(it)));
        if self.pause.is_some_and(|(_, until)| now < until) {
            return None;
        }
        self.all.iter().find_map(Incident::due)
    }

    pub fn note_attempt(&mut self, alert: &Alert, is_delivered: bool, now: Timestamp) {
        let pause = self.pause.map_or(FIRST_RETRY, |(last, _)| (last * 2).min(SLOWEST_RETRY));
        self.pause = (!is_delivered).then(|| (pause, now + pause));
        let Some(place) = self.all.iter().position(|it| it.id == alert.incident) else { return };
        match (is_delivered, alert.is_over) {
            (true, true) => _ = self.all.remove(place),
            (true, false) => self.all[place].is_told = true,
            // One that is always refused must not hold up those about other things.
            (false, _) => self
                .all
                .sort_by_key(|it| it.kind == alert.kind && it.finding.subject == alert.subject),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays one second for each letter: `x` is found, `.` is not, and in capitals or as `_` the
    /// receiver is down. Returns each attempt's second and text.
    fn attempts(settle: i64, seconds: &str) -> Vec<(i64, String)> {
        let (mut incidents, mut attempts) = (Incidents::default(), Vec::new());
        for (second, letter) in (0..).zip(seconds.chars()) {
            let now = Timestamp::from_second(second).unwrap();
            let finding =
                Finding { subject: "a".into(), text: "bad".into(), all_clear: Some("good".into()) };
            let found = Vec::from_iter("xX".contains(letter).then_some(finding));
            incidents.update("kind", SignedDuration::from_secs(settle), found, now);
            while let Some(alert) = incidents.next_due(now) {
                incidents.note_attempt(&alert, "x.".contains(letter), now);
                attempts.push((second, alert.text));
            }
        }
        assert_eq!(incidents.all, [], "nothing is kept once it is over and told");
        attempts
    }

    #[track_caller]
    fn check(settle: i64, seconds: &str, expected: &[(i64, &str)]) {
        let expected: Vec<_> = expected.iter().map(|&(at, text)| (at, text.to_owned())).collect();
        assert_eq!(attempts(settle, seconds), expected);
    }

    #[test]
    fn an_incident_is_told_once_and_a_flicker_does_not_end_it() {
        check(0, ".xxx.x.", &[(1, "bad"), (4, "good"), (5, "bad"), (6, "good")]);
        check(2, "x.x..x...", &[(0, "bad"), (8, "good")]);
    }

    #[test]
    fn retries_slow_down_and_an_all_clear_waits_for_its_alert() {
        check(0, "XX___...", &[(0, "bad"), (1, "bad"), (3, "bad"), (7, "bad"), (7, "good")]);
        check(0, "x_x.", &[(0, "bad"), (1, "good"), (2, "good"), (2, "bad"), (3, "good")]);
    }
}
