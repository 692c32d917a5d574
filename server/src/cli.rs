//! The command line. Results go to standard output; everything else to standard error.

mod backtest;
mod backup;
mod compare;
mod erase;
mod export;
mod generate;
mod hide;
mod import;
mod imports;
mod key;
mod output;
mod rank;
mod reset_topic;
mod serve;
mod tune;

use std::{io::IsTerminal, path::PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand, ValueEnum};
use engine::{Engine, Zone};
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};
use tracing_subscriber::EnvFilter;

/// The author of what is done on the command line.
const AUTHOR: &str = "command line";

#[derive(Parser)]
#[command(name = "ranking-lab", version, about)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// Run the Lab, the API and the Redis boards
    Serve(Box<serve::Arguments>),
    /// Load events, daily totals or a catalog from files
    Import(import::Arguments),
    /// List imports, or undo one
    Imports(imports::Arguments),
    /// Write the daily totals and the catalog as CSV or Parquet
    Export(export::Arguments),
    /// Take products off every board
    Hide(hide::Arguments),
    /// Erase a shopper's id from the store; their events count as before
    Erase(erase::Arguments),
    /// Print a board from the store
    Rank(rank::Arguments),
    /// Set a board beside a sorted set that another program keeps in Redis
    Compare(compare::Arguments),
    /// Measure how much of each next day's orders a formula's top products captured
    Backtest(backtest::Arguments),
    /// Search for a formula that backtests better than the live one
    Tune(backtest::Judging),
    /// Fill an empty store with a generated shop that ends today
    Generate(generate::Arguments),
    /// Verify every checksum in the store, and name what is damaged
    Check,
    /// Verify the whole store and copy it into a new folder, while it serves
    Backup(backup::Arguments),
    /// Copy a backup, or any SQLite data folder, into an empty store
    Restore(backup::Arguments),
    /// Count a Kafka topic from its start, after it was deleted and made anew
    ResetTopic(reset_topic::Arguments),
    /// Manage access keys
    #[command(subcommand)]
    Key(key::Command),
}

/// What every subcommand takes.
#[derive(Args, Clone)]
#[command(next_help_heading = "Store and Redis")]
pub struct Global {
    /// The folder of the SQLite store [default: the platform's data folder]
    #[arg(long, global = true, env = "RANKING_LAB_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// A PostgreSQL database to use in place of SQLite
    #[arg(
        long,
        global = true,
        env = "RANKING_LAB_DATABASE_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    database_url: Option<String>,
    /// The Redis for boards; several with commas for a Cluster or failover [default: a private one]
    #[arg(
        long,
        global = true,
        env = "RANKING_LAB_REDIS_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    redis_url: Option<String>,
    /// The shop's time zone, such as Asia/Seoul; fixed by the first data [default: the machine's]
    #[arg(long, global = true, env = "RANKING_LAB_TIMEZONE", value_name = "ZONE")]
    timezone: Option<String>,
    /// The megabytes that this process may take; its caches get under a third [default: the container's or machine's]
    #[arg(long, global = true, env = "RANKING_LAB_MEMORY", value_name = "MB", value_parser = clap::value_parser!(u32).range(100..))]
    memory: Option<u32>,
    /// How notices are written; RUST_LOG chooses which
    #[arg(long, global = true, env = "RANKING_LAB_LOG_FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Cli {
    pub async fn run(self) -> Result<()> {
        let global = &self.global;
        global.start_logging(matches!(self.command, Some(Command::Serve(_))));
        match self.command {
            Some(Command::Serve(arguments)) => serve::run(global, *arguments).await,
            Some(Command::Import(arguments)) => import::run(global, arguments).await,
            Some(Command::Imports(arguments)) => imports::run(global, arguments).await,
            Some(Command::Export(arguments)) => export::run(global, arguments).await,
            Some(Command::Hide(arguments)) => hide::run(global, arguments).await,
            Some(Command::Erase(arguments)) => erase::run(global, arguments).await,
            Some(Command::Check) => backup::check(global).await,
            Some(Command::Rank(arguments)) => rank::run(global, arguments).await,
            Some(Command::Compare(arguments)) => compare::run(global, arguments).await,
            Some(Command::Backtest(arguments)) => backtest::run(global, arguments).await,
            Some(Command::Tune(arguments)) => tune::run(global, arguments).await,
            Some(Command::Generate(arguments)) => generate::run(global, arguments).await,
            Some(Command::Backup(arguments)) => backup::backup(global, arguments).await,
            Some(Command::Restore(arguments)) => backup::restore(global, arguments).await,
            Some(Command::ResetTopic(arguments)) => reset_topic::run(global, arguments).await,
            Some(Command::Key(command)) => key::run(global, command).await,
            None => serve::run_for_cargo_leptos(global).await,
        }
    }
}

impl Global {
    fn options(&self) -> Result<engine::Options> {
        let default_folder = || Some(dirs::data_dir()?.join("ranking-lab"));
        Ok(engine::Options {
            folder: self
                .data
                .clone()
                .or_else(default_folder)
                .context("this user has no data folder; pass --data")?,
            database_url: self.database_url.clone(),
            zone: self.timezone.as_deref().map(Zone::named).transpose()?,
            memory: self.memory.map_or_else(available_memory, |it| Some(it as usize * 1_000_000)),
            ..engine::Options::default()
        })
    }

    async fn open(&self) -> Result<Engine> {
        Ok(Engine::open(self.options()?).await?)
    }

    fn start_logging(&self, is_server: bool) {
        let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "info,sqlx=error".into());
        let logs = tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_writer(std::io::stderr)
            .with_ansi(std::io::stderr().is_terminal())
            .with_target(false);
        match self.log_format {
            LogFormat::Json => logs.json().flatten_event(true).init(),
            LogFormat::Text if is_server => logs.init(),
            LogFormat::Text => logs.without_time().with_level(false).init(),
        }
    }
}

/// The limit of this process's control group, or else the machine's memory.
fn available_memory() -> Option<usize> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    let only_own = ProcessesToUpdate::Some(&[own]);
    system.refresh_processes_specifics(only_own, false, ProcessRefreshKind::nothing());
    let limits = system.process(own).and_then(Process::cgroup_limits).or(system.cgroup_limits());
    let bytes = limits.map_or(system.total_memory(), |limits| limits.total_memory);
    (bytes > 0).then_some(bytes as usize)
}
