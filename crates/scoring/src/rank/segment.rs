//! Segments, and how much a draft changes one.

use serde::{Deserialize, Serialize};

use crate::{rank::Entry, signals::Audience};

/// The products and shoppers that a board is about. The default is all of both.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Segment {
    pub category: Option<String>,
    pub audience: Audience,
}

impl Segment {
    /// `Shoes · female · 20s`; empty for the whole shop.
    pub fn words(&self) -> String {
        let Audience { gender, age } = self.audience;
        let names = [self.category.as_deref(), gender.map(|it| it.name()), age.map(|it| it.name())];
        names.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}

/// How the top of a draft's board differs from that of the live board.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Change {
    /// The share of the top 1, the top 2 and so on that differs, averaged: 0 for the same order
    /// and 1 for no product in common. A change at the very top weighs most.
    pub distance: f64,
    /// Products that the live top does not have.
    pub new: usize,
    /// Products that it has at another rank.
    pub moved: usize,
}

impl Change {
    pub fn between(live: &[Entry], draft: &[Entry]) -> Self {
        let depth = live.len().max(draft.len());
        // A product that both have is shared from the lower of its two places on.
        let (mut shared_from, mut change) = (vec![0_u32; depth], Self::default());
        for (place, entry) in draft.iter().enumerate() {
            match live.iter().position(|other| other.product == entry.product) {
                Some(before) => {
                    shared_from[place.max(before)] += 1;
                    change.moved += usize::from(before != place);
                }
                None => change.new += 1,
            }
        }
        let mut shared = 0;
        for (top, more) in (1_u32..).zip(shared_from) {
            shared += more;
            change.distance += f64::from(top - shared) / f64::from(top) / depth as f64;
        }
        change
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(live: &[u32], draft: &[u32], expected: (f64, usize, usize)) {
        let entries = |products: &[u32]| -> Vec<Entry> {
            products.iter().map(|&product| Entry { product, score: 1.0 }).collect()
        };
        let Change { distance, new, moved } = Change::between(&entries(live), &entries(draft));
        assert_eq!((distance, new, moved), expected);
    }

    #[test]
    fn a_change_at_the_top_weighs_most() {
        check(&[], &[], (0.0, 0, 0));
        check(&[1, 2, 3, 4], &[1, 2, 3, 4], (0.0, 0, 0));
        check(&[1, 2, 3, 4], &[2, 1, 3, 4], (0.25, 0, 2));
        check(&[1, 2, 3, 4], &[1, 2, 3, 5], (0.0625, 1, 0));
        check(&[1, 2], &[3, 4], (1.0, 2, 0));
        check(&[1, 2], &[], (1.0, 0, 0));
    }
}
