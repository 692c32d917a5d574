//! A store, and instances of the engine on it.

use engine::*;
use jiff::{SignedDuration, Timestamp};
use scoring::{Formula, Moment, Period};
use serde_json::Value;
use sqlx::{ConnectOptions, SqliteConnection, sqlite::SqliteConnectOptions};
use tempfile::TempDir;
use testing::{TestPostgres, TestRedis, eventually};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::reference::*;

pub fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

pub fn formula(json: &str) -> Formula {
    serde_json::from_str(json).unwrap()
}

pub struct Store {
    pub options: Options,
    pub postgres: Option<TestPostgres>,
    _folder: TempDir,
}

impl Store {
    /// In Seoul, with the clock stopped at half past noon.
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let options = Options {
            folder: folder.path().join("a folder? 100% 한글"),
            database_url: None,
            zone: Some(Zone::named("Asia/Seoul").unwrap()),
            clock: Clock::stopped_at(time("2026-04-10T12:30:00+09:00")),
            ..Options::default()
        };
        Self { options, postgres: None, _folder: folder }
    }

    pub async fn postgres() -> Self {
        let (mut store, postgres) = (Self::sqlite(), TestPostgres::start().await);
        (store.options.database_url, store.postgres) = (Some(postgres.url()), Some(postgres));
        store
    }

    pub fn now(&self) -> Timestamp {
        self.options.clock.now()
    }

    pub fn pass_hours(&self, hours: i64) {
        self.options.clock.set(self.now() + SignedDuration::from_hours(hours));
    }

    /// How many rows a table has.
    pub async fn count(&self, table: &str) -> i64 {
        self.number(&format!("SELECT COUNT(*) FROM {table}")).await
    }

    pub async fn number(&self, sql: &str) -> i64 {
        if let Some(postgres) = &self.postgres {
            return postgres.run(sql).trim().parse().unwrap();
        }
        let mut connection = self.connect().await;
        sqlx::query_scalar(sqlx::AssertSqlSafe(sql)).fetch_one(&mut connection).await.unwrap()
    }

    pub async fn connect(&self) -> SqliteConnection {
        let file = SqliteConnectOptions::new().filename(self.options.folder.join("store.sqlite"));
        file.connect().await.unwrap()
    }

    /// An instance without Redis or background work.
    pub async fn open(&self) -> Instance {
        self.instance(&Redis::absent()).await
    }

    /// An instance that follows the log and writes boards when it gets the lease.
    pub async fn serve(&self, redis: &TestRedis) -> Instance {
        self.serve_with(RedisOptions { url: Some(redis.url()), ..RedisOptions::default() }).await
    }

    pub async fn serve_with(&self, options: RedisOptions) -> Instance {
        let redis = Redis::new(&options).unwrap();
        let instance = self.instance(&redis).await;
        let stop = instance.stop.token();
        tokio::spawn(instance.engine.clone().follow(stop.clone()));
        tokio::spawn(instance.engine.clone().lead(redis, Retention::default(), None, stop.clone()));
        instance
    }

    async fn instance(&self, redis: &Redis) -> Instance {
        let engine = Engine::open(self.options.clone()).await.unwrap();
        Instance {
            ingest: Ingest::start(engine.clone(), Retention::default().id_memory()),
            rankings: Rankings::new(engine.clone(), redis),
            lab: Lab::new(engine.clone(), redis),
            stop: CancellationToken::new().drop_guard(),
            engine,
        }
    }
}

pub struct Instance {
    pub engine: Engine,
    pub ingest: Ingest,
    pub rankings: Rankings,
    pub lab: Lab,
    stop: DropGuard,
}

impl Instance {
    pub async fn post(&self, events: Value) -> Receipt {
        self.ingest
            .submit(Batch::from_json(&self.engine, events.to_string().as_bytes()).unwrap())
            .await
            .unwrap()
    }

    pub async fn send(&self, events: &[Sent]) -> Receipt {
        self.post(as_json(events)).await
    }

    pub async fn publish(&self, ranking: &str, formula: Formula) {
        let base_version = self.engine.settings().live(ranking).map_or(0, |live| live.version);
        let publication =
            Publication { ranking: ranking.to_owned(), formula, base_version, note: String::new() };
        self.engine.publish("tester", publication).await.unwrap();
    }

    /// Waits until health says this of Redis.
    pub async fn await_redis_problem(&self, wanted: &str) {
        testing::eventually_says(wanted, async || {
            let problem = self.rankings.health().await.unwrap().redis_problem;
            problem.map_or_else(String::new, |problem| problem.to_string())
        })
        .await;
    }

    pub async fn tidy(&self) {
        self.engine.tidy(&Retention::default()).await.unwrap();
    }

    pub fn now(&self, period: Period) -> Moment {
        Moment::new(period, self.engine.this_hour())
    }

    /// A whole board as the API gives it.
    pub async fn page(&self, ranking: &str, moment: Moment) -> RankingPage {
        self.rankings.page(&BoardQuery::live(ranking, moment), 1, 100_000).await.unwrap()
    }

    /// The boards that every check covers: each period now, and yesterday's day board.
    fn boards(&self, reference: &Reference) -> Vec<(String, Moment, Scores)> {
        let moments = Period::ALL
            .map(|period| self.now(period))
            .into_iter()
            .chain([self.now(Period::Day).shifted(-1)]);
        let mut boards = Vec::new();
        for moment in moments {
            for (ranking, versions) in &self.engine.settings().rankings {
                let formula = &versions.last().unwrap().formula;
                boards.push((
                    ranking.clone(),
                    moment,
                    reference.board(&self.engine.zone(), formula, moment),
                ));
            }
        }
        boards
    }

    /// Checks that reads give the reference, once this instance has seen every commit.
    pub async fn check(&self, reference: &Reference) {
        self.engine.refresh().await.unwrap();
        self.engine.exact_snapshot().await.unwrap();
        for (ranking, moment, expected) in self.boards(reference) {
            same(
                &redis_key(&ranking, moment),
                &scores(&self.page(&ranking, moment).await),
                &expected,
            )
            .unwrap();
        }
    }

    /// Waits until Redis holds the reference, and reads are served from there.
    pub async fn check_redis(&self, redis: &TestRedis, reference: &Reference) {
        self.engine.refresh().await.unwrap();
        for (ranking, moment, expected) in self.boards(reference) {
            let key = redis_key(&ranking, moment);
            eventually(async || {
                same(&key, &redis.board(&key), &expected)?;
                let page = self.page(&ranking, moment).await;
                same("the page", &scores(&page), &expected)?;
                page.from_redis.then_some(()).ok_or(format!("{key} is read from Redis"))
            })
            .await;
        }
        eventually(async || {
            let health = self.rankings.health().await.unwrap();
            (health.boards_ready == health.boards && health.lag.is_zero())
                .then_some(())
                .ok_or(format!("{health:?}"))
        })
        .await;
    }
}

pub fn scores(page: &RankingPage) -> Scores {
    assert_eq!(page.total, page.items.len());
    page.items.iter().map(|item| (item.product_id.clone(), item.score)).collect()
}

pub fn priced(price: f64) -> ProductPatch {
    ProductPatch { price: Some(price), ..ProductPatch::default() }
}
