//! A connection to Redis that fails fast while Redis is away and comes back by itself.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use redis::{
    ConnectionInfo, ErrorKind, FromRedisValue, IntoConnectionInfo, Pipeline, RedisError,
    RedisResult, ScriptInvocation, ServerErrorKind,
};
use tokio::time::{Instant, timeout};

use super::connect::{self, Connection};
use crate::error::{Error, Result};

/// How long after a failure Redis is left alone.
const RETRY_AFTER: Duration = Duration::from_millis(250);

const CONNECT_PATIENCE: Duration = Duration::from_millis(1500);

/// Where Redis is. The default is nowhere.
#[derive(Clone, Default)]
pub struct RedisOptions {
    /// One URL, or several with commas between: a Cluster's nodes, or a primary and those that may
    /// take its place.
    pub url: Option<String>,
    /// Whether replicas will do.
    pub only_reads: bool,
    /// Goes before every key.
    pub prefix: String,
    /// Whether boards replace keys that another program wrote.
    pub takes_over: bool,
}

/// Why Redis did not do something. Never holds a password.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RedisProblem {
    #[error(
        "Redis was not found, so rankings come straight from the store. To install it, run \
         `sudo apt-get install redis-server` or `brew install redis`, then start Ranking Lab again."
    )]
    NotInstalled,
    #[error(
        "Redis is not available ({0}), so rankings come straight from the store until it is back."
    )]
    Failing(String),
    /// Redis answers, but its boards are not kept current. Holds the reason, in sentences.
    #[error("Boards are not being written to Redis, so rankings come straight from the store. {0}")]
    NotWritten(String),
}

impl RedisProblem {
    /// Whether Redis itself is missing or failing.
    pub fn is_outage(&self) -> bool {
        !matches!(self, Self::NotWritten(_))
    }
}

/// One connection. Clones share it; [`Self::lane`] makes another.
#[derive(Clone)]
pub struct Redis {
    servers: Arc<[ConnectionInfo]>,
    only_reads: bool,
    prefix: Arc<str>,
    pub(crate) takes_over: bool,
    patience: Duration,
    link: Arc<Mutex<Link>>,
}

enum Link {
    Untried,
    Up(Connection),
    /// With the time of the last attempt, or `None` while one is under way.
    Down(RedisProblem, Option<Instant>),
}

impl Redis {
    pub fn new(options: &RedisOptions) -> Result<Self> {
        // The library's own message could repeat the URL, password and all.
        let unreadable = |_| {
            Error::invalid(
                "redis-url",
                "must look like redis://host:6379, rediss://… or unix:///path",
            )
        };
        let urls = options.url.iter().flat_map(|urls| urls.split(','));
        let servers = urls
            .map(|url| url.trim().into_connection_info())
            .collect::<Result<_, _>>()
            .map_err(unreadable)?;
        if options.prefix.contains(['{', '}']) {
            return Err(Error::invalid(
                "redis-prefix",
                "cannot hold braces, which choose a key's Cluster slot",
            ));
        }
        Ok(Self {
            servers,
            only_reads: options.only_reads,
            prefix: options.prefix.as_str().into(),
            takes_over: options.takes_over,
            patience: Duration::from_millis(300),
            link: Arc::new(Mutex::new(Link::Untried)),
        })
    }

    /// The first `count` members of any sorted set, the highest score first.
    pub async fn leaders(
        &self,
        key: &str,
        count: usize,
    ) -> Result<Vec<(String, f64)>, RedisProblem> {
        let mut pipeline = redis::pipe();
        let (members,) =
            self.query(pipeline.zrevrange_withscores(key, 0, count as isize - 1)).await?;
        Ok(members)
    }

    /// Stands for no Redis at all.
    pub fn absent() -> Self {
        Self::new(&RedisOptions::default()).expect("there is no URL to be wrong")
    }

