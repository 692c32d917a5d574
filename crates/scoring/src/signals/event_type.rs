//! What a shopper can do.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{
    names::{UnknownName, written_as_name},
    signals::{Metric, Signal, SignalName, Total},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EventType {
    View,
    Like,
    Unlike,
    Cart,
    Uncart,
    Order,
    Cancel,
    /// A product was shown on a ranking. For experiments; it does not score.
    Impression,
    /// A product was clicked on a ranking. For experiments; it does not score.
    Click,
    Own(SignalName),
}

/// The log's form, in which a built-in type takes one byte.
#[derive(Serialize, Deserialize)]
#[serde(remote = "EventType")]
pub(super) enum Numbered {
    View,
    Like,
    Unlike,
    Cart,
    Uncart,
    Order,
    Cancel,
    Impression,
    Click,
    Own(SignalName),
}

impl EventType {
    pub const BUILT_IN: [Self; 9] = [
        Self::View,
        Self::Like,
        Self::Unlike,
        Self::Cart,
        Self::Uncart,
        Self::Order,
        Self::Cancel,
        Self::Impression,
        Self::Click,
    ];

    /// The types of a shop with these signals of its own.
    pub fn all(own: &[SignalName]) -> impl Iterator<Item = Self> + Clone {
        Self::BUILT_IN.into_iter().chain(own.iter().copied().map(Self::Own))
    }

    /// Reads one of [`Self::all`].
    #[inline]
    pub fn among(own: &[SignalName], text: &str) -> Result<Self, UnknownName> {
        Self::all(own).find(|kind| kind.name() == text).ok_or_else(|| {
            let names: Vec<String> = Self::all(own).map(|kind| kind.to_string()).collect();
            UnknownName::new(text, "an event type", names.join(", "))
        })
    }

    pub fn name(&self) -> &str {
        match self {
            Self::View => "view",
            Self::Like => "like",
            Self::Unlike => "unlike",
            Self::Cart => "cart",
            Self::Uncart => "uncart",
            Self::Order => "order",
            Self::Cancel => "cancel",
            Self::Impression => "impression",
            Self::Click => "click",
            Self::Own(name) => name.name(),
        }
    }

    /// The event that raises a signal.
    pub fn of(signal: Signal) -> Self {
        match signal {
            Signal::View => Self::View,
            Signal::Like => Self::Like,
            Signal::Cart => Self::Cart,
            Signal::Order => Self::Order,
            Signal::Own(name) => Self::Own(name),
        }
    }

    /// The total that counts events of this type.
    #[inline(always)]
    pub const fn counter(self) -> Option<Metric> {
        let (signal, total) = match self {
            Self::View => (Signal::View, Total::Events),
            Self::Like => (Signal::Like, Total::Events),
            Self::Unlike => (Signal::Like, Total::Undone),
            Self::Cart => (Signal::Cart, Total::Events),
            Self::Uncart => (Signal::Cart, Total::Undone),
            Self::Order => (Signal::Order, Total::Events),
            Self::Cancel => (Signal::Order, Total::Undone),
            Self::Own(name) => (Signal::Own(name), Total::Events),
            Self::Impression | Self::Click => return None,
        };
        Some(Metric { signal, total })
    }

    /// The total of the repeats among them, for a type that is compared with its shopper's others.
    #[inline(always)]
    pub fn repeats(self) -> Option<Metric> {
        let Metric { signal, total } = self.counter().filter(|_| self != Self::Cancel)?;
        let total = if total == Total::Events { Total::Repeats } else { Total::UndoneRepeats };
        Some(Metric { signal, total })
    }

    #[inline(always)]
    pub fn signal(self) -> Option<Signal> {
        self.counter().map(|counter| counter.signal)
    }

    /// Whether events of this type carry a price and a quantity.
    #[inline(always)]
    pub const fn is_sale(self) -> bool {
        matches!(self, Self::Order | Self::Cancel)
    }
}

/// Takes any name that a shop could declare. Whether it has is for [`EventType::among`] to say.
impl FromStr for EventType {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        Self::among(text.parse().ok().as_slice(), text)
    }
}

written_as_name!(EventType);
