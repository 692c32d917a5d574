//! What a plan's boards will take in Redis, and what the present ones do take.

use std::sync::{Arc, LazyLock};

use redis::Script;
use scoring::{Entry, SegmentPlan};
use serde::Serialize;
use utoipa::ToSchema;

use super::plans::checked;
use crate::{
    catalog::IdTable,
    error::Result,
    redis::{Layout, RedisProblem, segment_mirror},
    serving::Segments,
};

/// Redis's defaults for keeping a sorted set as one packed list.
const PACKED_MEMBERS: usize = 128;
const PACKED_MEMBER_BYTES: usize = 64;
/// A key's entries in the dictionaries of values and of expiries, and its object header.
const KEY_BYTES: usize = 72;
/// A marker's own fields.
const MARKER_BYTES: usize = 220;
/// A skip list's head, then a member's node and dictionary entry.
const SKIP_LIST_BYTES: usize = 800;
const SKIP_NODE_BYTES: usize = 80;

/// Before 7.2, Redis packs a score with 17 digits rather than with the fewest that do. The key
/// only routes the script.
static PACKS_ALL_DIGITS: LazyLock<Script> =
    LazyLock::new(|| Script::new("return (redis.REDIS_VERSION_NUM or 0) < 0x70200 and 1 or 0"));

/// Sorted sets and their markers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, ToSchema)]
pub struct Footprint {
    pub keys: usize,
    pub bytes: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[schema(as = SegmentForecast)]
pub struct Forecast {
    /// On the data as it is now. A segment in which nothing scores has no key.
    #[serde(flatten)]
    pub footprint: Footprint,
    /// The whole boards that are split: each ranking's, for each period. The day period has two.
    pub boards: usize,
    /// Everyone, and each gender, age band and pair of them that has data.
    pub audiences: usize,
    pub categories: usize,
    /// Categories past the limit. The API still serves them.
    pub categories_left_out: usize,
}

impl Segments {
    pub async fn forecast(&self, plan: SegmentPlan) -> Result<Arc<Forecast>> {
        let plan = checked(plan)?;
        self.forecasts.get(plan.clone(), self.stamp(20), 1 << 20, self.weigh(plan)).await
    }

    async fn weigh(&self, plan: SegmentPlan) -> Result<Forecast> {
        let (engine, snapshot) = (&self.engine, self.engine.snapshot().await?);
        let layout = Layout::new(engine, &snapshot, plan, self.redis.prefix());
        let probe = PACKS_ALL_DIGITS.key(format!("{}lab:version", self.redis.prefix()));
        let all_digits = self.redis.invoke(&probe).await.unwrap_or(false);
        let mut footprint = Footprint::default();
        for target in &layout.targets {
            let mut spec = target.spec(engine, &snapshot.settings)?;
            for &audience in &layout.audiences {
                spec.segment.audience = audience;
                let cuts =
                    layout.cuts(&layout.tops(engine, &snapshot, &spec, None).await?, audience);
                let (key, mut marker) =
                    (segment_mirror::key(&target.key, audience).len(), MARKER_BYTES);
                for (suffix, cut) in cuts.iter().filter(|(_, cut)| cut.total > 0) {
                    let set =
                        snapshot.catalog.with_ids(|ids| set_bytes(ids, &cut.entries, all_digits));
                    footprint.add(key + suffix.len(), set);
                    marker += suffix.len() + 17;
                }
                footprint.add(key + 7, allocated(marker));
            }
        }
        Ok(Forecast {
            footprint,
            boards: layout.targets.len(),
            audiences: layout.audiences.len(),
            categories: layout.categories.len(),
            categories_left_out: layout.categories_left_out,
        })
    }

    /// What `MEMORY USAGE` reports for the segment keys of the plan in force; `None` without Redis.
    pub async fn footprint(&self) -> Result<Option<Footprint>> {
        let measure = async {
            let snapshot = self.engine.snapshot().await?;
            let plan = snapshot.settings.segment_plan.clone();
            let layout = Layout::new(&self.engine, &snapshot, plan, self.redis.prefix());
            Ok(self.measure(&layout).await.ok())
        };
        Ok(*self.footprints.get((), self.stamp(2), usize::MAX, measure).await?)
    }

    async fn measure(&self, layout: &Layout) -> Result<Footprint, RedisProblem> {
        let mut footprint = Footprint::default();
        for key in layout.shelves() {
            let mut pipeline = redis::pipe();
            for key in segment_mirror::keys(&self.redis, &key).await? {
                pipeline.cmd("MEMORY").arg("USAGE").arg(key).arg("SAMPLES").arg(32);
            }
            let sizes: Vec<Option<usize>> = self.redis.query(&pipeline).await?;
            footprint.keys += sizes.iter().flatten().count();
            footprint.bytes += sizes.iter().flatten().sum::<usize>();
        }
        Ok(footprint)
    }
}

impl Footprint {
    fn add(&mut self, key_length: usize, value_bytes: usize) {
        self.keys += 1;
        self.bytes += KEY_BYTES + allocated(key_length + 4) + value_bytes;
    }
}

/// A sorted set's size, judged from about sixteen of its members.
fn set_bytes(ids: &IdTable, entries: &[Entry], all_digits: bool) -> usize {
    let sample = || entries.iter().step_by(entries.len().div_ceil(16));
    let for_all = |bytes: usize| bytes * entries.len() / sample().len();
    let is_short = |entry: &Entry| ids.id(entry.product).len() <= PACKED_MEMBER_BYTES;
    if entries.len() <= PACKED_MEMBERS && entries.iter().all(is_short) {
        let score = |score: f64| match score.to_string() {
            _ if all_digits && score.fract() != 0.0 => {
                let digits = format!("{score:.16e}");
                2 + digits[..18].trim_end_matches('0').len() + usize::from(score < 1.0)
            }
            shortest => packed(&shortest).min(20),
        };
        allocated(
            7 + for_all(sample().map(|it| packed(ids.id(it.product)) + score(it.score)).sum()),
        )
    } else {
        let members = sample().map(|it| SKIP_NODE_BYTES + allocated(ids.id(it.product).len() + 2));
        SKIP_LIST_BYTES + 8 * entries.len().next_power_of_two() + for_all(members.sum())
    }
}

/// The bytes of one entry of a packed list, which keeps whole numbers as such.
fn packed(text: &str) -> usize {
    match text.parse::<i64>().ok().filter(|number| number.to_string() == text) {
        Some(0..128) => 2,
        Some(0..4096) => 3,
        Some(0..32_768) => 4,
        Some(0..8_388_608) => 5,
        Some(0..2_147_483_648) => 6,
        Some(_) => 10,
        None => text.len() + 2,
    }
}

/// Rounds up as jemalloc does, to one of four sizes for each doubling.
fn allocated(bytes: usize) -> usize {
    bytes.next_multiple_of((bytes.next_power_of_two() / 8).max(16))
}
