//! The integer totals that are kept for each signal.

use std::{fmt, str::FromStr};

use crate::{
    names::UnknownName,
    signals::{Signal, SignalName},
};

/// Money and units are kept in ten-thousandths.
pub(crate) const MONEY_SCALE: f64 = 1e4;
/// Logarithms are kept in billionths.
pub(crate) const LOG_SCALE: f64 = 1e9;

/// One additive total of a product in a day or an hour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Metric {
    pub signal: Signal,
    pub total: Total,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Total {
    /// Every event, repeats included.
    Events,
    /// Unlikes, cart removals or cancels.
    Undone,
    /// Those of orders count like any other order, and matter only to a rise.
    Repeats,
    UndoneRepeats,
    /// The events of both kinds that named their shopper.
    WithShopper,
    Units,
    Amount,
    Log,
    Unpriced,
    UnpricedUnits,
    CancelUnits,
    CancelAmount,
    CancelLog,
    UnpricedCancels,
    UnpricedCancelUnits,
    /// The cancels that are booked with their order.
    Traced,
}

use Total::*;

impl Total {
    /// What an order raises.
    pub(crate) const OF_ORDERS: [Self; 6] = [Events, Units, Amount, Log, Unpriced, UnpricedUnits];
    /// The same of a cancel.
    pub(crate) const OF_CANCELS: [Self; 6] =
        [Undone, CancelUnits, CancelAmount, CancelLog, UnpricedCancels, UnpricedCancelUnits];
}

impl Signal {
    #[inline(always)]
    pub const fn total(self, total: Total) -> Metric {
        Metric { signal: self, total }
    }

    /// The totals that this signal has, the count of its events first.
    pub fn metrics(self) -> Vec<Metric> {
        let totals = match self {
            Self::Order => [&Total::OF_ORDERS[..], &Total::OF_CANCELS, &[Traced, Repeats]].concat(),
            Self::Like | Self::Cart => vec![Events, Undone, Repeats, UndoneRepeats, WithShopper],
            Self::View | Self::Own(_) => vec![Events, Repeats, WithShopper],
        };
        totals.into_iter().map(|total| self.total(total)).collect()
    }
}

impl Metric {
    pub const VIEWS: Self = Signal::View.total(Events);
    pub const LIKES: Self = Signal::Like.total(Events);
    pub const CARTS: Self = Signal::Cart.total(Events);
    pub const ORDERS: Self = Signal::Order.total(Events);
    pub const CANCELS: Self = Signal::Order.total(Undone);
    pub const ORDER_LOG: Self = Signal::Order.total(Log);
    pub const TRACED_CANCELS: Self = Signal::Order.total(Traced);

    /// The totals of a shop with these signals of its own.
    pub fn all(own: &[SignalName]) -> impl Iterator<Item = Self> {
        Signal::all(own).flat_map(Signal::metrics)
    }

    /// The decimal places of the stored integer: 1234 with 4 places is 0.1234.
    pub const fn decimals(self) -> u32 {
        match self.total {
            Log | CancelLog => 9,
            Units | Amount | UnpricedUnits | CancelUnits | CancelAmount | UnpricedCancelUnits => 4,
            _ => 0,
        }
    }

    /// The total that counts what undoes this signal's events.
    pub fn undone_by(self) -> Option<Self> {
        let is_undone = matches!(self.signal, Signal::Like | Signal::Cart | Signal::Order);
        (self.total == Events && is_undone).then(|| self.signal.total(Undone))
    }

    /// Its place in its signal's stored table.
    #[inline(always)]
    pub(crate) fn column(self) -> usize {
        match self.total {
            Events => 0,
            Undone if matches!(self.signal, Signal::Order) => 6,
            Repeats if matches!(self.signal, Signal::Order) => 13,
            Undone | Units => 1,
            Repeats | Amount => 2,
            UndoneRepeats | Log => 3,
            WithShopper | Unpriced => 4,
            UnpricedUnits => 5,
            CancelUnits => 7,
            CancelAmount => 8,
            CancelLog => 9,
            UnpricedCancels => 10,
            UnpricedCancelUnits => 11,
            Traced => 12,
        }
    }

    /// No table has more columns.
    pub(crate) const COLUMNS: usize = 14;
}

/// The name of its column in an export.
impl fmt::Display for Metric {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signal = self.signal;
        match (signal, self.total) {
            (Signal::Own(_), Events) => write!(out, "{signal}"),
            (_, Events) => write!(out, "{signal}s"),
            (Signal::Order, Undone) => write!(out, "cancels"),
            (_, Undone) => write!(out, "un{signal}s"),
            (_, Repeats) => write!(out, "{signal}_repeats"),
            (_, UndoneRepeats) => write!(out, "un{signal}_repeats"),
            (_, WithShopper) => write!(out, "{}_with_shopper", signal.total(Events)),
            (_, Units) => write!(out, "order_units"),
            (_, Amount) => write!(out, "order_amount"),
            (_, Log) => write!(out, "order_log"),
            (_, Unpriced) => write!(out, "unpriced_orders"),
            (_, UnpricedUnits) => write!(out, "unpriced_order_units"),
            (_, CancelUnits) => write!(out, "cancel_units"),
            (_, CancelAmount) => write!(out, "cancel_amount"),
            (_, CancelLog) => write!(out, "cancel_log"),
            (_, UnpricedCancels) => write!(out, "unpriced_cancels"),
            (_, UnpricedCancelUnits) => write!(out, "unpriced_cancel_units"),
            (_, Traced) => write!(out, "traced_cancels"),
        }
    }
}

/// Takes the totals of any signal that a shop could declare.
impl FromStr for Metric {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        let own = text.trim_end_matches("_repeats").trim_end_matches("_with_shopper").parse().ok();
        let found = Self::all(own.as_slice()).find(|metric| metric.to_string() == text);
        found.ok_or_else(|| UnknownName::new(text, "a total", "views, likes or carts".to_owned()))
    }
}