    /// A connection of its own to the same Redis, which gives up on an answer after `patience`.
    pub fn lane(&self, patience: Duration) -> Self {
        Self { patience, link: Arc::new(Mutex::new(Link::Untried)), ..self.clone() }
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    pub async fn query<T: FromRedisValue>(&self, pipeline: &Pipeline) -> Result<T, RedisProblem> {
        self.call(|mut connection| async move { pipeline.query_async(&mut connection).await }).await
    }

    pub async fn invoke<T: FromRedisValue>(
        &self,
        script: &ScriptInvocation<'_>,
    ) -> Result<T, RedisProblem> {
        self.call(|mut connection| async move { script.invoke_async(&mut connection).await }).await
    }

    async fn connection(&self) -> Result<Connection, RedisProblem> {
        if self.servers.is_empty() {
            return Err(RedisProblem::NotInstalled);
        }
        match &mut *self.link.lock() {
            Link::Untried => {}
            Link::Up(connection) => return Ok(connection.clone()),
            Link::Down(problem, tried) => {
                // In the background, so that no caller waits for a Redis that is known to be away.
                if tried.take_if(|tried| tried.elapsed() > RETRY_AFTER).is_some() {
                    let this = self.clone();
                    tokio::spawn(async move { this.connect().await });
                }
                return Err(problem.clone());
            }
        }
        self.connect().await
    }

    /// Takes the first server that will do. Readers start anywhere, which spreads them over replicas.
    async fn connect(&self) -> Result<Connection, RedisProblem> {
        let first = if self.only_reads { rand::random_range(0..self.servers.len()) } else { 0 };
        let mut outcome = Err(no_answer());
        for server in self.servers.iter().cycle().skip(first).take(self.servers.len()) {
            outcome = match timeout(
                CONNECT_PATIENCE,
                connect::connect(server, &self.servers, self.only_reads),
            )
            .await
            {
                Ok(Ok(found)) => found.map_err(|unfit| RedisProblem::Failing(unfit.to_owned())),
                Ok(Err(error)) => Err(RedisProblem::Failing(error.to_string())),
                Err(_) => Err(no_answer()),
            };
            if outcome.is_ok() {
                break;
            }
        }
        *self.link.lock() = match &outcome {
            Ok(connection) => Link::Up(connection.clone()),
            Err(problem) => Link::Down(problem.clone(), Some(Instant::now())),
        };
        outcome
    }

    /// Everything that is asked of Redis is harmless if it happens twice.
    async fn call<T, Call: Future<Output = RedisResult<T>>>(
        &self,
        call: impl Fn(Connection) -> Call,
    ) -> Result<T, RedisProblem> {
        let mut outcome = timeout(self.patience, call(self.connection().await?)).await;
        // Redis and proxies close idle connections, which says nothing of the next one.
        if matches!(&outcome, Ok(Err(error)) if error.is_connection_dropped()) {
            let again = async { Ok(call(Box::pin(self.connect()).await?).await) };
            outcome = match timeout(self.patience, again).await {
                Ok(answer) => Ok(answer?),
                Err(late) => Err(late),
            };
        }
        let problem = match outcome {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) if !needs_new_connection(&error) => {
                return Err(RedisProblem::Failing(error.to_string()));
            }
            Ok(Err(error)) => RedisProblem::Failing(error.to_string()),
            Err(_) => no_answer(),
        };
        let mut link = self.link.lock();
        if matches!(*link, Link::Up(_)) {
            *link = Link::Down(problem.clone(), Some(Instant::now() - RETRY_AFTER));
        }
        Err(problem)
    }
}

fn no_answer() -> RedisProblem {
    RedisProblem::Failing("it does not answer".to_owned())
}

/// After a failover the old connection still works, but leads to a replica.
fn needs_new_connection(error: &RedisError) -> bool {
    error.is_unrecoverable_error()
        || error.is_io_error()
        || error.kind() == ErrorKind::Server(ServerErrorKind::ReadOnly)
        || error.to_string().contains("READONLY")
}
