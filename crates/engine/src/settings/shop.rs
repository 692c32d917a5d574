//! The shop's currency, and its own signals.

use scoring::{Currency, Rates, Signal, SignalName};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Shop {
    /// Null until it is set, or data names one.
    #[schema(value_type = Option<String>, example = "USD")]
    pub currency: Option<Currency>,
    /// What one unit of each other currency is worth in the shop's.
    #[schema(value_type = std::collections::BTreeMap<String, f64>)]
    pub rates: Rates,
    #[schema(value_type = Vec<String>)]
    pub signals: Vec<SignalName>,
}

#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[error("the shop's currency is {shop}, and it has no rate for {other}")]
pub struct NoRate {
    pub shop: Currency,
    pub other: Currency,
}

impl Shop {
    /// What one unit of `currency` is worth here. A shop without a currency takes this one.
    pub fn rate_for(&mut self, currency: Currency) -> Result<f64, NoRate> {
        match *self.currency.get_or_insert(currency) {
            shop if shop == currency => Ok(1.0),
            shop => self.rates.get(&currency).copied().ok_or(NoRate { shop, other: currency }),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.signals.len() > Signal::MOST_OWN {
            return Err(Error::invalid("signals", format!("can be at most {}", Signal::MOST_OWN)));
        }
        for (place, name) in self.signals.iter().enumerate() {
            if self.signals[..place].contains(name) {
                return Err(Error::invalid("signals", format!("has {name} twice")));
            }
        }
        for (currency, &rate) in &self.rates {
            let problem = match rate {
                _ if Some(*currency) == self.currency && rate != 1.0 => {
                    "is the shop's own currency"
                }
                1e-9..=1e9 => continue,
                _ => "must be from 0.000000001 to 1,000,000,000",
            };
            return Err(Error::invalid(format!("rates.{currency}"), problem));
        }
        Ok(())
    }

    /// This shop with whatever only `other` has.
    pub(crate) fn joined(&self, other: &Self) -> Result<Self> {
        if let Some((ours, theirs)) = self.currency.zip(other.currency).filter(|(a, b)| a != b) {
            return Err(Error::Conflict(format!(
                "These amounts were read in {theirs}, and the shop's currency is now {ours}. Try again."
            )));
        }
        let mut joined = Self { currency: self.currency.or(other.currency), ..self.clone() };
        other
            .rates
            .iter()
            .for_each(|(&other, &rate)| _ = joined.rates.entry(other).or_insert(rate));
        joined.signals.extend(other.signals.iter().filter(|name| !self.signals.contains(name)));
        joined.validate().map(|()| joined)
    }
}
