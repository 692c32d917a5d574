//! Counts, names and days within a sentence.

use scoring::Day;

/// `1234567` as `1,234,567`.
pub fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// `1 row`, `1,200 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// Text from a file as it is written, without what could steer a terminal.
pub fn quoted(text: &str) -> String {
    let steers = |letter: char| {
        letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    format!("\"{}\"", text.replace(steers, " "))
}

/// `"a", "b" and "c"`.
pub fn listed(names: &[String]) -> String {
    const SHOWN: usize = 30;
    let mut parts: Vec<String> = names.iter().take(SHOWN).map(|name| quoted(name)).collect();
    parts.extend((names.len() > SHOWN).then(|| format!("{} more", names.len() - SHOWN)));
    joined(parts)
}

/// `a, b and c`.
pub(crate) fn joined(mut parts: Vec<String>) -> String {
    match parts.pop() {
        Some(last) if !parts.is_empty() => format!("{} and {last}", parts.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// `3 to 30 April 2026`.
pub(crate) fn span(first: Day, last: Day) -> String {
    let (from, to) = (first.date(), last.date());
    let start = match from.year() == to.year() {
        true if first == last => "",
        true if from.month() == to.month() => "%-d to ",
        true => "%-d %B to ",
        false => "%-d %B %Y to ",
    };
    format!("{}{}", from.strftime(start), to.strftime("%-d %B %Y"))
}
