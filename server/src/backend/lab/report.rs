//! The Report tab.

use app::lab::{report::Report, sheet::Sheet};
use engine::{Error, Result, analysis::Trial};
use scoring::{
    Formula, Moment,
    analysis::{Outcome, stability},
};

use super::{
    backtest::{USUAL_DAYS, chosen_outcome, contest, recent},
    compare::compare,
    sheet::Case,
};
use crate::backend::handlers::Show;

pub async fn sheet(case: &Case<'_>, show: Show<Sheet>) -> Result<Sheet> {
    let outcome = chosen_outcome(case);
    let draw = async |report: Report| case.draw(move |reader| report.sections(Some(reader))).await;
    let report = report_of_boards(case).await?;
    show(draw(report.clone()).await);
    Ok(draw(with_backtest(case, report, outcome).await?).await)
}

/// The whole report in one piece, for saving.
pub async fn finished_report(case: &Case<'_>) -> Result<Report> {
    with_backtest(case, report_of_boards(case).await?, chosen_outcome(case)).await
}

async fn with_backtest(case: &Case<'_>, report: Report, outcome: Outcome) -> Result<Report> {
    let trial =
        recent(case, Some(USUAL_DAYS), Trial { outcome, top: Report::TOP, ..Trial::default() });
    Ok(Report { backtest: Some(contest(case, trial).await?), ..report })
}

async fn report_of_boards(case: &Case<'_>) -> Result<Report> {
    let (study, moment, live, draft) =
        (&case.study, case.spec.moment, case.live.formula.clone(), case.spec.formula.clone());
    let mut comparison = compare(
        case,
        vec![("Live".to_owned(), live.clone()), ("Draft".to_owned(), draft.clone())],
        Report::TOP,
    )
    .await?;
    let steadiness = async |formula: Formula| {
        Ok::<_, Error>(stability(
            &study.leaders_over_time(formula, moment, Report::STEPS + 1, Report::TOP).await?,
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
    Ok(Report {
        ranking: case.reader.url.selection.ranking.clone(),
        live_version: case.live.version,
        segment: case.reader.url.selection.segment.words(),
        is_generated: study.snapshot.settings.is_generated(),
        comparison,
        stability: [live, draft],
        backtest: None,
    })
}
