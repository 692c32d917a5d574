//! The Backtest tab.

use app::{
    lab::{
        backtest::Contest,
        sheet::{Sheet, empty},
    },
    ui::format::capitalised,
};
use engine::{Result, analysis::Trial};
use scoring::{Period, analysis::Outcome};

use super::sheet::Case;

/// How many days the Lab's backtests cover unless told otherwise.
pub const USUAL_DAYS: i32 = 90;
pub const NOT_BY_THE_HOUR: &str = "Boards are judged by whole days’ sales, which an hour board does not aim at. Choose Day, Week or Month.";

pub fn chosen_outcome(case: &Case<'_>) -> Outcome {
    let option = |outcome: Outcome| (outcome, capitalised(outcome.name()), outcome);
    case.choose(("outcome", "Predict"), "orders", Outcome::ALL.map(option))
}

pub fn chosen_top(case: &Case<'_>) -> usize {
    case.choose(("k", "Top"), "20", [5, 10, 20, 50, 100].map(|top| (top, top, top)))
}

/// The toolbar's board, on the days up to its date.
pub fn chosen_board(case: &Case<'_>) -> Trial {
    let moment = case.spec.moment;
    Trial { period: moment.period(), to: Some(moment.day()), ..Trial::default() }
}

/// Keeps to the last so many `days` that end on one which can be judged.
pub fn recent(case: &Case<'_>, days: Option<i32>, trial: Trial) -> Trial {
    let last = case.study.outcome_days(trial).pop();
    Trial { from: last.zip(days).map(|(last, days)| last - (days - 1)), ..trial }
}

/// The draft against the live formula, or why no day could be judged.
pub async fn contest(case: &Case<'_>, trial: Trial) -> Result<Result<Contest, String>> {
    let Trial { outcome, top, at, period, .. } = trial;
    if period == Period::Hour {
        return Ok(Err(NOT_BY_THE_HOUR.to_owned()));
    }
    let formulas = [case.spec.formula.clone(), case.live.formula.clone()];
    let [challenger, live] = case.lab.in_long_turn(case.study.backtest(formulas, trial)).await?;
    if live.days.is_empty() {
        return Ok(Err(case.study.why_no_days(trial)));
    }
    Ok(Ok(Contest { name: "Draft".to_owned(), challenger, live, outcome, top, at, period }))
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
        contest(case, recent(case, days, Trial { outcome, top, at, ..chosen_board(case) })).await?;
    let sections = |_: &_| {
        contest.map_or_else(
            |reason| vec![empty("There is nothing to judge", reason)],
            |contest| contest.sections(),
        )
    };
    Ok(case.draw(sections).await)
}
