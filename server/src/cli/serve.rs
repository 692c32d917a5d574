//! `serve`: starts the parts, answers until told to stop, then drains.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context as _, Result};
use axum::{Router, http::Uri};
use clap::{CommandFactory, Parser};
use engine::{
    Alerts, Arrivals, Engine, Ingest, Lab, PrivateRedis, Rankings, Redis, RedisOptions,
    RedisProblem, Retention,
};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
    sync::Semaphore,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower_http::{catch_panic::CatchPanicLayer, timeout::RequestBodyTimeoutLayer};

use super::{Cli, Global};
use crate::{
    api::{self, BODY_STALL},
    auth::{self, Access},
    connections::{DRAIN, Listener},
    context::{Context, Duty, MAX_BODY_BYTES, MAX_SOCKETS, Parts},
    metrics::Metrics,
    page_cache::PageCache,
    site,
    storefront::{self, Storefront, StorefrontOptions},
    webhook::AlertOptions,
};

#[derive(Parser)]
pub struct Arguments {
    /// Where to listen
    #[arg(long, env = "RANKING_LAB_ADDR", default_value = "127.0.0.1:3000")]
    addr: String,
    /// Run a generated shop with live traffic, in a store of its own
    #[arg(long)]
    demo: bool,
    /// The address at which browsers reach the Lab, where a proxy stands in front
    #[arg(long, env = "RANKING_LAB_PUBLIC_URL", value_name = "URL")]
    public_url: Option<Uri>,
    /// Goes before every Redis key
    #[arg(long, env = "RANKING_LAB_REDIS_PREFIX", value_name = "TEXT", default_value = "")]
    redis_prefix: String,
    /// Replace keys that another program wrote under the boards' names
    #[arg(long, env = "RANKING_LAB_REDIS_TAKE_OVER", conflicts_with = "demo", value_parser = clap::builder::BoolishValueParser::new())]
    redis_take_over: bool,
    /// Replicas, or a Cluster, from which the ranking API reads [default: --redis-url]
    #[arg(long, env = "RANKING_LAB_REDIS_READ_URL", value_name = "URL", hide_env_values = true)]
    redis_read_url: Option<String>,
    /// A Redis of its own for the Lab's scratch sets [default: --redis-url]
    #[arg(long, env = "RANKING_LAB_LAB_REDIS_URL", value_name = "URL", hide_env_values = true)]
    lab_redis_url: Option<String>,
    /// A TOML file of Kafka brokers and topics to take events from
    #[cfg(feature = "kafka")]
    #[arg(long, env = "RANKING_LAB_KAFKA", value_name = "FILE", conflicts_with = "demo")]
    kafka: Option<std::path::PathBuf>,
    /// The part of the product that this instance runs
    #[arg(long, env = "RANKING_LAB_ROLE", default_value = "all")]
    role: Duty,
    /// How long a ranking page may be served again, from 0 to 30
    #[arg(long, env = "RANKING_LAB_CACHE_SECONDS", value_name = "N", default_value = "1", value_parser = clap::value_parser!(u64).range(..=30))]
    cache_seconds: u64,
    /// How many product ids outside the catalog live events may bring to this instance in a day
    #[arg(long, env = "RANKING_LAB_NEW_PRODUCTS_A_DAY", value_name = "N", default_value_t = engine::NEW_PRODUCTS_A_DAY)]
    new_products_a_day: usize,
    #[command(flatten)]
    storefront: StorefrontOptions,
    #[command(flatten)]
    alerts: AlertOptions,
    #[command(flatten)]
    keep: Keep,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Retention of live data, in days")]
struct Keep {
    /// Voids and shopper counts need these
    #[arg(long, env = "RANKING_LAB_KEEP_RAW_EVENTS", value_name = "DAYS", default_value_t = Retention::default().raw_events)]
    keep_raw_events: u16,
    /// An event id counts once within this time
    #[arg(long, env = "RANKING_LAB_KEEP_EVENT_IDS", value_name = "DAYS", default_value_t = Retention::default().event_ids)]
    keep_event_ids: u16,
    /// Hour boards and replays need these
    #[arg(long, env = "RANKING_LAB_KEEP_HOURLY_TOTALS", value_name = "DAYS", default_value_t = Retention::default().hourly_totals)]
    keep_hourly_totals: u16,
    /// [default: for ever]
    #[arg(long, env = "RANKING_LAB_KEEP_DAILY_TOTALS", value_name = "DAYS")]
    keep_daily_totals: Option<u16>,
    /// What each user did in an experiment, from its stop; until then late events and voids count
    #[arg(long, env = "RANKING_LAB_KEEP_EXPERIMENT_DATA", value_name = "DAYS", default_value_t = Retention::default().experiment_data)]
    keep_experiment_data: u16,
}

impl Keep {
    fn retention(&self) -> Result<Retention> {
        let retention = Retention {
            raw_events: self.keep_raw_events,
            event_ids: self.keep_event_ids,
            hourly_totals: self.keep_hourly_totals,
            daily_totals: self.keep_daily_totals,
            experiment_data: self.keep_experiment_data,
        };
        retention.validate()?;
        Ok(retention)
    }
}

/// `cargo leptos watch` starts the binary with no arguments, and names its address in a variable.
pub async fn run_for_cargo_leptos(global: &Global) -> Result<()> {
    match std::env::var("LEPTOS_SITE_ADDR") {
        Ok(addr) => run(global, Arguments::parse_from(["serve", "--demo", "--addr", &addr])).await,
        Err(_) => anyhow::bail!("name a command\n\n{}", Cli::command().render_help()),
    }
}

pub async fn run(global: &Global, arguments: Arguments) -> Result<()> {
    arguments.keep.retention()?;
    let listener = TcpListener::bind(&arguments.addr).await.with_context(|| {
        format!("cannot listen on {}; choose another with --addr", arguments.addr)
    })?;
    let address = listener.local_addr()?;
    let listener = Listener::new(listener);
    let shutdown = on_signal()?;
    let _stop_on_any_return = shutdown.clone().drop_guard();
    let open = async || {
        let new_products_a_day = Some(arguments.new_products_a_day);
        let options = engine::Options { new_products_a_day, ..global.options()? };
        anyhow::Ok(if arguments.demo {
            demo::open(options).await?
        } else {
            Engine::open(options).await?
        })
    };
    let engine = open().await?;

    let private_redis = if global.redis_url.is_none() { start_private_redis().await } else { None };
    let redis_url = global.redis_url.clone().or(private_redis.as_ref().map(PrivateRedis::url));
    let tasks = TaskTracker::new();
    let start = async |engine| {
        let context = context(engine, &arguments, redis_url.as_deref(), shutdown.child_token())?;
        context.engine.snapshot().await?;
        start_tasks(&context, &arguments, &tasks)?;
        anyhow::Ok(context)
    };
    let mut context = start(engine).await?;
    announce(&context, address).await?;

    // Everything that was read from a log that has forked is wrong, so all parts are made anew.
    // The old ones answer meanwhile, and write nothing.
    let reload = async |old: &Engine| {
        old.forked().await;
        tracing::warn!(
            "The store's log went back, as after a failover or a restore. Reading it anew."
        );
        loop {
            match async { start(open().await?).await }.await {
                Ok(new) => return new,
                Err(error) => tracing::warn!("The store cannot be read yet: {error:#}"),
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    loop {
        let new = tokio::select! {
            never = listener.serve(router(&context), &context.shutdown) => never,
            new = reload(&context.engine) => new,
            () = shutdown.cancelled() => break,
        };
        std::mem::replace(&mut context, new).shutdown.cancel();
    }

    tasks.close();
    let drained = async {
        listener.drain().await;
        tasks.wait().await;
        context.engine.close().await;
    };
    _ = tokio::time::timeout(DRAIN, drained).await;
    tracing::info!("stopped");
    Ok(())
}

fn context(
    engine: Engine,
    arguments: &Arguments,
    redis_url: Option<&str>,
    shutdown: CancellationToken,
) -> Result<Context> {
    let connect = |special: &Option<String>, only_reads: bool| {
        Redis::new(&RedisOptions {
            url: special.as_deref().or(redis_url).map(str::to_owned),
            only_reads: only_reads && special.is_some(),
            prefix: arguments.redis_prefix.clone(),
            takes_over: arguments.redis_take_over,
        })
    };
    Ok(Context(Arc::new(Parts {
        lab: Arc::new(Lab::new(engine.clone(), &connect(&arguments.lab_redis_url, false)?)),
        rankings: Rankings::new(engine.clone(), &connect(&arguments.redis_read_url, true)?),
        segments: engine::Segments::new(engine.clone(), &connect(&None, false)?),
        ingest: Ingest::start(engine.clone(), arguments.keep.retention()?.id_memory()),
        arrivals: Arrivals::new(engine.clone()),
        storefront: Storefront::new(&arguments.storefront),
        cache: PageCache::new(Duration::from_secs(arguments.cache_seconds)),
        metrics: Metrics::default(),
        access: Access::new(engine.clone(), arguments.public_url.clone())?,
        sockets: Arc::new(Semaphore::new(MAX_SOCKETS)),
        body_bytes: Arc::new(Semaphore::new(MAX_BODY_BYTES)),
        shutdown,
        duty: arguments.role,
        demo: arguments.demo,
        engine,
        redis: connect(&None, false)?,
    })))
}

/// Starts what runs between requests. Each task ends with the context's `shutdown`.
fn start_tasks(context: &Context, arguments: &Arguments, tasks: &TaskTracker) -> Result<()> {
    let (engine, stop) = (|| context.engine.clone(), || context.shutdown.clone());
    if context.has(Duty::Ingest) {
        #[cfg(feature = "kafka")]
        if let Some(path) = &arguments.kafka {
            start_kafka(context, path, tasks)
                .with_context(|| format!("cannot use {}", path.display()))?;
        }
        let deliver = arguments.alerts.deliver(&context.engine)?;
        let alerts = deliver.map(|deliver| Alerts::new(engine(), &context.redis, deliver));
        let retention = arguments.keep.retention()?;
        tasks.spawn(engine().lead(context.redis.clone(), retention, alerts, stop()));
        if context.demo {
            let context = context.clone();
            tasks.spawn(stop().run_until_cancelled_owned(async move {
                let count = |receipt: &_| context.metrics.count_receipt(receipt);
                demo::send_traffic(&context.engine, &context.ingest, count).await
            }));
        }
    }
    tasks.spawn(context.arrivals.clone().keep_saving(stop()));
    tasks.spawn(engine().follow(stop()));
    Ok(())
}

#[cfg(feature = "kafka")]
fn start_kafka(context: &Context, path: &std::path::Path, tasks: &TaskTracker) -> Result<()> {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let signals = &context.engine.settings().shop.signals;
    let config =
        kafka::Config::new(&std::fs::read_to_string(path)?, &variables.collect(), signals)?;
    let consumer = kafka::Consumer::new(
        config,
        context.engine.clone(),
        context.ingest.clone(),
        context.shutdown.clone(),
    )?;
    let context = context.clone();
    tasks.spawn_blocking(move || consumer.run(|receipt| context.metrics.count_receipt(receipt)));
    Ok(())
}

fn router(context: &Context) -> Router {
    let mut router = api::router(context).merge(storefront::script());
    if context.has(Duty::Lab) {
        let site = auth::sign_in_routes(&context.access)
            .merge(site::assets())
            .merge(auth::guard_pages(&context.access, site::pages(context.clone())));
        router = router.merge(site.layer(RequestBodyTimeoutLayer::new(3 * BODY_STALL)));
    }
    router.layer(CatchPanicLayer::new())
}

async fn start_private_redis() -> Option<PrivateRedis> {
    let started = PrivateRedis::start().await;
    match &started {
        Ok(Some(redis)) => {
            tracing::info!("A private Redis is up: redis-cli -s {}", redis.socket().display())
        }
        Ok(None) => tracing::warn!("{}", RedisProblem::NotInstalled),
        Err(error) => tracing::warn!(
            "The private Redis did not start ({error}), so rankings come from the store."
        ),
    }
    started.ok().flatten()
}

async fn announce(context: &Context, address: SocketAddr) -> Result<()> {
    let origin =
        context.access.public_origin().map_or_else(|| format!("http://{address}"), str::to_owned);
    let link = if context.has(Duty::Lab) { context.access.one_time_link().await? } else { None };
    tracing::info!(
        timezone = context.engine.zone().name(),
        "Ranking Lab is listening on http://{address}"
    );
    // Not through the logger: whoever collects logs has no business signing in.
    match link {
        Some(path) => eprintln!("Sign in with this link, which works once: {origin}{path}"),
        None if context.has(Duty::Lab) => {
            tracing::info!("Sign in with the key in RANKING_LAB_ADMIN_KEY.")
        }
        None => {}
    }
    Ok(())
}

fn on_signal() -> Result<CancellationToken> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let shutdown = CancellationToken::new();
    let guard = shutdown.clone().drop_guard();
    tokio::spawn(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        drop(guard);
    });
    Ok(shutdown)
}
