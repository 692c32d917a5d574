//! Reads a whole file: one thread cuts it into chunks, and the others turn chunks into totals.

mod details;
pub(crate) mod row;
mod worker;

use std::{collections::BTreeMap, sync::mpsc, thread};

use engine::{Bucket, IdTable, ProductPatch, Shoppers, Tally, Zone};
use import_model::{EventName, Ignored, Kind, Options, Question, Report};
use parking_lot::Mutex;
use rayon::prelude::*;
use scoring::{Block, Currency, Day, Metric, ProductKey};
use xxhash_rust::xxh3::Xxh3;

use self::worker::{Job, Shared, Stop, Worker};
use crate::{ImportError, Progress, Source, limits, plan::Plan};

/// More threads than this wait for the one that cuts the file.
const MAX_WORKERS: usize = 8;

/// What reading needs to know of the store.
#[derive(Debug, Clone)]
pub struct Shop {
    pub zone: Zone,
    pub today: Day,
    pub settings: engine::Shop,
}

impl Shop {
    /// The shop as a file is read for it.
    pub(crate) fn for_plan(&self, plan: &Plan) -> Self {
        let mut shop = self.clone();
        shop.settings.rates.extend(plan.options.rates.clone());
        shop.settings.signals.clone_from(&plan.signals);
        shop
    }

    /// Takes the currency that a line names as the shop's, or if it has another asks for a rate.
    pub(crate) fn meet(&mut self, line: u64, currency: Currency) -> Result<(), Question> {
        let rate = self.settings.rate_for(currency);
        rate.map(drop).map_err(|engine::NoRate { shop, other }| Question::Rate {
            line,
            shop,
            other,
        })
    }
}

/// Everything in a file, ready to be stored. Products are keyed by `ids`.
#[derive(Debug)]
pub struct Contents {
    pub name: String,
    pub report: Report,
    /// The same for the same content, read in the same way.
    pub digest: String,
    pub(crate) shop: Shop,
    pub ids: IdTable,
    /// In bucket order.
    pub blocks: Vec<(Bucket, Block)>,
    pub catalog: Vec<(ProductKey, ProductPatch)>,
    pub hidden: Vec<String>,
}

/// Reads a file to its end. This blocks, and uses every core.
pub fn read(
    source: &Source,
    options: &Options,
    shop: &Shop,
    progress: &Progress,
) -> Result<Contents, ImportError> {
    let (mut plan, sample) = Plan::guess(source, options, &shop.settings.signals, progress)?;
    let mut shop = shop.for_plan(&plan);
    plan.complete(source, &sample, progress)?;
    loop {
        match read_by(&plan, source, &shop, progress) {
            Ok(contents) => return checked(contents),
            Err(Stop::Failed(error)) => return Err(error),
            Err(Stop::Currency(line, currency)) => shop.meet(line, currency)?,
            Err(Stop::Undecided(column)) => {
                plan.settle_formats(source, &sample, Some(column), progress)?
            }
        }
    }
}

