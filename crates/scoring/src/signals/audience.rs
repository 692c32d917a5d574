//! Who an event came from. The values are a closed list, so junk in a field makes no new segment.

use serde::{Deserialize, Serialize};

use crate::names::named_enum;

named_enum! {
    Gender, "a gender" { Female = "female", Male = "male", Other = "other" }
}

named_enum! {
    /// Ages in years fall into the decades; the brackets are those that web analytics tools report.
    AgeBand, "an age band" {
        Teens = "10s",
        Twenties = "20s",
        Thirties = "30s",
        Forties = "40s",
        Fifties = "50s",
        SixtiesAndOver = "60s",
        From18 = "18-24",
        From25 = "25-34",
        From35 = "35-44",
        From45 = "45-54",
        From55 = "55-64",
        From65 = "65+",
    }
}

/// On an event, what is known of the shopper. On a board, a filter in which `None` means all.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Audience {
    pub gender: Option<Gender>,
    pub age: Option<AgeBand>,
}

impl Audience {
    pub const ALL: Self = Self { gender: None, age: None };

    /// Whether an event from `shopper` counts on a board with this filter.
    pub fn includes(self, shopper: Self) -> bool {
        self.gender.is_none_or(|gender| shopper.gender == Some(gender))
            && self.age.is_none_or(|age| shopper.age == Some(age))
    }

    /// The stored form; 0 is [`Self::ALL`].
    pub fn code(self) -> u8 {
        self.gender.map_or(0, |gender| gender as u8 + 1)
            | self.age.map_or(0, |age| age as u8 + 1) << 2
    }

    pub fn from_code(code: u8) -> Self {
        let place = |number: u8| usize::from(number).wrapping_sub(1);
        Self {
            gender: Gender::ALL.get(place(code & 3)).copied(),
            age: AgeBand::ALL.get(place(code >> 2)).copied(),
        }
    }
}

impl Gender {
    /// Reads a gender as shops write it.
    pub fn recognise(text: &str) -> Option<Self> {
        let text = text.trim();
        let is = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        if is(&["f", "female", "w", "woman", "women", "여", "여성", "여자"]) {
            Some(Self::Female)
        } else if is(&["m", "male", "man", "men", "남", "남성", "남자"]) {
            Some(Self::Male)
        } else {
            is(&["o", "x", "other", "diverse", "non-binary", "nonbinary", "기타"])
                .then_some(Self::Other)
        }
    }
}

impl AgeBand {
    /// Reads an age in years (`34`), a decade (`30s`, `30대`, `30-39`) or a bracket (`25-34`).
    pub fn recognise(text: &str) -> Option<Self> {
        let text = text.trim();
        if let Some(band) = Self::ALL.into_iter().find(|band| band.name() == text) {
            return Some(band);
        }
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let years: u8 = text[..digits].parse().ok().filter(|years| (1..=120).contains(years))?;
        let is_one_decade = match text[digits..].trim_start() {
            "" | ".0" | "s" | "S" | "대" | "세" => true,
            "+" | "s+" | "대 이상" => years >= 60,
            rest => {
                years.is_multiple_of(10) && rest.strip_prefix(['-', '~'])?.parse() == Ok(years + 9)
            }
        };
        is_one_decade.then(|| Self::ALL[usize::from(years / 10).clamp(1, 6) - 1])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_fall_into_bands_and_junk_into_none() {
        let check = |text: &str, band: Option<&str>| {
            assert_eq!(AgeBand::recognise(text).map(AgeBand::name), band, "{text}");
        };
        for text in ["34", "30s", "30대", "30-39", " 39.0 "] {
            check(text, Some("30s"));
        }
        check("7", Some("10s"));
        check("83", Some("60s"));
        check("25-34", Some("25-34"));
        for text in ["", "0", "999", "30-49", "20+", "1987-03-01", "unknown"] {
            check(text, None);
        }
    }

    #[test]
    fn every_audience_survives_its_code() {
        for gender in Gender::ALL.map(Some).into_iter().chain([None]) {
            for age in AgeBand::ALL.map(Some).into_iter().chain([None]) {
                let audience = Audience { gender, age };
                assert_eq!(Audience::from_code(audience.code()), audience);
            }
        }
    }
}
