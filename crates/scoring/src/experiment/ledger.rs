//! What an experiment's users did, in integers, so that neither arrival order nor batching matters.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Goal, spending::Spending};
use crate::{products::ProductKey, signals::MONEY_SCALE};

/// Something that a user did. Within one second, being shown the ranking comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Deed {
    /// An impression, in the arm that the shop named.
    Shown(u8),
    /// An impression that named no arm, in the arm that hashing gives.
    Assigned(u8),
    Click,
    Order,
    /// A cancel whose order is not known.
    Cancel,
    /// A cancel, at the time of its order.
    Refund,
    /// An impression that named an arm which the experiment does not have.
    Stray,
    /// No deed, but the price at which this second's orders of a product were valued, having none.
    Valued(ProductKey),
}

/// One user's deeds by the experiment's second, each with its count and its amount in 10⁻⁴.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Journey(BTreeMap<(u32, Deed), (i64, i64)>);

impl Journey {
    /// Adds a deed, or with a negative `count` takes it back.
    pub fn add(&mut self, second: u32, deed: Deed, count: i64, amount: f64) {
        self.add_scaled((second, deed), (count, count * (amount * MONEY_SCALE).round() as i64));
    }

    /// The price of a product's orders that came without one in this second: `listed` at first, and
    /// the same ever after, so that a void or a refund takes back just what was added.
    pub fn valued_at(&mut self, second: u32, product: ProductKey, listed: f64) -> f64 {
        let first = (1, (listed * MONEY_SCALE).round() as i64);
        self.0.entry((second, Deed::Valued(product))).or_insert(first).1 as f64 / MONEY_SCALE
    }

    pub fn merge(&mut self, later: Self) {
        later.0.into_iter().for_each(|(key, totals)| self.add_scaled(key, totals));
    }

    fn add_scaled(&mut self, key: (u32, Deed), (count, amount): (i64, i64)) {
        let totals = self.0.entry(key).or_default();
        *totals = (totals.0 + count, totals.1.saturating_add(amount));
        if *totals == (0, 0) {
            self.0.remove(&key);
        }
    }

    fn deeds(&self) -> impl Iterator<Item = (u32, Deed, i64, i64)> {
        let standing = self.0.iter().filter(|(_, totals)| totals.0 > 0);
        standing.map(|(&(second, deed), &(count, amount))| (second, deed, count, amount))
    }

    fn standing(&self) -> Standing {
        let mut standing = Standing::Unexposed;
        for (_, deed, ..) in self.deeds() {
            standing = match (standing, deed) {
                (Standing::Shown(one), Deed::Shown(other)) if one != other => {
                    return Standing::Mixed;
                }
                (_, Deed::Shown(arm)) => Standing::Shown(arm),
                (Standing::Unexposed, Deed::Assigned(arm)) => Standing::Assigned(arm),
                _ => standing,
            };
        }
        standing
    }
}

#[derive(Clone, Copy)]
enum Standing {
    Unexposed,
    Assigned(u8),
    /// The shop's word goes before the hash.
    Shown(u8),
    Mixed,
}

/// Sums over the users of one arm, with the squares and products that variances need.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sums {
    pub users: i128,
    pub impressions: i128,
    pub clicks: i128,
    pub buyers: i128,
    revenue: i128,
    impressions_squared: i128,
    clicks_squared: i128,
    clicks_by_impressions: i128,
    revenue_squared: i128,
    spending: Spending,
}

impl Sums {
    /// One user. `revenue` is in 10⁻⁴ and counts as nothing below zero.
    pub fn of_user(impressions: i64, clicks: i64, bought: bool, revenue: i64) -> Self {
        let spending = Spending::of_user(revenue);
        let [impressions, clicks, revenue] = [impressions, clicks, revenue.max(0)].map(i128::from);
        Self {
            users: 1,
            impressions,
            clicks,
            buyers: bought.into(),
            revenue,
            impressions_squared: impressions * impressions,
            clicks_squared: clicks * clicks,
            clicks_by_impressions: clicks * impressions,
            revenue_squared: revenue * revenue,
            spending,
        }
    }

