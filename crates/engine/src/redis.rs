//! A connection to Redis that fails fast while Redis is away and comes back by itself.

mod private;

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use redis::{
    AsyncConnectionConfig, Client, ErrorKind, FromRedisValue, Pipeline, RedisError, RedisResult,
    ScriptInvocation, ServerErrorKind, aio::MultiplexedConnection,
};
use tokio::time::{Instant, timeout};

pub use self::private::PrivateRedis;
use crate::{Error, Result};

/// How long after a failure Redis is left alone.
const RETRY_AFTER: Duration = Duration::from_millis(250);

/// Where Redis is. The default is nowhere.
#[derive(Clone, Default)]
pub struct RedisOptions {
    pub url: Option<String>,
    /// Goes before every key.
    pub prefix: String,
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
}

/// One connection. Clones share it; [`Self::lane`] makes another.
#[derive(Clone)]
pub struct Redis {
    client: Option<Client>,
    prefix: Arc<str>,
    patience: Duration,
    link: Arc<Mutex<Link>>,
}

enum Link {
    Untried,
    Up(MultiplexedConnection),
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
        let client = options.url.as_deref().map(Client::open).transpose().map_err(unreadable)?;
        let link = Arc::new(Mutex::new(Link::Untried));
        Ok(Self {
            client,
            prefix: options.prefix.as_str().into(),
            patience: Duration::from_millis(300),
            link,
        })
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
        let mut connection = self.connection().await?;
        self.settle(pipeline.query_async(&mut connection)).await
    }

    pub async fn invoke<T: FromRedisValue>(
        &self,
        script: &ScriptInvocation<'_>,
    ) -> Result<T, RedisProblem> {
        let mut connection = self.connection().await?;
        self.settle(script.invoke_async(&mut connection)).await
    }

    async fn connection(&self) -> Result<MultiplexedConnection, RedisProblem> {
        let client = self.client.as_ref().ok_or(RedisProblem::NotInstalled)?;
        match &mut *self.link.lock() {
            Link::Untried => {}
            Link::Up(connection) => return Ok(connection.clone()),
            Link::Down(problem, tried) => {
                // In the background, so that no caller waits for a Redis that is known to be away.
                if tried.take_if(|tried| tried.elapsed() > RETRY_AFTER).is_some() {
                    let (this, client) = (self.clone(), client.clone());
                    tokio::spawn(async move { this.connect(&client).await });
                }
                return Err(problem.clone());
            }
        }
        self.connect(client).await
    }

    async fn connect(&self, client: &Client) -> Result<MultiplexedConnection, RedisProblem> {
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        let attempt = async {
            let mut connection =
                client.get_multiplexed_async_connection_with_config(&config).await?;
            redis::cmd("PING").exec_async(&mut connection).await.map(|()| connection)
        };
        let outcome = match timeout(self.patience.max(Duration::from_secs(1)), attempt).await {
            Ok(outcome) => outcome.map_err(|error| RedisProblem::Failing(error.to_string())),
            Err(_) => Err(no_answer()),
        };
        *self.link.lock() = match &outcome {
            Ok(connection) => Link::Up(connection.clone()),
            Err(problem) => Link::Down(problem.clone(), Some(Instant::now())),
        };
        outcome
    }

    async fn settle<T>(
        &self,
        call: impl Future<Output = RedisResult<T>>,
    ) -> Result<T, RedisProblem> {
        let problem = match timeout(self.patience, call).await {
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
