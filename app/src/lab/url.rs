//! The Lab's whole state, and its form in the address bar.

use std::{collections::BTreeMap, fmt::Display, ops::RangeInclusive, str::FromStr};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use scoring::{
    Audience, Day, FIELDS, Field, Formula, Hour, Moment, Period, Rule, Segment, Signal, WallTime,
};
use serde::{Deserialize, Serialize};

use crate::{
    address::joined,
    ui::format::{exact, shortened},
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct LabUrl {
    pub selection: Selection,
    /// The parameters that belong to single views. They pass through untouched.
    pub extra: BTreeMap<String, String>,
}

/// Which draft of which board: what every view of the Lab asks the server about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub ranking: String,
    /// `None` follows the live formula.
    pub formula: Option<Formula>,
    /// `None` follows the latest day with data.
    pub date: Option<Day>,
    pub period: Period,
    /// For the hour period. `None` follows the latest hour with data.
    pub hour: Option<u8>,
    pub segment: Segment,
    /// How many rows are shown.
    pub top: u16,
    /// When rules are judged. `None` is now, or the end of a past board.
    pub as_of: Option<WallTime>,
}

impl Default for Selection {
    fn default() -> Self {
        Self {
            ranking: "all".to_owned(),
            formula: None,
            date: None,
            period: Period::Day,
            hour: None,
            segment: Segment::default(),
            top: 20,
            as_of: None,
        }
    }
}

impl Selection {
    pub const TOP: RangeInclusive<u16> = 1..=200;

    /// A named ranking, under `formula` or else its live one.
    pub fn of(ranking: &str, formula: Option<Formula>) -> Self {
        Self { ranking: ranking.to_owned(), formula, ..Self::default() }
    }

    /// The address of this selection alone at `path`.
    pub fn at(self, path: &str) -> String {
        LabUrl { selection: self, ..LabUrl::default() }.at(path)
    }

    /// The board that is meant, in a shop whose data ends in the hour `latest`.
    pub fn moment(&self, latest: Hour) -> Moment {
        let day = self.date.unwrap_or(latest.day());
        Moment::new(self.period, day.at(self.hour.unwrap_or(latest.of_day()).min(23)))
    }
}

impl LabUrl {
    /// Reads a query string. A bad value is left out, and a sentence names its fault.
    pub fn parse(query: &str) -> (Self, Vec<String>) {
        let left = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let mut reader = Reader { left, problems: Vec::new() };
        // As in the API, `all` is no filter.
        reader.left.retain(|name, value| {
            value != "all" || !["category", "gender", "age"].contains(&&**name)
        });
        let usual = Selection::default();
        let hour = reader.whole("hour", 0..=23).map(|hour| hour as u8);
        let selection = Selection {
            ranking: reader.text("ranking").unwrap_or(usual.ranking),
            formula: reader.formula(),
            date: reader.named("date"),
            period: reader.named("period").unwrap_or(implied_period(hour)),
            hour,
            segment: Segment {
                category: reader.text("category"),
                audience: Audience { gender: reader.named("gender"), age: reader.named("age") },
            },
            top: reader.whole("top", Selection::TOP).unwrap_or(usual.top),
            as_of: reader.named("as_of"),
        };
        (Self { selection, extra: reader.left }, reader.problems)
    }

    /// The address of this state at `path`.
    pub fn at(&self, path: &str) -> String {
        joined(path, &self.query())
    }

    /// The address at which a product's rank is explained.
    pub fn explaining(&self, id: &str) -> String {
        self.explaining_under(id, "draft")
    }

    /// The same under one of Compare's formulas, by its key.
    pub fn explaining_under(&self, id: &str, formula: &str) -> String {
        let mut url = self.without_why();
        url.extra.insert("product".to_owned(), id.to_owned());
        url.extra.extend((formula != "draft").then(|| ("under".to_owned(), formula.to_owned())));
        url.at("/")
    }

    pub fn without_why(&self) -> Self {
        let mut url = self.clone();
        url.extra.retain(|name, _| !["q", "product", "under"].contains(&&**name));
        url
    }

