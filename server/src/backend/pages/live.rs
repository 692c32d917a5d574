//! The Live page: the board that the storefront gets, and the state of what feeds it.

use app::{
    pages::live::{
        Served, ServedQuestion,
        health::{Feed, Health, HealthQuestion},
    },
    ui::board::BoardRow,
};
use engine::{BoardQuery, Item, Result};
use scoring::Moment;

use super::feeds::kafka;
use crate::backend::{handlers::Site, lab::publish::running_test};

const SERVED_ROWS: usize = 20;

pub async fn served(site: Site, question: ServedQuestion) -> Result<Served> {
    let engine = &site.context.engine;
    let moment = Moment::new(question.period, engine.this_hour());
    let query =
        BoardQuery { segment: question.segment, ..BoardQuery::live(&question.ranking, moment) };
    let page = site.context.rankings.page(&query, 1, SERVED_ROWS).await?;
    let row = |item: Item| BoardRow {
        id: item.product_id,
        name: item.name,
        rank: Some(item.rank),
        previous_rank: item.previous_rank,
        score: item.score,
    };
    let settings = engine.settings();
    Ok(Served {
        rankings: settings.rankings.keys().cloned().collect(),
        moment: query.moment,
        version: page.formula_version.unwrap_or_default(),
        test: running_test(&settings, &query.ranking),
        total: page.total,
        rows: page.items.into_iter().map(row).collect(),
        from_redis: page.from_redis,
        generated: site.context.demo || settings.is_generated(),
    })
}

pub async fn health(site: Site, _: HealthQuestion) -> Result<Health> {
    let health = site.context.rankings.health().await?;
    // The state of the store must show even when it is down.
    let kafka = if health.store_problem.is_none() {
        kafka::kafka(&site.context.engine).await.ok().flatten()
    } else {
        None
    };
    Ok(Health {
        kafka,
        at: site.context.engine.clock.now().as_duration().as_secs_f64(),
        events: health.events,
        lag_seconds: health.lag.as_secs_f64(),
        store_problem: health.store_problem,
        warnings: health.disk_warning.into_iter().chain(health.new_products_warning).collect(),
        redis_is_down: health.redis_problem.as_ref().is_some_and(|it| it.is_outage()),
        redis_problem: health.redis_problem.map(|problem| problem.to_string()),
        boards: health.boards,
        boards_ready: health.boards_ready,
        feeds: health
            .feeds
            .iter()
            .map(|feed| {
                (
                    feed.signal,
                    Feed {
                        age_seconds: feed.age.map(|age| age.as_secs()),
                        is_quiet: feed.is_quiet,
                    },
                )
            })
            .collect(),
    })
}