    /// Adds `times` copies of `other`. It wraps, so that taking a user out always undoes adding them.
    pub fn add(&mut self, other: &Self, times: i128) {
        for (sum, more) in [
            (&mut self.users, other.users),
            (&mut self.impressions, other.impressions),
            (&mut self.clicks, other.clicks),
            (&mut self.buyers, other.buyers),
            (&mut self.revenue, other.revenue),
            (&mut self.impressions_squared, other.impressions_squared),
            (&mut self.clicks_squared, other.clicks_squared),
            (&mut self.clicks_by_impressions, other.clicks_by_impressions),
            (&mut self.revenue_squared, other.revenue_squared),
        ] {
            *sum = sum.wrapping_add(more.wrapping_mul(times));
        }
        self.spending.add(&other.spending, times);
    }

    /// The most that one of these users' revenue should count for, in 10⁻⁴, if some spent more.
    pub(super) fn spending_limit(&self) -> Option<i128> {
        self.spending.limit()
    }

    /// As if nobody had spent more than a [`Self::spending_limit`].
    pub(super) fn limited(&self, limit: i128) -> Self {
        let above = self.spending.above(limit);
        let squares = above.users.wrapping_mul(limit * limit).wrapping_sub(above.squares);
        Self {
            revenue: self.revenue - above.sum + above.users * limit,
            revenue_squared: self.revenue_squared.wrapping_add(squares),
            ..self.clone()
        }
    }

    /// A metric's value; zero without users.
    pub fn value(&self, goal: Goal) -> f64 {
        let ([total, base, ..], scale) = self.ratio(goal);
        if base > 0.0 { total / base / scale } else { 0.0 }
    }

    /// What a metric adds up: clicks, buyers or money.
    pub(super) fn total(&self, goal: Goal) -> f64 {
        let ([total, ..], scale) = self.ratio(goal);
        total / scale
    }

    /// What a metric divides by: impressions or users.
    pub(super) fn base(&self, goal: Goal) -> f64 {
        self.ratio(goal).0[1]
    }

    /// One user's variance over the square of the value, or `None` while the value is zero. For
    /// click-through this is the delta method, since one user's impressions are not independent.
    pub(super) fn spread(&self, goal: Goal) -> Option<f64> {
        let ([total, base, total_squared, base_squared, product], _) = self.ratio(goal);
        (total > 0.0 && base > 0.0).then(|| {
            let of_sum = total_squared / (total * total) + base_squared / (base * base)
                - 2.0 * product / (total * base);
            (self.users as f64 * of_sum).max(0.0)
        })
    }

    /// Every metric is Σx / Σy over users. These are Σx, Σy, Σx², Σy² and Σxy, and the unit of x.
    fn ratio(&self, goal: Goal) -> ([f64; 5], f64) {
        let Self { users, buyers, revenue, .. } = *self;
        let (sums, scale) = match goal {
            Goal::ClickThrough => {
                let Self { clicks_squared, impressions_squared, clicks_by_impressions, .. } = *self;
                let (x, y) = (self.clicks, self.impressions);
                ([x, y, clicks_squared, impressions_squared, clicks_by_impressions], 1.0)
            }
            Goal::Conversion => ([buyers, users, buyers, users, buyers], 1.0),
            Goal::Revenue => ([revenue, users, self.revenue_squared, users, revenue], MONEY_SCALE),
        };
        (sums.map(|sum| sum as f64), scale)
    }
}

/// All users' journeys, added up. It holds nothing about any one user.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// By the experiment's hour and arm, what that hour added to the arm's sums.
    steps: BTreeMap<(u32, u8), Sums>,
    /// Users whom the shop showed more than one arm. They count in none.
    pub mixed_users: i64,
    /// Impressions that named an arm which the experiment does not have.
    pub stray_impressions: i64,
}

