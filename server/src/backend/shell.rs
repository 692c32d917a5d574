//! What the top bar needs to know.

use app::shell::navigation::RankingsQuestion;
use engine::Result;

use super::handlers::Site;

pub async fn rankings(site: Site, _: RankingsQuestion) -> Result<Vec<String>> {
    Ok(site.context.engine.settings().rankings.keys().cloned().collect())
}
