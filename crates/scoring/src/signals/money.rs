//! A shop's currency, and its rates for others.

use std::{collections::BTreeMap, str::FromStr};

use arrayvec::ArrayString;

use crate::names::{UnknownName, written_as_name};

/// A code of ISO 4217.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Currency(ArrayString<3>);

/// What one unit of each other currency is worth in the shop's.
pub type Rates = BTreeMap<Currency, f64>;

impl Currency {
    pub fn name(&self) -> &str {
        &self.0
    }
}

impl FromStr for Currency {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        match ArrayString::from(text.trim()) {
            Ok(mut code) if code.len() == 3 && code.bytes().all(|it| it.is_ascii_alphabetic()) => {
                code.make_ascii_uppercase();
                Ok(Self(code))
            }
            _ => Err(UnknownName::new(text, "a currency", "a code such as USD or KRW".to_owned())),
        }
    }
}

written_as_name!(Currency);
