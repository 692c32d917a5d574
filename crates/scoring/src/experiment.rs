//! A/B experiments: who sees which formula, and what their behaviour shows.
//!
//! Data flows one way: a [`Plan`] assigns users, each user's [`Journey`] adds to one [`Ledger`] of
//! integers, and an [`Analysis`] reads the ledger's sums.

mod analysis;
mod ledger;
mod spending;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

pub use self::{
    analysis::{Analysis, ArmResult, Interval, MIN_EVENTS, MIN_USERS, Outcome, Verdict},
    ledger::{Deed, FirstLedger, Journey, Ledger, Sums},
};
use crate::{
    formula::Formula,
    names::named_enum,
    signals::{AgeBand, Audience, Gender},
};

named_enum! {
    /// What an experiment measures: clicks per impression, the share of users who order, or revenue per user.
    Goal, "a metric" { ClickThrough = "click_through", Conversion = "conversion", Revenue = "revenue" }
}

/// What is fixed when an experiment starts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ExperimentPlan))]
#[serde(deny_unknown_fields)]
pub struct Plan {
    /// Also the group id under which users are hashed.
    pub name: String,
    #[serde(default = "Plan::usual_ranking")]
    pub ranking: String,
    /// From 2 to 5. The first is the control, with which the others are compared.
    pub arms: Vec<Arm>,
    /// The percentage of users who take part, from 1 to 100.
    #[serde(default = "Plan::usual_traffic")]
    pub traffic: u32,
    /// Only shoppers of this gender take part.
    pub gender: Option<Gender>,
    /// Only shoppers of this age band take part.
    pub age: Option<AgeBand>,
    /// The metric that decides.
    pub metric: Goal,
    /// The smallest lift worth finding, from 0.005 to 1.
    #[serde(default = "Plan::usual_lift")]
    pub min_lift: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Arm {
    pub name: String,
    pub formula: Formula,
    /// Its part of the users, in proportion to the other arms' weights: from 1 to 1,000.
    /// An experiment starts with them scaled to total 1,000.
    pub weight: u32,
}

/// Unleash hashes a user once to admit them, and with another seed to choose their variant.
const ROLLOUT_SEED: u32 = 0;
const VARIANT_SEED: u32 = 86_028_157;
const UNLEASH_WEIGHT: u32 = 1000;

impl Plan {
    pub const MAX_ARMS: usize = 5;

    fn usual_ranking() -> String {
        "all".to_owned()
    }

    fn usual_traffic() -> u32 {
        100
    }

    fn usual_lift() -> f64 {
        0.1
    }

    pub fn audience(&self) -> Audience {
        Audience { gender: self.gender, age: self.age }
    }

    /// The plan with weights that total 1,000, as those of Unleash's variants do. What rounding
    /// leaves goes to the arms that it cost most, and among equals, as in Unleash, to the first.
    pub fn with_unleash_weights(mut self) -> Self {
        let total = self.weight();
        let mut by_loss: Vec<usize> = (0..self.arms.len()).collect();
        by_loss.sort_by_key(|&arm| Reverse(self.arms[arm].weight * UNLEASH_WEIGHT % total));
        self.arms.iter_mut().for_each(|arm| arm.weight = arm.weight * UNLEASH_WEIGHT / total);
        by_loss.sort_by_key(|&arm| self.arms[arm].weight > 0);
        let left = (UNLEASH_WEIGHT - self.weight()) as usize;
        by_loss[..left].iter().for_each(|&arm| self.arms[arm].weight += 1);
        // No arm goes without users.
        while let Some(empty) = self.arms.iter().position(|arm| arm.weight == 0) {
            self.arms
                .iter_mut()
                .max_by_key(|arm| arm.weight)
                .into_iter()
                .for_each(|it| it.weight -= 1);
            self.arms[empty].weight = 1;
        }
        self
    }

    /// The places of the arms in the order of Unleash's server, which sorts variants by name with
    /// JavaScript's `localeCompare`: `_`, then `-`, digits and letters.
    pub fn unleash_order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.arms.len()).collect();
        order.sort_by_key(|&arm| self.arms[arm].name.replace('_', " "));
        order
    }

    /// The place of a user's arm, or `None` if they take no part. `order` holds the places of the
    /// arms in the order in which users are dealt to them.
    pub fn assign(&self, order: &[usize], user: &str, shopper: Audience) -> Option<usize> {
        let takes_part = !user.is_empty()
            && self.audience().includes(shopper)
            && bucket(&self.name, user, 100, ROLLOUT_SEED) <= self.traffic;
        let drawn = takes_part.then(|| bucket(&self.name, user, self.weight(), VARIANT_SEED))?;
        let mut passed = 0;
        order.iter().copied().find(|&arm| {
            passed += self.arms[arm].weight;
            drawn <= passed
        })
    }

    pub fn arm_named(&self, name: &str) -> Option<usize> {
        self.arms.iter().position(|arm| arm.name == name)
    }

    /// An arm's part of the users who take part, from 0 to 1.
    pub fn share(&self, arm: usize) -> f64 {
        f64::from(self.arms[arm].weight) / f64::from(self.weight())
    }

    fn weight(&self) -> u32 {
        self.arms.iter().map(|arm| arm.weight).sum()
    }
}

/// From 1 to `buckets`.
fn bucket(group: &str, user: &str, buckets: u32, seed: u32) -> u32 {
    murmur3::murmur3_32_of_slice([group, ":", user].concat().as_bytes(), seed) % buckets + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_are_those_of_the_unleash_clients() {
        assert_eq!(bucket("gr1", "123", 100, ROLLOUT_SEED), 73);
        assert_eq!(bucket("groupX", "999", 100, ROLLOUT_SEED), 25);
        assert_eq!(bucket("gr1", "123", 100, VARIANT_SEED), 96);
    }
}
