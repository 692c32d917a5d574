//! The four signals, and the integer totals that are kept for each.

use crate::names::named_enum;

/// Money and units are kept in ten-thousandths.
pub(crate) const MONEY_SCALE: f64 = 1e4;
/// Logarithms are kept in billionths.
pub(crate) const LOG_SCALE: f64 = 1e9;

named_enum! {
    /// What a weight applies to, in the order in which signals are added up.
    Signal, "a signal" { View = "view", Like = "like", Cart = "cart", Order = "order" }
}

impl Signal {
    /// `views`, `likes`, `carts`, `orders`.
    pub const fn plural(self) -> &'static str {
        ["views", "likes", "carts", "orders"][self as usize]
    }

    /// The totals of this signal, the count of its events first.
    pub fn metrics(self) -> &'static [Metric] {
        &Metric::ALL[[0..1, 1..3, 3..5, 5..17][self as usize].clone()]
    }
}

named_enum! {
    /// One additive total of a product in a day or an hour.
    Metric, "a total" {
        Views = "views",
        Likes = "likes",
        Unlikes = "unlikes",
        Carts = "carts",
        Uncarts = "uncarts",
        Orders = "orders",
        OrderUnits = "order_units",
        OrderAmount = "order_amount",
        OrderLog = "order_log",
        UnpricedOrders = "unpriced_orders",
        UnpricedOrderUnits = "unpriced_order_units",
        Cancels = "cancels",
        CancelUnits = "cancel_units",
        CancelAmount = "cancel_amount",
        CancelLog = "cancel_log",
        UnpricedCancels = "unpriced_cancels",
        UnpricedCancelUnits = "unpriced_cancel_units",
    }
}

impl Metric {
    pub const fn signal(self) -> Signal {
        match self {
            Self::Views => Signal::View,
            Self::Likes | Self::Unlikes => Signal::Like,
            Self::Carts | Self::Uncarts => Signal::Cart,
            _ => Signal::Order,
        }
    }

    /// The decimal places of the stored integer: 1234 with 4 places is 0.1234.
    pub const fn decimals(self) -> u32 {
        match self {
            Self::OrderLog | Self::CancelLog => 9,
            Self::OrderUnits
            | Self::OrderAmount
            | Self::UnpricedOrderUnits
            | Self::CancelUnits
            | Self::CancelAmount
            | Self::UnpricedCancelUnits => 4,
            _ => 0,
        }
    }

    /// The place among its signal's totals.
    pub(crate) fn column(self) -> usize {
        self as usize - self.signal().metrics()[0] as usize
    }

    /// The total that undoes this one.
    pub fn undone_by(self) -> Option<Self> {
        let metrics = self.signal().metrics();
        metrics.get(self.column() + metrics.len() / 2).copied().filter(|undo| *undo != self)
    }
}
