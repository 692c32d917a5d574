//! The Results page, over the same days as `GET /api/v1/results`.

use app::pages::results::{
    Results, ResultsQuestion,
    report::{self, DayResult},
};
use engine::{DayOutcome, OUTCOME_TOP, Result};

use crate::backend::handlers::Site;

pub async fn results(Site { context, .. }: Site, question: ResultsQuestion) -> Result<Results> {
    let outcomes = context.engine.outcomes(&question.ranking, question.days);
    let day = |it: DayOutcome| DayResult {
        day: it.date,
        impressions: it.impressions,
        clicks: it.clicks,
        orders: it.orders,
        orders_in_top: it.orders_in_top,
        published: it.published,
        experiments: it.experiments,
    };
    let days: Vec<DayResult> =
        context.lab.in_long_turn(outcomes).await?.into_iter().map(day).collect();
    let settings = context.engine.settings();
    Ok(Results {
        rankings: settings.rankings.keys().cloned().collect(),
        generated: context.demo || settings.is_generated(),
        html: report::html(&days, OUTCOME_TOP),
    })
}
