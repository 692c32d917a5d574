//! Numbers, dates and sentences as people read them. The server and the browser print them alike.

use scoring::{
    AgeBand, Audience, Day, Formula, Gender, Grain, Moment, Period, Segment, Signal, Weights,
    experiment::Goal,
};

/// `1,234,567`.
pub fn count(value: i64) -> String {
    grouped(&value.to_string())
}

/// `1 order`, `1,200 orders`.
pub fn counted(value: i64, one: &str, many: &str) -> String {
    format!("{} {}", count(value), if value == 1 { one } else { many })
}

/// A place on a board, or a dash for none.
pub fn rank(rank: Option<u32>) -> String {
    rank.map_or("–".to_owned(), |rank| count(rank.into()))
}

/// A score or an amount, to about four digits: `1,445,000`, `14.83`, `0.300`, `4.57e-10`.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if !(0.001..1e12).contains(&size) => format!("{value:.2e}"),
        ..1.0 => grouped(&format!("{value:.3}")),
        ..1000.0 => grouped(&format!("{value:.2}")),
        _ => grouped(&format!("{value:.0}")),
    }
}

/// An amount in a narrow column: `4.25`, `8,730`, `771k`, `11.4M`.
pub fn compact(value: f64) -> String {
    let scaled = |unit: f64, places: usize| grouped(&format!("{:.places$}", value / unit));
    match value.abs() {
        0.0 => "0".to_owned(),
        ..100.0 => scaled(1.0, 2),
        ..1e4 => scaled(1.0, 0),
        ..999_500.0 => scaled(1e3, 0) + "k",
        ..999.95e6 => scaled(1e6, 1) + "M",
        _ => scaled(1e9, 1) + "B",
    }
}

/// A score that leaves room for its product's name.
pub fn short(score: f64) -> String {
    if score < 1e4 { number(score) } else { compact(score) }
}

/// An amount with its currency, where the shop has named one: `1,445,000 KRW`.
pub fn money(amount: f64, currency: Option<scoring::Currency>) -> String {
    number(amount) + &currency.map(|currency| format!(" {currency}")).unwrap_or_default()
}

/// `480 kB`, `1.2 MB`.
pub fn bytes(count: usize) -> String {
    match count as f64 {
        count @ ..1e6 => format!("{:.0} kB", count / 1e3),
        count @ ..1e9 => format!("{:.1} MB", count / 1e6),
        count => format!("{:.2} GB", count / 1e9),
    }
}

/// The shortest text that reads back as exactly `value`: `0.7`, `1e-7`.
pub fn exact(value: f64) -> String {
    if value != 0.0 && value.abs() < 1e-4 { format!("{value:e}") } else { value.to_string() }
}

/// What boosts multiply by: `×0.5`, and for several `×1.98`.
pub fn factor(factor: f64) -> String {
    format!("×{}", exact(format!("{factor:.3e}").parse().unwrap_or(factor)))
}

/// A share from 0 to 1. Only nothing is `0%`, and only everything is `100%`.
pub fn percent(share: f64) -> String {
    let percent = share * 100.0;
    match percent.min(100.0 - percent) {
        ..=0.0 | 1.0.. => format!("{percent:.0}%"),
        0.1.. => format!("{percent:.1}%"),
        0.01.. => format!("{percent:.2}%"),
        _ if percent < 50.0 => "<0.01%".to_owned(),
        _ => ">99.99%".to_owned(),
    }
}

/// The same within a sentence: `over 99.99%`.
pub fn percent_in_words(share: f64) -> String {
    percent(share).replace('>', "over ")
}

/// A share that is compared with others close to it: `41.3%`.
pub fn fine_percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// A difference of shares, in percentage points: `+1.5`, `0.0`.
pub fn points(difference: f64) -> String {
    match format!("{:+.1}", difference * 100.0) {
        zero if &zero[1..] == "0.0" => "0.0".to_owned(),
        signed => signed.replace('-', "−"),
    }
}

