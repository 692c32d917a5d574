//! `import`: reads every file first, so that a bad one changes nothing, and then stores each.

mod ask;
mod show;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use engine::{Engine, compute};
use import::{
    Contents, DateOrder, DecimalMark, Field, ImportError, Kind, OnOverlap, Options, Progress, Shop,
    Source,
};
use scoring::{Currency, EventType};

use super::{AUTHOR, Global};

#[derive(clap::Args)]
pub struct Arguments {
    /// CSV, TSV, JSON or a product feed (also gzipped or zipped), xlsx, xls or Parquet; `-` for
    /// standard input; or a mysql:// or postgres:// address
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Say which column holds a field, by name or by number from 1; `field=` for none
    #[arg(long, value_name = "FIELD=COLUMN", value_parser = field_and_column)]
    map: Vec<(Mapped, String)>,
    /// What one unit of another currency is worth in the shop's, such as JPY=0.0067
    #[arg(long, value_name = "CURRENCY=RATE", value_parser = currency_and_rate)]
    rate: Vec<(Currency, f64)>,
    /// What every row is, such as order or view
    #[arg(long = "type", value_name = "TYPE")]
    event_type: Option<EventType>,
    /// Say what an event name or code means, such as 4=order or click=ignore
    #[arg(long, value_name = "NAME=TYPE", value_parser = name_and_type)]
    event: Vec<(String, Option<EventType>)>,
    /// Say whether rows of a status count, such as closed=ignore or returned=count
    #[arg(long, value_name = "VALUE=count|ignore", value_parser = status_and_choice)]
    status: Vec<(String, bool)>,
    /// The zone of times that name none, such as America/New_York [default: the shop's]
    #[arg(long, value_name = "ZONE")]
    file_timezone: Option<String>,
    /// The year of dates that have none
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1970..2200))]
    year: Option<u16>,
    /// Pass over the corrections made to the last file with the same header, and forget them
    #[arg(long)]
    fresh: bool,
    /// What the file holds: events, totals or catalog [default: guessed]
    #[arg(long)]
    kind: Option<Kind>,
    /// How to read 03/04/2026: dmy, mdy or ymd [default: as the column shows]
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// The decimal mark: point or comma [default: as the column shows]
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// The encoding of a text file, such as cp949 [default: UTF-8]
    #[arg(long)]
    encoding: Option<String>,
    /// The sheet of a workbook
    #[arg(long)]
    sheet: Option<String>,
    /// The table to read from a database
    #[arg(long, default_value = "product_metrics")]
    table: String,
    /// What to do on days that already have such data: replace, add or keep [default: ask]
    #[arg(long, value_name = "CHOICE")]
    overlap: Option<OnOverlap>,
    /// Show how the rows are read and what they would do to the top 20, and import nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone)]
enum Mapped {
    Field(Field),
    Attribute(String),
}

fn field_and_column(text: &str) -> Result<(Mapped, String), String> {
    let (field, column) = text.split_once('=').ok_or("write it as product_id=StockCode")?;
    let mapped = match field.trim().strip_prefix("attributes.") {
        Some(name) => Mapped::Attribute(name.to_owned()),
        None => Mapped::Field(field.trim().parse()?),
    };
    Ok((mapped, column.to_owned()))
}

fn currency_and_rate(text: &str) -> Result<(Currency, f64)> {
    let (currency, rate) = text.split_once('=').context("write it as JPY=0.0067")?;
    let rate = rate.parse().ok().filter(|rate| (1e-9..=1e9).contains(rate));
    Ok((currency.parse()?, rate.context("a rate is a number above zero")?))
}

fn status_and_choice(text: &str) -> Result<(String, bool)> {
    match text.rsplit_once('=') {
        Some((status, "count")) => Ok((status.to_owned(), true)),
        Some((status, "ignore")) => Ok((status.to_owned(), false)),
        _ => bail!("write it as closed=ignore or closed=count"),
    }
}

fn name_and_type(text: &str) -> Result<(String, Option<EventType>)> {
    let (name, meaning) = text.rsplit_once('=').context("write it as 4=order")?;
    Ok((name.to_owned(), Some(meaning).filter(|&it| it != "ignore").map(str::parse).transpose()?))
}

