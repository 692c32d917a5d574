//! The segments that a shop has.

use std::{collections::BTreeSet, ops::RangeBounds};

use scoring::{Audience, Day, Members};

use crate::{
    error::Result,
    log::{Engine, Snapshot},
};

/// A category with a longer name has no key in Redis.
const MAX_CATEGORY_BYTES: usize = 200;

impl Engine {
    /// Each named category with its products.
    pub(crate) async fn members(
        &self,
        snapshot: &Snapshot,
        categories: &[String],
    ) -> Result<Vec<(String, Members)>> {
        let mut members = Vec::new();
        for name in categories {
            members.push((name.clone(), self.category(snapshot, name).await?));
        }
        Ok(members)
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
