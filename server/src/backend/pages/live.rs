//! What the storefront serves: publishing, its history, live traffic and incidents.

#[path = "incidents.rs"]
mod changes;
#[path = "live/kafka.rs"]
mod kafka;
#[path = "history.rs"]
mod record;

use app::{
    Failure,
    production::{
        Change, Feed, Health, History, HistoryQuestion, Incidents, ProductionBackend, Review,
        ReviewQuestion, Served, ServedQuestion, Standing, WatchHealth, WatchHistory,
        WatchIncidents, WatchReview, WatchServed,
    },
};
use axum::Router;
use engine::{BoardQuery, BoardSpec, Item, PreviewRequest, Role, Segment};
use scoring::{Moment, Movement};

use super::{Site, socket};
use crate::context::{Context, Duty};

const SERVED_ROWS: usize = 20;

/// The area's sockets and plain routes.
pub fn routes() -> Router<Context> {
    Router::new()
        .merge(socket::route::<WatchReview, _, _>())
        .merge(socket::route::<WatchHistory, _, _>())
        .merge(socket::route::<WatchServed, _, _>())
        .merge(socket::route::<WatchHealth, _, _>())
        .merge(socket::route::<WatchIncidents, _, _>())
}

#[async_trait::async_trait]
impl ProductionBackend for Site {
    async fn review(&self, question: ReviewQuestion) -> Result<Review, Failure> {
        let ReviewQuestion { ranking, formula } = question;
        self.as_role(Role::Viewer, async {
            let engine = &self.context.engine;
            let day = engine.latest_hour(&*engine.snapshot().await?).day();
            let (moment, is_today) = (Moment::of_day(day), day == engine.today());
            let request = PreviewRequest {
                scratch: None,
                ranking: ranking.clone(),
                spec: BoardSpec::whole(formula, moment),
                top: Review::TOP as usize,
            };
            let preview = self.context.lab.preview(request).await?;
            let (catalog, settings) = (&preview.snapshot.catalog, &preview.snapshot.settings);
            let standing = |movement: &Movement| Standing {
                id: catalog.id(movement.product),
                name: catalog.details(movement.product).name.map(str::to_owned),
                rank: movement.rank,
                previous_rank: movement.previous_rank,
                score: movement.score,
            };
            // A link to today's board follows the calendar; one to an earlier day stays on it.
            let id = engine.preview_id(&formula, (!is_today).then_some(moment));
            let versions = settings.versions(&ranking)?;
            Ok(Review {
                live: record::version(versions, versions.len() - 1, &engine.zone()),
                day,
                is_today,
                rows: preview.movements.iter().map(standing).collect(),
                staging: format!("/api/v1/rankings?ranking={ranking}&preview={id}"),
                serves_api: self.context.has(Duty::Api),
            })
        })
        .await
    }

    async fn history(&self, question: HistoryQuestion) -> Result<History, Failure> {
        let engine = &self.context.engine;
        let history = async { record::history(&engine.settings(), &engine.zone(), question) };
        self.as_role(Role::Viewer, history).await
    }

    async fn served(&self, question: ServedQuestion) -> Result<Served, Failure> {
        self.as_role(Role::Viewer, async {
            let engine = &self.context.engine;
            let query = BoardQuery {
                ranking: question.ranking,
                draft: None,
                arm: None,
                moment: Moment::new(question.period, engine.this_hour()),
                segment: Segment::default(),
            };
            let page = self.context.rankings.page(&query, 1, SERVED_ROWS).await?;
            let standing = |item: Item| Standing {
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
                total: page.total,
                rows: page.items.into_iter().map(standing).collect(),
                from_redis: page.from_redis,
                generated: self.context.demo || settings.is_generated(),
            })
        })
        .await
    }

    async fn health(&self) -> Result<Health, Failure> {
        let health = self.as_role(Role::Viewer, self.context.rankings.health()).await?;
        // The state of the store must show even when it is down.
        let kafka = if health.store_problem.is_none() {
            kafka::kafka(&self.context.engine).await.ok().flatten()
        } else {
            None
        };
        Ok(Health {
            kafka,
            at: self.context.engine.clock.now().as_duration().as_secs_f64(),
            events: health.events,
            lag_seconds: health.lag.as_secs_f64(),
            store_is_up: health.store_problem.is_none(),
            redis_problem: health.redis_problem.map(|problem| problem.to_string()),
            boards: health.boards,
            boards_ready: health.boards_ready,
            feeds: health.feeds.map(|feed| Feed {
                age_seconds: feed.age.map(|age| age.as_secs()),
                is_quiet: feed.is_quiet,
            }),
        })
    }

    async fn incidents(&self) -> Result<Incidents, Failure> {
        let engine = &self.context.engine;
        self.as_role(Role::Viewer, async {
            Ok(record::incidents(&*engine.snapshot().await?, &engine.zone(), engine.clock.now()))
        })
        .await
    }

    async fn change(&self, change: Change) -> Result<String, Failure> {
        let making = changes::make(&self.context.engine, &self.caller.name, change);
        self.as_role(Role::Editor, async { making.await.map_err(changes::in_the_form) }).await
    }
}