pub async fn run(global: &Global, arguments: Arguments) -> Result<()> {
    let engine = global.open().await?;
    let snapshot = engine.snapshot().await?;
    let mut files: Vec<(Contents, Option<OnOverlap>)> = Vec::new();
    for path in &arguments.files {
        let name = path.to_string_lossy();
        let name = if Source::is_address(&name) { &arguments.table } else { &*name };
        let context = || format!("nothing was imported from {name}");
        let contents = read(&engine, path, &arguments).await.with_context(context)?;

        let twin = files.iter().map(|file| &file.0).find(|other| other.digest == contents.digest);
        let earlier = contents.imported_as(&snapshot).map(|import| &import.name);
        if let Some(earlier) = earlier.or(twin.map(|twin| &twin.name)) {
            println!("{name} is already imported, as {earlier}. Nothing was changed.");
            continue;
        }
        if arguments.overlap != Some(OnOverlap::Add)
            && let Some((other, _)) = files.iter().find(|file| file.0.overlaps(&contents))
        {
            bail!(
                "nothing was imported: {} and {name} overlap on some days. If they are parts of \
                 one export, pass --overlap add; otherwise import them one at a time",
                other.name
            );
        }
        let choice = match contents.overlap(&snapshot) {
            Some(overlap) => Some(ask::overlap(&overlap, arguments.overlap).with_context(context)?),
            None => arguments.overlap,
        };
        files.push((contents, choice));
    }

    let mut reports = Vec::new();
    for (contents, choice) in files {
        let name = contents.name.clone();
        let context = || format!("nothing was imported from {name}");
        let staged = contents.stage(&engine, AUTHOR, choice).await.with_context(context)?;
        let report = staged.report.clone();
        show::outcome(&report);
        if arguments.dry_run {
            println!("Would import {name}: {}.", report.summary());
            staged.trial().await?.iter().try_for_each(show::trial)?;
        } else {
            let import = staged.commit().await.with_context(context)?;
            println!("Imported {name} as import {}: {}.", import.number, import.summary);
            reports.push(report);
        }
    }
    if let Some(report) = reports.iter().rfind(|report| report.days.is_some()).or(reports.last()) {
        import::advice(&engine, report).await.iter().for_each(show::advice);
    }
    Ok(())
}

/// Reads one file, and again after each question that the user answers.
async fn read(engine: &Engine, path: &Path, arguments: &Arguments) -> Result<Contents> {
    let progress = Arc::new(Progress::default());
    let source = Arc::new(match &*path.to_string_lossy() {
        "-" => Source::from_reader("standard input".to_owned(), std::io::stdin())?,
        text if Source::is_address(text) => {
            Source::from_table(text, &arguments.table, &progress).await?
        }
        _ => Source::open(path)?,
    });
    let mut options = Options {
        kind: arguments.kind,
        rates: arguments.rate.iter().copied().collect(),
        event_type: arguments.event_type,
        events: arguments.event.iter().cloned().collect(),
        statuses: arguments.status.iter().cloned().collect(),
        file_timezone: arguments.file_timezone.clone(),
        year: arguments.year,
        is_fresh: arguments.fresh,
        date_order: arguments.date_order,
        decimal_mark: arguments.decimal,
        encoding: arguments.encoding.clone(),
        sheet: arguments.sheet.clone(),
        ..Options::default()
    };
    for (mapped, column) in arguments.map.iter().cloned() {
        match mapped {
            Mapped::Field(field) => options.columns.insert(field, column),
            Mapped::Attribute(name) => options.attributes.insert(name, column),
        };
    }
    loop {
        let job = Arc::new((source.clone(), options.clone(), Shop::of(engine)?, progress.clone()));
        let reading = job.clone();
        let reading = compute(move || import::read(&reading.0, &reading.1, &reading.2, &reading.3));
        match show::progress(&source.name, &progress, reading).await {
            Err(ImportError::Questions(questions)) => ask::questions(&questions, &mut options)?,
            result => {
                if let Ok(contents) = &result {
                    show::guesses(contents);
                }
                if arguments.dry_run {
                    show::rows(
                        &compute(move || import::preview(&job.0, &job.1, &job.2, &job.3)).await?,
                    )?;
                }
                return Ok(result?);
            }
        }
    }
}
