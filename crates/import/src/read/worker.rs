//! One thread's share of a file.

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc::{self, Receiver, Sender},
};

use engine::{Bucket, Circumstances, IdTable, OverflowGuard, Shoppers, Tally, WHOLE_ORDER};
use foldhash::HashSet;
use import_model::{BadRow, Field, Ignored};
use parking_lot::Mutex;
use rayon::prelude::*;
use scoring::{Activity, Block, EventType, ProductKey};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::{
    details::{Details, Stamp, keep_later},
    row::{ABSENT, Counts, Lack, Reader, Reading, Skip},
};
use crate::{
    ImportError, Shop, limits,
    plan::Plan,
    source::{Chunk, Row, Rows},
    values,
};

/// A worker's events are summed into blocks at least this rarely, which bounds its memory.
const UNSUMMED_BYTES: usize = 48 << 20;

/// Why a pass over the file ended early.
pub(super) enum Stop {
    Failed(ImportError),
    /// This line is the first that cannot be read by the plan as it is.
    Lacks(u64, Lack),
}

impl From<ImportError> for Stop {
    fn from(error: ImportError) -> Self {
        Self::Failed(error)
    }
}

#[derive(Default)]
pub(super) struct Shared {
    pub ids: Mutex<IdTable>,
    pub blocks: Mutex<BTreeMap<Bucket, Block>>,
    /// The stop of the earliest chunk, with that chunk's number.
    pub stop: Mutex<Option<(u64, Stop)>>,
}

impl Shared {
    pub fn has_stopped(&self) -> bool {
        self.stop.lock().is_some()
    }

    /// Sums events into the blocks, and returns the size of those that it touched.
    pub fn absorb(&self, tally: Tally) -> usize {
        let new = tally.finish();
        let mut blocks = self.blocks.lock();
        let pairs: Vec<_> = new
            .into_iter()
            .map(|(bucket, block)| (bucket, block, blocks.remove(&bucket)))
            .collect();
        let sums: Vec<_> = (pairs.into_par_iter())
            .map(|(bucket, new, old)| match old {
                Some(old) => (bucket, Block::sum([&old, &new])),
                None => (bucket, new),
            })
            .collect();
        let bytes = sums.iter().map(|(_, block)| block.bytes_in_memory()).sum();
        blocks.extend(sums);
        bytes
    }
}

pub(super) struct Job {
    pub chunk: Chunk,
    pub turn: Turn,
}

/// What depends on the rows above. It is handed from chunk to chunk, so that the same row is the
/// repeat or the overflow however the threads run.
#[derive(Default)]
struct History {
    event_ids: HashSet<u128>,
    guard: OverflowGuard,
}

pub(super) struct Turn {
    number: u64,
    from_previous: Receiver<History>,
    to_next: Sender<History>,
}

pub(super) struct Turns(u64, Receiver<History>);

impl Turns {
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::channel();
        _ = sender.send(History::default());
        Self(0, receiver)
    }

    pub fn next(&mut self) -> Turn {
        let (to_next, receiver) = mpsc::channel();
        self.0 += 1;
        Turn { number: self.0, from_previous: std::mem::replace(&mut self.1, receiver), to_next }
    }
}

/// An event that waits for the chunk's turn with the [`History`].
struct Waiting {
    line: u64,
    event_id: Option<u128>,
    product: ProductKey,
    circumstances: Circumstances,
    activity: Activity,
}

pub(super) struct Worker<'a> {
    shared: &'a Shared,
    pub reader: Reader<'a>,
    event_id: usize,
    /// This worker's own keys, which need no lock. They index `details`.
    ids: IdTable,
    pub details: Vec<Details>,
    pub tally: Tally,
    pub shoppers: Shoppers,
    unsummed_bytes: usize,
    sum_at: usize,
    waiting: Vec<Waiting>,
    pub imported: u64,
    pub ignored: [u64; Ignored::ALL.len()],
    pub bad: u64,
    pub bad_rows: Vec<BadRow>,
}

impl<'a> Worker<'a> {
    pub fn new(plan: &'a Plan, shop: &'a Shop, shared: &'a Shared) -> Self {
        Self {
            shared,
            reader: Reader::new(plan, shop),
            event_id: plan.column(Field::EventId),
            ids: IdTable::default(),
            details: Vec::new(),
            tally: Tally::default(),
            shoppers: Shoppers::new(&plan.signals),
            unsummed_bytes: 0,
            sum_at: UNSUMMED_BYTES,
            waiting: Vec::new(),
            imported: 0,
            ignored: Default::default(),
            bad: 0,
            bad_rows: Vec::new(),
        }
    }

    /// Takes jobs to the last, even after a failure, so that the thread that sends them never hangs.
    pub fn run(mut self, next_job: impl Fn() -> Option<Job>) -> Self {
        while let Some(job) = next_job() {
            let number = job.turn.number;
            let result = catch_unwind(AssertUnwindSafe(|| self.work(job)));
            let crashed =
                |_| Err(ImportError::unreadable("the importer failed on this file").into());
            if let Err(stop) = result.unwrap_or_else(crashed) {
                let mut earliest = self.shared.stop.lock();
                if earliest.as_ref().is_none_or(|earliest| number < earliest.0) {
                    *earliest = Some((number, stop));
                }
            }
        }
        self
    }

