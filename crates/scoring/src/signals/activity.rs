//! What one event adds to a product's totals.

use serde::{Deserialize, Serialize};

use crate::{
    names::named_enum,
    signals::{LOG_SCALE, MONEY_SCALE, Metric, Signal},
};

/// The largest amount, and the largest quantity, of one event.
const LIMIT: f64 = 1e12;

named_enum! {
    EventType, "an event type" {
        View = "view",
        Like = "like",
        Unlike = "unlike",
        Cart = "cart",
        Uncart = "uncart",
        Order = "order",
        Cancel = "cancel",
        /// A product was shown on a ranking. For experiments; it does not score.
        Impression = "impression",
        /// A product was clicked on a ranking. For experiments; it does not score.
        Click = "click",
    }
}

impl EventType {
    /// The total that counts events of this type.
    pub const fn counter(self) -> Option<Metric> {
        Some(match self {
            Self::View => Metric::Views,
            Self::Like => Metric::Likes,
            Self::Unlike => Metric::Unlikes,
            Self::Cart => Metric::Carts,
            Self::Uncart => Metric::Uncarts,
            Self::Order => Metric::Orders,
            Self::Cancel => Metric::Cancels,
            Self::Impression | Self::Click => return None,
        })
    }

    pub fn signal(self) -> Option<Signal> {
        self.counter().map(Metric::signal)
    }

    /// Whether events of this type carry a price and a quantity.
    pub const fn is_sale(self) -> bool {
        matches!(self, Self::Order | Self::Cancel)
    }
}

/// A checked event, without its product and time.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Activity {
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

    /// Calls `add` for each total that the event raises.
    #[inline]
    pub fn totals(self, mut add: impl FnMut(Metric, i64)) {
        let Some(counter) = self.kind.counter() else { return };
        add(counter, 1);
        let Some(Sale { quantity, price }) = self.sale else { return };
        // Orders and cancels keep the same six totals, in the same order.
        let [_, units, amount, log, unpriced, unpriced_units] =
            std::array::from_fn(|offset| Metric::ALL[counter as usize + offset]);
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
