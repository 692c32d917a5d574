//! Reads a whole file: one thread cuts it into chunks, and the others turn chunks into totals.

mod details;
mod families;
pub(crate) mod row;
pub(crate) mod statuses;
mod worker;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::mpsc,
    thread,
};

use engine::{Bucket, IdTable, ProductPatch, Shoppers, Tally};
use import_model::{EventName, Field, Ignored, Kind, Options, Outcome, Question, Report};
use parking_lot::Mutex;
use rayon::prelude::*;
use scoring::{Block, BySignal, EventType, Metric, ProductKey, Signal, Total};
use xxhash_rust::xxh3::Xxh3;

use self::{
    row::Lack,
    worker::{Job, Shared, Stop, Worker},
};
use crate::{
    ImportError, Progress, Source, limits,
    plan::{Plan, Sample},
    shop::{Shop, header_name},
};

/// More threads than this wait for the one that cuts the file.
const MAX_WORKERS: usize = 8;

/// Everything in a file, ready to be stored. Products are keyed by `ids`.
#[derive(Debug)]
pub struct Contents {
    pub name: String,
    pub report: Report,
    /// The same for the same content, read in the same way.
    pub digest: String,
    pub(crate) shop: Shop,
    /// The name of its header, and the corrections to remember for it.
    pub(crate) mapping: Option<(String, Options)>,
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
    let (mut plan, sample) = Plan::guess(source, options, shop, progress)?;
    plan.complete(source, &sample, progress)?;
    let (contents, questions) = read_whole(&mut plan, &sample, source, shop, progress)?;
    ImportError::ask(questions)?;
    contents.check().map(|()| contents)
}

/// The contents hold only if there are no questions.
pub(crate) fn read_whole(
    plan: &mut Plan,
    sample: &Sample,
    source: &Source,
    shop: &Shop,
    progress: &Progress,
) -> Result<(Contents, Vec<Question>), ImportError> {
    let mut shop = plan.shop(shop);
    let mut questions = Vec::new();
    if plan.heads.is_some() && !sample.is_whole_file {
        plan.heads = plan.all_heads(source, progress)?;
    }
    loop {
        match read_by(plan, source, &shop, progress) {
            Ok(contents) => {
                questions.extend(questions_of(plan, &contents.report));
                return Ok((contents, questions));
            }
            Err(Stop::Failed(error)) => return Err(error),
            Err(Stop::Lacks(line, Lack::Currency(currency))) => {
                questions.extend(meet(&mut shop, line, currency));
            }
            Err(Stop::Lacks(_, Lack::Format(column))) => {
                plan.settle_formats(source, sample, Some(column), progress)?
            }
            Err(Stop::Lacks(_, Lack::Hours)) => plan.has_hours = true,
            Err(Stop::Lacks(_, Lack::Heads)) => plan.heads = plan.all_heads(source, progress)?,
        }
    }
}

/// Takes the currency that a line names as the shop's, or if it has another asks for a rate.
/// Reading then goes on at par, so that whatever else is open is asked in the same round.
pub(crate) fn meet(shop: &mut Shop, line: u64, currency: scoring::Currency) -> Option<Question> {
    let engine::NoRate { shop: own, other } = shop.settings.rate_for(currency).err()?;
    shop.settings.rates.insert(other, 1.0);
    Some(Question::Rate { line, shop: own, other })
}

