//! Which boards are in Redis at a given time, and under which keys.

use jiff::{SignedDuration, Timestamp};
use scoring::{BoardSpec, Day, Formula, Hour, Moment, Period};

use crate::{clock::Zone, error::Result, experiments::ServedArm, log::Engine, settings::Settings};

/// A board is built this long before its time, and all but day boards stay this long after it.
const MARGIN: SignedDuration = SignedDuration::from_mins(10);
const DAY_BOARD_LIFE: SignedDuration = SignedDuration::from_hours(48);
/// The projector removes a board this long before Redis would.
const REMOVAL: SignedDuration = SignedDuration::from_secs(5);

#[derive(Debug, Clone)]
pub(crate) struct Target {
    pub key: String,
    pub ranking: String,
    /// An experiment's arm, in place of the ranking's live formula.
    pub arm: Option<Formula>,
    pub moment: Moment,
    pub expires: Timestamp,
}

impl Target {
    pub fn spec(&self, engine: &Engine, settings: &Settings) -> Result<BoardSpec> {
        let formula = self.arm.as_ref().unwrap_or(&settings.live(&self.ranking)?.formula);
        Ok(engine.whole_spec(formula.clone(), self.moment))
    }

    /// How many of its products Redis keeps, if not all.
    pub fn depth(&self, settings: &Settings) -> Option<usize> {
        settings.board_plan(&self.ranking).depth.map(usize::from)
    }

    pub fn is_today(&self, today: Day) -> bool {
        self.moment == Moment::of_day(today)
    }
}

pub(crate) fn board_key(
    prefix: &str,
    ranking: &str,
    arm: Option<&ServedArm>,
    moment: Moment,
) -> String {
    let of_arm = |arm: &ServedArm| format!("{ranking}:experiment:{}:{}", arm.experiment, arm.arm);
    let ranking = arm.map_or_else(|| ranking.to_owned(), of_arm);
    let day = moment.day().compact();
    match (moment.period(), moment.hour()) {
        (_, Some(hour)) => format!("{prefix}ranking:{ranking}:hour:{day}{hour:02}"),
        (Period::Day, _) => format!("{prefix}ranking:{ranking}:{day}"),
        (period, _) => format!("{prefix}ranking:{ranking}:{period}:{day}"),
    }
}

/// When the board of `moment` leaves Redis, if it is there at `now`.
pub(crate) fn expiry(moment: Moment, zone: &Zone, now: Timestamp) -> Option<Timestamp> {
    let (start, end) = (zone.start_of(moment.start()), zone.start_of(moment.shifted(1).start()));
    let expires =
        if moment.period() == Period::Day { start + DAY_BOARD_LIFE } else { end + MARGIN };
    // An hour that daylight saving skips ends as it starts.
    (start < end && start - MARGIN <= now && now < expires - REMOVAL).then_some(expires)
}

/// The boards of one ranking at `now`, each with its expiry.
pub(crate) fn moments(zone: &Zone, now: Timestamp) -> Vec<(Moment, Timestamp)> {
    let hour: Hour = zone.hour_of(now);
    let near = Period::ALL
        .into_iter()
        .flat_map(|period| (-2..=2).map(move |step| Moment::new(period, hour).shifted(step)));
    near.filter_map(|moment| Some((moment, expiry(moment, zone, now)?))).collect()
}

pub(crate) fn targets(
    settings: &Settings,
    zone: &Zone,
    now: Timestamp,
    prefix: &str,
) -> Vec<Target> {
    let moments = moments(zone, now);
    let mut targets = Vec::new();
    for ranking in settings.rankings.keys() {
        let periods = settings.board_plan(ranking).periods;
        let chosen = || moments.iter().filter(|(moment, _)| periods.contains(&moment.period()));
        let running = settings.running_experiment(ranking);
        let arms = running.iter().flat_map(|it| (0..it.plan.arms.len()).map(|arm| it.served(arm)));
        for arm in [None].into_iter().chain(arms.map(Some)) {
            targets.extend(chosen().map(|&(moment, expires)| Target {
                key: board_key(prefix, ranking, arm.as_ref(), moment),
                ranking: ranking.clone(),
                arm: arm.as_ref().map(|arm| arm.formula.clone()),
                moment,
                expires,
            }));
        }
    }
    targets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(zone: &str, now: &str, expected: &str) {
        let targets =
            targets(&Settings::default(), &Zone::named(zone).unwrap(), now.parse().unwrap(), "");
        let keys: Vec<&str> =
            targets.iter().map(|target| &target.key["ranking:all:".len()..]).collect();
        assert_eq!(keys.join(" "), expected);
    }

    #[test]
    fn boards_come_ten_minutes_early_and_leave_when_over() {
        let seoul = "Asia/Seoul";
        check(
            seoul,
            "2026-04-10T23:49:59+09",
            "20260409 20260410 week:20260410 month:20260410 hour:2026041023",
        );
        check(
            seoul,
            "2026-04-10T23:50:00+09",
            "20260409 20260410 20260411 week:20260410 week:20260411 month:20260410 month:20260411 \
             hour:2026041023 hour:2026041100",
        );
        check(
            seoul,
            "2026-04-11T00:10:00+09",
            "20260410 20260411 week:20260411 month:20260411 hour:2026041100",
        );
    }

    #[test]
    fn daylight_saving_skips_one_hour_and_stretches_another() {
        let (london, days) = ("Europe/London", "20260328 20260329 week:20260329 month:20260329");
        check(london, "2026-03-29T00:55:00Z", &format!("{days} hour:2026032900 hour:2026032902"));
        let days = "20261024 20261025 week:20261025 month:20261025";
        check(london, "2026-10-25T00:55:00Z", &format!("{days} hour:2026102501"));
        check(london, "2026-10-25T01:55:00Z", &format!("{days} hour:2026102501 hour:2026102502"));
    }
}
