//! Which of each ranking's boards Redis keeps.

use app::pages::settings::boards::{BoardsQuestion, RankingPlan};
use engine::Result;

use crate::backend::handlers::Site;

pub async fn plans(Site { context, .. }: Site, _: BoardsQuestion) -> Result<Vec<RankingPlan>> {
    let settings = context.engine.settings();
    let plan =
        |name: &String| RankingPlan { ranking: name.clone(), plan: settings.board_plan(name) };
    Ok(settings.rankings.keys().map(plan).collect())
}

pub async fn apply(site: Site, RankingPlan { ranking, plan }: RankingPlan) -> Result<String> {
    site.context.engine.plan_boards(&site.caller.name, &ranking, plan).await?;
    Ok(format!("Redis now follows this plan for “{ranking}”."))
}
