//! What one event adds to a product's totals.

use serde::{Deserialize, Serialize};

use super::event_type::Numbered;
use crate::signals::{EventType, LOG_SCALE, MONEY_SCALE, Metric, Signal, Total};

/// The largest amount, and the largest quantity, of one event.
const LIMIT: f64 = 1e12;

/// A checked event, without its product and time.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    #[serde(with = "Numbered")]
    kind: EventType,
    /// Present exactly for orders and cancels.
    sale: Option<Sale>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Sale {
    /// Above zero.
    quantity: f64,
    price: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BadActivity {
    #[error("the price is negative")]
    NegativePrice,
    #[error("the quantity is zero")]
    ZeroQuantity,
    #[error("the price or quantity is not a finite number")]
    NotFinite,
    #[error("the amount or quantity is over 1,000,000,000,000")]
    TooLarge,
    #[error("it would overflow the product's total for that day")]
    Overflow,
}

impl Activity {
    /// Checks an event. `Ok(None)` is an order or cancel at a price of 0, which is not a sale.
    /// Price and quantity mean nothing on other types.
    pub fn new(
        kind: EventType,
        price: Option<f64>,
        quantity: Option<f64>,
    ) -> Result<Option<Self>, BadActivity> {
        if !kind.is_sale() {
            return Ok(Some(Self { kind, sale: None }));
        }
        let signed = quantity.unwrap_or(1.0);
        let (quantity, unit_price) = (signed.abs(), price.unwrap_or(1.0));
        if !quantity.is_finite() || !unit_price.is_finite() {
            Err(BadActivity::NotFinite)
        } else if unit_price < 0.0 {
            Err(BadActivity::NegativePrice)
        } else if quantity == 0.0 {
            Err(BadActivity::ZeroQuantity)
        } else if quantity > LIMIT || quantity * unit_price > LIMIT {
            Err(BadActivity::TooLarge)
        } else {
            let kind = if signed < 0.0 { EventType::Cancel } else { kind };
            Ok((unit_price > 0.0).then_some(Self { kind, sale: Some(Sale { quantity, price }) }))
        }
    }

    pub fn kind(self) -> EventType {
        self.kind
    }

    /// The price of one unit, where the event has one.
    pub fn price(self) -> Option<f64> {
        self.sale?.price
    }

    /// Units ordered or cancelled.
    pub fn quantity(self) -> Option<f64> {
        self.sale.map(|sale| sale.quantity)
    }

    /// The same at another price of one unit.
    pub fn at_price(self, price: Option<f64>) -> Result<Option<Self>, BadActivity> {
        Self::new(self.kind, price, self.quantity())
    }

    /// Calls `add` for each total that the event raises.
    #[inline]
    pub fn totals(self, mut add: impl FnMut(Metric, i64)) {
        let Some(counter) = self.kind.counter() else { return };
        add(counter, 1);
        let Some(Sale { quantity, price }) = self.sale else { return };
        let totals =
            if self.kind == EventType::Order { Total::OF_ORDERS } else { Total::OF_CANCELS };
        let [_, units, amount, log, unpriced, unpriced_units] =
            totals.map(|total| Signal::Order.total(total));
        add(units, scaled_money(quantity));
        if let Some(price) = price {
            add(amount, scaled_money(price * quantity));
            add(log, scaled_log(price * quantity));
        } else {
            add(unpriced, 1);
            add(unpriced_units, scaled_money(quantity));
        }
    }
}

fn scaled_money(value: f64) -> i64 {
    (value * MONEY_SCALE).round() as i64
}

/// `libm` gives the same bits on every platform, which the system's logarithm does not.
pub(crate) fn scaled_log(amount: f64) -> i64 {
    (libm::log10(amount.max(1.0)) * LOG_SCALE).round() as i64
}