    /// A draft is spelled out, so that its link means the same after somebody publishes.
    pub fn query(&self) -> String {
        let (selection, usual) = (&self.selection, Selection::default());
        let mut query = form_urlencoded::Serializer::new(String::new());
        let mut put = |name: &str, value: Option<String>| {
            query.extend_pairs(value.map(|value| (name, value)));
        };
        put("ranking", unusual(&selection.ranking, &usual.ranking));
        for (formula, field) in
            selection.formula.iter().flat_map(|it| FIELDS.iter().map(move |field| (it, field)))
        {
            match field {
                Field::Weights => {
                    for (signal, &weight) in formula.weights.iter() {
                        let is_told = weight != 0.0 || signal.own().is_none();
                        put(&parameter(signal), is_told.then(|| exact(weight)));
                    }
                }
                Field::Share(share) => put(share.name, Some(exact((share.get)(formula)))),
                Field::Word(word) if field.switches().is_empty() => {
                    put(word.name, Some((word.write)(formula)))
                }
                Field::Word(word) => {
                    put(word.name, unusual((word.write)(formula), (word.write)(&Formula::DEFAULT)))
                }
                Field::Rules => {
                    put("rules", (!formula.rules.is_empty()).then(|| write_rules(&formula.rules)))
                }
            }
        }
        put("date", selection.date.map(|date| date.to_string()));
        put("period", unusual(selection.period, implied_period(selection.hour)));
        put("hour", selection.hour.map(|hour| hour.to_string()));
        put("category", selection.segment.category.clone());
        put("gender", selection.segment.audience.gender.map(|gender| gender.to_string()));
        put("age", selection.segment.audience.age.map(|age| age.to_string()));
        put("top", unusual(selection.top, usual.top));
        put("as_of", selection.as_of.map(|time| time.to_string()));
        query.extend_pairs(&self.extra).finish()
    }
}

/// Reads a weight or a ratio as it is typed, in a box or in the address bar.
pub fn read_number(text: &str) -> Result<f64, String> {
    let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    // Adding zero turns -0 into 0.
    number.map(|number| number + 0.0).ok_or_else(|| {
        format!("“{}” is not a number; write it like 0.25 or 1e-7", shortened(text, 40))
    })
}

fn write_rules(rules: &[Rule]) -> String {
    URL_SAFE_NO_PAD.encode(scoring::pack(&rules))
}

fn read_rules(text: &str) -> Result<Vec<Rule>, String> {
    let rules = URL_SAFE_NO_PAD.decode(text).ok().and_then(|packed| scoring::unpack(&packed));
    rules.ok_or_else(|| "they cannot be read, as if the link was cut short".to_owned())
}

/// Goes before the name of one of the shop's own signals.
const OWN: &str = "weights.";

fn parameter(signal: Signal) -> String {
    format!("{}{signal}", if signal.own().is_some() { OWN } else { "" })
}

fn implied_period(hour: Option<u8>) -> Period {
    if hour.is_some() { Period::Hour } else { Period::Day }
}

fn unusual<T: PartialEq + Display>(value: T, usual: T) -> Option<String> {
    (value != usual).then(|| value.to_string())
}

struct Reader {
    /// The parameters that nothing has read yet.
    left: BTreeMap<String, String>,
    problems: Vec<String>,
}

impl Reader {
    fn read<T>(&mut self, name: &str, read: impl FnOnce(&str) -> Result<T, String>) -> Option<T> {
        let value = read(&self.left.remove(name)?);
        value.map_err(|problem| self.problems.push(format!("{name}: {problem}"))).ok()
    }

    fn text(&mut self, name: &str) -> Option<String> {
        self.left.remove(name).filter(|text| !text.is_empty())
    }

    fn named<T: FromStr<Err: Display>>(&mut self, name: &str) -> Option<T> {
        self.read(name, |text| text.parse().map_err(|error: T::Err| error.to_string()))
    }

