//! The Backtest tab.

use app::{
    lab::{
        backtest::Contest,
        sheet::{Sheet, empty},
    },
    ui::format::capitalised,
};
use engine::{Result, analysis::Trial};
use scoring::analysis::Outcome;

use super::sheet::Case;

/// How many days the Lab's backtests cover unless told otherwise.
pub const USUAL_DAYS: i32 = 90;

pub fn chosen_outcome(case: &Case<'_>) -> Outcome {
    let option = |outcome: Outcome| (outcome, capitalised(outcome.name()), outcome);
    case.choose(("outcome", "Predict"), "orders", Outcome::ALL.map(option))
}

pub fn chosen_top(case: &Case<'_>) -> usize {
    case.choose(("k", "Top"), "20", [5, 10, 20, 50, 100].map(|top| (top, top, top)))
}

/// Judges the days up to the chosen date.
pub fn recent(case: &Case<'_>, days: Option<i32>, trial: Trial) -> Trial {
    let last = case.spec.moment.day();
    Trial { from: days.map(|days| last - (days - 1)), to: Some(last), ..trial }
}

/// The draft against the live formula, or why no day could be judged.
pub async fn contest(case: &Case<'_>, trial: Trial) -> Result<Result<Contest, String>> {
    let [challenger, live] = case
        .lab
        .in_long_turn(
            case.study.backtest([case.spec.formula.clone(), case.live.formula.clone()], trial),
        )
        .await?;
    let Trial { outcome, top, at, .. } = trial;
    if live.days.is_empty() {
        return Ok(Err(case.study.why_no_days(trial)));
    }
    Ok(Ok(Contest { name: "Draft".to_owned(), challenger, live, outcome, top, at }))
}

pub async fn sheet(case: &Case<'_>) -> Result<Sheet> {
    let (outcome, top) = (chosen_outcome(case), chosen_top(case));
    let hours = (0..24).map(|hour| (hour.to_string(), format!("At {hour:02}:00"), Some(hour)));
    let at = case.choose(
        ("at", "Board"),
        "eve",
        [("eve".into(), "End of the day before".into(), None)].into_iter().chain(hours),
    );
    let spans = [14, 30, USUAL_DAYS, 365]
        .map(|days| (days.to_string(), format!("Last {days}"), Some(days)));
    let days = case.choose(
        ("days", "Days"),
        &USUAL_DAYS.to_string(),
        spans.into_iter().chain([("all".into(), "All".into(), None)]),
    );
    let contest =
        contest(case, recent(case, days, Trial { outcome, top, at, ..Trial::default() })).await?;
    let sections = |_: &_| {
        contest.map_or_else(
            |reason| vec![empty("There is nothing to judge", reason)],
            |contest| contest.sections(),
        )
    };
    Ok(case.draw(sections).await)
}
