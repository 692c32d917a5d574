//! Reads single cells. A parser never guesses: what depends on the column's format is passed in.

mod category;
mod currency;
mod number;
mod text;
mod time;

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

pub use self::text::csv_text;
pub(crate) use self::{category::*, currency::*, number::*, text::*, time::*};

/// Why a cell has no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unread {
    Invalid,
    /// It depends on a format that has not been decided for its column.
    Undecided,
}

/// Full-width digits and no-break spaces as their plain forms.
fn plain(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfkc().collect::<String>().into() }
}
