//! Rounds scores to 12 significant digits.

/// Every power of ten that an `f64` holds exactly.
const POWERS: [f64; 23] = {
    let mut powers = [1.0; 23];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10.0;
        at += 1;
    }
    powers
};

/// The `f64` nearest to `score` written with 12 significant digits.
#[inline]
pub fn round_score(score: f64) -> f64 {
    // The decimal exponent, or one less: 1233 / 4096 is log10(2).
    let exponent = (((score.to_bits() >> 52) as i32 - 1023) * 1233) >> 12;
    if (-10..=10).contains(&exponent) {
        let places = (11 - exponent) as usize;
        let scale = POWERS[places - usize::from(score * POWERS[places] >= 1e12)];
        let scaled = score * scale;
        let digits = (scaled + 0.5) as i64 as f64;
        // The product is off by at most 2⁻¹³, which only matters next to a half.
        if (scaled - digits).abs() < 0.499 {
            return digits / scale;
        }
    }
    through_text(score)
}

#[cold]
fn through_text(score: f64) -> f64 {
    if score == 0.0 { 0.0 } else { format!("{score:.11e}").parse().unwrap_or(score) }
}

/// Nothing below the first bound, or above the second, rounds to the same as `rounded`.
pub(crate) fn rounding_bounds(rounded: f64) -> (f64, f64) {
    (rounded * (1.0 - 1e-11), rounded * (1.0 + 1e-11))
}
