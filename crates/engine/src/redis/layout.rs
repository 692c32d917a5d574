//! Which segment boards Redis keeps.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use scoring::{Audience, BoardSpec, Cut, Period, ProductKey, Segment, SegmentPlan, Tops, Window};

use super::schedule::Target;
use crate::{
    error::Result,
    log::{Engine, Snapshot},
    redis::{schedule, segment_mirror},
    settings::Settings,
    work::compute,
};

/// Only the largest categories have boards in Redis.
pub const MAX_CATEGORIES: usize = 200;
/// Rankings × periods × audiences × categories stays below this, by leaving small categories out.
const MAX_SEGMENTS: usize = 15_000;

impl Settings {
    /// Whether Redis may have a board of this segment and period, with a marker that knows its total.
    pub(crate) fn mirrors(&self, ranking: &str, segment: &Segment, period: Period) -> bool {
        let (boards, plan) = (self.board_plan(ranking), &self.segment_plan);
        boards.periods.contains(&period)
            && match *segment == Segment::default() {
                true => boards.depth.is_none(),
                false => {
                    plan.periods.contains(&period)
                        && plan.includes(segment.audience)
                        && (plan.category || segment.category.is_none())
                }
            }
    }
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
        let of = |target: &Target, audience| segment_mirror::key(&target.key, audience);
        self.targets
            .iter()
            .flat_map(|it| self.audiences.iter().map(move |&who| of(it, who)))
            .collect()
    }

    /// The tops of one audience's `spec`: from `earlier` ones and the products that have changed
    /// since, where that will do.
    pub async fn tops(
        &self,
        engine: &Engine,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        earlier: Option<(Tops, Vec<ProductKey>)>,
    ) -> Result<Tops> {
        let (window, audience) = (spec.window(), spec.segment.audience);
        let members = Arc::new(engine.members(snapshot, &self.categories).await?);
        let owned = || (snapshot.catalog.clone(), spec.clone(), members.clone());
        if let Some((tops, changed)) = earlier.filter(|(tops, _)| tops.can_follow()) {
            let behind = Arc::new(snapshot.catalog.products().families.behind(&changed));
            let terms = engine.terms_in_passing(snapshot, &window, audience, Some(behind)).await?;
            let (catalog, spec, members) = owned();
            let follow = move || tops.after(catalog.pipeline(&spec), &terms, &members, changed);
            if let Some(tops) = compute(follow).await {
                return Ok(tops);
            }
        }
        let terms = engine.terms_in_passing(snapshot, &window, audience, None).await?;
        let ((catalog, spec, members), depth) = (owned(), self.depth);
        Ok(compute(move || Tops::new(catalog.pipeline(&spec), &terms, &members, depth)).await)
    }

    /// An audience's boards, by the suffix of their keys.
    pub fn cuts(&self, tops: &Tops, audience: Audience) -> BTreeMap<String, Cut> {
        let names =
            [None].into_iter().chain(self.categories.iter().map(|name| Some(name.as_str())));
        // Everyone's board of all products is the whole board, which has a key of its own.
        let own_key = usize::from(audience == Audience::ALL);
        names.map(segment_mirror::suffix).zip(tops.cuts()).skip(own_key).collect()
    }
}
