//! Reads which board is meant, the same way from flags, query strings and JSON.

use engine::{Error, Result, Segment};
use scoring::{AgeBand, Audience, Day, Gender, Hour, Moment, Period};
use serde::Deserialize;

#[derive(Debug, Clone, Default, clap::Args)]
pub struct Selection {
    /// 2026-04-10 or 20260410 [default: the latest day with data]
    #[arg(long)]
    pub date: Option<Day>,
    /// day, week, month or hour [default: day]
    #[arg(long)]
    pub period: Option<Period>,
    /// 0 to 23, for the hour period
    #[arg(long)]
    pub hour: Option<u8>,
    /// Only the products of this category
    #[arg(long)]
    pub category: Option<String>,
    /// Only events from female, male or other shoppers
    #[arg(long)]
    pub gender: Option<String>,
    /// Only events from an age band, such as 20s
    #[arg(long)]
    pub age: Option<String>,
}

impl Selection {
    /// The chosen board in time. `usual` gives the date and, on that date, the hour if left out.
    pub fn moment(&self, usual: Hour) -> Result<Moment> {
        let period =
            self.period.unwrap_or(if self.hour.is_some() { Period::Hour } else { Period::Day });
        let day = self.date.unwrap_or(usual.day());
        let hour = match self.hour {
            Some(24..) => return Err(Error::invalid("hour", "must be from 0 to 23")),
            Some(_) if period != Period::Hour => {
                return Err(Error::invalid("hour", "goes with the hour period only"));
            }
            None if period == Period::Hour && day != usual.day() => {
                return Err(Error::invalid(
                    "hour",
                    format!("is needed for an hour board of {day}"),
                ));
            }
            hour => hour.unwrap_or(usual.of_day()),
        };
        Ok(Moment::new(period, day.at(hour)))
    }

    pub fn segment(&self) -> Result<Segment> {
        fn narrowed(text: &Option<String>) -> Option<&str> {
            text.as_deref().filter(|text| !matches!(*text, "" | "all"))
        }
        let gender = narrowed(&self.gender)
            .map(|text| Gender::recognise(text).map_or_else(|| text.parse(), Ok));
        let age = narrowed(&self.age)
            .map(|text| AgeBand::recognise(text).map_or_else(|| text.parse(), Ok));
        let audience = Audience {
            gender: gender.transpose().map_err(|error| Error::invalid("gender", error))?,
            age: age.transpose().map_err(|error| Error::invalid("age", error))?,
        };
        Ok(Segment { category: narrowed(&self.category).map(str::to_owned), audience })
    }
}

/// Reads JSON, and names the field if it cannot.
pub fn from_json<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    let value =
        serde_path_to_error::deserialize(&mut reader).map_err(|error| at_field("body", &error))?;
    reader.end().map_err(|error| Error::invalid("body", error))?;
    Ok(value)
}

/// The error of a field, or of the `whole` if it is of none.
pub fn at_field(whole: &str, error: &serde_path_to_error::Error<impl std::fmt::Display>) -> Error {
    let (path, problem) = (error.path().to_string(), error.inner().to_string());
    let missing = problem.strip_prefix("missing field `").and_then(|rest| rest.split('`').next());
    let field = match (path.as_str(), missing) {
        ("." | "?", missing) => missing.unwrap_or(whole).to_owned(),
        (path, Some(missing)) => format!("{path}.{missing}"),
        (path, None) => path.to_owned(),
    };
    Error::invalid(field, problem)
}