fn read_by(
    plan: &Plan,
    source: &Source,
    shop: &Shop,
    progress: &Progress,
) -> Result<Contents, Stop> {
    let count = rayon::current_num_threads().min(MAX_WORKERS);
    let (jobs, queue) = mpsc::sync_channel(2 * count);
    let (queue, shared, mut hasher) = (Mutex::new(queue), Shared::default(), Xxh3::new());
    let (scanned, workers) = thread::scope(|scope| {
        let work = || Worker::new(plan, shop, &shared).run(|| queue.lock().recv().ok());
        let threads: Vec<_> = (0..count).map(|_| scope.spawn(work)).collect();
        let mut turns = worker::Turns::new();
        let scanned = source.scan(&plan.options, progress, &mut |chunk| {
            chunk.digest(&mut hasher);
            Ok(jobs.send(Job { chunk, turn: turns.next() }).is_ok() && !shared.has_stopped())
        });
        drop(jobs);
        let join = |thread: thread::ScopedJoinHandle<_>| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        (scanned, threads.into_iter().map(join).collect::<Vec<Worker>>())
    });
    if let Some((_, stop)) = shared.stop.lock().take() {
        return Err(stop);
    }
    scanned?;
    let how = (plan.kind, &plan.columns, plan.event_type, plan.date_order, &plan.marks);
    hasher.update(format!("{how:?}").as_bytes());

    if !plan.attributes.is_empty() {
        hasher.update(format!("{:?}", plan.attributes).as_bytes());
    }

    let mut ids = std::mem::take(&mut *shared.ids.lock());
    let mut report = Report {
        kind: plan.kind,
        columns: plan
            .columns
            .iter()
            .map(|(&field, &column)| (field, plan.names[column].clone()))
            .collect(),
        event_type: plan.event_type,
        imported: 0,
        products: ids.len() as u64,
        days: None,
        cancels: 0,
        untraced_cancels: 0,
        bad: 0,
        bad_rows: Vec::new(),
        ignored: BTreeMap::new(),
        events: Vec::new(),
    };
    let (mut tally, mut details, mut events) = (Tally::default(), Vec::new(), Vec::new());
    let mut shoppers = Shoppers::new(&plan.signals);
    for worker in workers {
        shoppers.append(worker.shoppers);
        report.imported += worker.imported;
        report.bad += worker.bad;
        report.bad_rows.extend(worker.bad_rows);
        for (why, rows) in Ignored::ALL.into_iter().zip(worker.ignored).filter(|row| row.1 > 0) {
            *report.ignored.entry(why).or_default() += rows;
        }
        events.extend(worker.reader.events());
        details.push(worker.details);
        tally = tally.joined(worker.tally);
    }
    report.bad_rows.sort_unstable();
    report.bad_rows.truncate(limits::LISTED_BAD_ROWS);
    report.events = merged(events);
    for event in report.events.iter().filter(|event| event.meaning.is_some()) {
        hasher.update(format!("{event:?}").as_bytes());
    }

    shared.absorb(tally);
    shoppers.settle(|tally| _ = shared.absorb(tally));
    let blocks: Vec<_> = std::mem::take(&mut *shared.blocks.lock()).into_iter().collect();
    report.days = blocks.first().zip(blocks.last()).map(|(first, last)| (first.0.day, last.0.day));
    for (_, block) in blocks.iter().filter(|(bucket, _)| *bucket == Bucket::of_day(bucket.day)) {
        let [cancels, traced] =
            [Metric::CANCELS, Metric::TRACED_CANCELS].map(|it| block.total(it).max(0) as u64);
        report.cancels += cancels;
        report.untraced_cancels += cancels.saturating_sub(traced);
    }
    let (catalog, hidden) = details::merged(details, plan, &mut ids);
    Ok(Contents {
        name: source.name.clone(),
        shop: shop.clone(),
        report,
        digest: format!("{:032x}", hasher.digest128()),
        ids,
        blocks,
        catalog,
        hidden,
    })
}

/// Joins the spellings of each event name, and puts the most frequent first.
pub(crate) fn merged(mut events: Vec<EventName>) -> Vec<EventName> {
    events.sort_by_cached_key(|event| (crate::names::event_key(&event.name), event.name.clone()));
    events.dedup_by(|next, kept| {
        let is_same = crate::names::event_key(&next.name) == crate::names::event_key(&kept.name);
        kept.rows += if is_same { next.rows } else { 0 };
        is_same
    });
    events.sort_by_key(|event| std::cmp::Reverse(event.rows));
    events.truncate(limits::LISTED_EVENT_NAMES);
    events
}

fn checked(contents: Contents) -> Result<Contents, ImportError> {
    let report = &contents.report;
    let ignored = report.ignored.iter().filter(|(why, _)| **why != Ignored::NotData);
    let rows = report.imported + report.bad + ignored.map(|(_, rows)| rows).sum::<u64>();
    if report.bad * 100 > rows * limits::BAD_PERCENT {
        return Err(ImportError::TooManyBadRows(Box::new(contents.report), rows));
    }
    if !report.events.is_empty() && report.events.iter().all(|event| event.meaning.is_none()) {
        let names = report.events.iter().map(|event| event.name.clone()).collect();
        return Err(Question::EventNames { names }.into());
    }
    if report.imported == 0 || report.kind != Kind::Catalog && contents.blocks.is_empty() {
        let bad = report.bad_rows.first().map(|row| format!("line {}: {}", row.line, row.reason));
        let reasons = bad.into_iter().chain(report.ignored_lines());
        let reasons: String = reasons.map(|line| format!("; {line}")).collect();
        return Err(ImportError::Unreadable(format!("no row of the file counts{reasons}")));
    }
    match contents.blocks.par_iter().find_first(|(_, block)| block.summary().peak == i64::MAX) {
        Some((bucket, _)) => Err(ImportError::overflow(bucket.day)),
        None => Ok(contents),
    }
}