/// A relative change: `+4.2%`, `−120%`.
pub fn lift(lift: f64) -> String {
    let sign = if lift < 0.0 { '−' } else { '+' };
    match lift.abs() * 100.0 {
        percent @ ..99.95 => format!("{sign}{percent:.1}%"),
        percent @ ..999.5 => format!("{sign}{percent:.0}%"),
        _ => "over +999%".to_owned(),
    }
}

/// A time in a narrow column: `45 s`, `3 h`.
pub fn age(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", seconds / 60),
        7200..172_800 => format!("{} h", seconds / 3600),
        _ => format!("{} days", seconds / 86_400),
    }
}

/// A time within a sentence: `under an hour`, `3 days`.
pub fn duration(hours: f64) -> String {
    match hours {
        ..1.0 => "under an hour".to_owned(),
        ..48.0 => counted(hours.round() as i64, "hour", "hours"),
        _ => counted((hours / 24.0).round() as i64, "day", "days"),
    }
}

/// `09:00`.
pub fn clock(hour: usize) -> String {
    format!("{hour:02}:00")
}

/// How long carry-over takes to halve a score: `7.2 hours`, `3.1 days`.
pub fn half_life(carry: f64, grain: Grain) -> String {
    let step = if grain == Grain::Day { 24.0 } else { 1.0 };
    match scoring::analysis::half_life(carry).map(|steps| steps * step) {
        Some(0.0) => "none".to_owned(),
        Some(hours @ ..1.0) => format!("{:.0} minutes", hours * 60.0),
        Some(hours @ ..24.0) => format!("{hours:.1} hours"),
        // Carry-over reaches no further back.
        Some(hours) if hours < 30.0 * step => format!("{:.1} days", hours / 24.0),
        _ => format!("over 30 {}", if grain == Grain::Day { "days" } else { "hours" }),
    }
}

/// A range of weights: `0.08 to 0.125`, `any weight`.
pub fn weight_range((low, high): (f64, f64)) -> String {
    match (low, high == Weights::MAX) {
        (0.0, true) => "any weight".to_owned(),
        _ if low == -Weights::MAX && high >= -1e-12 => "any weight below 0".to_owned(),
        _ if low == -Weights::MAX => format!("{} or less", exact(high)),
        (1e-12, true) => "any weight above 0".to_owned(),
        (1e-12, _) => format!("above 0, up to {}", exact(high)),
        (_, true) => format!("{} or more", exact(low)),
        _ if low == high => format!("{} only", exact(low)),
        _ => format!("{} to {}", exact(low), exact(high)),
    }
}

/// `Wed 31 Aug 2011`.
pub fn day(day: Day) -> String {
    const WEEKDAYS: [&str; 7] = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"];
    const MONTHS: [&str; 12] =
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let date = day.date();
    let (weekday, month) = (day.0.rem_euclid(7) as usize, date.month() as usize - 1);
    format!("{} {} {} {}", WEEKDAYS[weekday], date.day(), MONTHS[month], date.year())
}

/// The time that a board covers: `the 7 days to Wed 31 Aug 2011`.
pub fn moment(moment: Moment) -> String {
    let last = day(moment.day());
    match moment.period() {
        Period::Day => last,
        Period::Week => format!("the 7 days to {last}"),
        Period::Month => format!("the 30 days to {last}"),
        Period::Hour => format!("{last}, {0:02}:00–{0:02}:59", moment.start().of_day()),
    }
}

/// `LOG · view 0.1 · like 0.2 · cart 0.3 · order 0.7 · carry-over 0.1`, and all that is unusual.
pub fn describe(formula: &Formula) -> String {
    let is_rising = formula.is_rising();
    let mut words = vec![if is_rising { "rise" } else { formula.mode.name() }.to_uppercase()];
    let weights =
        formula.weights.iter().filter(|it| *it.1 != 0.0 || Signal::BUILT_IN.contains(&it.0));
    words.extend(weights.map(|(signal, weight)| format!("{signal} {}", exact(*weight))));
    words.extend((!is_rising).then(|| format!("carry-over {}", exact(formula.carry))));
    let Formula { mode, weights, carry, rank_by, rules, .. } = formula.clone();
    let count = rules.len() as i64;
    words.extend(
        Formula { mode, weights, carry, rank_by, rules, ..Formula::DEFAULT }.changes_to(formula),
    );
    words.extend((count > 0).then(|| counted(count, "rule", "rules")));
    words.join(" · ")
}