    fn whole(&mut self, name: &str, range: RangeInclusive<u16>) -> Option<u16> {
        self.read(name, |text| {
            text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
                let (text, least, most) = (shortened(text, 40), range.start(), range.end());
                format!("“{text}” is not a whole number from {least} to {most}")
            })
        })
    }

    /// A missing field takes its default, as in a formula file. One bad field voids the draft.
    fn formula(&mut self) -> Option<Formula> {
        let (unread, problems) = (self.left.len(), self.problems.len());
        let mut formula = Formula::DEFAULT;
        for field in FIELDS {
            match field {
                Field::Weights => {
                    let own = self.left.keys().filter_map(|it| it.strip_prefix(OWN)?.parse().ok());
                    for signal in Signal::all(&own.collect::<Vec<_>>()) {
                        let weight = self.read(&parameter(signal), read_number);
                        formula.weights[signal] = weight.unwrap_or(formula.weights[signal]);
                    }
                }
                Field::Share(share) => {
                    let value = self.read(share.name, read_number);
                    value.into_iter().for_each(|value| (share.set)(&mut formula, value))
                }
                Field::Word(word) => {
                    _ = self.read(word.name, |text| (word.read)(&mut formula, text))
                }
                Field::Rules => formula.rules = self.read("rules", read_rules).unwrap_or_default(),
            }
        }
        self.problems.extend(formula.check().err().map(|error| error.to_string()));
        (self.left.len() < unread && self.problems.len() == problems).then_some(formula)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{option, prelude::*, sample::select, test_runner::RngSeed};
    use scoring::{AgeBand, Freshness, Gender, Mode, Subtract, Weights};

    use super::*;

    #[test]
    fn the_plain_address_follows_the_live_formula_and_the_latest_day() {
        assert_eq!(LabUrl::parse(""), (LabUrl::default(), vec![]));
        assert_eq!(LabUrl::parse("category=all&gender=all&age=all"), LabUrl::parse(""));
        assert_eq!(LabUrl::parse("hour=9").0.selection.period, Period::Hour);
        assert_eq!(LabUrl::default().at("/"), "/");
    }

    #[test]
    fn a_partial_formula_takes_the_defaults_and_is_then_spelled_out() {
        let (url, problems) = LabUrl::parse("product=a%26b&view=1e-7&date=20110831");
        assert!(problems.is_empty());
        assert_eq!(
            url.at("/"),
            "/?mode=log&view=1e-7&like=0.2&cart=0.3&order=0.7&carry=0.1&date=2011-08-31&product=a%26b"
        );
    }

    #[test]
    fn a_bad_value_is_named_and_changes_nothing() {
        let check = |query: &str, cause: &str| {
            let (url, problems) = LabUrl::parse(query);
            assert_eq!(url, LabUrl::default(), "{query}");
            assert!(problems.len() == 1 && problems[0].contains(cause), "{query}: {problems:?}");
        };
        check("mode=cubic&view=1", "mode: \"cubic\" is not a mode");
        check("view=0,5", "view: “0,5” is not a number");
        check("like=NaN", "like: “NaN” is not a number");
        check("order=1001", "weights.order must be from -1000 to 1000");
        check("view=0&like=0&cart=0&order=0", "must have at least one above zero");
        check("carry=-1", "carry must be from 0 to 1");
        check("subtract=refund", "\"refund\" is not an undo event");
        check("date=2026-02-30", "not a day of the calendar");
        check("rules=i65WKqks", "rules: they cannot be read");
        check("as_of=Saturday", "is not a time on the shop's clock");
        check("hour=24", "from 0 to 23");
        check("top=0", "from 1 to 200");
        check("age=old", "is not an age band");
    }

    prop_compose! {
        fn formulas()(
            mode in select(&Mode::ALL[..]),
            weights in prop::array::uniform4(prop_oneof![1e-12..1e-4, 1e-4..1000.0]),
            (carry, share) in (0.0..=1.0, -2.0..2.0),
            repeats in select(&scoring::Repeats::ALL[..]),
            [unlike, uncart, cancel, count_units] in any::<[bool; 4]>(),
            freshness in select(&Freshness::ALL[..]),
            rank_by in select(&scoring::RankBy::ALL[..]),
            rules in prop::collection::vec((1..=100_u16, ".{1,8}").prop_map(|(at, id)| Rule::pin(at, &id)), 0..3),
        ) -> Formula {
            let (mut weights, subtract) = (Weights::built_in(weights), Subtract { unlike, uncart, cancel });
            weights["share".parse().unwrap()] = share;
            Formula { mode, weights, carry, subtract, count_units, freshness, repeats, rank_by, rules }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_state_survives_its_address(
            (ranking, category) in (".{1,8}", option::of(".{1,8}")),
            formula in option::of(formulas()),
            date in option::of((0..=Day::LAST.0).prop_map(Day)),
            (period, hour) in (select(&Period::ALL[..]), option::of(0..24_u8)),
            gender in option::of(select(&Gender::ALL[..])),
            age in option::of(select(&AgeBand::ALL[..])),
            (top, as_of) in (Selection::TOP, option::of((0..1_i64 << 32).prop_map(WallTime))),
            extra in prop::collection::btree_map("x.{0,4}", ".{0,8}", 0..3),
        ) {
            let segment = Segment { category, audience: Audience { gender, age } };
            let selection = Selection { ranking, formula, date, period, hour, segment, top, as_of };
            let url = LabUrl { selection, extra };
            prop_assert_eq!(LabUrl::parse(&url.query()), (url, vec![]));
        }
    }
}
