//! Numbers with decimal commas, thousands marks and currency signs.

use import_model::DecimalMark;

use super::{Unread, currencies_of, is_digits, plain};

/// Reads a number. Without a `mark`, only numbers that have no point or comma can be read.
#[inline]
pub(crate) fn number(text: &str, mark: Option<DecimalMark>) -> Result<f64, Unread> {
    match short_number(text.as_bytes(), mark) {
        Some(number) => Ok(number),
        None => {
            let number = canonical(text, mark)?.parse().ok();
            number.filter(|number: &f64| number.is_finite()).ok_or(Unread::Invalid)
        }
    }
}

/// Reads a number as a whole count of `10^-decimals`, exactly where its digits allow.
pub(crate) fn scaled(text: &str, mark: Option<DecimalMark>, decimals: u32) -> Result<i64, Unread> {
    let unit = 10_i64.pow(decimals);
    if let Ok(whole) = text.parse::<i64>() {
        return whole.checked_mul(unit).ok_or(Unread::Invalid);
    }
    let digits = canonical(text, mark)?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let (fraction, width) = (fraction.trim_end_matches('0'), decimals as usize);
    if fraction.len() <= width && !digits.contains('e') {
        return format!("{whole}{fraction:0<width$}").parse().map_err(|_| Unread::Invalid);
    }
    let value = number(text, mark)? * unit as f64;
    let is_valid = value.abs() < 9e18 && (decimals > 0 || value.fract() == 0.0);
    if is_valid { Ok(value.round() as i64) } else { Err(Unread::Invalid) }
}

/// The reverse of [`scaled`], for an integer of any size.
pub(crate) fn fixed_point(value: impl std::fmt::Display, decimals: u32) -> String {
    let (value, decimals) = (value.to_string(), decimals as usize);
    let (sign, digits) = value.split_at(usize::from(value.starts_with('-')));
    let digits = format!("{digits:0>width$}", width = decimals + 1);
    let (whole, fraction) = digits.split_at(digits.len() - decimals);
    let text = format!("{sign}{whole}.{}", fraction.trim_end_matches('0'));
    unambiguous(text.trim_end_matches('.'))
}

/// Up to 15 plain digits: they and the power of ten are exact, so their quotient is rounded once.
#[inline(always)]
fn short_number(bytes: &[u8], mark: Option<DecimalMark>) -> Option<f64> {
    const POWERS: [f64; 15] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    if bytes.is_empty() || bytes.len() > 15 {
        return None;
    }
    let (mut digits, mut decimals) = (0_i64, 0);
    for (at, &byte) in bytes.iter().enumerate() {
        if byte.is_ascii_digit() {
            digits = digits * 10 + i64::from(byte - b'0');
        } else if byte == marks(mark?).0 as u8 && decimals == 0 && at + 1 < bytes.len() {
            decimals = bytes.len() - at - 1;
        } else {
            return None;
        }
    }
    Some(digits as f64 / POWERS[decimals])
}

/// The decimal mark and the thousands mark that goes with it.
const fn marks(mark: DecimalMark) -> (char, char) {
    match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    }
}

/// The number as Rust writes it.
fn canonical(text: &str, mark: Option<DecimalMark>) -> Result<String, Unread> {
    let read = |mark| canonical_with(&plain(text), mark);
    match mark {
        Some(mark) => read(mark).ok_or(Unread::Invalid),
        None => match DecimalMark::ALL.map(read) {
            [None, None] => Err(Unread::Invalid),
            [Some(a), Some(b)] if a == b => Ok(a),
            _ => Err(Unread::Undecided),
        },
    }
}

fn canonical_with(text: &str, mark: DecimalMark) -> Option<String> {
    let (decimal, thousands) = marks(mark);
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let text = bracketed.unwrap_or(text);
    let text = text.strip_suffix(",-").or_else(|| text.strip_suffix(".-")).unwrap_or(text);
    let mut start = text.find(|letter: char| letter.is_ascii_digit())?;
    let end = text.rfind(|letter: char| letter.is_ascii_digit())? + 1;
    if text[..start].strip_suffix(decimal).is_some_and(|rest| !rest.ends_with(char::is_alphabetic))
    {
        start -= 1;
    }
    let (before, body, after) = (&text[..start], &text[start..end], &text[end..]);
    let is_minus = |letter: char| matches!(letter, '-' | '−');
    let signs = before.matches(is_minus).count()
        + after.matches(is_minus).count()
        + usize::from(bracketed.is_some());
    let unit = |text: &str| is_unit(text.trim_matches(|c| is_minus(c) || matches!(c, '+' | ' ')));
    if signs > 1 || !unit(before) || !unit(after.strip_prefix(decimal).unwrap_or(after)) {
        return None;
    }

    let (body, exponent) = match body.split_once(['e', 'E']) {
        Some((body, exponent)) => (body, format!("e{}", exponent.parse::<i16>().ok()?)),
        None => (body, String::new()),
    };
    let (whole, fraction) = body.split_once(decimal).unwrap_or((body, "0"));
    let whole = if whole.is_empty() { "0" } else { whole };
    let groups: Vec<&str> = whole.split([thousands, ' ', '\'', '’']).collect();
    let is_grouped_well = match groups[..] {
        // Indian grouping has pairs in the middle.
        [first, ref middle @ .., last] => {
            first.len() <= 3
                && !first.starts_with('0')
                && last.len() == 3
                && [2, 3].iter().any(|&size| middle.iter().all(|group| group.len() == size))
        }
        _ => true,
    };
    // Won and yen have no decimals to take a thousands mark for.
    let is_whole_currency = text.contains(['₩', '원', '円', '\\']) || text.contains("KRW");
    let is_valid = is_grouped_well
        && (exponent.is_empty() || groups.len() == 1)
        && groups.iter().all(|group| is_digits(group))
        && is_digits(fraction)
        && !(is_whole_currency && fraction.len() == 3);
    let sign = if signs == 1 { "-" } else { "" };
    is_valid.then(|| format!("{sign}{}.{fraction}{exponent}", groups.concat()))
}

