//! `serve`: starts the parts, answers until told to stop, then drains.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context as _, Result};
use axum::{Router, http::Uri, serve::ListenerExt};
use clap::{CommandFactory, Parser};
use engine::{Engine, PrivateRedis, Redis, RedisOptions, RedisProblem};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tokio_util::sync::CancellationToken;

use super::{Cli, Global};
use crate::{
    access::{self, Access},
    api,
    context::Context,
    demo, site,
};

/// How long requests in progress get to finish after a signal.
const DRAIN: Duration = Duration::from_secs(5);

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
}

/// `cargo leptos watch` starts the binary with no arguments, and names its address in a variable.
pub async fn run_for_cargo_leptos(global: &Global) -> Result<()> {
    match std::env::var("LEPTOS_SITE_ADDR") {
        Ok(addr) => run(global, Arguments::parse_from(["serve", "--demo", "--addr", &addr])).await,
        Err(_) => anyhow::bail!("name a command\n\n{}", Cli::command().render_help()),
    }
}

pub async fn run(global: &Global, arguments: Arguments) -> Result<()> {
    let listener = TcpListener::bind(&arguments.addr).await.with_context(|| {
        format!("cannot listen on {}; choose another with --addr", arguments.addr)
    })?;
    let shutdown = on_signal()?;
    let engine =
        if arguments.demo { demo::open(global.options()?).await? } else { global.open().await? };

    let private_redis = if global.redis_url.is_none() { start_private_redis().await } else { None };
    let url = global.redis_url.clone().or(private_redis.as_ref().map(PrivateRedis::url));
    let redis = Redis::new(&RedisOptions { url, prefix: arguments.redis_prefix })?;

    let access = Access::new(engine.clone(), arguments.public_url)?;
    let context = Context::new(engine.clone(), &redis, access, shutdown.clone(), arguments.demo);
    tokio::spawn(follow(engine.clone()));
    announce(&context, listener.local_addr()?).await?;

    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    let server = axum::serve(listener, router(&context))
        .with_graceful_shutdown(shutdown.clone().cancelled_owned());
    tokio::select! {
        outcome = server => outcome?,
        () = async { shutdown.cancelled().await; tokio::time::sleep(DRAIN).await } => {}
    }
    tracing::info!("stopped");
    Ok(())
}

async fn follow(engine: Engine) {
    loop {
        tokio::time::sleep(Duration::from_millis(50)).await;
        _ = engine.refresh().await;
    }
}

fn router(context: &Context) -> Router {
    Router::new()
        .merge(api::router(context))
        .merge(access::sign_in_routes(&context.access))
        .merge(site::assets())
        .merge(access::guard_pages(&context.access, site::pages(context.clone())))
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
    let link = context.access.one_time_link().await?;
    tracing::info!(
        timezone = context.engine.zone().name(),
        "Ranking Lab is listening on http://{address}"
    );
    // Not through the logger: whoever collects logs has no business signing in.
    match link {
        Some(path) => eprintln!("Sign in with this link, which works once: {origin}{path}"),
        None => tracing::info!("Sign in with the key in RANKING_LAB_ADMIN_KEY."),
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