/// What only the whole file shows to be open.
fn questions_of(plan: &Plan, report: &Report) -> Vec<Question> {
    let mut questions = Vec::new();
    // Refunds without sales suggest that the sales go by a name that is not known.
    let has_cancels = report.events.iter().any(|event| event.meaning.is_some());
    let unknown = report.events.iter().filter(|event| event.meaning.is_none());
    let is_open = |name: &String| !has_cancels || !plan.options.events.contains_key(name);
    let names: Vec<String> = unknown.map(|event| event.name.clone()).filter(is_open).collect();
    if !names.is_empty()
        && report.events.iter().all(|it| matches!(it.meaning, None | Some(EventType::Cancel)))
    {
        questions.push(Question::EventNames { names, has_cancels });
    }
    let rows = report.ignored.get(&Ignored::NoProduct).copied().unwrap_or(0);
    let of = rows + report.imported + report.bad;
    if rows * 100 > of * limits::MISSING_ID_PERCENT && !plan.settled.contains(&Field::FallbackId) {
        let names =
            plan.columns.get(&Field::Name).filter(|&&it| it != plan.column(Field::ProductId));
        questions.push(Question::MissingIds {
            rows,
            of,
            names: names.map(|&it| plan.reference(it)),
        });
    }
    for status in report.statuses.iter().filter(|status| status.counts.is_none()) {
        questions.push(Question::Status {
            name: status.name.clone(),
            rows: status.rows,
            kind: plan.kind,
        });
    }
    questions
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
    if plan.options.year.is_some() || plan.zone.is_some() {
        hasher.update(format!("{:?}", (plan.options.year, &plan.options.file_timezone)).as_bytes());
    }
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
        unused: plan.unused().map(|column| plan.reference(column)).collect(),
        export: plan.known.map(|known| known.name.clone()),
        is_remembered: plan.is_remembered,
        discount: plan.discount,
        statuses: Vec::new(),
        outcome: Outcome { currency: shop.settings.currency, ..Outcome::default() },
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
        report.statuses.extend(worker.reader.statuses());
        details.push(worker.details);
        tally = tally.joined(worker.tally);
    }
    report.bad_rows.sort_unstable();
    report.bad_rows.truncate(limits::LISTED_BAD_ROWS);
    report.events = merged(events);
    report.statuses = statuses::merged(report.statuses);
    for status in report.statuses.iter().filter(|status| status.counts == Some(false)) {
        hasher.update(status.name.as_bytes());
    }
    for event in report.events.iter().filter(|event| event.meaning.is_some()) {
        hasher.update(format!("{event:?}").as_bytes());
    }

    shared.absorb(tally);
    shoppers.settle(|tally| _ = shared.absorb(tally));
    let blocks: Vec<_> = std::mem::take(&mut *shared.blocks.lock()).into_iter().collect();
    report_totals(&mut report, &blocks);
    let (mut catalog, hidden) = details::merged(details, plan, &ids);
    if plan.kind == Kind::Catalog {
        let has_repeats = report.imported > report.products;
        families::complete(&mut catalog, &ids, has_repeats, plan, source, shop, progress)?;
        let count = |test: fn(&ProductPatch) -> bool| {
            catalog.iter().filter(|it| test(&it.1)).count() as u64
        };
        report.outcome.variants = count(|patch| patch.parent_id.is_some());
        report.outcome.unavailable = count(|patch| patch.available == Some(false));
    }
    for parent in catalog.iter().filter_map(|(_, patch)| patch.parent_id.as_deref()) {
        ids.intern(parent);
    }
    Ok(Contents {
        name: source.name.clone(),
        shop: shop.clone(),
        mapping: plan.has_header.then(|| (header_name(&plan.names), plan.options.lasting())),
        report,
        digest: format!("{:032x}", hasher.digest128()),
        ids,
        blocks,
        catalog,
        hidden,
    })
}

/// Fills in the days, events and revenue that `blocks` hold.
pub(crate) fn report_totals(report: &mut Report, blocks: &[(Bucket, Block)]) {
    report.days = blocks.first().zip(blocks.last()).map(|(first, last)| (first.0.day, last.0.day));
    let days = || {
        blocks.iter().filter(|(bucket, _)| *bucket == Bucket::of_day(bucket.day)).map(|it| &it.1)
    };
    let total = |metric| days().map(|block| block.total(metric)).fold(0, i64::saturating_add);
    let signals: BTreeSet<Signal> = days().flat_map(Block::signals).collect();
    report.outcome.events = BySignal::default();
    for signal in signals {
        report.outcome.events[signal] = total(signal.total(Total::Events));
    }
    let money = |total| {
        let metric = Signal::Order.total(total);
        days().map(|block| block.total(metric) as f64).sum::<f64>()
            / 10_f64.powi(metric.decimals() as i32)
    };
    report.outcome.revenue = money(Total::Amount) - money(Total::CancelAmount);
    report.cancels = total(Metric::CANCELS).max(0) as u64;
    report.untraced_cancels =
        report.cancels.saturating_sub(total(Metric::TRACED_CANCELS).max(0) as u64);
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

impl Contents {
    pub(crate) fn check(&self) -> Result<(), ImportError> {
        let report = &self.report;
        let ignored = report.ignored.iter().filter(|(why, _)| **why != Ignored::NotData);
        let rows = report.imported + report.bad + ignored.map(|(_, rows)| rows).sum::<u64>();
        if report.bad * 100 > rows * limits::BAD_PERCENT {
            return Err(ImportError::TooManyBadRows(Box::new(report.clone()), rows));
        }
        if report.imported == 0 || report.kind != Kind::Catalog && self.blocks.is_empty() {
            let bad =
                report.bad_rows.first().map(|row| format!("line {}: {}", row.line, row.reason));
            let reasons = bad.into_iter().chain(report.ignored_lines());
            let reasons: String = reasons.map(|line| format!("; {line}")).collect();
            return Err(ImportError::Unreadable(format!("no row of the file counts{reasons}")));
        }
        match self.blocks.par_iter().find_first(|(_, block)| block.summary().peak == i64::MAX) {
            Some((bucket, _)) => Err(ImportError::overflow(bucket.day)),
            None => Ok(()),
        }
    }
}