/// Currencies and counting words. Anything else, such as `k` or `%`, could change the value.
fn is_unit(text: &str) -> bool {
    const WORDS: &str = "개 회 건 pc pcs ea x unit units";
    let word = text.trim_end_matches('.');
    text.is_empty()
        || currencies_of(word).is_some()
        || WORDS.split(' ').any(|known| known == word.to_lowercase())
}

/// A typed number as text in which the point cannot be taken for a thousands mark.
pub(crate) fn unambiguous(number: impl std::fmt::Display) -> String {
    let text = number.to_string();
    let has_three_decimals = text.split_once('.').is_some_and(|(_, rest)| rest.len() == 3);
    if has_three_decimals { text + "0" } else { text }
}

#[cfg(test)]
mod tests {
    use DecimalMark::{Comma, Point};
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn numbers_read_as_people_write_them() {
        let check = |text, mark, value: f64| assert_eq!(number(text, mark), Ok(value), "{text}");
        for text in ["1234.5", "$1,234.50", "1 234.5 USD", "1.2345E+03", "１２３４．５", "1'234.5"]
        {
            check(text, Some(Point), 1234.5);
        }
        for text in ["1234,5", "1.234,50 €", "1\u{a0}234,5", "R$ 1.234,50"] {
            check(text, Some(Comma), 1234.5);
        }
        for text in ["-5", "(5)", "−5", "-$5", "$-5", "5-"] {
            check(text, None, -5.0);
        }
        check("12,000원", Some(Point), 12_000.0);
        check("1,23,456", Some(Point), 123_456.0);
        check(".5", Some(Point), 0.5);
        check("Rs.5", Some(Point), 5.0);
    }

    #[test]
    fn what_is_not_a_number_is_not_read() {
        for text in [
            "", "abc", "inf", "1e999", "12,5", "5k", "10%", "about 5", "1.2.3", "3-4", "--5",
            "1만원",
        ] {
            assert_eq!(number(text, Some(Point)), Err(Unread::Invalid), "{text}");
        }
        assert_eq!(number("1,234", None), Err(Unread::Undecided));
        assert_eq!(number("1.000E+01", Some(Comma)), Err(Unread::Invalid));
        assert_eq!(number("0.125", Some(Comma)), Err(Unread::Invalid));
        assert_eq!(scaled("1.5", Some(Point), 0), Err(Unread::Invalid));
    }

    proptest! {
        #[test]
        fn every_spelling_gives_the_same_bits(
            whole in 0..10_000_000_000_u64, cents in 0..100_u32, has_groups: bool, sign in "[$€£]?",
        ) {
            let expected: f64 = format!("{whole}.{cents:02}").parse().unwrap();
            for mark in DecimalMark::ALL {
                let (decimal, thousands) = marks(mark);
                let thousands = if has_groups { thousands.to_string() } else { String::new() };
                let digits = import_model::grouped(whole).replace(',', &thousands);
                let text = format!("{sign}{digits}{decimal}{cents:02}");
                prop_assert_eq!(number(&text, Some(mark)), Ok(expected));
            }
        }

        #[test]
        fn fixed_point_numbers_come_back_exactly(value: i64, decimals in prop::sample::select(&[0, 4, 9])) {
            prop_assert_eq!(scaled(&fixed_point(value, decimals), Some(Point), decimals), Ok(value));
        }

        #[test]
        fn the_quick_path_agrees_and_nothing_panics(text in "[0-9.,]{0,8}|[0-9.,eE$원 ()-]{0,10}|\\PC{0,6}") {
            for mark in [None, Some(Point), Some(Comma)] {
                let slow = canonical(&text, mark).ok().and_then(|digits| digits.parse().ok());
                let quick = short_number(text.as_bytes(), mark);
                prop_assert!(quick.is_none() || quick == slow);
            }
        }
    }
}
