//! Segments in bulk: which of them Redis holds, and the boards of all categories from one fold.
//!
//! A single segment's board is [`Engine::board`]. Hundreds at once would push the Lab's columns out
//! of its cache, so these are folded past it.

mod forecast;
mod grid;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeBounds,
    sync::Arc,
    time::{Duration, Instant},
};

use scoring::{
    Audience, Board, Day, Formula, Frame, Moment, Period, ProductKey, Products, SegmentPlan, Term,
    Window,
};

pub use self::{
    forecast::{Footprint, Forecast},
    grid::{Cell, Grid, MIN_SEGMENT_EVENTS},
};
use crate::{
    Action, Engine, Error, Redis, Result, Segment, Settings, Snapshot, compute,
    memo::{Memo, stamp_of},
    projector::{
        mirror::shelf::{self, Cut},
        schedule::{self, Target},
    },
};

/// Only the largest categories have boards in Redis, and only those whose name is this short.
pub const MAX_CATEGORIES: usize = 200;
const MAX_CATEGORY_BYTES: usize = 200;
/// Rankings × periods × audiences × categories stays below this, by leaving small categories out.
const MAX_SEGMENTS: usize = 15_000;
const DOCUMENT: (&str, &str) = ("segments", "plan");

/// What the Lab asks about all segments at once. Answers are shared for some seconds.
pub struct Segments {
    engine: Engine,
    redis: Redis,
    since: Instant,
    grids: Memo<Vec<u8>, Grid>,
    forecasts: Memo<SegmentPlan, Forecast>,
    footprints: Memo<(), Option<Footprint>>,
}

impl Segments {
    pub fn new(engine: Engine, redis: &Redis) -> Self {
        Self {
            engine,
            redis: redis.lane(Duration::from_secs(1)),
            since: Instant::now(),
            grids: Memo::new(|grid| grid.rows.len() * grid.audiences.len() * size_of::<Cell>()),
            forecasts: Memo::new(|_| 0),
            footprints: Memo::new(|_| 0),
        }
    }

    /// Changes every so many `seconds`, and with every decision.
    fn stamp(&self, seconds: u64) -> u64 {
        stamp_of((self.engine.decided(), self.since.elapsed().as_secs() / seconds))
    }
}

/// Checks a plan, and puts its periods in order.
fn checked(mut plan: SegmentPlan) -> Result<SegmentPlan> {
    if !SegmentPlan::DEPTHS.contains(&plan.depth) {
        let (least, most) = SegmentPlan::DEPTHS.into_inner();
        return Err(Error::invalid("depth", format!("must be from {least} to {most}")));
    }
    plan.periods.sort();
    plan.periods.dedup();
    Ok(plan)
}

impl Engine {
    /// Chooses the segment boards that are kept in Redis.
    pub async fn plan_segments(&self, author: &str, plan: SegmentPlan) -> Result<()> {
        let action = Action::put(DOCUMENT.0, DOCUMENT.1, Some(&checked(plan)?));
        self.decide(author, |_| Ok(vec![action])).await
    }

    /// The products of each named category.
    async fn members(&self, snapshot: &Snapshot, categories: &[String]) -> Result<Vec<Members>> {
        let mut members = Vec::new();
        for name in categories {
            members.push(self.category(snapshot, name).await?);
        }
        Ok(members)
    }
}

impl Settings {
    pub fn segment_plan(&self) -> SegmentPlan {
        self.document(DOCUMENT.0, DOCUMENT.1).map(|(plan, _)| plan).unwrap_or_default()
    }

    /// Whether Redis may have boards of this segment and period.
    pub(crate) fn mirrors(&self, segment: &Segment, period: Period) -> bool {
        *segment == Segment::default() || {
            let plan = self.segment_plan();
            plan.periods.contains(&period)
                && plan.includes(segment.audience)
                && (plan.category || segment.category.is_none())
        }
    }
}

impl Snapshot {
    /// Everyone, then each gender, age band and pair of them that has events on some of `days`.
    pub fn audiences(&self, days: impl RangeBounds<Day>) -> Vec<Audience> {
        let whole_days = self.slots(days).filter(|(bucket, _)| bucket.hour.is_none());
        let found: BTreeSet<Audience> = whole_days.map(|(bucket, _)| bucket.audience).collect();
        let wider =
            |it: Audience| [it, Audience { age: None, ..it }, Audience { gender: None, ..it }];
        let all: BTreeSet<Audience> =
            found.into_iter().flat_map(wider).chain([Audience::ALL]).collect();
        let mut audiences = Vec::from_iter(all);
        audiences.sort_by_key(|it| (it.age.is_some(), it.gender.is_some()));
        audiences
    }