/// A ledger as the first release stored it, without the sizes of users' spending.
#[derive(Deserialize)]
pub struct FirstLedger {
    steps: BTreeMap<(u32, u8), [i128; 9]>,
    mixed_users: i64,
}

impl FirstLedger {
    /// `recounted` has the journeys that are still kept. The sums stay as they were, since they
    /// may count users who have been erased or forgotten.
    pub fn upgraded(self, mut recounted: Ledger) -> Ledger {
        let step = |(key, sums): ((u32, u8), [i128; 9])| {
            let sums = Sums {
                users: sums[0],
                impressions: sums[1],
                clicks: sums[2],
                buyers: sums[3],
                revenue: sums[4],
                impressions_squared: sums[5],
                clicks_squared: sums[6],
                clicks_by_impressions: sums[7],
                revenue_squared: sums[8],
                spending: recounted.steps.remove(&key).unwrap_or_default().spending,
            };
            (key, sums)
        };
        let steps = self.steps.into_iter().map(step).collect();
        Ledger { steps, mixed_users: self.mixed_users, stray_impressions: 0 }
    }
}

impl Ledger {
    /// Takes a user's journey out as it stood `before`, and puts it in as it stands `now`.
    pub fn replace(&mut self, before: &Journey, now: &Journey) {
        self.enter(before, -1);
        self.enter(now, 1);
    }

    fn enter(&mut self, journey: &Journey, times: i64) {
        let strays = journey.deeds().filter(|(_, deed, ..)| *deed == Deed::Stray);
        self.stray_impressions += times * strays.map(|(_, _, count, _)| count).sum::<i64>();
        let arm = match journey.standing() {
            Standing::Unexposed => return,
            Standing::Mixed => return self.mixed_users += times,
            Standing::Assigned(arm) | Standing::Shown(arm) => arm,
        };
        let (mut impressions, mut clicks, mut kept, mut untraced) = (0, 0, 0_i64, 0_i64);
        let mut entered = Sums::default();
        let mut deeds = journey.deeds().skip_while(|(_, deed, ..)| *deed >= Deed::Click).peekable();
        while let Some((second, deed, count, amount)) = deeds.next() {
            match deed {
                Deed::Shown(_) | Deed::Assigned(_) => impressions += count,
                Deed::Click => clicks += count,
                Deed::Order => kept = kept.saturating_add(amount),
                Deed::Refund => kept = kept.saturating_sub(amount),
                Deed::Cancel => untraced = untraced.saturating_add(amount),
                Deed::Stray | Deed::Valued(_) => {}
            }
            let key = (second / 3600, arm);
            if deeds.peek().is_none_or(|next| next.0 / 3600 != key.0) {
                let so_far =
                    Sums::of_user(impressions, clicks, kept > 0, kept.saturating_sub(untraced));
                let step = self.steps.entry(key).or_default();
                step.add(&so_far, times.into());
                step.add(&entered, (-times).into());
                if *step == Sums::default() {
                    self.steps.remove(&key);
                }
                entered = so_far;
            }
        }
    }

    /// Each arm's sums at the end of every hour of the experiment in which they changed.
    pub fn history(&self, arms: usize) -> Vec<(u32, Vec<Sums>)> {
        let (mut history, mut sums) = (Vec::new(), vec![Sums::default(); arms]);
        for (&(hour, arm), step) in &self.steps {
            sums[usize::from(arm)].add(step, 1);
            history.pop_if(|last: &mut (u32, _)| last.0 == hour);
            history.push((hour, sums.clone()));
        }
        history
    }

    pub fn totals(&self, arms: usize) -> Vec<Sums> {
        let mut sums = vec![Sums::default(); arms];
        self.steps.iter().for_each(|(key, step)| sums[usize::from(key.1)].add(step, 1));
        sums
    }
}
