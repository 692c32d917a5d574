//! `compare`: a board beside the sorted set of the program that it is to replace.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use engine::{BoardQuery, DEFAULT_RANKING, Rankings, Redis, RedisOptions, RedisProblem};

use super::{Global, output::print_table, rank::score};
use crate::selection::Selection;

#[derive(clap::Args)]
pub struct Arguments {
    /// The other program's sorted set, in the Redis of --redis-url. It is only read
    key: String,
    /// Which named ranking
    #[arg(long, default_value = DEFAULT_RANKING)]
    ranking: String,
    #[command(flatten)]
    selection: Selection,
    /// How many of the sorted set's products, up to 1,000
    #[arg(long, default_value = "20", value_parser = clap::value_parser!(u16).range(1..=1000))]
    top: u16,
}

pub async fn run(global: &Global, arguments: Arguments) -> Result<()> {
    let (key, url) =
        (&arguments.key, global.redis_url.clone().context("name its Redis with --redis-url")?);
    let redis = Redis::new(&RedisOptions { url: Some(url), ..RedisOptions::default() })?
        .lane(Duration::from_secs(5));
    let theirs =
        redis.leaders(key, arguments.top.into()).await.map_err(|problem| match problem {
            RedisProblem::Failing(cause) => anyhow!("{key} cannot be read: {cause}"),
            other => other.into(),
        })?;
    ensure!(!theirs.is_empty(), "Redis has no key {key}");

    let engine = global.open().await?;
    let moment = arguments.selection.moment(engine.latest_hour(&*engine.snapshot().await?))?;
    let query = BoardQuery {
        segment: arguments.selection.segment()?,
        ..BoardQuery::live(&arguments.ranking, moment)
    };
    let ids: Vec<&str> = theirs.iter().map(|(id, _)| id.as_str()).collect();
    let ours = Rankings::from_store(engine).places(&query, &ids).await?;

    let top = theirs.len() as u32;
    let shared = ours.iter().filter(|place| place.rank.is_some_and(|rank| rank <= top)).count();
    let in_place = ours.iter().zip(1..).filter(|(place, rank)| place.rank == Some(*rank)).count();
    eprintln!(
        "Of its top {top}, the {} board of {} has {shared} in its own, and {in_place} at the same rank.",
        moment.period(),
        moment.day()
    );
    let row = |(((id, their_score), place), rank): (((String, f64), engine::Place), u32)| {
        let own = [place.rank.map(|rank| rank.to_string()), place.score.map(score)];
        let [own_rank, own_score] = own.map(|text| text.unwrap_or("-".to_owned()));
        vec![id, rank.to_string(), own_rank, score(their_score), own_score]
    };
    let rows = theirs.into_iter().zip(ours).zip(1..).map(row);
    print_table(&["product", ">their rank", ">our rank", ">their score", ">our score"], rows)
}
