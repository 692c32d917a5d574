//! The Tune tab.

use app::lab::{
    backtest::Contest,
    sheet::{Sheet, empty},
    tune::{Search, Stage},
};
use engine::{
    Error, Result,
    analysis::{NOT_A_RISE, Trial},
};
use scoring::Period;
use tokio::sync::Semaphore;

use super::{
    backtest::{NOT_BY_THE_HOUR, chosen_board, chosen_outcome, chosen_top},
    sheet::Case,
};
use crate::backend::handlers::Show;

/// A search takes one core for seconds, so only this many run at once.
static SEARCHES: Semaphore = Semaphore::const_new(2);

pub async fn sheet(case: &Case<'_>, show: Show<Sheet>) -> Result<Sheet> {
    let (outcome, top, live) = (chosen_outcome(case), chosen_top(case), case.live.formula.clone());
    let refusal = |words: String| Ok(case.sheet(|_| vec![empty("Tuning cannot run", words)]));
    let trial = Trial { outcome, top, ..chosen_board(case) };
    if trial.period == Period::Hour {
        return refusal(NOT_BY_THE_HOUR.to_owned());
    } else if live.is_rising() {
        return refusal(NOT_A_RISE.to_owned());
    }
    let search = match case.study.tuning_plan(&live, trial) {
        Ok((coverage, plan)) => Search { live, coverage, plan },
        Err(error) => return refusal(error.to_string()),
    };
    if case.parameter("run").is_none() {
        return Ok(case.draw(move |reader| search.sections(reader, &Stage::Ready)).await);
    }
    let progress = |done| show(case.sheet(|reader| search.sections(reader, &Stage::Running(done))));
    progress(0.0);
    // Waiting is bounded by the number of sockets, and Cancel ends it.
    let _turn = SEARCHES.acquire().await;
    let tuning = match case.study.tune(search.live.clone(), trial, progress).await {
        Err(Error::NotFound(words)) => return refusal(words),
        tuning => tuning?,
    };
    let contest = Contest {
        name: "Tuned".to_owned(),
        challenger: tuning.tuned,
        live: tuning.live,
        outcome,
        top,
        at: None,
        period: trial.period,
    };
    Ok(case
        .draw(move |reader| search.sections(reader, &Stage::Done(tuning.formula, contest)))
        .await)
}
