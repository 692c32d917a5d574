//! A mean of daily differences, and how sure it is.

use serde::{Deserialize, Serialize};

use super::mean;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub mean: f64,
    /// The 95% interval; `None` with fewer than [`Self::FEWEST_DAYS`].
    pub interval: Option<(f64, f64)>,
}

impl Difference {
    pub const FEWEST_DAYS: usize = 5;

    /// A paired t interval, widened as far as one day's difference predicts the next one's.
    pub fn of(daily: &[f64]) -> Self {
        let (centre, days) = (mean(daily.iter().copied()), daily.len() as f64);
        if daily.len() < Self::FEWEST_DAYS {
            return Self { mean: centre, interval: None };
        }
        let squares: f64 = daily.iter().map(|day| (day - centre) * (day - centre)).sum();
        let lagged: f64 = daily.windows(2).map(|two| (two[0] - centre) * (two[1] - centre)).sum();
        // A short series understates its own correlation, by about (1 + 3r) / n, and knows it only
        // roughly, so one standard error of it is added as well.
        let seen = if squares > 0.0 { lagged / squares } else { 0.0 };
        let doubt = libm::sqrt((1.0 - seen * seen) / days);
        let correlation = (seen + (1.0 + 3.0 * seen) / days + doubt).clamp(0.0, 0.9);
        let independent_days = days * (1.0 - correlation) / (1.0 + correlation);
        let freedom = (independent_days - 1.0).max(1.0);
        let margin = t_975(freedom.max(2.0)) * libm::sqrt(squares / days / freedom);
        let interval = ((centre - margin).max(-1.0), (centre + margin).min(1.0));
        Self { mean: centre, interval: Some(interval) }
    }

    pub fn verdict(&self) -> Verdict {
        match self.interval {
            None => Verdict::TooFewDays,
            Some((low, _)) if low > 0.0 => Verdict::Better,
            Some((_, high)) if high < 0.0 => Verdict::Worse,
            Some(_) => Verdict::WithinNoise,
        }
    }
}

/// What an interval allows one to say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Better,
    WithinNoise,
    Worse,
    TooFewDays,
}

/// The 97.5th percentile of Student's t, by its Cornish-Fisher series in 1 / freedom.
fn t_975(freedom: f64) -> f64 {
    let series = [1.959_964, 2.372_271, 2.822_499, 2.555_850, 1.589_534];
    series.into_iter().rev().fold(0.0, |sum, term| sum / freedom + term)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_percentile_matches_the_tables() {
        for (freedom, tabled) in [(3.0, 3.182), (4.0, 2.776), (10.0, 2.228), (60.0, 2.000)] {
            assert!((super::t_975(freedom) - tabled).abs() < 0.005, "{freedom}");
        }
    }
}