    /// The `most` largest categories by name, and how many others there are. A category called
    /// `all` is among the others, since as a filter that word means every product.
    pub fn largest_categories(&self, most: usize) -> (Vec<String>, usize) {
        let all = self.catalog.categories();
        let usable =
            all.iter().filter(|(name, _)| name.len() <= MAX_CATEGORY_BYTES && *name != "all");
        let mut names: Vec<String> =
            usable.take(most).map(|(name, _)| (*name).to_owned()).collect();
        names.sort();
        let others = all.len() - names.len();
        (names, others)
    }
}

type Members = Arc<Vec<ProductKey>>;

/// The board of all products, then that of each category. They know scores, and not their parts.
fn boards<'a>(
    formula: &Formula,
    terms: &[Term],
    products: &'a Products,
    categories: &'a [Members],
) -> impl Iterator<Item = Board> + use<'a> {
    // Categories are scattered over the rows, so one column is far quicker to cut up than four.
    let scores =
        Arc::new(Board::new(Frame::fold(formula, terms, products), formula.weights).scores());
    let all = Board::of_scores(scores.clone(), None, products);
    std::iter::once(all).chain(categories.iter().map(move |members| {
        Board::of_scores(Arc::new(scores.select(members)), Some(members.clone()), products)
    }))
}

/// The segment boards that a plan asks for at this time, on this shop's data.
pub(crate) struct Layout {
    /// The whole boards that have segments.
    pub targets: Vec<Target>,
    pub audiences: Vec<Audience>,
    pub categories: Vec<String>,
    pub categories_left_out: usize,
    pub depth: usize,
}

impl Layout {
    pub fn new(engine: &Engine, snapshot: &Snapshot, plan: SegmentPlan, prefix: &str) -> Self {
        let settings = &snapshot.settings;
        let mut targets = schedule::targets(settings, &engine.zone(), engine.clock.now(), prefix);
        targets.retain(|target| {
            target.arm.is_none() && plan.periods.contains(&target.moment.period())
        });
        // Yesterday's nightly board reaches back furthest.
        let mut audiences = snapshot.audiences(engine.today() - (Window::DEPTH + 1)..);
        audiences.retain(|&audience| plan.includes(audience));

        let shelves = settings.rankings.len() * plan.periods.len().max(1) * audiences.len();
        let (categories, categories_left_out) = if plan.category {
            snapshot
                .largest_categories(MAX_CATEGORIES.min((MAX_SEGMENTS / shelves).saturating_sub(1)))
        } else {
            Default::default()
        };
        audiences.retain(|&audience| audience != Audience::ALL || !categories.is_empty());
        Self { targets, audiences, categories, categories_left_out, depth: plan.depth.into() }
    }

    /// The key of every shelf.
    pub fn shelves(&self) -> BTreeSet<String> {
        let of = |target: &Target, audience| shelf::key(&target.key, audience);
        self.targets
            .iter()
            .flat_map(|it| self.audiences.iter().map(move |&who| of(it, who)))
            .collect()
    }

    /// One shelf's boards, by the suffix of their keys.
    pub async fn cut(
        &self,
        engine: &Engine,
        snapshot: &Snapshot,
        formula: Formula,
        moment: Moment,
        audience: Audience,
    ) -> Result<BTreeMap<String, Cut>> {
        let terms =
            engine.terms_in_passing(snapshot, &Window::new(&formula, moment), audience).await?;
        let members = engine.members(snapshot, &self.categories).await?;
        let names =
            [None].into_iter().chain(self.categories.iter().map(|name| Some(name.as_str())));
        let suffixes: Vec<String> = names.map(shelf::suffix).collect();
        let (products, depth) = (snapshot.catalog.products().clone(), self.depth);
        Ok(compute(move || {
            // Everyone's board of all products is the whole board, which has a key of its own.
            (suffixes.into_iter().zip(boards(&formula, &terms, &products, &members)))
                .skip(usize::from(audience == Audience::ALL))
                .map(|(suffix, board)| {
                    (suffix, Cut { entries: board.top(depth), total: board.count() })
                })
                .collect()
        })
        .await)
    }
}
