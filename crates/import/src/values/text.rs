//! Words, flags and ids.

use std::borrow::Cow;

/// A name without its letter case, spacing and punctuation.
pub(crate) fn folded(text: &str) -> String {
    let text = super::plain(text);
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a cell is an export's way to say that there is no value.
pub(crate) fn is_missing(text: &str) -> bool {
    const WORDS: [&str; 9] = ["-", "–", "\\N", "null", "nan", "n/a", "na", "none", "(not set)"];
    text.is_empty() || WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// The same for a name, where `None` or `Nan` can be meant.
pub(crate) fn is_missing_text(text: &str) -> bool {
    matches!(text, "\\N" | "NULL" | "null" | "NaN" | "(not set)" | "#N/A")
}

pub(crate) fn flag(text: &str) -> Option<bool> {
    const YES: &str = "true t yes y 1 instock active available enabled published visible backorder \
        onbackorder preorder limitedavailability 판매중 판매함 진열함 전시중";
    const NO: &str = "false f no n 0 outofstock soldout inactive unavailable disabled discontinued \
        draft archived unpublished private 품절 일시품절 판매중지 판매종료 판매대기 판매금지 판매안함 \
        진열안함 전시중지 단종";
    // WooCommerce writes -1 for a draft.
    let word = if text == "-1" { "draft".to_owned() } else { folded(without_point_zero(text)) };
    let is_in = |words: &str| words.split_whitespace().any(|known| known == word);
    is_in(YES).then_some(true).or_else(|| is_in(NO).then_some(false))
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `17850.0`, as data frames write whole numbers in a column with gaps, is `17850`.
#[inline]
pub(crate) fn without_point_zero(text: &str) -> &str {
    text.strip_suffix(".0").filter(|whole| is_digits(whole)).unwrap_or(text)
}

/// `1,001` as `1001`. Points and plain spaces stay, since article numbers have them too.
pub(crate) fn ungrouped(text: &str) -> Option<String> {
    const MARKS: [char; 3] = [',', '\u{a0}', '\u{202f}'];
    let (first, rest) = text.split_once(MARKS)?;
    let is_grouped = is_digits(first)
        && first.len() <= 3
        && rest.split(MARKS).all(|group| group.len() == 3 && is_digits(group));
    is_grouped.then(|| text.replace(MARKS, ""))
}

/// Whether an id is like `1.23457E+18`: a spreadsheet took it for a number and dropped digits.
#[inline]
pub(crate) fn is_rounded_id(text: &str) -> bool {
    let [b'1'..=b'9', b'.' | b',' | b'E', ..] = text.as_bytes() else { return false };
    text.split_once("E+").or_else(|| text.split_once("e+")).is_some_and(|(digits, exponent)| {
        is_digits(exponent) && digits.bytes().skip(2).all(|byte| byte.is_ascii_digit())
    })
}

/// A cell that a spreadsheet will not run as a formula, and that an import reads back unchanged.
pub fn csv_text(text: &str) -> Cow<'_, str> {
    let needs_guard = is_guardable(text) && !is_digits(text);
    if needs_guard { format!("'{text}").into() } else { text.into() }
}

/// Drops the apostrophe that keeps a formula or a number as text in a spreadsheet.
#[inline]
pub(crate) fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_guardable(rest)).unwrap_or(text)
}

pub(crate) fn is_formula(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\t', '\r'])
}

fn is_guardable(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    is_formula(bare)
        || is_digits(without_point_zero(bare))
        || is_rounded_id(bare)
        || ungrouped(bare).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn ids_keep_their_digits() {
        for id in ["007", "1234567890123456789", "85123A", "1.5", "12E4", "A.0", "'90s"] {
            assert_eq!(without_point_zero(unguarded(id)), id);
            assert!(!is_rounded_id(id));
        }
        assert_eq!(without_point_zero("17850.0"), "17850");
        assert_eq!(unguarded("'007"), "007");
        assert!(["1.23457E+18", "1,23457E+18", "1E+15", "1.2e+18"].into_iter().all(is_rounded_id));
    }

    proptest! {
        #[test]
        fn guarded_cells_are_no_formulas_and_come_back(text in "['=+@a01.,E-]{0,6}") {
            let cell = csv_text(&text);
            prop_assert!(!cell.starts_with(['=', '+', '-', '@']));
            prop_assert_eq!(unguarded(&cell), &text);
        }
    }
}
