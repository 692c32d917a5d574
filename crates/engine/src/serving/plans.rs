//! Choosing the boards that Redis keeps.

use std::ops::RangeInclusive;

use scoring::{BoardPlan, Period, SegmentPlan};

use crate::{
    error::{Error, Result},
    log::Engine,
    settings::{Settings, collections},
};

impl Engine {
    pub async fn plan_boards(&self, author: &str, ranking: &str, plan: BoardPlan) -> Result<()> {
        plan.depth.map_or(Ok(()), |depth| check_depth(depth, BoardPlan::DEPTHS))?;
        let plan = BoardPlan { periods: in_order(&plan.periods), ..plan };
        let exists = |settings: &Settings| settings.live(ranking).map(drop);
        self.save_document(author, (collections::BOARDS, ranking), Some(&plan), exists).await
    }

    pub async fn plan_segments(&self, author: &str, plan: SegmentPlan) -> Result<()> {
        let name = (collections::SEGMENTS, "plan");
        self.save_document(author, name, Some(&checked(plan)?), |_| Ok(())).await
    }
}

/// Checks a plan, and puts its periods in order.
pub(super) fn checked(plan: SegmentPlan) -> Result<SegmentPlan> {
    check_depth(plan.depth, SegmentPlan::DEPTHS)?;
    Ok(SegmentPlan { periods: in_order(&plan.periods), ..plan })
}

fn check_depth(depth: u16, allowed: RangeInclusive<u16>) -> Result<()> {
    let problem = || format!("must be from {} to {}", allowed.start(), allowed.end());
    allowed.contains(&depth).then_some(()).ok_or_else(|| Error::invalid("depth", problem()))
}

fn in_order(periods: &[Period]) -> Vec<Period> {
    Period::ALL.into_iter().filter(|period| periods.contains(period)).collect()
}
