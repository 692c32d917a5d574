//! The Report tab.

use app::{
    backend::Json,
    lab::{report::Report, sheet::Sheet},
};
use engine::{Error, Result, analysis::Trial};
use scoring::{Formula, Moment, analysis::stability};

use super::{
    backtest::{USUAL_DAYS, chosen_board, chosen_outcome, contest, recent},
    compare::compare,
    sheet::Case,
};
use crate::backend::handlers::Show;

pub async fn sheet(case: &Case<'_>, show: Show<Sheet>) -> Result<Sheet> {
    let outcome = chosen_outcome(case);
    let draw = async |report: Report| case.draw(move |reader| report.sections(Some(reader))).await;
    let report = report_of_boards(case).await?;
    show(draw(report.clone()).await);
    let trial = Trial { outcome, top: Report::TOP, ..chosen_board(case) };
    let backtest = contest(case, recent(case, Some(USUAL_DAYS), trial)).await?;
    let report = Report { backtest: Some(backtest), ..report };
    Ok(Sheet { facts: Some(Json::of(&report)), ..draw(report).await })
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
    // A board that is still filling up would count as a restless one.
    let current = Moment::new(moment.period(), case.engine.this_hour());
    let finished = moment.min(current.shifted(-1));
    let steadiness = async |formula: Formula| {
        Ok::<_, Error>(stability(
            &study.leaders_over_time(formula, finished, Report::STEPS + 1, Report::TOP).await?,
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