    fn work(&mut self, Job { chunk, turn }: Job) -> Result<(), Stop> {
        let (mut undecided, mut last_line, mut item) = (None, 0, 0);
        let (plan, mut scratch) = (self.reader.plan, Rows::default());
        chunk.each_row(|row| {
            let row = plan.completed(row, &mut scratch);
            // The items of one JSON event share its line and its id.
            item = if row.line == last_line { item + 1 } else { 0 };
            last_line = row.line;
            match self.reader.read(row) {
                Ok(reading) => self.count(row, item, reading),
                Err(Skip::Empty) => {}
                Err(Skip::Ignored(why)) => self.ignored[why as usize] += 1,
                Err(Skip::Bad(reason)) => self.reject(row.line, reason),
                Err(Skip::Lacks(lack)) => _ = undecided.get_or_insert(Stop::Lacks(row.line, lack)),
            }
        })?;
        undecided.map_or(Ok(()), Err)?;

        // Without a history, an earlier chunk has failed, and that failure is the one to report.
        let Ok(mut history) = turn.from_previous.recv() else { return Ok(()) };
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.retain(|event| self.admit(event, &mut history));
        _ = turn.to_next.send(history);
        waiting
            .drain(..)
            .for_each(|event| self.record(event.product, event.circumstances, event.activity));
        self.waiting = waiting;

        if self.unsummed_bytes > self.sum_at {
            // A file in no order touches every block each time, so the pauses grow with the blocks.
            self.sum_at =
                UNSUMMED_BYTES.max(self.shared.absorb(std::mem::take(&mut self.tally)) / 2);
            self.unsummed_bytes = 0;
        }
        Ok(())
    }

    #[inline(always)]
    fn count(&mut self, row: Row, item: u64, Reading { id, price, counts }: Reading) {
        if let ("", &Counts::Event(circumstances, activity)) = (&*id, &counts) {
            return self.record(WHOLE_ORDER, circumstances, activity);
        } else if id.is_empty() {
            return self.ignored[Ignored::NoProduct as usize] += 1;
        }
        let own_key = self.ids.intern(&id) as usize;
        if own_key == self.details.len() {
            self.details.push(Details::new(self.shared.ids.lock().intern(&id)));
        }
        let details = &mut self.details[own_key];
        let product = details.key;
        let stamp = match counts {
            Counts::Event(Circumstances { bucket, .. }, _)
            | Counts::Events(bucket, ..)
            | Counts::Totals(bucket) => {
                (bucket.day.at(bucket.hour.unwrap_or(0)).0 as Stamp) << 40 | row.line
            }
            Counts::Product { .. } => row.line,
        };
        if let Some(price) = price {
            keep_later(&mut details.price, (stamp, price));
        }
        for (field, &(_, column)) in self.reader.texts.iter().enumerate() {
            if let text = row.get(column)
                && !text.is_empty()
            {
                details.note_text(field, stamp, text);
            }
        }

        match counts {
            Counts::Event(circumstances, activity) => {
                let event_id = (self.event_id != ABSENT).then(|| row.get(self.event_id));
                // Ids that a spreadsheet has rounded are no longer distinct.
                let event_id =
                    event_id.filter(|id| !values::is_missing(id) && !values::is_rounded_id(id));
                if event_id.is_some() || OverflowGuard::tracks(activity) {
                    // The lines of an order, and their cancels, often share the order's id.
                    let kind = EventType::all(&[]).position(|it| it == activity.kind());
                    let kind = kind
                        .map_or_else(|| engine::id_hash(activity.kind().name()), |it| it as u64);
                    let seed = (u64::from(product) << 32 | item << 4) ^ kind;
                    let hash =
                        |id| xxh3_128_with_seed(values::without_point_zero(id).as_bytes(), seed);
                    self.waiting.push(Waiting {
                        line: row.line,
                        event_id: event_id.map(hash),
                        product,
                        circumstances,
                        activity,
                    });
                } else {
                    self.record(product, circumstances, activity);
                }
            }
            Counts::Events(bucket, activity, times) => {
                let builder = self.tally.builder(bucket);
                activity.totals(|metric, each| {
                    builder.add(product, metric, each.saturating_mul(times))
                });
                self.unsummed_bytes += 64;
                self.imported += 1;
            }
            Counts::Totals(bucket) => {
                for &(metric, value) in &self.reader.totals {
                    self.tally.builder(bucket).add(product, metric, value);
                }
                self.unsummed_bytes += 16 * self.reader.totals.len();
                self.imported += 1;
            }
            Counts::Product { available, is_hidden } => {
                details.is_hidden |= is_hidden;
                available
                    .into_iter()
                    .for_each(|available| details.note_available(stamp, available));
                self.imported += 1;
            }
        }
    }

    fn admit(&mut self, event: &Waiting, history: &mut History) -> bool {
        if event.event_id.is_some_and(|id| !history.event_ids.insert(id)) {
            self.ignored[Ignored::RepeatedId as usize] += 1;
            return false;
        }
        let admitted = history.guard.admit(
            event.product,
            event.circumstances.bucket.day,
            event.activity,
            |_| 0,
        );
        admitted.map_err(|error| self.reject(event.line, error.to_string())).is_ok()
    }

    #[inline(always)]
    fn record(&mut self, product: ProductKey, circumstances: Circumstances, activity: Activity) {
        self.shoppers.record(&mut self.tally, product, activity, circumstances);
        self.unsummed_bytes += if activity.kind().is_sale() { 52 } else { 4 };
        self.imported += 1;
    }

    fn reject(&mut self, line: u64, reason: String) {
        self.bad += 1;
        if self.bad_rows.len() < limits::LISTED_BAD_ROWS {
            self.bad_rows.push(BadRow { line, reason });
        }
    }
}
