//! What a weight applies to: the four signals of every shop, and those that a shop declares.

use std::str::FromStr;

use arrayvec::ArrayString;

use crate::names::{UnknownName, written_as_name};

/// In the order in which signals are added up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Signal {
    View,
    Like,
    Cart,
    Order,
    Own(SignalName),
}

/// The name of one of a shop's own signals, which is also an event type and a column of totals.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SignalName(ArrayString<24>);

impl Signal {
    pub const BUILT_IN: [Self; 4] = [Self::View, Self::Like, Self::Cart, Self::Order];
    /// How many signals of its own a shop can have.
    pub const MOST_OWN: usize = 8;

    /// The built-in signals, then `own`.
    pub fn all(own: &[SignalName]) -> impl Iterator<Item = Self> + Clone {
        Self::BUILT_IN.into_iter().chain(own.iter().copied().map(Self::Own))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::View => "view",
            Self::Like => "like",
            Self::Cart => "cart",
            Self::Order => "order",
            Self::Own(name) => name.name(),
        }
    }

    pub fn own(self) -> Option<SignalName> {
        match self {
            Self::Own(name) => Some(name),
            _ => None,
        }
    }

    /// `view`, or `share event`: what there is one of.
    pub fn noun(self) -> String {
        match self {
            Self::Own(name) => format!("{name} event"),
            _ => self.to_string(),
        }
    }

    pub fn plural(self) -> String {
        self.noun() + "s"
    }
}

impl FromStr for Signal {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        let built_in = Self::BUILT_IN.into_iter().find(|signal| signal.name() == text);
        built_in.map_or_else(|| text.parse().map(Self::Own), Ok)
    }
}

written_as_name!(Signal);

impl SignalName {
    /// Event types, totals and the other columns of an import.
    const TAKEN: &str = "view views like likes unlike unlikes cart carts uncart uncarts order orders \
        cancel cancels impression click ignore date hour time timestamp type product_id parent_id \
        price amount discount currency quantity count sales status event_id user_id ordered_at name \
        brand category url image_url released_at available hidden gender age";

    pub fn name(&self) -> &str {
        &self.0
    }
}

impl FromStr for SignalName {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        let is_taken = Self::TAKEN.split(' ').any(|taken| taken == text)
            || ["order_", "cancel_", "unpriced_", "traced_"].iter().any(|it| text.starts_with(it))
            || ["_repeats", "_with_shopper"].iter().any(|it| text.ends_with(it));
        let is_word = text.starts_with(|letter: char| letter.is_ascii_lowercase())
            && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'));
        let advice = match ArrayString::from(text) {
            _ if is_taken => "a word that means nothing else in events and imports",
            Ok(name) if is_word => return Ok(Self(name)),
            _ => "up to 24 lower-case letters, digits, dashes or underscores, a letter first",
        };
        Err(UnknownName::new(text, "a signal's name", advice.to_owned()))
    }
}

written_as_name!(SignalName);
