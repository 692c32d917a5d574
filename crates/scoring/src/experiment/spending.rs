//! How much users spent, by size, so that a few huge baskets can be kept from deciding a verdict.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The largest spenders, to this part of all and at least this many, may be held to a limit.
const LIMITED_PART: i128 = 100;
const FEWEST_LIMITED: i128 = 3;

/// Users who spent anything, by the smallest of 1, 2, 5, 10, 20… that their amount does not exceed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Spending(BTreeMap<u8, Band>);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Band {
    pub users: i128,
    pub sum: i128,
    pub squares: i128,
}

fn ceiling(band: u8) -> i128 {
    [1, 2, 5][usize::from(band % 3)] * 10_i128.pow((band / 3).into())
}

impl Band {
    fn add(&mut self, other: Self, times: i128) {
        self.users = self.users.wrapping_add(other.users.wrapping_mul(times));
        self.sum = self.sum.wrapping_add(other.sum.wrapping_mul(times));
        self.squares = self.squares.wrapping_add(other.squares.wrapping_mul(times));
    }
}

impl Spending {
    pub fn of_user(amount: i64) -> Self {
        let sum = i128::from(amount);
        let band = (0..u8::MAX).find(|&band| sum <= ceiling(band)).filter(|_| sum > 0);
        Self(
            band.map(|band| (band, Band { users: 1, sum, squares: sum * sum }))
                .into_iter()
                .collect(),
        )
    }

    pub fn add(&mut self, other: &Self, times: i128) {
        for (&key, &more) in &other.0 {
            let band = self.0.entry(key).or_default();
            band.add(more, times);
            if *band == Band::default() {
                self.0.remove(&key);
            }
        }
    }

    /// The lowest ceiling that only the largest spenders exceed, if any of them do.
    pub fn limit(&self) -> Option<i128> {
        let spenders: i128 = self.0.values().map(|band| band.users).sum();
        let most = (spenders / LIMITED_PART).max(FEWEST_LIMITED);
        let mut passed = 0;
        let (&band, _) = self.0.iter().rev().find(|(_, band)| {
            passed += band.users;
            passed > most
        })?;
        Some(ceiling(band)).filter(|&limit| self.above(limit).users > 0)
    }

    /// The users who spent more than a [`Self::limit`].
    pub fn above(&self, limit: i128) -> Band {
        let mut above = Band::default();
        let bands = self.0.iter().filter(|(band, _)| ceiling(**band) > limit);
        bands.for_each(|(_, band)| above.add(*band, 1));
        above
    }
}
