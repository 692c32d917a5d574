//! Backtests, tuning, and the review before publishing.

use app::answers::{
    Setting, Sheet, Show,
    sheets::{
        self,
        backtest::Contest,
        review::Review,
        tune::{Search, Stage},
    },
};
use engine::{Error, Result, analysis::Trial};
use scoring::{
    Formula, Moment,
    analysis::{Outcome, stability},
};
use tokio::sync::Semaphore;

use super::{Case, comparing::compare, long_job};

/// A search takes one core for seconds, so only this many run at once.
static SEARCHES: Semaphore = Semaphore::const_new(2);
/// How many days the Lab's backtests cover unless told otherwise.
const USUAL_DAYS: i32 = 90;

fn chosen_outcome(case: &Case<'_>) -> Outcome {
    let option = |outcome: Outcome| {
        (outcome.to_string(), app::ui::format::capitalised(outcome.name()), outcome)
    };
    case.choose(Setting::Outcome, "orders", Outcome::ALL.map(option))
}

fn chosen_top(case: &Case<'_>) -> usize {
    case.choose(
        Setting::Depth,
        "20",
        [5, 10, 20, 50, 100].map(|top| (top.to_string(), top.to_string(), top)),
    )
}

/// Judges the days up to the chosen date.
fn recent(case: &Case<'_>, days: Option<i32>, trial: Trial) -> Trial {
    let last = case.spec.moment.day();
    Trial { from: days.map(|days| last - (days - 1)), to: Some(last), ..trial }
}

/// The draft against the live formula, or why no day could be judged.
async fn contest(case: &Case<'_>, trial: Trial) -> Result<Result<Contest, String>> {
    let [challenger, live] =
        long_job(case.study.backtest([case.spec.formula, case.live.formula], trial)).await?;
    let Trial { outcome, top, at, .. } = trial;
    if live.days.is_empty() {
        return Ok(Err(case.study.why_no_days(trial)));
    }
    Ok(Ok(Contest { name: "Draft".to_owned(), challenger, live, outcome, top, at }))
}

pub async fn backtest(case: &Case<'_>) -> Result<Sheet> {
    let (outcome, top) = (chosen_outcome(case), chosen_top(case));
    let hours = (0..24).map(|hour| (hour.to_string(), format!("At {hour:02}:00"), Some(hour)));
    let at = case.choose(
        Setting::At,
        "eve",
        [("eve".into(), "End of the day before".into(), None)].into_iter().chain(hours),
    );
    let spans = [14, 30, USUAL_DAYS, 365]
        .map(|days| (days.to_string(), format!("Last {days}"), Some(days)));
    let days = case.choose(
        Setting::Days,
        &USUAL_DAYS.to_string(),
        spans.into_iter().chain([("all".into(), "All".into(), None)]),
    );
    let contest =
        contest(case, recent(case, days, Trial { outcome, top, at, ..Trial::default() })).await?;
    let sections = |_: &_| {
        contest.map_or_else(
            |reason| vec![sheets::empty("There is nothing to judge", reason)],
            |contest| contest.sections(),
        )
    };
    Ok(case.draw(sections).await)
}

pub async fn tune(case: &Case<'_>, show: Show) -> Result<Sheet> {
    let (outcome, top, live) = (chosen_outcome(case), chosen_top(case), case.live.formula);
    let refusal =
        |words: String| Ok(case.sheet(|_| vec![sheets::empty("Tuning cannot run", words)]));
    let search = match case.study.tuning_plan(&live) {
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
    let tuning = match case.study.tune(live, outcome, top, progress).await {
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
    };
    Ok(case
        .draw(move |reader| search.sections(reader, &Stage::Done(tuning.formula, contest)))
        .await)
}

pub async fn review(case: &Case<'_>, show: Show) -> Result<Sheet> {
    let outcome = chosen_outcome(case);
    let draw = async |review: Review| case.draw(move |reader| review.sections(Some(reader))).await;
    let review = review_of_boards(case).await?;
    show(draw(review.clone()).await);
    Ok(draw(with_backtest(case, review, outcome).await?).await)
}

/// The whole review in one piece, for saving.
pub async fn finished_review(case: &Case<'_>) -> Result<Review> {
    with_backtest(case, review_of_boards(case).await?, chosen_outcome(case)).await
}

async fn with_backtest(case: &Case<'_>, review: Review, outcome: Outcome) -> Result<Review> {
    let trial =
        recent(case, Some(USUAL_DAYS), Trial { outcome, top: Review::TOP, ..Trial::default() });
    Ok(Review { backtest: Some(contest(case, trial).await?), ..review })
}

async fn review_of_boards(case: &Case<'_>) -> Result<Review> {
    let (study, moment, live, draft) =
        (&case.study, case.spec.moment, case.live.formula, case.spec.formula);
    let mut comparison =
        compare(case, vec![("Live".to_owned(), live), ("Draft".to_owned(), draft)], Review::TOP)
            .await?;
    let steadiness = async |formula: Formula| {
        Ok::<_, Error>(stability(
            &study.leaders_over_time(formula, moment, Review::STEPS + 1, Review::TOP).await?,
        ))
    };
    let work = async {
        tokio::try_join!(
            steadiness(live),
            steadiness(draft),
            study.history(Moment::of_day(moment.day()))
        )
    };
    let (live, draft, history) = case.lab.in_turn(work).await?;
    for row in &mut comparison.rows {
        row.product.price =
            row.product.price.or_else(|| history.unit_price(case.catalog().key(&row.product.id)?));
    }
    Ok(Review {
        ranking: case.reader.url.selection.ranking.clone(),
        live_version: case.live.version,
        segment: case.reader.url.selection.segment.words(),
        is_generated: study.snapshot.settings.is_generated(),
        comparison,
        stability: [live, draft],
        backtest: None,
    })
}