pub fn gender(gender: Gender) -> &'static str {
    match gender {
        Gender::Female => "Women",
        Gender::Male => "Men",
        Gender::Other => "Other",
    }
}

/// `Shoes · Women · 20s`, or `All segments`.
pub fn segment(Segment { category, audience }: &Segment) -> String {
    let names = [category.as_deref(), audience.gender.map(gender), audience.age.map(AgeBand::name)];
    let names: Vec<_> = names.into_iter().flatten().collect();
    if names.is_empty() { "All segments".to_owned() } else { names.join(" · ") }
}

/// `Women · 20s`, or `None` for everyone.
pub fn audience(audience: Audience) -> Option<String> {
    (audience != Audience::ALL).then(|| segment(&Segment { category: None, audience }))
}

pub fn goal(goal: Goal) -> &'static str {
    match goal {
        Goal::ClickThrough => "Click-through",
        Goal::Conversion => "Conversion",
        Goal::Revenue => "Revenue per user",
    }
}

/// `a`, `a and b`, `a, b and c`.
pub fn listed(words: &[impl AsRef<str>]) -> String {
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    match &words[..] {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => words.concat(),
    }
}

/// What goes under a product's title. The id is among it unless it is the title.
pub fn product_details(id: &str, [name, brand, category]: [&Option<String>; 3]) -> String {
    let details = [brand.as_deref(), category.as_deref(), name.is_some().then_some(id)];
    details.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// An error's message with its capital and its full stop.
pub fn sentence(text: &str) -> String {
    capitalised(text) + if text.ends_with(['.', '?', ')']) { "" } else { "." }
}

/// At most `most` characters of `text`, for places that CSS cannot clip.
pub fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        return text.to_owned();
    }
    text.chars().take(most.saturating_sub(1)).collect::<String>().trim_end().to_owned() + "…"
}

fn grouped(plain: &str) -> String {
    let digits = plain.trim_start_matches('-');
    let whole = digits.find('.').unwrap_or(digits.len());
    let mut text = String::from(if plain.starts_with('-') { "−" } else { "" });
    for (at, digit) in digits.char_indices() {
        if at > 0 && at < whole && (whole - at).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_size() {
        let values = [0.0, 0.3, 14.8302, 1_445_000.0, -1033.2, 4.569e-10];
        assert_eq!(values.map(number), ["0", "0.300", "14.83", "1,445,000", "−1,033", "4.57e-10"]);
        assert_eq!([0.0, 0.7, 1e-7, 1000.0].map(exact), ["0", "0.7", "1e-7", "1000"]);
        let amounts = [4.25, 8_730.0, -770_700.0, 999_900.0, 11.4e6];
        assert_eq!(amounts.map(compact), ["4.25", "8,730", "−771k", "1.0M", "11.4M"]);
        assert_eq!([999, -123_456].map(count), ["999", "−123,456"]);
    }

    #[test]
    fn a_share_is_never_rounded_to_all_or_nothing() {
        let shares = [0.0, 1e-9, 0.004, 0.5, 0.9992, 0.999_999, 1.0];
        assert_eq!(
            shares.map(percent),
            ["0%", "<0.01%", "0.4%", "50%", "99.92%", ">99.99%", "100%"]
        );
    }

    #[test]
    fn half_lives_take_the_unit_that_suits_them() {
        let words = [0.0, 0.1, 0.8, 0.99, 1.0].map(|carry| half_life(carry, Grain::Day));
        assert_eq!(words, ["none", "7.2 hours", "3.1 days", "over 30 days", "over 30 days"]);
        assert_eq!(half_life(0.1, Grain::Hour), "18 minutes");
    }

    #[test]
    fn days_have_their_weekday() {
        assert_eq!(day("2011-08-31".parse().unwrap()), "Wed 31 Aug 2011");
    }
}
